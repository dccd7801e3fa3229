"""Notice each file of the project that runs, however it was loaded.

Python raises the audit event `exec` for every piece of code that runs at a module's level: from an import, a zip file,
`runpy` or a plain `exec`. So whatever the importer did not rewrite shows here.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from opcode import opmap
from sys import addaudithook
from types import CodeType
from typing import Any

from mockfidelity.core.cache import read_bytes
from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.private_copy import private_copy
from mockfidelity.observe import private_builtins
from mockfidelity.observe.bytecode import nested
from mockfidelity.observe.watchpoint import Watchpoint

__builtins__ = private_builtins()

_OS = private_copy(os)
_EVENTS = frozenset({"exec", "compile", "open"})
_USES_A_MEMBER = {opmap[name] for name in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR") if name in opmap}
_NO_FILE = "<string>"

# An audit hook cannot be removed, so one serves every run in this process.
_listeners: list[Callable[[str, tuple[Any, ...]], None] | None] = []


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _EVENTS and (listener := _listeners[-1]):
        listener(event, arguments)


def absolute(path: str) -> str:
    """A script may be run by a relative path."""
    return path if path.startswith(("/", "<")) or path[1:2] == ":" else f"{_OS.getcwd()}/{path}"


def has_watchpoint(code: CodeType) -> bool:
    return any(type(constant) is Watchpoint for each in nested(code) for constant in each.co_consts)


def uses_a_member(code: CodeType) -> bool:
    """Code that does not, such as a file of constants, has nothing to check."""
    return any(_USES_A_MEMBER.intersection(each.co_code[::2]) for each in nested(code))


def _is_made_up(path: str) -> bool:
    """Template engines name their code like a file. A path inside a zip file is refused with another error."""
    try:
        _OS.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


class Executed:
    """`unwatched` gathers the production files that ran as they were written, and that use a member of something.

    `is_ours` tells whether a piece of code came from the importer, which leaves one with nothing to watch as it is.
    """

    def __init__(
        self, files: Files, is_ours: Callable[[CodeType], bool], on_fault: Callable[[Exception], None]
    ) -> None:
        self._files, self._is_ours, self._on_fault = files, is_ours, on_fault
        self.unwatched: set[str] = set()
        # For `exec(open(path).read())`, where the code does not know its file.
        self._last_opened = self._last_compiled = ""

    def install(self) -> None:
        is_first = not _listeners
        _listeners.append(self._on_event)
        if is_first:
            addaudithook(_on_event)

    def uninstall(self) -> None:
        _listeners.remove(self._on_event)
        if not _listeners:
            _listeners.append(None)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        try:
            if event == "exec":
                self._running(arguments[0])
            elif event == "compile":
                self._compiling(*arguments)
            elif type(path := arguments[0]) is str or type(path).__module__.startswith("pathlib"):
                self._last_opened = str(path) if str(path).endswith(".py") else self._last_opened
        except Exception as error:
            self._on_fault(error)

    def _compiling(self, source: object, name: object) -> None:
        self._last_compiled = ""
        if name != _NO_FILE or type(source) is not bytes or not self._last_opened:
            return
        path = absolute(self._last_opened)
        if self._files.role(path) is FileRole.PRODUCTION:
            try:
                self._last_compiled = path if read_bytes(path).split() == source.split() else ""
            except OSError:
                return  # It was only looked for.

    def _running(self, code: object) -> None:
        if type(code) is not CodeType or code.co_name != "<module>" or self._is_ours(code):
            return
        path = self._last_compiled if code.co_filename == _NO_FILE else absolute(code.co_filename)
        if not path or self._files.role(path) is not FileRole.PRODUCTION or has_watchpoint(code):
            return
        if uses_a_member(code) and not _is_made_up(path):
            self.unwatched.add(path)
