"""One checked run: watch it, have it analysed, and make its report."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from mockfidelity.analysis.client import Client, current_environment
from mockfidelity.analysis.process import AnalysisError
from mockfidelity.core.findings import Level
from mockfidelity.core.gc_pause import CollectorPaused
from mockfidelity.core.layout import Files
from mockfidelity.core.plain import from_plain, packed
from mockfidelity.core.request import AnalysisRequest, AnalysisResult
from mockfidelity.core.run_recording import RunRecording, combined
from mockfidelity.core.settings import SettingError, TestSettings
from mockfidelity.observe.declared import DECLARED
from mockfidelity.plugin.baseline import Baseline
from mockfidelity.plugin.contracts import Contracts
from mockfidelity.plugin.explaining import Explaining
from mockfidelity.plugin.idle_tests import IdleTests
from mockfidelity.plugin.ignores import Ignores
from mockfidelity.plugin.learning import Learning
from mockfidelity.plugin.openapi import OpenApi
from mockfidelity.plugin.options import Options, as_usage_error
from mockfidelity.plugin.output import Output
from mockfidelity.plugin.pinning import Pinning
from mockfidelity.plugin.receipt import Receipts
from mockfidelity.plugin.selection import SelectionTracker
from mockfidelity.plugin.warming_up import WarmingUp
from mockfidelity.plugin.watching import Watching
from mockfidelity.report.causes import gathered
from mockfidelity.report.model import Receipt, Report, Setup, reading_order
from mockfidelity.report.public_ids import function_of
from mockfidelity.rules import levels

_STEPS = (Learning, OpenApi, Pinning, Contracts, IdleTests, Ignores, Baseline, Receipts, Explaining)
_NO_PRODUCTION = (
    "no production code was imported, so nothing was checked."
    " Name its folders in mockfidelity_source, relative to {root}"
)
_LOWER = "To run the tests meanwhile, pass --mockfidelity-level=warning"


class Run:
    """`requested` says that the plugin was named, which checks every test."""

    def __init__(self, config: pytest.Config) -> None:
        with as_usage_error():
            self._options = Options(config)
            self._steps = [step(config, self._options) for step in _STEPS]
        self._selection = SelectionTracker(config)
        self._output = Output(config, self._options, self._selection)
        for plugin in (*self._steps, self._selection, self._output):
            config.pluginmanager.register(plugin)
        self._config, self.requested = config, False
        self._files = Files(self._options.layout)
        self._cache = self._options.cache
        self._recordings: list[RunRecording] = []
        self._path: list[str] = []
        self._notes: list[str] = []
        self._gaps: list[str] = []
        self._watching = Watching(self._files, self._options.settings.bindings, self._cache, self._options.learns)
        config.pluginmanager.register(self._watching, "mockfidelity-watching")
        config.add_cleanup(self._watching.stop)
        self._client = Client(self._cache, self._options.variables)
        config.add_cleanup(self._client.stop)
        is_worker = "PYTEST_XDIST_WORKER" in self._options.variables
        if not is_worker and self._client.start_early(self._options.selection, self._files):
            empty = partial(self._request_on, RunRecording())
            config.pluginmanager.register(WarmingUp(self._client, self._watching.recorder, empty, self._notes))

    @property
    def _level(self) -> Level:
        return self._options.level(self.requested)

    def _request(self, **asked: Any) -> AnalysisRequest:
        options, environment = self._options, current_environment()
        environment = environment._replace(path=tuple(dict.fromkeys([*self._path, *environment.path])))
        return AnalysisRequest(
            options.layout, environment, adapters=options.adapters, import_seconds=options.import_seconds, **asked
        )

    def _request_on(self, recording: RunRecording) -> AnalysisRequest:
        request = self._request(observed=recording.observed, bindings=self._options.settings.bindings)
        for step in self._steps:
            request = step.ask(request, recording)
        return request

    def collected(self, session: pytest.Session) -> None:
        with as_usage_error():
            self._watching.collected([(item, self._options.of_test(item, self.requested)) for item in session.items])
            targets = {real for _, real in self._options.settings.bindings} | {real for real, _ in DECLARED.values()}
            with suppress(AnalysisError):  # The analysis of the run itself will fail in the same way, and say so.
                for problem in (
                    self._analyze(self._request(targets=tuple(sorted(targets)))).unknown_targets if targets else ()
                ):
                    raise SettingError(f"unknown binding target {problem}")

    def _analyze(self, request: AnalysisRequest) -> AnalysisResult:
        with self._watching.recorder.patches.lifted():
            return self._client.analyze(request, self._meanwhile)

    def _meanwhile(self) -> None:
        for step in self._steps:
            # The step does the same again later, and reports what fails.
            with suppress(Exception):
                step.meanwhile()

    def conclude_worker(self) -> str:
        """Return what an xdist worker sends to the controller."""
        with self._concluding():
            try:
                recording, fault = self._recording(), ""
            except Exception as error:
                recording, fault = RunRecording(), f"{type(error).__name__}: {error}"
            self._save_cache()
            return packed([recording, current_environment().path, self.requested, fault])

    def worker_done(self, sent: str | None, worker: str) -> None:
        if sent is None:
            self._gaps.append(f"the worker {worker} crashed, so the doubles of its tests are unchecked")
            return
        part, path, requested, fault = json.loads(sent)
        self._recordings.append(from_plain(RunRecording, part))
        self._path += path
        self.requested |= requested
        if fault:
            self._gaps.append(f"the doubles of the worker {worker} are unchecked, because of {fault}")

    def conclude(self, session: pytest.Session) -> None:
        """Analyse the run. Nothing that goes wrong here may hide the tests' own results."""
        with self._concluding():
            recording = RunRecording()
            try:
                recording = self._recording()
                report = self._analyzed(recording, session)
            except Exception as error:
                reason = str(error) if isinstance(error, AnalysisError) else f"{type(error).__name__}: {error}"
                self._gaps.append(f"nothing was checked, because {reason}")
                report = Report(self._level)
            self._client.stop()
            self._save_cache()
            self._output.publish(self._with_gaps(report, recording), recording, session)

    @contextmanager
    def _concluding(self) -> Iterator[None]:
        self._watching.recorder.start(None)
        with self._watching.recorder.patches.lifted(), CollectorPaused():
            yield

    def _with_gaps(self, report: Report, recording: RunRecording) -> Report:
        """A gate must not pass on what it did not check."""
        levels_used = {info.settings.level for info in recording.test_info.values()} or {self._level}
        fails = bool(self._gaps) and not levels_used.isdisjoint((Level.ERROR, Level.STRICT))
        failure = f"a run that could not be checked in full does not pass: {'; '.join(self._gaps)}. {_LOWER}"
        return replace(
            report,
            notes=(*self._gaps, *self._notes, *report.notes),
            failures=report.failures + (failure,) * fails,
            is_complete=not self._gaps,
        )

    def _recording(self) -> RunRecording:
        if self._config.pluginmanager.has_plugin("dsession") and not self._recordings:
            raise AnalysisError("no xdist worker finished")
        own = self._watching.recording()
        self._watching.recorder.release()
        return combined([own, *self._recordings])

    def _analyzed(self, recording: RunRecording, session: pytest.Session) -> Report:
        self._notes += recording.faults
        request = self._request_on(recording)
        receipt = self._receipt(recording)
        is_empty = not (request.observed.test_modules or request.observed.observations or request.owners_wanted)
        analysed = AnalysisResult() if is_empty else self._analyze(request)
        self._notes += filter(None, (step.answered(analysed, recording) for step in self._steps))
        self._notes += analysed.faults
        reached_by = tuple(recording.in_order(tests) for _, tests in recording.sightings)
        findings = [recording.attributed(finding) for finding in analysed.findings]
        report = Report(
            self._level,
            analysed.uses,
            tuple(findings),
            doubles=analysed.doubles,
            observed=request.observed,
            reached_by=reached_by,
            setup=self._setup(request),
            receipt=receipt,
        )
        for step in self._steps:
            report = step.extend(report)
        if not recording.saw_production and session.testscollected and not self._config.option.collectonly:
            has_gap = self._should_have_met_production(recording, receipt, report)
            (self._gaps if has_gap else self._notes).append(_NO_PRODUCTION.format(root=self._config.rootpath.name))
        by_test, unreached = (
            {test: info.settings for test, info in recording.test_info.items()},
            TestSettings(self._level),
        )
        in_order = sorted(report.findings, key=reading_order)
        shown, silenced, off = levels.apply(in_order, self._options.settings, lambda test: by_test.get(test, unreached))
        report = replace(report, findings=shown, silenced=silenced, switched_off=off)
        for step in self._steps:
            report = step.finish(report)
        return gathered(report)

    def _receipt(self, recording: RunRecording) -> Receipt:
        functions: dict[str, set[str]] = {}
        for test in recording.test_info:
            file, _, name = function_of(test).partition("::")
            functions.setdefault(file, set()).add(name)
        unmarked = TestSettings(self._level)
        return self._selection.receipt(self._options.source_files)._replace(
            marked={test: info.settings for test, info in recording.test_info.items() if info.settings != unmarked},
            functions={file: tuple(sorted(functions[file])) for file in sorted(functions)},
            watched_production=recording.saw_production,
        )

    def _should_have_met_production(self, recording: RunRecording, receipt: Receipt, report: Report) -> bool:
        """A few chosen tests may need no production. A whole suite, or tests with doubles, means that we missed it."""
        is_all_skipped = 0 < receipt.tests["skipped"] == sum(receipt.tests.values())
        # A contract test holds a fake to its real, which takes no production.
        contracts = {function_of(test) for contract in report.contracts for test in contract.tests}
        if is_all_skipped or (contracts and contracts.issuperset(map(function_of, recording.test_info))):
            return False
        return not receipt.left_out or bool(recording.doubles) or not self._files.production()

    def _setup(self, request: AnalysisRequest) -> Setup:
        names = (self._files.name(folder) for folder in request.environment.path if "-packages" not in folder)
        roots = tuple(name for name in names if not Path(name).is_absolute())
        rules = {rule: severity.value if severity else "off" for rule, severity in self._options.settings.rules.items()}
        return Setup(
            request.layout._replace(root="."),
            roots,
            request.adapters,
            rules,
            self._options.settings.ignore,
            request.shapes,
            bindings=request.bindings,
        )

    def _save_cache(self) -> None:
        try:
            if getattr(self._config, "cache", None):
                self._config.cache.mkdir("mockfidelity")
            self._cache.flush()
        except OSError as error:
            self._notes.append(f"the cache could not be saved, so the next run will be no faster: {error.strerror}")
