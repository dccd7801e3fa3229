"""Annotations and the job summary for GitHub Actions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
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


def job_summary(pieces: Iterable[str]) -> str:
    blocks = [f"{block}\n\n" for block in pieces]
    kept = sum(size <= _SUMMARY_BYTES for size in accumulate(len(block.encode()) for block in blocks))
    return "\n" + "".join(blocks[:kept]) + "The rest is too long for a job summary.\n" * (kept < len(blocks))


def add_to_summary(text: str, variables: Mapping[str, str]) -> list[str]:
    """Append to the job summary, if there is one. Return a line for the log if that fails."""
    path = variables.get("GITHUB_STEP_SUMMARY")
    if path and variables.get("GITHUB_ACTIONS") == "true":
        try:
            with open(path, "a", encoding="utf-8", errors="backslashreplace") as summary:
                summary.write(text)
        except OSError as error:
            return [f"mockfidelity: the job summary could not be written: {error}"]
    return []


def announce(report: Report, variables: Mapping[str, str]) -> list[str]:
    """Under GitHub Actions, write the job summary, and return the lines to print."""
    if variables.get("GITHUB_ACTIONS") != "true":
        return []
    return [*commands(report), *add_to_summary(job_summary(markdown.blocks(report)), variables)]
