"""A line of source, and what stands there."""

from __future__ import annotations

from typing import NamedTuple


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Evidence(NamedTuple):
    place: Place | None
    text: str
