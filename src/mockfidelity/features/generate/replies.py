"""Build a valid instance of a library's pydantic model from the few fields that a test cares about.

This runs inside tests. It goes by the model's own fields, and imports nothing of pydantic.
"""

from __future__ import annotations

from difflib import get_close_matches
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

_UNSET: Any = object()
_MAX_DEPTH = 12


def built(model: Any, given: dict[str, Any]) -> Any:
    """Raises ValueError for a field that the model does not declare, or a value that it refuses."""
    return _instance(model, given, _MAX_DEPTH)


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and hasattr(kind, "model_fields")


def _instance(model: Any, given: dict[str, Any], depth: int) -> Any:
    # SDKs put off resolving their models' annotations.
    model.model_rebuild()
    fields = model.model_fields
    for name in sorted(given.keys() - fields.keys()):
        nearest = "".join(f". The nearest is {close!r}" for close in get_close_matches(name, fields, n=1, cutoff=0))
        raise ValueError(f"{model.__name__} has no field {name!r}{nearest}")
    wanted = {name: field for name, field in fields.items() if name in given or field.is_required()}
    data = {f.alias or name: _value(f.annotation, given.get(name, _UNSET), depth - 1) for name, f in wanted.items()}
    return model.model_validate(data)


def _value(kind: Any, given: Any, depth: int) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _value(arguments[0], given, depth)
    if origin in (Union, UnionType):
        return _one_of(arguments, given, depth)
    if origin is list and arguments and (given is _UNSET or isinstance(given, list)):
        # One element lets production read `choices[0]`.
        elements = [_UNSET] * (depth > 0) if given is _UNSET else given
        return [_value(arguments[0], element, depth) for element in elements]
    if _is_model(kind) and (given is _UNSET or isinstance(given, dict)):
        return _instance(kind, {} if given is _UNSET else given, depth)
    return _blank(origin or kind, arguments) if given is _UNSET else given


def _one_of(arms: tuple[Any, ...], given: Any, depth: int) -> Any:
    if given is _UNSET:
        return None if NoneType in arms else _value(arms[0], given, depth)
    refusals = []
    for arm in arms:
        try:
            if (made := _value(arm, given, depth)) is not given:
                return made
        except ValueError as refusal:
            refusals.append(refusal)
    if refusals:
        raise ValueError("; ".join(map(str, refusals)))
    return given


def _blank(kind: Any, arguments: tuple[Any, ...]) -> Any:
    if kind is Literal:
        return arguments[0]
    if isinstance(kind, type) and issubclass(kind, Enum):
        return next(iter(kind))
    return kind() if kind in (str, bytes, int, float, bool, dict, list, set, tuple) else None
