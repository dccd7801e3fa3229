"""Annotations and the job summary for GitHub Actions."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate
from posixpath import join, normpath

from mockfidelity.report import markdown, terminal
from mockfidelity.report.model import Report

# GitHub drops a step's whole summary above 1 MiB, and other tools in the step may write to it too.
_SUMMARY_BYTES = 900_000
_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def _command(name: str, message: str, **properties: object) -> str:
    given = ",".join(
        f"{key}={terminal.printable(str(value)).translate(_PROPERTY)}" for key, value in properties.items()
    )
    return f"::{name} {given}::{message.translate(_MESSAGE)}"


def commands(report: Report) -> Iterator[str]:
    """Yield the annotations. What fails the run is an error, and comes first, since GitHub shows only a few."""
    for finding in sorted(report.findings, key=lambda finding: finding.fails_under is None):
        place = report.place_of(finding)
        where = {"file": normpath(join(report.folder, place.file)), "line": place.line} if place else {}
        name = "warning" if finding.fails_under is None else "error"
        yield _command(name, terminal.finding_text(finding), **where, title=f"mockfidelity {finding.rule}")
    for failure in report.failures:
        yield _command("error", "\n".join(map(terminal.printable, failure.split("\n"))), title="mockfidelity")
    for note in () if report.is_complete else report.notes:
        yield _command("warning", terminal.printable(note), title="mockfidelity")


def job_summary(report: Report) -> str:
    blocks = [f"{block}\n\n" for block in markdown.blocks(report)]
    kept = sum(size <= _SUMMARY_BYTES for size in accumulate(len(block.encode()) for block in blocks))
    return "\n" + "".join(blocks[:kept]) + "The rest is too long for a job summary.\n" * (kept < len(blocks))
