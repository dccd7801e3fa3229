"""Start the judge beside the tests, on a run that is sure to need it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import pytest

from mockfidelity.cache import Cache
from mockfidelity.judge.process import Rehearsal, can_rehearse
from mockfidelity.observe.recorder import Recorder


class HeadStart:
    def __init__(self, config: pytest.Config, recorder: Recorder, cache: Cache, begin: Callable[[], Rehearsal]) -> None:
        self._config, self._recorder, self._cache, self._begin = config, recorder, cache, begin
        self._may_begin = can_rehearse()
        self._told = 0
        self.rehearsal: Rehearsal | None = None

    def pytest_collectreport(self) -> None:
        self.begin_if_due()

    def begin_if_due(self) -> None:
        """Call this only during collection. Later, fixtures may have patched what starting a process takes."""
        # Production that had to be rewritten is new or edited, so no stored verdict will hold.
        if self._may_begin and self._cache.has_news:
            self._may_begin = False
            if not (hasattr(self._config, "workeroutput") or self._config.option.collectonly):
                with suppress(Exception), self._recorder.patches.lifted():
                    self.rehearsal = self._begin()
                    self._config.add_cleanup(self.rehearsal.close)

    def pytest_runtest_logfinish(self) -> None:
        if self.rehearsal and (new := self._recorder.observations(self._told)):
            self._told += len(new)
            self.rehearsal.tell(observation for observation, _ in new)
