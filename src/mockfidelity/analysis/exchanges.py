"""What a stubbed HTTP exchange assumes of the service behind it."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace

from mockfidelity.analysis.judge import Assumption, Evidences, Judgement
from mockfidelity.analysis.uses import place_of
from mockfidelity.api.reals import Frame
from mockfidelity.api.scopes import Module
from mockfidelity.binding import guards, parsed_keys
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.confidence import PROVEN, Confidence, likely, unknown
from mockfidelity.binding.seen_sites import Locate
from mockfidelity.binding.syntax import operand_of
from mockfidelity.core.findings import CheckedUse, Severity, Verdict
from mockfidelity.core.places import Evidence
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.service_answers import ComparedTraffic, Problem, ServiceAnswer
from mockfidelity.core.sightings import HTTP_CLIENTS
from mockfidelity.inference import symbols
from mockfidelity.rules.rule import Violation

_CONVERTERS = frozenset({"decimal.Decimal", *(f"builtins.{name}" for name in ("str", "int", "float", "isinstance"))})


@dataclass
class ExchangeAssumption(Assumption[ServiceAnswer]):
    """One thing that a request or a reply's key assumes. `use` is the entry of the same site, if it has one."""

    api: Binder
    traffic: ComparedTraffic
    answers: tuple[ServiceAnswer, ...]
    use: CheckedUse | None
    locate: Locate

    def cases(self) -> tuple[ServiceAnswer, ...]:
        return self.answers

    def confidence(self, case: ServiceAnswer) -> Confidence:
        if self.traffic.is_handed_on:
            return self._confidence_of_reading(case)
        if case.discrepancy and case.discrepancy.problem is Problem.OTHER_TYPE and self._is_converted():
            return likely(Reason.GUARDED, "production converts the value, and so may take either type")
        # Only a client's `get` is known to take a client's arguments. A cache's may be given a URL too.
        client = self.use.dependency.name if self.use and self.use.dependency else ""
        if not self.traffic.is_from_arguments or client in HTTP_CLIENTS:
            return PROVEN
        text = "nothing shows that the double stands for an HTTP client"
        return unknown(Reason.WEAK_BINDING, text) if client else likely(Reason.WEAK_BINDING, text)

    def _confidence_of_reading(self, case: ServiceAnswer) -> Confidence:
        """Say how much a callee depends on a key of the data that it is handed."""
        site, found = self.traffic.site, self.locate(self.traffic.site)
        expected = None if isinstance(found, str) else parsed_keys.expected_by(self.api, site, *found)
        field = expected and case.discrepancy and parsed_keys.field_at(expected, case.discrepancy.steps)
        if not field:
            return unknown(Reason.NOT_FOLLOWED, "nothing shows that the callee reads that key")
        return PROVEN if field.required else likely(Reason.GUARDED, "the field that takes it has a default")

    def _is_converted(self) -> bool:
        """Tell whether the value goes straight into something like `str(...)`."""
        found = self.locate(self.traffic.site)
        if isinstance(found, str):
            return False
        node, scope = found
        taker = scope.parents.get(scope.parents[node])
        return isinstance(taker, ast.Call) and not _CONVERTERS.isdisjoint(
            symbols.paths(self.api, taker.func, Frame(scope))
        )

    def doubt(self, case: ServiceAnswer) -> Doubt | None:
        if case.doubt:
            return Doubt(Reason.STUBBED_HTTP, f"{case.real} {case.doubt}")
        return None if case.is_described else Doubt(Reason.STUBBED_HTTP, f"the document does not describe {case.real}")

    def excuse(self, case: ServiceAnswer, violation: Violation) -> Doubt | None:
        site = self.traffic.site
        found = self.locate(site) if violation.raises else ""
        if isinstance(found, str):
            return None
        node, scope = found
        # A constructor that misses an argument raises TypeError, and a validating model a ValueError of its own.
        raised = ("TypeError", "ValueError", "ValidationError") if self.traffic.is_handed_on else (violation.raises,)
        operand = operand_of(site, node)
        guard = next(filter(None, (guards.guard(self.api, node, operand, scope, each) for each in raised)), "")
        return Doubt(Reason.GUARDED, f"the service refuses this, but {guard} guards it") if guard else None

    def evidences(self, case: ServiceAnswer, violation: Violation) -> Evidences:
        place = place_of(self.traffic.site)
        module = self.api.sources.at(self.api.sources.files.absolute(place.file))
        used = self.api.evidence(module, place.line) if isinstance(module, Module) else Evidence(place, "")
        if self.use is None:
            return Evidences(used, f"{place.file}:")
        return Evidences(used, self.use.function, observations=self.use.observations)


def with_exchanges(use: CheckedUse, judged: list[tuple[ComparedTraffic, list[Judgement]]]) -> CheckedUse:
    """Return the entry of a site, given what was `judged` of the traffic there."""
    breaches = [each for _, judgements in judged for each in judgements if each.breach]
    if use.verdict is Verdict.UNFAITHFUL:
        return use
    if breaches:
        worst = min(breaches, key=lambda each: each.severity is not Severity.ERROR)
        assert worst.breach
        if worst.severity is Severity.ERROR:
            return replace(_settled(use, Verdict.UNFAITHFUL), real=use.real or worst.case.real)
        reason = f"{worst.case.real} {worst.breach.violation.text}"
        return replace(use, verdict=Verdict.UNVERIFIED, reason=reason, remedy="", code=Reason.OPEN_TYPE)
    # Any other call is judged as one. The stub's keys are answered for where production got the reply.
    judged = [(traffic, judgements) for traffic, judgements in judged if not traffic.is_handed_on]
    doubts = (each.doubt for _, judgements in judged for each in judgements if each.case and each.case.doubt)
    if (doubt := next(doubts, None)) and (use.verdict is Verdict.FAITHFUL or use.code is Reason.STUBBED_HTTP):
        return replace(use, verdict=Verdict.UNVERIFIED, reason=doubt.text, remedy="", code=doubt.code)
    # A call to a double has its own verdict, on the client's API, which a sound request does not improve.
    telling = [judgements for traffic, judgements in judged if not traffic.is_from_arguments]
    if use.verdict is Verdict.FAITHFUL or not telling or not all(telling):
        return use
    doubt = next((each.doubt for judgements in telling for each in judgements if each.doubt), None)
    if doubt:
        return replace(use, reason=doubt.text) if use.code is Reason.STUBBED_HTTP else use
    answer = telling[0][0].case
    entry = _settled(use, Verdict.FAITHFUL)
    return replace(entry, real=use.real or answer.real, definition=answer.definition or use.definition)


def _settled(use: CheckedUse, verdict: Verdict) -> CheckedUse:
    return replace(use, verdict=verdict, reason="", remedy="", code=None)


def entry_for(judged: list[tuple[ComparedTraffic, list[Judgement]]]) -> CheckedUse | None:
    """Return an entry for a site that is no use of a double by itself, if its traffic is wrong or in doubt."""
    for traffic, judgements in judged:
        for each in judgements:
            if each.breach or (each.case.doubt and not traffic.is_handed_on):
                site = traffic.site
                entry = CheckedUse(site, Evidence(place_of(site), ""), f"{site.file}:", Verdict.FAITHFUL)
                return with_exchanges(replace(entry, real=each.case.real), judged)
    return None
