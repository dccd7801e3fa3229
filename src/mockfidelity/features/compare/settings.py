"""Compare how two runs were told to check: levels, rules, ignores, markers and what was run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from mockfidelity.core.findings import Level
from mockfidelity.core.settings import TestSettings, is_below, loosened
from mockfidelity.features.compare.loosening import Loosening, Way
from mockfidelity.report.model import Report
from mockfidelity.report.privacy import function_of
from mockfidelity.rules import registry

# By default a rule gives errors or warnings, according to its proof.
_DEFAULT = "its default"
_WEAKEST_FIRST = ("off", "warning", _DEFAULT, "error")


def _rules(old: Report, new: Report) -> Iterator[Loosening]:
    for rule in sorted(old.setup.rules.keys() | new.setup.rules.keys()):
        unset = _DEFAULT if registry.is_on_at(rule, old.level) else "off"
        before, after = (report.setup.rules.get(rule, unset) for report in (old, new))
        if _WEAKEST_FIRST.index(after) < _WEAKEST_FIRST.index(before):
            yield Loosening(Way.LOWERED, f"the rule {rule}, from {before} to {after}")


def _ignores(old: Report, new: Report) -> Iterator[Loosening]:
    for name in (name for name in new.setup.ignore if name not in old.setup.ignore):
        yield Loosening(Way.IGNORE, f"mockfidelity_ignore names {name}")
    for name in (name for name in new.setup.layout.omit if name not in old.setup.layout.omit):
        yield Loosening(Way.IGNORE, f"mockfidelity_omit names {name}")
    if old.ignore_comments is None or new.ignore_comments is None:
        return
    # A comment that silences something is named with its finding, and one may move to another file.
    added = Counter(rule for _, rule in new.ignore_comments) - Counter(rule for _, rule in old.ignore_comments)
    added -= Counter(each.rule for each in new.silenced) - Counter(each.rule for each in old.silenced)
    for file, rule in Counter(new.ignore_comments) - Counter(old.ignore_comments):
        if added[rule]:
            yield Loosening(Way.IGNORE, f"{file} has a new '# mockfidelity: ignore[{rule}]'")


def _marked(report: Report) -> dict[str, TestSettings]:
    """Return the settings of each marked test function, taking the loosest of its cases."""
    found: dict[str, TestSettings] = {}
    for test, own in report.receipt.marked.items() if report.receipt else ():
        other = found.get(function_of(test), own)
        level = own.level if is_below(own.level, other.level) else other.level
        found[function_of(test)] = TestSettings(level, tuple(sorted({*own.ignored, *other.ignored})))
    return found


def _functions(report: Report) -> set[str]:
    by_file = report.receipt.functions if report.receipt else {}
    return {f"{file}::{name}" for file, names in by_file.items() for name in names}


def knows_markers(report: Report) -> bool:
    """The first release did not record them."""
    return bool(_functions(report))


def _markers(old: Report, new: Report) -> Iterator[Loosening]:
    before, after, had, has = _marked(old), _marked(new), _functions(old), _functions(new)
    renamed = Counter(own for test, own in before.items() if test not in has)
    reached = {function_of(test) for tests in old.reached_by for test in tests}
    for test in sorted((before.keys() | after.keys()) & has):
        own = after.get(test, TestSettings(new.level))
        if test in had:
            ways = loosened(before.get(test, TestSettings(old.level)), own)
        elif not knows_markers(old):
            ways = [f"level={own.level}"] * (own.level is Level.OFF and test in reached)
        else:
            renamed[own] -= 1
            ways = loosened(TestSettings(new.level), own) if renamed[own] < 0 else []
        if ways:
            yield Loosening(Way.OPT_OUT, f"{test} ({', '.join(ways)})")


def _extent(old: Report, new: Report) -> Iterator[Loosening]:
    if not new.is_complete:
        yield Loosening(Way.UNCHECKED, f"the check is incomplete: {'; '.join(new.notes)}")
    if not (old.receipt and new.receipt):
        return
    if new.receipt.left_out and not old.receipt.left_out:
        how = f" (it ran with {', '.join(new.receipt.selection)})" * bool(new.receipt.selection)
        yield Loosening(Way.UNCHECKED, f"the run left out part of the suite{how}")


def loosenings(old: Report, new: Report) -> Iterator[Loosening]:
    if is_below(new.level, old.level):
        yield Loosening(Way.LOWERED, f"the level, from {old.level} to {new.level}")
    for compare in (_rules, _ignores, _markers, _extent):
        yield from compare(old, new)
