"""One checked run: watch it, have it judged, and tell pytest."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from mockfidelity.analysis.client import analyze, current_environment
from mockfidelity.analysis.process import AnalysisError
from mockfidelity.core.findings import Level
from mockfidelity.core.gc_pause import CollectorPaused
from mockfidelity.core.layout import Files
from mockfidelity.core.plain import from_plain, packed
from mockfidelity.core.request import AnalysisRequest, AnalysisResult
from mockfidelity.core.run_recording import RunRecording, combined
from mockfidelity.core.settings import SettingError, TestSettings
from mockfidelity.observe.declared import DECLARED
from mockfidelity.plugin import NAME
from mockfidelity.plugin.adoption import Adoption
from mockfidelity.plugin.contracts import Contracts
from mockfidelity.plugin.learning import Learning
from mockfidelity.plugin.options import Options, as_usage_error
from mockfidelity.plugin.pinning import Pinning
from mockfidelity.plugin.watching import Watching
from mockfidelity.report import formats, terminal
from mockfidelity.report.causes import gathered
from mockfidelity.report.model import Report, Setup
from mockfidelity.rules import levels

_STEPS = (Learning, Pinning, Contracts, Adoption)
_NO_PRODUCTION = (
    "no production code was imported, so nothing was checked."
    " Name its folders in mockfidelity_source, relative to {root}"
)


class Run:
    """`requested` says that the plugin was named, which checks every test."""

    def __init__(self, config: pytest.Config) -> None:
        with as_usage_error():
            self._options = Options(config)
            self._steps = [step(config, self._options) for step in _STEPS]
        for step in self._steps:
            config.pluginmanager.register(step)
        self._config, self.requested = config, False
        self._files = Files(self._options.layout)
        self._cache = self._options.cache
        self._variables = dict(os.environ)
        self._recordings: list[RunRecording] = []
        self._path: list[str] = []
        self._notes: list[str] = []
        self._is_incomplete = False
        self._has_strict_tests = False
        self._report: Report | None = None
        self._watching = Watching(self._files, self._options.settings.bindings, self._cache, self._options.learns)
        config.pluginmanager.register(self._watching, "mockfidelity-watching")
        config.add_cleanup(self._watching.stop)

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
            items = [(item, self._options.terms(item, self.requested)) for item in session.items]
            self._has_strict_tests = any(terms.level is Level.STRICT for _, terms in items)
            self._watching.collected(items)
            targets = {real for _, real in self._options.settings.bindings} | {real for real, _ in DECLARED.values()}
            with suppress(AnalysisError):  # The analysis of the run itself will fail in the same way, and say so.
                for problem in (
                    self._analyze(self._request(targets=tuple(sorted(targets)))).unknown_targets if targets else ()
                ):
                    raise SettingError(f"unknown binding target {problem}")

    def _analyze(self, request: AnalysisRequest) -> AnalysisResult:
        with self._watching.recorder.patches.lifted():
            return analyze(request, self._cache, self._variables)

    def worker_done(self, sent: str | None, worker: str) -> None:
        if sent is None:
            self._notes.append(f"the worker {worker} crashed, so the doubles of its tests are unchecked")
            self._is_incomplete = True
            return
        part, path, requested, has_strict_tests = json.loads(sent)
        self._recordings.append(from_plain(RunRecording, part))
        self._path += path
        self.requested |= requested
        self._has_strict_tests |= has_strict_tests

    def conclude(self, session: pytest.Session) -> None:
        """Judge the run. Nothing that goes wrong here may hide the tests' own results."""
        self._watching.recorder.start(None)
        with self._watching.recorder.patches.lifted(), CollectorPaused():
            recording = RunRecording()
            try:
                recording = self._recording()
                if hasattr(self._config, "workeroutput"):
                    sent = [recording, current_environment().path, self.requested, self._has_strict_tests]
                    self._config.workeroutput[NAME] = packed(sent)
                else:
                    self._report = self._analyzed(recording, session)
            except Exception as error:
                reason = str(error) if isinstance(error, AnalysisError) else f"{type(error).__name__}: {error}"
                self._notes.append(f"nothing was checked, because {reason}")
                self._is_incomplete = True
                self._report = Report(self._level)
            self._save_cache()
            if self._report is not None:
                self._publish(self._report, recording, session)
            self._watching.recorder.release()

    def _recording(self) -> RunRecording:
        if self._config.pluginmanager.has_plugin("dsession") and not self._recordings:
            raise AnalysisError("no xdist worker finished")
        return combined([self._watching.recording(), *self._recordings])

    def _analyzed(self, recording: RunRecording, session: pytest.Session) -> Report:
        self._notes += recording.faults
        request = self._request_on(recording)
        if not recording.saw_production and session.testscollected and not self._config.option.collectonly:
            self._notes.append(_NO_PRODUCTION.format(root=self._config.rootpath.name))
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
        )
        for step in self._steps:
            report = step.extend(report)
        unreached = TestSettings(self._level)

        def terms(test: str) -> TestSettings:
            return recording.test_info[test].terms if test in recording.test_info else unreached

        shown, silenced = levels.apply(report.findings, self._options.settings, terms)
        report = replace(report, findings=tuple(shown), silenced=tuple(silenced))
        for step in self._steps:
            report = step.finish(report)
        return gathered(report)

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
        )

    def _log(self, test: str, recording: RunRecording, text: str) -> None:
        """Count one failure in the terminal, the exit code, JUnit and `--lf`."""
        info, test = recording.test_info.get(test), test or NAME
        location = (info.file, info.line, info.title) if info else (test.partition("::")[0], None, test)
        log = self._config.hook.pytest_runtest_logreport
        log(report=pytest.TestReport(test, location, {}, "failed", text, "call", mockfidelity=True))
        # JUnit closes a test case at its teardown.
        log(report=pytest.TestReport(test, location, {}, "passed", None, "teardown", mockfidelity=True))

    def _save_cache(self) -> None:
        try:
            if getattr(self._config, "cache", None):
                self._config.cache.mkdir(NAME)
            self._cache.flush()
        except OSError as error:
            self._notes.append(f"the cache could not be saved, so the next run will be no faster: {error.strerror}")

    def _publish(self, report: Report, recording: RunRecording, session: pytest.Session) -> None:
        notes, failures = [*self._notes, *report.notes], report.failures
        if self._is_incomplete and (self._level is Level.STRICT or self._has_strict_tests):
            failures += (f"at the strict level, a run that could not be checked in full fails: {'; '.join(notes)}",)
        failing = [(f.fails_under, terminal.finding_text(f)) for f in report.findings if f.fails_under is not None]
        for test, text in [*failing, *(("", failure) for failure in failures)]:
            try:
                self._log(test, recording, text)
            except Exception as error:
                notes.append(f"another plugin raised {type(error).__name__} on this failure: {text}")
                session.testsfailed += 1
        report = replace(report, notes=tuple(notes), failures=failures, is_complete=not self._is_incomplete)
        for path, render in self._options.reports:
            try:
                formats.write(path, render(report))
            except Exception as error:
                reason = error.strerror if isinstance(error, OSError) else type(error).__name__
                report = replace(report, notes=(*report.notes, f"{path.name} could not be written: {reason}"))
        self._report = report

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._report is not None:
            terminalreporter.section(NAME)
            failures_shown = self._config.option.tbstyle not in ("no", "line")
            for line in terminal.summary(self._report, self._config.get_verbosity() > 0, failures_shown):
                terminalreporter.line(line)
            for step in self._steps:
                step.summarise(self._report, terminalreporter)
