"""Save each run's verdicts for `mockfidelity explain`."""

from __future__ import annotations

from mockfidelity.features.explain import last_run
from mockfidelity.plugin.step import Step
from mockfidelity.report.model import Report


class Explaining(Step):
    def finish(self, report: Report) -> Report:
        # A run that is cut short by the real's exceptions, or that runs no test, has less to tell than the last one.
        if not self.options.raises and not self.config.option.collectonly:
            last_run.save(report, self.options.cache, self.options.privacy)
        return report
