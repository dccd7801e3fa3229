"""Ask the analysis process about a run, unless an earlier answer still holds."""

from __future__ import annotations

import marshal
import os
import pickle
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from mockfidelity.analysis import process, stored
from mockfidelity.core.cache import Cache, digest, slot_among
from mockfidelity.core.gaps import Gap, NotCheckedError
from mockfidelity.core.layout import Files
from mockfidelity.core.plain import packed
from mockfidelity.core.request import AnalysisRequest, AnalysisResult, Environment

if TYPE_CHECKING:
    from mockfidelity.analysis.early_process import EarlyProcess

# Taken now, since tests leave it changed.
_FIRST_FOLDER = Path.cwd()
# Threads and clocks make some suites record something else now and then. Once one has, its analysis starts early
# until this many runs in a row have needed none.
_STEADY_RUNS = 5


def current_environment() -> Environment:
    """Describe this Python, as it stands now."""
    folders = ((_FIRST_FOLDER / entry).as_posix() for entry in sys.path if isinstance(entry, str))
    # setuptools' editable installs put a finder, not a folder, on the path.
    finders = [vars(module) for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
    mapped = {name: Path(path).as_posix() for finder in finders for name, path in finder.get("MAPPING", {}).items()}
    return Environment(
        process.PYTHON, tuple(sys.version_info[:3]), tuple(dict.fromkeys(folders)), tuple(sorted(mapped.items()))
    )


def _imported() -> tuple[str, ...]:
    """Name the libraries that this process has really imported, and not stubbed."""
    modules = ((name, module) for name, module in list(sys.modules.items()) if type(module) is ModuleType)
    return tuple(name for name, module in modules if "." not in name and vars(module).get("__spec__") is not None)


class Client:
    """`variables` are the environment variables that this process started with.

    `secrets_in` gives the words of a request that no file may hold. A request from a stored report has none.
    """

    def __init__(
        self,
        cache: Cache,
        variables: Mapping[str, str] = os.environ,
        secrets_in: Callable[[AnalysisRequest], set[str]] = lambda request: set(),
    ) -> None:
        self._cache, self._variables, self._secrets_in = cache, variables, secrets_in
        self._early: EarlyProcess | None = None
        self._selection = ""
        # The digest of the question that the same selection last asked, and whether the files are still as then.
        self._last, self._seems_current = "", False
        self._steady_runs = _STEADY_RUNS

    def start_early(self, selection: str, files: Files) -> bool:
        """Start the analysis process now, unless the tests that `selection` stands for are likely to need none."""
        self._selection = digest(selection.encode(errors="replace"))
        if content := self._cache.get(slot_among("selection", self._selection), self._selection.encode()):
            self._last, self._steady_runs = marshal.loads(content)
            self._seems_current = stored.seems_current(self._cache, self._last, files)
        if self._seems_current and self._steady_runs == _STEADY_RUNS:
            return False
        from mockfidelity.analysis import early_process

        # Where it cannot start, the usual process says why.
        with suppress(OSError, MemoryError):
            if early_process.is_worthwhile():
                self._early = early_process.EarlyProcess(self._cache.folder, self._variables)
        return self._early is not None

    def read_ahead(self, part: AnalysisRequest) -> None:
        if self._early:
            self._early.send(packed(part).encode())

    def stop(self) -> None:
        if self._early:
            self._early.stop()

    def analyze(self, request: AnalysisRequest, meanwhile: Callable[[], object] = tuple) -> AnalysisResult:
        """Raises NotCheckedError or OSError. `meanwhile` is called if there is time to spare."""
        question = packed(request)
        result = stored.result_of(self._cache, question, request, process.environment(self._variables))
        if self._selection and not request.targets:
            self._remember(digest(question.encode()), was_known=result is not None)
        if result is not None:
            return result
        content = None
        if self._early and not request.targets and self._early.send(question.encode(), _imported()):
            meanwhile()
            content = self._early.answer()
        asked = marshal.dumps((question.encode(), _imported(), self._cache.folder))
        answer: stored.Answer | Gap = pickle.loads(content or process.run(asked, self._variables))
        if isinstance(answer, Gap):
            raise NotCheckedError(answer)
        self._cache.unsaved.update(answer.cache_entries)
        stored.keep(self._cache, question, request, answer, self._secrets_in(request))
        return answer.result

    def _remember(self, key: str, was_known: bool) -> None:
        is_surprise = self._seems_current and not was_known
        steady_runs = 0 if is_surprise else min(self._steady_runs + was_known, _STEADY_RUNS)
        if (key, steady_runs) != (self._last, self._steady_runs):
            slot = slot_among("selection", self._selection)
            self._cache.put(slot, self._selection.encode(), marshal.dumps((key, steady_runs)))
