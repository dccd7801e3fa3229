"""Start the analysis process, and collect its answer."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from tempfile import TemporaryDirectory

ANALYSIS_SECONDS = 1800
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
    "import runpy, sys; sys.path.append(sys.argv.pop(1));"
    " runpy.run_module('mockfidelity.analysis', run_name='__main__')"
)
_COMMAND = (PYTHON, "-P", "-c", _START, str(Path(__file__).parents[2]))


class AnalysisError(Exception):
    """No analysis could be had."""


def _environment(variables: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in variables.items() if not name.startswith(_INHERITED)}
    return kept | {"PYTHONHASHSEED": "0"}


def _output(process: Popen[bytes]) -> tuple[bytes, bytes]:
    try:
        return process.communicate(timeout=ANALYSIS_SECONDS)
    except TimeoutExpired:
        raise AnalysisError(f"the analysis process took over {ANALYSIS_SECONDS} seconds") from None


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
                raise AnalysisError(f"the analysis process was killed by signal {-child.returncode}")
            if child.returncode or not answered.exists():
                last = errors.decode(errors="replace").strip().rpartition("\n")[2]
                raise AnalysisError(f"the analysis process failed: {last or f'exit code {child.returncode}'}")
            return answered.read_bytes()
    except OSError as error:
        raise AnalysisError(f"the analysis process could not be run: {error.strerror}") from None
