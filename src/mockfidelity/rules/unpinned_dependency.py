"""Nothing says which version of a doubled dependency ships."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.facts import DoubledDependency
from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.rules.rule import Review, Rule


def _findings(doubled: DoubledDependency) -> Iterator[Finding]:
    dependency = doubled.dependency
    if not doubled.is_pinned:
        message = f"nothing pins {dependency.name}, so its doubles may not fit the version that ships"
        hint = Hint("lock it, or name the file that does in mockfidelity_pins")
        yield Finding(RULE.name, Severity.WARNING, dependency.name, "", message, hint=hint, dependency=dependency)


RULE = Rule(
    "unpinned-dependency", "A doubled dependency is not pinned.", reviews=(Review(DoubledDependency, _findings),)
)
