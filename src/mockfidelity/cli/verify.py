"""`mockfidelity verify`: check that a report passed, covered the whole suite, and still describes this tree."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from mockfidelity.core import settings
from mockfidelity.core.findings import Level
from mockfidelity.core.settings import SettingError
from mockfidelity.features.receipt import fingerprints
from mockfidelity.report import json
from mockfidelity.report.model import Receipt, Report
from mockfidelity.report.terminal import counted, headline, printable

_MAX_NAMED = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("report", type=Path, metavar="REPORT", help="A JSON report, from a run or from merge.")
    parser.add_argument("--root", type=Path, default=Path(), help="pytest's rootdir. The default is this folder.")
    parser.add_argument("--level", default="error", help="The lowest level to accept. The default is error.")


def _failures(report: Report, given: Receipt, lowest: Level) -> Iterator[str]:
    if failed := given.tests.get("failed"):
        yield f"{counted(failed, 'test')} failed"
    if not given.tests.get("passed"):
        yield "no test passed"
    for finding in report.findings:
        if finding.fails_under is not None:
            yield f"a finding failed the run: {report.place_of(finding) or ''} {headline(finding)}"
    yield from report.failures
    if list(Level).index(report.level) < list(Level).index(lowest):
        yield f"it ran at level {report.level}, and --level asks for {lowest}"


def _gaps(given: Receipt) -> Iterator[str]:
    how = f" (it ran with {', '.join(given.selection)})" * bool(given.selection)
    if "." in given.left_out:
        yield f"the run is not known to have collected the whole suite{how}"
    elif given.left_out:
        rest = len(given.left_out) - _MAX_NAMED
        yield f"the run left out {', '.join(given.left_out[:_MAX_NAMED])}" + f" and {rest} more" * (rest > 0) + how


def _problems(report: Report, root: Path, lowest: Level) -> Iterator[str]:
    if not report.is_complete:
        yield f"the check was incomplete: {'; '.join(report.notes)}"
    given = report.receipt
    if given is None:
        yield "it has no receipt, so it vouches for no run"
        return
    yield from _failures(report, given, lowest)
    yield from _gaps(given)
    now = fingerprints.present(given, report.setup.layout, root.absolute().as_posix())
    if given.files.keys() & now.files.keys():
        yield from fingerprints.file_differences(given, now)
    else:
        yield f"none of its files is in {root.absolute()}. Name pytest's rootdir with --root"
    yield from fingerprints.environment_differences(given, now)


def run(arguments: Namespace) -> int:
    if not arguments.root.is_dir():
        raise SettingError(f"--root: {arguments.root} is not a folder")
    report = json.read(arguments.report)
    violations = list(_problems(report, arguments.root, settings.level(arguments.level, "--level")))
    if violations or report.receipt is None:
        print(f"{arguments.report} does not hold:", *(printable(f"  - {each}") for each in violations), sep="\n")
        return 1
    tests = ", ".join(f"{count} {outcome}" for outcome, count in report.receipt.tests.items() if count)
    matched = f"{counted(len(report.receipt.files), 'file')} and {counted(len(report.receipt.packages), 'package')}"
    print(
        printable(f"{arguments.report} holds: the whole suite ran at level {report.level} ({tests}); {matched} match")
    )
    return 0
