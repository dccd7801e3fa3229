"""`mockfidelity explain RULE` and `mockfidelity explain FILE:LINE`."""

from __future__ import annotations

import linecache
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mockfidelity.core.places import Place
from mockfidelity.core.project_files import relative
from mockfidelity.core.settings import SettingError
from mockfidelity.features.explain import last_run, places, rules
from mockfidelity.report import json
from mockfidelity.rules import registry

_NEAREST = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("what", metavar="RULE|FILE:LINE", help="A rule's name, or a line of production or of a test.")
    parser.add_argument("--report", type=Path, help="A JSON report. The default is the last checked run.")
    parser.add_argument("--root", type=Path, default=Path(), help="pytest's rootdir. The default is this folder.")


def _place(text: str, root: Path) -> Place:
    file, _, line = text.strip().replace("\\", "/").rpartition(":")
    if not file or not line.isdecimal():
        raise SettingError(f"{text!r} is not of the form FILE:LINE, such as app.py:12")
    return Place(relative(file if Path(file).exists() else root / file, root), int(line))


def run(arguments: Namespace) -> int:
    if not {":", "."} & set(arguments.what):
        print(*rules.lines(registry.chosen(arguments.what, "RULE")), sep="\n")
        return 0
    root, place = arguments.root, _place(arguments.what, arguments.root)
    report = json.read(arguments.report) if arguments.report else last_run.load(root)
    if report is None:
        raise SettingError("no checked run is in .pytest_cache. Run pytest -p mockfidelity, or name a --report")
    blocks = list(places.blocks(report, place))
    if not blocks:
        near = sorted(sorted(places.lines_in(report, place.file), key=lambda line: abs(line - place.line))[:_NEAREST])
        others = f"The nearest lines that have one: {', '.join(map(str, near))}" if near else "Nor has that file any"
        raise SettingError(f"the run saw no double, and no use of one, at {place}. {others}")
    print(*blocks, sep="\n\n")
    linecache.checkcache(path := str(root / place.file))
    now = linecache.getline(path, place.line).strip()
    if now and any(use.used.place == place and use.used.text not in ("", now) for use in report.uses):
        print(f"\nnote: {place} has changed since that run")
    return 0
