"""Production uses `with`, iteration, `len`, a subscript or the like, and the real has no such thing."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.reals import (
    Absent,
)
from mockfidelity.binding.use import Use
from mockfidelity.core.sightings import PROTOCOLS, Op
from mockfidelity.rules.rule import Rule, Violation


def _used(use: Use) -> Iterator[Violation]:
    if isinstance(use.found, Absent) and use.op is Op.TRUTH:
        yield Violation(use.found, "refuses to be tested for truth", "TypeError")
    elif isinstance(use.found, Absent) and use.op in PROTOCOLS:
        text = f"does not exist, so the real does not support `{use.op.value}`"
        yield Violation(use.found, text, "TypeError")


RULE = Rule("invented-protocol", "Production uses a protocol, such as iteration, that the real lacks.", on_use=_used)
