"""What a model has: its fields' values, and all that Django derives from them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm
from mockfidelity.adapters.builtin.django import fields, queries

_UNDERSTOOD = ("django.",)
_ERRORS = {"DoesNotExist": "ObjectDoesNotExist", "MultipleObjectsReturned": "MultipleObjectsReturned"}
_ADDING = ("annotate", "alias", "extra", "raw", "Prefetch", "GenericPrefetch")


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
        return queries.related_manager(api, field.target(model))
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
    values = [each.source if each.is_single else queries.related_manager(api, each.source) for each in reverses]
    return orm.derived(holder, name, a.known(a.union(values)))


def _steps_through_rows(api: a.Api, model: a.Instance, name: str) -> bool:
    if name.startswith(("get_next_by_", "get_previous_by_")):
        return fields.named(api, model, name.partition("_by_")[2]) is not None
    is_ordering = name.startswith(("get_", "set_")) and name.endswith("_order")
    return is_ordering and bool(a.mentions(api, "order_with_respect_to"))


def _undeclared(api: a.Api, absent: a.Absent, model: a.Instance) -> a.Lookup:
    if doubt := openness(api, model) or annotation(api, absent.name):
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


def openness(api: a.Api, model: a.Instance) -> a.Unknown | None:
    """Say why a model may have fields or attributes that its source does not show."""
    view = a.ClassView.of(api, model.cls)
    is_base = view.path == fields.MODEL or fields.meta(view, "abstract") is not None
    # Only the site's settings tell which apps point to its users.
    is_closed = fields.has_settings(api) if view.derives_from(fields.USER) else view.is_project
    if is_base or not is_closed:
        return a.Unknown(f"other apps may build on {view.name}", code=a.Reason.OPEN_TYPE)
    if reason := view.reshaped(*_UNDERSTOOD) or queries.patching_app(api):
        return orm.dynamic(reason)
    if any(a.mentions(api, word) for word in ("add_to_class", "contribute_to_class")):
        return a.Unknown("production adds to its models at run time", code=a.Reason.SET_ELSEWHERE)
    for written in (d for each in fields.lineage(api, model) for d in each.attributes):
        if written.value and written.value.is_call and _may_contribute(api, written.value):
            return orm.dynamic(f"{view.name}.{written.name} may add attributes to its model")
    return None


def _may_contribute(api: a.Api, call: a.Expression) -> bool:
    """Django hands the model to each of its attributes that has `contribute_to_class`."""
    for made in a.arms(call.real()):
        if isinstance(made, a.Unknown) and not call.path.startswith(("django.", "builtins.")):
            return True
        lineage = a.ClassView.of(api, made.cls).lineage if isinstance(made, a.Instance) else []
        foreign = (each for each in lineage if not each.path.startswith(_UNDERSTOOD))
        if any(each.defines("contribute_to_class") or None in each.instance.cls.bases for each in foreign):
            return True
        # A function that makes a field hides its options.
        if a.is_of(made, "django.db.models.fields.Field") and not isinstance(call.head.real(), a.ClassObject):
            return True
    return False


def annotation(api: a.Api, name: str) -> a.Unknown | None:
    """A query may give each row more attributes, as `annotate(total=...)` and `Prefetch(to_attr="recent")` do."""
    mentioned = (each for word in _ADDING for each in a.mentions(api, word))
    calls = [each.parent for each in mentioned if each.parent.is_call and each.parent.head == each]
    # With these, the name may be in any string.
    is_indirect = any(call.name in ("raw", "extra") or call.options.get("to_attr") is ... for call in calls)
    is_named = is_indirect and any(each.is_text for each in a.mentions(api, name))
    is_named |= any(call.keywords.keys() & {name, "**"} or call.options.get("to_attr") == name for call in calls)
    # `annotate(Count("line"))` is called `line__count`.
    is_named |= any(item.name.lower() in name.split("__")[1:] for call in calls for item in call.items)
    return a.Unknown(f"a query may annotate rows with {name}", code=a.Reason.SET_ELSEWHERE) if is_named else None
