"""Fail tests that pytest has already reported, so that its totals and JUnit still hold each test once.

Findings are known only after the last test. Most plugins keep a test's latest report, so they are sent an amended
one. pytest's terminal and JUnit count every report, so their record of the earlier one is corrected.
"""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element

import pytest

_NAME = "mockfidelity"

Location = tuple[str, int | None, str]


class Failing:
    def __init__(self, session: pytest.Session) -> None:
        self._session, self._plugins = session, session.config.pluginmanager
        self._terminal: Any = self._plugins.get_plugin("terminalreporter")
        self._junit: Any = next((p for p in self._plugins.get_plugins() if type(p).__name__ == "LogXML"), None)
        self._stepwise: Any = self._plugins.get_plugin("stepwiseplugin")
        # pytest-html's record of the results.
        self._html: Any = next((p for p in self._plugins.get_plugins() if _is_html_report(p)), None)
        self._has_step = False
        if self._terminal:
            # Our reports come after the last test, and would count past 100%.
            self._terminal._show_progress_info = False

    @cached_property
    def _reported(self) -> dict[str, tuple[list[Any], pytest.TestReport]]:
        """Return the report that gives each test its outcome, with the terminal's list that counts it."""
        found: dict[str, tuple[list[Any], pytest.TestReport]] = {}
        for category, reports in getattr(self._terminal, "stats", {}).items():
            for report in reports if category else ():
                # A subtest has a class of its own, and a test that was run again has "rerun" for an outcome.
                is_outcome = type(report) is pytest.TestReport and (report.passed or report.failed or report.skipped)
                if is_outcome and not (report.nodeid in found and found[report.nodeid][1].failed):
                    found[report.nodeid] = reports, report
        return found

    def fail_test(self, test: str, location: Location, text: str) -> None:
        """Call this once for a test, in the order in which the tests ran."""
        if test not in self._reported:
            self._log(pytest.TestReport(test, location, {}, "failed", text, "call"))
            # JUnit closes a test case at its teardown.
            self._log(pytest.TestReport(test, location, {}, "passed", None, "teardown"))
            return
        counted_in, earlier = self._reported[test]
        corrected = [self._junit] * self._amend_junit(earlier, text)
        if earlier.failed:
            _add_section(earlier, text)
            self._log(earlier, [*corrected, self._terminal, self._session])
            self._amend_html(earlier)
            return
        counted_in[:] = [each for each in counted_in if each is not earlier]
        amended = copy(earlier)
        amended.outcome, amended.when, amended.longrepr = "failed", "call", text
        vars(amended).pop("wasxfail", None)
        self._log(amended, corrected)
        self._amend_html(amended)

    def _amend_html(self, report: pytest.TestReport) -> None:
        """pytest-html turns a test's reports into rows at its teardown. So we take those back, and tear down again."""
        if self._html is None:
            return
        reports, page = self._html._reports[report.nodeid], self._html._report
        for row in page.data["tests"].pop(report.nodeid, ()):
            page.outcomes[row["result"].lower()]["value"] -= 1
        for when, outcome in [*reports]:
            if outcome in ("passed", "skipped") and (when == "call" or outcome == "skipped"):
                del reports[when, outcome]
        teardown = next(
            each[0] for (when, outcome), each in reports.items() if when == "teardown" and outcome != "rerun"
        )
        self._html.pytest_runtest_logreport(teardown)

    def fail_run(self, text: str) -> None:
        """Count what is no test's fault as an error, as pytest does with a module that it cannot collect."""
        report = pytest.TestReport(_NAME, (_NAME, None, _NAME), {}, "failed", text, "teardown")
        self._log(report, [self._stepwise, self._plugins.get_plugin("lfplugin")])

    def _log(self, report: pytest.TestReport, skipping: Iterable[object] = ()) -> None:
        # --stepwise resumes at the last failure that it was sent, and must not pass over the first.
        skipped = [*skipping, *[self._stepwise] * self._has_step]
        self._has_step |= report.failed and not getattr(self._stepwise, "skip", False)
        self._plugins.subset_hook_caller("pytest_runtest_logreport", list(filter(None, skipped)))(report=report)

    @cached_property
    def _junit_cases(self) -> dict[tuple[str, str], Element]:
        cases = (each.to_xml() for each in self._junit.node_reporters_ordered)
        return {(case.get("classname", ""), case.get("name", "")): case for case in cases}

    def _amend_junit(self, earlier: pytest.TestReport, text: str) -> bool:
        """Return False where the test's case cannot be found, and JUnit needs a new one."""
        try:
            from _pytest.junitxml import bin_xml_escape, mangle_test_address

            *classes, name = mangle_test_address(earlier.nodeid)
            classname = ".".join(filter(None, [self._junit.prefix, *classes]))
            case, counts = self._junit_cases[classname, bin_xml_escape(name)], self._junit.stats
        except (ImportError, AttributeError, KeyError):
            return False
        text = bin_xml_escape(text)
        if failures := [child for child in case if child.tag in ("failure", "error")]:
            failures[0].text = f"{failures[0].text}\n\n{text}"
            return True
        skips = case.findall("skipped")
        for skip in skips:
            case.remove(skip)
        counts["skipped" if skips else "passed"] -= 1
        counts["failure"] += 1
        failure = Element("failure", message=text)
        failure.text = text
        # The schema wants it after the properties, and before the captured output.
        case.insert(len(case.findall("properties")), failure)
        return True


def _is_html_report(plugin: object) -> bool:
    return type(plugin).__module__.startswith("pytest_html.") and hasattr(plugin, "_reports")


def _add_section(report: pytest.TestReport, text: str) -> None:
    if add := getattr(report.longrepr, "addsection", None):
        add(_NAME, text)
    else:
        report.longrepr = f"{report.longreprtext}\n\n{text}"
