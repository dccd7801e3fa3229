"""A double takes any arguments, where its real does not."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Exposure
from mockfidelity.rules.rule import Rule, Violation

_CATCH_ALLS = {"*": "*args", "**": "**kwargs"}


def _used(use: Use) -> Iterator[Violation]:
    taken, signature = use.sighting.parameters, use.acceptance and use.acceptance.signature
    if taken is None or not signature or (signature.scope is None and not signature.enforced):
        return
    real = {parameter.passing.value for parameter in signature.parameters}
    if extra := [spelt for mark, spelt in _CATCH_ALLS.items() if mark in taken and mark not in real]:
        yield Violation(
            use.called, f"does not take {', '.join(extra)}, which the double does", exposure=Exposure.OTHER_DOUBLE
        )


RULE = Rule("signature-drift", "The double accepts calls that the real refuses.", on_faithful_use=_used)
