"""`mockfidelity generate NAME`: write a typed fake from a real."""

from __future__ import annotations

import argparse
import ast
import sys
from pathlib import Path

from mockfidelity.core.settings import SettingError
from mockfidelity.features.generate import fake, stamp
from mockfidelity.features.generate.target import find, open_api
from mockfidelity.features.generate.used import used
from mockfidelity.report import formats
from mockfidelity.report.terminal import printable

_MAX_NAMES = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="A class, as in httpx.Client, or an AWS client, as in boto3:s3.")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="Write this file, unless it was edited.")
    parser.add_argument(
        "--used",
        type=Path,
        action="append",
        metavar="REPORT",
        help="Keep only the members that production uses in this JSON report. May be repeated.",
    )
    parser.add_argument("--check", action="store_true", help="Write nothing, and fail if FILE is out of date.")
    parser.add_argument("--adapter", action="append", default=[], help="An adapter's module or file. May be repeated.")


def run(arguments: argparse.Namespace) -> int:
    path: Path | None = arguments.output and arguments.output.expanduser()
    if arguments.check and path is None:
        raise SettingError("--check needs the file to check, as in --check -o tests/fake_client.py")
    api = open_api(arguments.adapter)
    target = find(api, arguments.name)
    old = _existing(path, arguments.check) if path else ""
    was = stamp.read(old)
    if was is None and (old.strip() or arguments.check):
        raise SettingError(f"{path} is not a generated fake, and is left as it is")
    if was and was.name != target.name:
        raise SettingError(f"{path} was generated from {printable(was.name)}, not {target.name}, and is left as it is")
    kept = used(api, target, arguments.used) if arguments.used else was.kept if was else None
    new = stamp.stamped(fake.source(api, target, kept), target.name, target.version, kept)
    now = stamp.read(new)
    assert now
    if path is None:
        sys.stdout.buffer.write(new.encode())
    elif was and was.checksum == now.checksum and (arguments.check or not was.is_edited):
        print(f"{path} is up to date with {now.version}" + ", apart from its own edits" * was.is_edited)
    elif was and arguments.check:
        versions = f"it is from {was.version}, and {now.version} is installed" * (was.version != now.version)
        changes = [] if was.is_edited else _changes(old, new)
        print(printable("; ".join(filter(None, [f"{path} is out of date", versions, *changes]))))
        return 1
    elif was and was.is_edited:
        raise SettingError(f"{path} was edited, and is left as it is. Move the edits to a subclass, and delete it")
    else:
        _write(path, new.replace("\n", "\r\n") if "\r\n" in old else new)
        print(f"wrote {path} from {now.version}")
    return 0


def _existing(path: Path, is_needed: bool) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig", errors="replace")
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not is_needed:
            return ""
        raise SettingError(f"{path} cannot be read: {error.strerror}") from None


def _write(path: Path, text: str) -> None:
    try:
        formats.write(path.resolve(), text)
    except OSError as error:
        raise SettingError(f"{path} cannot be written: {error.strerror}") from None


def _members(source: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            found[node.name] = found.get(node.name, "") + ast.dump(node)
    return found


def _changes(old: str, new: str) -> list[str]:
    before, after = _members(old), _members(new)
    groups = {
        "gone": sorted(before.keys() - after.keys()),
        "new": sorted(after.keys() - before.keys()),
        "changed": [name for name in before if after.get(name, before[name]) != before[name]],
    }
    return [
        f"{label}: {', '.join(names[:_MAX_NAMES])}" + f" and {len(names) - _MAX_NAMES} more" * (len(names) > _MAX_NAMES)
        for label, names in groups.items()
        if names
    ]
