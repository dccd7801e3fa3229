"""Ask the judge's process about a case, unless an earlier answer still holds."""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Mapping
from json import loads
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from tempfile import TemporaryDirectory
from typing import cast

from mockfidelity.cache import Cache, digest
from mockfidelity.inputs import unchanged
from mockfidelity.layout import Files
from mockfidelity.model import Case, Environment, Judgement
from mockfidelity.plain import from_plain, packed

JUDGE_SECONDS = 1800
# Taken now, like the names imported above, since tests leave such things changed.
_PYTHON, _FIRST_FOLDER = sys.executable, Path.cwd()
# Each case takes one of this many slots, which bounds the cache.
_SLOTS = 16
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


class JudgeError(Exception):
    """No judgement could be had."""


def current_environment() -> Environment:
    """Describe this Python, as it stands now."""
    folders = ((_FIRST_FOLDER / entry).as_posix() for entry in sys.path if isinstance(entry, str))
    # setuptools' editable installs put a finder, not a folder, on the path.
    finders = [vars(module) for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
    mapped = {name: Path(path).as_posix() for finder in finders for name, path in finder.get("MAPPING", {}).items()}
    return Environment(
        _PYTHON, tuple(sys.version_info[:3]), tuple(dict.fromkeys(folders)), tuple(sorted(mapped.items()))
    )


def judge(case: Case, cache: Cache, variables: Mapping[str, str] = os.environ) -> Judgement:
    """Return the judgement on a case. `variables` are the environment variables for the judge's process."""
    question = packed(case).encode()
    slot = f"{'targets' if case.targets else 'judgement'} {int(digest(question), 16) % _SLOTS}"
    if stored := cache.get(slot, question):
        # The cache holds bytecode too, so it is trusted as far as a pickle must be.
        inputs, remembered = pickle.loads(stored)
        if unchanged(inputs, Files(case.layout)):
            return cast(Judgement, remembered)
    answer = loads(_run(question, variables))
    judgement = from_plain(Judgement, answer["judgement"])
    if answer["inputs"] is not None:
        cache.put(slot, question, pickle.dumps((answer["inputs"], judgement)))
    return judgement


def _run(question: bytes, variables: Mapping[str, str]) -> bytes:
    environment = {name: value for name, value in variables.items() if not name.startswith(_INHERITED)}
    environment["PYTHONHASHSEED"] = "0"
    try:
        with TemporaryDirectory(prefix="mockfidelity-") as scratch:
            asked, answered = Path(scratch, "case.json"), Path(scratch, "judgement.json")
            asked.write_bytes(question)
            command = [_PYTHON, "-P", "-c", _START, *map(str, (Path(__file__).parents[2], asked, answered))]
            with Popen(command, cwd=scratch, env=environment, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE) as child:
                try:
                    errors = child.communicate(timeout=JUDGE_SECONDS)[1]
                finally:
                    child.kill()
            if child.returncode < 0:
                raise JudgeError(f"the judging process was killed by signal {-child.returncode}")
            if child.returncode or not answered.exists():
                last = errors.decode(errors="replace").strip().rpartition("\n")[2]
                raise JudgeError(f"the judging process failed: {last or f'exit code {child.returncode}'}")
            return answered.read_bytes()
    except TimeoutExpired:
        raise JudgeError(f"the judging process took over {JUDGE_SECONDS} seconds") from None
    except OSError as error:
        raise JudgeError(f"the judging process could not be run: {error.strerror}") from None
