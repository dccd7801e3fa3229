"""Silence findings with `# mockfidelity: ignore[rule]` on the line that they point at."""

from __future__ import annotations

import re
import tokenize
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from typing import NamedTuple

from mockfidelity.core.cache import read_bytes
from mockfidelity.core.findings import Finding
from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.places import Place
from mockfidelity.core.settings import SettingError
from mockfidelity.report.model import Report
from mockfidelity.rules import registry

_COMMENT = r"(?i)#\s*mockfidelity\s*:\s*ignore\b\s*(?:\[([^]]*)\])?"


class _Ignore(NamedTuple):
    place: Place
    lines: range
    name: str


def _ignores(file: str, content: bytes) -> Iterator[_Ignore]:
    first, waiting = 0, []
    for token in tokenize.tokenize(BytesIO(content).readline):
        line = token.start[0]
        if token.type == tokenize.COMMENT:
            for found in re.finditer(_COMMENT, token.string):
                waiting += [(line, name) for name in re.findall(r"[^\s,;]+", found[1] or "") or [""]]
        elif token.type == tokenize.NEWLINE or (token.type == tokenize.NL and not first):
            # A formatter that wraps a statement moves its comment to the first or the last line.
            for at, name in waiting:
                lines = range(first, line + 1) if first and at in (first, line) else range(at, at + 1)
                yield _Ignore(Place(file, at), lines, name)
            first, waiting = 0, []
        else:
            first = first or line


def _read(files: Files, names: Iterable[str]) -> list[_Ignore]:
    ignores: list[_Ignore] = []
    for name in sorted(names):
        # A file that cannot be read or parsed never ran, so it has no finding to silence.
        with suppress(OSError, SyntaxError, ValueError, tokenize.TokenError):
            content = read_bytes(path := files.absolute(name))
            if b"mockfidelity" in content.lower() and files.role(path) is not FileRole.FOREIGN:
                ignores += _ignores(name, content)
    return ignores


def _place(finding: Finding) -> Place:
    return (finding.used and finding.used.place) or Place("", 0)


def apply(report: Report, files: Files, everything: Callable[[], list[str]] = list) -> Report:
    """`everything` lists the project's files, which only a whole run searches for unused comments."""
    is_whole = report.receipt is not None and not report.receipt.left_out
    all_passed = report.receipt is not None and not report.receipt.unfinished
    names = {_place(finding).file for finding in report.findings} - {""}
    if is_whole:
        names.update(everything())
    covered, notes, comments = set(), [], []
    for place, lines, name in _read(files, names):
        try:
            if not name:
                raise SettingError(f"{place}: name the rule, as in '# mockfidelity: ignore[bad-call]'")
            rule = registry.chosen(name, str(place))
        except SettingError as error:
            notes.append(f"{error}. The comment silences nothing")
            continue
        spots = {(rule, Place(place.file, line)) for line in lines}
        covered |= spots
        comments.append((place.file, rule))
        is_used = any((finding.rule, _place(finding)) in spots for finding in report.under_every_rule)
        if is_whole and not is_used and (all_passed or any((rule, use.used.place) in spots for use in report.uses)):
            notes.append(f"{place}: unused '# mockfidelity: ignore[{rule}]'")
    silenced = [replace(f, fails_under=None) for f in report.findings if (f.rule, _place(f)) in covered]
    shown = tuple(finding for finding in report.findings if (finding.rule, _place(finding)) not in covered)
    report = replace(report, ignore_comments=tuple(comments) if is_whole else None)
    return replace(report, findings=shown, silenced=(*report.silenced, *silenced), notes=(*report.notes, *notes))
