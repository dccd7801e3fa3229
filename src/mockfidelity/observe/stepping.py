"""Keep debuggers that are built on `bdb`, such as pdb, out of our frames."""

from __future__ import annotations

from collections.abc import Callable
from types import FrameType
from typing import Any

from mockfidelity.observe import private_builtins

__builtins__ = private_builtins()


def _is_ours(frame: FrameType) -> bool:
    name = frame.f_globals.get("__name__")
    return type(name) is str and name.startswith("mockfidelity.")


def _works_for_us(frame: FrameType) -> bool:
    """Tell whether a frame is ours, or is library code that runs only because we called it."""
    caller: FrameType | None = frame
    while caller is not None and not _is_ours(caller):
        caller = caller.f_back
    # A wrapper that hides itself from tracebacks calls only what would have run without it.
    return caller is frame or (caller is not None and "__tracebackhide__" not in caller.f_code.co_varnames)


def past_our_frames(stop_here: Callable[[Any, FrameType], bool]) -> Callable[[Any, FrameType], bool]:
    """Wrap `Bdb.stop_here`. `Bdb.skip` goes by module, and so would still stop in the stdlib code that we call."""

    def stop_outside(debugger: Any, frame: FrameType) -> bool:
        return stop_here(debugger, frame) and not _works_for_us(frame)

    return stop_outside
