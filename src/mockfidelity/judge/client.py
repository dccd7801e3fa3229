"""Ask the judge's process about a case, unless an earlier answer still holds."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from mockfidelity.cache import Cache, digest
from mockfidelity.inputs import unchanged
from mockfidelity.layout import Files
from mockfidelity.model import Case, Environment, Judgement
from mockfidelity.plain import from_plain, to_plain

JUDGE_SECONDS = 1800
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
    folders = (Path(entry or ".").absolute().as_posix() for entry in sys.path if isinstance(entry, str))
    # setuptools' editable installs put a finder, not a folder, on the path.
    finders = [vars(module) for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
    mapped = {name: Path(path).as_posix() for finder in finders for name, path in finder.get("MAPPING", {}).items()}
    return Environment(
        sys.executable, tuple(sys.version_info[:3]), tuple(dict.fromkeys(folders)), tuple(sorted(mapped.items()))
    )


def judge(case: Case, cache: Cache, variables: Mapping[str, str] = os.environ) -> Judgement:
    """Return the judgement on a case. `variables` are the environment variables for the judge's process."""
    question = json.dumps(to_plain(case)).encode()
    slot = f"{'targets' if case.targets else 'judgement'} {int(digest(question), 16) % _SLOTS}"
    if stored := cache.get(slot, question):
        answer = json.loads(stored)
        if unchanged(answer["inputs"], Files(case.layout)):
            return from_plain(Judgement, answer["judgement"])
    stored = _run(question, variables)
    answer = json.loads(stored)
    if answer["inputs"] is not None:
        cache.put(slot, question, stored)
    return from_plain(Judgement, answer["judgement"])


def _run(question: bytes, variables: Mapping[str, str]) -> bytes:
    environment = {name: value for name, value in variables.items() if not name.startswith(_INHERITED)}
    try:
        with TemporaryDirectory(prefix="mockfidelity-") as scratch:
            asked, answered = Path(scratch, "case.json"), Path(scratch, "judgement.json")
            asked.write_bytes(question)
            done = subprocess.run(
                [sys.executable, "-P", "-c", _START, Path(__file__).parents[2], asked, answered],
                cwd=scratch,
                env=environment | {"PYTHONHASHSEED": "0"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=JUDGE_SECONDS,
            )
            if done.returncode != 0 or not answered.exists():
                last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                ending = f"was killed by signal {-done.returncode}" if done.returncode < 0 else f"failed: {last}"
                raise JudgeError(f"the judging process {ending}")
            return answered.read_bytes()
    except subprocess.TimeoutExpired:
        raise JudgeError(f"the judging process took over {JUDGE_SECONDS} seconds") from None
    except OSError as error:
        raise JudgeError(f"the judging process could not be run: {error}") from None
