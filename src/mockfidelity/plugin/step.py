"""A part of a checked run that has its own settings and its own say in the report."""

from __future__ import annotations

import pytest

from mockfidelity.core.request import AnalysisRequest, AnalysisResult
from mockfidelity.core.run_recording import RunRecording
from mockfidelity.plugin.options import Options
from mockfidelity.report.model import Report


class Step:
    """Registered as a pytest plugin, in xdist's workers too. Only the process that judges calls the methods below.

    It may be made before pytest has parsed its command line, so flags are read from `config.known_args_namespace`,
    or as late as the end of the run, where only markers opt in. Making it may raise SettingError.
    """

    def __init__(self, config: pytest.Config, options: Options) -> None:
        self.config, self.options = config, options

    def ask(self, request: AnalysisRequest, recording: RunRecording) -> AnalysisRequest:
        """Add to what the analysis is asked about a run."""
        return request

    def answered(self, analysed: AnalysisResult, recording: RunRecording) -> str:
        """Take the analysis's answer, and return a note for the user if there is one."""
        return ""

    def extend(self, report: Report) -> Report:
        """Add findings, which levels and silences will then apply to."""
        return report

    def finish(self, report: Report) -> Report:
        """Have the last word, before failures are logged and reports are written."""
        return report

    def summarise(self, report: Report, terminal: pytest.TerminalReporter) -> None:
        """Follow the run's summary. This is called where judging failed too."""
