"""Join a call's source with what a test saw of its arguments, and compare those with the real's parameters."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mockfidelity.api.reals import (
    Argument,
    Arguments,
    Frame,
    Instance,
    Parameter,
    Passing,
    Proof,
    Real,
    Record,
    Signature,
    Unknown,
    arms,
    is_none,
    is_of,
    known,
    widened,
)
from mockfidelity.api.scopes import dotted
from mockfidelity.binding import refusal
from mockfidelity.binding.syntax import refers_to
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Shape
from mockfidelity.inference import call_arguments
from mockfidelity.inference.acceptance import Acceptance
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import fits, from_shape

# A double could stand for anything, and the stubs do not describe functions, classes and modules by their own types.
_UNTYPED = ("", "builtins.function", "builtins.method", "builtins.type", "builtins.module", "abc.ABCMeta")
_SPREAD = Unknown("it comes from a * or ** argument", code=Reason.NOT_FOLLOWED)


@dataclass(frozen=True)
class Misfit:
    """An argument that a parameter does not take. `where` names the parameter, or a key inside it.

    `certainty` is how surely the real refuses it. One that `is_checked` needs no look at the imported library.
    """

    argument: Argument
    parameter: Parameter
    where: str
    given: Real
    wanted: Real
    certainty: Certainty
    is_checked: bool = False
    is_own: bool = True
    problem: str = ""

    @property
    def key(self) -> str:
        """Return the key that the `problem` names."""
        return self.problem.partition("'")[2].rpartition("'")[0]


def observed(api: Api, call: ast.Call, frame: Frame, shapes: dict[int, Shape]) -> Arguments:
    given: list[Argument] = []
    more_positional = more_keywords = False
    for position, node in enumerate(call.args):
        shape = shapes.get(position)
        if not isinstance(node, ast.Starred):
            given += [_seen(call_arguments.one(api, None, node, frame), shape, frame)] * (not more_positional)
        elif shape and shape.complete and shape.type != "builtins.dict" and not more_positional:
            given += [Argument(None, known(_SPREAD), node, item) for item in shape.items]
        else:
            more_positional = True
    for position, keyword in enumerate(call.keywords, len(call.args)):
        shape = shapes.get(position)
        if keyword.arg:
            given.append(_seen(call_arguments.one(api, keyword.arg, keyword.value, frame), shape, frame))
        else:
            for name, item in shape.fields if shape else ():
                real = from_shape(api, item) if item.truth is not None else _SPREAD
                given.append(Argument(name, known(real), keyword.value, item))
            more_keywords |= not (shape and shape.complete)
    return Arguments(tuple(given), more_positional, more_keywords)


def _is_cast(node: ast.expr | None, frame: Frame) -> bool:
    """Look in the functions around too, since a lambda or a closure may make the call."""
    scope = frame.scope
    while isinstance(node, ast.Name) and scope.parent and not scope.index.definitions(node.id):
        scope = scope.parent
    values = [each.node for each in scope.index.definitions(node.id)] if isinstance(node, ast.Name) else [node]
    return any(isinstance(value, ast.Call) and scope.symbol(value) == "typing.cast" for value in values)


def _seen(argument: Argument, shape: Shape | None, frame: Frame) -> Argument:
    if shape and shape.fields and _is_cast(argument.node, frame):
        # The author knows that the keys are not those of the annotation.
        shape = Shape(shape.type)
    if shape is None and isinstance(argument.node, ast.Constant):
        shape = Shape(f"builtins.{type(argument.node.value).__name__}")
    return replace(argument, shape=shape)


def misfit(api: Api, acceptance: Acceptance) -> Misfit | None:
    """Return an argument of the wrong type, if every overload has one."""
    found = []
    for pairs in acceptance.options:
        each = [m for argument, parameter in pairs for m in _misfits(api, argument, parameter, acceptance.signature)]
        if not each:
            return None
        found.append(max(each, key=_weight))
    return min(found, key=_weight, default=None)


def _weight(misfit: Misfit) -> tuple[bool, Certainty, bool]:
    return misfit.is_own, misfit.certainty, misfit.is_checked


def _misfits(api: Api, argument: Argument, parameter: Parameter, signature: Signature | None) -> Iterator[Misfit]:
    shape, is_enforced = argument.shape, bool(signature and signature.enforced)
    if shape is None or shape.type in _UNTYPED or (parameter.annotation is None and not is_enforced):
        return
    if parameter.passing is Passing.KEYWORDS and parameter.annotation and refers_to(parameter.annotation, "Unpack"):
        return
    given = api.instance(shape.type, exact=True)
    if not isinstance(given, Instance) or (is_none(given) and getattr(parameter.default, "value", ...) is None):
        return
    # Reading an annotation can mean parsing many modules, and in the common case it names the very class.
    if parameter.annotation and given.cls.name in _named_arms(parameter.annotation):
        return
    wanted, name = parameter.accepts(), argument.name or parameter.name
    if is_enforced:
        for where, inner, want, problem in _invalid(api, shape, wanted, name):
            is_own = bool(problem) or _is_own(api, argument, given)
            yield Misfit(argument, parameter, where, inner, want, Certainty.PROVEN, True, is_own, problem)
    elif _excludes(api, given, wanted):
        certainty, is_checked = refusal.certainty_of(api, given, wanted, parameter, signature)
        yield Misfit(argument, parameter, name, given, wanted, certainty, is_checked, _is_own(api, argument, given))
    elif problem := _unlisted_key(shape, wanted, name):
        # The library sends such a key on as it is, and only the service behind it can refuse.
        yield Misfit(argument, parameter, name, given, wanted, Certainty.LIKELY, True, problem=problem)


def _unlisted_key(shape: Shape, wanted: Real, where: str) -> str:
    """Name a key, at any depth, that a library's TypedDict lacks. Any arm of a union may take the value."""
    is_dict = shape.type == "builtins.dict"
    problems = []
    for arm in arms(wanted) if shape.fields or shape.items else ():
        if isinstance(arm, Record) and is_dict:
            problems.append(_unlisted_in(shape, arm, where))
        elif isinstance(arm, Instance) and not is_dict and len(arm.args) == 1 and is_of(arm, "typing.Iterable"):
            problems.append(next(filter(None, (_unlisted_key(i, arm.args[0], f"{where}[]") for i in shape.items)), ""))
        elif not isinstance(arm, Instance | Record) or _may_hold_anything(arm):
            return ""
    # The deepest problem is that of the arm which fits best.
    return max(problems, key=len) if problems and all(problems) else ""


def _may_hold_anything(arm: Real) -> bool:
    is_container = is_of(arm, "typing.Iterable") and not is_of(arm, "builtins.str", "builtins.bytes")
    if not isinstance(arm, Instance):
        return False
    # A base that cannot be read may be a TypedDict, as one made by a call is.
    is_unread = any(None in cls.bases for cls in arm.cls.mro)
    return is_container or is_unread or arm.cls.is_protocol or arm.cls.path == "builtins.object"


def _unlisted_in(shape: Shape, record: Record, where: str) -> str:
    is_closed = record.proof is Proof.TYPED_DICT and not record.has_data_keys
    if not is_closed or record.scope is None or record.scope.module.is_project:
        return ""
    fields = record.fields()
    unlisted = (f"has no key {key!r} in {where}" for key, _ in shape.fields if key not in fields)
    deeper = (_unlisted_key(item, fields[key].value(), f"{where}.{key}") for key, item in shape.fields if key in fields)
    return next(unlisted, "") or next(filter(None, deeper), "")


def _named_arms(annotation: ast.expr) -> set[str]:
    if isinstance(annotation, ast.BinOp):
        return _named_arms(annotation.left) | _named_arms(annotation.right)
    return {dotted(annotation)}


def _excludes(api: Api, given: Real, wanted: Real) -> bool:
    return all(fits(api, given, widened(arm)) is False for arm in arms(wanted)) and bool(arms(wanted))


def _is_own(api: Api, argument: Argument, given: Instance) -> bool:
    """Tell whether production itself gives this type, rather than passing on a test's placeholder or garbage."""
    expected = [arm for arm in arms(argument.real()) if isinstance(arm, Instance | Record)]
    if is_none(given):
        return isinstance(argument.node, ast.Constant)
    return any(arm.cls is given.cls if isinstance(arm, Instance) else given.cls.name == "dict" for arm in expected)


def _invalid(api: Api, shape: Shape, wanted: Real, where: str) -> Iterator[tuple[str, Real, Real, str]]:
    """Check a value to its depth, for a real that validates its input against a model."""
    given = api.instance(shape.type, exact=True) if shape.type else None
    if not isinstance(given, Instance):
        return
    if _excludes(api, given, wanted):
        yield where, given, wanted, ""
    elif isinstance(wanted, Record) and wanted.proof is Proof.MODEL and shape.type == "builtins.dict":
        fields = wanted.fields()
        for key, item in shape.fields:
            if key in fields:
                yield from _invalid(api, item, fields[key].value(), f"{where}.{key}")
            else:
                yield where, given, wanted, f"has no key {key!r} in {where}"
        for key in sorted(fields.keys() - dict(shape.fields)) if shape.complete else ():
            if fields[key].required:
                yield where, given, wanted, f"requires the key {key!r} in {where}"
    else:
        lists = [arm.args[0] for arm in arms(wanted) if isinstance(arm, Instance) and len(arm.args) == 1]
        for item in shape.items if lists else ():
            yield from _invalid(api, item, lists[0], f"{where}[]")
