"""Apply inline ignores and the baseline, add the receipt, and speak to GitHub Actions."""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from time import time_ns

import pytest

from mockfidelity.core.findings import Finding
from mockfidelity.core.layout import Files
from mockfidelity.core.settings import SettingError
from mockfidelity.features.baseline import comments
from mockfidelity.features.receipt import fingerprints
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.selection import SelectionTracker
from mockfidelity.plugin.step import Step
from mockfidelity.report import formats
from mockfidelity.report.model import BaselineEntry, Key, Receipt, Report, reading_order

_UPDATE = "--mockfidelity-update-baseline"


class Adoption(Step):
    def __init__(self, config: pytest.Config, options: Options) -> None:
        super().__init__(config, options)
        self._began, self._variables = time_ns(), dict(os.environ)
        self._analyzed: tuple[Finding, ...] = ()
        self._named = str(config.getini("mockfidelity_baseline")).strip().strip("\"'").replace("\\", "/")
        self._path = config.rootpath / Path(self._named or fingerprints.BASELINE).expanduser()
        self._is_update = getattr(config.known_args_namespace, "mockfidelity_update_baseline", False)
        self._entries = self._read_baseline()
        self._tracker = SelectionTracker(config)
        config.pluginmanager.register(self._tracker)

    def _read_baseline(self) -> dict[Key, BaselineEntry]:
        if self._is_update:
            formats.require_writable(self._path, _UPDATE)
            if getattr(self.config.known_args_namespace, "collectonly", False):
                raise SettingError(f"{_UPDATE} records what tests do, so it cannot go with --collect-only")
        if any(path.resolve() == self._path.resolve() for path, _ in self.options.reports):
            raise SettingError(f"--mockfidelity-report: {self._path.name} is the baseline")
        if not os.path.exists(self._path):
            return {}
        from mockfidelity.features.baseline import file

        return file.read(self._path)

    def extend(self, report: Report) -> Report:
        self._analyzed = report.findings
        return report

    def finish(self, report: Report) -> Report:
        root, names = self.config.rootpath, cache(partial(fingerprints.project_files, self.options.layout))
        self._analyzed += report.findings + report.silenced
        counted = self._tracker.receipt(names)
        findings = tuple(sorted(report.findings, key=reading_order))
        report = replace(report, findings=findings, receipt=counted, folder=self._folder())
        report = self._against_baseline(comments.apply(report, self._analyzed, Files(self.options.layout), names))
        wanted = {formats.format_of(path) for path, _ in self.options.reports}
        if "json" in wanted:
            tests = {test for finding in self._analyzed for test in finding.tests}
            stamped = self._stamped(counted, [*names(), *self._settings_files(report)])
            report = replace(report, receipt=stamped, positions=self._tracker.positions(tests))
        if "html" in wanted:
            from mockfidelity.report.excerpts import with_excerpts

            report = with_excerpts(report, root, sys.path)
        return report

    def _against_baseline(self, report: Report) -> Report:
        if not (self._entries or self._is_update):
            is_missing = bool(self._named) and not self._path.exists()
            note = f"the baseline {self._named} does not exist. {_UPDATE} writes it"
            return replace(report, notes=report.notes + (note,) * is_missing)
        from mockfidelity.features.baseline import matching

        if self._is_update:
            return matching.update(report, self._path, self._analyzed, self.config.rootpath)
        return matching.apply(report, self._entries, self._analyzed, self.config.rootpath)

    def _stamped(self, counted: Receipt, names: list[str]) -> Receipt:
        return fingerprints.stamped(counted, self.config.rootpath.as_posix(), names, self._began, self.options.cache)

    def _settings_files(self, report: Report) -> list[str]:
        root = self.config.rootpath
        shapes = report.setup.shapes and root / report.setup.shapes
        paths = (self._path, root / fingerprints.BASELINE, self.config.inipath, shapes)
        return [fingerprints.relative(path, root) for path in paths if path]

    def _folder(self) -> str:
        root, workspace = self.config.rootpath, self._variables.get("GITHUB_WORKSPACE")
        tops = (top for top in (root, *root.parents) if str(top) == workspace or os.path.exists(top / ".git"))
        return "/".join(root.relative_to(next(tops, root)).parts)

    def summarise(self, report: Report, terminal: pytest.TerminalReporter) -> None:
        if self._variables.get("GITHUB_ACTIONS") != "true":
            return
        from mockfidelity.report import github

        for line in github.commands(report):
            terminal.write_line(line)
        if path := self._variables.get("GITHUB_STEP_SUMMARY"):
            try:
                with open(path, "a", encoding="utf-8") as summary:
                    summary.write(github.job_summary(report))
            except OSError as error:
                terminal.write_line(f"mockfidelity: the job summary could not be written: {error}")
