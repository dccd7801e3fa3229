"""Carry what each half of a contract test did to the process that reports, and put the comparison in the report."""

from __future__ import annotations

import sys
from collections.abc import Generator
from dataclasses import replace
from typing import TYPE_CHECKING

import pytest

from mockfidelity.core.facts import ContractRuns
from mockfidelity.core.findings import Cleared
from mockfidelity.core.plain import from_plain, to_plain
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.step import Step
from mockfidelity.report.model import Report
from mockfidelity.rules import registry

if TYPE_CHECKING:
    from mockfidelity.plugin.contract_tracker import ContractTracker

# xdist carries a report's extra attributes to the controller.
_CARRIED = "mockfidelity_contract_runs"


class _Carrier:
    def __init__(self, tracker: ContractTracker) -> None:
        self._tracker = tracker

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if runs := self._tracker.after(item, call, report):
            setattr(report, _CARRIED, to_plain(runs))
        return report


class Contracts(Step):
    """Most runs have no contract test, so the rest is imported only where one was declared."""

    def __init__(self, config: pytest.Config, options: Options) -> None:
        super().__init__(config, options)
        self._carried: dict[str, list[object]] = {}
        # Where only markers opt in, xdist's controller loads us after tests have reported.
        earlier = getattr(config.pluginmanager.get_plugin("terminalreporter"), "stats", {})
        reports = [report for group in earlier.values() for report in group if hasattr(report, _CARRIED)]
        for report in sorted(reports, key=lambda report: report.when == "call"):
            self.pytest_runtest_logreport(report)

    # Where only markers opt in, no earlier hook is sure to reach us. No test has patched anything yet.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if "mockfidelity.plugin.contract_fixture" in sys.modules:
            from mockfidelity.plugin.contract_tracker import ContractTracker

            self.config.pluginmanager.register(_Carrier(ContractTracker(session.items)))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, _CARRIED):
            self._carried[report.nodeid] = getattr(report, _CARRIED)

    def extend(self, report: Report) -> Report:
        if not self._carried:
            return report
        from mockfidelity.core.contract_runs import ContractRun, has_run, pairs_of
        from mockfidelity.features.contracts import comparison

        runs = [from_plain(ContractRun, each) for carried in self._carried.values() for each in carried]
        findings = (*report.findings, *registry.findings_about(ContractRuns(runs)))
        # pytest's own exception says that it is a builtin.
        self.options.privacy.spelling.add([pytest.fail.Exception.__name__])
        self.options.privacy.came_from_run([(run.made, f"{run.error_module}.{run.error}") for run in runs])
        compared = [fake for fake, real in pairs_of(runs) if fake and has_run(fake) and has_run(real)]
        cleared = tuple(Cleared(f"{each.place.file}:{each.title}", each.title) for each in compared)
        contracts = comparison.coverage(runs, report)
        return replace(report, findings=findings, contracts=contracts, cleared=report.cleared + cleared)
