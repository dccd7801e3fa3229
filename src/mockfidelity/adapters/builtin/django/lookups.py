"""The keywords that a model's constructor and its queries take, such as `customer__name__startswith`."""

from __future__ import annotations

from functools import partial

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm
from mockfidelity.adapters.builtin.django import fields, models, queries

_ANYTHING = (a.Parameter("_positional", a.Passing.REST),)
_DEFAULTS = (a.Parameter("defaults"), a.Parameter("create_defaults"))
# Each method that takes lookups, with its other parameters.
_FILTERS: dict[str, tuple[a.Parameter, ...]] = {"filter": _ANYTHING, "exclude": _ANYTHING, "get": _ANYTHING}
_FILTERS |= {"get_or_create": _DEFAULTS[:1], "update_or_create": _DEFAULTS}


def accepted(api: a.Api, question: a.CallQuestion) -> a.Signature | a.Unknown | None:
    callee, arguments = question.callee, question.arguments
    owner, _, method = question.path.rpartition(".")
    subject: a.Real
    if isinstance(callee, a.ClassObject) and a.is_of(callee.of, fields.MODEL):
        subject, method = callee, "__init__"
        if not getattr(callee.of, "exact", False):
            return None
    elif question.path in queries.SHORTCUTS and arguments.positional:
        subject, method = arguments.positional[0].real(), "get"
    elif owner == queries.QUERY_SET and isinstance(callee, a.Function) and callee.receiver:
        subject, method = callee.receiver, method.removeprefix("a")
    else:
        return None
    model = queries.model_of(subject)
    if model is None or method not in (*_FILTERS, "__init__", "create", "update"):
        return None
    offered = [field.name for field in fields.every(api, model)]
    own: tuple[a.Parameter, ...] = (subject.setting("own_keywords") or ()) if isinstance(subject, a.Instance) else ()
    if method in _FILTERS:
        return orm.keywords(arguments, partial(_is_filter, api, model), offered, (*_FILTERS[method], *own))
    if any(each.defines("__init__") for each in fields.lineage(api, model)) or a.mentions(api, "pre_init"):
        return orm.dynamic(f"{model.cls.name} has a constructor of its own, or a receiver of pre_init")
    return orm.keywords(
        arguments, partial(_is_settable, api, model), offered, _ANYTHING if method == "__init__" else own
    )


def _is_settable(api: a.Api, model: a.Instance, name: str) -> bool | a.Unknown:
    """Besides its fields, a model takes its properties."""
    found = api.member(model, name)
    if isinstance(found, a.Absent) and not found.certain:
        return a.Unknown(f"other code may set {name}", code=a.Reason.SET_ELSEWHERE)
    return found if isinstance(found, a.Unknown) else isinstance(found, a.Member)


def _is_filter(api: a.Api, model: a.Instance, keyword: str) -> bool | a.Unknown:
    found = _is_lookup(api, model, keyword)
    return found or models.annotation(api, keyword.partition("__")[0]) or models.annotation(api, keyword) or False


def _is_lookup(api: a.Api, model: a.Instance, keyword: str, follows_relation: bool = False) -> bool | a.Unknown:
    name, _, rest = keyword.partition("__")
    field = fields.named(api, model, name)
    if field and not field.is_relation:
        # JSON, arrays and other libraries' fields take keys and indexes here.
        return not rest or not field.plain_type or all(_is_registered(api, each) for each in rest.split("__"))
    if models.is_key(api, model, name):
        return True
    targets = (
        [field.target(model)] if field else [r.source for r in fields.reverses(api, model) if r.is_queried_by(name)]
    )
    if targets:
        onward = [_onward(api, arm, rest) for arm in a.arms(a.union(targets))]
        return True in onward or next((answer for answer in onward if answer is not False), False)
    if follows_relation and _is_registered(api, name):
        return True
    return models.openness(api, model, name) or _related_name(api, name) or False


def _onward(api: a.Api, target: a.Real, rest: str) -> bool | a.Unknown:
    if not rest:
        return True
    if isinstance(target, a.Instance):
        return _is_lookup(api, target, rest, follows_relation=True)
    return target if isinstance(target, a.Unknown) else a.ANY


def _related_name(api: a.Api, name: str) -> a.Unknown | None:
    return orm.dynamic(f"some relation is called {name}") if fields.is_related_name(api, name) else None


def _is_registered(api: a.Api, name: str) -> bool:
    """Tell whether Django, another library or production defines a lookup or a transform of this name."""
    near = a.classes_near(api, f'lookup_name = "{name}"', f"lookup_name = '{name}'", also="django")
    written = (view.attribute("lookup_name") for view in near)
    is_defined = any(each and each.value and each.value.constant == name for each in written)
    return is_defined or bool(a.mentions(api, "register_lookup"))
