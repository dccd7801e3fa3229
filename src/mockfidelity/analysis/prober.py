"""Put the questions of `probe.py` to imported libraries. Each has a process to itself."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

from mockfidelity.api.asking import Inquiry, ask
from mockfidelity.api.sources import Sources
from mockfidelity.core.reasons import Doubt, Reason

# The name of a function in `probe`, and its arguments, of which the first is a "module:qualified.name".
ProbeQuery = tuple[str, tuple[Any, ...]]
# An import can take much memory, so no more than this.
_PROBES_AT_ONCE = 2
_SCRIPT = str(Path(__file__).with_name("probe.py"))


class Prober:
    def __init__(self, sources: Sources, import_seconds: float) -> None:
        self._sources, self._seconds = sources, import_seconds

    def ask(self, questions: Iterable[ProbeQuery]) -> dict[ProbeQuery, Doubt | None]:
        """Return what the libraries say against each question, or None where they agree with their source."""
        groups: dict[str, list[ProbeQuery]] = {}
        for question in sorted(set(questions), key=repr):
            top = question[1][0].partition(":")[0].partition(".")[0]
            groups.setdefault("the standard library" if self._sources.is_stdlib(top) else top, []).append(question)

        def said_by(library: str) -> list[Doubt | None]:
            inquiry = Inquiry(library, _SCRIPT, groups[library], self._seconds, like_the_tests=True)
            return [_doubt(answer) for answer in ask(self._sources, inquiry)]

        with ThreadPoolExecutor(_PROBES_AT_ONCE) as pool:
            return dict(zip(chain(*groups.values()), chain(*pool.map(said_by, groups)), strict=True))


def _doubt(answer: Doubt | list[str]) -> Doubt | None:
    if isinstance(answer, Doubt):
        return answer
    code, text = answer
    return Doubt(Reason(code), text) if text else None
