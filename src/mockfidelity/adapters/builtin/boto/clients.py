"""Clients, and the paginators and exceptions that they hand out. A setting `role` says which an instance is."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from mockfidelity import adapters as a
from mockfidelity.adapters.builtin.boto.service import AwsOperation, AwsService, added_method

_UNDERSTOOD = ("botocore.", "aiobotocore.")


def client_of(api: a.Api, service: AwsService) -> a.Real:
    return _made(api, "botocore.client.BaseClient", service, "client", path=f"botocore.client.{service.facts['title']}")


def _made(api: a.Api, base: str, service: AwsService, role: str, **settings: Any) -> a.Real:
    """Return one of botocore's classes, or aiobotocore's twin of it, standing for a generated subclass."""
    module, _, name = base.rpartition(".")
    has_twin = service.is_async and isinstance(api.module(f"aio{module}"), a.ModuleObject)
    made = api.instance(f"aio{module}.Aio{name}" if has_twin else base, exact=True)
    return made.with_settings(service=service, role=role, **settings) if isinstance(made, a.Instance) else made


def names(holder: a.Instance, inherited: Callable[[], list[str]]) -> list[str] | None:
    facts = holder.setting("service").facts
    if holder.setting("role") == "exceptions":
        return ["ClientError", *facts["exceptions"]]
    return [*inherited(), *facts["methods"], *facts["added"]] if holder.setting("role") == "client" else None


def member(api: a.Api, holder: a.Instance, name: str) -> a.Lookup | None:
    service: AwsService = holder.setting("service")
    role, path, scope = holder.setting("role"), holder.setting("path"), holder.cls.scope

    def method(operation: str, returns: Callable[[], a.Real], *extra: a.Parameter) -> a.Member:
        signature = a.Signature((*service.parameters(api, operation), *extra), returns, enforced=True)
        routine = AwsOperation(f"{path}.{name}", signature, service, operation)
        return a.Member(holder, name, a.MemberKind.METHOD, a.known(routine), scope)

    match role:
        case "client" if operation := service.facts["methods"].get(name):
            reply = partial(service.reply, api, operation)
            return method(operation, (lambda: api.coroutine(reply())) if service.is_async else reply)
        case "client" if name in service.facts["added"]:
            return added_method(api, holder, name, service.facts["added"][name])
        case "client" if name == "exceptions":
            base = "botocore.errorfactory.BaseClientExceptions"
            errors = _made(api, base, service, "exceptions", path=f"{path}.exceptions")
            return a.Member(holder, name, a.MemberKind.PROPERTY, a.known(errors), scope)
        case "paginator" if name == "paginate":
            operation = holder.setting("operation")
            pages = _made(api, "botocore.paginate.PageIterator", service, "pages", operation=operation, path=path)
            return method(operation, a.known(pages), a.Parameter("PaginationConfig", a.Passing.KEYWORD))
        case "exceptions" if name == "ClientError" or name in service.facts["exceptions"]:
            error = partial(api.resolve, "botocore.exceptions.ClientError")
            return a.Member(holder, name, a.MemberKind.ATTRIBUTE, error, scope)
        case "client" | "exceptions":
            found = a.declared(api, holder, name, _UNDERSTOOD)
            if isinstance(found, a.Absent) and a.mentions(api, "creating-client-class"):
                return a.Unknown("production adds methods of its own to clients", code=a.Reason.SET_ELSEWHERE)
            return a.Absent(holder, name, certain=True) if isinstance(found, a.Absent) else found
    return None


def result(api: a.Api, question: a.ResultQuestion, holder: a.Instance) -> a.Real | None:
    service: AwsService = holder.setting("service")
    method = question.path.rpartition(".")[2]
    if method == "get_paginator":
        name = question.arguments.literal("operation_name", 0)
        if name not in service.facts["paginated"]:
            return a.Unknown("that operation has no paginator, or its name is computed", code=a.Reason.NOT_FOLLOWED)
        operation = service.facts["methods"][name]
        path = f"{holder.setting('path')}.Paginator.{operation}"
        return _made(api, "botocore.paginate.Paginator", service, "paginator", operation=operation, path=path)
    if holder.setting("role") == "pages" and method in ("__iter__", "__aiter__"):
        kind = "typing.Generator" if method == "__iter__" else "typing.AsyncGenerator"
        return api.builtin(kind, service.reply(api, holder.setting("operation")), exact=True)
    return None
