"""Find where a project gets its packages, which an installer that is given only a name does not know.

Without this it would take a private package's namesake from the public index, and the analysis would import it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from mockfidelity.core.cache import read_bytes
from mockfidelity.core.pin_files import discovery, reading, requirements
from mockfidelity.core.pin_files.document import Document
from mockfidelity.core.pin_files.pin import PinError

_PYPI = re.compile(r"https://pypi\.(python\.)?org(/simple)?/?")
_OPTION = re.compile(r"(?:^|\s)(--index-url|--extra-index-url|--find-links|--no-index|-i|-f)(?:[=\s]\s*([^-\s]\S*))?")
_LONG = {"-i": "--index-url", "-f": "--find-links"}


class PackageIndex(NamedTuple):
    """One that `is_flat` is a folder or a page of wheels."""

    url: str
    name: str = ""
    is_flat: bool = False


@dataclass
class Origins:
    """`indexes` has the packages that only one index may supply, and `unindexed` those that none may, with the cause.

    `options` are the project's index options for every package, as both installers spell them. `uv_indexes` are
    those that uv reads by itself, and pip does not.
    """

    indexes: dict[str, PackageIndex] = field(default_factory=dict)
    unindexed: dict[str, str] = field(default_factory=dict)
    options: list[tuple[str, str]] = field(default_factory=list)
    uv_indexes: list[tuple[str, str]] = field(default_factory=list)


def read(root: Path, import_path: Iterable[str]) -> Origins:
    """Raises PinError where a file cannot be read, since it may be the one that names a private index."""
    origins = Origins()
    for name in dict.fromkeys([*discovery.pin_files(root), *discovery.range_files(root)]):
        pins = reading.read(root, name)
        origins.unindexed |= {pin.name: f"{pin.file} takes it from a URL or a folder" for pin in pins if pin.is_direct}
        if name.endswith((".txt", ".in")):
            origins.options += _options(Document(root, name, read_bytes), root)
    # A member's own sources win over its workspace's.
    workspaces = [name.replace("uv.lock", "pyproject.toml") for name in discovery.workspace_lock(root)]
    readers = {"pylock.toml": _pylock, "poetry.lock": _poetry_lock, "Pipfile": _pipfile}
    tools: dict[str, PackageIndex] = {}
    for name in (*readers, *workspaces, "pyproject.toml"):
        if (root / name).is_file():
            document = Document(root, name, read_bytes)
            try:
                if name in readers:
                    readers[name](document.toml(), origins)
                else:
                    _pyproject(document.toml().get("tool", {}), (root / name).parent, tools, origins)
            except KeyError as error:
                raise PinError(name, 0, f"its package sources lack {error}") from None
            except (TypeError, AttributeError, ValueError) as error:
                raise PinError(name, 0, f"its package sources are malformed ({error})") from None
    for record in (each for folder in import_path for each in Path(folder).glob("*.dist-info/direct_url.json")):
        installed = canonicalize_name(record.parent.name.partition("-")[0])
        if installed not in origins.indexes:
            origins.unindexed.setdefault(installed, "it was installed from a URL or a folder")
    origins.options = list(dict.fromkeys(origins.options))
    return origins


def _located(text: str, folder: Path) -> str:
    text = os.path.expandvars(text.strip("\"'"))
    return text if "://" in text else (folder / text).resolve().as_posix()


def _options(document: Document, root: Path) -> Iterator[tuple[str, str]]:
    for name, line in requirements.option_lines(document):
        for flag, value in _OPTION.findall(line):
            yield _LONG.get(flag, flag), value and _located(value, (root / name).parent)


def _in_order(urls: list[str]) -> list[tuple[str, str]]:
    """Spell a list of indexes that replaces the default one. Both installers are made to try the extra ones first."""
    if all(map(_PYPI.fullmatch, urls)):
        return []
    return [*(("--extra-index-url", url) for url in urls[:-1]), ("--index-url", urls[-1])]


def _tie(origins: Origins, package: str, index: PackageIndex) -> None:
    # A project that names PyPI may well reach it through a mirror, which the installer's own settings know.
    if not _PYPI.fullmatch(index.url):
        origins.indexes[canonicalize_name(package)] = index._replace(url=os.path.expandvars(index.url))


def _pylock(content: Any, origins: Origins) -> None:
    named = {package["name"]: package["index"] for package in content.get("packages", ()) if "index" in package}
    if len(urls := set(named.values())) == 1:
        origins.options += _in_order([*urls])
        return
    for package, url in named.items():
        _tie(origins, package, PackageIndex(url))


def _poetry_lock(content: Any, origins: Origins) -> None:
    for package in content.get("package", ()):
        source = package.get("source", {})
        if source.get("type") == "legacy":
            _tie(origins, package["name"], PackageIndex(source["url"], source.get("reference", "")))
        elif source:
            origins.unindexed[canonicalize_name(package["name"])] = "poetry.lock takes it from a URL or a folder"


def _pipfile(content: Any, origins: Origins) -> None:
    sources = {each["name"]: os.path.expandvars(each["url"]) for each in content.get("source", ())}
    origins.options += _in_order([*sources.values()][:1])
    for table in (table for table in content.values() if isinstance(table, dict)):
        for package, entry in table.items():
            if isinstance(entry, dict) and "index" in entry:
                _tie(origins, package, PackageIndex(sources[entry["index"]], entry["index"]))


def _pyproject(tool: Any, folder: Path, uv_named: dict[str, PackageIndex], origins: Origins) -> None:
    _uv(tool.get("uv", {}), folder, uv_named, origins)
    _poetry(tool.get("poetry", {}), origins)
    for source in tool.get("pdm", {}).get("source", ()):
        flag = "--index-url" if source["name"] == "pypi" else "--extra-index-url"
        if url := os.path.expandvars(source.get("url", "")):
            origins.options.append(("--find-links" if source.get("type") == "find_links" else flag, url))


def _uv(settings: Any, folder: Path, named: dict[str, PackageIndex], origins: Origins) -> None:
    for entry in settings.get("index", ()):
        index = PackageIndex(_located(entry["url"], folder), entry.get("name", ""), entry.get("format") == "flat")
        named[index.name] = index
        if not entry.get("explicit"):
            flag = "--index-url" if entry.get("default") else "--extra-index-url"
            origins.uv_indexes.append(("--find-links" if index.is_flat else flag, index.url))
    for package, given in settings.get("sources", {}).items():
        entries = given if isinstance(given, list) else [given]
        entries = [each for each in entries if reading.may_hold(each.get("marker", ""))]
        choices = {each.get("index") for each in entries}
        if len(choices) == 1 and None not in choices:
            _tie(origins, package, named[choices.pop()])
        elif choices:
            origins.unindexed[canonicalize_name(package)] = "[tool.uv.sources] does not take it from one index"


def _poetry(settings: Any, origins: Origins) -> None:
    sources = settings.get("source", ())
    urls = {each["name"]: each.get("url", "https://pypi.org/simple") for each in sources}
    primary = [each["name"] for each in sources if each.get("priority", "primary") in ("primary", "default")]
    origins.options += _in_order([urls[name] for name in primary])
    origins.options += [("--extra-index-url", urls[s["name"]]) for s in sources if s.get("priority") == "supplemental"]
    groups = (group.get("dependencies", {}) for group in settings.get("group", {}).values())
    for table in (settings.get("dependencies", {}), *groups):
        for package, given in table.items():
            for entry in given if isinstance(given, list) else [given]:
                if isinstance(entry, dict) and entry.get("source", "pypi").lower() != "pypi":
                    _tie(origins, package, PackageIndex(urls[entry["source"]], entry["source"]))
