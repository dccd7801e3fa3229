"""`mockfidelity merge`: join the reports of CI shards, and write any format."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from mockfidelity.core.project_files import BASELINE, PYTEST_SETTINGS
from mockfidelity.core.settings import SettingError
from mockfidelity.features.baseline import fixes
from mockfidelity.features.receipt import fingerprints
from mockfidelity.report import formats, json, shards, terminal
from mockfidelity.report.causes import gathered
from mockfidelity.report.excerpts import with_excerpts
from mockfidelity.report.model import UNSETTLED, Receipt, Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("reports", nargs="+", type=Path, metavar="REPORT", help="A shard's JSON report.")
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="Write a report, in the format that the extension names. May be repeated.",
    )
    parser.add_argument("--root", type=Path, default=Path(), help="pytest's rootdir. The default is this folder.")


def _comparable(receipt: Receipt, other: Receipt) -> Receipt:
    """Leave out the data files that only one shard lists, which may be another shard's output."""
    files = {name: content for name, content in receipt.files.items() if name in other.files or _is_code(name)}
    return receipt._replace(files=files)


def _is_code(name: str) -> bool:
    return name.endswith(".py") or name in (*PYTEST_SETTINGS, BASELINE)


def _mismatches(reports: dict[Path, Report]) -> list[str]:
    """Say how the shards' environments differ. Raises SettingError if their level or their code does."""
    if len(levels := {report.level: path for path, report in reports.items()}) > 1:
        raise SettingError(
            "the levels differ: " + ", ".join(f"{path} ran at {level}" for level, path in levels.items())
        )
    receipts = [(path, report.receipt) for path, report in reports.items() if report.receipt]
    mismatches = []
    for path, other in receipts[1:]:
        where, first = f"from {receipts[0][0]} to {path}", receipts[0][1]
        first, other = _comparable(first, other), _comparable(other, first)
        for name in sorted(first.files.keys() & other.files.keys()):
            if len({first.files[name], other.files[name]} - {UNSETTLED}) > 1:
                raise SettingError(terminal.printable(f"the shards ran on different code: {where}, {name} has changed"))
        found = (*fingerprints.file_differences(first, other), *fingerprints.environment_differences(first, other))
        mismatches += [f"the shards differ: {where}, {difference}" for difference in found]
    return mismatches


def _with_tree(report: Report, root: Path) -> Report:
    """Add what takes the source, where the tree at hand is the one that the shards ran on."""
    if report.receipt is None:
        return report
    now = fingerprints.present(report.receipt, report.setup.layout, root.absolute().as_posix())
    if any(now.files.get(name) != content for name, content in report.receipt.files.items()):
        note = "the merge ran without the shards' tree, so it shows no source and finds no fixed baseline entries"
        return replace(report, notes=(*report.notes, note))
    has_same_packages = report.receipt.packages.items() <= now.packages.items() and now.python == report.receipt.python
    report = with_excerpts(report, root, sys.path if has_same_packages else ())
    return fixes.failing_fixes(fixes.with_fixes(report, root))


def run(arguments: Namespace) -> int:
    outputs = [(path, formats.renderer(path, "--output")) for path in arguments.output]
    reports: dict[Path, Report] = {}
    for path in arguments.reports:
        if any(path.resolve() == output.resolve() for output in arguments.output):
            raise SettingError(f"--output: {path} is one of the reports to join")
        if (report := json.read(path)) not in reports.values():
            reports[path] = report
    mismatches = _mismatches(reports)
    try:
        report = shards.join(list(reports.values()))
    except (IndexError, ValueError):
        raise SettingError("a report is damaged: its uses and its observations do not agree") from None
    report = replace(report, notes=(*report.notes, *mismatches), is_complete=report.is_complete and not mismatches)
    report = gathered(_with_tree(report, arguments.root))
    for path, render in outputs:
        try:
            formats.write(path, render(report))
        except OSError as error:
            raise SettingError(f"{path} cannot be written: {error.strerror}") from None
    print(*terminal.summary(report, verbose=False), sep="\n")
    return 0
