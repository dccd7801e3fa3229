"""Start the judge beside the tests, on a run that is likely to need it."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress

import pytest

from mockfidelity.cache import Cache, digest, slot_among
from mockfidelity.judge.process import Rehearsal, can_rehearse
from mockfidelity.model import Case, Observed
from mockfidelity.observe.recorder import Recorder


class HeadStart:
    """Starts only during collection. Later, fixtures may have patched what starting a process takes."""

    def __init__(self, config: pytest.Config, recorder: Recorder, cache: Cache, variables: Mapping[str, str]) -> None:
        self._config, self._recorder, self._cache, self._variables = config, recorder, cache, variables
        self._may_begin = can_rehearse()
        self._sightings_told = self._reals_told = 0
        self.rehearsal: Rehearsal | None = None

    def pytest_collectreport(self) -> None:
        # The cache has news where production had to be rewritten, or the tests are not those of an earlier run.
        if self._may_begin and self._cache.has_news:
            self._may_begin = False
            if not (hasattr(self._config, "workeroutput") or self._config.option.collectonly):
                with suppress(Exception), self._recorder.patches.lifted():
                    self.rehearsal = Rehearsal(self._variables)
                    self._config.add_cleanup(self.rehearsal.close)

    def _note_tests(self, items: list[pytest.Item]) -> None:
        """Other tests, or edited ones, show other things. Sizes will do, since a wrong guess costs only time."""
        sizes = sorted(os.stat(path).st_size for path in {item.path for item in items})
        key = digest(ascii([sizes, sorted(item.nodeid for item in items)]).encode())
        slot = slot_among("tests", key)
        if self._cache.get(slot, key.encode()) is None:
            self._cache.put(slot, key.encode(), b"")

    def collected(self, items: list[pytest.Item], case: Callable[[], Case]) -> None:
        """Collection adds to the import path, so the case is known only now."""
        with suppress(Exception), self._recorder.patches.lifted():
            self._note_tests(items)
        self.pytest_collectreport()
        if self.rehearsal:
            with suppress(Exception), self._recorder.patches.lifted():
                self.rehearsal.set(case())

    def pytest_runtest_logfinish(self) -> None:
        if self.rehearsal:
            seen, reals = self._recorder.observations(self._sightings_told), self._recorder.reals[self._reals_told :]
            self._sightings_told += len(seen)
            self._reals_told += len(reals)
            if seen or reals:
                self.rehearsal.tell(Observed(tuple(observation for observation, _ in seen), tuple(reals)))
