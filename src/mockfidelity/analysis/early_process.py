"""Start the analysis process while the tests have yet to run, in such a way that no test can notice it.

It is no child of ours, since tests wait for any child. Messages go through a file with no name, which never blocks or
signals the writer, and keeps the environment's values off the file system. This runs between tests, under whatever a
fixture has patched.
"""

from __future__ import annotations

import _socket
import os
import struct
from collections.abc import Mapping
from marshal import dumps
from tempfile import TemporaryFile

from mockfidelity.analysis import process
from mockfidelity.core.private_copy import private_copy

LENGTH = struct.Struct("Q")

_OS = private_copy(os)
# The shell gives a background job no standard input unless it is told to.
_DETACHED = ("/bin/sh", "-c", 'exec 3<&0; "$@" <&3 3<&- &', "-")


def is_worthwhile() -> bool:
    """It takes a second core. Orphans return to process 1, which pytest may be in a container."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return os.name == "posix" and cores > 1 and os.getpid() != 1 and os.path.exists(_DETACHED[0])


class EarlyProcess:
    """Making one may raise OSError."""

    def __init__(self, cache_folder: str | None, variables: Mapping[str, str]) -> None:
        self._variables, self._pid, self._size = variables, _OS.getpid(), 0
        ours, theirs = _socket.socketpair()
        try:
            with TemporaryFile() as file:
                arguments = [str(file.fileno()), cache_folder or ""]
                process.start([*_DETACHED, *process.COMMAND, *arguments], variables, theirs.fileno(), file.fileno())
                self._file, self._lifeline = _OS.dup(file.fileno()), _OS.dup(ours.fileno())
        finally:
            ours.close()
            theirs.close()
        self._identities = {each: _identity(each) for each in (self._file, self._lifeline)}

    @property
    def _is_intact(self) -> bool:
        """A test may fork, or close every descriptor, whose numbers other files then get."""
        known = self._identities
        return _OS.getpid() == self._pid and bool(known) and {each: _identity(each) for each in known} == known

    def send(self, question: bytes, imported: tuple[str, ...] | None = None) -> bool:
        """Leave a part of the run, or else the whole with what its tests `imported`. Tell whether that worked."""
        content = dumps((question, imported, {} if imported is None else process.environment(self._variables)))
        message = LENGTH.pack(len(content)) + content
        try:
            is_sent = self._is_intact and _OS.pwrite(self._file, message, self._size) == len(message)
        except OSError:
            is_sent = False
        self._size += len(message)
        if not is_sent:
            self.stop()
        return bool(is_sent)

    def answer(self) -> bytes | None:
        """Wait for the answer to the whole run. There is none if the process has failed."""
        # gevent may have made a new socket one that does not wait.
        _OS.set_blocking(self._lifeline, True)
        if not _OS.read(self._lifeline, 1):
            return None
        content: bytes = _OS.pread(self._file, _OS.fstat(self._file).st_size - self._size, self._size)
        return content

    def stop(self) -> None:
        known, self._identities = self._identities, {}
        for descriptor, identity in known.items():
            if _identity(descriptor) == identity:
                _OS.close(descriptor)


def _identity(descriptor: int) -> tuple[int, int] | None:
    try:
        status = _OS.fstat(descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino
