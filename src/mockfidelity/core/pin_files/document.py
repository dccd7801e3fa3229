"""A file's text, and the lines that errors and findings point to."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from mockfidelity.core.pin_files.pin import Pin, PinError

MAX_BYTES = 64_000_000
_DASHES_IN_WHEEL_NAME = 4
_SELECTION = re.compile(r"""extra *[=!]= *["'][^"']*["']|["'][^"']*["'] *(not )?in +(extras|dependency_groups)""")


# A lock file may take half a second, and is read once ahead of time.
_toml = lru_cache(maxsize=4)(tomllib.loads)


class Document:
    """`line` is where the reader has got to, and so where a fault that it raises lies."""

    def __init__(self, root: Path, name: str, read: Callable[[str], bytes]) -> None:
        self._root, self._read = root, read
        self.name, self.line = Path(os.path.relpath(root / name, root)).as_posix(), 0
        self._offset = 0
        try:
            if (root / name).stat().st_size > MAX_BYTES:
                raise PinError(self.name, 0, f"it is over {MAX_BYTES:,} bytes")
            content = read(str(root / name))
        except OSError as error:
            raise PinError(self.name, 0, error.strerror) from None
        # Windows PowerShell saves `pip freeze > requirements.txt` as UTF-16.
        self.text = re.sub(r"\r\n?", "\n", content.decode(json.detect_encoding(content), errors="replace"))

    def beside(self, name: str) -> Document:
        return Document(self._root, str(Path(self.name).parent / name), self._read)

    def toml(self) -> dict[str, Any]:
        try:
            return _toml(self.text)
        except tomllib.TOMLDecodeError as error:
            found = re.search(r"at line (\d+)", str(error))
            self.line = int(found[1]) if found else self.text.rstrip().count("\n") + 1
            raise

    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except json.JSONDecodeError as error:
            self.line = error.lineno
            raise

    def seek(self, pattern: str) -> None:
        """Move to the next match, or else the first, since neither TOML's parser nor JSON's keeps positions."""
        search = re.compile(pattern).search
        if found := search(self.text, self._offset):
            self.line = max(self.line, 1) + self.text.count("\n", self._offset, found.end())
        elif found := search(self.text):
            self.line = 1 + self.text.count("\n", 0, found.end())
        self._offset = found.end() if found else self._offset

    def pin(self, name: str, specifier: str, marker: str = "", is_direct: bool = False) -> Pin:
        """Return the entry at the current line. Raises ValueError if a part of it is malformed."""
        parsed = Requirement(name + specifier)
        # Nothing records which extras and groups were installed, so any of them may have been.
        marker = marker and str(Marker(_SELECTION.sub('python_version >= "0"', marker)))
        return Pin(canonicalize_name(parsed.name), str(parsed.specifier), self.name, self.line, marker, is_direct)

    def requirement(self, text: str) -> Pin:
        parsed = Requirement(text)
        file = (parsed.url or "").partition("#")[0].rpartition("/")[2].replace("%2B", "+")
        is_wheel = file.endswith(".whl") and file.count("-") >= _DASHES_IN_WHEEL_NAME
        specifier = f"=={parse_wheel_filename(file)[1]}" if is_wheel else str(parsed.specifier)
        return self.pin(parsed.name, specifier, str(parsed.marker or ""), is_direct=bool(parsed.url and not specifier))
