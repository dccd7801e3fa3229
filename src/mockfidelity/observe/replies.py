"""Tell an HTTP reply that a test made up from one that came over a connection.

Each client leaves a trace of its connection on a real reply, so it does not matter which tool did the faking.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from sys import _getframe
from types import FrameType
from typing import Any
from urllib.parse import urlsplit

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.places import Place
from mockfidelity.observe import private_builtins
from mockfidelity.observe.inspection import class_name, class_path, mro, own_dict
from mockfidelity.observe.patches import Patches

__builtins__ = private_builtins()


def _came_through_urllib3(fields: Mapping[str, Any]) -> bool:
    raw = own_dict(fields.get("raw"))
    is_parsed = class_path(type(raw.get("_original_response"))) == "http.client.HTTPResponse"
    return is_parsed and raw.get("_pool") is not None


def _came_through_httpcore(fields: Mapping[str, Any]) -> bool:
    extensions = fields.get("extensions")
    return type(extensions) is dict and "network_stream" in extensions


def _had_a_status_line(fields: Mapping[str, Any]) -> bool:
    return fields.get("version") is not None


IS_REAL = {
    "requests.models.Response": _came_through_urllib3,
    "httpx.Response": _came_through_httpcore,
    "httpx2.Response": _came_through_httpcore,
    "aiohttp.client_reqrep.ClientResponse": _had_a_status_line,
}
# The members through which production gets at a reply's body.
BODY = frozenset({"json", "text", "content", "read"})


def reply_class(value: object) -> str:
    """Return the client's own class of which a value is an instance, if there is one."""
    return next((path for path in map(class_path, mro(type(value))) if path in IS_REAL), "")


def is_made_up(reply: object) -> bool:
    path = reply_class(reply)
    return path != "" and not IS_REAL[path](own_dict(reply))


def _host(url: Any) -> str:
    if type(url) is not str:
        return (url.host or "") if class_name(type(url)) == "URL" else ""
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


class Exchanges:
    """Calls `on_made_up` with each made-up reply: its host, the line of production that asked, itself and its request.

    `hooks` has what to do to each client's module. `last_call` is where production last called a client in this test.
    """

    def __init__(self, files: Files, patches: Patches, on_made_up: Callable[..., None]) -> None:
        self._files, self._on_made_up = files, on_made_up
        self.last_call: Place | None = None
        # Fakes replace `send` and the transports, and every reply still passes these.
        self.hooks: dict[str, Callable[[Any], None]] = {
            "requests.sessions": lambda module: patches.after(module, "dispatch_hook", self._dispatched),
            "httpx._models": lambda module: patches.after(module.Cookies, "extract_cookies", self._received),
            "aiohttp.client_reqrep": lambda module: patches.after(module.ClientResponse, "__init__", self._built),
        }
        self.hooks["httpx2._models"] = self.hooks["httpx._models"]

    def _dispatched(self, reply: object, *args: object, **kwargs: object) -> None:
        if is_made_up(reply):
            request = own_dict(reply).get("request")
            self._made_up(own_dict(request).get("url"), reply, request)

    def _received(self, _: None, cookies: object, response: object) -> None:
        if is_made_up(response):
            request = own_dict(response).get("_request")
            self._made_up(own_dict(request).get("url"), response, request)

    def _built(self, _: None, reply: object, *args: object, **kwargs: object) -> None:
        """aiohttp makes a reply before it has read any of it, so here the maker tells."""
        maker = _getframe(2)
        while maker.f_code.co_name == "__init__" and maker.f_back:
            maker = maker.f_back
        if str(maker.f_globals.get("__name__")).partition(".")[0] != "aiohttp":
            given = dict(zip(("method", "url"), args, strict=False)) | kwargs
            self._made_up(given.get("url"), reply, (given.get("method"), given.get("url")))

    def _made_up(self, url: object, reply: object, request: object) -> None:
        if host := _host(url):
            self._on_made_up(host, self._asker(_getframe(1)), reply, request)

    def _asker(self, frame: FrameType | None) -> Place | None:
        is_tests_own = False
        # Below a task lies only whoever runs the event loop.
        while frame is not None and frame.f_globals.get("__name__") != "asyncio.events":
            role = self._files.role(frame.f_code.co_filename)
            if role is FileRole.PRODUCTION:
                return Place(self._files.name(frame.f_code.co_filename), frame.f_lineno)
            is_tests_own |= role is FileRole.TEST
            frame = frame.f_back
        # `gather(client.get(url))` runs the request in a task that has no frame of production's.
        return None if is_tests_own else self.last_call
