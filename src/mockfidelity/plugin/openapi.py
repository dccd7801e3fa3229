"""Hold stubbed HTTP exchanges against services' documents and recorded replies."""

from __future__ import annotations

from dataclasses import replace

import pytest

from mockfidelity.core import settings
from mockfidelity.core.findings import Finding
from mockfidelity.core.layout import Files
from mockfidelity.core.privacy import texts_in
from mockfidelity.core.request import AnalysisRequest, AnalysisResult
from mockfidelity.core.run_recording import RunRecording
from mockfidelity.core.sightings import Observed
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
        self._stored, self._findings = Observed(), list[Finding]()
        if entries or learned:
            from mockfidelity.features.openapi.client import Documents

            config.stash[FOLLOWS_HTTP] = True
            self._files = Files(options.layout)
            self._documents = Documents(entries, learned, self._files, options.cache)
            # The controller has looked already.
            if "PYTEST_XDIST_WORKER" not in options.variables:
                self._documents.require_usable()

    def ask(self, request: AnalysisRequest, recording: RunRecording) -> AnalysisRequest:
        exchanges, reads = [each for each, _ in recording.exchanges], [each for each, _ in recording.reply_reads]
        if not exchanges and not reads:
            return request
        from mockfidelity.features.openapi.redaction import Traffic

        # A transport's site has the host for its member, and the comparison's cache must not hold that.
        siteless = tuple(each._replace(site=each.site._replace(member="")) for each in exchanges)
        stored, compared = self._documents.compared(Traffic(siteless, tuple(reads)))
        # What is left of the traffic has been found in the source or in a document.
        self.options.privacy.spelling.add(texts_in(stored))
        self.options.privacy.came_from_run([each.site for each in exchanges])
        sited = (each._replace(site=raw.site) for each, raw in zip(stored.exchanges, exchanges, strict=True))
        self._stored = Observed(exchanges=tuple(dict.fromkeys(sited)), reply_reads=tuple(dict.fromkeys(stored.reads)))
        sites = [each.site for each in exchanges] + [each.site for each in reads]
        return request._replace(
            traffic=tuple(each._replace(site=site) for each, site in zip(compared, sites, strict=True))
        )

    def answered(self, analysed: AnalysisResult, recording: RunRecording) -> str:
        if analysed.about_traffic:
            from mockfidelity.features.openapi import causes

            tests = [names for _, names in recording.exchanges] + [names for _, names in recording.reply_reads]
            self._findings = causes.joined(analysed.about_traffic, [*map(recording.in_order, tests)])
        return ""

    def extend(self, report: Report) -> Report:
        observed = report.observed._replace(exchanges=self._stored.exchanges, reply_reads=self._stored.reply_reads)
        return replace(report, observed=observed, findings=(*report.findings, *self._findings))
