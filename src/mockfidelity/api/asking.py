"""Put questions to an installed library itself, in a confined process, and remember what it said.

The analysis may be about another environment than the one that it runs in, so it cannot just import the library.
Every such process starts here, so this is the one place that tells a library which cannot be imported from a failure
of ours or of the machine.
"""

from __future__ import annotations

import json
import marshal
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory, gettempdir
from typing import Any, NamedTuple

from mockfidelity.api.sources import Sources
from mockfidelity.core.cache import digest, slot_among
from mockfidelity.core.gaps import Gap, GapKind, NotCheckedError, gap_from
from mockfidelity.core.inputs import ALL_VARIABLES, Inputs, unchanged
from mockfidelity.core.layout import FileRole
from mockfidelity.core.reasons import Doubt, Reason

_CONFINED = str(Path(__file__).with_name("confined.py"))
# What Python needs to start. The user's settings and credentials stay behind.
_FOR_PYTHON = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE")
_HOMES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA")
_XDG_HOMES = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


class Inquiry(NamedTuple):
    """Calls to the function `answer` in the file `script`, each with its arguments, which import `library`.

    An inquiry `like_the_tests` gets their import path and environment variables. Any other gets neither.
    """

    library: str
    script: str
    calls: Sequence[Sequence[object]]
    seconds: float
    like_the_tests: bool


def ask(sources: Sources, inquiry: Inquiry) -> list[Any]:
    """Return the result of each call, as JSON data, or else a Doubt that says why there is none."""
    library, environment = inquiry.library, sources.environment
    may_spawn = inquiry.like_the_tests and library in (sources.imported_by_tests or ())
    asked = [
        environment.python,
        environment.version,
        _import_path(sources, inquiry),
        inquiry.script,
        inquiry.calls,
        may_spawn,
    ]
    key = digest(json.dumps(asked).encode())
    entry = slot_among(f"answers of {library}", key), key.encode()
    if stored := sources.cache.get(*entry):
        answers, read = marshal.loads(stored)
        if unchanged(read, sources.files):
            sources.inputs.read_so_far.update(read)
            return list(answers)

    try:
        if sources.imported_by_tests is None:
            return [Doubt(Reason.IMPORT_FAILED, "the tests are still running")] * len(inquiry.calls)
        reply = _run(sources, inquiry, may_spawn)
        answers = [_answer(library, outcome) for outcome in reply["outcomes"]]
        inputs = _inputs_behind(reply, sources, inquiry)
    except (OSError, MemoryError, NotCheckedError) as error:
        gap = gap_from(error, f"what rests on {library} was not checked")._replace(library=library)
        sources.inputs.gaps.add(gap)
        return [Doubt(Reason.INTERNAL_FAULT, gap.text)] * len(inquiry.calls)

    sources.inputs.read_so_far.update(inputs.read_so_far)
    if inputs.is_repeatable and not any(isinstance(answer, Doubt) for answer in answers):
        sources.cache.put(*entry, marshal.dumps((answers, inputs.read_so_far)))
    else:
        sources.inputs.is_repeatable = False
    return answers


def _answer(library: str, outcome: dict[str, Any]) -> Any:
    if "errno" in outcome:
        raise OSError(outcome["errno"], os.strerror(outcome["errno"]))
    if "raised" in outcome:
        return Doubt(Reason.IMPORT_FAILED, f"{library} could not be imported and asked ({outcome['raised']})")
    return outcome["answer"]


def _import_path(sources: Sources, inquiry: Inquiry) -> list[str]:
    path = sources.environment.path
    if inquiry.like_the_tests:
        # typeguard comes from our own environment, where the library's has none.
        return [*path, *(entry for entry in sys.path if entry.endswith("-packages"))]
    return [entry for entry in path if sources.files.role(f"{entry}/module.py") is FileRole.FOREIGN]


def _inputs_behind(reply: dict[str, Any], sources: Sources, inquiry: Inquiry) -> Inputs:
    """Return what the answers rest on: all that the import read, and the places where it may have missed something."""
    inputs = Inputs()
    files = [path for path in (inquiry.script, *reply["opened"]) if os.path.isfile(path)]
    for path in files:
        inputs.depend_on(path)
    for folder in {*_import_path(sources, inquiry), *(os.path.dirname(path) for path in files if path.endswith(".py"))}:
        inputs.listing(folder)
    # Among installed packages, such a change comes with a new version, which the listings show.
    for path in {*reply["paths"], *reply["opened"]}.difference(files):
        if "-packages" not in path:
            inputs.note("path", path)
    for folder in reply["folders"]:
        if "-packages" not in folder:
            inputs.note("whole folder", folder)
    if inquiry.like_the_tests:
        for name in [ALL_VARIABLES] if reply["variables"] is None else reply["variables"]:
            inputs.note("variable", name)
    return inputs


def _run(sources: Sources, inquiry: Inquiry, may_spawn: bool) -> dict[str, Any]:
    request = {
        "script": inquiry.script,
        "calls": inquiry.calls,
        "seconds": inquiry.seconds,
        "path": _import_path(sources, inquiry),
        "project": [*sources.production, *sources.tests] if inquiry.like_the_tests else [],
        "temporary": gettempdir(),
        "may_spawn": may_spawn,
    }
    command = [sources.environment.python, "-P", _CONFINED]
    variables = dict(os.environ)
    if not inquiry.like_the_tests:
        # Without `site`, no `.pth` file runs, so none can put the project back on the path.
        command.insert(1, "-S")
        variables = {name: value for name, value in variables.items() if name in _FOR_PYTHON}
    with TemporaryDirectory(prefix="mockfidelity-", ignore_cleanup_errors=True) as scratch:
        variables |= dict.fromkeys((*_HOMES, *_XDG_HOMES), scratch)
        # The process ends when its standard input closes, as it does however this one ends.
        with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, cwd=scratch, env=variables) as child:
            try:
                line = ThreadPoolExecutor(1).submit(_exchange, child, request).result(inquiry.seconds)
            except TimeoutError:
                text = f"it could not be imported in {inquiry.seconds:g} s"
                advice = "Raise mockfidelity_import_timeout, or list the library in mockfidelity_ignore"
                raise NotCheckedError(Gap(GapKind.TIME_LIMIT, text, advice)) from None
            finally:
                child.kill()
    if not line.endswith(b"\n"):
        advice = "Run again. If its import always ends the process, list the library in mockfidelity_ignore"
        raise NotCheckedError(Gap(GapKind.PROCESS_DIED, "the process that imports it died", advice))
    return dict(json.loads(line))


def _exchange(child: Popen[bytes], request: dict[str, Any]) -> bytes:
    assert child.stdin and child.stdout
    child.stdin.write(json.dumps(request).encode() + b"\n")
    child.stdin.flush()
    return bytes(child.stdout.readline())
