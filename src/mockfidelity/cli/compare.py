"""`mockfidelity compare OLD NEW`: fail if a change lets more through than its main branch does."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from mockfidelity.core.findings import Level
from mockfidelity.core.settings import SettingError
from mockfidelity.features.compare import results, settings
from mockfidelity.features.compare.loosening import Loosening, Way
from mockfidelity.report import formats, github, json, markdown
from mockfidelity.report.model import Report
from mockfidelity.report.terminal import counted, printable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="The main branch's JSON report.")
    parser.add_argument("new", type=Path, metavar="NEW", help="The change's JSON report.")
    parser.add_argument("--root", type=Path, help="The change's rootdir. The default is this folder, or NEW's.")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="PATH", help="Write the result as Markdown, to a .md file."
    )


def _verdict(found: list[Loosening]) -> str:
    return f"The change loosens the check in {counted(len(found), 'way')}" if found else "The change loosens nothing"


def _notes(old: Report, new: Report) -> list[str]:
    if settings.knows_markers(old) or not new.opt_outs:
        return []
    return ["the old report does not list its markers, so an opt-out shows only where it hides something"]


def _markdown(found: list[Loosening], unverified: list[str], notes: list[str]) -> Iterator[str]:
    yield "## mockfidelity compare"
    yield f"{_verdict(found)}."
    for way in Way:
        yield from markdown.listed(way.capitalize(), (each.text for each in found if each.way is way))
    yield from markdown.listed("New and unverified", unverified)
    yield from markdown.listed("Notes", notes)


def run(arguments: Namespace) -> int:
    output: Path | None = arguments.output
    if output:
        if output.suffix.lower() != ".md":
            raise SettingError(f"--output: {output} does not end in .md, and the result is Markdown")
        formats.require_writable(output, "--output")
    old, new = json.read(arguments.old), json.read(arguments.new)
    for path, report in ((arguments.old, old), (arguments.new, new)):
        # A change that breaks the check has loosened it, which is an answer.
        if report.receipt is None and (report is old or report.is_complete):
            raise SettingError(printable("; ".join([f"{path} is not the report of a checked run", *report.notes])))
    roots = [arguments.root] if arguments.root else [Path(), arguments.new.parent]
    found = list(dict.fromkeys([*results.loosenings(old, new, roots), *settings.loosenings(old, new)]))
    found.sort(key=lambda each: list(Way).index(each.way))
    notes, unverified = _notes(old, new), results.new_unverified(old, new)
    if unverified and "unverified-double" not in new.setup.rules and new.level is not Level.STRICT:
        notes.append("'unverified-double = warning' in mockfidelity_rules makes new unverified uses fail this command")
    blocks = list(_markdown(found, unverified, notes))
    lines = [f"{each.way}: {each.text}" for each in found]
    lines += [f"new and unverified: {text}" for text in unverified]
    for line in (*lines, *(f"note: {note}" for note in notes), _verdict(found)):
        print(printable(line))
    for line in github.add_to_summary(github.job_summary(blocks), os.environ):
        print(line)
    try:
        if output:
            formats.write(output, "\n\n".join(blocks) + "\n")
    except OSError as error:
        raise SettingError(f"{output} cannot be written: {error.strerror}") from None
    return int(bool(found))
