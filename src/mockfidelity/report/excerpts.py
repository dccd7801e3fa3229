"""Find the source to show beside each finding, without the project's literals, which may be secrets."""

from __future__ import annotations

import re
import tokenize
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from mockfidelity.core.findings import STDLIB, Finding
from mockfidelity.core.places import Place
from mockfidelity.report.dependencies import dependency_name, has_own_real
from mockfidelity.report.model import Report

_BEFORE, _AFTER, _WIDTH = 2, 8, 200
_MASKS = {"STRING": '"…"', "FSTRING_MIDDLE": "…", "TSTRING_MIDDLE": "…", "COMMENT": "# …", "NUMBER": "…"}


def _masked(lines: list[str]) -> list[str]:
    # From the end, so that a mask moves no token that is still to come.
    for token in reversed(list(tokenize.generate_tokens(iter(lines).__next__))):
        mask = _MASKS.get(tokenize.tok_name[token.type])
        if mask and not (token.type == tokenize.NUMBER and re.fullmatch(r"[\d.]{1,3}", token.string)):
            (first, start), (last, end) = token.start, token.end
            rest = lines[last - 1][end:]
            lines[first:last] = [""] * (last - first)
            lines[first - 1] = lines[first - 1][:start] + mask
            lines[last - 1] += rest
    return lines


def _lines(path: Path, is_own: bool) -> list[str]:
    try:
        with tokenize.open(path) as file:
            lines = file.readlines()
        return _masked(lines) if is_own else lines
    except (OSError, SyntaxError, ValueError, tokenize.TokenError):
        return []


def _homes(finding: Finding, import_path: Sequence[str]) -> list[Path]:
    stubs = find_spec("typeshed_client") if dependency_name(finding) == STDLIB else None
    typeshed = [Path(stubs.origin).with_name("typeshed")] if stubs and stubs.origin else []
    return [*map(Path, import_path), *typeshed, *(folder.parents[1] for folder in typeshed)]


def with_excerpts(report: Report, root: Path, import_path: Sequence[str]) -> Report:
    """Add what can be read of the project at `root`, and of the dependencies on `import_path`."""
    read, excerpts = cache(_lines), {}

    def add(place: Place | None, homes: Iterable[Path], is_own: bool) -> None:
        if place and place.file.endswith((".py", ".pyi")):
            lines = next(filter(None, (read(home / place.file, is_own) for home in homes)), [])
            numbers = range(max(place.line - _BEFORE, 1), min(place.line + _AFTER, len(lines)) + 1)
            excerpts[str(place)] = tuple((number, lines[number - 1].rstrip()[:_WIDTH]) for number in numbers)

    for finding in (*report.findings, *report.known, *report.silenced):
        is_own = has_own_real(finding)
        add(finding.definition and finding.definition.place, [root] if is_own else _homes(finding, import_path), is_own)
        add(finding.double and finding.double.place, [root], True)
    return replace(report, excerpts=excerpts)
