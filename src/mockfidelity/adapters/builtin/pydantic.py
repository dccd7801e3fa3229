"""pydantic 1 and 2: what a model's constructor takes, what its fields hold, and whether it has more."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from mockfidelity import adapters as a

MODELS = ("pydantic.main.BaseModel", "pydantic.v1.main.BaseModel")
_UNDERSTOOD = ("pydantic.", "pydantic_settings.")
_PLAIN = ("builtins.", "typing.", "sqlmodel.")
_FIELDS = ("pydantic.fields.Field", "pydantic.v1.fields.Field", "sqlmodel.main.Field")
_BY_NAME = {"populate_by_name", "validate_by_name", "validate_by_alias", "allow_population_by_field_name"}
_TYPE_ADAPTER = "pydantic.type_adapter.TypeAdapter"
_PARSERS = (".model_validate", ".model_validate_json", ".parse_obj", ".parse_raw", ".validate_python", ".validate_json")
_CONSTRAINTS = ("annotated_types.", "pydantic.types.", "pydantic.functional_serializers.", "pydantic.json_schema.")
_HARMLESS = ("BeforeValidator", "Doc", "PropertyInfo", "deprecated")
_REWRITING = ("__init__", "__new__", "__pydantic_init_subclass__", "__get_pydantic_core_schema__")


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Lookup | a.Signature | a.Real | None:
    match question:
        case a.MemberQuestion(holder=a.Instance(cls=cls) | a.ClassObject(of=a.Instance(cls=cls))):
            return member(api, question, a.ClassView.of(api, cls)) if cls.derives_from(*MODELS) else None
        case a.ConstructorQuestion(instance=a.Instance(cls=cls)) if cls.derives_from(*MODELS):
            return _constructor(a.ClassView.of(api, cls))
        case a.ResultQuestion(path=path) if path in _FIELDS:
            return a.Unknown("pydantic gives it the value that it is passed", injected=True, code=a.Reason.UNBOUND)
        case a.ResultQuestion(callee=a.ClassObject(of=a.Instance() as made)) if made.cls.path == _TYPE_ADAPTER:
            given = question.arguments.find("type", 0)
            return replace(made, args=(api.as_type(given.real()),)) if given else None
        case a.ConversionQuestion(instance=instance) if a.is_of(instance, *MODELS):
            return api.builtin("dict")
        case a.ParsingQuestion(callee=a.ClassObject(of=model)) if a.is_of(model, *MODELS):
            return _as_json(api, model)
        case a.ParsingQuestion(path=path) if path.startswith("pydantic.") and path.endswith(_PARSERS):
            return _as_json(api, question.result)
    return None


def _as_json(api: a.Api, wanted: a.Real) -> a.Real:
    """Return the data from which pydantic makes a value of some type: for a model, a dict with its fields."""

    def data_for(arm: a.Real) -> a.Real:
        if not isinstance(arm, a.Instance):
            return arm
        if not a.is_of(arm, *MODELS):
            return replace(arm, args=tuple(_as_json(api, each) for each in arm.args))
        view = a.ClassView.of(api, arm.cls)
        signature = _constructor(view)
        if isinstance(signature, a.Unknown):
            return signature
        # A validator may make a field's value from anything.
        is_plain = not any(_validators(view, "field_validator", "validator"))
        declared = {_alias(each): each for ancestor in reversed(_own_lineage(view)) for each in ancestor.attributes}

        def value(key: str) -> a.Real:
            written = declared[key].annotation if key in declared and is_plain else None
            return _as_json(api, written.as_type()) if written and not written.metadata else a.ANY

        taken = (each for each in signature.parameters if each.passing is a.Passing.KEYWORD)
        fields = {each.name: a.Field(partial(value, each.name), each.required) for each in taken}
        return a.Record(view.path, a.Proof.NOBODY, lambda: fields)

    return a.union(map(data_for, a.arms(wanted)))


def _alias(field: a.Declaration) -> Any:
    options = _field_options(field)
    return options.get("validation_alias") or options.get("alias") or field.name


def _own_lineage(view: a.ClassView) -> list[a.ClassView]:
    return [each for each in view.lineage if not each.path.startswith((*_UNDERSTOOD, *_PLAIN))]


def _config(view: a.ClassView) -> dict[str, Any]:
    """Return the settings of a model and its bases. `**` is there if the source does not show them all."""
    config: dict[str, Any] = {}
    for ancestor in reversed(_own_lineage(view)):
        if inner := ancestor.inner("Config"):
            config |= {d.name: d.value.constant for d in inner.attributes if d.value}
            config |= dict.fromkeys([*(method.name for method in inner.methods), *["**"] * bool(inner.bases)], ...)
        for declaration in filter(None, map(ancestor.attribute, ("model_config", "Config"))):
            if written := declaration.value and declaration.value.followed:
                is_plain = written.constant == {} or written.name.endswith(("ConfigDict", "dict")) or not written.name
                is_whole = is_plain and not written.items and (written.keywords or written.is_call)
                config |= written.options if is_whole else {"**": ...}
        config |= {name: value.constant for name, value in ancestor.keywords.items()}
    return config


def _is_field(declaration: a.Declaration) -> bool:
    is_named_so = declaration.name[0] != "_" and declaration.name != "model_config"
    return is_named_so and declaration.annotation is not None and not declaration.is_class_variable


def _field_calls(declaration: a.Declaration) -> list[a.Expression]:
    written = [*(declaration.annotation.metadata if declaration.annotation else ()), declaration.value]
    return [each for each in written if each and each.is_call and each.path in _FIELDS]


def _field_options(declaration: a.Declaration) -> dict[str, Any]:
    return {name: value for call in _field_calls(declaration) for name, value in call.options.items()}


def _is_any_of(written: a.Expression, *names: str) -> bool:
    return written.name in names or written.path.rpartition(".")[2] in names


def _validators(view: a.ClassView, *kinds: str) -> Iterator[tuple[a.FunctionView | None, a.Expression]]:
    """Yield each validator's method, if it is written as one, and its decorator."""
    for ancestor in _own_lineage(view):
        for method in ancestor.methods:
            yield from ((method, each) for each in method.decorators if _is_any_of(each, *kinds))
        # As in `_check = validator("name")(function)`.
        reused = (d.value.head for d in ancestor.attributes if d.value and d.value.is_call and d.value.head.is_call)
        yield from ((None, each) for each in reused if _is_any_of(each, *kinds))


def member(api: a.Api, question: a.MemberQuestion, view: a.ClassView, understood: tuple[str, ...] = ()) -> a.Lookup:
    holder, name = question.holder, question.name
    written = (ancestor.attribute(name) for ancestor in _own_lineage(view))
    field = next((each for each in written if each and _is_field(each)), None)
    found = a.declared(api, holder, name, (*_UNDERSTOOD, *understood), is_field=field is not None)
    if isinstance(found, a.Absent) and name.startswith("__pydantic"):
        return a.Unknown(f"{name} is generated", code=a.Reason.DYNAMIC)
    if not isinstance(holder, a.Instance) or isinstance(found, a.Unknown) or name.startswith("__"):
        return found
    if isinstance(found, a.Absent):
        return _undeclared(found, view)
    if field is None or found.kind is not a.MemberKind.ATTRIBUTE:
        return found
    config, annotated = _config(view), found.value
    is_frozen = True in (config.get("frozen"), _field_options(field).get("frozen"))
    refusal = "is a frozen field" if is_frozen else found.refuses_writes
    return replace(found, value=lambda: _held(annotated(), field, view, config), refuses_writes=refusal)


def _undeclared(found: a.Absent, view: a.ClassView) -> a.Lookup:
    config = _config(view)
    if view.path.startswith(_UNDERSTOOD):
        return a.Unknown("the real may be any pydantic model", code=a.Reason.OPEN_TYPE)
    if config.get("extra", "ignore") in ("ignore", "forbid") and "**" not in config:
        return found if found.name[0] == "_" else replace(found, refuses_writes=f"{view.name} takes no new attributes")
    reason = f'{view.name} may hold extra fields (extra="allow")'
    # An SDK leaves its replies open for what a newer server adds. A project does so because it means to use them.
    is_reply = not view.is_project and config.get("extra") == "allow" and found.name[0] != "_"
    # A constructor of its own may hand on, as extra fields, what it takes by name.
    own = (method for each in _own_lineage(view) for method in each.methods if method.name == "__init__")
    is_reply = is_reply and not any(found.name in method.parameters for method in own)
    return replace(found, doubt=reason) if is_reply else a.Unknown(reason, code=a.Reason.OPEN_TYPE)


def _held(annotated: a.Real, field: a.Declaration, view: a.ClassView, config: dict[str, Any]) -> a.Real:
    """Return what a field holds once it is validated, which need not be what its annotation says."""
    if config.get("use_enum_values") or "**" in config:
        annotated = _without_enums(annotated)
    finishing = [method for method, _ in _validators(view, "model_validator", "root_validator") if method]
    finishing += [m for each in _own_lineage(view) for m in each.methods if m.name == "model_post_init"]
    stored = (arm for method in finishing for value in method.stored(field.name) for arm in a.arms(value.real()))
    doubts = [arm for arm in stored if isinstance(arm, a.Unknown)]
    if converter := _converter(field, view):
        doubts.append(a.Unknown(f"the validator {converter} may convert it", code=a.Reason.DYNAMIC))
    return a.union([annotated, *doubts])


def _without_enums(real: a.Real) -> a.Real:
    def plain(arm: a.Real) -> a.Real:
        if a.is_of(arm, "enum.Enum"):
            # A default is not validated, and so stays the member.
            return a.Unknown("use_enum_values stores either a member or its value", code=a.Reason.DYNAMIC)
        if isinstance(arm, a.Instance) and arm.args:
            return replace(arm, args=tuple(map(_without_enums, arm.args)), items=None)
        return arm

    return a.union(map(plain, a.arms(real)))


def _converter(field: a.Declaration, view: a.ClassView) -> str:
    """Name whatever may have pydantic store a value in a field unchecked, unless it is seen to hand the value on."""
    for method, call in _validators(view, "field_validator", "validator"):
        is_named = any(item.constant in (field.name, "*", ...) for item in call.items)
        if is_named and _runs_last(call) and not (method and _hands_on(method)):
            return method.name if method else call.name
    for method, call in _validators(view, "model_validator", "root_validator"):
        if _runs_last(call) and (method is None or _may_set(method, field.name)):
            return method.name if method else call.name
    hooks = (m for each in _own_lineage(view) for m in each.methods if m.name in ("model_post_init", "__init__"))
    if hook := next((each for each in hooks if _may_set(each, field.name)), None):
        return hook.name
    return next((each.name or "metadata" for each in _extras(field.annotation)), "") if field.annotation else ""


def _runs_last(decorator: a.Expression) -> bool:
    return decorator.options.get("mode") != "before" and decorator.options.get("pre") is not True


def _hands_on(validator: a.FunctionView) -> bool:
    """Tell whether a validator only ever returns the value that it was given."""
    value = next((name for name in validator.parameters if name not in ("cls", "self")), "")
    is_returned = all(each.is_name and each.name == value for each in validator.returned)
    return bool(validator.returned) and is_returned and not validator.changes(value)


def _may_set(method: a.FunctionView, name: str) -> bool:
    """Tell whether a method may store a field other than by `x.name = ...`, as in `values["name"] = ...`."""
    copies = (
        call for word in ("setattr", "__setattr__", "update", "model_copy", "copy") for call in method.calls(word)
    )
    return any(copies) or name in method.texts


def _extras(annotation: a.Expression, depth: int = 4) -> Iterator[a.Expression]:
    """Yield what `Annotated` adds to a type, or to its items, that is not known to leave a value as it is."""
    for extra in annotation.metadata:
        is_constraint = extra.path in _FIELDS or extra.path.startswith(_CONSTRAINTS) or extra.is_text
        if not is_constraint and not _is_any_of(extra, *_HARMLESS):
            yield extra
    written = annotation.followed
    if depth and not written.is_call:
        for inner in written.operands or (written.items[:1] if annotation.metadata else written.items):
            yield from _extras(inner, depth - 1)


def _constructor(view: a.ClassView) -> a.Signature | a.Unknown:
    config, lineage = _config(view), _own_lineage(view)
    if owner := next((each for each in lineage if any(map(each.defines, _REWRITING))), None):
        return a.Unknown(f"{owner.name} has both fields and a constructor of its own", code=a.Reason.DYNAMIC)
    if reason := view.reshaped(*_UNDERSTOOD):
        return a.Unknown(reason, code=a.Reason.DYNAMIC)
    if config.keys() & {"**", "alias_generator", "fields", "prepare_field"}:
        return a.Unknown(f"{view.name} configures its constructor", code=a.Reason.DYNAMIC)
    fields = {d.name: d for ancestor in reversed(lineage) for d in ancestor.attributes if _is_field(d)}
    # pydantic 1 makes a field of a bare default, and pydantic 2 takes a default from a base that is no model.
    defaulted = {
        d.name
        for each in lineage
        for d in each.attributes
        if not _is_model_field(each, d) and (d.value or d.is_class_variable)
    }
    taken = {name: False for name in defaulted if name[0] != "_"}
    names = {each.name for each in view.lineage}
    # Validators and the environment can each supply a field, or take an unknown keyword.
    rewriting = (call for _, call in _validators(view, "model_validator", "root_validator"))
    is_loose = bool(names & {"BaseSettings", "RootModel"}) or any(c.options.get("mode") != "after" for c in rewriting)
    is_open = is_loose or config.get("extra") != "forbid"
    for name, field in fields.items():
        options = _field_options(field)
        alias = _alias(field)
        is_required = not is_loose and name not in defaulted and _is_required(field, view)
        if isinstance(alias, str) and (alias == name or not config.keys() & _BY_NAME):
            taken[alias] = is_required
        else:
            taken |= dict.fromkeys([name, *[alias] * isinstance(alias, str)], False)
        is_open |= not isinstance(alias, str) or "**" in options or _is_made_elsewhere(field)
    parameters = [a.Parameter("root")] * ("RootModel" in names)
    parameters += [
        a.Parameter(name, a.Passing.KEYWORD, taken[name]) for name in taken if name != "root" or not parameters
    ]
    parameters += [a.Parameter("data", a.Passing.KEYWORDS)] * is_open
    return a.Signature(tuple(parameters), a.known(replace(view.instance, exact=True)), view.scope)


def _is_model_field(owner: a.ClassView, declaration: a.Declaration) -> bool:
    return _is_field(declaration) and a.is_of(owner.instance, *MODELS)


def _is_made_elsewhere(field: a.Declaration) -> bool:
    """Tell whether a function of the project's own may give the field a default or an alias."""
    written = [*(field.annotation.metadata if field.annotation else ()), field.value]
    calls = (each for each in written if each and each.is_call)
    return any(not call.path.startswith((*_UNDERSTOOD, "annotated_types.", "builtins.")) for call in calls)


def _is_required(field: a.Declaration, view: a.ClassView) -> bool:
    calls = _field_calls(field)
    defaults = [call.argument("default", 0) for call in calls] + [field.value] * (field.value not in calls)
    if _field_options(field).keys() & {"default_factory", "**"} or _is_made_elsewhere(field):
        return False
    if given := [*filter(None, defaults)]:
        return all(each.is_ellipsis for each in given)
    if not _is_version_1(view):
        return True
    # There, a field that may be None has that as its default.
    allowed = a.arms(field.annotation.as_type()) if field.annotation else ()
    return all(isinstance(arm, a.Instance) and arm.cls.name not in ("NoneType", "object") for arm in allowed)


def _is_version_1(view: a.ClassView) -> bool:
    base = next(each for each in view.lineage if each.path in MODELS)
    return not base.defines("model_dump")
