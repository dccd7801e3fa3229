"""Try something on an installed library. This runs under `ask_library`, and so imports nothing of ours."""

from __future__ import annotations

import dis
import importlib
from contextlib import suppress
from functools import reduce
from typing import Any

# A refusal of every one of these is no refusal of the value.
_VALUES: tuple[object, ...] = (None, 0, "", True, [], {}, print)


def answer(trial: str, *arguments: str) -> bool:
    return refuses_write(*arguments) if trial == "refuses_write" else lacks_submodule(*arguments)


def refuses_write(owner: str, name: str, exists: str) -> bool:
    """Tell whether a class's own `__setattr__` raises on purpose, on an instance that no constructor is building."""
    module, _, qualname = owner.partition(":")
    cls: Any = reduce(getattr, qualname.split("."), importlib.import_module(module))
    try:
        blank = object.__new__(cls)
    except TypeError:
        return False
    if exists:
        # Some classes refuse only the attributes that an instance does not have yet.
        with suppress(Exception):
            object.__setattr__(blank, name, None)
    lines = {_line_that_refuses(blank, name, value) for value in _VALUES}
    return len(lines) == 1 and None not in lines


def _line_that_refuses(instance: object, name: str, value: object) -> int | None:
    try:
        setattr(instance, name, value)
    except (AttributeError, TypeError, RuntimeError, ValueError) as error:
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        code = trace.tb_frame.f_code if trace else None
        if (
            trace
            and code
            and code.co_name == "__setattr__"
            and dis.opname[code.co_code[trace.tb_lasti]] == "RAISE_VARARGS"
        ):
            return trace.tb_lineno
    return None


def lacks_submodule(package: str, name: str, *imported: str) -> bool:
    """Tell whether a package still lacks an attribute, once all that production imports has been imported."""
    for module in imported:
        # Not every imported name is a module, and an optional one may not be installed.
        with suppress(ImportError):
            importlib.import_module(module)
    return not hasattr(importlib.import_module(package), name)
