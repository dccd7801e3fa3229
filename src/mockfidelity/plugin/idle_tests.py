"""Under --mockfidelity-unverified, name the tests that have doubles and run no production."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace

import pytest

from mockfidelity.core.layout import Files
from mockfidelity.observe.production_probe import ProductionProbe
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.step import Step
from mockfidelity.report.model import Report

# xdist carries a report's extra attributes to the controller.
_CARRIED = "mockfidelity_ran_no_production"


class _Prober:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._probe: ProductionProbe | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self) -> Generator[None]:
        self._probe = ProductionProbe(self._files)
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        is_idle = False
        if self._probe and call.when == "teardown":
            is_idle, self._probe = self._probe.stop(), None
        report = yield
        if is_idle:
            setattr(report, _CARRIED, True)
        return report


class IdleTests(Step):
    def __init__(self, config: pytest.Config, options: Options) -> None:
        super().__init__(config, options)
        self._passed: set[str] = set()
        self._idle: set[str] = set()
        if getattr(config.known_args_namespace, "mockfidelity_unverified", False):
            config.pluginmanager.register(_Prober(Files(options.layout)))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            self._passed.add(report.nodeid)
        if hasattr(report, _CARRIED):
            self._idle.add(report.nodeid)

    def extend(self, report: Report) -> Report:
        # Production may have run in a thread that is older than the test, where only the recording sees it.
        idle = (self._idle & self._passed).difference(*report.reached_by)
        return replace(report, tests_without_production=tuple(sorted(idle)))
