"""Check against learned shapes, and add to them on a run with real integrations."""

from __future__ import annotations

import pytest

from mockfidelity import settings
from mockfidelity.learning import store
from mockfidelity.model import Dependency


class Learning:
    def __init__(self, config: pytest.Config) -> None:
        self.is_on = bool(getattr(config.known_args_namespace, "mockfidelity_learn", False))
        named = next(iter(settings.paths([config.getini("mockfidelity_shapes")])), "")
        self._path = config.rootpath / (named or store.DEFAULT_NAME)
        if named and not self.is_on and not self._path.exists():
            raise settings.SettingError(f"mockfidelity_shapes: there is no {named}. --mockfidelity-learn writes it")
        self.name = (named or store.DEFAULT_NAME) if store.read(self._path) else ""

    def save(self, lessons: tuple[store.Lesson, ...], dependencies: dict[str, Dependency]) -> str:
        """Add lessons to the file, and say so."""
        if not lessons:
            return "nothing was learned, as production called no real dependency"
        owners = [(lesson, dependencies[lesson.real]) for lesson in lessons]
        try:
            store.add(self._path, [each._replace(dependency=by.name, version=by.version) for each, by in owners])
        except OSError as error:
            return f"what was learned could not be saved: {error}"
        return f"learned the shapes at {len(lessons)} touchpoints, into {self._path.name}"
