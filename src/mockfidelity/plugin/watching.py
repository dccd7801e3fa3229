"""Watch the tests that run in this process."""

from __future__ import annotations

from collections.abc import Generator

import pytest

from mockfidelity.core.cache import Cache
from mockfidelity.core.findings import Level
from mockfidelity.core.layout import Files, Role
from mockfidelity.core.run_recording import RunRecording, TestInfo
from mockfidelity.core.settings import TestSettings
from mockfidelity.observe.importing import Importer
from mockfidelity.observe.recorder import Recorder

# Stands for a test while conftests are imported. A test module's own import is named by its id.
_START_UP = ""


class Watching:
    def __init__(self, files: Files, bindings: tuple[tuple[str, str], ...], cache: Cache, learns: bool) -> None:
        self._files = files
        self._test_modules: tuple[str, ...] = ()
        self.recorder = Recorder(files, bindings, learns)
        self._importer = Importer(files, self.recorder, cache)
        self._items: dict[str, tuple[int, pytest.Item, TestSettings]] = {}
        self.recorder.patches.hook_monkeypatch(pytest.MonkeyPatch)
        self._importer.install()
        self.recorder.start(_START_UP)

    def stop(self) -> None:
        self.recorder.start(None)
        self._importer.uninstall()
        self.recorder.patches.unhook()

    def collected(self, items: list[tuple[pytest.Item, TestSettings]]) -> None:
        self._items = {item.nodeid: (position, item, settings) for position, (item, settings) in enumerate(items)}
        self._importer.catch_up()
        self._test_modules = tuple(map(self._files.name, self._importer.modules(Role.TEST)))

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, object, object]:
        self.recorder.start(collector.nodeid)
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        entry = self._items.get(item.nodeid)
        self.recorder.start(item.nodeid if entry and entry[2].level is not Level.OFF else None)
        try:
            return (yield)
        finally:
            self.recorder.start(None)

    def recording(self) -> RunRecording:
        observations = self.recorder.observations()
        touched_by = self.recorder.log.touched_by
        groups = (*(names for _, names in observations), *touched_by.values())
        owners = {name: self._owner(name) for name in {name for names in groups for name in names}}
        sightings = [(each, tuple(filter(None, map(owners.get, names)))) for each, names in observations]
        test_info = {}
        # A finding in a test's source needs that test's markers, whether or not the test met a double.
        for test in self._items:
            position, item, settings = self._items[test]
            test_info[test] = TestInfo(position, settings, *item.location)
        return RunRecording(
            tuple(entry for entry in sightings if entry[1]),
            tuple(self.recorder.reals),
            test_info,
            tuple(self.recorder.faults),
            bool(self._importer.loaded),
            tuple(self.recorder.called),
            self.recorder.learner.learned_shapes() if self.recorder.learner else (),
            self.recorder.log.doubles(),
            {str(line): tuple(filter(None, map(owners.get, names))) for line, names in touched_by.items()},
            self._test_modules,
        )

    def _owner(self, name: str) -> str | None:
        """Return the test to which a sighting belongs. One made by an import goes to the first test that it served."""
        if name in self._items:
            return name
        checked = (test for test, (_, _, settings) in self._items.items() if settings.level is not Level.OFF)
        return next((test for test in checked if test.startswith(name.removeprefix("."))), None)
