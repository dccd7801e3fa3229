"""Find the operation that a request means, in OpenAPI 3 and Swagger 2."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from mockfidelity.core.inputs import Inputs
from mockfidelity.core.settings import SettingError
from mockfidelity.features.openapi.documents import ApiDocument, Node

_VARIABLE = re.compile(r"\{([^{}/]*)\}")
_DEFAULT_PORT = re.compile(r"^([^/]*):(?:80|443)(?=/|$)")
# OpenAPI cannot say that a parameter takes slashes, so only its name tells.
_TAKES_SLASHES = re.compile(r"path|file|key|proxy|ref", re.IGNORECASE)


class Operation(NamedTuple):
    """`address` is its server's and its path's templates, which hold no value of a request's."""

    name: str
    address: str
    node: Node
    shared: Node

    def parameters(self) -> list[Node]:
        given = [each.resolved() for each in (*self.shared["parameters"], *self.node["parameters"])]
        return list({(each["in"].text, each["name"].text or id(each)): each for each in given}.values())

    def request_body(self, is_form: bool) -> tuple[Node, Node | None]:
        """Return what says whether a body is required, and the schema for that kind of body if there is one."""
        for parameter in self.parameters():
            if parameter["in"].text == "body":
                return parameter, None if is_form else parameter["schema"]
        body = self.node["requestBody"].resolved()
        return body, _schema(body, "x-www-form-urlencoded" if is_form else "json")

    def replies(self, status: int) -> list[Node]:
        """Return the schemas that a reply may have. One with no status may be any that has JSON."""
        given = {code.upper(): each.resolved() for code, each in self.node["responses"].items()}
        schemas = {code: _schema(each, "json") for code, each in given.items()}
        successes = [schema for code, schema in schemas.items() if code.startswith("2") and schema]
        if not status:
            return [schema for schema in schemas.values() if schema] if successes else []
        code = next((code for code in (str(status), f"{status // 100}XX") if code in given), "")
        # A stub often says 200 where the service says 201.
        if not code and status // 100 == 2 and successes:
            return successes
        return [schema] if (schema := schemas.get(code or "DEFAULT")) else []


def _schema(holder: Node, media: str) -> Node | None:
    typed = (each["schema"] for name, each in holder["content"].items() if media in name or name == "*/*")
    return next((each for each in (*typed, holder["schema"]) if isinstance(each.value, dict)), None)


def _without_scheme(url: str) -> str:
    host, slash, path = re.sub(r"^[^/]*//", "", url).rstrip("/").partition("/")
    return _DEFAULT_PORT.sub(r"\1", host.rpartition("@")[2].lower() if "{" not in host else host) + slash + path


def _server_pattern(base: str, variables: Node) -> re.Pattern[str]:
    def one(position: int, part: str) -> str:
        if position % 2 == 0:
            return re.escape(part)
        variable = variables[part]
        listed = [each.text for each in (*variable["enum"], variable["default"])] + [f"{{{part}}}"]
        choices = [re.escape(_without_scheme(text) if "//" in text else text) for text in listed if text]
        # A variable that is the whole host would take in every other service too.
        is_free = variable["enum"].value is None and not re.match(r"\{" + re.escape(part) + r"\}($|[/:{])", base)
        return f"(?:{'|'.join(choices + ['[^/]*'] * is_free)})"

    pattern = "".join(one(position, part) for position, part in enumerate(_VARIABLE.split(base)))
    return re.compile(f"{pattern}(?=/|$)")


@cache
def _path_pattern(template: str, is_greedy: bool) -> re.Pattern[str]:
    parts = _VARIABLE.split(template.partition("?")[0].partition("#")[0].rstrip("/"))
    forms = [
        re.escape(part) if position % 2 == 0 else ".+" if is_greedy and _TAKES_SLASHES.search(part) else "[^/]+"
        for position, part in enumerate(parts)
    ]
    return re.compile("".join(forms) + "/?")


class Service:
    """One document, with the addresses at which it is served. Raises SettingError if it cannot be used."""

    def __init__(self, base: str, path: Path, inputs: Inputs) -> None:
        self.document = ApiDocument(path.resolve(), inputs)
        root = self.root = self.document.root
        version = str(root["openapi"].value or root["swagger"].value)
        if not version.startswith(("2", "3")) or not isinstance(root["paths"].value, dict):
            raise SettingError(f"{path.name} is no OpenAPI 3 or Swagger 2 document: it needs a version and paths")
        servers = [(each["url"].text, each["variables"]) for each in root["servers"]]
        if version.startswith("2"):
            servers = [("//" * bool(root["host"].text) + root["host"].text + root["basePath"].text, root["variables"])]
        if base:
            # A relative server lies below the address at which the document is served.
            relative = [(base.rstrip("/") + url, names) for url, names in servers if re.match("/[^/]", url)]
            servers = [*relative, (base, root["variables"])]
        else:
            servers = [(url, names) for url, names in servers if "//" in url or url.startswith("{")]
        if not servers:
            raise SettingError(f"{path.name} names no host. Give one, as in 'https://api.example.com = {path.name}'")
        self._servers = [(_without_scheme(url), _server_pattern(_without_scheme(url), names)) for url, names in servers]

    def places(self, address: str) -> list[tuple[str, str]]:
        """Return each server that an address is on, with the rest of its path."""
        return [(base, address[found.end() :]) for base, pattern in self._servers if (found := pattern.match(address))]

    @cached_property
    def paths(self) -> list[tuple[str, Node]]:
        """Return each path, those with the most fixed text first."""
        return sorted(self.root["paths"].items(), key=lambda each: -len(_VARIABLE.sub("", each[0])))

    def _matching(self, address: str) -> Iterable[tuple[str, str, Node]]:
        for is_greedy in (False, True):
            for base, rest in self.places(address):
                for template, item in self.paths:
                    fixed = template.partition("{")[0].partition("?")[0].partition("#")[0].rstrip("/")
                    if rest.startswith(fixed) and _path_pattern(template, is_greedy).fullmatch(rest):
                        yield base, template, item.resolved()

    def operation(self, method: str, address: str) -> Operation | None:
        for base, template, item in self._matching(address):
            for name in (method.lower(), *["get"] * (method == "HEAD")):
                # A path whose reference leads nowhere may have any method, and says nothing about it.
                if isinstance(item[name].value, dict) or item["$ref"].text:
                    return Operation(f"{method} {template}", base + template, item[name], item)
        return None

    def credentials(self) -> set[str]:
        """Return the names under which keys and tokens may be sent, which no operation lists."""
        schemes = [*self.root["components"]["securitySchemes"].items(), *self.root["securityDefinitions"].items()]
        return {scheme.resolved()["name"].text for _, scheme in schemes} | {"access_token"}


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
