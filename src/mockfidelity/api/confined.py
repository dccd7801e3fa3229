"""The confined process: it imports a library, so that a script can ask it questions. `asking.py` starts it.

This runs under the library's own Python, so it imports nothing of ours. It keeps the import within what the tests
could reach, and notes all that the answer may rest on.
"""

from __future__ import annotations

import errno
import faulthandler
import importlib.machinery
import inspect
import json
import os
import runpy
import shutil
import sys
import threading
import types
from typing import Any

# These say that the machine failed, where any other exception says that the library cannot be imported here.
_MACHINE_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EIO)
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/")
_GRACE_SECONDS = 5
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
    Compiled code that calls the system by itself is beyond it.

    It also gathers the `paths` that were opened or looked for, the `folders` that were listed, and the `variables`
    that were read. That is None once the whole environment has been gone through, or handed to another program.
    """

    def __init__(self, temporary: str, may_spawn: bool) -> None:
        self._temporary, self._may_spawn = os.path.realpath(temporary), may_spawn
        self._own = [os.path.realpath(os.getcwd())]
        self.paths: set[str] = set()
        self.opened: set[str] = set()
        self.folders: set[str] = set()
        self.variables: set[str] | None = set()

    def install(self) -> None:
        """Python has no audit event for `stat` or for a variable, so those are wrapped."""
        stat, environ = os.stat, type(os.environ)
        get_variable, list_variables = environ.__getitem__, environ.__iter__

        def noting_stat(path: Any, **options: Any) -> os.stat_result:
            _add_path(self.paths, path)
            return stat(path, **options)

        def noting_get(variables: Any, name: Any) -> Any:
            if self.variables is not None:
                self.variables.add(os.fsdecode(name))
            return get_variable(variables, name)

        def noting_list(variables: Any) -> Any:
            self.variables = None
            return list_variables(variables)

        for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if stat in supported:
                supported.add(noting_stat)
        os.stat = noting_stat
        environ.__getitem__, environ.__iter__ = noting_get, noting_list  # type: ignore[method-assign]
        sys.addaudithook(self)

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not arguments[2] & _WRITING:
            _add_path(self.opened, arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            # The import system lists folders too, and only their modules matter to it.
            if not sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
                _add_path(self.folders, arguments[0])
        elif event == "open" or event in _CHANGES:
            for position in _CHANGES.get(event, (0,)):
                if not self._may_change(arguments[position], event):
                    raise PermissionError(f"mockfidelity does not let an import change {arguments[position]}")
        elif event in _REACHES_OUT or (event in _SPAWNS and not self._may_spawn):
            raise PermissionError(f"mockfidelity does not let an import use {event}")
        elif event in _SPAWNS or (event == "ctypes.dlsym" and "getenv" in str(arguments[1])):
            self.variables = None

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

    def outside(self, paths: set[str]) -> list[str]:
        """Return the paths that an answer may rest on: not Python's own, the system's or this process's."""
        python = os.path.dirname(os.__file__) + os.sep
        kept = (path for path in [*paths] if "-packages" in path or not path.startswith((python, *_SYSTEM_FOLDERS)))
        return sorted(
            path
            for path in kept
            if not path.endswith(".pyc") and path != self._temporary and not self.is_own(os.path.realpath(path))
        )


def _add_path(paths: set[str], path: object) -> None:
    if isinstance(path, str | os.PathLike):
        paths.add(os.path.abspath(os.fsdecode(path)))


def _failure(error: BaseException) -> dict[str, Any]:
    """Describe an exception. A library may have wrapped the machine's failure in an error of its own."""
    chain: list[BaseException] = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    for each in chain:
        if isinstance(each, MemoryError):
            return {"errno": errno.ENOMEM}
        if isinstance(each, OSError) and each.errno in _MACHINE_FAILURES:
            return {"errno": each.errno}
    return {"raised": type(error).__name__}


def main() -> None:
    """Read a request from standard input, and write the reply to standard output. Each is one line of JSON.

    The reply has one outcome for each list of arguments: the script's `answer`, what it `raised`, or an `errno`.
    """
    request, answered = json.loads(sys.stdin.buffer.readline()), os.dup(1)
    # The library may print.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    end_with_parent()
    # Compiled code that hangs keeps other threads from running, but not this timer.
    faulthandler.dump_traceback_later(request["seconds"] + _GRACE_SECONDS, exit=True)
    sys.path[:] = request["path"]
    keep_out(set(request["project"]))
    confinement, before = Confinement(request["temporary"], request["may_spawn"]), set(sys.modules)
    confinement.install()
    outcomes, script = [], None
    for arguments in request["calls"]:
        try:
            script = script or runpy.run_path(request["script"])
            outcomes.append({"answer": json.loads(json.dumps(script["answer"](*arguments)))})
        except BaseException as error:
            outcomes.append(_failure(error))
    for name, module in list(sys.modules.items()):
        if name not in before:
            _add_path(confinement.opened, inspect.getattr_static(module, "__file__", None))
    reply = {
        "outcomes": outcomes,
        "variables": None if confinement.variables is None else sorted(confinement.variables),
        "paths": confinement.outside(confinement.paths - confinement.opened),
        "opened": confinement.outside(confinement.opened),
        "folders": confinement.outside(confinement.folders),
    }
    with open(answered, "w", encoding="utf-8") as file:
        print(json.dumps(reply), file=file)
    # The library may have started threads, or registered slow exit handlers.
    os._exit(0)


if __name__ == "__main__":
    main()
