"""Check against learned shapes, and add to them on a run with real integrations."""

from __future__ import annotations

import pytest

from mockfidelity import settings
from mockfidelity.learning import store
from mockfidelity.model import Case, Judgement
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.step import Step
from mockfidelity.testimony import Testimony


class Learning(Step):
    def __init__(self, config: pytest.Config, options: Options) -> None:
        super().__init__(config, options)
        named = next(iter(settings.paths([config.getini("mockfidelity_shapes")])), "")
        self._path = config.rootpath / (named or store.DEFAULT_NAME)
        if named and not options.learns and not self._path.exists():
            raise settings.SettingError(f"mockfidelity_shapes: there is no {named}. --mockfidelity-learn writes it")
        self._name = (named or store.DEFAULT_NAME) if store.read(self._path) else ""

    def ask(self, case: Case, testimony: Testimony) -> Case:
        return case._replace(shapes=self._name, owners_wanted=tuple(sorted({each.real for each in testimony.lessons})))

    def answered(self, judgement: Judgement, testimony: Testimony) -> str:
        if not self.options.learns:
            return ""
        if not testimony.lessons:
            return "nothing was learned, as production called no real dependency"
        dependencies = dict(judgement.dependencies)
        owners = [(lesson, dependencies[lesson.real]) for lesson in testimony.lessons]
        try:
            store.add(self._path, [each._replace(dependency=by.name, version=by.version) for each, by in owners])
        except OSError as error:
            return f"what was learned could not be saved: {error}"
        return f"learned the shapes at {len(owners)} touchpoints, into {self._path.name}"
