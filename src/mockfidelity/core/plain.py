"""Convert the model to and from what JSON can hold.

This runs inside users' test processes, where a third-party converter could clash with their pins or their stubs.
"""

from __future__ import annotations

import types
import typing
from collections.abc import Callable
from enum import Enum
from functools import cache
from json import JSONEncoder
from operator import call
from typing import Any, TypeVar

T = TypeVar("T")
_SCALARS = frozenset({str, int, float, bool, type(None)})
# One of our own, since it is used between tests, while a fixture may have patched `json`.
_ENCODER = JSONEncoder(default=vars, check_circular=False, separators=(",", ":"))


def to_plain(value: Any, with_defaults: bool = True) -> Any:
    """Return `value` as JSON data. Unless `with_defaults`, a named tuple's fields that have theirs are left out."""
    kind: Any = type(value)
    if kind in _SCALARS:
        return value
    if kind is tuple or kind is list:
        return [to_plain(item, with_defaults) for item in value]
    if isinstance(value, Enum):
        return value._value_
    if not isinstance(value, tuple):
        pairs: Any = (value if kind is dict else vars(value)).items()
    elif with_defaults:
        pairs = zip(kind._fields, value, strict=True)
    else:
        defaults = kind._field_defaults
        pairs = [pair for pair in zip(kind._fields, value, strict=True) if pair[1] != defaults.get(pair[0], ...)]
    return {name: item if type(item) in _SCALARS else to_plain(item, with_defaults) for name, item in pairs}


def packed(value: Any) -> str:
    """Return `value` as JSON in which a named tuple is a list, which is several times shorter and quicker to write."""
    return _ENCODER.encode(value)


def from_plain(kind: type[T], data: Any) -> T:
    """Rebuild a `kind` from plain or packed data, ignoring unknown keys. Raises TypeError or ValueError on a misfit."""
    return typing.cast(T, _reader(typing.cast(Any, kind))(data))


def _expect(kind: type | tuple[type, ...], data: Any) -> Any:
    if not isinstance(data, kind):
        raise TypeError(f"expected {getattr(kind, '__name__', 'a number')}, found {type(data).__name__}")
    return data


_hints = cache(typing.get_type_hints)


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        (present,) = (arm for arm in arguments if arm is not type(None))
        return lambda data: None if data is None else _reader(present)(data)
    if origin is dict:
        return lambda data: {key: _reader(arguments[1])(item) for key, item in _expect(dict, data).items()}
    if origin is tuple and arguments[-1] is ...:
        return lambda data: () if data == [] else tuple(map(_reader(arguments[0]), _expect(list, data)))
    if origin is tuple:
        return lambda data: tuple(_reader(a)(item) for a, item in zip(arguments, _expect(list, data), strict=True))
    if kind in (str, int, bool, float):
        return lambda data: data if type(data) is kind else _expect((int, float) if kind is float else kind, data)
    if issubclass(kind, Enum):
        return typing.cast(Callable[[Any], Any], kind)
    hints = _hints(kind)

    # Not at once, since a kind may hold its like.
    readers = cache(lambda: [_reader(hint) for hint in hints.values()])

    def read(data: Any) -> Any:
        if type(data) is list and len(data) == len(hints):
            return kind(*map(call, readers(), data))
        pairs = zip(hints, data, strict=False) if type(data) is list else _expect(dict, data).items()
        return kind(**{name: _reader(hints[name])(item) for name, item in pairs if name in hints})

    return read
