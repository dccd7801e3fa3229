"""Read pip's requirements and constraints files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from packaging.utils import parse_wheel_filename

from mockfidelity.core.pin_files.document import Document
from mockfidelity.core.pin_files.pin import Pin, PinError

# pip takes an option anywhere among others, and by any start of its name that is unique.
_INCLUDE = re.compile(r"""(?:-.*\s)?(?:-[rc]\s*|--(?:requirem|cons)[a-z]*[=\s]\s*)("[^"]*"|'[^']*'|\S+)(?:\s+-.*)?""")
_VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
_EDITABLE = re.compile(r"^(?:-e\s*|--editable[=\s]\s*)")
_NAMED_URL = re.compile(r"[\w.-]+\s*(\[.*?\])?\s*@")
_LOCATION = re.compile(r"[.~$]|[^;]*[/\\]|file:|[^;\s]+\.(whl|zip|tar|tgz|tbz|txz|tlz)\b")


def _lines(document: Document) -> Iterator[str]:
    """Yield logical lines without comments, as pip joins them."""
    parts: list[str] = []
    for number, line in enumerate([*document.text.splitlines(), ""], start=1):
        if not parts:
            document.line = number
        text = re.sub(r"(^|\s)#.*", "", line).rstrip()
        parts.append(text.removesuffix("\\"))
        if not text.endswith("\\"):
            yield "".join(parts).strip()
            parts = []


def _located(document: Document, text: str) -> Iterator[Pin]:
    """Yield the entry for a path or a URL, where it shows which distribution it is."""
    location, _, marker = text.partition("; ")
    if egg := re.search(r"[#&]egg=([\w.-]+)", location):
        yield document.pin(egg[1], "", marker, is_direct=True)
    elif wheel := re.search(r"[^/\\]+(-[^/\\-]+){4}\.whl", location.replace("%2B", "+")):
        name, version, *_ = parse_wheel_filename(wheel[0])
        yield document.pin(name, f"=={version}", marker)


def _included_name(include: re.Match[str]) -> str:
    name = _expanded(include[1].strip("\"'")).replace("\\", "/")
    return unquote(urlsplit(name).path) if name.startswith("file:") else name


def _expanded(text: str) -> str:
    return _VARIABLE.sub(lambda found: os.environ.get(found[1], found[0]), text)


def _requirement(document: Document, text: str) -> Pin:
    """pip is more lenient than the standard: it splits the marker off by itself, and fills in variables."""
    # A URL may hold a semicolon of its own.
    separator = next((each for each in (" ;", "; ") if each in text), ";")
    requirement, _, marker = text.partition(separator)
    if not _NAMED_URL.match(requirement):
        # A URL's variables are credentials, and we need none of them.
        requirement = _expanded(requirement)
        if _VARIABLE.search(requirement) and (name := re.match(r"[\w.-]+", requirement)):
            return document.pin(name[0], "", marker.strip(), is_direct=True)
    return document.requirement(f"{requirement} ; {marker}" if marker.strip() else requirement)


def option_lines(document: Document, seen: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Yield each line of options, here or in an included file, after its file's name."""
    for line in () if document.name in seen else _lines(document):
        if include := _INCLUDE.fullmatch(line):
            yield from option_lines(document.beside(_included_name(include)), (*seen, document.name))
        elif line.startswith("-"):
            yield document.name, line


def read(document: Document, seen: set[str] | None = None) -> Iterator[Pin]:
    seen = set() if seen is None else seen
    seen.add(document.name)
    for line in _lines(document):
        if include := _INCLUDE.fullmatch(line):
            name = _included_name(include)
            if "://" in name:
                raise ValueError("it includes a URL, and only files are read")
            try:
                included = document.beside(name)
            except PinError as error:
                raise ValueError(error) from None
            try:
                yield from () if included.name in seen else read(included, seen)
            except ValueError as error:
                raise PinError(included.name, included.line, error) from None
            continue
        text = re.split(r"(?:^|\s)--?[a-zA-Z]", _EDITABLE.sub("", line), maxsplit=1)[0].strip()
        if _NAMED_URL.match(text) or (text and not _LOCATION.match(text) and not _EDITABLE.match(line)):
            yield _requirement(document, text)
        else:
            yield from _located(document, text)
