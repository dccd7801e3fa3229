"""Hold the doubled dependencies against what the project pins."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity.core import settings
from mockfidelity.core.findings import Level, Severity
from mockfidelity.core.gaps import Gap, GapKind, gap_from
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
        except PinError as error:
            return self._unread(report, f"pins were not checked, because {error}")
        except Exception as error:
            return report.with_gaps(gap_from(error, "pins were not checked"))
        if status.problem:
            report = self._unread(report, f"only the pins in earlier files were checked, because {status.problem}")
        return rules.applied(report, status)

    def _unread(self, report: Report, text: str) -> Report:
        """A file of pins that cannot be read is a gap only where a finding about pins could have failed the run."""
        marked = report.receipt.marked.values() if report.receipt else ()
        is_strict = Level.STRICT in (report.level, *(each.level for each in marked))
        severities = [self.options.settings.rules.get(rule, Severity.WARNING) for rule in rules.NAMES]
        if Severity.ERROR in severities or (is_strict and any(severities)):
            return report.with_gaps(Gap(GapKind.BAD_INPUT, text))
        return replace(report, notes=(*report.notes, text))
