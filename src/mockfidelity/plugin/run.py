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
from mockfidelity.core.findings import Level
from mockfidelity.core.gaps import Gap, GapKind, NotCheckedError, gap_from
from mockfidelity.core.gc_pause import CollectorPaused
from mockfidelity.core.layout import Files
from mockfidelity.core.plain import from_plain, packed
from mockfidelity.core.privacy import texts_in
from mockfidelity.core.request import AnalysisRequest, AnalysisResult
from mockfidelity.core.run_recording import RunRecording, combined
from mockfidelity.core.settings import SettingError, TestSettings
from mockfidelity.observe.declared import DECLARED
from mockfidelity.plugin.baseline import Baseline
from mockfidelity.plugin.contracts import Contracts
from mockfidelity.plugin.edits import edited_files
from mockfidelity.plugin.explaining import Explaining
from mockfidelity.plugin.idle_tests import IdleTests
from mockfidelity.plugin.ignores import Ignores
from mockfidelity.plugin.learning import Learning
from mockfidelity.plugin.openapi import OpenApi
from mockfidelity.plugin.options import Options, as_usage_error
from mockfidelity.plugin.output import Output
from mockfidelity.plugin.pinning import Pinning
from mockfidelity.plugin.raising import Raising
from mockfidelity.plugin.receipt import Receipts
from mockfidelity.plugin.selection import SelectionTracker
from mockfidelity.plugin.warming_up import WarmingUp
from mockfidelity.plugin.watching import Watching
from mockfidelity.report.causes import gathered
from mockfidelity.report.model import Receipt, Report, Setup, reading_order
from mockfidelity.report.privacy import function_of
from mockfidelity.rules import levels

_STEPS = (Learning, OpenApi, Pinning, Contracts, IdleTests, Ignores, Baseline, Receipts, Explaining, Raising)
_NOT_RUN = (
    "no test ran, so these were not checked: what production does with each double, mocks whose real only a run "
    "shows, patches that miss or leak, and stubbed HTTP"
)


class Run:
    """`requested` says that the plugin was named, which checks every test."""

    def __init__(self, config: pytest.Config) -> None:
        with as_usage_error():
            self._selection = SelectionTracker(config)
            self._options = Options(config, lambda: self._selection.collected)
            self._steps = [step(config, self._options) for step in _STEPS]
        self._output = Output(config, self._options, self._selection)
        for plugin in (*self._steps, self._selection, self._output):
            config.pluginmanager.register(plugin)
        self._config, self.requested = config, False
        self._files = Files(self._options.layout)
        self._cache = self._options.cache
        self._recordings: list[RunRecording] = []
        self._path: list[str] = []
        self._notes: list[str] = []
        self._gaps: list[Gap] = []
        self._watching = Watching(self._files, self._options.settings.bindings, self._cache, self._options.learns)
        config.pluginmanager.register(self._watching, "mockfidelity-watching")
        config.add_cleanup(self._watching.stop)
        self._client = Client(self._cache, self._options.variables, self._secrets_in)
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
            with suppress(
                NotCheckedError, OSError
            ):  # The analysis of the run itself will fail in the same way, and say so.
                for problem in (
                    self._analyze(self._request(targets=tuple(sorted(targets)))).unknown_targets if targets else ()
                ):
                    raise SettingError(f"unknown binding target {problem}")

    def _analyze(self, request: AnalysisRequest) -> AnalysisResult:
        with self._watching.recorder.patches.lifted():
            return self._client.analyze(request, self._meanwhile)

    def _secrets_in(self, request: AnalysisRequest) -> set[str]:
        return self._options.privacy.spelling.unspelled(texts_in((request.observed, request.owners_wanted)))

    def _meanwhile(self) -> None:
        for step in self._steps:
            # The step does the same again later, and reports what fails.
            with suppress(Exception):
                step.meanwhile()

    def conclude_worker(self) -> str:
        """Return what an xdist worker sends to the controller."""
        with self._concluding():
            try:
                recording = self._recording()
            except Exception as error:
                recording = RunRecording(gaps=(gap_from(error, "the doubles of one worker were not checked"),))
            self._save_cache()
            return packed([recording, current_environment().path, self.requested])

    def worker_done(self, sent: str | None, worker: str) -> None:
        if sent is None:
            text = f"the worker {worker} crashed, so the doubles of its tests were not checked"
            self._gaps.append(Gap(GapKind.PROCESS_DIED, text, "Find the test that crashed it, and run again"))
            return
        part, path, requested = json.loads(sent)
        self._recordings.append(from_plain(RunRecording, part))
        self._path += path
        self.requested |= requested

    def conclude(self, session: pytest.Session) -> None:
        """Analyse the run. Nothing that goes wrong here may hide the tests' own results."""
        with self._concluding():
            recording = RunRecording()
            try:
                recording = self._recording()
                report = self._analyzed(recording, session)
            except Exception as error:
                report = Report(self._level).with_gaps(gap_from(error, "nothing was checked"), *self._gaps)
            self._client.stop()
            self._save_cache()
            report = replace(report, notes=(*self._notes, *report.notes))
            self._output.publish(report, recording, session, self._levels(recording))

    def _levels(self, recording: RunRecording) -> set[Level]:
        """Return the levels of the run's tests. Markers may raise some above the run's own."""
        settings = [info.settings for info in recording.test_info.values()] or self._watching.settings
        return {each.level for each in settings} or {self._level}

    @contextmanager
    def _concluding(self) -> Iterator[None]:
        self._watching.recorder.start(None)
        with self._watching.recorder.patches.lifted(), CollectorPaused():
            yield

    def _recording(self) -> RunRecording:
        if self._config.pluginmanager.has_plugin("dsession") and not self._recordings:
            raise NotCheckedError(Gap(GapKind.PROCESS_DIED, "no xdist worker finished"))
        own = self._watching.recording()
        self._watching.recorder.release()
        return combined([own, *self._recordings])

    def _analyzed(self, recording: RunRecording, session: pytest.Session) -> Report:
        self._notes += map(str, recording.unwatched_by_cause(is_library=True))
        self._gaps += (*recording.gaps, *recording.unwatched_by_cause(is_library=False))
        request = self._request_on(recording)._replace(is_collect_only=bool(self._config.option.collectonly))
        if request.is_collect_only:
            self._notes.append(_NOT_RUN)
        receipt = self._receipt(recording)
        privacy = self._options.privacy
        privacy.other_files.update(self._files.name(path) for path, _ in recording.loaded)
        privacy.came_from_run((request.observed, receipt.selection))
        is_empty = not (request.observed.test_modules or request.observed.observations or request.owners_wanted)
        analysed = AnalysisResult() if is_empty else self._analyze(request)
        self._notes += filter(None, (step.answered(analysed, recording) for step in self._steps))
        self._notes += analysed.notes
        # These are lines of the reals' own source.
        definitions = [each.definition for each in analysed.uses] + [each.definition for each in analysed.findings]
        privacy.spelling.add(each.text for each in definitions if each)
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
            cleared=analysed.cleared,
        )
        ignored = self._options.settings.ignore
        wanted = (gap for gap in analysed.gaps if not (gap.library and levels.is_ignored([gap.library], ignored)))
        # This comes after the analysis, so that it covers all that the analysis read.
        edited = edited_files(recording, self._files)
        report = report.with_gaps(*self._gaps, *edited, *wanted)
        for step in self._steps:
            report = step.extend(report)
        if not recording.saw_production and session.testscollected and not self._config.option.collectonly:
            advice = f"Name its folders in mockfidelity_source, relative to {self._config.rootpath.name}"
            gap = Gap(GapKind.UNWATCHED, "no production code was imported, so nothing was checked", advice)
            if self._should_have_met_production(recording, receipt, report):
                report = report.with_gaps(gap)
            else:
                self._notes.append(str(gap))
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
            lines_run=recording.lines_run(),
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
        except (OSError, MemoryError) as error:
            self._notes.append(gap_from(error, "the cache could not be saved, so the next run will be no faster").text)
