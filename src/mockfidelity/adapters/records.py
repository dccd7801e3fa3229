"""Classes that are generated from their fields: dataclasses, attrs, named tuples and pydantic models."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from typing import Any

from mockfidelity.api.reals import (
    Absent,
    ClassObject,
    Instance,
    Lookup,
    Member,
    MemberKind,
    Parameter,
    Passing,
    Real,
    Signature,
    Super,
    Unknown,
    known,
    solid,
    union,
)
from mockfidelity.api.scopes import Definition, last_name
from mockfidelity.inference import members
from mockfidelity.inference.classes import Class
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import ConstructorQuestion, MemberQuestion, Question, hookimpl

_UNDERSTOOD = ("dataclasses.", "attr.", "attrs.", "pydantic.", "pydantic_settings.")
_MODELS = ("pydantic.main.BaseModel", "pydantic.v1.main.BaseModel")
_FIELD_MAKERS = ("field", "ib", "attrib", "Field")
_UNSURE: Any = object()


@dataclass(frozen=True)
class _Style:
    """`options` are the literal settings of the class and its bases."""

    family: str
    options: dict[str, Any]


def _literals(keywords: list[ast.keyword]) -> dict[str, Any]:
    return {k.arg or "**": k.value.value if isinstance(k.value, ast.Constant) else _UNSURE for k in keywords}


def _decoration(cls: Class) -> tuple[str, dict[str, Any]] | None:
    for path, node in cls.decorations:
        if path.startswith(("dataclasses.dataclass", "attr.", "attrs.")):
            options = _literals(node.keywords) if isinstance(node, ast.Call) else {}
            return "dataclass" if path[0] == "d" else "attrs", {"frozen": last_name(node) == "frozen"} | options
    return None


def _model_options(cls: Class) -> dict[str, Any]:
    options = _literals(cls.scope.node.keywords)
    for definition in (*cls.own("model_config"), *cls.own("Config")):
        node = definition.node
        if isinstance(node, ast.Call):
            options |= _literals(node.keywords)
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            options |= _literals([ast.keyword(getattr(key, "value", None), value) for key, value in pairs])
        elif isinstance(node, ast.ClassDef):
            assigned = [each for each in node.body if isinstance(each, ast.Assign)]
            options |= _literals([ast.keyword(last_name(each.targets[0]), each.value) for each in assigned])
        elif node is not None:
            options["**"] = _UNSURE
    return options


@cache
def _style(cls: Class) -> _Style | None:
    if cls.module.name == "builtins":
        return None
    if cls.derives_from(*_MODELS):
        own = [ancestor for ancestor in reversed(cls.mro) if not ancestor.path.startswith(_UNDERSTOOD)]
        return _Style("pydantic", {key: value for ancestor in own for key, value in _model_options(ancestor).items()})
    if cls.derives_from("typing.NamedTuple"):
        return _Style("named tuple", {"frozen": True})
    found = next(filter(None, map(_decoration, cls.mro)), None)
    return _Style(*found) if found else None


@cache
def _fields(cls: Class, family: str) -> dict[str, Definition]:
    fields = {}
    for ancestor in reversed(cls.mro):
        is_user_class = not ancestor.path.startswith((*_UNDERSTOOD, "builtins.", "typing."))
        if _decoration(ancestor) if family in ("dataclass", "attrs") else is_user_class:
            for name in ancestor.scope.index.names:
                for definition in ancestor.own(name):
                    written = definition.annotation
                    is_shared = written and "ClassVar" in ancestor.module.lines[written.lineno - 1]
                    is_made = isinstance(definition.node, ast.Call) and last_name(definition.node) in _FIELD_MAKERS
                    if (written or is_made) and not is_shared:
                        fields[name] = definition
    return fields


def _converter(cls: Class, name: str) -> str:
    """Name a validator whose result pydantic stores in a field unchecked, and that does not just hand its value on."""
    methods = (
        m for a in cls.mro if not a.path.startswith(_UNDERSTOOD) and "validator(" in a.scope.text for m in a.methods
    )
    for method in methods:
        for call in (node for node in method.node.decorator_list if isinstance(node, ast.Call)):
            options = _literals(call.keywords)
            is_last = options.get("mode") != "before" and options.get("pre") is not True
            is_named = any(getattr(node, "value", None) in (name, "*") for node in call.args)
            is_changed = any(not isinstance(node.value, ast.Name) for node in method.index.returns)
            if last_name(call) in ("field_validator", "validator") and is_last and is_named and is_changed:
                return method.name
    return ""


def _beside(declared: Real, converted: Unknown) -> Real:
    """Only a field of plain data is taken in as one thing to be kept as another."""
    is_plain = all(isinstance(arm, Instance) and arm.cls.module.name == "builtins" for arm in solid(declared))
    return union([declared, converted]) if is_plain else declared


def _has_generated_init(holder: Real) -> bool:
    match holder:
        case Instance(cls=cls) | ClassObject(of=Instance(cls=cls)):
            line = cls.mro
        case Super():
            line = holder.after.mro[1:]
        case _:
            return False
    return any(map(_decoration, takewhile(lambda cls: not cls.own("__init__"), line)))


@hookimpl
def mockfidelity_adapt(question: Question, api: Api) -> Lookup | Signature | None:
    match question:
        case MemberQuestion(name="__init__") if _has_generated_init(question.holder):
            return Unknown("that __init__ is generated")
        case MemberQuestion(holder=Instance(cls=cls) | ClassObject(of=Instance(cls=cls))) if style := _style(cls):
            return _member(api, question, cls, style)
        case ConstructorQuestion(instance=Instance(cls=cls)) if style := _style(cls):
            return _constructor(api, cls, style)
    return None


def _member(api: Api, question: MemberQuestion, cls: Class, style: _Style) -> Lookup:
    holder, name, options = question.holder, question.name, style.options
    found = members.declared(api, holder, name, _UNDERSTOOD, is_field=name in _fields(cls, style.family))
    if isinstance(found, Absent) and name.startswith(("__attrs", "__dataclass", "__match", "__pydantic")):
        return Unknown(f"{name} is generated")
    if not isinstance(holder, Instance) or isinstance(found, Unknown):
        return found
    is_model = style.family == "pydantic"
    if isinstance(found, Absent) and members.is_special(name):
        is_ordering = name in ("__lt__", "__le__", "__gt__", "__ge__")
        return Unknown(f"{name} may be generated") if is_ordering else found
    if isinstance(found, Absent) and is_model:
        if cls.path.startswith(_UNDERSTOOD):
            return Unknown("the real may be any pydantic model")
        if options.get("extra", "ignore") not in ("ignore", "forbid") or "**" in options:
            return Unknown(f'{cls.name} may hold extra fields (extra="allow")')
    if is_model and isinstance(found, Member) and (converter := _converter(cls, name)):
        declared = found.value
        found = replace(found, value=lambda: _beside(declared(), Unknown(f"the validator {converter} may convert it")))
    is_frozen = options.get("frozen") is True and not (is_model and name[0] == "_")
    if isinstance(found, Member) and found.kind is MemberKind.ATTRIBUTE and name in _fields(cls, style.family):
        made = _fields(cls, style.family)[name].node
        if is_frozen or (isinstance(made, ast.Call) and _literals(made.keywords).get("frozen") is True):
            return replace(
                found,
                refuses_writes="is a field of a named tuple" if style.family == "named tuple" else "is a frozen field",
            )
    elif isinstance(found, Absent) and ((is_frozen and _decoration(cls)) or (is_model and name[0] != "_")):
        return replace(found, refuses_writes=f"{cls.name} takes no new attributes")
    return found


def _constructor(api: Api, cls: Class, style: _Style) -> Signature | Unknown | None:
    is_model = style.family == "pydantic"
    for ancestor in cls.mro:
        if ancestor.path.startswith((*_UNDERSTOOD, "typing.", "builtins.")):
            break
        if ancestor.own("__init__") or ancestor.own("__new__"):
            return Unknown(f"{ancestor.name} has both fields and a constructor of its own")
        if _decoration(ancestor):
            break
    options = style.options
    if reason := cls.reshaped_by(_UNDERSTOOD):
        return Unknown(reason)
    if (
        options.get("init", True) is not True
        or "**" in options
        or "alias_generator" in options
        or "field_transformer" in options
    ):
        return Unknown(f"{cls.name} configures its constructor")
    parameters = []
    by_keyword = is_model or options.get("kw_only") is True
    for name, definition in _fields(cls, style.family).items():
        if definition.annotation and last_name(definition.annotation) == "KW_ONLY":
            by_keyword = True
        elif not (is_model and (name[0] == "_" or name == "model_config")):
            parameters += _parameters(api, name, definition, style, by_keyword)
    if is_model:
        # Validators, the environment and aliases can each supply a field, or take an unknown keyword.
        is_loose = any(
            "validator" in a.scope.text or "alias" in a.scope.text
            for a in cls.mro
            if not a.path.startswith(_UNDERSTOOD) and not a.module.is_stub
        )
        is_loose |= any(ancestor.name in ("BaseSettings", "RootModel") for ancestor in cls.mro)
        if is_loose:
            parameters = [replace(parameter, required=False) for parameter in parameters]
        if is_loose or options.get("extra") != "forbid":
            parameters.append(Parameter("data", Passing.KEYWORDS))
        if any(ancestor.name == "RootModel" for ancestor in cls.mro):
            parameters.insert(0, Parameter("root"))
    ordered = sorted(parameters, key=lambda parameter: parameter.passing is not Passing.EITHER)
    return Signature(tuple(ordered), known(Instance(cls, exact=True)), cls.scope)


def _parameters(api: Api, name: str, definition: Definition, style: _Style, by_keyword: bool) -> list[Parameter]:
    made = definition.node
    is_made = isinstance(made, ast.Call) and last_name(made) in _FIELD_MAKERS
    options = _literals(made.keywords) if is_made else {}
    if options.get("init", True) is False:
        return []
    has_default = bool(options.keys() & {"default", "default_factory", "factory", "**"}) or (
        is_made and made.args and ast.unparse(made.args[0]) != "..."
    )
    has_default = has_default if is_made else made is not None
    has_default = (
        has_default
        or f"@{name}.default" in definition.scope.text
        or "Annotated" in ast.unparse(definition.annotation or ast.Pass())
    )
    if style.family == "attrs":
        name = options["alias"] if isinstance(options.get("alias"), str) else name.lstrip("_")
    passing = Passing.KEYWORD if by_keyword or options.get("kw_only") is True else Passing.EITHER
    return [Parameter(name, passing, not has_default)]
