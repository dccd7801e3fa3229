"""Describe an HTTP request by its method, address, names and types, from a client's object or a call's arguments."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from email.message import Message
from email.parser import Parser
from json import JSONDecoder
from re import compile as regex
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from mockfidelity.core.sightings import FORM, JSON, MULTIPART, NO_BODY, Exchange, Shape, Site, essence, is_json
from mockfidelity.observe import id_of, private_builtins
from mockfidelity.observe.inspection import class_name, own_dict

__builtins__ = private_builtins()

VERBS = frozenset({"get", "post", "put", "patch", "delete", "head", "request"})
MAX_DEPTH = 16
MAX_VALUES = 10_000
MAX_BODY_BYTES = 1_000_000

_DECODER = JSONDecoder()
_UNKNOWN = Shape("")
_NUMBER = regex(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_TYPES = {id_of(kind): name for kind, name in {str: "string", int: "integer", float: "number", bool: "boolean"}.items()}
_TYPES |= {id_of(type(None)): "null", id_of(dict): "object", id_of(list): "array", id_of(tuple): "array"}


def json_type(value: Any) -> str:
    return "integer" if type(value) is float and value.is_integer() else _TYPES.get(id_of(type(value)), "")


def looks_like(text: str) -> str:
    """Return the type that a parameter's or a form field's text may stand for."""
    if _NUMBER.fullmatch(text):
        return "integer" if text.lstrip("-").isdigit() else "number"
    return "boolean" if text.lower() in ("true", "false") else "string"


def shape_of(value: Any, own_keys: Callable[[Any], Iterable[Any]] = list) -> Shape:
    """Return the keys and types of JSON data. `own_keys` picks which keys of a dict count."""
    left = MAX_VALUES

    def shape(value: Any, depth: int) -> Shape:
        nonlocal left
        left -= 1
        kind = json_type(value) if depth and left > 0 else ""
        if kind == "array":
            return Shape(kind, items=tuple(dict.fromkeys(shape(item, depth - 1) for item in value[: left + 1])))
        if kind == "object":
            fields = tuple((key, shape(value[key], depth - 1)) for key in own_keys(value) if type(key) is str)
            return Shape(kind, fields=fields, complete=len(fields) == len(value))
        return Shape(kind)

    return shape(value, MAX_DEPTH)


def _texts(pairs: Iterable[tuple[object, Any]], is_complete: bool = True) -> Shape:
    """Describe a query, headers or a form. As clients do, this repeats a name for a list, and drops a None."""
    fields: set[tuple[str, Shape]] = set()
    for name, given in pairs:
        for value in given if json_type(given) == "array" else [given]:
            text = str(value) if json_type(value) in ("integer", "number", "boolean") else _text(value)
            if value is not None and type(name) is str:
                fields.add((name, _UNKNOWN if text is None else Shape(looks_like(text))))
    return Shape("object", fields=tuple(sorted(fields)), complete=is_complete)


def _text(value: Any) -> str | None:
    if type(value) is bytes and len(value) <= MAX_BODY_BYTES:
        return value.decode(errors="replace")
    return value if type(value) is str and len(value) <= MAX_BODY_BYTES else None


def decoded(content: object) -> Shape | None:
    """Return the shape of text or bytes that hold JSON."""
    try:
        return shape_of(_DECODER.decode(_text(content) or ""))
    except (ValueError, RecursionError):
        return None


def _body(content: Any, content_type: str) -> Shape | None:
    """Describe the text or bytes of a body. Its media type decides how, since an uploaded file may be JSON too."""
    media, text = essence(content_type), _text(content)
    if not text:
        return NO_BODY if content is None or text == "" else None
    if media == FORM:
        # curl's default type is often copied along with a JSON body, and services such as GitHub take that.
        return None if decoded(text) else _texts(parse_qsl(text, keep_blank_values=True))
    if media == MULTIPART:
        message = Parser().parsestr(f"Content-Type: {content_type}\n\n{text}")
        parts: Any = message.get_payload()
        if message.is_multipart():
            return _texts((part.get_param("name", header="content-disposition"), _part(part)) for part in parts)
    return decoded(text) if is_json(media) or not media else None


def _part(part: Message) -> object:
    """A file's content says nothing about its type."""
    return "a file" if part.get_filename() is not None else part.get_payload()


def address_of(url: object) -> tuple[str, list[tuple[str, str]]]:
    """Return a URL's host and path, and its query. Anything else gives an empty address."""
    text = str(url) if class_name(type(url)) == "URL" else url
    try:
        parts = urlsplit(text if type(text) is str else "")
        port = f":{parts.port}" if parts.port not in (None, 80, 443) else ""
    except ValueError:
        return "", []
    return (f"{parts.hostname}{port}{parts.path}" if parts.hostname else ""), parse_qsl(
        parts.query, keep_blank_values=True
    )


def as_sent(site: Site, request: Any) -> Exchange:
    """Describe the request that `requests` or `httpx` handed to a transport."""
    fields = own_dict(request)
    address, query = address_of(fields.get("url"))
    headers = {name.lower(): text for name, text in (fields.get("headers") or {}).items() if type(name) is str}
    content_type = _text(headers.get("content-type")) or ""
    body = _body(fields.get("body", fields.get("_content", _UNKNOWN)), content_type)
    sent = Exchange(site, (_text(fields.get("method")) or "").upper(), address, is_on_transport=True)
    return _with_body(sent._replace(query=_texts(query), headers=_texts(headers.items())), body, content_type)


def _with_body(exchange: Exchange, body: Shape | None, content_type: str) -> Exchange:
    media = essence(content_type)
    return exchange._replace(body=body, media=media, is_form=media in (FORM, MULTIPART))


class ClientCall:
    """A call such as `client.post(url, json=...)`, whose arguments arrive one by one. It keeps only their text.

    A session may add to the query, so only a call that `is_whole`, on a client's module, shows all of it.
    """

    def __init__(self, site: Site, verb: str, node: ast.Call, is_whole: bool) -> None:
        self._site, self._method, self._address = site, "" if verb == "request" else verb.upper(), ""
        self._query: list[Shape] = []
        self._is_whole = is_whole
        # What each argument says of the body, by its name. One that cannot be read has None.
        self._bodies: dict[str, Shape | None] = {}
        self._content: str | None = None
        self._content_type: str | None = ""
        roles = ["method", "url"] if verb == "request" else ["url"]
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
        is_dict = type(value) is dict
        if role == "method":
            self._method = (_text(value) or "").upper()
        elif role == "url":
            self._address, query = address_of(value)
            self._query.append(_texts(query))
        elif role == "params" and is_dict:
            self._query.append(_texts([*value.items()]))
        elif role in ("params", "auth"):
            self._is_whole = False
        elif role == "headers":
            given = (
                [text for name, text in value.items() if _text(name) and name.lower() == "content-type"]
                if is_dict
                else [None]
            )
            self._content_type = _text(given[0]) if given else ""
        elif role == "json":
            self._bodies[role] = shape_of(value)
        elif role == "files" and is_dict:
            self._bodies[role] = _texts((name, "a file") for name in [*value])
        elif role == "data" and is_dict:
            self._bodies[role] = _texts([*value.items()])
        elif role in ("data", "content") and _text(value) is not None:
            self._content = _text(value)
        elif role in ("data", "content", "files", "?", "**"):
            self._bodies[role] = None
            self._is_whole = self._is_whole and role not in ("?", "**")

    @property
    def exchange(self) -> Exchange:
        query = _together(self._query)._replace(complete=self._is_whole)
        sent = Exchange(self._site, self._method, self._address, query=query)
        if None in self._bodies.values() or (self._content_type is None and (self._bodies or self._content)):
            return sent
        declared = self._content_type or ""
        if self._content:
            return _with_body(sent, _body(self._content, declared), declared)
        # As clients do, this passes over an empty `data` or `files`, and prefers either to `json`.
        form = {role: body for role, body in self._bodies.items() if role != "json" and body and body.fields}
        if form:
            return _with_body(sent, _together(form.values()), MULTIPART if "files" in form else FORM)
        if "json" in self._bodies:
            return _with_body(sent, self._bodies["json"], declared if is_json(essence(declared)) else JSON)
        return sent._replace(body=NO_BODY)


def _together(forms: Iterable[Shape]) -> Shape:
    return Shape("object", fields=tuple(sorted({field for form in forms for field in form.fields})), complete=True)
