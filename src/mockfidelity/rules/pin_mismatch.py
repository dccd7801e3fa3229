"""Doubles were checked against another version than the one that ships."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.facts import DoubledDependency
from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.rules.rule import Review, Rule


def _findings(doubled: DoubledDependency) -> Iterator[Finding]:
    dependency = doubled.dependency
    if doubled.differs_from_pin:
        message = f"the doubles of {dependency.name} were checked against a version that the project does not ship"
        hint = Hint("install the pinned version before the tests run, or update the pin")
        yield Finding(RULE.name, Severity.WARNING, dependency.name, "", message, hint=hint, dependency=dependency)


RULE = Rule(
    "pin-mismatch",
    "The installed version of a doubled dependency is not the pinned one.",
    reviews=(Review(DoubledDependency, _findings),),
)
