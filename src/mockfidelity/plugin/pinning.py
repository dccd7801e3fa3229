"""Hold the doubled dependencies against what the project pins."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from mockfidelity import settings
from mockfidelity.cache import Cache
from mockfidelity.layout import Files
from mockfidelity.pins import rules
from mockfidelity.pins.client import surveyed
from mockfidelity.pins.model import PinError
from mockfidelity.plugin import NAME
from mockfidelity.plugin.step import Step
from mockfidelity.report.model import Report


class Pinning(Step):
    def extend(self, report: Report) -> Report:
        installed, stubbed = rules.doubled(report.uses), sorted(rules.stubbed(report))
        if not installed and not stubbed:
            return report
        named = settings.paths(map(str, self.config.getini("mockfidelity_pins")))
        cache = Cache(self.options.cache_folder)
        try:
            survey = surveyed(Files(self.options.layout), named, installed, stubbed, cache)
        except Exception as error:
            reason = str(error) if isinstance(error, PinError) else f"{type(error).__name__}: {error}"
            return replace(report, notes=(*report.notes, f"pins were not checked, because {reason}"))
        # The run saves to the same folder next, and says so if it cannot.
        with suppress(OSError):
            if self.options.cache_folder:
                # pytest adds its .gitignore only to a folder that it makes itself.
                self.config.cache.mkdir(NAME)
            cache.flush()
        return rules.applied(report, survey)
