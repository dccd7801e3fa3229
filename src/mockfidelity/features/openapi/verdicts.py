"""Put the outcomes of a comparison into a report, as findings and as verdicts on its uses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from importlib.util import decode_source

from mockfidelity.core.cache import read_bytes
from mockfidelity.core.findings import CheckedUse, Finding, Severity, Verdict
from mockfidelity.core.layout import Files
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Exchange, ReplyRead, Site
from mockfidelity.features.openapi.comparison import ExchangeResults
from mockfidelity.observe.replies import CLIENTS
from mockfidelity.report.model import Report
from mockfidelity.rules import unverified_double

# An exchange or a read, its outcome, and the tests that reached it.
Checked = tuple[Exchange | ReplyRead, ExchangeResults | None, tuple[str, ...]]


def findings(report: Report, checked: Iterable[Checked], files: Files) -> dict[Site, list[Finding]]:
    """Return one finding for each cause at each site."""
    uses = {use.site: use for use in report.uses}
    lines = cache(lambda file: _lines(files.absolute(file)))
    causes: dict[tuple[Site, str, str, str], Finding] = {}
    for item, outcome, tests in checked:
        site, use = item.site, uses.get(item.site)
        # Only a client's `get` is known to take a client's arguments. A cache's may be given a URL too.
        is_guess = isinstance(item, Exchange) and not item.is_on_transport
        bound_to = use.dependency.name if use and use.dependency else ""
        if outcome is None or (is_guess and bound_to and bound_to not in CLIENTS):
            continue
        line = site.end_line if site.member else site.line
        for each in outcome.findings:
            first = causes.get((site, each.rule, each.real, each.member))
            severity = Severity.WARNING if is_guess and not bound_to else each.severity
            causes[site, each.rule, each.real, each.member] = replace(
                first if first and first.severity is Severity.ERROR else replace(each, severity=severity),
                used=Evidence(Place(site.file, line), "".join(lines(site.file)[line - 1 : line]).strip()),
                function=use.function if use else f"{site.file}:",
                observations=use.observations if use else (),
                tests=tuple(dict.fromkeys((*(first.tests if first else ()), *tests))),
            )
    by_site: dict[Site, list[Finding]] = {}
    for (site, *_), finding in causes.items():
        by_site.setdefault(site, []).append(finding)
    return by_site


def _lines(path: str) -> list[str]:
    try:
        return decode_source(read_bytes(path)).split("\n")
    except (OSError, SyntaxError, UnicodeError):
        return []


def applied(report: Report, checked: Sequence[Checked], files: Files) -> Report:
    found = findings(report, checked, files)
    outcomes: dict[Site, list[ExchangeResults | None]] = {}
    for item, outcome, _ in checked:
        # A call to a double has its own verdict, on the client's API, which a sound request does not improve.
        if isinstance(item, ReplyRead) or item.is_on_transport or item.site in found:
            outcomes.setdefault(item.site, []).append(outcome)
    uses = tuple(_use(each, outcomes.get(each.site, []), found.get(each.site, [])) for each in report.uses)
    settled = {use.observations for use in uses if use.site in found or use.verdict is not Verdict.UNVERIFIED}
    new = [finding for group in found.values() for finding in group]
    said = {_cause(finding) for finding in new}
    kept = (
        each
        for each in report.findings
        if _cause(each) not in said and not (each.rule == unverified_double.RULE.name and each.observations in settled)
    )
    return replace(report, uses=uses, findings=(*kept, *new))


def _cause(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.member, finding.used and finding.used.place


def _use(use: CheckedUse, outcomes: list[ExchangeResults | None], found: list[Finding]) -> CheckedUse:
    if use.verdict is Verdict.UNFAITHFUL:
        return use
    if any(each.severity is Severity.ERROR for each in found):
        return replace(use, verdict=Verdict.UNFAITHFUL, real=use.real or found[0].real, reason="", remedy="", code=None)
    if found:
        return replace(use, verdict=Verdict.UNVERIFIED, reason=found[0].message, remedy="", code=Reason.OPEN_TYPE)
    known = [each for each in outcomes if each]
    if known and use.verdict is Verdict.UNVERIFIED:
        if len(known) == len(outcomes) and all(each.holds for each in known):
            real, _, _, definition = known[0]
            changed = replace(use, verdict=Verdict.FAITHFUL, reason="", remedy="", code=None)
            return replace(changed, real=use.real or real, definition=definition or use.definition)
        if use.code is Reason.STUBBED_HTTP and len(known) == len(outcomes):
            return replace(use, reason=f"the document does not describe {next(e.real for e in known if not e.holds)}")
    return use
