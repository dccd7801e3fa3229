"""Decide which entries are fixed. That nothing matched an entry is no proof: its code may not have run."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.util import decode_source
from pathlib import Path

from mockfidelity.core.findings import CheckedUse, Level, Verdict
from mockfidelity.core.layout import FileRole, Files
from mockfidelity.report.model import BaselineEntry, Receipt, Report
from mockfidelity.report.terminal import printable

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def _parse(path: Path) -> tuple[ast.Module, list[str]]:
    text = decode_source(path.read_bytes())
    return ast.parse(text), text.split("\n")


def _scopes(node: ast.AST, names: list[str]) -> Iterator[ast.AST]:
    """Yield each definition with this qualified name. A property and its setter share one."""
    if not names:
        yield node
        return
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, _SCOPES):
            yield from _scopes(child, names)
        elif child.name == names[0]:
            yield from _scopes(child, names[1:])


def _span(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _names(node: ast.AST, member: str) -> bool:
    match node:
        case ast.Attribute(attr=name) | ast.Call(func=ast.Name(id=name)) | ast.alias(name=name):
            return name == member
    return isinstance(node, ast.Constant) and node.value == member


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
    return bool(same) or not any(_names(node, entry.member) for scope in scopes for node in ast.walk(scope))


def all_ran(entry: BaselineEntry, receipt: Receipt) -> bool:
    """Tell whether every test that may reach an entry ran to a pass."""
    unfinished = set(receipt.unfinished)
    return not receipt.left_out and not (unfinished.intersection(entry.tests) if entry.tests else unfinished)


def with_fixes(report: Report, root: Path) -> Report:
    """Move the entries that are proven gone from `unseen` to `fixed`."""
    receipt, parse = report.receipt, cache(_parse)
    if receipt is None or receipt.left_out or not report.is_complete:
        return report

    files = Files(report.setup.layout._replace(root=root.absolute().as_posix()))

    def is_fixed(entry: BaselineEntry) -> bool:
        file, _, name = entry.function.rpartition(":")
        # Tests' own doubles and contracts are checked whenever their tests run.
        if not file or files.role(files.absolute(file)) is FileRole.TEST:
            return report.setup.rules.get(entry.rule) != "off" and all_ran(entry, receipt)
        try:
            tree, lines = parse(root / file)
        except (OSError, SyntaxError, ValueError) as error:
            return isinstance(error, FileNotFoundError)
        scopes = list(_scopes(tree, name.split(".") if name else []))
        return not scopes or (all_ran(entry, receipt) and _is_mended(entry, report, scopes, lines))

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
