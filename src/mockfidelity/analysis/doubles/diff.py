"""Check every feature of every double, and give the findings and each double's verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from mockfidelity.analysis import hints, wording
from mockfidelity.analysis.confirm import Confirmer
from mockfidelity.analysis.doubles import gathering, slips
from mockfidelity.analysis.doubles.exceptions import Exceptions
from mockfidelity.analysis.doubles.feature_check import FeatureCheck, FeatureChecker
from mockfidelity.analysis.doubles.purposes import Purposes
from mockfidelity.analysis.use_check import UseCheck
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.doubles import roles
from mockfidelity.binding.doubles.model import Double, Feature
from mockfidelity.binding.doubles.recorded import scope_at
from mockfidelity.core.findings import CheckedDouble, Cleared, Finding, Verdict, worst_of_each
from mockfidelity.core.gaps import gap_from
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.inference import naming
from mockfidelity.rules.rule import Violation


def _by_feature(doubles: list[Double]) -> Iterable[tuple[Feature, list[Double]]]:
    """A line of a shared fixture, or of a fake's base class, belongs to every double that it helped to make."""
    groups: dict[object, tuple[Feature, list[Double]]] = {}
    for double in doubles:
        for each in double.features:
            names = tuple(parameter.name for parameter in each.parameters)
            key = (each.at.place, each.name, each.form, each.is_assertion, each.is_async, names, each.result)
            groups.setdefault(key, (each, []))[1].append(double)
    return groups.values()


class DoubleDiff:
    """`uses` are the checks of production's uses, by the number of their observation. `checkpoint` is `Analyzer`'s."""

    def __init__(
        self,
        api: Binder,
        confirmer: Confirmer,
        request: AnalysisRequest,
        uses: Mapping[int, UseCheck],
        checkpoint: Callable[[], object],
    ) -> None:
        self._api, self._confirmer, self._request, self._uses = api, confirmer, request, uses
        self._purposes, self._checkpoint = Purposes(api), checkpoint
        self.cleared: tuple[Cleared, ...] = ()

    @contextmanager
    def _contained(self, what: object) -> Iterator[None]:
        self._checkpoint()
        try:
            yield
        except Exception as error:
            self._api.sources.inputs.gaps.add(gap_from(error, f"the doubles at {what} were not checked"))

    def run(self, reported: Iterable[Finding]) -> tuple[list[Finding], tuple[CheckedDouble, ...]]:
        """`reported` are the findings about production. The double's side of each is no second finding."""
        api, request = self._api, self._request
        doubles = gathering.gather(api, request, self._uses, self._contained)
        checker = FeatureChecker(api, self._confirmer, self._purposes, self._uses)
        checks = []
        for feature, sharing in _by_feature(doubles):
            check = FeatureCheck(feature, sharing, doubt=Doubt(Reason.INTERNAL_FAULT, "checking it failed"))
            with self._contained(feature.at.place):
                check = checker.check(feature, sharing)
            checks.append(check)
        answers = self._confirmer.ask(question for check in checks for question in check.questions)
        for number, check in enumerate(checks):
            if disproof := next(filter(None, map(answers.get, check.questions)), None):
                checks[number] = check.doubted(disproof)

        findings: list[Finding] = []
        for check in checks:
            with self._contained(check.feature.at.place):
                findings += [self._finding(check, violation) for violation in check.violations]
        said = {(real, finding.member) for finding in reported for real in (finding.real, *finding.aliases)}
        findings = [finding for finding in findings if (finding.real, finding.member) not in said]
        exceptions = Exceptions(api, self._uses)
        for double in doubles:
            with self._contained(double.place):
                findings += [hints.with_real_exception(api, each) for each in exceptions.findings(double)]
        for module in gathering.modules_of_tests(api, request):
            with self._contained(api.sources.files.name(module.path)):
                findings += slips.in_source(api, module)
        for seen in request.observed.doubles:
            with self._contained(seen.place):
                findings += slips.in_run(api, seen, self._purposes)
        self.cleared = self._cleared(checks)
        return findings, self._verdicts(doubles, checks)

    def _function_at(self, place: Place) -> str:
        scope = scope_at(self._api, place)
        return f"{place.file}:{scope.qualname if scope else ''}"

    def _cleared(self, checks: list[FeatureCheck]) -> tuple[Cleared, ...]:
        """Return each member of a double that is right wherever its function gives or asserts it."""
        is_right: dict[Cleared, bool] = {}
        for check in checks:
            if place := check.feature.at.place:
                what = Cleared(self._function_at(place), check.feature.name)
                is_right[what] = is_right.get(what, True) and not (check.violations or check.doubt)
        return tuple(what for what in sorted(is_right) if is_right[what])

    def _finding(self, check: FeatureCheck, violation: Violation) -> Finding:
        api, at, about = self._api, check.feature.at, violation.subject
        subject, place = wording.subject(api, about), at.place or Place("", 0)
        double = next(each for each in check.doubles if check.role in each.roles)
        maker = double.maker or double
        hint = hints.contained(api, lambda: hints.for_feature(api, violation, subject.title))
        return Finding(
            violation.rule,
            check.severity,
            subject.real,
            subject.member,
            f"{subject.title} {violation.text}",
            at,
            self._function_at(place),
            Evidence(maker.place, maker.name),
            wording.abridged(subject.definition, about, hint),
            check.role.bound if check.role else None,
            hint,
            subject.dependency,
            subject.aliases,
            tuple(sorted({index for each in check.doubles for index in each.observations})),
            is_in_test=True,
        )

    def _verdicts(self, doubles: list[Double], checks: list[FeatureCheck]) -> tuple[CheckedDouble, ...]:
        """A mock's own children count with it."""
        unfaithful: set[Double] = set()
        doubts: dict[Double, Doubt] = {}
        for double in doubles:
            for use in map(self._uses.__getitem__, double.observations):
                if use.verdict is Verdict.UNFAITHFUL:
                    unfaithful.add(double.maker or double)
                elif use.doubt:
                    doubts.setdefault(double.maker or double, use.doubt)
        for check in checks:
            for double in check.doubles:
                if check.violations:
                    unfaithful.add(double.maker or double)
                elif check.doubt:
                    doubts.setdefault(double.maker or double, check.doubt)

        def checked(double: Double) -> CheckedDouble:
            reals = tuple(sorted({naming.public_path(self._api, role.real) for role in double.roles} - {""}))
            is_bound = double.roles and not double.has_second_role
            doubt = doubts.get(double) or (None if is_bound else next(iter(double.unknown), roles.NO_REAL))
            if doubt and double not in unfaithful:
                return CheckedDouble(double.place, double.name, Verdict.UNVERIFIED, reals, doubt.text, doubt.code)
            verdict = Verdict.UNFAITHFUL if double in unfaithful else Verdict.FAITHFUL
            return CheckedDouble(double.place, double.name, verdict, reals)

        return worst_of_each(checked(double) for double in doubles if double.maker is None)
