"""Compare what is installed with what the project's files say."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from mockfidelity.core.pin_files import reading
from mockfidelity.core.pin_files.document import Document
from mockfidelity.core.pin_files.pin import Pin, PinError
from mockfidelity.core.places import Evidence, Place
from mockfidelity.features.pins import declared
from mockfidelity.features.pins.model import PinState, PinStatus


def compare(
    root: Path,
    files: Sequence[str],
    installed: Mapping[str, str],
    stubbed: Sequence[str],
    declaring: Sequence[str],
    read: Callable[[str], bytes],
) -> PinStatus:
    """`files` hold the pins, best first, and `declaring` are searched for the `stubbed` modules. Raises PinError."""
    by_file: list[list[Pin]] = []
    for file in files:
        try:
            by_file.append(reading.read(root, file, read))
        except PinError as error:
            if not by_file:
                raise
            # A later file decides only what the earlier ones leave open, so a fault in it must not void them.
            states = {name: _state(by_file, name, version) for name, version in installed.items()}
            decided = {name: state if state.is_pinned else PinState(is_pinned=True) for name, state in states.items()}
            return PinStatus(decided, problem=str(error))
    states = {name: _state(by_file, name, version) for name, version in installed.items()}
    names = {pin.name for pins in by_file for pin in pins}
    names.update(name for file in declaring for name in declared.names_in(Document(root, file, read).text))
    return PinStatus(states, declared.undeclared(stubbed, names) if stubbed else ())


def _state(by_file: list[list[Pin]], name: str, version: str) -> PinState:
    """The first file that pins a distribution decides. Failing that, the ranges do."""
    ranges: list[Pin] = []
    for pins in by_file:
        entries = reading.entries(pins, name)
        if pinned := [pin for pin in entries if pin.is_direct or reading.exact(pin)]:
            # One extra may pin what another leaves open, but in a requirements file every line holds at once.
            return _compared(entries if entries[0].file.endswith(".toml") else pinned, version, is_pinned=True)
        ranges += entries
    return _compared(ranges, version, is_pinned=False) if ranges else PinState(is_pinned=False)


def _compared(pins: list[Pin], version: str, is_pinned: bool) -> PinState:
    entry = Evidence(Place(pins[0].file, pins[0].line), pins[0].name + pins[0].specifier)
    if any(reading.allows(pin, version) for pin in pins):
        return PinState(is_pinned, entry=entry)
    return PinState(is_pinned, " or ".join(dict.fromkeys(reading.exact(pin) or pin.specifier for pin in pins)), entry)
