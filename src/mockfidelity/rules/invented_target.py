"""Production reaches a name that only a forced patch or a stub module supplies."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.reals import (
    Absent,
    ModuleObject,
)
from mockfidelity.binding.use import Use
from mockfidelity.core.sightings import Op, Supply
from mockfidelity.rules.rule import Rule, Violation


def _used(use: Use) -> Iterator[Violation]:
    if not isinstance(use.found, Absent) or use.op in (Op.WRITE, Op.PROBE):
        return
    if use.op is Op.IMPORT:
        yield Violation(use.found, "cannot be imported", "ImportError")
    elif use.sighting.supply is Supply.FORCED or (isinstance(use.real, ModuleObject) and use.sighting.kind == "module"):
        yield Violation(use.found, "does not exist", "AttributeError")


RULE = Rule("invented-target", "Production reaches a name that only a patch or a stub module supplies.", on_use=_used)
