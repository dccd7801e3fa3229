"""Join a call's source with what a test saw of its arguments, and compare those with the real's parameters."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from mockfidelity.api.reals import (
    Absent,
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
    Variable,
    arms,
    is_none,
    is_of,
    known,
    solid,
    widened,
)
from mockfidelity.api.scopes import dotted
from mockfidelity.binding.use import Misfit, Strength
from mockfidelity.core.sightings import Shape
from mockfidelity.inference import expressions
from mockfidelity.inference.acceptance import Acceptance
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import fits, from_shape

# A double could stand for anything, and the stubs do not describe functions, classes and modules by their own types.
_UNTYPED = ("", "builtins.function", "builtins.method", "builtins.type", "builtins.module", "abc.ABCMeta")
_SPREAD = Unknown("it comes from a * or ** argument")
# Libraries often convert between these, whatever their annotations say.
_SCALARS: tuple[str, ...] = (
    "builtins.str",
    "builtins.bytes",
    "builtins.bytearray",
    "builtins.int",
    "builtins.float",
    "enum.Enum",
)
_SCALARS += ("pathlib.PurePath", "os.PathLike", "uuid.UUID", "decimal.Decimal", "datetime.date", "datetime.timedelta")


def observed(api: Api, call: ast.Call, frame: Frame, shapes: dict[int, Shape]) -> Arguments:
    given: list[Argument] = []
    more_positional = more_keywords = False
    for position, node in enumerate(call.args):
        shape = shapes.get(position)
        if not isinstance(node, ast.Starred):
            given += [_seen(api, expressions.argument(api, None, node, frame), shape)] * (not more_positional)
        elif shape and shape.complete and shape.type != "builtins.dict" and not more_positional:
            given += [Argument(None, known(_SPREAD), node, item) for item in shape.items]
        else:
            more_positional = True
    for position, keyword in enumerate(call.keywords, len(call.args)):
        shape = shapes.get(position)
        if keyword.arg:
            given.append(_seen(api, expressions.argument(api, keyword.arg, keyword.value, frame), shape))
        else:
            for name, item in shape.fields if shape else ():
                real = from_shape(api, item) if item.truth is not None else _SPREAD
                given.append(Argument(name, known(real), keyword.value, item))
            more_keywords |= not (shape and shape.complete)
    return Arguments(tuple(given), more_positional, more_keywords)


def _seen(api: Api, argument: Argument, shape: Shape | None) -> Argument:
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
        found.append(min(each, key=lambda m: (not m.is_own, m.strength.value)))
    return max(found, key=lambda m: (not m.is_own, m.strength.value), default=None)


def _misfits(api: Api, argument: Argument, parameter: Parameter, signature: Signature | None) -> Iterator[Misfit]:
    shape, is_enforced = argument.shape, bool(signature and signature.enforced)
    if shape is None or shape.type in _UNTYPED or (parameter.annotation is None and not is_enforced):
        return
    if parameter.passing is Passing.KEYWORDS and parameter.annotation and "Unpack" in ast.unparse(parameter.annotation):
        return
    given = api.instance(shape.type, exact=True)
    if not isinstance(given, Instance) or (is_none(given) and ast.unparse(parameter.default or ast.Pass()) == "None"):
        return
    # Reading an annotation can mean parsing many modules, and its text usually settles the common case.
    if parameter.annotation and given.cls.name in ast.unparse(parameter.annotation).split(" | "):
        return
    wanted, name = parameter.accepts(), argument.name or parameter.name
    if is_enforced:
        for where, inner, want, problem in _invalid(api, shape, wanted, name):
            is_own = bool(problem) or _is_own(api, argument, given)
            yield Misfit(argument, parameter, where, inner, want, Strength.CHECKED, is_own, problem)
    elif _excludes(api, given, wanted):
        strength = strength_of(api, given, wanted, parameter, signature)
        yield Misfit(argument, parameter, name, given, wanted, strength, _is_own(api, argument, given))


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


def _family(real: Real) -> str:
    if isinstance(real, Record) or is_of(real, "typing.Mapping", "pydantic.main.BaseModel"):
        return "mapping"
    if is_of(real, *_SCALARS) or (
        isinstance(real, Instance) and real.cls.name.endswith(("URL", "Url", "Index", "Int", "Float"))
    ):
        return "scalar"
    return "collection" if is_of(real, "typing.Iterable") and not is_of(real, "typing.IO") else "object"


def strength_of(api: Api, given: Instance, wanted: Real, parameter: Parameter, signature: Signature | None) -> Strength:
    """Annotations are often narrower than the code behind them, so weigh how unlike the two types are."""
    scope = signature and signature.scope
    if scope and not scope.module.is_stub:
        tests = [c for c in scope.nodes(ast.Call, "isinstance") if c.args and dotted(c.args[0]) == parameter.name]
        if any(dotted(call.func) == "isinstance" and given.cls.name in ast.unparse(call) for call in tests):
            return Strength.HARMLESS
        raising = [n.test for n in scope.nodes(ast.If, "raise") if isinstance(n.body[-1], ast.Raise)]
        if any(isinstance(test, ast.UnaryOp) and test.operand is tests[0] for test in raising if tests) and not is_none(
            given
        ):
            return Strength.CHECKED
        reads = [
            node.attr for node in scope.nodes(ast.Attribute, parameter.name) if dotted(node.value) == parameter.name
        ]
        is_untouched = not tests and len(scope.index.definitions(parameter.name)) == 1 and not is_none(given)
        is_unprobed = "hasattr" not in scope.text and "except" not in scope.text
        if is_untouched and is_unprobed and reads and isinstance(api.member(given, reads[0]), Absent):
            return Strength.CHECKED
    options = [arm.bound() if isinstance(arm, Variable) and arm.bound else arm for arm in solid(wanted)]
    families = {_family(arm) for option in options for arm in solid(option)}
    texts = {
        arm.cls.name
        for arm in (given, *options)
        if is_of(arm, "builtins.str", "builtins.bytes") and isinstance(arm, Instance)
    }
    if len(texts) == 2 and scope and api.sources.is_stdlib(scope.module.name):
        return Strength.FOREIGN
    if is_none(given) or (_family(given) in families and _family(given) != "scalar"):
        return Strength.HARMLESS
    is_builtin = given.cls.module.name == "builtins"
    is_unlike = _family(given) not in families and (is_builtin or _family(given) == "mapping")
    return Strength.FOREIGN if is_unlike and not (scope and scope.module.is_project) else Strength.SIMILAR
