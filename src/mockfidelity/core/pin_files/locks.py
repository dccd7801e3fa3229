"""Read lock files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from mockfidelity.core.pin_files.document import Document
from mockfidelity.core.pin_files.pin import Pin


def _packages(document: Document, table: str, sign: str, versioned: str = "") -> Iterator[Any]:
    """Yield each package's table.

    `sign` is a key that every file of the format has. It holds the format's version, where `versioned` names one.
    """
    content = document.toml()
    document.line = 1
    if sign not in content:
        raise KeyError(sign)
    if versioned and str(content[sign]).partition(".")[0] != "1":
        raise ValueError(f"it has {versioned} format {content[sign]}, and this release reads 1")
    for package in content.get(table, ()):
        document.seek(rf"\[\[\s*{table}\s*\]\]")
        document.seek(rf"(?m)^\s*name\s*=\s*[\"']{re.escape(package['name'])}")
        yield package


def _pin(document: Document, package: Any, markers: list[str], is_folder: bool) -> Pin:
    # A folder's version moves on without the lock.
    version = "" if is_folder else package.get("version", "")
    marker = " or ".join(f"({each})" for each in markers) if all(markers) else ""
    return document.pin(package["name"], version and f"=={version}", marker, is_direct=not version)


def pylock(document: Document) -> Iterator[Pin]:
    for package in _packages(document, "packages", "lock-version", "pylock"):
        yield _pin(document, package, [package.get("marker", "")], "directory" in package)


def uv(document: Document) -> Iterator[Pin]:
    for package in _packages(document, "package", "version", "uv"):
        is_folder = bool({"editable", "virtual", "directory"} & package.get("source", {}).keys())
        yield _pin(document, package, package.get("resolution-markers", []), is_folder)


def poetry(document: Document) -> Iterator[Pin]:
    for package in _packages(document, "package", "metadata"):
        markers = package.get("markers", "")
        by_group = [markers.get(group, "") for group in package["groups"]] if isinstance(markers, dict) else [markers]
        yield _pin(document, package, by_group, package.get("source", {}).get("type") == "directory")


def pdm(document: Document) -> Iterator[Pin]:
    for package in _packages(document, "package", "metadata"):
        yield _pin(document, package, [package.get("marker", "")], "path" in package)


def pipenv(document: Document) -> Iterator[Pin]:
    content = document.json()
    document.line = 1
    del content["_meta"]
    for category in content.values():
        for name, package in category.items():
            document.seek(rf'"{re.escape(name)}"\s*:')
            version = package.get("version", "").strip("*")
            yield document.pin(name, version, package.get("markers", ""), is_direct=not version)
