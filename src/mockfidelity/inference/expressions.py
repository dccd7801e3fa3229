"""What an expression evaluates to. These forms are the ones that binding follows."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from mockfidelity.api.reals import (
    NO_LITERAL,
    Arguments,
    ClassObject,
    Form,
    Frame,
    Instance,
    Parameter,
    Passing,
    Real,
    Record,
    Routine,
    Signature,
    Special,
    Super,
    Unknown,
    Variable,
    arms,
    contents,
    each,
    is_none,
    is_of,
    solid,
    union,
    widened,
)
from mockfidelity.api.scopes import all_arguments, last_name, start
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Op
from mockfidelity.inference import call_arguments, containers, named_tuples, names, protocols, symbols, typehints
from mockfidelity.inference.engine import Api

OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.BitOr: "or",
    ast.BitAnd: "and",
}
_DISPLAYS = {ast.List: "list", ast.Set: "set", ast.Tuple: "tuple", ast.ListComp: "list", ast.SetComp: "set"}
_MAX_DISPLAY = 24
_ANY_PARAMETERS = (Parameter("arguments", Passing.REST), Parameter("keywords", Passing.KEYWORDS))
_TYPE_VARIABLES = frozenset({"typing.TypeVar", "typing.ParamSpec", "typing.TypeVarTuple"})


def infer(api: Api, node: ast.expr, frame: Frame) -> Real:
    match node:
        case ast.Constant():
            return api.constant(node.value)
        case ast.Name():
            return names.resolve(api, node.id, start(node), frame)
        case ast.Attribute():
            return api.attribute(api.infer(node.value, frame), node.attr)
        case ast.Call():
            return containers.cached(api, node, frame) or _own_keyword(api, node, frame) or _call(api, node, frame)
        case ast.Await():
            return protocols.outcome(api, api.infer(node.value, frame), Op.AWAIT)
        case ast.Subscript():
            return containers.cached(api, node, frame) or _own_keyword(api, node, frame) or _subscript(api, node, frame)
        case ast.NamedExpr():
            return api.infer(node.value, frame)
        case ast.IfExp():
            return union([api.infer(node.body, frame), api.infer(node.orelse, frame)])
        case ast.BoolOp(op=ast.Or()):
            return names.without_cycles(union(api.infer(value, frame) for value in node.values))
        case ast.BoolOp():
            # The earlier values are the result only when they are false, and then production does not use them.
            return union([api.infer(node.values[-1], frame), api.none])
        case ast.BinOp():
            return _binary(api, node, frame)
        case ast.JoinedStr():
            return api.builtin("str", exact=True)
        case ast.UnaryOp(op=ast.Not()):
            return api.builtin("bool", exact=True)
        case ast.UnaryOp(operand=ast.Constant()):
            return widened(api.infer(node.operand, frame))
        case ast.List() | ast.Set() | ast.Tuple():
            items = tuple(call_arguments.element(api, element, frame) for element in node.elts[:_MAX_DISPLAY])
            is_whole = len(items) == len(node.elts) and not any(isinstance(e, ast.Starred) for e in node.elts)
            rest = [Unknown("the container is too long to follow", code=Reason.TOO_COMPLEX)] * (
                len(items) < len(node.elts)
            )
            made = api.builtin(_DISPLAYS[type(node)], contents([*items, *rest]), exact=True)
            return replace(made, items=items) if is_whole and isinstance(node, ast.Tuple) else made
        case ast.Dict():
            return _dict(api, node, frame)
        case ast.ListComp() | ast.SetComp():
            return api.builtin(_DISPLAYS[type(node)], api.infer(node.elt, frame), exact=True)
        case ast.DictComp() if node.value:
            return api.builtin("dict", api.infer(node.key, frame), api.infer(node.value, frame), exact=True)
        case ast.Lambda():
            # One with parameters may become a method, so which arguments it takes is left open.
            taken = _ANY_PARAMETERS if all_arguments(node.args) else ()
            return Routine("lambda", Signature(taken, partial(api.infer, node.body, frame)))
        case ast.GeneratorExp():
            return api.builtin("typing.Generator", api.infer(node.elt, frame), exact=True)
    return Unknown(f"a {type(node).__name__} expression is not followed", code=Reason.NOT_FOLLOWED)


def _dict(api: Api, node: ast.Dict, frame: Frame) -> Real:
    if len(node.keys) > _MAX_DISPLAY:
        return api.builtin("dict", exact=True)
    keys, values = [], []
    for key, value in zip(node.keys, node.values, strict=True):
        real = api.infer(value, frame)
        keys.append(widened(api.infer(key, frame)) if key else protocols.outcome(api, real, Op.ITERATE))
        values.append(real if key else protocols.values_of(api, real))
    return api.builtin("dict", union(keys), contents(values), exact=True)


def _call(api: Api, node: ast.Call, frame: Frame) -> Real:
    name, first = last_name(node.func), node.args[0] if node.args else None
    called = symbols.paths(api, node.func, frame)
    if "builtins.super" in called:
        return _super(api, node, frame)
    if "typing.cast" in called and len(node.args) == 2:
        flow = partial(api.infer, node.args[1], frame)
        return api.declared(api.annotation(node.args[0], frame), flow, frame.scope)
    if called & _TYPE_VARIABLES and isinstance(first, ast.Constant):
        return _type_variable(api, f"{frame.scope.path}.{first.value!s}", node, frame)
    if called & {"typing.NewType", "typing.TypeAliasType"} and len(node.args) == 2:
        return Form(api.annotation(node.args[1], frame))
    if "builtins.dict" in called and node.keywords and not node.args:
        keys = [ast.Constant(each.arg) if each.arg else None for each in node.keywords]
        return _dict(api, ast.Dict([*keys], [each.value for each in node.keywords]), frame)
    if "collections.namedtuple" in called and frame.scope.module.is_project:
        return named_tuples.class_made_by(node)
    given = call_arguments.of(api, node, frame)
    if name in ("get", "pop") and isinstance(node.func, ast.Attribute) and first:
        holder = api.infer(node.func.value, frame)
        if any(isinstance(arm, Record) for arm in arms(holder)):
            api.infer(node.func, frame)
            default = given.positional[1].real() if given.positional[1:] else api.none
            return union([protocols.subscripted(api, holder, given.positional[0]), default])
    callee = api.infer(node.func, frame)
    if isinstance(callee, named_tuples.NamedTupleClass):
        return named_tuples.made(api, callee, given)
    return containers.with_maker(api.result(callee, given), node, frame.scope)


def _own_keyword(api: Api, node: ast.expr, frame: Frame) -> Real | None:
    """Return what `kwargs["name"]` or `kwargs.pop("name", default)` reads from a function's own `**kwargs`."""
    scope = frame.scope
    rest = scope.node.args.kwarg if scope.is_function and scope.module.is_project else None
    defaults: list[ast.expr] = []
    match node:
        case ast.Subscript(value=ast.Name(id=holder), slice=ast.Constant(value=str(name))):
            pass
        case ast.Call(ast.Attribute(ast.Name(id=holder), "get" | "pop"), [ast.Constant(value=str(name)), *defaults]):
            defaults = defaults or [ast.Constant(None)]
        case _:
            return None
    if rest is None or holder != rest.arg or not containers.is_as_given(scope, holder):
        return None
    passed = names.passed_by_keyword(api, frame, name)
    return union([passed, *(api.infer(each, frame) for each in defaults)]) if solid(passed) else None


def _super(api: Api, node: ast.Call, frame: Frame) -> Real:
    if len(node.args) == 2:
        with api.aside():
            after, receiver = (api.infer(given, frame) for given in node.args)
        if isinstance(after, ClassObject) and isinstance(after.of, Instance) and after.of.exact:
            return Super(after.of.cls, receiver)
        return Unknown("the class that super() is given cannot be followed", code=Reason.NOT_FOLLOWED)
    owner = frame.scope.parent
    if not owner or not owner.is_class:
        return Unknown("super() is used outside a method", code=Reason.NOT_FOLLOWED)
    cls = api.class_at(owner)
    return Super(cls, frame.receiver or Instance(cls))


def _type_variable(api: Api, name: str, node: ast.Call, frame: Frame) -> Variable:
    options = {keyword.arg: keyword.value for keyword in node.keywords}
    limits = node.args[1:] or ([options["bound"]] if "bound" in options else [])
    bound = (lambda: union(api.annotation(limit, frame) for limit in limits)) if limits else None
    return Variable(name, bound, partial(api.annotation, options["default"], frame) if "default" in options else None)


def _is_type(real: Real) -> bool:
    return any(isinstance(arm, ClassObject | Special | Form | Variable) for arm in arms(real))


def _subscript(api: Api, node: ast.Subscript, frame: Frame) -> Real:
    holder = api.infer(node.value, frame)
    if isinstance(holder, ClassObject) and is_of(holder.of, "enum.Enum"):
        return holder.of
    if _is_type(holder):
        meaning = api.annotation(node, frame)
        if not isinstance(holder, ClassObject) or not isinstance(meaning, Instance) or meaning.cls.is_interface:
            return Form(meaning)
        is_generic_alias = any(isinstance(arg, Variable) for arg in meaning.args)
        is_exact = isinstance(holder.of, Instance) and holder.of.exact
        return Form(meaning) if is_generic_alias else ClassObject(replace(meaning, exact=is_exact))
    if isinstance(node.slice, ast.Slice):
        return protocols.subscripted(api, holder, Arguments.of(api.builtin("slice", exact=True)).given[0])
    return protocols.subscripted(api, holder, call_arguments.one(api, None, node.slice, frame))


def _binary(api: Api, node: ast.BinOp, frame: Frame) -> Real:
    left = api.infer(node.left, frame)
    if isinstance(node.op, ast.BitOr) and (_is_type(left) or is_none(left)):
        return Form(typehints.annotation(api, node, frame))
    if type(node.op) not in OPERATORS:
        return Unknown("that operator is not followed", code=Reason.NOT_FOLLOWED)
    right = Arguments((call_arguments.one(api, None, node.right, frame),))

    def apply(arm: Real) -> Real:
        if is_of(arm, "builtins.int", "builtins.float"):
            other = right.given[0].real()
            is_whole = all(is_of(each, "builtins.int") for each in (arm, *arms(other)))
            if is_whole and not isinstance(node.op, ast.Div):
                return api.builtin("int")
            is_number = all(is_of(each, "builtins.int", "builtins.float") for each in arms(other))
            return (
                union([api.builtin("int"), api.builtin("float")])
                if is_number
                else Unknown("it is computed", code=Reason.NOT_FOLLOWED)
            )
        if isinstance(arm, Instance) and arm.literal is not NO_LITERAL and isinstance(node.op, ast.Add | ast.Mod):
            return widened(arm)
        with api.aside():
            return api.result(api.attribute(arm, f"__{OPERATORS[type(node.op)]}__"), right)

    return each(left, apply)
