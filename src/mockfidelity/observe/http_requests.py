"""Describe an HTTP request by its method, address, names and types, from a client's object or a call's arguments."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from json import JSONDecoder
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from mockfidelity.core.sightings import NO_BODY, Exchange, Shape, Site
from mockfidelity.observe import private_builtins
from mockfidelity.observe.inspection import class_name, own_dict
from mockfidelity.observe.shapes import MAX_ITEMS

__builtins__ = private_builtins()

VERBS = frozenset({"get", "post", "put", "patch", "delete", "head", "request"})
MAX_DEPTH = 8
MAX_BODY_BYTES = 1_000_000

_DECODER = JSONDecoder()
_UNKNOWN = Shape("")
_TYPES = {id(kind): name for kind, name in {str: "string", int: "integer", float: "number", bool: "boolean"}.items()}
_TYPES |= {id(type(None)): "null", id(dict): "object", id(list): "array", id(tuple): "array"}


def json_type(value: Any) -> str:
    return "integer" if type(value) is float and value.is_integer() else _TYPES.get(id(type(value)), "")


def _shape(value: Any, depth: int = MAX_DEPTH) -> Shape:
    kind = json_type(value) if depth else ""
    if kind == "array":
        return Shape(kind, items=tuple(dict.fromkeys(_shape(item, depth - 1) for item in value[:MAX_ITEMS])))
    if kind == "object":
        fields = tuple((key, _shape(item, depth - 1)) for key, item in [*value.items()] if type(key) is str)
        return Shape(kind, fields=fields, complete=len(fields) == len(value))
    return Shape(kind)


def _names(names: Iterable[object], is_complete: bool = True) -> Shape:
    fields = tuple((name, _UNKNOWN) for name in sorted({name for name in names if type(name) is str}))
    return Shape("object", fields=fields, complete=is_complete)


def _text(value: Any) -> str | None:
    if type(value) is bytes and len(value) <= MAX_BODY_BYTES:
        return value.decode(errors="replace")
    return value if type(value) is str and len(value) <= MAX_BODY_BYTES else None


def _decoded(content: object) -> Shape | None:
    try:
        return _shape(_DECODER.decode(_text(content) or ""))
    except ValueError:
        return None


def _fields_of(text: str) -> list[str]:
    return [name for name, _ in parse_qsl(text, keep_blank_values=True)]


def address_of(url: object) -> tuple[str, list[str]]:
    """Return a URL's host and path, and the names in its query. Anything else gives an empty address."""
    text = str(url) if class_name(type(url)) == "URL" else url
    try:
        parts = urlsplit(text if type(text) is str else "")
        port = f":{parts.port}" if parts.port not in (None, 80, 443) else ""
    except ValueError:
        return "", []
    return (f"{parts.hostname}{port}{parts.path}" if parts.hostname else ""), _fields_of(parts.query)


def as_sent(site: Site, request: Any) -> Exchange:
    """Describe the request that `requests` or `httpx` handed to a transport."""
    fields = own_dict(request)
    address, query = address_of(fields.get("url"))
    headers = {name.lower(): text for name, text in (fields.get("headers") or {}).items() if type(name) is str}
    content = fields.get("body", fields.get("_content", _UNKNOWN))
    is_form = "x-www-form-urlencoded" in (_text(headers.get("content-type")) or "") and _text(content) is not None
    body = _names(_fields_of(_text(content) or "")) if is_form else _decoded(content)
    if content is None or _text(content) == "":
        body = NO_BODY
    method = _text(fields.get("method")) or ""
    return Exchange(site, method.upper(), address, 0, True, True, _names(query), _names(headers), body, is_form)


class ClientCall:
    """A call such as `client.post(url, json=...)`, whose arguments arrive one by one. It keeps none of them.

    A session may add to the query, so only a call that `is_whole`, on a client's module, shows all of it.
    """

    def __init__(self, site: Site, verb: str, node: ast.Call, is_whole: bool) -> None:
        self.exchange = Exchange(site, "" if verb == "request" else verb.upper(), "", body=NO_BODY)
        self._query: list[object] = []
        self._is_whole = is_whole
        roles = ["method"] * (verb == "request") + ["url"]
        # What comes third differs between clients.
        self._roles = [(roles[n : n + 1] or ["?"])[0] for n in range(len(node.args))]
        self._roles += [keyword.arg or "**" for keyword in node.keywords]
        if any(isinstance(each, ast.Starred) for each in node.args):
            self._roles = ["?"] * len(self._roles)
        for position, each in enumerate([*node.args, *(keyword.value for keyword in node.keywords)]):
            if isinstance(each, ast.Constant):
                self.given(position, each.value)

    def given(self, position: int, value: Any) -> None:
        role = self._roles[position]
        for name, each in [*value.items()] if role == "**" and type(value) is dict else [(role, value)]:
            if each is not None:
                self._take(name, each)

    def _take(self, role: str, value: Any) -> None:
        changed: dict[str, Any] = {}
        if role == "method":
            changed = {"method": (_text(value) or "").upper()}
        elif role == "url":
            address, names = address_of(value)
            changed, self._query = {"address": address}, [*self._query, *names]
        elif role == "params" and type(value) is dict:
            self._query += [name for name, each in [*value.items()] if each is not None]
        elif role in ("params", "auth"):
            self._is_whole = False
        elif role == "json":
            changed = {"body": _shape(value)}
        elif role in ("data", "content"):
            is_form = type(value) is dict
            changed = {"body": _names([*value]) if is_form else _decoded(value), "is_form": is_form}
        elif role in ("files", "?", "**"):
            changed, self._is_whole = {"body": None}, self._is_whole and role == "files"
        if self.exchange.body is None:
            changed.pop("body", None)
        self.exchange = self.exchange._replace(query=_names(self._query, self._is_whole), **changed)
