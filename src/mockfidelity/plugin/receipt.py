"""Record the tree, the environment and the overrides of a run, for `mockfidelity verify`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from time import time_ns

import pytest

from mockfidelity.core.project_files import BASELINE, PYTEST_SETTINGS, relative
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.step import Step
from mockfidelity.report.model import Receipt, Report, Setup

# Where pytest and its common plugins write after we have finished.
_OUTPUT_OPTIONS = ("xmlpath", "log_file", "json_report_file", "htmlpath", "report_log", "debug")


class Receipts(Step):
    def __init__(self, config: pytest.Config, options: Options) -> None:
        super().__init__(config, options)
        self._began = time_ns()
        self._tracked: list[str] = []
        if options.writes("json"):
            from mockfidelity.features.receipt import data_files

            # Asked now, since tests may leave `subprocess` replaced.
            self._tracked = data_files.tracked(config.rootpath.as_posix())

    def meanwhile(self) -> None:
        if self.options.writes("json"):
            # The cache keeps the hashes.
            self._stamped(Receipt(), Setup())

    def _stamped(self, receipt: Receipt, setup: Setup) -> Receipt:
        from mockfidelity.features.receipt import fingerprints

        root, options = self.config.rootpath, self.options
        named = (setup.baseline, BASELINE, self.config.inipath, setup.shapes)
        names = [*options.source_files(), *(relative(root / name, root) for name in named if name)]
        receipt = receipt._replace(outputs=tuple(self._outputs()))
        return fingerprints.stamped(receipt, root.as_posix(), names, self._began, options.cache, self._tracked)

    def finish(self, report: Report) -> Report:
        if report.receipt is None:
            return report
        receipt = report.receipt._replace(overrides=tuple(self._overrides()))
        return replace(report, receipt=self._stamped(receipt, report.setup) if self.options.writes("json") else receipt)

    def _outputs(self) -> Iterator[str]:
        config = self.config
        given = (config.getoption(name, None) for name in _OUTPUT_OPTIONS)
        paths = [config.invocation_params.dir / path for path in given if isinstance(path, str | os.PathLike)]
        return (relative(path, config.rootpath) for path in (*paths, *(path for path, _ in self.options.reports)))

    def _overrides(self) -> Iterator[str]:
        """Yield the arguments that put other settings in place of those that a bare `pytest` would have."""
        config = self.config
        own = {word.removeprefix("--override-ini=").removeprefix("-o") for word in config.getini("addopts")}
        for text in dict.fromkeys(config.getoption("override_ini", None) or ()):
            if text.startswith("mockfidelity_") and text not in own and text != "mockfidelity_level=strict":
                yield f"-o {text}"
        if config.getoption("inifilename", None) and config.inipath:
            name = relative(config.inipath, config.rootpath)
            if name not in PYTEST_SETTINGS:
                yield f"-c {config.inipath.name}"
        if (lowered := self.options.lowered_level) and not any(word.startswith("--mockfidelity-level") for word in own):
            yield f"--mockfidelity-level={lowered}"
