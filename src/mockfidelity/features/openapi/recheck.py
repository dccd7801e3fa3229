"""Tell which of a stored report's stubbed exchanges other documents would break."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from mockfidelity.core.findings import Finding, Severity
from mockfidelity.core.inputs import Inputs
from mockfidelity.core.layout import Files
from mockfidelity.core.settings import SettingError
from mockfidelity.core.sightings import Exchange, ReplyRead
from mockfidelity.features.openapi import services, verdicts
from mockfidelity.features.openapi.comparison import Comparison
from mockfidelity.features.openapi.redaction import Traffic
from mockfidelity.report.model import Report, key, reading_order


def broken_by(entries: Iterable[str], report: Report, files: Files) -> list[Finding]:
    """Return the findings that the report does not already have. Raises SettingError if it can tell nothing."""
    traffic = Traffic(report.observed.exchanges, report.observed.reply_reads)
    outcomes = Comparison(services.load(entries, Path(), Inputs(), "--openapi"), (), files).outcomes(traffic)
    if not any(outcomes):
        raise SettingError(
            "--openapi: the report has no stubbed exchange with that service. The run must have mockfidelity_openapi"
        )
    items: list[Exchange | ReplyRead] = [*traffic.exchanges, *traffic.reads]
    found = verdicts.findings(report, [(*pair, ()) for pair in zip(items, outcomes, strict=True)], files)
    old = {key(each): each.severity for each in (*report.findings, *report.known, *report.silenced)}
    new = (
        replace(each, tests=tuple(dict.fromkeys(t for index in each.observations for t in report.reached_by[index])))
        for group in found.values()
        for each in group
        if old.get(key(each)) not in (each.severity, Severity.ERROR) and report.setup.rules.get(each.rule) != "off"
    )
    return sorted(new, key=reading_order)
