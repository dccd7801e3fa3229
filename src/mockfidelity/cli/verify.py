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
from mockfidelity.report.terminal import counted, exemptions, headline, printable

_MAX_NAMED = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("report", type=Path, metavar="REPORT", help="A JSON report, from a run or from merge.")
    parser.add_argument("--root", type=Path, default=Path(), help="pytest's rootdir. The default is this folder.")
    parser.add_argument("--level", default="error", help="The lowest level to accept. The default is error.")
    parser.add_argument(
        "--allow-overrides", action="store_true", help="Accept a run whose command line changed our settings."
    )


def _failures(report: Report, given: Receipt, lowest: Level) -> Iterator[str]:
    if failed := given.tests.get("failed"):
        yield f"{counted(failed, 'test')} failed"
    if not given.tests.get("passed"):
        yield "no test passed"
    elif report.is_complete and not given.watched_production:
        yield "it watched no production code"
    for finding in report.findings:
        if finding.fails_under is not None:
            yield f"a finding failed the run: {report.place_of(finding) or ''} {headline(finding)}"
    yield from report.failures
    is_explained = failed or report.failures or any(finding.fails_under is not None for finding in report.findings)
    if given.exit_code and not is_explained:
        yield f"pytest exited with code {given.exit_code}"
    if settings.is_below(report.level, lowest):
        yield f"it ran at level {report.level}, and --level asks for {lowest}"


def _gaps(given: Receipt) -> Iterator[str]:
    how = f" (it ran with {', '.join(given.selection)})" * bool(given.selection)
    if "." in given.left_out:
        yield f"the run is not known to have collected the whole suite{how}"
    elif given.left_out:
        rest = len(given.left_out) - _MAX_NAMED
        yield f"the run left out {', '.join(given.left_out[:_MAX_NAMED])}" + f" and {rest} more" * (rest > 0) + how


def _problems(report: Report, root: Path, lowest: Level, allows_overrides: bool) -> Iterator[str]:
    if not report.is_complete:
        yield f"the check was incomplete: {'; '.join(report.notes)}"
    given = report.receipt
    if given is None:
        yield "it has no receipt, so it vouches for no run"
        return
    yield from _failures(report, given, lowest)
    yield from _gaps(given)
    if given.overrides and not allows_overrides:
        yield f"it did not run with the project's settings, but with {', '.join(given.overrides)}"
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
    lowest = settings.level(arguments.level, "--level")
    problems = list(_problems(report, arguments.root, lowest, arguments.allow_overrides))
    if problems or report.receipt is None:
        print(f"{arguments.report} does not hold:", *(printable(f"  - {each}") for each in problems), sep="\n")
        for line in exemptions(report):
            print(printable(line))
        return 1
    tests = ", ".join(f"{count} {outcome}" for outcome, count in report.receipt.tests.items() if count)
    matched = f"{counted(len(report.receipt.files), 'file')} and {counted(len(report.receipt.packages), 'package')}"
    holds = f"{arguments.report} holds: the whole suite ran at level {report.level} ({tests}); {matched} match"
    excused = {"known": report.known, "silenced": report.silenced}
    counts = (counted(len(findings), f"{name} finding") for name, findings in excused.items() if findings)
    print(printable("; ".join([holds, *counts, *exemptions(report)])))
    return 0
