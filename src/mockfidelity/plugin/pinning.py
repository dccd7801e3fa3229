"""Hold the doubled dependencies against what the project pins."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity.core import settings
from mockfidelity.core.layout import Files
from mockfidelity.core.pin_files.pin import PinError
from mockfidelity.features.pins import rules
from mockfidelity.features.pins.client import pin_status, read_ahead
from mockfidelity.plugin.step import Step
from mockfidelity.report.dependencies import doubled
from mockfidelity.report.model import Report


class Pinning(Step):
    @property
    def _named(self) -> tuple[str, ...]:
        return settings.paths(map(str, self.config.getini("mockfidelity_pins")))

    def meanwhile(self) -> None:
        read_ahead(Files(self.options.layout), self._named, self.options.cache)

    def extend(self, report: Report) -> Report:
        installed, stubbed = doubled(report.uses), sorted(rules.stubbed(report))
        if not installed and not stubbed:
            return report
        try:
            status = pin_status(Files(self.options.layout), self._named, installed, stubbed, self.options.cache)
        except Exception as error:
            reason = str(error) if isinstance(error, PinError) else f"{type(error).__name__}: {error}"
            return replace(report, notes=(*report.notes, f"pins were not checked, because {reason}"))
        notes = (f"only the pins in earlier files were checked, because {status.problem}",) * bool(status.problem)
        return rules.applied(replace(report, notes=report.notes + notes), status)
