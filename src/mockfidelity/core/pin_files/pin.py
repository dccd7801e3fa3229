"""One entry of a file of pins. Nothing here imports `packaging`, which a warm run cannot afford."""

from __future__ import annotations

from typing import NamedTuple

from mockfidelity.core.settings import SettingError


class PinError(SettingError):
    """A file of pins that cannot be read. `line` is 0 where the fault is the whole file's."""

    def __init__(self, file: str, line: int, cause: object) -> None:
        first = str(cause).partition("\n")[0]
        super().__init__(f"{file}{f':{line}' * bool(line)} cannot be read: {first}")


class Pin(NamedTuple):
    """One entry of one file, under the distribution's normalised name.

    `is_direct` marks a folder or a URL, whose version the file does not decide. `is_shipped` is false in a group
    that only developers install.
    """

    name: str
    specifier: str
    file: str
    line: int
    marker: str = ""
    is_direct: bool = False
    is_shipped: bool = True
