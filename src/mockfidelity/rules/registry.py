"""Every rule. The one called `bad-call` is the `RULE` of the module `bad_call`, which loads when it is first needed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from typing import Any

from mockfidelity.core import settings
from mockfidelity.core.findings import Finding, Level, Severity
from mockfidelity.rules.rule import Check, Rule

# Where an assumption breaks several rules, the first names the cause best.
_WITH_CHECKS = (
    "async-mismatch",
    "kind-mismatch",
    "wrong-value-type",
    "invented-key",
    "invented-target",
    "invented-attribute",
    "invented-setter",
    "invented-protocol",
    "bad-call",
    "wrong-argument-type",
    "invented-stub",
    "invented-parameter",
    "vacuous-assertion",
    "invented-exception",
    "signature-drift",
    "invented-endpoint",
    "bad-request",
    "deprecated-member",
)
# These import nothing of the analysis, so pytest's own process can apply them.
_WITH_REVIEWS = (
    "missed-patch",
    "leaked-patch",
    "unverified-double",
    "pin-mismatch",
    "unpinned-dependency",
    "invented-package",
    "never-real",
    "contract-divergence",
)
NAMES = (*_WITH_CHECKS, *_WITH_REVIEWS)
# Every run's report asks about these, and importing a rule brings in much of the analysis.
_OFF = ("signature-drift", "deprecated-member", "unverified-double", "unpinned-dependency", "never-real")
_ABOUT_PACKAGES = ("pin-mismatch", "unpinned-dependency", "invented-package", "never-real")


def is_on(name: str) -> bool:
    """A rule that is not applies only at the strict level, or where the settings name it."""
    return name not in _OFF


def is_on_at(name: str, level: Level) -> bool:
    """Tell whether a rule applies where the settings do not name it."""
    # A unit suite cannot be asked to meet every service for real.
    return is_on(name) or (level is Level.STRICT and name != "never-real")


def is_about_package(name: str) -> bool:
    """Tell whether a rule makes one finding for a whole dependency, wherever that is first used."""
    return name in _ABOUT_PACKAGES


@cache
def named(name: str) -> Rule:
    rule: Rule = import_module(f"{__package__}.{name.replace('-', '_')}").RULE
    return rule


def chosen(text: object, where: str) -> str:
    """Return the name of the rule that a user typed. Raises SettingError if there is none."""
    return settings.choose(text, {name: name for name in NAMES}, "rule", where)


def severities(lines: Iterable[str]) -> dict[str, Severity | None]:
    """Read lines of `rule = severity`. A rule that is off has None."""
    where = "mockfidelity_rules"
    pairs = settings.pairs(lines, where, "rule = off|warning|error")
    return {chosen(name, where): settings.severity(value, where) for name, value in pairs}


@cache
def checks_of(kind: type, are_remarks: bool = False) -> list[tuple[str, Check[Any]]]:
    """Return the checks of one kind of case, each with its rule's name."""
    every = ((name, check) for name in _WITH_CHECKS for check in named(name).checks)
    return [(name, check) for name, check in every if check.kind is kind and check.is_remark is are_remarks]


def findings_about(fact: object) -> Iterator[Finding]:
    for name in _WITH_REVIEWS:
        for review in named(name).reviews:
            if isinstance(fact, review.kind):
                yield from review.findings(fact)
