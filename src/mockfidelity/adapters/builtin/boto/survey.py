"""Ask botocore and boto3 about one service. This runs under `ask_library`, and so imports nothing of ours.

botocore's handlers change many calls and replies. What they do is learned by running them on made-up values.
"""

from __future__ import annotations

import importlib
import importlib.util
import logging
from contextlib import suppress
from typing import Any

# With these given, making a client looks nothing up.
_SETTINGS = {"region_name": "us-east-1", "aws_access_key_id": "none", "aws_secret_access_key": "none"}
# It passes for a name and for JSON, so that most handlers run to their end.
_TEXT = "1"


def answer(question: str, service: str = "", *more: str) -> Any:
    logging.disable()
    core = importlib.import_module("botocore.session").get_session()
    if question == "services":
        return core.get_available_services()
    if question == "operations":
        spelt = importlib.import_module("botocore").xform_name
        return {name: [*map(spelt, core.get_service_data(name)["operations"])] for name in (service, *more)}
    has_boto3 = importlib.util.find_spec("boto3") is not None
    session: Any = importlib.import_module("boto3").Session(botocore_session=core) if has_boto3 else None
    if question == "resources":
        return (
            _resources(session.resource(service, **_SETTINGS)) if service in session.get_available_resources() else {}
        )
    return _client(core, service) if service in core.get_available_services() else {}


def _origin(function: Any) -> list[str]:
    return [getattr(function, "__module__", None) or "", getattr(function, "__qualname__", "")]


def _client(core: Any, service: str) -> dict[str, Any]:
    client = core.create_client(service, **_SETTINGS)
    model, own = client.meta.service_model, vars(type(client))
    operations = {name: operation for name, operation in client.meta.method_to_api_mapping.items() if name in own}
    prefix = f"getattr.{model.service_id.hyphenize()}."
    events = (handler[0] for handler in importlib.import_module("botocore.handlers").BUILTIN_HANDLERS)
    for alias in (event.removeprefix(prefix) for event in events if event.startswith(prefix)):
        with suppress(AttributeError, KeyError):
            operations[alias] = operations[getattr(client, alias).__name__]
    shapes = core.get_service_data(model.service_name)["shapes"]
    return {
        "title": type(client).__name__,
        "protocol": model.protocol,
        "methods": operations,
        "added": {name: _origin(own[name]) for name in own if name not in operations and name[0] != "_"},
        "paginated": [name for name in client.meta.method_to_api_mapping if client.can_paginate(name)],
        "exceptions": [name for name in vars(type(client.exceptions)) if name[0] != "_"],
        "operations": {name: _operation(client, model.operation_model(name)) for name in {*operations.values()}},
        "shapes": {name: _undocumented(shape) for name, shape in shapes.items()},
    }


def _undocumented(shape: dict[str, Any]) -> dict[str, Any]:
    members = {name: member | {"documentation": ""} for name, member in shape.get("members", {}).items()}
    return shape | {"documentation": "", "members": members}


class _Watched(dict[str, Any]):
    """Parameters that note which keys a handler looks for, and which it sets."""

    def __init__(self, given: dict[str, Any]) -> None:
        super().__init__(given)
        self.sought: set[Any] = set()
        self.changed: set[str] = set()

    def __contains__(self, key: object) -> bool:
        self.sought.add(key)
        return super().__contains__(key)

    def __setitem__(self, key: str, value: object) -> None:
        self.changed.add(key)
        super().__setitem__(key, value)


def _emit(client: Any, event: str, operation: Any, **details: Any) -> None:
    name = f"{event}.{client.meta.service_model.service_id.hyphenize()}.{operation.name}"
    # A handler may refuse a made-up value. Those before it have had their say by then.
    with suppress(Exception):
        client.meta.events.emit(name, **details)


def _operation(client: Any, operation: Any) -> dict[str, Any]:
    def handled(given: dict[str, Any]) -> _Watched:
        parameters = _Watched(given)
        for event in ("provide-client-params", "before-parameter-build"):
            _emit(client, event, operation, params=parameters, model=operation, context={})
        return parameters

    taken, given = operation.input_shape, operation.output_shape
    members = taken.members if taken else {}
    empty = handled({})
    texts = {name: _TEXT for name, shape in members.items() if shape.type_name == "string"}
    # A handler may act only where another parameter is missing, as `sse_md5` does, or only where it is given.
    trials = [handled(given) for given in (texts, *({name: _TEXT} for name in texts))]
    renamed = {name: handled({name: _TEXT}) for name in empty.sought - members.keys()}
    return {
        "input": taken and taken.name,
        "output": given and given.name,
        "verb": operation.http.get("method"),
        "filled": sorted(empty),
        "converted": sorted({name for trial in trials for name in trial.changed}),
        "aliases": {alias: [*(after.keys() - empty.keys())] for alias, after in renamed.items() if alias not in after},
        "extra_keys": _extra_keys(client, operation) if given else [],
        "decoded": _decoded(client, operation) if given else [],
    }


def _extra_keys(client: Any, operation: Any) -> list[str]:
    members = operation.output_shape.members.items()
    headers = {shape.serialization.get("name", name): _TEXT for name, shape in members}
    added: dict[str, Any] = {}
    response = {"headers": headers, "status_code": 200, "body": b"<Reply/>", "context": {}}
    details = {"operation_model": operation, "response_dict": response, "customized_response_dict": added}
    _emit(client, "before-parse", operation, **details)
    return sorted(added)


def _decoded(client: Any, operation: Any) -> list[list[str]]:
    """Return the shape and key of each text in a reply that a handler turns into something else."""
    texts: list[tuple[str, str, dict[str, Any]]] = []
    made: dict[str, Any] = {}

    def sample(shape: Any) -> Any:
        if shape.type_name == "list":
            return [sample(shape.member)]
        if shape.type_name != "structure":
            return {"string": _TEXT, "map": {}}.get(shape.type_name)
        if shape.name in made:
            return {}
        reply = made[shape.name] = {}
        reply.update({key: sample(member) for key, member in shape.members.items()})
        texts.extend((shape.name, key, reply) for key in reply if reply[key] == _TEXT)
        return reply

    reply = sample(operation.output_shape)
    _emit(client, "after-call", operation, http_response=None, parsed=reply, model=operation, context={})
    return [[shape, key] for shape, key, holder in texts if not isinstance(holder.get(key), str)]


def _resources(root: Any) -> dict[str, Any]:
    """Describe each class of resource, with the service's own under "". None of this loads a resource."""
    found = {"": _resource(root)}
    for link in root.meta.resource_model.subresources:
        made = getattr(root, link.name)(*[_TEXT] * len(link.resource.identifiers))
        found[link.resource.type] = _resource(made)
    return found


def _request(action: Any) -> dict[str, Any]:
    made = action.resource
    return {
        "operation": action.request.operation,
        # A target may be nested, as `Filters[0].Name` is.
        "filled": [each.target.partition(".")[0].partition("[")[0] for each in action.request.params],
        "makes": made and made.type,
        "many": bool(made) and any("[]" in (each.path or "") for each in made.identifiers),
    }


def _resource(resource: Any) -> dict[str, Any]:
    model, cls = resource.meta.resource_model, type(resource)
    shape = model.shape and resource.meta.client.meta.service_model.shape_for(model.shape)
    origins = {name: _origin(getattr(cls, name)) for name in dir(cls) if name[0] != "_"}
    return {
        "identifiers": [each.name for each in model.identifiers],
        "shape": model.shape,
        "attributes": {name: key for name, (key, _) in model.get_attributes(shape).items()} if shape else {},
        "actions": {each.name: _request(each) for each in model.actions},
        "collections": {
            each.name: _request(each) | {"batch": [action.name for action in each.batch_actions]}
            for each in model.collections
        },
        "references": {
            each.name: [each.resource.type, any("[]" in (i.path or "") for i in each.resource.identifiers)]
            for each in model.references
        },
        "links": {
            each.name: [each.resource.type, sum(i.source != "input" for i in each.resource.identifiers)]
            for each in model.subresources
        },
        "names": sorted(origins),
        "added": {
            name: origin
            for name, origin in origins.items()
            if origin[0].startswith("boto3.") and not origin[0].startswith("boto3.resources.")
        },
    }
