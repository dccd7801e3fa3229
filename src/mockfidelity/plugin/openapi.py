"""Hold stubbed HTTP exchanges against services' documents and recorded replies."""

from __future__ import annotations

from dataclasses import replace

import pytest

from mockfidelity.core import settings
from mockfidelity.core.layout import Files
from mockfidelity.core.privacy import texts_in
from mockfidelity.core.request import AnalysisResult
from mockfidelity.core.run_recording import RunRecording
from mockfidelity.core.sightings import Exchange, ReplyRead
from mockfidelity.plugin.learning import stored_shapes
from mockfidelity.plugin.options import Options
from mockfidelity.plugin.step import Step
from mockfidelity.plugin.watching import FOLLOWS_HTTP
from mockfidelity.report.model import Report


class OpenApi(Step):
    """The feature is imported only by a project that uses it."""

    def __init__(self, config: pytest.Config, options: Options) -> None:
        super().__init__(config, options)
        entries = settings.entries(map(str, config.getini("mockfidelity_openapi")))
        learned = tuple(each for each in stored_shapes(config) if each.is_of_endpoint)
        self._recording = RunRecording()
        if entries or learned:
            from mockfidelity.features.openapi.client import Documents

            config.stash[FOLLOWS_HTTP] = True
            self._files = Files(options.layout)
            self._documents = Documents(entries, learned, self._files, options.cache)
            # The controller has looked already.
            if "PYTEST_XDIST_WORKER" not in options.variables:
                self._documents.require_usable()

    def answered(self, analysed: AnalysisResult, recording: RunRecording) -> str:
        self._recording = recording
        return ""

    def extend(self, report: Report) -> Report:
        exchanges, reads = self._recording.exchanges, self._recording.reply_reads
        if not exchanges and not reads:
            return report
        from mockfidelity.features.openapi import verdicts
        from mockfidelity.features.openapi.redaction import Traffic

        # A transport's site has the host for its member, and the comparison's cache must not hold that.
        siteless = tuple(each._replace(site=each.site._replace(member="")) for each, _ in exchanges)
        stored, outcomes = self._documents.compared(Traffic(siteless, tuple(read for read, _ in reads)))
        # What is left of the traffic has been found in the source or in a document.
        self.options.privacy.spelling.add(texts_in(stored))
        self.options.privacy.came_from_run([each.site for each, _ in exchanges])
        sited = (each._replace(site=raw.site) for each, (raw, _) in zip(stored.exchanges, exchanges, strict=True))
        stored = stored._replace(exchanges=tuple(sited))
        items: list[Exchange | ReplyRead] = [*stored.exchanges, *stored.reads]
        tests = map(self._recording.in_order, [names for _, names in exchanges] + [names for _, names in reads])
        report = verdicts.applied(report, list(zip(items, outcomes, tests, strict=True)), self._files)
        observed = report.observed._replace(
            exchanges=tuple(dict.fromkeys(stored.exchanges)), reply_reads=tuple(dict.fromkeys(stored.reads))
        )
        return replace(report, observed=observed)
