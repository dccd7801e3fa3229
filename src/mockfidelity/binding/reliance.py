"""Whether production's operators, subscripts and onward calls would work on the real's type."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import NamedTuple

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import (
    Absent,
    Arguments,
    Frame,
    Instance,
    Member,
    Real,
    Record,
    arms,
    is_of,
    solid,
    widened,
)
from mockfidelity.binding import refusal
from mockfidelity.core.certainty import Certainty
from mockfidelity.inference import acceptance, call_arguments, expressions
from mockfidelity.inference.classes import as_ancestor
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import fits

_ORDERINGS: dict[type, tuple[str, str]] = {
    ast.Lt: ("lt", "gt"),
    ast.Gt: ("gt", "lt"),
    ast.LtE: ("le", "ge"),
    ast.GtE: ("ge", "le"),
}
_NUMBERS = ("builtins.int", "builtins.float")
_INDEXES = ("int", "slice", "SupportsIndex")


class Clash(NamedTuple):
    """How production's operator, subscript or onward call would go wrong on the real."""

    text: str
    certainty: Certainty = Certainty.PROVEN
    raises: str = "TypeError"


def subscript_clash(api: Api, real: Real, key: ast.expr) -> Clash | None:
    literal = key.value if isinstance(key, ast.Constant) else None
    if isinstance(real, Record):
        return Clash("has only text keys") if isinstance(literal, int) else None
    if not isinstance(literal, str) or not isinstance(real, Instance):
        return None
    if is_of(real, "typing.Mapping"):
        return key_clash(api, real)
    found = api.member(real, "__getitem__")
    options = acceptance.accepts(api, found.value(), Arguments.of(real)).options if isinstance(found, Member) else []
    taken = [arm for pairs in options for _, parameter in pairs for arm in arms(parameter.accepts())]
    is_indexed = taken and all(isinstance(arm, Instance) and arm.cls.name in _INDEXES for arm in taken)
    return Clash("takes no text as a subscript") if is_indexed else None


def key_clash(api: Api, real: Real) -> Clash | None:
    """Say why a mapping never has a text key."""
    given = as_ancestor(real, api.builtin("typing.Mapping").cls) if isinstance(real, Instance) else None
    return Clash("has bytes for keys") if given and is_of(given[0], "builtins.bytes") else None


def membership_clash(real: Real, item: ast.expr) -> Clash | None:
    is_text = isinstance(item, ast.JoinedStr) or isinstance(getattr(item, "value", None), str)
    is_bytes = isinstance(getattr(item, "value", None), bytes)
    if (is_text and is_of(real, "builtins.bytes")) or (is_bytes and is_of(real, "builtins.str")):
        return Clash(f"cannot be searched for {'str' if is_text else 'bytes'}")
    return None


def operator_clash(api: Api, real: Real, stand_in: Instance, node: ast.expr, frame: Frame) -> Clash | None:
    """Say how an operator with a literal goes wrong on the real."""
    parent = frame.scope.parents[node]
    if not isinstance(real, Instance):
        return None
    if isinstance(parent, ast.FormattedValue):
        is_garbled = is_of(real, "builtins.bytes") and is_of(stand_in, "builtins.str") and parent.conversion == -1
        # Nothing is raised, and a log line may well do with that.
        return Clash("is formatted as b'...'", Certainty.LIKELY) if is_garbled else None
    left, operator = parent.left, parent.op if isinstance(parent, ast.BinOp) else parent.ops[0]
    other = (parent.right if isinstance(parent, ast.BinOp) else parent.comparators[0]) if left is node else left
    literal = api.infer(other, frame)
    if isinstance(operator, ast.In | ast.NotIn) and isinstance(literal, Instance) and literal.args:
        literal = literal.args[0]
    kinds = list(dict.fromkeys(widened(arm) for arm in solid(literal)))
    if len(kinds) != 1 or not isinstance(kind := kinds[0], Instance):
        return None
    is_number = is_of(kind, *_NUMBERS)
    if not (is_of(stand_in, *_NUMBERS) if is_number else stand_in.cls is kind.cls):
        return None
    if is_of(real, *_NUMBERS) if is_number else kind.cls in real.cls.mro:
        return None
    if isinstance(operator, ast.Eq | ast.NotEq | ast.In | ast.NotIn):
        found = real.cls.find("__eq__")
        is_plain = found and found[0].module.name in ("builtins", "enum", "datetime") and not real.cls.reshaped_by()
        is_closed = real.exact or real.cls.module.name in ("builtins", "datetime") or is_of(real, "enum.Enum")
        return Clash(f"never equals {describe(kind)}") if is_plain and is_closed and real.cls.name != "object" else None
    if type(operator) in _ORDERINGS:
        name = _ORDERINGS[type(operator)][left is not node]
    elif isinstance(operator, ast.Add | ast.Sub | ast.Div):
        name = "r" * (left is not node) + expressions.OPERATORS[type(operator)]
    else:
        return None
    return Clash(f"does not combine with {describe(kind)}") if _refuses(api, real, f"__{name}__", kind) else None


def _refuses(api: Api, real: Instance, name: str, other: Instance) -> bool:
    found = api.member(real, name)
    if not isinstance(found, Member):
        return isinstance(found, Absent)
    options = acceptance.accepts(api, found.value(), Arguments.of(other)).options
    is_stub = found.scope is not None and found.scope.module.is_stub
    return (
        is_stub and bool(options) and all(fits(api, other, p.accepts()) is False for pairs in options for _, p in pairs)
    )


def onward_clash(api: Api, real: Real, stand_in: Instance, node: ast.expr, frame: Frame) -> Clash | None:
    """Say which real function takes the double's value but not the real's."""
    call = frame.scope.parents[node]
    call = frame.scope.parents[call] if isinstance(call, ast.keyword) else call
    given = api.builtin("dict", exact=True) if isinstance(real, Record) else real
    with api.aside():
        callees = arms(api.infer(call.func, frame))
    if len(callees) != 1 or not isinstance(given, Instance):
        return None
    answer = acceptance.accepts(api, callees[0], call_arguments.of(api, call, frame))
    parameters = [parameter for pairs in answer.options for argument, parameter in pairs if argument.node is node]
    if answer.problem or not parameters or not any(fits(api, stand_in, p.accepts()) is not False for p in parameters):
        return None
    if not all(fits(api, replace(given, exact=True), widened(p.accepts())) is False for p in parameters):
        return None
    certainty, _ = refusal.certainty_of(api, given, parameters[0].accepts(), parameters[0], answer.signature)
    is_stdlib = bool(
        answer.signature and answer.signature.scope and api.sources.is_stdlib(answer.signature.scope.module.name)
    )
    if certainty is Certainty.UNKNOWN or (certainty is Certainty.LIKELY and not is_stdlib):
        return None
    return Clash(f"is not accepted by {ast.unparse(call.func)}()")
