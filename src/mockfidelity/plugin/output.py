"""Deliver a run's report: to pytest's counts, the files that were asked for, the terminal and GitHub Actions."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import pytest

from mockfidelity.core.run_recording import RunRecording
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.selection import SelectionTracker
from mockfidelity.report import formats, terminal
from mockfidelity.report.model import Report
from mockfidelity.report.public_ids import PublicIds


class Output:
    def __init__(self, config: pytest.Config, options: Options, selection: SelectionTracker) -> None:
        self._config, self._options, self._selection = config, options, selection
        self._report: Report | None = None

    def publish(self, report: Report, recording: RunRecording, session: pytest.Session) -> None:
        report = replace(report, folder=self._folder())
        self._report = report = _with_notes(report, _fail(report, recording, session))
        for path, render in self._options.reports:
            try:
                formats.write(path, render(self._stored))
            except Exception as error:
                reason = error.strerror if isinstance(error, OSError) else type(error).__name__
                self._report = _with_notes(self._report, [f"{path.name} could not be written: {reason}"])

    @cached_property
    def _stored(self) -> Report:
        """Return the report as files may hold it."""
        report, root = self._report, self._config.rootpath
        assert report
        tests = {test for finding in report.under_every_rule for test in finding.tests}
        report = replace(report, positions=self._selection.positions(tests))
        if self._options.writes("html"):
            from mockfidelity.report.excerpts import with_excerpts

            report = with_excerpts(report, root, sys.path)
        return PublicIds(root, self._options.source_files, self._selection.collected).applied(report)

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
        for line in terminal.summary(self._report, is_verbose, failures_shown, lists_unverified):
            write(line)
        if self._options.variables.get("GITHUB_ACTIONS") == "true":
            from mockfidelity.report import github

            for line in github.announce(self._stored, self._options.variables):
                write(line)


def _with_notes(report: Report, notes: list[str]) -> Report:
    return replace(report, notes=(*report.notes, *notes))


def _fail(report: Report, recording: RunRecording, session: pytest.Session) -> list[str]:
    """Tell pytest what fails, and return a note for each failure that could not be logged."""
    texts: dict[str, list[str]] = {"": list(report.failures)} if report.failures else {}
    for finding in report.findings:
        if finding.fails_under is not None:
            texts.setdefault(finding.fails_under, []).append(terminal.finding_text(finding))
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
