"""Put questions to imported libraries, each in a confined process, so that one bad import spoils no other."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from mockfidelity.api import library_answers
from mockfidelity.api.sources import Sources
from mockfidelity.core.inputs import Inputs
from mockfidelity.core.reasons import Doubt, Reason

# The name of a function in `probe`, and its arguments, of which the first is a "module:qualified.name".
ProbeQuery = tuple[str, tuple[Any, ...]]
# An import can take much memory, so no more than this.
_PROBES_AT_ONCE = 2
_SCRIPT = str(Path(__file__).with_name("probe.py"))
_HOMES = (
    "HOME",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    *(f"XDG_{kind}_HOME" for kind in ("CACHE", "CONFIG", "DATA", "STATE")),
)


class Prober:
    """`imported` are the libraries that the tests' own process really imported. None forbids importing any.

    A prober `is_repeatable` until an import fails.
    """

    def __init__(self, sources: Sources, import_seconds: float, imported: tuple[str, ...] | None = ()) -> None:
        self._sources, self._seconds, self._imported = sources, import_seconds, imported
        self.is_repeatable = True

    def ask(self, questions: Iterable[ProbeQuery]) -> dict[ProbeQuery, Doubt | None]:
        groups: dict[str, list[ProbeQuery]] = {}
        for question in sorted(set(questions), key=repr):
            top = question[1][0].partition(":")[0].partition(".")[0]
            groups.setdefault("the standard library" if self._sources.is_stdlib(top) else top, []).append(question)
        if not groups:
            return {}
        project = [*self._sources.production, *self._sources.tests]

        def said_by(library: str) -> list[Doubt | None]:
            probe = partial(self._probe, library, groups[library], project)
            said = library_answers.remembered(self._sources, library, groups[library], probe)
            return [Doubt(Reason(code), text) if text else None for code, text in said]

        with ThreadPoolExecutor(_PROBES_AT_ONCE) as pool:
            answers = dict(zip(chain(*groups.values()), chain(*pool.map(said_by, groups)), strict=True))
        self.is_repeatable &= not any(doubt and doubt.code is Reason.IMPORT_FAILED for doubt in answers.values())
        return answers

    def _probe(self, library: str, questions: list[ProbeQuery], project: list[str], inputs: Inputs) -> tuple[Any, bool]:
        """Return the value of a `Reason` and a disproof for each question, and whether the import worked."""

        def failed(cause: str) -> tuple[Any, bool]:
            return [(Reason.IMPORT_FAILED.value, f"{library} could not be imported{cause}")] * len(questions), False

        if self._imported is None:
            return failed(" yet")
        # typeguard comes from our own environment, where the library's has none.
        path = [*self._sources.environment.path, *(entry for entry in sys.path if entry.endswith("-packages"))]
        request = {"path": path, "project": project, "questions": questions, "seconds": self._seconds}
        request |= {"temporary": gettempdir(), "may_spawn": library in self._imported}
        try:
            reply = self._run(request)
        except TimeoutError:
            return failed(f" in {self._seconds:g} s")
        except (OSError, ValueError):
            return failed(": it crashed")
        # An answer rests on what the import read, and on the folders where it may have missed a module.
        for folder in {*path, *(os.path.dirname(file) for file in reply["read"] if file.endswith(".py"))}:
            inputs.listing(folder)
        for file in reply["read"]:
            with suppress(OSError):
                inputs.depend_on(file)
        return reply["answers"], not any(text and code == Reason.IMPORT_FAILED for code, text in reply["answers"])

    def _run(self, request: dict[str, Any]) -> Any:
        with TemporaryDirectory(prefix="mockfidelity-", ignore_cleanup_errors=True) as scratch:
            asked, answered = Path(scratch, "request.json"), Path(scratch, "reply.json")
            asked.write_text(json.dumps(request), encoding="utf-8")
            command = [self._sources.environment.python, "-P", _SCRIPT, str(asked), str(answered)]
            variables = os.environ | dict.fromkeys(_HOMES, scratch)
            # The probe ends when its standard input closes, as it does however this process ends.
            with Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, cwd=scratch, env=variables) as probe:
                try:
                    # Given a time limit, `wait` would look only every 50 ms.
                    ThreadPoolExecutor(1).submit(probe.wait).result(self._seconds)
                finally:
                    probe.kill()
            return json.loads(answered.read_bytes())
