"""How surely a function refuses a value that its annotation excludes. Annotations are often narrower than the code."""

from __future__ import annotations

import ast

from mockfidelity.api.reals import (
    Absent,
    Frame,
    Instance,
    Parameter,
    Real,
    Record,
    Signature,
    Variable,
    is_none,
    is_of,
    solid,
)
from mockfidelity.api.scopes import Scope, dotted
from mockfidelity.binding.handing import is_handed, takers
from mockfidelity.binding.syntax import ancestry, conditions, refers_to
from mockfidelity.core.certainty import Certainty
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import fits
from mockfidelity.inference.questions import ConversionQuestion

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


def certainty_of(
    api: Api, given: Instance, wanted: Real, parameter: Parameter, signature: Signature | None
) -> tuple[Certainty, bool]:
    """Return how sure the refusal is, and whether the function's own body shows it."""
    scope = signature.scope if signature else None
    if signature and scope and not scope.module.is_stub:
        if _implementation_takes(api, signature, parameter, given) or _makes_room(api, scope, parameter.name, given):
            return Certainty.UNKNOWN, False
        if not is_none(given) and _body_refuses(api, scope, parameter.name, given):
            return Certainty.PROVEN, True
    if scope and parameter.annotation and _is_unbounded(api.annotation(parameter.annotation, Frame(scope))):
        # The T of `list[T].append` is only what the list has held so far.
        return Certainty.UNKNOWN, False
    return _by_likeness(api, given, wanted, scope), False


def _is_unbounded(declared: Real) -> bool:
    return isinstance(declared, Variable) and declared.bound is None


def _implementation_takes(api: Api, signature: Signature, overloaded: Parameter, given: Instance) -> bool:
    """Overloads advise a type checker, and the function behind them may declare that it takes more."""
    own = (each for each in signature.parameters if each.name == overloaded.name and each.annotation)
    return any(each.annotation is not overloaded.annotation and fits(api, given, each.accepts()) for each in own)


def _class_tests(scope: Scope, name: str) -> list[ast.Call]:
    calls = scope.nodes(ast.Call, "isinstance")
    return [call for call in calls if dotted(call.func) == "isinstance" and call.args and dotted(call.args[0]) == name]


def _makes_room(api: Api, scope: Scope, name: str, given: Instance, depth: int = 1) -> bool:
    """Tell whether a body, or a function that it hands the parameter to, has a branch for this type or converts it."""
    if any(refers_to(test, given.cls.name) for test in _class_tests(scope, name)):
        return True
    for call in scope.nodes(ast.Call, name):
        handed = is_handed(call, name)
        is_rebound = any(definition.node is call for definition in scope.index.definitions(name))
        if handed and is_rebound and dotted(call.func) in ("str", "list", "tuple", "set", "dict"):
            return True
        # `try: iter(keys)` is how a function tells one value from several.
        is_tried = any(isinstance(parent, ast.Try) for _, parent in ancestry(call, scope))
        if handed and is_tried and dotted(call.func) == "iter":
            return True
        if depth and any(_makes_room(api, *taker, given, 0) for taker in takers(api, call, name, scope)):
            return True
    return False


def _body_refuses(api: Api, scope: Scope, name: str, given: Instance) -> bool:
    """Tell whether a body raises unless it has another type, or reads straight away what this type lacks."""
    if tests := _class_tests(scope, name):
        raising = (node.test for node in scope.nodes(ast.If, "raise") if isinstance(node.body[-1], ast.Raise))
        return any(isinstance(test, ast.UnaryOp) and test.operand is tests[0] for test in raising)
    reads = [node for node in scope.nodes(ast.Attribute, name) if dotted(node.value) == name]
    is_wary = scope.nodes(ast.ExceptHandler, "except") or any(
        n.id == "hasattr" for n in scope.nodes(ast.Name, "hasattr")
    )
    is_rebound = len(scope.index.definitions(name)) > 1
    if not reads or is_wary or is_rebound or any(conditions(reads[0], scope)):
        return False
    return isinstance(api.member(given, reads[0].attr), Absent)


def _by_likeness(api: Api, given: Instance, wanted: Real, scope: Scope | None) -> Certainty:
    options = [arm.bound() if isinstance(arm, Variable) and arm.bound else arm for arm in solid(wanted)]
    family, families = _family(api, given), {_family(api, arm) for option in options for arm in solid(option)}
    has_both_texts = all(
        any(is_of(arm, text) for arm in (given, *options)) for text in ("builtins.str", "builtins.bytes")
    )
    if has_both_texts and scope and api.sources.is_stdlib(scope.module.name):
        return Certainty.PROVEN
    # An int serves as a bool, and a str as a subclass of str.
    is_base = any(isinstance(arm, Instance) and given.cls in arm.cls.mro for arm in options)
    if is_none(given) or (is_base and family == "scalar") or (family in families and family != "scalar"):
        return Certainty.UNKNOWN
    is_unlike = family not in families and (given.cls.module.name == "builtins" or family == "mapping")
    return Certainty.PROVEN if is_unlike and not (scope and scope.module.is_project) else Certainty.LIKELY


def _family(api: Api, real: Real) -> str:
    if isinstance(real, Instance):
        real = api.ask(ConversionQuestion(real)) or real
    if isinstance(real, Record) or is_of(real, "typing.Mapping"):
        return "mapping"
    if is_of(real, *_SCALARS) or (
        isinstance(real, Instance) and real.cls.name.endswith(("URL", "Url", "Index", "Int", "Float"))
    ):
        return "scalar"
    return "collection" if is_of(real, "typing.Iterable") and not is_of(real, "typing.IO") else "object"
