"""Read and write the baseline file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mockfidelity.core import settings
from mockfidelity.core.plain import from_plain
from mockfidelity.core.settings import SettingError
from mockfidelity.report import formats
from mockfidelity.report.model import BaselineEntry, Key, key
from mockfidelity.rules import registry

VERSION = 1


def joined(entries: Iterable[BaselineEntry]) -> dict[Key, BaselineEntry]:
    """Make one entry of those that share a key, as a merge of two branches can leave them, and lose nothing."""
    groups: dict[Key, list[BaselineEntry]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return {
        name: BaselineEntry(
            *name,
            "; ".join(dict.fromkeys(entry.reason for entry in group if entry.reason)),
            tuple(sorted({line for entry in group for line in entry.code})),
            tuple(sorted({test for entry in group for test in entry.tests})),
            tuple(sorted({fault for entry in group for fault in entry.faults})),
        )
        for name, group in groups.items()
    }


def _fields(given: Any, names: tuple[str, ...], required: int, where: str) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise SettingError(f"{where} is not a JSON object")
    fields = {settings.choose(name, {n: n for n in names}, "key", where): value for name, value in given.items()}
    for name in names[:required]:
        if name not in fields:
            raise SettingError(f"{where} has no {name!r}")
    return fields


def _entry(given: Any, where: str) -> BaselineEntry:
    fields = _fields(given, BaselineEntry._fields, 4, where)
    try:
        entry = from_plain(BaselineEntry, fields | {"rule": registry.chosen(fields["rule"], where)})
    except TypeError as error:
        raise SettingError(f"{where}: {error}") from None
    return entry._replace(function=entry.function.replace("\\", "/"))


def _parse(content: bytes, where: str) -> dict[Key, BaselineEntry]:
    if marker := re.search(rb"^(<{7}|={7}|>{7})", content, re.MULTILINE):
        line = content.count(b"\n", 0, marker.start()) + 1
        raise SettingError(f"{where} has a merge-conflict marker on line {line}")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise SettingError(f"{where} is not valid JSON: {error}") from None
    if isinstance(document, dict) and (version := document.get("version", VERSION)) != VERSION:
        advice = ", so upgrade pytest-mockfidelity" * (isinstance(version, int) and version > VERSION)
        raise SettingError(f"{where} has format {version!r}, and this release reads {VERSION}{advice}")
    listed = _fields(document, ("version", "findings"), 2, where)["findings"]
    if not isinstance(listed, list):
        raise SettingError(f"{where}: 'findings' is not a list")
    return joined(_entry(given, f"{where}, entry {number}") for number, given in enumerate(listed, 1))


def read(path: Path) -> dict[Key, BaselineEntry]:
    """Return the entries, or none if there is no file. Raises SettingError if it cannot be trusted."""
    try:
        return _parse(path.read_bytes(), f"the baseline {path.name}")
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise SettingError(f"the baseline {path} cannot be read: {error.strerror}") from None
    except SettingError as error:
        raise SettingError(f"{error}. The file was left as it is") from None


def write(path: Path, entries: Iterable[BaselineEntry]) -> None:
    ordered = sorted(entries, key=lambda entry: (entry.function, key(entry)))
    document = {"version": VERSION, "findings": [entry._asdict() for entry in ordered]}
    formats.write(path.resolve(), json.dumps(document, indent=2, ensure_ascii=False) + "\n")
