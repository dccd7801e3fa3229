"""Watch the tests that run in this process."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Generator, Iterable
from functools import partial
from os import getpid
from pathlib import Path
from sys import _getframe
from types import CodeType
from typing import Any

import pytest
from _pytest.assertion import rewrite as pytest_rewrite

from mockfidelity.core.cache import Cache
from mockfidelity.core.findings import Level
from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.places import Place
from mockfidelity.core.plain import from_plain, packed
from mockfidelity.core.run_recording import RunRecording, TestInfo, Unwatched, combined
from mockfidelity.core.settings import TestSettings
from mockfidelity.core.sightings import Site
from mockfidelity.observe.bytecode import unwrapped
from mockfidelity.observe.doubles import Doctest
from mockfidelity.observe.importing import Importer
from mockfidelity.observe.inspection import class_name, find_in_class, mro
from mockfidelity.observe.recorder import Recorder
from mockfidelity.plugin.explained_asserts import explain

# Stands for a test while conftests are imported. A test module's own import is named by its id.
_START_UP = ""
# A step sets this if it has something to hold stubbed HTTP exchanges against.
FOLLOWS_HTTP = pytest.StashKey[bool]()
# A step sets this to make the exception that is to be raised at some sites.
REFUSALS = pytest.StashKey[dict[Site, Callable[[], Exception]]]()
_SET_UP_METHODS = ("setUp", "asyncSetUp", "setup_method")
_FROM_FORK = "mockfidelity_recording"
_FORKED = "a process that it forked could not report all that it saw"
_OPT_OUT = "Mark the test with @pytest.mark.mockfidelity(level='off')"


class Watching:
    def __init__(self, files: Files, bindings: tuple[tuple[str, str], ...], cache: Cache, learns: bool) -> None:
        self._files = files
        self._test_modules: tuple[str, ...] = ()
        self.recorder = Recorder(files, bindings, cache, learns)
        self._importer = Importer(files, self.recorder, cache)
        self._items: dict[str, tuple[int, pytest.Item, TestSettings]] = {}
        self._item: pytest.Item | None = None
        self._running: str | None = None
        self._has_mixed_settings = False
        self._shared_fixtures: dict[pytest.FixtureDef[Any], str] = {}
        self._served: dict[str, tuple[str, ...]] = {}
        self._pid = getpid()
        self._from_forks: list[str] = []
        self.recorder.patches.hook_monkeypatch(pytest.MonkeyPatch)
        self._importer.install()
        self._hook_assertion_rewriter()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._forking, after_in_child=self.recorder.forks.in_child)
        self.recorder.real_uses.is_collecting = True
        self.recorder.start(_START_UP)

    @property
    def settings(self) -> list[TestSettings]:
        """Return those of each test that this process collected."""
        return [settings for _, _, settings in self._items.values()]

    def stop(self) -> None:
        self.recorder.start(None)
        self._importer.uninstall()
        self.recorder.patches.unhook()

    def _hook_assertion_rewriter(self) -> None:
        """pytest loads a file by itself if it may hold tests. It first asks for stored code, and gets ours."""
        read_stored = getattr(pytest_rewrite, "_read_pyc", None)
        if read_stored is None:
            return  # Such files are then named as unwatched.

        def read_watched(source: Path, *args: Any, **kwargs: Any) -> CodeType | None:
            __tracebackhide__ = True
            path, watched = str(source), None
            if self._importer.is_watched(path):
                config = getattr(_getframe(1).f_locals.get("self"), "config", None)

                watched = self._importer.with_explained_asserts(path, partial(explain, path=path, config=config))
            return watched or read_stored(source, *args, **kwargs)

        self.recorder.patches.replace(pytest_rewrite, "_read_pyc", read_watched)

    def collected(self, items: list[tuple[pytest.Item, TestSettings]]) -> None:
        self._items = {item.nodeid: (position, item, settings) for position, (item, settings) in enumerate(items)}
        self._has_mixed_settings = len({settings for _, settings in items}) > 1
        if items and FOLLOWS_HTTP in items[0][0].config.stash:
            self.recorder.follow_http()
        if items:
            self.recorder.refusals = items[0][0].config.stash.get(REFUSALS, {})
        try:
            self._importer.catch_up()
            self._test_modules = tuple(map(self._files.name, self._importer.modules(FileRole.TEST)))
        except Exception as error:
            self.recorder.fault(error)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, object, object]:
        self.recorder.start(collector.nodeid)
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        recorder, entry = self.recorder, self._items.get(item.nodeid)
        self._running = item.nodeid if entry and entry[2].level is not Level.OFF else None
        recorder.leaked.lifetime, recorder.attention.is_shared = item.nodeid, False
        recorder.start(self._running)
        self._item = item
        self._expect_from_test()
        if recorder.real_uses.is_collecting:
            # A call that was made at import does not count as meeting the real, so it must be seen again.
            recorder.real_uses.is_collecting = False
            recorder.attention.wake()
        self._will_run(_functions_of(item))
        if isinstance(item, pytest.DoctestItem):
            place = Place(self._files.name(str(item.path)), (item.location[1] or 0) + 1)
            recorder.doubles.doctest = Doctest(place, item.dtest.globs)
        try:
            return (yield)
        finally:
            self._item = self._running = recorder.doubles.doctest = recorder.leaked.lifetime = None
            recorder.attention.is_shared = True
            recorder.start(None)
            self._end(item.nodeid)

    def _expect_from_test(self) -> None:
        """Tell the recorder which test code is about to run."""
        item, attention = self._item, self.recorder.attention
        try:
            if isinstance(item, pytest.Function):
                attention.expect_from([*_names_of(item), *(fixture.argname for fixture in self._shared_fixtures)])
            elif item is not None:
                # A doctest's code, or another plugin's, lies in no module that we have read.
                attention.expect_any_member()
        except Exception as error:
            self.recorder.fault(error)

    def _will_run(self, functions: list[object]) -> None:
        try:
            for function in [inner for outer in functions for inner in unwrapped(outer)]:
                self.recorder.leaked.will_run(function)
        except Exception as error:
            self.recorder.fault(error)

    def _end(self, lifetime: str) -> None:
        try:
            self.recorder.leaked.end(lifetime)
        except Exception as error:
            self.recorder.fault(error)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        __tracebackhide__ = True
        function = getattr(fixturedef.func, "__func__", fixturedef.func)
        if request.scope == "function":
            self.recorder.attention.expect_from([fixturedef.argname])
            self._will_run([function])
            return (yield)
        name = f"the fixture {fixturedef.argname}" + f" of {request.node.nodeid}" * bool(request.node.nodeid)
        self._shared_fixtures[fixturedef] = name
        if self._has_mixed_settings:
            self._served[name] = self._users(fixturedef.argname, request.node.nodeid)
        outer = self.recorder.leaked.lifetime, self.recorder.test
        attention, was_shared = self.recorder.attention, self.recorder.attention.is_shared
        self.recorder.leaked.lifetime, attention.is_shared = name, True
        self._will_run([function])
        self._record_as(name)
        self.recorder.attention.expect_from([fixturedef.argname])
        try:
            return (yield)
        finally:
            self.recorder.leaked.lifetime, attention.is_shared = outer[0], was_shared
            self._record_as(outer[1])
            # Finalizers run last first, so this comes just before the fixture's own teardown.
            fixturedef.addfinalizer(lambda: self._record_as(name))

    def pytest_fixture_post_finalizer(self, fixturedef: pytest.FixtureDef[Any]) -> None:
        if name := self._shared_fixtures.pop(fixturedef, None):
            self._record_as(self._running)
            self._end(name)

    def _record_as(self, name: str | None) -> None:
        """A shared fixture serves tests with other settings than the one that happens to set it up."""
        if self._has_mixed_settings:
            self.recorder.start(name)
            self._expect_from_test()

    def _users(self, fixture: str, within: str) -> tuple[str, ...]:
        """Return the first checked test that uses a fixture, for each of their settings."""
        first: dict[TestSettings, str] = {}
        for test, (_, item, settings) in self._items.items():
            is_user = test.startswith(within.removeprefix(".")) and fixture in getattr(item, "fixturenames", ())
            if (is_user or test == self._running) and settings.level is not Level.OFF:
                first.setdefault(settings, test)
        return tuple(first.values())

    def _forking(self) -> None:
        # `subprocess` forks only to run another program, which has no doubles.
        is_for_program = _getframe(1).f_globals.get("__name__") == "subprocess"
        try:
            self.recorder.forks.before(None if is_for_program else self.recorder.test)
        except Exception as error:
            self.recorder.fault(error)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, object]:
        """pytest-forked runs a whole test in a child, of which only the reports come back."""
        report = yield
        if call.when == "teardown" and getpid() != self._pid:
            self.recorder.start(None)
            with self.recorder.patches.lifted():
                setattr(report, _FROM_FORK, packed(self._own_recording()))
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if sent := vars(report).pop(_FROM_FORK, None):
            self._from_forks.append(sent)

    def recording(self) -> RunRecording:
        # A finding in a test's source needs that test's markers, whether or not the test met a double.
        test_info = {
            test: TestInfo(position, settings, *item.location)
            for test, (position, item, settings) in self._items.items()
        }
        own = self._own_recording()._replace(test_info=test_info)
        forks = [from_plain(RunRecording, json.loads(sent)) for sent in self._from_forks]
        for test, observations, is_whole in self.recorder.forks.results():
            tests = self._owners(test)
            lost = () if is_whole else (Unwatched(test.partition("[")[0], _FORKED, _OPT_OUT),)
            forks.append(RunRecording(tuple((each, tests) for each in observations if tests), unwatched=lost))
        return combined([own, *forks]) if forks else own

    def _own_recording(self) -> RunRecording:
        recorder, owners = self.recorder, dict[str, tuple[str, ...]]()

        def tests(names: Iterable[str]) -> tuple[str, ...]:
            for name in set(names) - owners.keys():
                owners[name] = self._owners(name)
            return tuple(test for name in names for test in owners[name])

        sightings = [(each, tests(names)) for each, names in recorder.observations()]
        touched_by = {str(line): tests(names) for line, names in recorder.log.touched_by.items()}
        missed = {each: served for each, names in recorder.missed.found.items() if (served := tests(names))}
        leaked = {each: served for each, names in recorder.leaked.found.items() if (served := tests(names))}
        patches = [each.patch for each in missed] + [each.patch for each in leaked]
        for patch, served in zip(patches, (*missed.values(), *leaked.values()), strict=True):
            touched_by[str(patch.place)] = touched_by.get(str(patch.place), ()) + served
        exchanges, reads = (recorder.http.exchanges, recorder.http.reads) if recorder.http else ({}, {})
        learner = recorder.real_uses.learner
        return RunRecording(
            sightings=tuple(entry for entry in sightings if entry[1]),
            reals=tuple(recorder.reals),
            passed=tuple(recorder.passed),
            gaps=tuple(recorder.gaps),
            saw_production=bool(self._importer.loaded),
            called=tuple(recorder.real_uses.called),
            learned_shapes=learner.learned_shapes() if learner else (),
            doubles=recorder.log.doubles(),
            touched_by=touched_by,
            test_modules=self._test_modules,
            unwatched=tuple(self._importer.unwatched()),
            loaded=tuple(self._importer.digests),
            missed_patches=tuple(missed),
            leaked_patches=tuple(leaked),
            exchanges=tuple((each, served) for each, names in exchanges.items() if (served := tests(names))),
            reply_reads=tuple((each, served) for each, names in reads.items() if (served := tests(names))),
        )

    def _owners(self, name: str) -> tuple[str, ...]:
        """Return the tests to which a sighting belongs. One made by an import goes to the first test that it served."""
        if name in self._items or name in self._served:
            return self._served.get(name, (name,))
        checked = (test for test, (_, _, settings) in self._items.items() if settings.level is not Level.OFF)
        return next(((test,) for test in checked if test.startswith(name.removeprefix("."))), ())


def _functions_of(item: pytest.Item) -> list[object]:
    """Return a test's function and set-up methods, without making an instance of its class."""
    if not isinstance(item, pytest.Function):
        return []
    if item.cls is None:
        return [item.obj]
    return [find_in_class(item.cls, name)[1] for name in (item.originalname, *_SET_UP_METHODS)]


def _names_of(item: Any) -> list[str]:
    """Return the names of a test's function, of its classes and of its fixtures."""
    classes = mro(item.cls) if item.cls else ()
    return [item.originalname, *map(class_name, classes), *item.fixturenames]
