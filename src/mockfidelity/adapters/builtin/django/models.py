"""What a model has: its fields' values, and all that Django derives from them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm, reshaping
from mockfidelity.adapters.builtin.django import fields, queries

_UNDERSTOOD = ("django.",)
_ERRORS = {"DoesNotExist": "ObjectDoesNotExist", "MultipleObjectsReturned": "MultipleObjectsReturned"}
_ADDING = ("annotate", "alias", "extra", "raw", "Prefetch", "GenericPrefetch", "values", "add_annotation", "add_extra")


def member(api: a.Api, holder: a.Real, model: a.Instance, name: str) -> a.Lookup:
    if field := fields.named(api, model, name):
        descriptor = a.known(orm.dynamic(f"on the class, {name} is a descriptor"))
        return field.written.member(holder, partial(_value, api, field, model) if holder == model else descriptor)
    written = orm.declaration(fields.lineage(api, model), name)
    if (
        written
        and written.value
        and written.value.is_call
        and a.is_of(manager := written.value.real(), queries.MANAGER)
    ):
        return written.member(holder, a.known(orm.configured(manager, model=a.Instance(model.cls))))
    if name in ("objects", "_default_manager") and written is None:
        return orm.derived(holder, name, partial(queries.default_manager, api, model))
    if name in _ERRORS:
        return orm.derived(holder, name, partial(api.resolve, f"django.core.exceptions.{_ERRORS[name]}"))
    found = a.declared(api, holder, name, _UNDERSTOOD)
    if not isinstance(found, a.Absent) or name.startswith("__"):
        return _unconfirmed(found)
    return _derived(api, holder, model, name) or _undeclared(api, found, model)


def _value(api: a.Api, field: fields.ModelField, model: a.Instance) -> a.Real:
    if field.is_foreign_key:
        return field.target(model)
    if a.is_of(field.kind, "django.db.models.fields.related.ManyToManyField"):
        return queries.related_manager(api, field.target(model), is_many_to_many=True)
    if field.kind.cls.path == "django.db.models.fields.json.JSONField" and "decoder" not in field.call.keywords:
        return a.Data()
    return (
        api.instance(field.plain_type) if field.plain_type else orm.dynamic(f"its field decides what {field.name} is")
    )


def is_key(api: a.Api, model: a.Instance, name: str) -> bool:
    """Tell whether Django makes a column of this name: the primary key, or the one behind a relation."""
    if name == "pk" or (
        name.endswith("_id") and (field := fields.named(api, model, name[:-3])) and field.is_foreign_key
    ):
        return True
    if name == "_order":
        return bool(a.mentions(api, "order_with_respect_to"))
    if name == "id":
        return not any(field.call.options.get("primary_key") is True for field in fields.every(api, model))
    return any(name.removesuffix("_id") == f"{each.name.lower()}_ptr" for each in fields.lineage(api, model)[1:])


def _derived(api: a.Api, holder: a.Real, model: a.Instance, name: str) -> a.Member | None:
    if is_key(api, model, name) or name[0] == "_" or name == "NotUpdated":
        return orm.derived(holder, name)
    shown = fields.named(api, model, name[4:-8]) if name.startswith("get_") and name.endswith("_display") else None
    # A field's own class, or its third argument onward, may also give it choices.
    if shown and (shown.call.keywords.keys() & {"choices", "**"} or not shown.kind.cls.path.startswith("django.")):
        label = a.Signature((), a.known(orm.dynamic("a label may be lazy text, or the value itself")), enforced=True)
        routine = a.known(a.Routine(f"{model.cls.path}.{name}", label))
        return shown.written.member(holder, routine if holder == model else a.known(a.ANY), name, a.MemberKind.METHOD)
    if _steps_through_rows(api, model, name):
        return orm.derived(holder, name)
    reverses = [each for each in fields.reverses(api, model) if each.is_reached_by(name)]
    if not reverses or all(each.accessor == "*" for each in reverses) or holder != model:
        return orm.derived(holder, name) if reverses else None
    values = [
        each.source if each.is_single else queries.related_manager(api, each.source, each.is_many_to_many)
        for each in reverses
    ]
    return orm.derived(holder, name, a.known(a.union(values)))


def _steps_through_rows(api: a.Api, model: a.Instance, name: str) -> bool:
    if name.startswith(("get_next_by_", "get_previous_by_")):
        return fields.named(api, model, name.partition("_by_")[2]) is not None
    is_ordering = name.startswith(("get_", "set_")) and name.endswith("_order")
    return is_ordering and bool(a.mentions(api, "order_with_respect_to"))


def _undeclared(api: a.Api, absent: a.Absent, model: a.Instance) -> a.Lookup:
    if doubt := openness(api, model, absent.name) or annotation(api, absent.name):
        return doubt
    if fields.is_related_name(api, absent.name):
        return orm.dynamic(f"some relation is called {absent.name}")
    return _of_user(api, absent) if a.is_of(model, fields.USER) else orm.missing(api, absent)


def _of_user(api: a.Api, absent: a.Absent) -> a.Lookup:
    """Other libraries' authentication backends and middleware put attributes on users."""
    if any("user" in target.holder.name for target in a.assignments(api, absent.name, also="django")):
        return a.Unknown(f"other code sets {absent.name} on users", code=a.Reason.SET_ELSEWHERE)
    return orm.missing(api, absent)


def of_anonymous_user(api: a.Api, holder: a.Real, name: str) -> a.Lookup:
    found = a.declared(api, holder, name)
    return _of_user(api, found) if isinstance(found, a.Absent) else _unconfirmed(found)


def _unconfirmed(found: a.Lookup) -> a.Lookup:
    """No app's models can be imported without the site's settings, so their source has the last word."""
    is_of_app = isinstance(found, a.Member) and found.scope and found.scope.path.startswith("django.contrib.")
    return replace(found, node=None) if is_of_app and isinstance(found, a.Member) else found


def openness(api: a.Api, model: a.Instance, name: str) -> a.Unknown | None:
    """Say why a model may have a field or an attribute of some name, though its source does not show one."""
    view = a.ClassView.of(api, model.cls)
    is_base = view.path == fields.MODEL or fields.meta(view, "abstract") not in (None, False)
    # Only the site's settings tell which apps point to its users.
    is_closed = fields.has_settings(api) if view.derives_from(fields.USER) else view.is_project
    if is_base or not is_closed or _is_swapped_in(api, view):
        return a.Unknown(f"other apps may build on {view.name}", code=a.Reason.OPEN_TYPE)
    lineage = fields.lineage(api, model)
    libraries = sorted({"django", *(reshaping.package_of(each.path) for each in reshaping.foreign(lineage))})
    reason = (
        view.reshaped(*_UNDERSTOOD)
        or queries.patching_app(api)
        or reshaping.by_attribute(lineage, _UNDERSTOOD, ("contribute_to_class", "__set_name__"))
        or _hidden_field(lineage)
        or _foreign_manager(api, model, lineage)
        or reshaping.by_library_call(api, lineage, (*_UNDERSTOOD, "rest_framework."))
        or reshaping.by_name(api, model, name, "setattr", (0, 1))
    )
    for also in libraries:
        reason = (
            reason
            or _prepared_by(api, view, also)
            or reshaping.by_name(api, model, name, "add_to_class", (-1, 0), also)
            or reshaping.by_name(api, model, name, "contribute_to_class", (0, 1), also)
        )
    return orm.dynamic(reason) if reason else None


def _is_swapped_in(api: a.Api, view: a.ClassView) -> bool:
    """A setting such as `COMMENTS_MODEL = "shop.Review"` lets another app's relations point to a model."""
    for label in a.mentions(api, view.name):
        is_label = label.is_text and label.constant.partition(".")[2] == view.name
        is_setting = label.frame.scope.parent is None and not any(outer.is_call for outer in label.enclosing)
        if is_label and is_setting:
            return not view.derives_from(fields.USER)
    return False


def _hidden_field(lineage: list[a.ClassView]) -> str:
    """A function that makes a field hides its options."""
    for view in lineage:
        for written in view.attributes:
            call = written.value
            is_made = call and call.is_call and not isinstance(call.head.real(), a.ClassObject)
            if call and is_made and any(a.is_of(arm, "django.db.models.fields.Field") for arm in a.arms(call.real())):
                return f"a function makes the field {view.name}.{written.name}"
    return ""


def _foreign_manager(api: a.Api, model: a.Instance, lineage: list[a.ClassView]) -> str:
    """Another library's manager or query set may annotate every row."""
    calls = (d.value for view in lineage for d in view.attributes if d.value and d.value.is_call)
    for manager in (call.real() for call in calls if not call.path.startswith("django.db.models.fields.")):
        if not a.is_of(manager, queries.MANAGER):
            continue
        for made in (manager, *a.solid(api.result(api.attribute(manager, "get_queryset"), a.Arguments()))):
            ancestors = a.ClassView.of(api, made.cls).lineage if isinstance(made, a.Instance) else []
            if others := reshaping.foreign([each for each in ancestors if not each.path.startswith(_UNDERSTOOD)]):
                return f"{others[0].name} may annotate the rows of {model.cls.name}"
    return ""


def _prepared_by(api: a.Api, model: a.ClassView, also: str) -> str:
    """Name a receiver of `class_prepared`, which is handed every model. Most first ask if it is of their own kind."""
    for signal in a.mentions(api, "class_prepared", also):
        if signal.module.startswith(_UNDERSTOOD) or signal.name != "class_prepared":
            continue
        call = next((each for each in signal.enclosing if each.is_call), None)
        if call is None or "sender" in call.keywords:
            # It is only imported here, or a field connects it for its own model.
            continue
        if not all(kinds and not model.derives_from(*kinds) for kinds in _kinds_served(api, call)):
            return f"{signal.module} may add to each model as it is prepared"
    return ""


def _kinds_served(api: a.Api, connection: a.Expression) -> Iterator[list[str]]:
    """Yield the classes that each receiver tests for with `issubclass`."""
    if connection.name == "connect" and connection.items:
        receivers = [arm.scope if isinstance(arm, a.Function) else None for arm in a.arms(connection.items[0].real())]
    else:
        # `@receiver(class_prepared)`
        decorated = (each for each in connection.frame.scope.index.nested if connection.node in each.decorator_list)
        receivers = [*map(connection.frame.scope.child, decorated)] or [None]
    for scope in receivers:
        tests = a.FunctionView(api, scope).calls("issubclass") if scope else []
        kinds = [kind.path for test in tests for second in test.items[1:2] for kind in second.items or [second]]
        yield kinds if all(kinds) else []


def annotation(api: a.Api, name: str) -> a.Unknown | None:
    """A query may give each row more attributes, as `annotate(total=...)` and `Prefetch(to_attr="recent")` do."""
    calls = [each.call for word in _ADDING for each in a.mentions(api, word) if each.call]
    # With these, the name may be in any string.
    is_indirect = any(
        call.name in ("raw", "extra", "add_annotation", "add_extra") or call.options.get("to_attr") is ...
        for call in calls
    )
    is_named = is_indirect and any(each.is_text for each in a.mentions(api, name))
    is_named |= any(call.keywords.keys() & {name, "**"} or call.options.get("to_attr") == name for call in calls)
    is_named |= any(item.constant == name for call in calls if "Prefetch" in call.name for item in call.items[2:])
    # `annotate(Count("line"))` is called `line__count`.
    is_named |= any(item.name.lower() in name.split("__")[1:] for call in calls for item in call.items)
    return a.Unknown(f"a query may annotate rows with {name}", code=a.Reason.SET_ELSEWHERE) if is_named else None
