"""Find the operation that a request means, in OpenAPI 3 and Swagger 2."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from mockfidelity.core.inputs import Inputs
from mockfidelity.core.settings import SettingError
from mockfidelity.core.sightings import is_json
from mockfidelity.features.openapi import media
from mockfidelity.features.openapi.documents import ApiDocument, Node

_VARIABLE = re.compile(r"\{([^{}/]*)\}")
_DEFAULT_PORT = re.compile(r"^([^/]*):(?:80|443)(?=/|$)")
# OpenAPI cannot say that a parameter takes slashes. GitHub and Azure have marks of their own, and else a name may tell.
_SLASH_MARKS = ("x-multi-segment", "x-ms-skip-url-encoding", "allowReserved")
_SLASH_NAMES = re.compile(r"path|file|key|proxy|ref|branch|[+*]", re.IGNORECASE)
_WHOLLY_FIXED = 1000


class Operation(NamedTuple):
    """`server` and `path` are templates, which hold no value of a request's. `values` are the path's, by name."""

    method: str
    server: str
    path: str
    values: dict[str, str]
    node: Node
    shared: Node

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"

    def parameters(self) -> list[Node]:
        return _parameters(self.shared, self.node)

    def request_body(self) -> Node:
        """Return what says whether a body is required, and what it may be."""
        in_swagger = (each for each in self.parameters() if each["in"].text == "body")
        return next(in_swagger, self.node["requestBody"].resolved())

    def replies(self, status: int) -> list[list[Node]]:
        """Return the schemas that a JSON reply may have, by media type. One with no status may have any status."""
        given = {code.upper(): _json_schemas(each.resolved()) for code, each in self.node["responses"].items()}
        successes = [code for code, schemas in given.items() if code.startswith("2") and schemas]
        codes = [code for code in (str(status), f"{status // 100}XX") if code in given][:1]
        if not status:
            codes = [*given] if successes else []
        elif not codes:
            # A stub often says 200 where the service says 201.
            codes = successes if status // 100 == 2 and successes else ["DEFAULT"]
        offered = [given[code] for code in codes if given.get(code)]
        if len(offered) == 1:
            return [[schema] for schema in offered[0]]
        return [[schema for schemas in offered for schema in schemas]] if offered else []


def _parameters(item: Node, operation: Node) -> list[Node]:
    given = [each.resolved() for each in (*item["parameters"], *operation["parameters"])]
    return list({(each["in"].text, each["name"].text or id(each)): each for each in given}.values())


def _json_schemas(reply: Node) -> list[Node]:
    offered = media.offered_by(reply).items()
    return [schema for name, schema in offered if (is_json(name) or "*" in name) and not media.is_raw(schema)]


def takes_slashes(parameter: Node) -> bool:
    return any(parameter[mark].value is True for mark in _SLASH_MARKS)


def _decoded(path: str) -> str:
    """Undo percent-encoding, except that of a slash, which would then separate two segments."""
    return "/".join(unquote(segment).replace("/", "%2F") for segment in path.split("/"))


def _without_scheme(url: str) -> str:
    host, slash, path = re.sub(r"^[^/]*//", "", url).rstrip("/").partition("/")
    host = host.rpartition("@")[2].lower() if "{" not in host else host
    return _DEFAULT_PORT.sub(r"\1", host) + slash + _decoded(path)


class _Server(NamedTuple):
    template: str
    pattern: re.Pattern[str]


def _server(url: str, variables: Node) -> _Server:
    template = _without_scheme(url)

    def choices(name: str) -> str:
        variable = variables[name]
        listed = [
            each.text or str(each.value) for each in (*variable["enum"], variable["default"]) if each.value is not None
        ]
        texts = [_without_scheme(text) if "//" in text else text.rstrip("/") for text in listed]
        # A stored report has the template itself for an address.
        found = [*map(re.escape, (*texts, f"{{{name}}}"))]
        # A variable that is the whole host would take in every other service too.
        if variable["enum"].value is None and not re.match(r"\{" + re.escape(name) + r"\}($|[/:{])", template):
            found.append("[^/]*")
        return f"(?:{'|'.join(found)})"

    pattern = ""
    # An address has no port where that is the usual one, so a variable for it may match nothing.
    for position, part in enumerate(re.split(r"(:?\{[^{}/]*\})", template)):
        if position % 2 == 0:
            pattern += re.escape(part)
        elif part.startswith(":"):
            pattern += f"(?::{choices(part[2:-1])})?"
        else:
            pattern += choices(part[1:-1])
    return _Server(template, re.compile(f"{pattern}(?=/|$)"))


def _bare(template: str) -> str:
    """Some documents tell operations apart by a query or a fragment, which is no part of a path."""
    return _decoded(template.partition("?")[0].partition("#")[0].rstrip("/"))


@cache
def _path_pattern(template: str, with_slashes: frozenset[str]) -> re.Pattern[str]:
    pattern = ""
    for position, part in enumerate(_VARIABLE.split(_bare(template))):
        if position % 2 == 0:
            pattern += re.escape(part)
        else:
            pattern += "(.+?)" if part in with_slashes else "([^/]+)"
    return re.compile(f"{pattern}/?")


def _fixed_text(template: str) -> list[int]:
    """Say how much of each segment is fixed. One with no variable counts for more than any that has one."""
    segments = _bare(template).split("/")
    return [len(_VARIABLE.sub("", each)) if "{" in each else _WHOLLY_FIXED for each in segments]


def _is_more_specific(one: Operation, other: Operation) -> bool:
    mine, theirs = _fixed_text(one.server + one.path), _fixed_text(other.server + other.path)
    if len(mine) != len(theirs):
        return len(mine) > len(theirs)
    return mine != theirs and all(left >= right for left, right in zip(mine, theirs, strict=True))


def address_for(operations: list[Operation]) -> str:
    """Return an address with no value of a request's, that leads to the same operations again."""
    split = [(each.server + _bare(each.path)).split("/") for each in operations]
    if len(split) == 1:
        return operations[0].server + operations[0].path
    return "/".join(max(texts, key=_fixed_text) for texts in zip(*split, strict=True))


class Service:
    """One document, with the addresses at which it is served. Raises SettingError if it cannot be used."""

    def __init__(self, base: str, path: Path, inputs: Inputs) -> None:
        self.document = ApiDocument(path.resolve(), inputs)
        root = self.root = self.document.root
        version = str(root["openapi"].value or root["swagger"].value)
        if not version.startswith(("2", "3")) or not isinstance(root["paths"].value, dict):
            raise SettingError(f"{path.name} is no OpenAPI 3 or Swagger 2 document: it needs a version and paths")
        self._base = base.rstrip("/")
        declared = _declared_servers(root)
        if version.startswith("2"):
            host = f"//{root['host'].text}" if root["host"].text else ""
            declared = [(host + root["basePath"].text, root["variables"])]
        # A base URL stands in for the document's own hosts.
        self._servers = self._resolved([each for each in declared if not base or _is_relative(each[0])], [])
        if base:
            self._servers.append(_server(base, root["variables"]))
        if not self._servers and not self._further_servers:
            raise SettingError(f"{path.name} names no host. Give one, as in 'https://api.example.com = {path.name}'")

    def _resolved(self, declared: list[tuple[str, Node]], around: list[_Server]) -> list[_Server]:
        """A relative server lies below the address at which the document is served, which may be any host `around`."""
        hosts = [self._base] if self._base else [f"//{each.template.partition('/')[0]}" for each in around]
        servers = []
        for url, variables in declared:
            urls = [f"{host}/{url.removeprefix('.').lstrip('/')}" for host in hosts] if _is_relative(url) else [url]
            servers += [_server(each, variables) for each in urls]
        return servers

    @cached_property
    def _further_servers(self) -> dict[int, list[_Server]]:
        """Return the servers of the paths and operations that have their own, by the id of each."""
        items = [item.resolved() for _, item in self.root["paths"].items()]
        holders = [*items, *(operation for item in items for _, operation in item.items())]
        return {
            id(each.value): self._resolved(_declared_servers(each), self._servers)
            for each in holders
            if each["servers"].value
        }

    def place(self, address: str) -> tuple[str, str] | None:
        """Return the server that an address is on, with the rest of its path."""
        servers = [*self._servers, *(each for group in self._further_servers.values() for each in group)]
        return next(_places(servers, _decoded(address)), None)

    @cached_property
    def paths(self) -> list[tuple[str, Node]]:
        return [(template, item.resolved()) for template, item in self.root["paths"].items()]

    def operations(self, method: str, address: str) -> list[Operation]:
        """Return the most specific operations that fit a request. OpenAPI does not say which of several is meant."""
        if self.place(address) is None:
            return []
        address = _decoded(address)
        found = [*self._matching(method, address, False)] or [*self._matching(method, address, True)]
        found = [each for each in found if not any(_is_more_specific(other, each) for other in found)]
        exact = [each for each in found if each.path.endswith("/") == address.endswith("/")]
        return [*{each.path: each for each in reversed(exact or found)}.values()]

    def _matching(self, method: str, address: str, may_span: bool) -> Iterator[Operation]:
        """With `may_span`, a parameter that looks as if it takes slashes may stand for several segments."""
        for template, item in self.paths:
            if _bare(template).partition("{")[0] not in address:
                continue
            node = item["get" if method == "HEAD" and item["head"].value is None else method.lower()]
            # A path whose reference leads nowhere may have any method, and says nothing about it.
            if not isinstance(node.value, dict) and not item["$ref"].text:
                continue
            names = _VARIABLE.findall(_bare(template))
            marked = {each["name"].text for each in _parameters(item, node) if takes_slashes(each)}
            spanning = frozenset(name for name in names if may_span and (name in marked or _SLASH_NAMES.search(name)))
            own = self._further_servers.get(id(node.value)) or self._further_servers.get(id(item.value)) or []
            # Tests that use a base URL of their own send everything there.
            for server, rest in _places([*own, *self._servers] if self._base else own or self._servers, address):
                if found := _path_pattern(template, spanning).fullmatch(rest):
                    yield Operation(method, server, template, dict(zip(names, found.groups(), strict=True)), node, item)

    def credentials(self) -> set[str]:
        """Return the names under which keys and tokens may be sent, which no operation lists."""
        schemes = [*self.root["components"]["securitySchemes"].items(), *self.root["securityDefinitions"].items()]
        return {scheme.resolved()["name"].text for _, scheme in schemes} | {"access_token"}


def _declared_servers(holder: Node) -> list[tuple[str, Node]]:
    return [(each["url"].text, each["variables"]) for each in holder["servers"]]


def _is_relative(url: str) -> bool:
    return "//" not in url and not url.startswith("{")


def _places(servers: Iterable[_Server], address: str) -> Iterator[tuple[str, str]]:
    return ((each.template, address[found.end() :]) for each in servers if (found := each.pattern.match(address)))


def load(entries: Iterable[str], root: Path, inputs: Inputs, where: str) -> list[Service]:
    """Read entries of `PATH` or `BASE_URL = PATH`."""
    services = []
    for entry in entries:
        base, _, name = (part.strip().strip("\"'") for part in entry.rpartition("="))
        try:
            if "://" in name:
                raise SettingError("nothing is fetched. Save the document in the project, and name that file")
            services.append(Service(base, root / Path(name.replace("\\", "/")).expanduser(), inputs))
        except SettingError as error:
            raise SettingError(f"{where}: {error}") from None
    return services
