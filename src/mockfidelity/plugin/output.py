"""Deliver a run's report: to pytest's counts, the files that were asked for, the terminal and GitHub Actions."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import pytest

from mockfidelity.core.findings import Level
from mockfidelity.core.gaps import gap_from
from mockfidelity.core.run_recording import RunRecording
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.selection import SelectionTracker
from mockfidelity.report import formats, terminal
from mockfidelity.report.model import Report

_LOWER = "To run the tests meanwhile, pass --mockfidelity-level=warning"


class Output:
    def __init__(self, config: pytest.Config, options: Options, selection: SelectionTracker) -> None:
        self._config, self._options, self._selection = config, options, selection
        self._report: Report | None = None
        self._session: pytest.Session | None = None
        self._is_gating = False

    def publish(self, report: Report, recording: RunRecording, session: pytest.Session, levels: set[Level]) -> None:
        """Write the reports, and then fail what fails. `levels` are those of the run's tests."""
        self._session, self._is_gating = session, not levels.isdisjoint((Level.ERROR, Level.STRICT))
        has_failed = session.testsfailed or any(finding.fails_under is not None for finding in report.findings)
        report = _with_exit_code(replace(report, folder=self._folder()), int(bool(has_failed)))
        self._report = report = self._written(report)
        if notes := _fail(self._gated(report), recording, session):
            self._report = self._written(replace(report, notes=(*report.notes, *notes)))

    # Other plugins, such as pytest-cov with a threshold, fail a run after our last word.
    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        report, session = self._report, self._session
        if report and session and report.receipt and report.receipt.exit_code != session.exitstatus:
            self._written(_with_exit_code(report, int(session.exitstatus)))

    def _gated(self, report: Report) -> Report:
        """This is the one place where a gap fails a run."""
        if not (report.gaps and self._is_gating):
            return report
        lines = [
            "a run that could not be checked in full does not pass:",
            *(f"- {gap}." for gap in report.gaps),
            _LOWER,
        ]
        return replace(report, failures=(*report.failures, "\n".join(lines)))

    def _written(self, report: Report) -> Report:
        """Write every report, and return the run's with a gap for each that could not be. The others then say so."""
        waiting = dict(self._options.reports)
        while True:
            stored, gaps = None, []
            for path, render in list(waiting.items()):
                try:
                    stored = stored or self._stored(report)
                    formats.write(path, render(stored))
                except Exception as error:
                    gaps.append(gap_from(error, f"{path.name} could not be written"))
                    del waiting[path]
                    # An earlier run's report must not pass for this one's.
                    with suppress(OSError):
                        path.unlink()
            if not gaps:
                return report
            report = report.with_gaps(*gaps)

    def _stored(self, report: Report) -> Report:
        """Return the report as files may hold it."""
        tests = {test for finding in report.under_every_rule for test in finding.tests}
        report = replace(self._gated(report), positions=self._selection.positions(tests), switched_off=())
        if report.failures and report.receipt and not report.receipt.exit_code:
            report = _with_exit_code(report, 1)
        report = self._options.privacy.for_a_file(report)
        if self._options.writes("html"):
            from mockfidelity.report.excerpts import with_excerpts

            report = with_excerpts(report, self._config.rootpath, sys.path)
        return report

    def _folder(self) -> str:
        """Return the project's root within its repository."""
        root, workspace = self._config.rootpath, self._options.variables.get("GITHUB_WORKSPACE")
        tops = (top for top in (root, *root.parents) if str(top) == workspace or os.path.exists(top / ".git"))
        return "/".join(root.relative_to(next(tops, root)).parts)

    # In older pytests --no-summary skips every plugin's summary, and ours may be the only word of a gap.
    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        reporter = self._config.pluginmanager.get_plugin("terminalreporter")
        if reporter is None:
            self._summarise(lambda line: print(line.encode("ascii", "backslashreplace").decode()), False)
        elif reporter.no_summary and self._report is not None:
            reporter.line("")
            reporter.section("mockfidelity")
            self._summarise(reporter.line, False)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._report is not None and not terminalreporter.no_summary:
            terminalreporter.section("mockfidelity")
            self._summarise(terminalreporter.line, self._config.option.tbstyle not in ("no", "line"))

    def _summarise(self, write: Callable[[str], None], failures_shown: bool) -> None:
        if self._report is None:
            return
        is_verbose = self._config.getoption("verbose", 0) > 0
        lists_unverified = self._config.getoption("mockfidelity_unverified", False)
        for line in terminal.summary(self._gated(self._report), is_verbose, failures_shown, lists_unverified):
            write(line)
        if self._options.variables.get("GITHUB_ACTIONS") == "true":
            from mockfidelity.report import github

            try:
                lines = github.announce(self._stored(self._report), self._options.variables)
            except Exception as error:
                lines = [f"mockfidelity: {gap_from(error, 'the annotations could not be written')}"]
            for line in lines:
                write(line)


def _with_exit_code(report: Report, code: int) -> Report:
    return replace(report, receipt=report.receipt and report.receipt._replace(exit_code=code))


def _fail(report: Report, recording: RunRecording, session: pytest.Session) -> list[str]:
    """Tell pytest what fails, and return a note for each failure that could not be logged."""
    texts: dict[str, list[str]] = {"": list(report.failures)} if report.failures else {}
    failing_tests = dict.fromkeys(finding.fails_under for finding in report.findings)
    for test in (test for test in failing_tests if test is not None):
        for first, *others in terminal.by_cause(each for each in report.findings if each.fails_under == test):
            texts.setdefault(test, []).append(terminal.finding_text(first, others))
    if not texts:
        return []
    from mockfidelity.plugin.failing import Failing

    failing, known, notes = Failing(session), recording.test_info, []
    for test in sorted(texts, key=lambda test: known[test].position if test in known else len(known)):
        info, text = known.get(test), "\n\n".join(texts[test])
        try:
            if test:
                file, _, title = test.partition("::")
                location = (info.file, info.line, info.title) if info else (file, None, title)
                failing.fail_test(test, location, text)
            else:
                failing.fail_run(text)
        except Exception as error:
            notes.append(f"another plugin raised {type(error).__name__} on this failure: {text}")
            session.testsfailed += 1
    return notes
