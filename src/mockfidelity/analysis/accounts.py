"""Turn the judgements on production's uses into the plain entries that a report counts."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace

from mockfidelity.analysis.judge import Judgement
from mockfidelity.analysis.uses import UseAssumption, place_of
from mockfidelity.api.reals import Absent, Data, Member, arms
from mockfidelity.api.scopes import last_name
from mockfidelity.api.sources import Missing
from mockfidelity.binding.operand import Operand
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import WORST_FIRST, CheckedUse, Finding, Severity, Verdict
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import INCIDENTAL, DoubleKind, Sighting, Site
from mockfidelity.rules import wording

_BIND_IT = "annotate the value in production with its real class, or give the mock a spec="
_LEARN_IT = "run --mockfidelity-learn against the real service"


def checked(judgement: Judgement, met_reals: Container[Site]) -> CheckedUse:
    """`met_reals` are the sites through which a real went in some test."""
    assumption, use, doubt = judgement.assumption, judgement.case, judgement.doubt
    assert isinstance(assumption, UseAssumption)
    operand = assumption.operand
    entry = CheckedUse(
        site=operand.site,
        used=assumption.used,
        function=assumption.function,
        verdict=judgement.verdict,
        member=operand.member,
        reason=doubt.text if doubt else "",
        code=doubt.code if doubt else None,
        remedy=_remedy(use, doubt) if doubt else "",
        met_real=operand.site in met_reals or _was_learned(operand),
        missing_module=_missing_module(operand),
        observations=(assumption.number,),
    )
    if use is None:
        return entry
    about = use.found
    if not isinstance(about, Member | Absent):
        about = Absent(use.real, operand.member) if operand.member else use.real
    subject = wording.subject(operand.api, about)
    return replace(
        entry,
        real=subject.real,
        member=subject.member,
        dependency=subject.dependency,
        definition=subject.definition,
        bound=assumption.bound,
    )


def _remedy(use: Use | None, doubt: Doubt) -> str:
    if use is None:
        return "install that package" if doubt.code is Reason.NOT_INSTALLED else _BIND_IT
    return _LEARN_IT if use.key is not None and isinstance(use.real, Data) else ""


def _was_learned(operand: Operand) -> bool:
    """Tell whether a run against the real service went through this site, or the function that it is in."""
    learned, scope, name = operand.api.project.learned, operand.scope, operand.member or last_name(operand.node)
    if learned.at(scope, name) or learned.at(scope, f"{name}()"):
        return True
    is_downstream = operand.sighting.kind is DoubleKind.VALUE or not operand.member
    return is_downstream and learned.function(scope) in learned.functions


def _missing_module(operand: Operand) -> str:
    """A module that production itself puts in `sys.modules` is not missing."""
    name = next((arm.module for arm in arms(operand.inferred) if isinstance(arm, Missing)), "")
    tables = (scope.symbol(holder) for holder, scope in operand.api.project.search.given_key(name))
    return "" if "sys.modules" in tables else name


def unchecked(sighting: Sighting, number: int, doubt: Doubt) -> list[CheckedUse]:
    """Return the unverified use behind a sighting that could not be judged at all, if it counts as one."""
    site = sighting.site
    if sighting.kind is DoubleKind.VALUE or site.op in INCIDENTAL:
        return []
    entry = CheckedUse(site, Evidence(place_of(site), ""), f"{site.file}:", Verdict.UNVERIFIED, member=site.member)
    return [replace(entry, reason=doubt.text, code=doubt.code, observations=(number,))]


def once_each(uses: list[CheckedUse]) -> list[CheckedUse]:
    """Give each site the worst of its verdicts."""
    by_site: dict[Site, list[CheckedUse]] = {}
    for use in uses:
        by_site.setdefault(use.site, []).append(use)
    merged = []
    for _, group in sorted(by_site.items()):
        worst = min(group, key=lambda use: WORST_FIRST.index(use.verdict))
        alike = [index for use in group if use.verdict is worst.verdict for index in use.observations]
        merged.append(replace(worst, observations=tuple(alike)))
    return merged


def one_per_cause(findings: list[Finding]) -> tuple[Finding, ...]:
    causes: dict[tuple[object, ...], Finding] = {}
    for finding in sorted(findings, key=lambda finding: finding.severity is not Severity.ERROR):
        place = (finding.used or finding.double or Evidence(None, "")).place or Place("", 0)
        cause = (place, finding.rule, finding.real, finding.member)
        first = causes.get(cause)
        causes[cause] = replace(first, observations=first.observations + finding.observations) if first else finding
    return tuple(causes[cause] for cause in sorted(causes))
