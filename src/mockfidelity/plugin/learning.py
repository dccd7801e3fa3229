"""Check against learned shapes, and add to them on a run with real integrations."""

from __future__ import annotations

import pytest

from mockfidelity.core import learned_shapes, settings
from mockfidelity.core.request import AnalysisRequest, AnalysisResult
from mockfidelity.core.run_recording import RunRecording
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.step import Step


class Learning(Step):
    def __init__(self, config: pytest.Config, options: Options) -> None:
        super().__init__(config, options)
        named = next(iter(settings.paths([config.getini("mockfidelity_shapes")])), "")
        self._path = config.rootpath / (named or learned_shapes.DEFAULT_NAME)
        if named and not options.learns and not self._path.exists():
            raise settings.SettingError(f"mockfidelity_shapes: there is no {named}. --mockfidelity-learn writes it")
        self._name = (named or learned_shapes.DEFAULT_NAME) if learned_shapes.read(self._path) else ""

    def ask(self, request: AnalysisRequest, recording: RunRecording) -> AnalysisRequest:
        return request._replace(
            shapes=self._name, owners_wanted=tuple(sorted({each.real for each in recording.learned_shapes}))
        )

    def answered(self, analysed: AnalysisResult, recording: RunRecording) -> str:
        if not self.options.learns:
            return ""
        if not recording.learned_shapes:
            return "nothing was learned, as production called no real dependency"
        dependencies = dict(analysed.dependencies)
        owners = [(learned, dependencies[learned.real]) for learned in recording.learned_shapes]
        try:
            learned_shapes.add(
                self._path, [each._replace(dependency=by.name, version=by.version) for each, by in owners]
            )
        except OSError as error:
            return f"what was learned could not be saved: {error}"
        return f"learned the shapes at {len(owners)} touchpoints, into {self._path.name}"
