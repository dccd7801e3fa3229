"""boto3, botocore and aiobotocore clients, from the service models that botocore ships."""

from __future__ import annotations

import ast
import glob
import gzip
import json
import re
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from mockfidelity.api.reals import (
    ANY,
    Absent,
    Field,
    Function,
    Instance,
    Lookup,
    Member,
    MemberKind,
    ModuleObject,
    Parameter,
    Passing,
    Proof,
    Real,
    Record,
    Routine,
    Signature,
    Unknown,
    each,
    known,
    union,
)
from mockfidelity.api.sources import Sources
from mockfidelity.inference import members
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import MemberQuestion, NamesQuestion, Question, ResultQuestion, hookimpl

_SYNC_MAKERS = ("boto3.client", "boto3.session.Session.client", "botocore.session.Session.create_client")
_ASYNC_MAKERS = ("aiobotocore.session.AioSession.create_client", "aioboto3.session.Session.client")
_RESOURCE_MAKERS = ("boto3.resource", "boto3.session.Session.resource", "aioboto3.session.Session.resource")
_OUTPUTS = {"string": "str", "boolean": "bool", "integer": "int", "long": "int", "float": "float", "double": "float"}
_OUTPUTS |= {"blob": "bytes", "timestamp": "datetime.datetime"}
_INPUTS: dict[str, tuple[str, ...]] = {"string": ("str",), "boolean": ("bool",), "integer": ("int",), "long": ("int",)}
_INPUTS |= {"blob": ("str", "bytes", "bytearray")}
# Where boto3 and botocore keep the methods that they add to some clients.
_INJECTED = {"s3": ("boto3.s3.inject", "botocore.signers"), "rds": ("botocore.signers",), "dsql": ("botocore.signers",)}
_UNDERSTOOD = ("botocore.", "aiobotocore.")


@dataclass(frozen=True, eq=False)
class _Service:
    """`handlers` is the source that patches calls and replies for this or that service."""

    name: str
    model: dict[str, Any]
    paginators: dict[str, Any]
    handlers: str

    def operation(self, method: object) -> str | None:
        return next((name for name in self.model["operations"] if _snake(name) == method), None) or next(
            (
                name
                for name in self.model["operations"]
                if "_" in str(method) and name.lower() == str(method).replace("_", "")
            ),
            None,
        )

    def is_patched(self, name: str) -> bool:
        return f"'{name}'" in self.handlers or f'"{name}"' in self.handlers


@cache
def _snake(name: str) -> str:
    return re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", re.sub(r"(.)([A-Z][a-z]+)", r"\1_\2", name)).lower()


@cache
def _service(sources: Sources, name: str) -> _Service | None:
    def read(stem: str) -> dict[str, Any]:
        home = glob.escape(f"{sources.locate('botocore')[1][0]}/data/{name}")
        for path in sorted(glob.glob(f"{home}/*/{stem}.json*"))[-1:]:
            content = sources.inputs.read(path)
            return dict(json.loads(gzip.decompress(content) if path.endswith(".gz") else content))
        return {}

    model = read("service-2") if sources.locate("botocore")[1] and name.replace("-", "").isalnum() else {}
    if not model:
        return None
    return _Service(
        name,
        model,
        read("paginators-1").get("pagination", {}),
        sources.text(sources.locate("botocore.handlers")[0][-1]),
    )


def _made(api: Api, path: str, role: str, like: Instance, /, **settings: Any) -> Real:
    """Return one of botocore's classes, or aiobotocore's twin of it, standing for a generated subclass."""
    module, _, name = path.rpartition(".")
    is_async = like.setting("is_async") and api.sources.exists(f"aio{module}")
    instance = api.instance(f"aio{module}.Aio{name}" if is_async else path, exact=True)
    return each(
        instance,
        lambda arm: (
            arm.with_settings(**dict(like.settings) | {"role": role} | settings) if isinstance(arm, Instance) else arm
        ),
    )


@hookimpl
def mockfidelity_adapt(question: Question, api: Api) -> object:
    match question:
        case ResultQuestion(path=path) if path in _RESOURCE_MAKERS:
            return Unknown("boto3 generates its resources at run time")
        case ResultQuestion(path=path) if path in _SYNC_MAKERS or path in _ASYNC_MAKERS:
            named = question.arguments.find("service_name", 0)
            client = each(named.real(), partial(client_for, api, is_async=path in _ASYNC_MAKERS)) if named else ANY
            return (
                client
                if path in _SYNC_MAKERS
                else api.instance("contextlib._AsyncGeneratorContextManager", client, exact=True)
            )
        case ResultQuestion(callee=Function(receiver=Instance() as holder)) if holder.setting("service"):
            return _result(api, question, holder)
        case MemberQuestion(holder=Instance() as holder) if holder.setting("service"):
            return _member(api, holder, question.name)
        case NamesQuestion(holder=Instance() as holder) if holder.setting("role") in ("client", "exceptions"):
            service: _Service = holder.setting("service")
            if holder.setting("role") == "exceptions":
                return _exceptions(service)
            injected = ["upload_file", "download_file", "upload_fileobj", "download_fileobj", "copy"] * (
                service.name == "s3"
            )
            return [*question.default(), *map(_snake, service.model["operations"]), *injected, "generate_presigned_url"]
    return None


def client_for(api: Api, name: Real, is_async: bool = False) -> Real:
    literal = name.literal if isinstance(name, Instance) else None
    service = _service(api.sources, literal) if isinstance(literal, str) else None
    if service is None:
        return Unknown("the name of its AWS service is not known")
    title = re.sub(r"\W", "", service.model["metadata"].get("serviceId", service.name))
    seed = api.none.with_settings(service=service, is_async=is_async, path=f"botocore.client.{title}")
    return _made(api, "botocore.client.BaseClient", "client", seed)


def _exceptions(service: _Service) -> list[str]:
    return ["ClientError", *(name for name, shape in service.model["shapes"].items() if shape.get("exception"))]


def _member(api: Api, holder: Instance, name: str) -> Lookup | None:
    service: _Service = holder.setting("service")
    role, scope = holder.setting("role"), holder.cls.scope

    def method(operation: str, returns: Any, extra: tuple[Parameter, ...] = ()) -> Member:
        signature = Signature((*_parameters(api, service, operation), *extra), returns, enforced=True)
        return Member(
            holder, name, MemberKind.METHOD, known(Routine(f"{holder.setting('path')}.{name}", signature)), scope
        )

    if role == "client" and (operation := service.operation(name)):
        reply = partial(_reply, api, holder, operation)
        return method(operation, (lambda: api.coroutine(reply())) if holder.setting("is_async") else reply)
    if role == "paginator" and name == "paginate":
        pages = partial(_made, api, "botocore.paginate.PageIterator", "pages", holder)
        return method(holder.setting("operation"), pages, (Parameter("PaginationConfig", Passing.KEYWORD),))
    if role == "client" and name == "exceptions":
        path = f"{holder.setting('path')}.exceptions"
        errors = _made(api, "botocore.errorfactory.BaseClientExceptions", "exceptions", holder, path=path)
        return Member(holder, name, MemberKind.PROPERTY, known(errors), scope)
    if role == "exceptions" and name in _exceptions(service):
        return Member(
            holder, name, MemberKind.ATTRIBUTE, partial(api.resolve, "botocore.exceptions.ClientError"), scope
        )
    if role not in ("client", "exceptions"):
        return None
    homes = _INJECTED.get(service.name, ("botocore.signers",) * (name == "generate_presigned_url"))
    for home in homes if role == "client" and name[0] != "_" else ():
        # One of these is defined under its service's name, as `dsql_generate_db_connect_auth_token` is.
        spellings = (api.member(ModuleObject(home), each) for each in (name, f"{service.name}_{name}"))
        added = next((found for found in spellings if isinstance(found, Member)), None)
        if added and added.scope and isinstance(added.node, ast.FunctionDef):
            function = Function(added.scope.child(added.node), receiver=holder)
            value = Unknown("aiobotocore replaces this method") if holder.setting("is_async") else function
            return Member(holder, name, MemberKind.METHOD, known(value), added.scope, added.node)
    found = members.declared(api, holder, name, _UNDERSTOOD)
    if isinstance(found, Absent) and service.is_patched(name):
        return Unknown(f"botocore may add {name} to this client")
    return Absent(holder, name, certain=True) if isinstance(found, Absent) else found


def _result(api: Api, question: ResultQuestion, holder: Instance) -> Real | None:
    service: _Service = holder.setting("service")
    method = question.path.rpartition(".")[2]
    if method == "get_paginator":
        operation = service.operation(question.arguments.literal("operation_name", 0))
        if operation not in service.paginators:
            return Unknown("that operation has no paginator, or its name is computed")
        path = f"{holder.setting('path')}.Paginator.{operation}"
        return _made(api, "botocore.paginate.Paginator", "paginator", holder, operation=operation, path=path)
    if holder.setting("role") == "pages" and method in ("__iter__", "__aiter__"):
        kind = "typing.Generator" if method == "__iter__" else "typing.AsyncGenerator"
        return api.builtin(kind, _reply(api, holder, holder.setting("operation")), exact=True)
    return None


def _parameters(api: Api, service: _Service, operation: str) -> list[Parameter]:
    taken = service.model["operations"][operation].get("input")
    shape = service.model["shapes"][taken["shape"]] if taken else {"members": {}}
    parameters = []
    for name, member in shape["members"].items():
        # botocore fills in some parameters, and converts others, before it validates them.
        is_filled = member.get("idempotencyToken") or (name not in ("Bucket", "Key") and service.is_patched(name))
        accepts = known(ANY) if is_filled and name != "Body" else partial(_input, api, service, member["shape"])
        parameters.append(
            Parameter(name, Passing.KEYWORD, name in shape.get("required", ()) and not is_filled, accepts)
        )
    aliases = re.findall(rf"""['"]{service.name}\.[\w*]+\.\w+['"]: ['"](\w+)['"]""", service.handlers)
    return parameters + [Parameter(alias, Passing.KEYWORD) for alias in aliases if alias not in shape["members"]]


def _input(api: Api, service: _Service, name: str) -> Real:
    shape = service.model["shapes"][name]
    if shape["type"] == "structure" and not shape.get("document"):
        required = shape.get("required", ())
        fields = {
            k: Field(partial(_input, api, service, m["shape"]), k in required and not m.get("idempotencyToken"))
            for k, m in shape["members"].items()
        }
        return Record(f"botocore.{service.name}.{name}Input", Proof.MODEL, lambda: fields)
    if shape["type"] == "list":
        element = _input(api, service, shape["member"]["shape"])
        return union([api.builtin("list", element), api.builtin("tuple", element)])
    if shape["type"] == "map":
        return api.builtin("dict")
    readable = [api.instance("_typeshed.SupportsRead")] * (shape["type"] == "blob")
    return (
        union([*map(api.builtin, _INPUTS[shape["type"]]), *readable])
        if shape["type"] in _INPUTS and not shape.get("jsonvalue")
        else ANY
    )


def _reply(api: Api, client: Instance, operation: str) -> Real:
    service: _Service = client.setting("service")
    given = service.model["operations"][operation].get("output")
    shape = service.model["shapes"][given["shape"]] if given else {"members": {}}
    fields = {
        key: Field(partial(_output, api, client, member, key == shape.get("payload")))
        for key, member in shape["members"].items()
    }
    fields["ResponseMetadata"] = Field(partial(api.builtin, "dict", exact=True), required=True)
    return Record(f"botocore.{service.name}.{operation}Response", Proof.MODEL, lambda: fields)


def _output(api: Api, client: Instance, member: dict[str, Any], is_payload: bool = False) -> Real:
    service: _Service = client.setting("service")
    shape = service.model["shapes"][member["shape"]]
    is_converted = member.get("jsonvalue") or shape.get("document") or shape.get("eventstream")
    if (
        is_converted
        or (service.name == "iam" and "olicyDocument" in member["shape"])
        or member["shape"] == "TemplateBody"
    ):
        return Unknown("botocore converts that value")
    match shape["type"]:
        case "structure":
            fields = {key: Field(partial(_output, api, client, inner)) for key, inner in shape["members"].items()}
            return Record(f"botocore.{service.name}.{member['shape']}", Proof.MODEL, lambda: fields)
        case "list":
            return api.builtin("list", _output(api, client, shape["member"]), exact=True)
        case "map":
            return api.builtin("dict", api.builtin("str"), _output(api, client, shape["value"]), exact=True)
        case "blob" if is_payload:
            return api.instance(f"{'aio' * client.setting('is_async')}botocore.response.StreamingBody", exact=True)
    return api.instance(
        kind if "." in (kind := _OUTPUTS.get(shape["type"], "object")) else f"builtins.{kind}", exact=True
    )
