"""Nothing says which version of a doubled dependency ships."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.findings import Dependency, Finding, Hint, Severity
from mockfidelity.rules.rule import Rule

RULE = Rule("unpinned-dependency", "A doubled dependency is not pinned.")


def check(dependency: Dependency, is_pinned: bool) -> Iterator[Finding]:
    if not is_pinned:
        message = f"nothing pins {dependency.name}, so its doubles may not fit the version that ships"
        hint = Hint("lock it, or name the file that does in mockfidelity_pins")
        yield Finding(RULE.name, Severity.WARNING, dependency.name, "", message, hint=hint, dependency=dependency)
