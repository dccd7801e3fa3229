"""`settings` and `cache`, the two proxies behind which a site's configuration stands."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin import orm
from mockfidelity.adapters.builtin.django import fields

_CHOSEN = orm.dynamic("the site's settings choose the cache's backend")


def member(api: a.Api, question: a.MemberQuestion) -> a.Lookup | None:
    holder, name = question.holder, question.name
    if name == "cache" and holder == a.ModuleObject("django.core.cache"):
        found = question.default()
        return replace(found, value=lambda: _cache(api)) if isinstance(found, a.Member) else found
    if name.isupper() and a.is_of(holder, "django.conf.LazySettings"):
        return _setting(api, holder, name)
    return None


def _cache(api: a.Api) -> a.Real:
    if not fields.has_settings(api):
        return _CHOSEN
    backends = []
    for mention in a.mentions(api, "CACHES"):
        default = mention.assigned and mention.assigned.followed.argument("default")
        backend = default and default.followed.argument("BACKEND")
        path = backend.constant if backend else None
        backends.append(api.instance(path, exact=True) if isinstance(path, str) else _CHOSEN)
    return a.union(backends or [api.instance("django.core.cache.backends.locmem.LocMemCache", exact=True)])


def _setting(api: a.Api, holder: a.Real, name: str) -> a.Lookup | None:
    written = a.mentions(api, name)
    is_default = isinstance(api.member(a.ModuleObject("django.conf.global_settings"), name), a.Member)
    if is_default or any(each.assigned for each in written):
        return orm.derived(holder, name, a.known(orm.dynamic("a setting's value differs from site to site")))
    # Where it is named in a string or imported, production probes for it, or loads it in some other way.
    is_only_read = all(each.holder != each for each in written)
    if not is_only_read or not fields.has_settings(api) or a.assignments(api, name, also="django"):
        return None
    return a.Absent(holder, name, certain=True, doubt="settings may also come from outside the project")
