"""Tell which of a stored report's stubbed exchanges other documents would break."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from mockfidelity.analysis.client import Client, current_environment
from mockfidelity.core.cache import Cache
from mockfidelity.core.findings import Finding, Severity
from mockfidelity.core.gaps import NotCheckedError
from mockfidelity.core.inputs import Inputs
from mockfidelity.core.layout import Files
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.core.settings import SettingError
from mockfidelity.core.sightings import Observed
from mockfidelity.features.openapi import causes, services
from mockfidelity.features.openapi.comparison import Comparison
from mockfidelity.features.openapi.redaction import Traffic
from mockfidelity.report.model import Report, key, reading_order


def broken_by(entries: Iterable[str], report: Report, files: Files) -> list[Finding]:
    """Return the findings that the report does not already have. Raises SettingError if it can tell nothing."""
    traffic = Traffic(report.observed.exchanges, report.observed.reply_reads)
    compared = Comparison(services.load(entries, Path(), Inputs(), "--openapi"), (), files).compared(traffic)
    if not any(answer.is_described or answer.definition for each in compared for one in each.answers for answer in one):
        raise SettingError(
            "--openapi: the report has no stubbed exchange with that service. The run must have mockfidelity_openapi"
        )
    setup, base = report.setup, current_environment()
    environment = base._replace(path=(*map(files.absolute, setup.import_roots), *base.path))
    observed = Observed(report.observed.observations, report.observed.reals)
    layout = setup.layout._replace(root=files.root)
    request = AnalysisRequest(layout, environment, observed, adapters=setup.adapters, traffic=tuple(compared))
    analysed = Client(Cache(None)).analyze(request)
    if analysed.gaps:
        raise NotCheckedError(analysed.gaps[0])
    old = {key(each): each.severity for each in (*report.findings, *report.known, *report.silenced)}
    new = (
        replace(each, tests=tuple(dict.fromkeys(t for index in each.observations for t in report.reached_by[index])))
        for each in causes.joined(analysed.about_traffic, [()] * len(compared))
        if old.get(key(each)) not in (each.severity, Severity.ERROR) and report.setup.rules.get(each.rule) != "off"
    )
    return sorted(new, key=reading_order)
