"""Tell the early analysis process of each test file and of new sightings, so that it reads ahead."""

from __future__ import annotations

from collections.abc import Callable

import pytest

from mockfidelity.analysis.client import Client
from mockfidelity.core.layout import Files
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.core.sightings import Observed
from mockfidelity.observe.recorder import Recorder

# A part is sent once the sightings have grown by this many, and by this share, so a long run sends few.
_LEAST, _GROWTH = 4, 0.1


class WarmingUp:
    """`request` makes an empty request. That looks at more than is safe once fixtures may have patched it."""

    def __init__(
        self, client: Client, recorder: Recorder, files: Files, request: Callable[[], AnalysisRequest]
    ) -> None:
        self._client, self._recorder, self._files, self._request = client, recorder, files, request
        self._collected: AnalysisRequest | None = None
        self._sent = 0

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            observed = Observed(test_modules=(self._files.name(str(collector.path)),))
            self._client.read_ahead(self._request()._replace(observed=observed), may_import=False)

    def pytest_collection_finish(self) -> None:
        self._collected = self._request()

    def pytest_runtest_logfinish(self) -> None:
        if self._collected and self._recorder.count - self._sent >= max(_LEAST, self._sent * _GROWTH):
            new = tuple(observation for observation, _ in self._recorder.observations()[self._sent :])
            self._sent += len(new)
            self._client.read_ahead(self._collected._replace(observed=Observed(new)), may_import=True)
