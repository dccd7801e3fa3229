"""Doubles were checked against another version than the one that ships."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.findings import Dependency, Finding, Hint, Severity
from mockfidelity.rules.rule import Rule

RULE = Rule("pin-mismatch", "The installed version of a doubled dependency is not the pinned one.")


def check(dependency: Dependency, differs: bool) -> Iterator[Finding]:
    if differs:
        message = f"the doubles of {dependency.name} were checked against a version that the project does not ship"
        hint = Hint("install the pinned version before the tests run, or update the pin")
        yield Finding(RULE.name, Severity.WARNING, dependency.name, "", message, hint=hint, dependency=dependency)
