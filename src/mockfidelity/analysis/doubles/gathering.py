"""Gather a run's doubles, with the roles that the source and the run give them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

from mockfidelity.analysis.judge import Judgement
from mockfidelity.analysis.uses import operand_in
from mockfidelity.api.reals import Absent, Member
from mockfidelity.api.scopes import Module
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.claims import as_instance
from mockfidelity.binding.doubles import handed, roles
from mockfidelity.binding.doubles.model import Double, Role
from mockfidelity.binding.doubles.recorded import Recorded
from mockfidelity.binding.doubles.shown import Shown
from mockfidelity.binding.doubles.unrun import Unrun
from mockfidelity.binding.doubles.written import Written
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.reasons import Doubt
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.core.sightings import Appearance, DoubleKind, How, SeenDouble, Sighting

# Given what is being checked, keeps a fault of ours from spreading beyond it.
Containment = Callable[[str], AbstractContextManager[list[Doubt]]]


def modules_of_tests(api: Binder, request: AnalysisRequest) -> list[Module]:
    found = (api.sources.at(api.sources.files.absolute(name)) for name in request.observed.test_modules)
    return [module for module in found if isinstance(module, Module)]


def _is_of(seen: SeenDouble, sighting: Sighting) -> bool:
    """Other doubles may have come to the same site."""
    if seen.kind is DoubleKind.FAKE:
        return sighting.fake in ("", seen.name.rpartition(".")[2]) and sighting.kind in (seen.kind, DoubleKind.CLASS)
    return sighting.kind is seen.kind


def _roles_at(api: Binder, judgement: Judgement, appearance: Appearance) -> list[Role]:
    operand, root = operand_in(judgement), appearance.root
    bound = operand.provenance.evidence
    is_guess = operand.provenance.claimed and root is not None and root.claim.how is How.REPLACED
    certainty = Certainty.LIKELY if is_guess else Certainty.PROVEN
    if operand.member and appearance.is_callee:
        found = judgement.case and judgement.case.found
        return roles.roles_in(api, found.value(), bound, certainty, found) if isinstance(found, Member) else []
    # Here the receiver was not known, and the binding is that of what was called on it.
    if operand.site.member and not operand.member and not appearance.is_callee:
        return []
    return roles.roles_in(api, operand.inferred, bound, certainty)


def _lacks(api: Binder, double: Double, member: str) -> bool:
    return all(isinstance(api.member(as_instance(role.real), member), Absent) for role in double.roles)


def _unrun(api: Binder, request: AnalysisRequest, contained: Containment) -> tuple[SeenDouble, ...]:
    modules = modules_of_tests(api, request)
    unrun = Unrun(api, modules)
    for module in modules:
        with contained(f"the mocks at {api.sources.files.name(module.path)} were"):
            unrun.read(module)
    return unrun.doubles()


def gather(
    api: Binder, written: Written, request: AnalysisRequest, uses: Mapping[int, Judgement], contained: Containment
) -> list[Double]:
    """`uses` are the judgements on production's uses, by the number of their observation."""
    shown = Shown(api, written, request.bindings)
    for module in modules_of_tests(api, request):
        with contained(f"the doubles at {api.sources.files.name(module.path)} were"):
            shown.read(module)

    seen_doubles = request.observed.doubles
    if request.is_collect_only:
        seen_doubles = (
            *(each for each in seen_doubles if each.kind is not DoubleKind.MOCK),
            *_unrun(api, request, contained),
        )
    recorded = Recorded(api, written, seen_doubles)
    at_site: dict[object, list[int]] = {}
    for index, judgement in uses.items():
        at_site.setdefault((operand_in(judgement).site, operand_in(judgement).sighting.root), []).append(index)
    for seen in seen_doubles:
        with contained(f"the doubles at {seen.place} were"):
            recorded.find(seen)
    for seen in (each for each in seen_doubles if each.key in recorded.by_key):
        with contained(f"the doubles at {seen.place} were"):
            recorded.link(seen)
            for double, appearance in ((d, a) for d in recorded.by_key[seen.key] for a in seen.appearances):
                for index in at_site.get(appearance[:2], ()):
                    if _is_of(seen, operand_in(uses[index]).sighting):
                        double.observations.append(index)
                        double.calls += [index] * appearance.is_callee
                        roles.add(api, double, _roles_at(api, uses[index], appearance))

    doubles = list(dict.fromkeys([*written.doubles.values(), *(d for each in recorded.by_key.values() for d in each)]))
    for double in doubles:
        if double.kind is DoubleKind.MOCK and double.maker is None and double.traits:
            with contained(f"the doubles at {double.place} were"):
                handed.cast(api, double, [trait.at.place for trait in double.traits if trait.at.place])
    with contained("the doubles that others hand out were"):
        roles.spread(api, doubles)
    for double in doubles:
        with contained(f"the doubles at {double.place} were"):
            # A use that no known real explains shows a role that we could not bind.
            unbound = (operand_in(uses[index]) for index in double.observations if uses[index].case is None)
            double.has_second_role |= any(each.member and _lacks(api, double, each.member) for each in unbound)
            double.has_second_role |= double.kind is DoubleKind.MOCK and bool(double.unknown) and double.placements > 1
    return doubles
