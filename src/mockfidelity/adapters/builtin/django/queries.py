"""Managers and query sets. The setting `model` says what they hold, and `is_raw` that they give dicts or tuples."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm
from mockfidelity.adapters.builtin.django import fields

MANAGER = "django.db.models.manager.BaseManager"
QUERY_SET = "django.db.models.query.QuerySet"
SHORTCUTS = tuple(f"django.shortcuts.{prefix}get_{what}_or_404" for prefix in ("", "a") for what in ("object", "list"))
_CHAINING = {"all", "none", "filter", "exclude", "order_by", "reverse", "distinct", "using", "defer", "only", "extra"}
_CHAINING |= {"annotate", "alias", "select_related", "prefetch_related", "select_for_update", "complex_filter"}
_CHAINING |= {"union", "intersection", "difference", "__and__", "__or__", "__xor__"}
_RESHAPING = {"values", "values_list", "dates", "datetimes"}
_ONE_ROW = {"get", "first", "last", "earliest", "latest"}
_PLAIN = {"count": "int", "update": "int", "bulk_update": "int", "exists": "bool", "contains": "bool", "explain": "str"}
_PLAIN |= {"aggregate": "dict", "in_bulk": "dict", "delete": "tuple"}
# Django defines the class of a relation's manager in a function, as a subclass of the model's own manager.
_MANY_TO_MANY, _REVERSE = "ManyRelatedManager", "RelatedManager"
# Once installed, these add to every model or query set.
_PATCHING_APPS = ("cacheops", "modeltranslation", "computedfields", "django_hstore")
_ANY_ROW = a.Unknown("what the query set holds is not known", code=a.Reason.NOT_FOLLOWED)


def patching_app(api: a.Api) -> str:
    return next((f"{app} adds to models and query sets" for app in _PATCHING_APPS if a.mentions(api, app)), "")


def default_manager(api: a.Api, model: a.Instance) -> a.Real:
    lineage = fields.lineage(api, model)
    if any(fields.meta(each, "default_manager_name") for each in lineage) or not lineage:
        return orm.dynamic(f"{model.cls.name} chooses its default manager")
    if reason := lineage[0].reshaped("django."):
        return orm.dynamic(reason)
    calls = (d.value for each in lineage for d in each.attributes if d.value and d.value.is_call)
    for made in (
        call.real() for call in calls if not call.path.startswith(("django.db.models.fields.", "django.utils."))
    ):
        if isinstance(made, a.Unknown) or a.is_of(made, MANAGER):
            return orm.configured(made, model=a.Instance(model.cls))
    # An heir may declare a manager of its own.
    is_final = model.exact or not fields.meta(lineage[0], "abstract")
    return orm.configured(api.instance("django.db.models.manager.Manager", exact=is_final), model=a.Instance(model.cls))


def as_manager(api: a.Api, holder: a.Real, query_set: a.Real) -> a.Member:
    manager = orm.configured(api.instance("django.db.models.manager.Manager", exact=True), query_set=query_set)
    routine = a.Routine(f"{QUERY_SET}.as_manager", a.Signature((), a.known(manager)))
    return orm.derived(holder, "as_manager", a.known(routine))


def related_manager(api: a.Api, target: a.Real, is_many_to_many: bool) -> a.Real:
    manager = a.each(target, lambda arm: default_manager(api, arm) if isinstance(arm, a.Instance) else a.ANY)
    return orm.configured(manager, relation=_MANY_TO_MANY if is_many_to_many else _REVERSE)


def member(api: a.Api, holder: a.Instance, name: str) -> a.Lookup:
    found = a.declared(api, holder, name, ("django.",))
    if not isinstance(found, a.Absent):
        return found
    if reason := patching_app(api):
        return orm.dynamic(reason)
    if not a.is_of(holder, MANAGER):
        return _missing(api, found)
    relations = _relation_classes(api, holder)
    proxied = _proxied(api, holder, found)
    if isinstance(proxied, a.Member):
        return _with_own_keywords(proxied, relations) if holder.setting("relation") else proxied
    is_of_relation = any(view.defines(name) or view.instance.cls.stores(name) for view in relations)
    if is_of_relation or (name.startswith("_") and not name.endswith("__")):
        return orm.derived(holder, name)
    return proxied


def _relation_classes(api: a.Api, manager: a.Instance) -> list[a.ClassView]:
    """Return Django's own classes for the relation that a manager is of. That of an unknown model may be of any."""
    if manager.setting("model") and not manager.setting("relation"):
        return []
    names = [manager.setting("relation")] if manager.setting("relation") else [_MANY_TO_MANY, _REVERSE]
    near = a.classes_near(api, f"class {_MANY_TO_MANY}(", also="django")
    return [view for view in near if view.name in names and view.path.startswith("django.")]


def _with_own_keywords(method: a.Member, relations: list[a.ClassView]) -> a.Member:
    """A relation's `create` takes keywords such as `through_defaults`, and hands the rest to the query set's."""
    overrides = (each for view in relations for each in view.methods if each.name == method.name)
    names = [name for each in overrides for name, written in each.parameters.items() if written.value]
    own = tuple(a.Parameter(name, a.Passing.KEYWORD) for name in names)

    def told(function: a.Real) -> a.Real:
        if not isinstance(function, a.Function) or function.receiver is None:
            return function
        return replace(function, receiver=orm.configured(function.receiver, own_keywords=own))

    return replace(method, value=lambda: a.each(method.value(), told)) if own else method


def _proxied(api: a.Api, holder: a.Instance, found: a.Absent) -> a.Lookup:
    name = found.name
    if name.startswith("__") or name == "delete":
        return found
    # A manager is given its query set's methods as its class is made.
    made = api.result(api.attribute(holder, "get_queryset"), a.Arguments())
    answers = [api.member(arm, name) if a.is_of(arm, QUERY_SET) else _ANY_ROW for arm in a.arms(made)]
    for answer in answers:
        if isinstance(answer, a.Member):
            return replace(answer, holder=holder)
    plain = api.member(api.instance(QUERY_SET), name)
    if isinstance(plain, a.Member):
        return replace(plain, holder=holder)
    return next((answer for answer in answers if isinstance(answer, a.Unknown)), None) or _missing(api, found)


def proxied_names(api: a.Api, manager: a.Real) -> list[str]:
    made = a.arms(api.result(api.attribute(manager, "get_queryset"), a.Arguments()))
    views = (view for arm in made if isinstance(arm, a.Instance) for view in a.ClassView.of(api, arm.cls).lineage)
    return [
        method.name for view in views for method in view.methods if method.name[0] != "_" and method.name != "delete"
    ]


def _missing(api: a.Api, absent: a.Absent) -> a.Lookup:
    """Django's own source assigns most names on some object or other, so weigh only what looks like a query set."""
    names = (target.holder.name.lower() for target in a.assignments(api, absent.name, also="django"))
    alike = ("queryset", "qs", *["manager"] * a.is_of(absent.holder, MANAGER))
    if any(name.endswith(alike) for name in names):
        return a.Unknown(f"other code sets {absent.name} on query sets", code=a.Reason.SET_ELSEWHERE)
    return orm.missing(api, absent)


def _query_set(api: a.Api, manager: a.Instance) -> a.Real:
    """Return what Django's own `get_queryset` makes for a manager."""
    chosen = manager.setting("query_set")
    for view in a.ClassView.of(api, manager.cls).lineage:
        if chosen or view.path.startswith("django.db."):
            break
        written = view.attribute("_queryset_class")
        chosen = written and written.value and api.as_type(written.value.real())
        bases = (api.as_type(base.real()) for base in view.bases)
        chosen = chosen or next(
            (b.setting("query_set") for b in bases if isinstance(b, a.Instance) and b.settings), None
        )
    # The manager of an unknown model may be of any class.
    made = chosen or api.instance(QUERY_SET, exact=bool(manager.setting("model")))
    return orm.configured(made, model=manager.setting("model"))


def model_of(given: a.Real) -> a.Instance | None:
    """Return the model whose rows a model class, a manager or a query set gives."""
    if isinstance(given, a.ClassObject) and isinstance(given.of, a.Instance) and a.is_of(given.of, fields.MODEL):
        return a.Instance(given.of.cls)
    model: a.Instance | None = given.setting("model") if isinstance(given, a.Instance) else None
    return model if a.is_of(given, MANAGER, QUERY_SET) else None


def result(api: a.Api, question: a.ResultQuestion) -> a.Real | None:
    owner, _, method = question.path.rpartition(".")
    receiver = question.callee.receiver if isinstance(question.callee, a.Function) else None
    first = next(iter(question.arguments.positional), None)
    if question.path in SHORTCUTS and first:
        rows = a.each(
            first.real(), lambda given: _row(given) if a.is_of(given, QUERY_SET) else model_of(given) or _ANY_ROW
        )
        found = api.builtin("list", rows) if "list" in method else rows
        return api.coroutine(found) if method.startswith("aget") else found
    if question.path == f"{MANAGER}.from_queryset" and first and isinstance(receiver, a.ClassObject):
        return a.ClassObject(orm.configured(receiver.of, query_set=api.as_type(first.real())))
    if not isinstance(receiver, a.Instance):
        return None
    if owner == MANAGER and method == "get_queryset":
        return _query_set(api, receiver)
    if owner == MANAGER and method in ("all", "db_manager"):
        return (
            receiver if method == "db_manager" else api.result(api.attribute(receiver, "get_queryset"), a.Arguments())
        )
    if owner != QUERY_SET:
        return None
    if method == "__getitem__" and first:
        return _item(api, receiver, first.real())
    awaited = _given_by(api, receiver, method[1:]) if method[0] == "a" and method != "aiterator" else None
    return _given_by(api, receiver, method) or (awaited and api.coroutine(awaited))


def _row(query_set: a.Real) -> a.Real:
    is_known = isinstance(query_set, a.Instance) and not query_set.setting("is_raw")
    model: a.Real | None = query_set.setting("model") if isinstance(query_set, a.Instance) and is_known else None
    return model or _ANY_ROW


def _item(api: a.Api, query_set: a.Instance, key: a.Real) -> a.Real:
    if a.is_of(key, "builtins.slice"):
        # One that has already run gives a list.
        return a.union([query_set, api.builtin("list", _row(query_set))])
    return _row(query_set) if a.is_of(key, "builtins.int") else _ANY_ROW


def _given_by(api: a.Api, query_set: a.Instance, method: str) -> a.Real | None:
    row = _row(query_set)
    if method in _CHAINING:
        return query_set
    if method in _RESHAPING:
        return query_set.with_settings(is_raw=True)
    if method in _ONE_ROW or method == "create":
        return a.union([row, *[api.none] * (method in ("first", "last"))])
    if method in ("get_or_create", "update_or_create"):
        items = (row, api.builtin("bool"))
        return replace(api.builtin("tuple", a.union(items), exact=True), items=items)
    if method in ("__iter__", "iterator"):
        return api.builtin("typing.Iterator", row)
    if method in ("__aiter__", "aiterator"):
        return api.builtin("typing.AsyncGenerator", row)
    if method == "bulk_create":
        return api.builtin("list", row)
    return api.builtin(_PLAIN[method], exact=True) if method in _PLAIN else None
