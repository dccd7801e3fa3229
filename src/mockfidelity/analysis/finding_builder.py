"""Turn checks into the plain uses and findings of an analysis."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity.analysis import hints, wording
from mockfidelity.analysis.use_check import UseCheck
from mockfidelity.api.reals import Absent, Member, arms
from mockfidelity.api.scopes import last_name
from mockfidelity.api.sources import Missing
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.bound_use import Binding
from mockfidelity.core.certainty import severity
from mockfidelity.core.findings import PROJECT, STDLIB, WORST_FIRST, CheckedUse, Finding, Severity, Verdict
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.reasons import Doubt
from mockfidelity.core.sightings import INCIDENTAL, DoubleKind, How, Observation, Observed, Site, Supply
from mockfidelity.rules import never_real, unverified_double
from mockfidelity.rules.rule import Violation


class FindingBuilder:
    def __init__(self, api: Binder, observed: Observed) -> None:
        self.api, self._observed = api, observed
        self._reals = dict(observed.reals)

    def _bound(self, index: int, binding: Binding) -> Evidence | None:
        by_test = self._observed.observations[index].bound
        root = binding.sighting.root
        is_agreed = binding.provenance.claimed or (root is not None and root.claim.how is How.PATCH)
        return by_test if by_test and is_agreed else binding.provenance.evidence or by_test

    def _met_real(self, binding: Binding) -> bool:
        name = binding.member or last_name(binding.node)
        learned = self.api.project.learned
        is_learned = learned.at(binding.scope, name) or learned.at(binding.scope, f"{name}()")
        is_downstream = binding.sighting.kind is DoubleKind.VALUE or not binding.member
        return (
            binding.site in self._reals
            or bool(is_learned)
            or (is_downstream and learned.function(binding.scope) in learned.functions)
        )

    def _missing_module(self, binding: Binding) -> str:
        """A module that production itself puts in `sys.modules` is not missing."""
        name = next((arm.module for arm in arms(binding.real) if isinstance(arm, Missing)), "")
        tables = (scope.symbol(holder) for holder, scope in self.api.project.search.given_key(name))
        return "" if "sys.modules" in tables else name

    def never_real(self, uses: list[CheckedUse]) -> list[Finding]:
        """Report each dependency that production only ever met as a double."""
        real = {self.api.sources.dependency(package).name for package in self._observed.called if package}
        real |= {PROJECT, STDLIB, *self.api.project.learned.dependencies}
        return list(never_real.check(uses, real))

    def checked(self, index: int, each: UseCheck) -> CheckedUse:
        binding, use = each.binding, each.use
        checked = CheckedUse(
            binding.site,
            self.api.evidence(binding.scope.module, _line(binding)),
            f"{binding.site.file}:{binding.scope.qualname}",
            each.verdict,
            member=binding.member,
            reason=each.doubt.text if each.doubt else "",
            code=each.doubt.code if each.doubt else None,
            remedy=each.remedy,
            met_real=self._met_real(binding),
            missing_module=self._missing_module(binding),
            observations=(index,),
        )
        if use is None:
            return checked
        about = (
            use.found
            if isinstance(use.found, Member | Absent)
            else Absent(use.real, binding.member)
            if binding.member
            else use.real
        )
        subject = wording.subject(self.api, about)
        bound = self._bound(index, binding)
        return replace(
            checked,
            real=subject.real,
            member=subject.member,
            dependency=subject.dependency,
            definition=subject.definition,
            bound=bound,
        )

    def finding(self, index: int, each: UseCheck, violation: Violation) -> Finding:
        binding, observation = each.binding, self._observed.observations[index]
        use = each.use
        assert use
        subject = wording.subject(self.api, violation.subject)
        culprit = violation.culprit and violation.culprit.node
        doubt = f"; a warning, since {each.doubt.text}" if each.doubt else ""
        weight = severity(violation.exposure, violation.certainty)
        assert weight
        hint = hints.contained(self.api, lambda: hints.for_use(binding, use, violation, subject.title))
        return Finding(
            violation.rule,
            weight,
            subject.real,
            subject.member,
            f"{subject.title} {violation.text}{doubt}",
            self.api.evidence(binding.scope.module, culprit.lineno if culprit else _line(binding)),
            f"{binding.site.file}:{binding.scope.qualname}",
            _double(observation),
            wording.abridged(subject.definition, violation.subject, hint),
            self._bound(index, binding),
            hint,
            subject.dependency,
            subject.aliases,
            (index,),
        )

    def unverified(self, use: CheckedUse) -> Finding:
        return unverified_double.check(use, _double(self._observed.observations[use.observations[0]]))

    def unchecked(self, index: int, doubt: Doubt) -> list[CheckedUse]:
        """Return the unverified use behind a sighting that could not be bound at all, if it counts as one."""
        site, kind = self._observed.observations[index].sighting[:2]
        used = Evidence(place_of(site), "")
        checked = CheckedUse(
            site,
            used,
            f"{site.file}:",
            Verdict.UNVERIFIED,
            member=site.member,
            reason=doubt.text,
            code=doubt.code,
            observations=(index,),
        )
        return [] if kind is DoubleKind.VALUE or site.op in INCIDENTAL else [checked]


def place_of(site: Site) -> Place:
    return Place(site.file, site.end_line if site.member else site.line)


def _line(binding: Binding) -> int:
    return place_of(binding.site).line


def _double(observation: Observation) -> Evidence:
    sighting, (place, name) = observation.sighting, observation.double
    if sighting.value:
        return Evidence(place, f"{name} hands out {sighting.value.type.rpartition('.')[2]}")
    if sighting.supply is Supply.FORCED:
        return Evidence(place, f"{name} is patched in where nothing was")
    if sighting.supply is not Supply.ANY:
        return Evidence(place, f"{name} {sighting.supply.value}")
    return Evidence(place, f"{name} allows it")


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
