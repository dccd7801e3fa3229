"""Excuse the findings that the baseline holds, or record them in it."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

import pytest

from mockfidelity.core.project_files import BASELINE, relative
from mockfidelity.core.settings import SettingError
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.step import Step
from mockfidelity.report import formats
from mockfidelity.report.model import BaselineEntry, Key, Report

_UPDATE = "--mockfidelity-update-baseline"


class Baseline(Step):
    def __init__(self, config: pytest.Config, options: Options) -> None:
        super().__init__(config, options)
        self._named = str(config.getini("mockfidelity_baseline")).strip().strip("\"'").replace("\\", "/")
        self._path = config.rootpath / Path(self._named or BASELINE).expanduser()
        self._is_update = getattr(config.known_args_namespace, "mockfidelity_update_baseline", False)
        self._entries = self._read()

    def _read(self) -> dict[Key, BaselineEntry]:
        if self._is_update:
            formats.require_writable(self._path, _UPDATE)
            if getattr(self.config.known_args_namespace, "collectonly", False):
                raise SettingError(f"{_UPDATE} records what tests do, so it cannot go with --collect-only")
        if not os.path.exists(self._path):
            return {}
        from mockfidelity.features.baseline import file

        return file.read(self._path)

    def finish(self, report: Report) -> Report:
        root = self.config.rootpath
        report = replace(report, setup=report.setup._replace(baseline=relative(self._path, root)))
        if not (self._entries or self._is_update):
            is_missing = bool(self._named) and not self._path.exists()
            note = f"the baseline {self._named} does not exist. {_UPDATE} writes it"
            return replace(report, notes=report.notes + (note,) * is_missing, cleared=())
        from mockfidelity.features.baseline import matching

        # The file holds findings as reports do, so that is how they are matched with it.
        report = self.options.privacy.with_secrets_hidden(report)

        if self._is_update:
            return matching.update(report, self._path, root)
        return matching.apply(report, self._entries, root)
