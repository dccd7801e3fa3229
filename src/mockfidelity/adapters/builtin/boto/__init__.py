"""boto3, botocore and aiobotocore, whose clients and resources are generated from service models."""

from __future__ import annotations

import re
from difflib import get_close_matches
from functools import cache

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin.boto import clients, resources
from mockfidelity.adapters.builtin.boto.service import AwsOperation, AwsService, service_named, survey

_CLIENTS = ("boto3.client", "boto3.session.Session.client", "botocore.session.Session.create_client")
_ASYNC_CLIENTS = ("aiobotocore.session.AioSession.create_client", "aioboto3.session.Session.client")
_RESOURCES = ("boto3.resource", "boto3.session.Session.resource")
_MIN_OPERATIONS = 2
_OF_ANY_CLIENT = frozenset({"meta", "exceptions", "get_paginator", "get_waiter", "can_paginate", "close"})
# A shell strips the quotes from boto3.client("s3"), and findings call that client botocore.client.S3.
_TYPED = re.compile(
    r"""(?:(?P<maker>(?i:boto3|botocore|aioboto3|aiobotocore))(?:\s*:\s*|\.client\(\s*["']?)"""
    r"""|botocore\.client\.(?!Base|Client)(?=[A-Z]))(?P<service>[\w-]+)(?:["']?\s*\))?(?P<rest>\..*)?"""
)


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> object:
    match question:
        case a.MemberQuestion(holder=a.Instance() as holder) if _is_ours(holder):
            return (resources if holder.setting("role") in resources.ROLES else clients).member(
                api, holder, question.name
            )
        case a.NamesQuestion(holder=a.Instance() as holder) if _is_ours(holder):
            return resources.names(api, holder) or clients.names(holder, question.default)
        case a.ResultQuestion(path="aioboto3.session.Session.resource"):
            return a.Unknown("aioboto3 generates its resources at run time", code=a.Reason.DYNAMIC)
        case a.ResultQuestion(path=path) if path in (*_CLIENTS, *_ASYNC_CLIENTS, *_RESOURCES):
            named = question.arguments.find("service_name", 0)
            made = a.each(named.real(), lambda name: _made_by(api, path, name)) if named else a.ANY
            is_entered = path in _ASYNC_CLIENTS
            return api.instance("contextlib._AsyncGeneratorContextManager", made, exact=True) if is_entered else made
        case a.ResultQuestion(callee=a.Function(receiver=a.Instance() as holder)) if _is_ours(holder):
            return clients.result(api, question, holder)
        case a.RaisesQuestion(callee=AwsOperation() as operation):
            return operation.never_raises(question.exception, question.name)
        case a.UsageQuestion(members=members) if sum("_" in name.strip("_") for name in members) >= _MIN_OPERATIONS:
            return _client_with(api, members)
        case a.CommandLineQuestion(text=text) if typed := _TYPED.fullmatch(text):
            return _typed_client(api, typed)
    return None


def _is_ours(holder: a.Instance) -> bool:
    return bool(holder.settings) and isinstance(holder.setting("service"), AwsService)


def _made_by(api: a.Api, maker: str, name: a.Real) -> a.Real:
    service = service_named(api, name, maker in _ASYNC_CLIENTS, maker in _RESOURCES)
    if isinstance(service, a.Unknown):
        return service
    return resources.resource_of(api, service) if maker in _RESOURCES else clients.client_of(api, service)


def _client_with(api: a.Api, members: frozenset[str]) -> a.Real | None:
    """Return the client of the one service that has the most of these operations, among those that production names."""
    uses_aws = any(api.sources.in_production(package) for package in ("boto3", "botocore", "aiobotocore", "aioboto3"))
    listed = survey(api, "services") if uses_aws else None
    if not isinstance(listed, list):
        return None
    named = [name for name in listed if _is_named(api, name)]
    operations = survey(api, "operations", *named) if named else {}
    shared = (
        {name: len(members.intersection(own)) for name, own in operations.items()}
        if isinstance(operations, dict)
        else {}
    )
    most = max(shared.values(), default=0)
    best = [name for name, count in shared.items() if count == most]
    if len(best) != 1 or most < max(_MIN_OPERATIONS, len(members - _OF_ANY_CLIENT) - 1):
        return None
    is_async = any(api.sources.in_production(package) for package in ("aiobotocore", "aioboto3"))
    if is_async and (api.sources.in_production("boto3") or not api.sources.exists("aiobotocore")):
        return None
    return _made_by(api, (_ASYNC_CLIENTS if is_async else _CLIENTS)[0], api.constant(best[0]))


@cache
def _words(api: a.Api) -> frozenset[str]:
    texts = (f"{path} {api.sources.text(path)}".lower() for path in api.sources.production)
    return frozenset(word for text in texts for word in re.findall("[a-z0-9]+", text))


def _is_named(api: a.Api, service: str) -> bool:
    """This only narrows which services to load."""
    return _words(api).issuperset(service.split("-"))


def _typed_client(api: a.Api, typed: re.Match[str]) -> a.GeneratedClass | a.Unknown:
    is_async = (typed["maker"] or "").lower().startswith("aio")
    for package in ("botocore", *["aiobotocore"] * is_async):
        if isinstance(api.module(package), a.Unknown):
            return a.Unknown(f"no module {package!r} is installed", code=a.Reason.NOT_INSTALLED)
    listed = survey(api, "services")
    if isinstance(listed, a.Unknown):
        return listed
    services = {name.replace("-", ""): name for name in listed}
    wanted = typed["service"].lower().replace("-", "").replace("_", "")
    if wanted not in services:
        nearest = "".join(f". The nearest is boto3:{services[n]}" for n in get_close_matches(wanted, services, 1, 0))
        return a.Unknown(f"botocore has no service {typed['service']!r}{nearest}", code=a.Reason.UNBOUND)
    name = services[wanted]
    client = _made_by(api, (_ASYNC_CLIENTS if is_async else _CLIENTS)[0], api.constant(name))
    if isinstance(client, a.Unknown):
        return a.Unknown(f"the client for {name} cannot be read: {client.reason}", code=client.code)
    rest = tuple((typed["rest"] or "").split(".")[1:])
    return a.GeneratedClass(f"{'aiobotocore' if is_async else 'boto3'}:{name}", client, "botocore", rest)
