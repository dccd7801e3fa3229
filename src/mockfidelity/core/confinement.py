"""Keep a child process within what the tests could reach, and end it with its parent.

The probe runs this under the library's own Python, so it imports nothing of ours.
"""

from __future__ import annotations

import importlib.machinery
import os
import shutil
import threading
import types
from typing import Any

# Audit events. Each of the first names the positions of the paths that it changes.
_CHANGES = {
    **dict.fromkeys(("os.mkdir", "os.remove", "os.rmdir", "os.truncate", "os.chmod", "os.chown", "os.utime"), (0,)),
    **dict.fromkeys(("shutil.rmtree", "sqlite3.connect"), (0,)),
    **dict.fromkeys(("os.rename", "os.link"), (0, 1)),
    "os.symlink": (1,),
}
_SPAWNS = frozenset(
    {"subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.forkpty", "os.startfile"}
)
_REACHES_OUT = frozenset(
    {"socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo", "socket.gethostbyname"}
    | {"socket.gethostbyaddr", "socket.getnameinfo", "os.kill", "os.killpg", "webbrowser.open"}
)
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


def end_with_parent() -> None:
    """Exit, and remove the scratch folder that this process runs in, once the parent's end of stdin closes."""
    lifeline, scratch, read, leave = os.dup(0), os.getcwd(), os.read, os._exit
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        try:
            read(lifeline, 1)
            if os.path.basename(scratch).startswith("mockfidelity-"):
                shutil.rmtree(scratch, ignore_errors=True)
        finally:
            leave(1)

    threading.Thread(target=wait, daemon=True).start()


def keep_out(project: set[str]) -> None:
    """Refuse to import the project's own files."""
    get_code = importlib.machinery.SourceFileLoader.get_code

    def get_foreign_code(loader: importlib.machinery.SourceFileLoader, name: str) -> types.CodeType | None:
        if loader.path.replace(os.sep, "/") in project:
            raise ImportError(f"{name} is the project's own code")
        return get_code(loader, name)

    importlib.machinery.SourceFileLoader.get_code = get_foreign_code  # type: ignore[method-assign,assignment]


class Confinement:
    """An audit hook for importing a library that the tests may only have stubbed, or kept in a sandbox of their own.

    It refuses the network, and any change outside the scratch folder but to bytecode and new temporary files.
    Compiled code that calls the system by itself is beyond it. `read` gathers the files that were opened.
    """

    def __init__(self, temporary: str, may_spawn: bool) -> None:
        self._temporary, self._may_spawn = os.path.realpath(temporary), may_spawn
        self._own = [os.path.realpath(os.getcwd())]
        self.read: set[str] = set()

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not arguments[2] & _WRITING:
            if isinstance(arguments[0], str):
                self.read.add(os.path.abspath(arguments[0]))
        elif event == "open" or event in _CHANGES:
            for position in _CHANGES.get(event, (0,)):
                if not self._may_change(arguments[position], event):
                    raise PermissionError(f"mockfidelity does not let an import change {arguments[position]}")
        elif event in _REACHES_OUT or (event in _SPAWNS and not self._may_spawn):
            raise PermissionError(f"mockfidelity does not let an import use {event}")

    def is_own(self, path: str) -> bool:
        return any(f"{path}{os.sep}".startswith(f"{own}{os.sep}") for own in self._own)

    def _may_change(self, target: Any, event: str) -> bool:
        if isinstance(target, int) or target == os.devnull:
            return True
        path = os.path.realpath(os.fsdecode(target))
        if os.path.dirname(path) == self._temporary and not os.path.lexists(path):
            self._own.append(path)
        # Making a folder that is already there changes nothing, and opening one makes a file with no name.
        is_idle = event in ("os.mkdir", "open") and os.path.isdir(path)
        return is_idle or self.is_own(path) or "__pycache__" in path.split(os.sep)[-2:]
