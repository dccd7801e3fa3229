"""Every rule. The one called `bad-call` is the `RULE` of the module `bad_call`, which loads when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from mockfidelity.core import settings
from mockfidelity.core.findings import Severity
from mockfidelity.rules.rule import Rule, Violation

if TYPE_CHECKING:
    from mockfidelity.binding.offer import Assertion, Offer
    from mockfidelity.binding.use import Use

# Where an assumption breaks several rules, the first names the cause best.
NAMES = (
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
    "missed-patch",
    "leaked-patch",
    "unverified-double",
    "pin-mismatch",
    "unpinned-dependency",
    "invented-package",
    "never-real",
    "contract-divergence",
)
# Every run's report asks about these, and importing a rule brings in much of the analysis.
_OFF = ("signature-drift", "deprecated-member", "unverified-double", "unpinned-dependency", "never-real")
_ABOUT_PACKAGES = ("pin-mismatch", "unpinned-dependency", "invented-package", "never-real")


def is_on(name: str) -> bool:
    """A rule that is not applies only at the strict level, or where the settings name it."""
    return name not in _OFF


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


def _violations(check: Callable[[Rule], Iterable[Violation]]) -> Iterator[Violation]:
    return (replace(violation, rule=name) for name in NAMES for violation in check(named(name)))


def violation_of(use: Use) -> Violation | None:
    return next(_violations(lambda rule: rule.on_use(use)), None)


def remarks_on(use: Use) -> Iterator[Violation]:
    return _violations(lambda rule: rule.on_faithful_use(use))


def violations_of_offer(offer: Offer) -> Iterator[Violation]:
    return _violations(lambda rule: rule.on_offer(offer))


def violations_of_assertion(assertion: Assertion) -> Iterator[Violation]:
    return _violations(lambda rule: rule.on_assertion(assertion))
