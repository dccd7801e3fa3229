"""Mapped classes: columns, relationships, hybrids and backrefs, read from their source."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm, pydantic, reshaping

DECLARATIVE = "sqlalchemy.orm.decl_api.DeclarativeBase"
FLASK = "flask_sqlalchemy.model.Model"
SQLMODEL = "sqlmodel.main.SQLModel"
_BASES = (DECLARATIVE, f"{DECLARATIVE}NoMeta", FLASK, SQLMODEL)
_UNDERSTOOD = ("sqlalchemy.", "flask_sqlalchemy.", "sqlmodel.")
_ATTRIBUTE = "sqlalchemy.orm.attributes.InstrumentedAttribute"
# With any other setting in its body, a class may get attributes from a table, a mapper or a plugin.
_PLAIN_SETTINGS = {"__tablename__", "__table_args__", "__abstract__", "__bind_key__", "__allow_unmapped__", "__slots__"}
_PLAIN_SETTINGS |= {"__doc__", "__hash__", "__repr__", "__str__", "__test__"}
_MAPPER_OPTIONS = {"polymorphic_identity", "polymorphic_on", "polymorphic_load", "polymorphic_abstract", "concrete"}
_MAPPER_OPTIONS |= {"with_polymorphic", "inherit_condition", "version_id_col", "version_id_generator", "primary_key"}
_MAPPER_OPTIONS |= {"eager_defaults", "confirm_deleted_rows", "passive_deletes", "passive_updates", "batch"}
_MAPPING_CALLS = ("map_imperatively", "map_declaratively", "mapper", "Mapper", "mapped", "instrument_declarative")
_MAPPING_EVENTS = {"instrument_class", "class_instrument", "after_mapper_constructed", "before_mapper_configured"}
_MAPPING_EVENTS |= {"mapper_configured", "before_configured", "after_configured", "attribute_instrument"}
_ADDED = ("metadata", "registry", "__table__", "__tablename__", "__mapper__")
_REFLECTING = ("DeferredReflection", "AutomapBase", "AbstractConcreteBase", "ConcreteBase")
_PYTHON_TYPES = {
    "Enum": "",
    "String": "builtins.str",
    "Integer": "builtins.int",
    "Boolean": "builtins.bool",
    "DateTime": "datetime.datetime",
    "Date": "datetime.date",
    "Time": "datetime.time",
    "LargeBinary": "builtins.bytes",
}


def is_mapped(real: a.Real) -> bool:
    return a.is_of(real, *_BASES)


def _lineage(api: a.Api, model: a.Instance) -> list[a.ClassView]:
    """Return the model's classes, other than the library's own."""
    found = a.ClassView.of(api, model.cls).lineage
    for base in _extra_bases(api, model):
        found += a.ClassView.of(api, base.cls).lineage if isinstance(base, a.Instance) else []
    return [each for each in found if not each.path.startswith((*_UNDERSTOOD, "builtins.", "typing.", "pydantic."))]


def _extra_bases(api: a.Api, model: a.Instance) -> list[a.Real]:
    """Flask-SQLAlchemy mixes the `model_class` that it is given into its base."""
    given = [each for each in a.mentions(api, "model_class") if each.is_keyword] if a.is_of(model, FLASK) else []
    values = (each.assigned for each in given if each.parent.name.endswith("SQLAlchemy"))
    return [arm for value in values if value for arm in a.arms(api.as_type(value.real()))]


def member(api: a.Api, question: a.MemberQuestion, model: a.Instance) -> a.Lookup:
    holder, name, lineage = question.holder, question.name, _lineage(api, model)
    written = orm.declaration(lineage, name)
    if a.is_of(model, SQLMODEL):
        found = pydantic.member(api, question, a.ClassView.of(api, model.cls), _UNDERSTOOD)
        if written and written.annotation and not written.is_class_variable and holder != model:
            return written.member(holder, partial(_on_class, api, model, name))
    elif written and _is_mapped_attribute(written):
        return written.member(
            holder, partial(_value, api, written) if holder == model else partial(_on_class, api, model, name)
        )
    elif computed := _computed(api, holder, lineage, name):
        return computed
    else:
        found = a.declared(api, holder, name, _UNDERSTOOD)
    return _undeclared(api, found, model, lineage) if isinstance(found, a.Absent) else found


def _is_mapped_attribute(written: a.Declaration) -> bool:
    made = [written.annotation, written.value if written.value and written.value.is_call else None]
    is_setting = written.name.startswith("__") or written.name in _ADDED
    return not is_setting and any(each.path.startswith(_UNDERSTOOD) for each in made if each)


def _on_class(api: a.Api, model: a.Instance, name: str) -> a.Real:
    return orm.configured(api.instance(_ATTRIBUTE), model=replace(model, exact=False), key=name)


def _computed(api: a.Api, holder: a.Real, lineage: list[a.ClassView], name: str) -> a.Member | None:
    """Return a hybrid property, or an attribute that `declared_attr` makes for each subclass."""
    owner = next((each for each in lineage if each.defines(name)), None)
    for method in (each for each in owner.methods if each.name == name) if owner else ():
        kinds = {written.name for each in method.decorators for written in (each, each.holder)}
        if kinds & {"hybrid_property", "declared_attr"}:
            is_read = "hybrid_property" in kinds and isinstance(holder, a.Instance)
            getter = a.Function(method.scope, receiver=holder)
            found = orm.derived(holder, name, partial(api.result, getter, a.Arguments()) if is_read else None)
            return replace(found, scope=method.scope.parent, node=method.scope.node)
    return None


def _value(api: a.Api, written: a.Declaration) -> a.Real:
    made, annotation = written.value, written.annotation
    options = made.options if made else {}
    is_wrapped = made is not None and any(each.name == "as_mutable" for each in made.items)
    if (
        is_wrapped
        or options.get("lazy") in ("dynamic", "write_only", ...)
        or options.keys() & {"collection_class", "**"}
    ):
        return orm.dynamic(f"SQLAlchemy chooses what {written.name} holds")
    if annotation and annotation.path == "sqlalchemy.orm.base.Mapped" and annotation.items:
        return annotation.items[0].as_type()
    if made and made.name in ("Column", "mapped_column"):
        kinds = (_python_type(api, each) for each in (*made.items, *filter(None, [made.argument("type_")])))
        return next(filter(None, kinds), orm.dynamic(f"the type of the column {written.name} is not known"))
    if made and made.name == "relationship" and (target := made.argument("argument", 0)):
        # Which way the foreign key points decides whether it holds one or many.
        other = _related(api, target)
        return a.union([other, api.builtin("list", other)]) if a.solid(other) else other
    return orm.dynamic(f"SQLAlchemy computes {written.name}")


def _python_type(api: a.Api, written: a.Expression) -> a.Real | None:
    """Another library's type, or the project's own, may convert its values."""
    kind = written.head.real()
    if (
        not written.path.startswith("sqlalchemy.")
        or not isinstance(kind, a.ClassObject)
        or not isinstance(kind.of, a.Instance)
    ):
        return None
    path = next((_PYTHON_TYPES[cls.name] for cls in kind.of.cls.mro if cls.name in _PYTHON_TYPES), "")
    return api.instance(path) if path and not a.is_of(kind.of, "sqlalchemy.sql.type_api.TypeDecorator") else None


def _related(api: a.Api, target: a.Expression) -> a.Real:
    if not isinstance(name := target.constant, str):
        return api.as_type(target.real())
    name = name.rpartition(".")[2]
    found = [each.instance for each in a.classes_near(api, name) if each.name == name and is_mapped(each.instance)]
    return a.union(found) if found else orm.dynamic(f"production has no model {name}")


def _undeclared(api: a.Api, absent: a.Absent, model: a.Instance, lineage: list[a.ClassView]) -> a.Lookup:
    holder, name = absent.holder, absent.name
    for base in _extra_bases(api, model):
        if not isinstance(base, a.Instance):
            return orm.dynamic("the model_class of its base cannot be read")
        if not isinstance(
            found := a.declared(api, base if holder == model else a.ClassObject(base), name, _UNDERSTOOD), a.Absent
        ):
            return found
    if name in _ADDED or (name.startswith("_") and not name.startswith("__")) or _is_backref(api, name):
        return orm.derived(holder, name)
    if name.startswith("__"):
        return orm.dynamic(f"{name} may be generated") if name.startswith(("__dataclass", "__match")) else absent
    if reason := _openness(api, model, lineage, name):
        return orm.dynamic(reason)
    return absent if absent.refuses_writes else orm.missing(api, absent)


def _backrefs(api: a.Api) -> list[a.Expression]:
    """Return the name in each `backref="name"` and `backref("name", ...)`, as it is written."""
    names: list[a.Expression] = []
    for mention in a.mentions(api, "backref"):
        if mention.is_text:
            names += filter(None, [mention.parent.argument("backref")])
        elif mention.is_keyword and mention.assigned:
            names.append(mention.assigned)
    return [(each.argument("name", 0) or each) if each.is_call else each for each in names]


def _is_backref(api: a.Api, name: str) -> bool:
    return any(each.constant == name for each in _backrefs(api))


def _openness(api: a.Api, model: a.Instance, lineage: list[a.ClassView], name: str) -> str:
    """Say why a model may have an attribute of some name, though its source does not show one."""
    if not model.cls.module.is_project or not any(map(_is_concrete, lineage)):
        return f"the real may be any subclass of {model.cls.name}"
    if any(cls.name in _REFLECTING for cls in model.cls.mro) or is_mapped_by_call(api, model):
        return f"{model.cls.name} is mapped at run time"
    if any(not isinstance(each.constant, str | None) for each in _backrefs(api)):
        return "production computes the name of a backref"
    if a.mentions(api, "add_property") or a.mentions(api, "add_properties") or _events(api) & _MAPPING_EVENTS:
        return "production adds to its mappers"
    for view in reshaping.foreign(lineage):
        # Its library may listen for mappers, or point to the model with a backref.
        if "sqlalchemy" in view.scope.module.text:
            return f"the library of {view.name} may add to the models that use it"
    return (
        next(filter(None, map(_not_understood, lineage)), "")
        or reshaping.by_attribute(lineage, _UNDERSTOOD, ("__set_name__", "instrument_class", "declarative_scan"))
        or reshaping.by_library_call(api, lineage, _UNDERSTOOD)
        or reshaping.by_name(api, model, name, "setattr", (0, 1))
    )


def _not_understood(view: a.ClassView) -> str:
    """Name a statement of a class's body that may map more than the name that it binds."""
    for hook in ("__declare_first__", "__declare_last__", "__table_cls__", "__mapper_cls__"):
        if view.defines(hook):
            return f"{view.name} is mapped at run time"
    values = [(written.name, written.value) for written in view.attributes if written.value]
    for method in view.methods:
        if any("declared_attr" in (each.name, each.holder.name) for each in method.decorators):
            values += [(method.name, value) for value in method.returned]
    for name, value in values:
        is_plain = _is_plain_setting(name, value.followed) if name.startswith("__") else _maps_one_name(value)
        if not is_plain:
            return f"{view.name}.{name} may map further attributes"
    return ""


def _is_plain_setting(name: str, value: a.Expression) -> bool:
    if name == "__mapper_args__":
        return bool(value.keywords) and value.keywords.keys() <= _MAPPER_OPTIONS
    if name != "__table_args__":
        return name in _PLAIN_SETTINGS
    # Constraints and options, but no column and nothing that reads the database.
    for part in (each.followed for each in ([value] if value.keywords else value.items or [value])):
        is_constraint = part.is_call and part.name.endswith(("Constraint", "Index"))
        has_options = bool(part.keywords) and (not part.is_call or part.name == "dict")
        is_plain = has_options and not any(key.startswith(("**", "autoload")) for key in part.keywords)
        if not (is_constraint or is_plain or part.constant in ({}, (), None)):
            return False
    return True


def _maps_one_name(value: a.Expression) -> bool:
    """`composite(mapped_column("x"), ...)` maps its columns too, and a synonym may move one to another name."""
    if not value.is_call or not value.path.startswith(_UNDERSTOOD):
        return True
    has_columns = value.name == "composite" and not all(each.is_name or each.is_text for each in value.items)
    is_inferred = value.name == "composite" and len(value.items) < 2
    return not (has_columns or is_inferred or "map_column" in value.keywords)


def is_mapped_by_call(api: a.Api, model: a.Instance) -> bool:
    """Tell whether production maps a class, or a base of it, with a call such as `registry.map_imperatively`."""
    if not model.cls.module.is_project or not a.mentions(api, "sqlalchemy"):
        return False
    for call in filter(None, (each.call for word in _MAPPING_CALLS for each in a.mentions(api, word))):
        given = call.argument("class_", 0)
        if given is None or (call.path and not call.path.startswith(_UNDERSTOOD)):
            continue
        for mapped in a.arms(api.as_type(given.real())):
            if isinstance(mapped, a.Instance) and mapped.cls in model.cls.mro[:-1]:
                return True
            # What cannot be followed may be any class that the same file names.
            if isinstance(mapped, a.Unknown) and any(e.module == call.module for e in a.mentions(api, model.cls.name)):
                return True
    return False


def _is_concrete(view: a.ClassView) -> bool:
    """A base with no column of its own stands for any model."""
    return any(d.annotation or _is_mapped_attribute(d) for d in view.attributes if not d.name.startswith("__"))


def has_constructor(api: a.Api, model: a.Instance) -> bool:
    return any(each.defines("__init__") or each.defines("__new__") for each in _lineage(api, model))


def offers(api: a.Api, model: a.Instance, name: str) -> bool | a.Unknown:
    """The constructor and `filter_by` both take whatever the class has."""
    found = api.member(a.ClassObject(model), name)
    if isinstance(found, a.Absent) and not found.certain:
        return a.Unknown(f"other code may set {name}", code=a.Reason.SET_ELSEWHERE)
    return found if isinstance(found, a.Unknown) else isinstance(found, a.Member)


def attribute_names(api: a.Api, model: a.Instance) -> list[str]:
    return [d.name for view in reversed(_lineage(api, model)) for d in view.attributes if _is_mapped_attribute(d)]


def constructor(api: a.Api, model: a.Instance, arguments: a.Arguments) -> a.Signature | a.Unknown | None:
    if has_constructor(api, model):
        return None
    lines = [model, *_extra_bases(api, model)]
    is_record = any(a.is_of(each, SQLMODEL, "sqlalchemy.orm.decl_api.MappedAsDataclass") for each in lines)
    if is_record or not model.exact or a.ClassView.of(api, model.cls).reshaped(*_UNDERSTOOD) or "init" in _events(api):
        return orm.dynamic(f"the constructor of {model.cls.name} is generated")
    return orm.keywords(arguments, partial(offers, api, model), attribute_names(api, model))


def _events(api: a.Api) -> set[object]:
    """A listener for `init` may take keywords of its own."""
    calls = (each.parent for word in ("listens_for", "listen") for each in a.mentions(api, word))
    return {item.constant for call in calls for item in call.items if item.is_text}
