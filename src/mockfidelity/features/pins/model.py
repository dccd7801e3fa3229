"""How installed versions compare with the pins. Nothing here imports `packaging`, which a warm run cannot afford."""

from __future__ import annotations

from typing import NamedTuple

from mockfidelity.core.places import Evidence


class PinState(NamedTuple):
    """One installed version, beside the project's files. `differs` is the pin, where that is another."""

    is_pinned: bool
    differs: str = ""
    entry: Evidence | None = None


class PinStatus(NamedTuple):
    """The state of each doubled distribution, and the stubbed modules that nothing accounts for.

    `problem` says why a file, and those after it, had no say.
    """

    states: dict[str, PinState]
    undeclared: tuple[str, ...] = ()
    problem: str = ""
