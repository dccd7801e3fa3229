"""Tell the early analysis process of each test file and of new sightings, so that it reads ahead."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pytest

from mockfidelity.analysis.client import Client
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.core.sightings import Observed
from mockfidelity.observe.recorder import Recorder

# A part is sent once the sightings have grown by this many, and by this share, so a long run sends few.
_LEAST, _GROWTH = 4, 0.1


class WarmingUp:
    """`request` makes an empty request, which is not safe to do once fixtures may have patched the standard library.

    A fault here adds to `notes`.
    """

    def __init__(
        self, client: Client, recorder: Recorder, request: Callable[[], AnalysisRequest], notes: list[str]
    ) -> None:
        self._client, self._recorder, self._request, self._notes = client, recorder, request, notes
        self._empty: AnalysisRequest | None = None
        self._path: list[str] = []
        self._sent = 0

    @contextmanager
    def _contained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            note = f"the analysis could not read ahead ({type(error).__name__}), which cost only time"
            self._notes += [note] * (note not in self._notes)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            with self._contained():
                observed = Observed(test_modules=(collector.path.as_posix(),))
                # Making a request goes through every module that has been imported.
                if not self._empty or self._path != sys.path:
                    self._empty, self._path = self._request(), [*sys.path]
                self._client.read_ahead(self._empty._replace(observed=observed))

    def pytest_collection_finish(self) -> None:
        with self._contained():
            self._empty = self._request()

    def pytest_runtest_logfinish(self) -> None:
        if self._empty and self._recorder.count - self._sent >= max(_LEAST, self._sent * _GROWTH):
            with self._contained():
                new = tuple(observation for observation, _ in self._recorder.observations()[self._sent :])
                self._sent += len(new)
                self._client.read_ahead(self._empty._replace(observed=Observed(new)))
