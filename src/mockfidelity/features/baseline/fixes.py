"""Decide which entries are fixed. That nothing matched an entry is no proof: its code may not have run."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from importlib.util import decode_source
from pathlib import Path

from mockfidelity.core import functions
from mockfidelity.core.findings import CheckedUse, Cleared, Level, Verdict
from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import How
from mockfidelity.report.dependencies import dependency_name
from mockfidelity.report.model import BaselineEntry, Receipt, Report
from mockfidelity.report.terminal import printable
from mockfidelity.rules import leaked_patch, missed_patch, never_real


def _parse(path: Path) -> tuple[ast.Module, list[str]]:
    text = decode_source(path.read_bytes())
    return ast.parse(text), text.split("\n")


def _span(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _hold(uses: list[CheckedUse]) -> bool:
    return bool(uses) and all(use.verdict is Verdict.FAITHFUL for use in uses)


def _is_mended(entry: BaselineEntry, report: Report, scopes: list[ast.AST], lines: list[str]) -> bool:
    """Tell whether the entry's code ran and was faithful, or is no longer in its function."""
    uses = [use for use in report.uses if use.function == entry.function]
    same = [use for use in uses if use.member == entry.member and use.real in ("", entry.real)]
    if same and not _hold(same):
        return False
    spans = [_span(node) for scope in scopes for node in ast.walk(scope) if isinstance(node, ast.stmt)]
    numbers = {number for span in spans for number in span}
    if unchanged := [number for number in numbers if lines[number - 1].strip() in entry.code]:
        statements = [min((span for span in spans if number in span), key=len) for number in unchanged]
        file = entry.function.rpartition(":")[0]
        met_real = {site.line for site, _ in report.observed.reals if (site.file, site.member) == (file, entry.member)}
        for statement in statements:
            there = [use for use in same or uses if use.site.line in statement]
            if not (_hold(there) if there else met_real.intersection(statement)):
                return False
        return True
    # Where the source never named the member, as with a special method, only a run can speak for it.
    if not any(entry.member in line for line in entry.code):
        return _hold(same or uses)
    return bool(same) or not any(functions.lines_naming(scope, entry.member) for scope in scopes)


def all_ran(entry: BaselineEntry, receipt: Receipt) -> bool:
    """Tell whether every test that may reach an entry ran to a pass."""
    unfinished = set(receipt.unfinished)
    return not receipt.left_out and not (unfinished.intersection(entry.tests) if entry.tests else unfinished)


def evidence_about(entries: Iterable[BaselineEntry], cleared: Iterable[Cleared]) -> tuple[Cleared, ...]:
    """Return what a run cleared of these entries, which is all that a later merge needs."""
    wanted = {each for entry in entries for each in _would_clear(entry)}
    return tuple(sorted(wanted.intersection(cleared)))


def _would_clear(entry: BaselineEntry) -> set[Cleared]:
    return {Cleared(entry.function or entry.real, entry.member, rule) for rule in ("", entry.rule)}


def _is_mended_in_test(entry: BaselineEntry, report: Report, scopes: list[ast.AST]) -> bool:
    """Tell whether a test no longer spells what was wrong, or the run checked that and found it right."""
    if entry.rule == leaked_patch.RULE.name:
        # Every test that runs is checked for leaks as it ends, unless it has opted out.
        return not any(test.partition("::")[0] in entry.tests for test in report.opt_outs)
    if entry.rule == missed_patch.RULE.name:
        # A patch may take effect in one order of imports alone, so only its being gone is proof.
        claims = {claim[:3] for double in report.observed.doubles for claim in double.claims}
        return (How.PATCH, entry.real, (entry.member,)) not in claims and not report.opt_outs
    if not _would_clear(entry).isdisjoint(report.cleared):
        return True
    was_spelled = any(entry.member in line for line in entry.code)
    return was_spelled and not any(functions.names(node, entry.member) for each in scopes for node in ast.walk(each))


def _is_mended_package(entry: BaselineEntry, report: Report) -> bool:
    """Tell whether the run checked a package and found it right, or production no longer meets any double of it."""
    about = [
        use
        for use in report.uses
        if entry.real in (use.real.partition(".")[0], dependency_name(use), use.missing_module)
    ]
    if entry.rule == never_real.RULE.name and about:
        return entry.real in report.observed.called or any(use.met_real for use in about)
    if about:
        return not _would_clear(entry).isdisjoint(report.cleared)
    # A use that could not be bound, or a test that opted out, may still be of this package.
    is_unbound = any(use.code in (Reason.NOT_INSTALLED, Reason.UNREADABLE) for use in report.uses)
    return not is_unbound and not report.opt_outs


def with_fixes(report: Report, root: Path) -> Report:
    """Move the entries that are proven gone from `unseen` to `fixed`."""
    receipt, parse = report.receipt, cache(_parse)
    if receipt is None or receipt.left_out or not report.is_complete:
        return report
    files = Files(report.setup.layout._replace(root=root.absolute().as_posix()))

    def is_fixed(entry: BaselineEntry) -> bool:
        file, _, name = entry.function.rpartition(":")
        was_checked = report.setup.rules.get(entry.rule) != "off" and all_ran(entry, receipt)
        if not file:
            return was_checked and _is_mended_package(entry, report)
        try:
            tree, lines = parse(root / file)
        except (OSError, SyntaxError, ValueError) as error:
            return isinstance(error, FileNotFoundError)
        scopes = list(functions.definitions(tree, name.replace(".<locals>", "")))
        if not scopes:
            return True
        if files.role(files.absolute(file)) is FileRole.TEST:
            return was_checked and _is_mended_in_test(entry, report, scopes)
        return all_ran(entry, receipt) and _is_mended(entry, report, scopes, lines)

    fixed = tuple(filter(is_fixed, report.unseen))
    return replace(
        report, fixed=report.fixed + fixed, unseen=tuple(entry for entry in report.unseen if entry not in fixed)
    )


def failing_fixes(report: Report) -> Report:
    """At `strict` a fixed entry fails, since it would let the same fault back in."""
    if report.level is not Level.STRICT:
        return report
    texts = (
        printable(f"the baseline still holds {entry}, which is fixed. Drop it with --mockfidelity-update-baseline")
        for entry in report.fixed
    )
    return replace(report, failures=tuple(dict.fromkeys((*report.failures, *texts))))
