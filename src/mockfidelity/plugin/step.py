"""The one interface through which a feature takes part in a run. `run.py` lists the steps, in order."""

from __future__ import annotations

import pytest

from mockfidelity.core.request import AnalysisRequest, AnalysisResult
from mockfidelity.core.run_recording import RunRecording
from mockfidelity.plugin.options import Options
from mockfidelity.report.model import Report


class Step:
    """Registered as a pytest plugin, in xdist's workers too. Only the process that reports calls the methods below.

    It may be made before pytest has parsed its command line, so flags are read from `config.known_args_namespace`,
    or as late as the end of the run, where only markers opt in. Making it may raise SettingError.
    """

    def __init__(self, config: pytest.Config, options: Options) -> None:
        self.config, self.options = config, options

    def ask(self, request: AnalysisRequest, recording: RunRecording) -> AnalysisRequest:
        """Add to what the analysis is asked about a run."""
        return request

    def meanwhile(self) -> None:
        """Do some of the later work now, while the analysis runs on another core. This is not always called."""

    def answered(self, analysed: AnalysisResult, recording: RunRecording) -> str:
        """Take the analysis's answer, and return a note for the user if there is one."""
        return ""

    def extend(self, report: Report) -> Report:
        """Add findings, which levels and silences will then apply to."""
        return report

    def finish(self, report: Report) -> Report:
        """Change the report once levels have applied, before failures are logged and files are written."""
        return report
