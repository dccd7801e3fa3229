"""Read a type annotation as the real that it describes."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import cache, partial

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import (
    ANY,
    NEVER,
    SELF,
    Basis,
    ClassObject,
    Field,
    Form,
    Frame,
    Instance,
    Parameter,
    Passing,
    Proof,
    Real,
    Record,
    Routine,
    Signature,
    Special,
    Unknown,
    Variable,
    arms,
    each,
    is_none,
    is_plain,
    known,
    resting_on,
    solid,
    substitute,
    union,
    variables,
)
from mockfidelity.api.scopes import last_name
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import symbols
from mockfidelity.inference.engine import Api

_ALIASES = {
    "List": "builtins.list",
    "Dict": "builtins.dict",
    "Set": "builtins.set",
    "FrozenSet": "builtins.frozenset",
    "Tuple": "builtins.tuple",
    "Type": "builtins.type",
    "Text": "builtins.str",
    "LiteralString": "builtins.str",
    "DefaultDict": "collections.defaultdict",
    "OrderedDict": "collections.OrderedDict",
    "Deque": "collections.deque",
    "Counter": "collections.Counter",
    "ChainMap": "collections.ChainMap",
}
_TRANSPARENT = frozenset({"Annotated", "ClassVar", "Final", "Required", "NotRequired", "ReadOnly"})
_PREDICATES = frozenset({"TypeGuard", "TypeIs"})
SPECIAL = frozenset(
    {*_ALIASES, *_TRANSPARENT, *_PREDICATES, "Any", "Optional", "Union", "Literal", "Callable", "Self", "Never"}
    | {"NoReturn", "Generic", "Protocol", "TypedDict", "TypeAlias", "Concatenate", "Unpack"}
)
_ANY_PARAMETERS = (Parameter("args", Passing.REST), Parameter("kwargs", Passing.KEYWORDS))


def annotation(api: Api, node: ast.expr, frame: Frame) -> Real:
    match node:
        case ast.Constant(value=None):
            return api.none
        case ast.Constant(value=str() as text):
            return (
                annotation(api, parsed, frame)
                if (parsed := symbols.parsed(text))
                else Unknown(f"{text!r} is no type", code=Reason.UNTYPED)
            )
        case ast.BinOp(op=ast.BitOr()):
            return union([annotation(api, node.left, frame), annotation(api, node.right, frame)])
        case ast.Subscript():
            given = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            return each(api.named(node.value, frame), lambda head: _applied(api, head, given, frame))
        case ast.Name() | ast.Attribute():
            return as_type(api, api.named(node, frame))
    return ANY


def as_type(api: Api, value: Real) -> Real:
    """Return the real that a class, an alias or a form describes."""
    meanings = [_meaning(api, arm) for arm in arms(value) if not is_none(arm)]
    return union(meanings) if meanings else value


def _meaning(api: Api, value: Real) -> Real:
    match value:
        case ClassObject(of=Instance() as instance):
            if not instance.cls.module.name.startswith(("builtins", "typing")) and instance.cls.is_typed_dict:
                return record(api, instance.cls)
            return replace(instance, exact=False)
        case Form():
            return substitute(value.meaning, lambda v: v if value.meaning == v else ANY)
        case Variable() | Unknown():
            return value
        case Special(name="Self"):
            return SELF
        case Special(name="Never" | "NoReturn"):
            return NEVER
        case Special(name="Callable"):
            return Routine("Callable", Signature(_ANY_PARAMETERS, known(ANY)))
        case Special(name=name) if name in _ALIASES:
            return api.instance(_ALIASES[name])
    return ANY


def _applied(api: Api, head: Real, given: list[ast.expr], frame: Frame) -> Real:
    def read(node: ast.expr) -> Real:
        return annotation(api, node, frame)

    match head:
        case Special(name="Optional"):
            return union([read(given[0]), api.none])
        case Special(name="Union"):
            return union(map(read, given))
        case Special(name="Literal"):
            return union(_literal(api, node, frame) for node in given)
        case Special(name="Callable") if len(given) == 2:
            return _callable(api, given[0], given[1], frame)
        case Special(name="Generic" | "Protocol"):
            return replace(api.builtin("tuple"), args=tuple(map(read, given)))
        case Special(name=name) if name in _TRANSPARENT:
            return read(given[0])
        case Special(name="Unpack"):
            return each(read(given[0]), _unpacked)
        case Special(name=name) if name in _PREDICATES:
            return api.builtin("bool")
        case Form():
            values = dict(zip(variables(head.meaning), map(read, given), strict=False))
            return substitute(head.meaning, lambda variable: values.get(variable, ANY))
    base = _meaning(api, head)
    if not isinstance(base, Instance):
        return base
    if base.cls.path == "builtins.type":
        return each(read(given[0]), ClassObject)
    if base.cls.path == "dataclasses.InitVar":
        return read(given[0])
    if base.cls.path != "builtins.tuple":
        return replace(base, args=tuple(map(read, given)))
    if given and isinstance(given[-1], ast.Constant) and given[-1].value is ...:
        return replace(base, args=(read(given[0]),))
    items = tuple(map(read, given))
    is_variadic = any(isinstance(node, ast.Starred) or "Unpack" in symbols.forms(api, node, frame) for node in given)
    return replace(base, args=(ANY,)) if is_variadic else replace(base, args=(union(items),), items=items)


def _unpacked(real: Real) -> Real:
    """`Unpack[tuple[X, ...]]` stands for any number of X, and not for one tuple."""
    is_tuple = isinstance(real, Instance) and real.cls.path == "builtins.tuple"
    return next(iter(getattr(real, "args", ())), ANY) if is_tuple else real


def _literal(api: Api, node: ast.expr, frame: Frame) -> Real:
    if isinstance(node, ast.Constant):
        return api.constant(node.value)
    return annotation(api, node, frame) if isinstance(node, ast.Subscript | ast.Name) else api.infer(node, frame)


def _callable(api: Api, taken: ast.expr, returned: ast.expr, frame: Frame) -> Routine:
    """A Callable's path is the name of its ParamSpec, if it has just that."""
    parameters: tuple[Parameter, ...] = _ANY_PARAMETERS
    if isinstance(taken, ast.List):
        parameters = tuple(
            Parameter(f"argument {i}", Passing.POSITIONAL, True, partial(api.annotation, node, frame), node)
            for i, node in enumerate(taken.elts, 1)
        )
    name = last_name(taken) if isinstance(taken, ast.Name | ast.Attribute) else "Callable"

    def result() -> Real:
        promised = api.annotation(returned, frame)
        if frame.scope.module.is_project and any(map(is_plain, solid(promised))) and not variables(promised):
            return resting_on(promised, Basis.UNCHECKED_ANNOTATION, "only a Callable annotation says what it is")
        return promised

    return Routine(name, Signature(parameters, result))


def record(api: Api, cls: Class) -> Record:
    @cache
    def fields() -> dict[str, Field]:
        found = {}
        for ancestor in reversed(cls.mro[:-1]):
            total = not any(keyword.arg == "total" for keyword in ancestor.scope.node.keywords)
            for name in ancestor.scope.index.names:
                if node := next((d.annotation for d in ancestor.own(name) if d.annotation), None):
                    required = total and "NotRequired" not in symbols.forms(api, node, Frame(ancestor.scope))
                    found[name] = Field(partial(_field, api, node, Frame(ancestor.scope)), required)
        return found

    is_open = cls.reshaped_by() or any(k.arg == "extra_items" for c in cls.mro for k in c.scope.node.keywords)
    return Record(cls.path, Proof.NOBODY if is_open else Proof.TYPED_DICT, fields, cls.scope)


def _field(api: Api, node: ast.expr, frame: Frame) -> Real:
    return substitute(api.annotation(node, frame), lambda _: ANY)


def is_vague(real: Real) -> bool:
    """Tell whether an annotation leaves open which class the value has."""
    return all(
        not isinstance(arm, Instance | Record | ClassObject)
        or (isinstance(arm, Instance) and (is_none(arm) or arm.cls.is_protocol or arm.cls.path == "builtins.object"))
        for arm in arms(real)
    )
