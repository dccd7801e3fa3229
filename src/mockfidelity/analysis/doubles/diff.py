"""Have every line of every double judged, and give the findings and each double's verdict."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from mockfidelity.analysis.doubles import gathering, lines
from mockfidelity.analysis.doubles.gathering import Containment
from mockfidelity.analysis.doubles.lines import LineAssumption
from mockfidelity.analysis.doubles.purposes import Purposes
from mockfidelity.analysis.doubles.traits import TraitAssumption
from mockfidelity.analysis.judge import Judgement, confirmed, judge
from mockfidelity.analysis.judge import findings as findings_of
from mockfidelity.analysis.uses import operand_in
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.confidence import NO_REAL
from mockfidelity.binding.doubles.model import Double, Trait
from mockfidelity.binding.doubles.recorded import function_at
from mockfidelity.binding.doubles.written import Written
from mockfidelity.core.findings import CheckedDouble, Cleared, Finding, Verdict, worst_of_each
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.inference import naming


def _by_trait(doubles: list[Double]) -> Iterable[tuple[Trait, list[Double]]]:
    """A line of a shared fixture, or of a fake's base class, belongs to every double that it helped to make."""
    groups: dict[object, tuple[Trait, list[Double]]] = {}
    for double in doubles:
        for each in double.traits:
            names = tuple(parameter.name for parameter in each.parameters)
            key = (each.at.place, each.name, each.form, each.is_assertion, each.is_async, names, each.result)
            groups.setdefault(key, (each, []))[1].append(double)
    return groups.values()


class DoubleDiff:
    """`uses` are the judgements on production's uses, by the number of their observation."""

    def __init__(
        self, api: Binder, request: AnalysisRequest, uses: Mapping[int, Judgement], contained: Containment
    ) -> None:
        self._api, self._request, self._uses, self._contained = api, request, uses, contained
        self._written = Written(api)
        self._purposes = Purposes(api, self._written)
        self.cleared: tuple[Cleared, ...] = ()

    def run(self, reported: Iterable[Finding]) -> tuple[list[Finding], tuple[CheckedDouble, ...]]:
        """`reported` are the findings about production. The double's side of each is no second finding."""
        api, request = self._api, self._request
        doubles = gathering.gather(api, self._written, request, self._uses, self._contained)
        traits = [self._assumption(trait, sharing) for trait, sharing in _by_trait(doubles)]
        judgements = confirmed([*map(self._judged, traits)], api.sources, request.import_seconds)
        judged = list(zip(traits, judgements, strict=True))
        findings: list[Finding] = []
        for assumption, judgement in judged:
            with self._contained(f"the doubles at {assumption.trait.at.place} were"):
                findings += findings_of(api, judgement)
        said = {(real, finding.member) for finding in reported for real in (finding.real, *finding.aliases)}
        findings = [finding for finding in findings if (finding.real, finding.member) not in said]
        for what, assumptions in self._lines(doubles):
            with self._contained(f"the doubles at {what} were"):
                findings += [finding for each in assumptions for finding in findings_of(api, judge(each))]
        self.cleared = self._cleared(judged)
        return findings, self._verdicts(doubles, judged)

    def _assumption(self, trait: Trait, doubles: list[Double]) -> TraitAssumption:
        used = {operand_in(self._uses[number]).member for double in doubles for number in double.observations}
        return TraitAssumption(self._api, self._purposes, trait, doubles, used)

    def _judged(self, assumption: TraitAssumption) -> Judgement:
        with self._contained(f"the doubles at {assumption.trait.at.place} were") as faults:
            return judge(assumption)
        return Judgement(assumption, doubt=faults[0])

    def _lines(self, doubles: list[Double]) -> Iterator[tuple[object, Iterable[LineAssumption]]]:
        api = self._api
        for double in doubles:
            yield double.place, lines.raisings(api, double, self._uses)
        for module in gathering.modules_of_tests(api, self._request):
            yield api.sources.files.name(module.path), lines.slips_in_source(api, module)
        for seen in self._request.observed.doubles:
            yield seen.place, lines.slips_in_run(api, seen, self._purposes)

    def _cleared(self, judged: list[tuple[TraitAssumption, Judgement]]) -> tuple[Cleared, ...]:
        """Return each member of a double that is right wherever its function gives or asserts it."""
        is_right: dict[Cleared, bool] = {}
        for assumption, judgement in judged:
            if place := assumption.trait.at.place:
                what = Cleared(function_at(self._api, place), assumption.trait.name)
                is_right[what] = is_right.get(what, True) and judgement.verdict is Verdict.FAITHFUL
        return tuple(what for what in sorted(is_right) if is_right[what])

    def _verdicts(
        self, doubles: list[Double], judged: list[tuple[TraitAssumption, Judgement]]
    ) -> tuple[CheckedDouble, ...]:
        """A double has the worst verdict of its uses and its lines. A mock's own children count with it."""
        about: dict[Double, list[Judgement]] = {}
        for double in doubles:
            about.setdefault(double.maker or double, []).extend(self._uses[number] for number in double.observations)
        for assumption, judgement in judged:
            for double in assumption.doubles:
                about[double.maker or double].append(judgement)
        return worst_of_each(self._verdict(double, about[double]) for double in doubles if double.maker is None)

    def _verdict(self, double: Double, judgements: list[Judgement]) -> CheckedDouble:
        reals = tuple(sorted({naming.public_path(self._api, role.real) for role in double.roles} - {""}))
        if any(each.verdict is Verdict.UNFAITHFUL for each in judgements):
            return CheckedDouble(double.place, double.name, Verdict.UNFAITHFUL, reals)
        doubts = [each.doubt for each in judgements if each.doubt]
        if not double.roles or double.has_second_role:
            doubts += [*double.unknown, NO_REAL]
        if doubts:
            return CheckedDouble(double.place, double.name, Verdict.UNVERIFIED, reals, doubts[0].text, doubts[0].code)
        return CheckedDouble(double.place, double.name, Verdict.FAITHFUL, reals)
