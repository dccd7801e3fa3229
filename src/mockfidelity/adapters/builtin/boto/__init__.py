"""boto3, botocore and aiobotocore, whose clients and resources are generated from service models."""

from __future__ import annotations

import re
from difflib import get_close_matches

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin.boto import clients, resources
from mockfidelity.adapters.builtin.boto.service import AwsOperation, AwsService, service_named, survey

_CLIENTS = ("boto3.client", "boto3.session.Session.client", "botocore.session.Session.create_client")
_ASYNC_CLIENTS = ("aiobotocore.session.AioSession.create_client", "aioboto3.session.Session.client")
_RESOURCES = ("boto3.resource", "boto3.session.Session.resource")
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
