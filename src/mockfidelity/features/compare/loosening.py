"""One way in which a change opens the gate."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple


class Way(StrEnum):
    FINDING = "new finding"
    BASELINE = "new baseline entry"
    IGNORE = "new ignore"
    OPT_OUT = "new opt-out"
    LOWERED = "lowered"
    UNCHECKED = "no longer checked"


class Loosening(NamedTuple):
    way: Way
    text: str
