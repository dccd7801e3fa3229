"""Start the analysis process, and collect its answer."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

from mockfidelity.core.gaps import Gap, GapKind, NotCheckedError
from mockfidelity.core.private_copy import private_copy

# Taken now, like the names imported above, since tests leave such things changed.
PYTHON = sys.executable
_VARIABLES = os.environ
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
# What Python needs to start as it did for pytest, whatever the tests have made of these since.
_FOR_PYTHON = ("PYTHON", "LD_", "DYLD_", "SYSTEMROOT")
_START = (
    "import runpy, sys; sys.path.append(sys.argv.pop(1));"
    " runpy.run_module('mockfidelity.analysis', run_name='__main__')"
)
ANALYSIS_SECONDS = 1800
# The exit code of an analysis that has met its time limit.
OUT_OF_TIME = 124
COMMAND = (PYTHON, "-P", "-c", _START, str(Path(__file__).parents[2]))


def _private_subprocess() -> Any:
    """Return a `subprocess` of our own. gevent and eventlet gut the shared one, and replace what it uses of `os`."""
    spec = PathFinder.find_spec("subprocess", [os.path.dirname(os.__file__)])
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    vars(module)["os"] = private_copy(os)
    return module


_SUBPROCESS = _private_subprocess()


def environment(at_start: Mapping[str, str]) -> dict[str, str]:
    """Return the variables as the tests left them, so that a home or a key which they took away stays away."""
    kept = {name: value for name, value in _VARIABLES.items() if not name.startswith(_FOR_PYTHON)}
    kept |= {name: value for name, value in at_start.items() if name.startswith(_FOR_PYTHON)}
    return {name: value for name, value in kept.items() if not name.startswith(_INHERITED)} | {"PYTHONHASHSEED": "0"}


def start(command: list[str], variables: Mapping[str, str], stdin: int, shared: int) -> None:
    """Run a command that detaches the process and returns. It inherits two of our descriptors."""
    streams = {"stdin": stdin, "stdout": _SUBPROCESS.DEVNULL, "stderr": _SUBPROCESS.DEVNULL, "pass_fds": [shared]}
    # Elsewhere than in the project, which a relative PYTHONPATH would put on its path.
    _SUBPROCESS.call(command, cwd=os.sep, env=environment(variables), start_new_session=True, **streams)


def run(question: bytes, variables: Mapping[str, str]) -> bytes:
    """Return the answer of a new process. `variables` are the environment variables that this one started with.

    The child keeps its own time limit, and ends when its standard input closes, as it does however we end.
    """
    streams = {"stdin": _SUBPROCESS.PIPE, "stdout": _SUBPROCESS.PIPE, "stderr": _SUBPROCESS.DEVNULL, "bufsize": 0}
    with _SUBPROCESS.Popen(COMMAND, cwd=os.sep, env=environment(variables), **streams) as child:
        try:
            # A child that has died shows in its exit code.
            with suppress(BrokenPipeError):
                unsent = memoryview(question)
                while unsent:
                    unsent = unsent[child.stdin.write(unsent) :]
            answer, code = bytes(child.stdout.readall()), child.wait()
        finally:
            child.kill()
    if code == OUT_OF_TIME:
        raise NotCheckedError(Gap(GapKind.TIME_LIMIT, f"the analysis took over {ANALYSIS_SECONDS} seconds"))
    if code or not answer:
        how = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
        raise NotCheckedError(Gap(GapKind.PROCESS_DIED, f"the analysis process {how}"))
    return answer
