"""Pair watched code with the code that production would have had, for whatever reads bytecode."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Callable
from functools import cache, wraps
from types import CodeType
from typing import Any
from warnings import catch_warnings, simplefilter

from mockfidelity.observe import private_builtins
from mockfidelity.observe.bytecode import nested
from mockfidelity.observe.watchpoint import Watchpoint

__builtins__ = private_builtins()

# These libraries compile or translate bytecode. Each takes in, or hands on, a code object at the function named.
READERS = {
    "numba.core.bytecode": "get_code_object",
    "pony.orm.decompiling": "Decompiler.__init__",
    "torch._dynamo.convert_frame": "_compile",
    "torch._dynamo.variables.functions": "UserFunctionVariable.get_code",
}


def compiled(source: bytes | str | ast.Module, path: str, flags: int = 0) -> Any:
    # Python has already warned about this source, when it compiled it for itself.
    with catch_warnings(module=warnings):
        simplefilter("ignore")
        return compile(source, path, "exec", flags, dont_inherit=True)


def position(code: CodeType) -> tuple[object, ...]:
    return code.co_filename, code.co_qualname, code.co_firstlineno, code.co_freevars


def _by_position(module: CodeType) -> dict[object, list[CodeType]]:
    found: dict[object, list[CodeType]] = {}
    for code in nested(module):
        found.setdefault(position(code), []).append(code)
    return found


def paired(original: CodeType, watched: CodeType) -> dict[object, tuple[CodeType, CodeType]]:
    """Pair each function's plain code with its watched code. Lambdas that share a line cannot be told apart."""
    counterparts = _by_position(watched)
    # A lambda is there twice, and the watched one comes first.
    return {
        at: (alike[0], counterparts[at][0])
        for at, alike in _by_position(original).items()
        if len(alike) == 1 and at in counterparts
    }


@cache
def _plain_codes(source: bytes, path: str) -> dict[object, list[CodeType]]:
    """Readers know code by its identity, so each plain copy is made once."""
    return _by_position(compiled(source, path))


def _unwatched(value: object) -> object:
    if type(value) is not CodeType:
        return value
    watchpoint = next((each for inner in nested(value) for each in inner.co_consts if type(each) is Watchpoint), None)
    alike = (
        _plain_codes(watchpoint.module.source, value.co_filename).get(position(value), [])
        if watchpoint is not None
        else []
    )
    # Lambdas can share a line, but not their columns.
    return min(alike, key=lambda plain: len({*plain.co_positions()} - {*value.co_positions()}), default=value)


def with_plain_code(function: Callable[..., object]) -> Callable[..., object]:
    """Return a function that is never given watched code, and never returns it."""

    @wraps(function)
    def reader(*args: object, **kwargs: object) -> object:
        return _unwatched(function(*map(_unwatched, args), **kwargs))

    return reader
