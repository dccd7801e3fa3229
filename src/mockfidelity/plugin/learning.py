"""Check against learned shapes, and renew them on a run with real integrations."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import cache

import pytest

from mockfidelity.core import learned_shapes, settings
from mockfidelity.core.cache import read_bytes
from mockfidelity.core.layout import Files
from mockfidelity.core.outline import redacted, types_in
from mockfidelity.core.request import AnalysisRequest, AnalysisResult
from mockfidelity.core.run_recording import RunRecording
from mockfidelity.observe.original_code import compiled
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.step import Step

_STORED = pytest.StashKey[tuple[learned_shapes.LearnedShape, ...]]()


def _named(config: pytest.Config) -> str:
    return next(iter(settings.paths([config.getini("mockfidelity_shapes")])), "")


def stored_shapes(config: pytest.Config) -> tuple[learned_shapes.LearnedShape, ...]:
    """Return what the file held when the run began. Raises SettingError if it is damaged."""
    if _STORED not in config.stash:
        config.stash[_STORED] = learned_shapes.read(config.rootpath / (_named(config) or learned_shapes.DEFAULT_NAME))
    return config.stash[_STORED]


class Learning(Step):
    def __init__(self, config: pytest.Config, options: Options) -> None:
        super().__init__(config, options)
        named = _named(config)
        self._path = config.rootpath / (named or learned_shapes.DEFAULT_NAME)
        if named and not options.learns and not self._path.exists():
            raise settings.SettingError(f"mockfidelity_shapes: there is no {named}. --mockfidelity-learn writes it")
        self._name = (named or learned_shapes.DEFAULT_NAME) if stored_shapes(config) else ""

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
        fresh = [
            each._replace(dependency=dependencies[each.real].name, version=dependencies[each.real].version)
            for each in recording.learned_shapes
        ]
        files = Files(self.options.layout)
        public = {text for path in files.production() for text in _literals(path)}
        source = cache(lambda name: _source(files.absolute(name)))
        try:
            stored = [each for each in learned_shapes.read(self._path) if _may_exist(each.test, source)]
            fresh = [each._replace(shape=redacted(each.shape, public)) for each in fresh]
            self.options.privacy.came_from_run([(each.member, each.real, types_in(each.shape)) for each in fresh])
            kept = learned_shapes.updated(stored, self.options.privacy.for_a_file(fresh))
            learned_shapes.write(
                self._path,
                [each if each.is_of_endpoint else each._replace(shape=redacted(each.shape, public)) for each in kept],
            )
        except OSError as error:
            return f"what was learned could not be saved: {error}"
        touchpoints = {(each.function, each.member, each.real) for each in fresh}
        return f"learned the shapes at {len(touchpoints)} touchpoints, into {self._path.name}"


def _source(path: str) -> bytes | None:
    try:
        return read_bytes(path)
    except OSError:
        return None


def _literals(path: str) -> list[str]:
    try:
        nodes = ast.walk(compiled(_source(path) or b"", path, ast.PyCF_ONLY_AST))
    except (SyntaxError, ValueError, RecursionError):
        return []
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def _may_exist(test: str, source: Callable[[str], bytes | None]) -> bool:
    """Tell whether a test can still run. What a deleted or renamed one saw would never be replaced."""
    file, _, names = test.partition("::")
    if not names:
        return True
    text = source(file)
    # A class may inherit its tests from another file, so only the outermost name must be in this one.
    return text is not None and (not file.endswith(".py") or names.partition("::")[0].encode() in text)
