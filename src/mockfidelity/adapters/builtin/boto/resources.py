"""boto3's resources and their collections, from its resource models. The setting `kind` names the resource."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin.boto import clients
from mockfidelity.adapters.builtin.boto.service import AwsOperation, AwsService, added_method, survey

ROLES = ("resource", "collection", "meta")
_GENERATED = a.Unknown("boto3 generates it at run time", code=a.Reason.DYNAMIC)


def resource_of(api: a.Api, service: AwsService, kind: str = "") -> a.Real:
    described = survey(api, "resources", service.name)
    if isinstance(described, a.Unknown):
        return described
    if kind not in described:
        return _GENERATED
    path = f"boto3.{service.name}.{kind or 'ServiceResource'}"
    return _made(api, "boto3.resources.base.ServiceResource", service, role="resource", kind=kind, path=path)


def _made(api: a.Api, base: str, service: AwsService, **settings: Any) -> a.Real:
    made = api.instance(base, exact=True)
    return made.with_settings(service=service, **settings) if isinstance(made, a.Instance) else made


def _facts(api: a.Api, service: AwsService, kind: str) -> dict[str, Any]:
    return dict(survey(api, "resources", service.name)[kind])


def names(api: a.Api, holder: a.Instance) -> list[str] | None:
    is_resource = holder.setting("role") == "resource"
    return list(_facts(api, holder.setting("service"), holder.setting("kind"))["names"]) if is_resource else None


def member(api: a.Api, holder: a.Instance, name: str) -> a.Lookup | None:
    service: AwsService = holder.setting("service")
    if holder.setting("role") == "meta":
        return _value(holder, name, partial(clients.client_of, api, service)) if name == "client" else None
    facts = _facts(api, service, holder.setting("kind"))
    found = (_of_resource if holder.setting("role") == "resource" else _of_collection)(api, holder, name, facts)
    if found is None and isinstance(found := a.declared(api, holder, name, ("boto3.",)), a.Absent):
        is_extended = a.mentions(api, "creating-resource-class")
        return _GENERATED if is_extended else a.Absent(holder, name, certain=True)
    return found


def _value(holder: a.Instance, name: str, value: Callable[[], a.Real]) -> a.Member:
    return a.Member(holder, name, a.MemberKind.PROPERTY, value, holder.cls.scope)


def _method(holder: a.Instance, name: str, taken: tuple[a.Parameter, ...], gives: Callable[[], a.Real]) -> a.Member:
    routine = a.Routine(f"{holder.setting('path')}.{name}", a.Signature(taken, gives, enforced=True))
    return a.Member(holder, name, a.MemberKind.METHOD, a.known(routine), holder.cls.scope)


def _one_or_many(api: a.Api, service: AwsService, kind: str, many: bool) -> a.Real:
    made = resource_of(api, service, kind)
    return api.builtin("list", made, exact=True) if many else made


def _of_resource(api: a.Api, holder: a.Instance, name: str, facts: dict[str, Any]) -> a.Lookup | None:
    service: AwsService = holder.setting("service")
    if name in facts["added"]:
        return added_method(api, holder, name, facts["added"][name])
    if name in facts["identifiers"]:
        return _value(holder, name, a.known(a.Unknown("it is given when the resource is made", code=a.Reason.UNBOUND)))
    if action := facts["actions"].get(name):
        gives = partial(_one_or_many, api, service, action["makes"], action["many"])
        reply = gives if action["makes"] else partial(service.reply, api, action["operation"])
        signature = a.Signature(service.parameters(api, action["operation"], action["filled"]), reply, enforced=True)
        routine = AwsOperation(f"{holder.setting('path')}.{name}", signature, service, action["operation"])
        return a.Member(holder, name, a.MemberKind.METHOD, a.known(routine), holder.cls.scope)
    if name in facts["links"]:
        kind, inherited = facts["links"][name]
        taken = tuple(
            a.Parameter(each, required=True) for each in _facts(api, service, kind)["identifiers"][inherited:]
        )
        return _method(holder, name, taken, partial(resource_of, api, service, kind))
    if name in facts["references"]:
        return _value(holder, name, partial(_one_or_many, api, service, *facts["references"][name]))
    if name in facts["collections"]:
        manager = _collection(api, holder, "CollectionManager", name, f"{holder.setting('path')}.{name}")
        return _value(holder, name, a.known(manager))
    if name in facts["attributes"]:
        decoded = [pair for operation in service.facts["operations"].values() for pair in operation["decoded"]]
        return _value(holder, name, service.fields(api, facts["shape"], decoded)[facts["attributes"][name]].value)
    if name == "meta":
        return _value(holder, name, partial(_made, api, "boto3.resources.base.ResourceMeta", service, role="meta"))
    # What is left are `load`, the waiters and the like.
    return a.Member(holder, name, a.MemberKind.ATTRIBUTE, a.known(_GENERATED)) if name in facts["names"] else None


def _collection(api: a.Api, holder: a.Instance, cls: str, name: str, path: str) -> a.Real:
    settings = {"role": "collection", "kind": holder.setting("kind"), "collection": name, "path": path}
    return _made(api, f"boto3.resources.collection.{cls}", holder.setting("service"), **settings)


def _of_collection(api: a.Api, holder: a.Instance, name: str, facts: dict[str, Any]) -> a.Lookup | None:
    service: AwsService = holder.setting("service")
    listing = facts["collections"][holder.setting("collection")]
    narrowed = partial(
        _collection, api, holder, "ResourceCollection", holder.setting("collection"), holder.setting("path")
    )
    match name:
        case "all":
            return _method(holder, name, (), narrowed)
        case "limit" | "page_size":
            return _method(holder, name, (a.Parameter("count", required=True),), narrowed)
        case "filter":
            # A later `filter` may supply what this one leaves out.
            taken = service.parameters(api, listing["operation"], listing["filled"])
            optional = (a.Parameter(each.name, each.passing, False, each.accepts) for each in taken)
            paging = (a.Parameter(each, a.Passing.KEYWORD) for each in ("limit", "page_size"))
            return _method(holder, name, (*optional, *paging), narrowed)
        case "__iter__" if holder.cls.name == "ResourceCollection":
            item = partial(resource_of, api, service, listing["makes"])
            return _method(holder, name, (), lambda: api.builtin("typing.Generator", item(), exact=True))
    return a.Member(holder, name, a.MemberKind.ATTRIBUTE, a.known(_GENERATED)) if name in listing["batch"] else None
