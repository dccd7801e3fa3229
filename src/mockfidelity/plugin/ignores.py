"""Apply the project's `# mockfidelity: ignore[rule]` comments."""

from __future__ import annotations

from mockfidelity.core.layout import Files
from mockfidelity.features.ignores import comments
from mockfidelity.plugin.step import Step
from mockfidelity.report.model import Report


class Ignores(Step):
    def finish(self, report: Report) -> Report:
        return comments.apply(report, Files(self.options.layout), self.options.source_files)
