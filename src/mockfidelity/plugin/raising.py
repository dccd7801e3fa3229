"""`--mockfidelity-raise`: have each line that the last run proved wrong raise what the real would."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from linecache import getline

import pytest

from mockfidelity.core.findings import Finding, Severity, Verdict
from mockfidelity.core.settings import SettingError
from mockfidelity.features.explain import last_run
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.step import Step
from mockfidelity.plugin.watching import REFUSALS
from mockfidelity.report.model import Report

_FLAG = "--mockfidelity-raise"


class Raising(Step):
    def __init__(self, config: pytest.Config, options: Options) -> None:
        super().__init__(config, options)
        # What was raised in the running test, and the errors at which nothing can be.
        self._raised: list[Finding] = []
        self._left_out: list[Finding] = []
        if not options.raises:
            return
        report = last_run.load_from(options.cache)
        if report is None:
            raise SettingError(f"{_FLAG}: pytest's cache has no earlier run. Run the tests once without it")
        refusals = config.stash[REFUSALS] = {}
        for finding in (each for each in report.findings if each.severity is Severity.ERROR):
            if not finding.raises or not self._is_unchanged(finding):
                self._left_out.append(finding)
                continue
            for use in report.uses:
                if use.verdict is Verdict.UNFAITHFUL and not set(use.observations).isdisjoint(finding.observations):
                    refusals[use.site] = partial(self._refusal, finding)

    def _is_unchanged(self, finding: Finding) -> bool:
        used = finding.used
        line = getline(str(self.config.rootpath / used.place.file), used.place.line) if used and used.place else ""
        return used is not None and line.strip() == used.text

    def _refusal(self, finding: Finding) -> Exception:
        self._raised.append(finding)
        message = finding.message
        if finding.raises == "AttributeError" and message.endswith("does not exist"):
            message = f"{finding.real.rpartition('.')[2]!r} object has no attribute {finding.member!r}"
        if finding.raises == "ParamValidationError" and (errors := sys.modules.get("botocore.exceptions")):
            error: Exception = errors.ParamValidationError(report=message)
        else:
            error = getattr(builtins, finding.raises, TypeError)(
                finding.member if finding.raises == "KeyError" else message
            )
        error.add_note(f"mockfidelity raised this for the real ({finding.rule})")
        return error

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        raised, self._raised = self._raised, []
        if raised and report.passed:
            places = dict.fromkeys(
                f"{each.raises} at {each.used and each.used.place}: {each.message}" for each in raised
            )
            report.outcome = "failed"
            report.longrepr = "\n".join(["the real raises here, and production or the test swallows that:", *places])
        return report

    def finish(self, report: Report) -> Report:
        notes = [
            f"{_FLAG} raised nothing at {each.used and each.used.place}: "
            + ("that line has changed since the last run" if each.raises else "there the real goes wrong in silence")
            for each in self._left_out
        ]
        return replace(report, notes=(*report.notes, *notes))
