"""`mockfidelity learn`: fill the learned shapes from VCR cassettes and HAR files."""

from __future__ import annotations

import argparse
from pathlib import Path

from mockfidelity.core import learned_shapes
from mockfidelity.core.layout import Files, Layout
from mockfidelity.core.settings import SettingError
from mockfidelity.features.openapi import recordings
from mockfidelity.features.openapi.redaction import SourceWords
from mockfidelity.report.terminal import counted, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="A VCR cassette or a HAR file.")
    add("--root", type=Path, default=Path(), metavar="FOLDER", help="pytest's rootdir. Default: this folder.")
    add("--shapes", type=Path, metavar="PATH", help=f"Default: {learned_shapes.DEFAULT_NAME} in the root.")


def run(arguments: argparse.Namespace) -> int:
    root = arguments.root.resolve()
    path, words = arguments.shapes or root / learned_shapes.DEFAULT_NAME, SourceWords(Files(Layout(root.as_posix())))
    stored, fresh = learned_shapes.read(path), []
    for file in (each.resolve() for each in arguments.files):
        # A cassette is named after its test, whose parameters may be secrets.
        name = (file.relative_to(root).as_posix() if file.is_relative_to(root) else file.name).partition("[")[0]
        learned = recordings.learned_from(file, name, words)
        fresh += learned.shapes
        for skipped in dict.fromkeys(learned.skipped):
            print(printable(f"skipped in {name}: {skipped}"))
    if not fresh:
        raise SettingError("those files hold no JSON reply, so nothing was learned")
    try:
        learned_shapes.write(path, learned_shapes.updated(stored, fresh))
    except OSError as error:
        raise SettingError(f"{path} cannot be written: {error.strerror}") from None
    print(
        printable(f"learned the replies of {counted(len({each.real for each in fresh}), 'endpoint')}, into {path.name}")
    )
    return 0
