"""Start the judge's process, either with its case or ahead of it, and collect its answer."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from tempfile import TemporaryDirectory, TemporaryFile

from mockfidelity.model import Case, Observed
from mockfidelity.plain import packed

JUDGE_SECONDS = 1800
# These begin a rehearsal's lines of settings and its last line, and end its reply.
SET, ASKED, ANSWERED = b"!", b"?", b"\nanswered"
# Taken now, like the names imported above, since tests leave such things changed.
PYTHON = sys.executable
# Coverage tools and debuggers start themselves in every child through these.
_INHERITED = (
    "COVERAGE_",
    "COV_CORE_",
    "PYTEST_",
    "PYTHONINSPECT",
    "PYTHONBREAKPOINT",
    "PYTHONWARNINGS",
    "PYTHONDEVMODE",
)
_START = (
    "import runpy, sys; sys.path.append(sys.argv.pop(1)); runpy.run_module('mockfidelity.judge', run_name='__main__')"
)
_COMMAND = (PYTHON, "-P", "-c", _START, str(Path(__file__).parents[2]))


class JudgeError(Exception):
    """No judgement could be had."""


def _environment(variables: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in variables.items() if not name.startswith(_INHERITED)}
    return kept | {"PYTHONHASHSEED": "0"}


def _output(process: Popen[bytes]) -> tuple[bytes, bytes]:
    try:
        return process.communicate(timeout=JUDGE_SECONDS)
    except TimeoutExpired:
        raise JudgeError(f"the judging process took over {JUDGE_SECONDS} seconds") from None


def run(question: bytes, variables: Mapping[str, str]) -> bytes:
    """Return the answer of a new process, which has these environment variables."""
    try:
        with TemporaryDirectory(prefix="mockfidelity-") as scratch:
            asked, answered = Path(scratch, "case"), Path(scratch, "judgement")
            asked.write_bytes(question)
            command, environment = [*_COMMAND, str(asked), str(answered)], _environment(variables)
            with Popen(command, cwd=scratch, env=environment, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE) as child:
                try:
                    errors = _output(child)[1]
                finally:
                    child.kill()
            if child.returncode < 0:
                raise JudgeError(f"the judging process was killed by signal {-child.returncode}")
            if child.returncode or not answered.exists():
                last = errors.decode(errors="replace").strip().rpartition("\n")[2]
                raise JudgeError(f"the judging process failed: {last or f'exit code {child.returncode}'}")
            return answered.read_bytes()
    except OSError as error:
        raise JudgeError(f"the judging process could not be run: {error.strerror}") from None


def can_rehearse() -> bool:
    """Tell whether there is a core to spare, and another process than ours to adopt an orphan."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return os.name == "posix" and cores > 1 and os.getpid() != 1


class Rehearsal:
    """A judge that starts while tests still run. It only saves time: if it fails, `run` still gives the answer.

    It is no child of ours, since tests count and wait for children. It is told things through a file, since a write
    to a pipe can block or raise SIGPIPE. Making one may raise OSError.
    """

    def __init__(self, variables: Mapping[str, str]) -> None:
        with ExitStack() as stack:
            self._script = stack.enter_context(TemporaryFile(buffering=0))
            # Nothing is written to this pipe. The judge stops when our end closes, however we end.
            theirs, _ = map(stack.enter_context, map(FileIO, os.pipe(), "rw"))
            given = self._script.fileno(), theirs.fileno()
            self._shell = stack.enter_context(
                Popen(
                    ["/bin/sh", "-c", '"$@" &', "sh", *_COMMAND, *map(str, given)],
                    cwd="/",
                    env=_environment(variables),
                    pass_fds=given,
                    stdin=DEVNULL,
                    stdout=PIPE,
                    stderr=DEVNULL,
                )
            )
            self._shell.wait()
            self.close = stack.pop_all().close

    def _say(self, line: bytes) -> bool:
        with suppress(OSError, ValueError):
            if self._script.write(line + b"\n") > len(line):
                return True
        # The disk is full, and nothing after a torn line could be read.
        self.close()
        return False

    def set(self, case: Case) -> None:
        """Say what the case will be, apart from what tests show."""
        self._say(SET + packed(case).encode())

    def tell(self, news: Observed) -> None:
        self._say(packed(news).encode())

    def answer(self, question: bytes) -> bytes | None:
        """Return the answer, or None if the process has failed. It can be asked once."""
        try:
            reply = _output(self._shell)[0] if self._say(ASKED + question) else b""
        finally:
            self.close()
        return reply.removesuffix(ANSWERED) if reply.endswith(ANSWERED) else None
