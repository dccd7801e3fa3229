"""Compare what two runs found and checked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mockfidelity.core.findings import CheckedDouble, CheckedUse, Finding, Level, Verdict
from mockfidelity.core.settings import is_below
from mockfidelity.features.compare.loosening import Loosening, Way
from mockfidelity.features.compare.pairing import paired
from mockfidelity.features.compare.tree import Tree
from mockfidelity.report.model import Receipt, Report, key
from mockfidelity.report.terminal import headline
from mockfidelity.rules import contract_divergence, leaked_patch, registry


class _Listed(NamedTuple):
    """A finding, with the `way` in which it would open the gate if it were new."""

    finding: Finding
    way: Way

    @property
    def fault(self) -> tuple[str, ...]:
        rule, real, member, _ = key(self.finding)
        # This rule's member is a test's name.
        return (rule, real) if rule == contract_divergence.RULE.name else (rule, real, member)

    @property
    def code(self) -> str:
        rule, used = self.finding.rule, self.finding.used
        is_nameless = registry.is_about_package(rule) or rule == contract_divergence.RULE.name
        return used.text if used and not is_nameless else ""


def _listed(report: Report) -> list[_Listed]:
    sections = ((report.findings, Way.FINDING), (report.known, Way.BASELINE), (report.silenced, Way.IGNORE))
    return [_Listed(finding, way) for findings, way in sections for finding in findings if _is_steady(finding, report)]


def _is_steady(finding: Finding, report: Report) -> bool:
    """Below `strict`, a leak shows only in those orders of the tests in which a later one meets it."""
    return finding.rule != leaked_patch.RULE.name or report.level is Level.STRICT or finding.rule in report.setup.rules


def _was_off(finding: Finding, old: Report) -> bool:
    """Tell whether the old run would not have reported such a finding, since its rule did not apply."""
    if finding.rule in old.setup.rules:
        return old.setup.rules[finding.rule] == "off"
    marked = old.receipt.marked if old.receipt else {}
    levels = [marked[test].level if test in marked else old.level for test in finding.tests] or [old.level]
    is_on = registry.is_on(finding.rule) and not finding.is_minor and finding.rule != leaked_patch.RULE.name
    return all(level is Level.OFF or not (is_on or level is Level.STRICT) for level in levels)


def _comes_of_tightening(before: _Listed | None, after: _Listed, old: Report, new: Report, tree: Tree) -> bool:
    """Tell whether the old gate let this very fault through too, so that it is no news."""
    finding = after.finding
    if before is not None and before.way is Way.FINDING:
        is_raised = is_below(old.level, new.level) or finding.severity is not before.finding.severity
        return is_raised and before.finding.fails_under is None
    if before is not None:
        return before.way is Way.IGNORE or after.way is Way.FINDING
    if _was_off(finding, old):
        return True
    place = finding.used and finding.used.place
    if after.way is not Way.BASELINE or finding.is_in_test or place is None or not tree.is_unchanged(place.file):
        return False
    # The line was there before, and nothing checked it: an annotation, a test or a folder has been added since.
    return not any(use.used.place == place and use.verdict is not Verdict.UNVERIFIED for use in old.uses)


def _text(report: Report, finding: Finding) -> str:
    return f"{report.place_of(finding) or ''} {headline(finding)}".strip()


def _findings(old: Report, new: Report, tree: Tree) -> Iterator[Loosening]:
    pairs = paired(
        _listed(old),
        _listed(new),
        lambda each: (each.way, each.fault, each.finding.function, each.code),
        lambda each: (each.way, each.fault, each.code),
        # The line was edited, or the function moved too, or the real itself is the project's and has moved.
        lambda each: (each.way, each.fault, each.finding.function, each.finding.message),
        lambda each: (each.fault, each.code),
        lambda each: (each.way, each.fault, each.finding.message),
        lambda each: (each.finding.rule, each.finding.member, each.code or each.fault),
    )
    for before, after in pairs:
        is_new = after and (before is None or after.way is not before.way)
        if after and is_new and not _comes_of_tightening(before, after, old, new, tree):
            yield Loosening(after.way, _text(new, after.finding))


def _idle_entries(old: Report, new: Report) -> Iterator[Loosening]:
    """Find the added baseline entries that excuse nothing yet."""
    before, after = ({*map(key, r.known), *map(key, r.unseen + r.fixed)} for r in (old, new))
    moved = Counter(name[:3] for name in before - after)
    for entry in (*new.unseen, *new.fixed):
        if key(entry) not in before:
            moved[key(entry)[:3]] -= 1
            if moved[key(entry)[:3]] < 0:
                yield Loosening(Way.BASELINE, str(entry))


def _is_checked(use: CheckedUse) -> bool:
    return use.verdict is not Verdict.UNVERIFIED


def _paired_uses(old: Report, new: Report) -> list[tuple[CheckedUse | None, CheckedUse | None]]:
    def act(use: CheckedUse) -> tuple[str, str]:
        return use.site.op, use.site.member

    return paired(
        old.uses,
        new.uses,
        lambda use: (act(use), use.function, use.used.text, _is_checked(use)),
        lambda use: (act(use), use.function, use.used.text),
        lambda use: (act(use), use.used.text, _is_checked(use)),
        lambda use: (act(use), use.function, _is_checked(use)),
        lambda use: (act(use), use.used.text),
        lambda use: (act(use), use.function),
    )


def _unverified(use: CheckedUse) -> str:
    return f"{use.used.place} {use.used.text} is unverified: {use.reason}"


def _uses(old: Report, new: Report, tree: Tree) -> Iterator[Loosening]:
    """Find each use that was checked and is no longer, whatever became of its test, its file or its binding."""
    # A run that is known to be partial has been refused for that, and every use that it left out need not be named.
    lines_run = new.receipt.lines_run if new.receipt and new.is_complete else None
    if new.receipt and new.receipt.left_out and not (old.receipt and old.receipt.left_out):
        lines_run = None
    for before, after in _paired_uses(old, new):
        if before is None or not _is_checked(before):
            continue
        if after is not None and not _is_checked(after):
            yield Loosening(Way.UNCHECKED, _unverified(after))
        elif after is None and lines_run is not None and (place := tree.unreached(before, lines_run)):
            function = before.function.rpartition(":")[2] or "its module"
            yield Loosening(Way.UNCHECKED, f"{place} in {function} is still there, and no watched test reaches it")


def _doubles(old: Report, new: Report) -> Iterator[Loosening]:
    """Find the doubles that were checked and are no longer. Only one with a name of its own can be followed."""

    def by_name(report: Report) -> dict[tuple[str, str], CheckedDouble]:
        placed = {(each.place.file, each.name): each for each in report.doubles}
        counts = Counter((each.place.file, each.name) for each in report.doubles)
        return {name: each for name, each in placed.items() if counts[name] == 1 and _is_own_name(each.name)}

    before, after = by_name(old), by_name(new)
    for name in sorted(before.keys() & after.keys()):
        if before[name].verdict is not Verdict.UNVERIFIED and not after[name].reals:
            yield Loosening(Way.UNCHECKED, f"{after[name].place} {name[1]} is unverified: {after[name].reason}")
    if not (old.receipt and new.receipt) or new.receipt.tests.get("skipped", 0) <= old.receipt.tests.get("skipped", 0):
        return
    checked = [
        Counter(d.place.file for d in each.doubles if d.verdict is not Verdict.UNVERIFIED) for each in (old, new)
    ]
    for file in sorted(set(checked[0] - checked[1]).intersection(new.receipt.unfinished)):
        yield Loosening(Way.UNCHECKED, f"doubles in {file}, whose tests are now skipped")


def _is_own_name(name: str) -> bool:
    return name.isidentifier() and not name.endswith(("Mock", "Namespace"))


def _contracts(old: Report, new: Report) -> Iterator[Loosening]:
    compared = {test for each in old.contracts for test in each.tests if test not in each.unverified}
    for test in sorted(compared.intersection(test for each in new.contracts for test in each.unverified)):
        yield Loosening(Way.UNCHECKED, f"{test} no longer runs on the real")


def new_unverified(old: Report, new: Report) -> list[str]:
    """Name the uses that the change adds and that nothing could check."""
    added = (after for before, after in _paired_uses(old, new) if after and before is None)
    return list(dict.fromkeys(_unverified(use) for use in added if not _is_checked(use)))


def loosenings(old: Report, new: Report, roots: Sequence[Path]) -> Iterator[Loosening]:
    """`roots` are where the change's checkout may be. Raises SettingError if it is needed, and is in none."""
    tree = Tree(roots, old.receipt or Receipt(), new.receipt or Receipt())
    yield from _findings(old, new, tree)
    yield from _idle_entries(old, new)
    yield from _uses(old, new, tree)
    yield from _doubles(old, new)
    yield from _contracts(old, new)
