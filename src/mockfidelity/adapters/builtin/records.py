"""Classes that are generated from their fields: dataclasses, attrs classes and named tuples."""

from __future__ import annotations

import dataclasses
import inspect
from dataclasses import replace
from functools import cache
from itertools import takewhile
from typing import Any, ClassVar

from mockfidelity import adapters as a

_DATACLASS = "dataclasses.dataclass"
_DECORATORS = (_DATACLASS, "attr.", "attrs.")
_UNDERSTOOD = ("dataclasses.", "attr.", "attrs.")
_ATTRS_FIELDS = ("attr.attrib", "attr.field", "attrs.field", "attr._make.attrib", "attr._next_gen.field")
_ORDERING = ("__lt__", "__le__", "__gt__", "__ge__")


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Lookup | a.Signature | None:
    match question:
        case a.MemberQuestion(name="__init__") if _has_generated_init(api, question.holder):
            return a.Unknown("that __init__ is generated", code=a.Reason.DYNAMIC)
        case a.MemberQuestion(holder=a.Instance(cls=cls) | a.ClassObject(of=a.Instance(cls=cls))):
            return _member(api, question, a.ClassView.of(api, cls)) if _is_record(a.ClassView.of(api, cls)) else None
        case a.ConstructorQuestion(instance=a.Instance(cls=cls)) if _is_record(view := a.ClassView.of(api, cls)):
            return _constructor(view)
    return None


@cache
def _is_record(view: a.ClassView) -> bool:
    return _is_named_tuple(view) or any(map(_is_decorated, view.lineage))


def _is_named_tuple(view: a.ClassView) -> bool:
    return a.is_of(view.instance, "typing.NamedTuple")


def _is_decorated(view: a.ClassView) -> bool:
    return view.decorated_by(*_DECORATORS) is not None


def _options(view: a.ClassView) -> dict[str, Any]:
    found = view.decorated_by(*_DECORATORS)
    return {"frozen": found[0].endswith(".frozen")} | found[1].options if found else {}


def _has_generated_init(api: a.Api, holder: a.Real) -> bool:
    match holder:
        case a.Instance(cls=cls) | a.ClassObject(of=a.Instance(cls=cls)):
            line = a.ClassView.of(api, cls).lineage
        case a.Super():
            line = a.ClassView.of(api, holder.after).lineage[1:]
        case _:
            return False
    return any(map(_is_decorated, takewhile(lambda view: not view.defines("__init__"), line)))


def _declares_fields(view: a.ClassView) -> bool:
    return _is_decorated(view) or any(base.path == "typing.NamedTuple" for base in view.lineage[1:2])


def _is_attrs_field(declaration: a.Declaration) -> bool:
    return declaration.value is not None and declaration.value.is_call and declaration.value.path in _ATTRS_FIELDS


def _is_field(declaration: a.Declaration | None) -> bool:
    if declaration is None or declaration.is_class_variable:
        return False
    return declaration.annotation is not None or _is_attrs_field(declaration)


def _member(api: a.Api, question: a.MemberQuestion, view: a.ClassView) -> a.Lookup:
    holder, name = question.holder, question.name
    is_field = any(_is_field(each.attribute(name)) for each in view.lineage if _declares_fields(each))
    found = a.declared(api, holder, name, _UNDERSTOOD, is_field=is_field)
    is_added = name in _ORDERING or name.startswith(("__attrs", "__dataclass", "__match", "__replace"))
    if isinstance(found, a.Absent) and is_added:
        return a.Unknown(f"{name} may be generated", code=a.Reason.DYNAMIC)
    if not isinstance(holder, a.Instance) or isinstance(found, a.Unknown):
        return found
    is_frozen = next((_options(each)["frozen"] for each in view.lineage if _is_decorated(each)), False) is True
    if isinstance(found, a.Absent):
        # A plain subclass of a frozen class does take new attributes.
        is_closed = is_frozen and _is_decorated(view) and not name.startswith("__")
        return replace(found, refuses_writes=f"{view.name} takes no new attributes") if is_closed else found
    if is_field and found.kind is a.MemberKind.ATTRIBUTE and (is_frozen or _is_named_tuple(view)):
        return replace(found, refuses_writes="is a frozen field" if is_frozen else "is a field of a named tuple")
    return found


def _constructor(view: a.ClassView) -> a.Signature | a.Unknown:
    maker = next(filter(_declares_fields, view.lineage), view)
    for ancestor in view.lineage[: view.lineage.index(maker) + 1]:
        if ancestor.defines("__init__") or ancestor.defines("__new__"):
            return _unknown(f"{ancestor.name} has both fields and a constructor of its own")
    if reason := view.reshaped(*_UNDERSTOOD):
        return _unknown(reason)
    options = [_options(each) for each in maker.lineage]
    is_configured = any(each.keys() & {"**", "field_transformer", "these"} for each in options)
    if is_configured or options[0].get("init", True) is not True or maker.path == "typing.NamedTuple":
        return _unknown(f"{view.name} configures its constructor")
    if _is_named_tuple(view):
        taken = [a.Parameter(d.name, required=d.value is None) for d in maker.attributes if d.annotation]
    elif not maker.decorated_by(_DATACLASS):
        taken = _of_attrs(maker)
    else:
        try:
            taken = _of_dataclass(maker)
        except (TypeError, ValueError):
            return _unknown(f"the fields of {view.name} cannot all be read")
    return a.Signature(tuple(taken), a.known(replace(view.instance, exact=True)), view.scope)


def _unknown(reason: str) -> a.Unknown:
    return a.Unknown(reason, code=a.Reason.DYNAMIC)


def _of_dataclass(view: a.ClassView) -> list[a.Parameter]:
    """Have `dataclasses` itself work out order, defaults and keywords, from a copy that has only the names."""
    taken = list(inspect.signature(vars(_outline(view, {}))["__init__"]).parameters.values())[1:]
    passing = {True: a.Passing.KEYWORD, False: a.Passing.EITHER}
    return [a.Parameter(p.name, passing[p.kind is p.KEYWORD_ONLY], p.default is p.empty) for p in taken]


def _outline(view: a.ClassView, made: dict[a.ClassView, type]) -> type:
    if view not in made:
        bases = [base for base in view.instance.cls.bases if base and base.path != "builtins.object"]
        own = [d for d in view.attributes if d.annotation or not d.name.startswith("__")]
        # Any class attribute, even an inherited one or a property, is the default of the field of its name.
        body: dict[str, Any] = {method.name: None for method in view.methods if not method.name.startswith("__")}
        body |= {d.name: _default(d.value) for d in own if d.value}
        body["__annotations__"] = {d.name: _marker(d) for d in own if d.annotation}
        cls = type(view.name, tuple(_outline(a.ClassView.of(view.api, base), made) for base in bases), body)
        if view.decorated_by(_DATACLASS):
            cls = dataclasses.dataclass(cls, **_flags(_options(view), "kw_only", "slots"))
        made[view] = cls
    return made[view]


def _flags(options: dict[str, Any], *names: str) -> dict[str, Any]:
    flags = {name: options[name] for name in names if name in options}
    if "**" in options or ... in flags.values():
        raise ValueError("a setting is computed")
    return flags


def _marker(declaration: a.Declaration) -> object:
    if declaration.annotation and declaration.annotation.name == "KW_ONLY":
        return dataclasses.KW_ONLY
    return ClassVar if declaration.is_class_variable else object


def _default(value: a.Expression) -> object:
    if value.path != "dataclasses.field":
        return None
    options = value.options
    default: dict[str, Any] = {"default": None} if options.keys() & {"default", "default_factory"} else {}
    return dataclasses.field(**default, **_flags(options, "init", "kw_only"))


def _of_attrs(view: a.ClassView) -> list[a.Parameter]:
    taken: dict[str, a.Parameter | None] = {}
    for ancestor in reversed(view.lineage):
        for declaration in _attrs_fields(ancestor):
            # Unlike a dataclass's, a field that is declared again moves to the end.
            taken.pop(declaration.name, None)
            taken[declaration.name] = _attrs_parameter(ancestor, declaration)
    return sorted(filter(None, taken.values()), key=lambda parameter: parameter.passing is a.Passing.KEYWORD)


def _attrs_fields(view: a.ClassView) -> list[a.Declaration]:
    found = view.decorated_by("attr.", "attrs.")
    if found is None:
        return []
    path, decorator = found
    made = [d for d in view.attributes if _is_attrs_field(d)]
    # `attr.s` passes over bare annotations, and so does `define` once a field has no annotation.
    is_classic = path.endswith(".attrs") and decorator.name != "dataclass"
    by_annotation = decorator.options.get("auto_attribs", not is_classic and all(d.annotation for d in made))
    return [*filter(_is_field, view.attributes)] if by_annotation else made


def _attrs_parameter(view: a.ClassView, declaration: a.Declaration) -> a.Parameter | None:
    name, value = declaration.name, declaration.value
    options: dict[str, Any] = {}
    has_default = value is not None
    if value and _is_attrs_field(declaration):
        options = value.options
        decorators = (each for method in view.methods for each in method.decorators)
        is_computed = any(each.name == "default" and each.holder.name == name for each in decorators)
        has_default = is_computed or bool(value.items or options.keys() & {"default", "factory", "**"})
    if options.get("init") is False:
        return None
    by_keyword = options.get("kw_only", _options(view).get("kw_only")) is True
    return a.Parameter(
        options["alias"] if isinstance(options.get("alias"), str) else name.lstrip("_"),
        a.Passing.KEYWORD if by_keyword else a.Passing.EITHER,
        not has_default and options.get("init", True) is True,
    )
