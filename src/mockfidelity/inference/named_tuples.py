"""What the fields hold of a tuple whose class the project makes with `collections.namedtuple`.

That class has no source to read, so it stays unknown. Only a value that production puts in a field is followed.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, field, replace

from mockfidelity.api.reals import (
    Arguments,
    Instance,
    Lookup,
    Member,
    MemberKind,
    Real,
    Unknown,
    contents,
    known,
    union,
)
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.engine import Api

_REASON = "its class is made at run time by collections.namedtuple"
_UNSEEN = Unknown("that field of a named tuple cannot be followed", code=Reason.NOT_FOLLOWED)
# `_replace` and `_make` are not followed.
_REPLACED = Unknown("other code may replace that field", injected=True, code=Reason.SET_ELSEWHERE)


@dataclass(frozen=True)
class NamedTupleClass(Unknown):
    fields: tuple[str, ...] = field(kw_only=True)


def class_made_by(call: ast.Call) -> Real:
    """Read `namedtuple("Pair", "left right")`, or the same with a list of names."""
    match call.args:
        case [_, ast.Constant(value=str(text))]:
            names: list[object] = [*text.replace(",", " ").split()]
        case [_, ast.List(elts=written) | ast.Tuple(elts=written)]:
            names = [getattr(each, "value", None) for each in written]
        case _:
            names = [None]
    fields = tuple(name for name in names if isinstance(name, str))
    if len(fields) < len(names):
        return Unknown(_REASON, code=Reason.DYNAMIC)
    return NamedTupleClass(_REASON, code=Reason.DYNAMIC, fields=fields)


def made(api: Api, cls: NamedTupleClass, arguments: Arguments) -> Real:
    given = (arguments.find(name, position) for position, name in enumerate(cls.fields))
    items = tuple(union([each.real(), _REPLACED]) if each else _UNSEEN for each in given)
    return replace(api.builtin("tuple", contents(items)), items=items).with_settings(fields=cls.fields)


def member(holder: Instance, name: str) -> Lookup:
    """Look up a member on a tuple that has the setting `fields`."""
    fields = holder.setting("fields")
    if name not in fields or holder.items is None:
        return Unknown(_REASON, code=Reason.DYNAMIC)
    return Member(holder, name, MemberKind.ATTRIBUTE, known(holder.items[fields.index(name)]), holder.cls.scope)
