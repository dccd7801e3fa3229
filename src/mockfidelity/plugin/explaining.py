"""Save each run's verdicts for `mockfidelity explain`."""

from __future__ import annotations

from mockfidelity.features.explain import last_run
from mockfidelity.plugin.step import Step
from mockfidelity.report.model import Report


class Explaining(Step):
    def finish(self, report: Report) -> Report:
        last_run.save(report, self.options.cache, self.options.privacy)
        return report
