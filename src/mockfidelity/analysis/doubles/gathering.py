"""Gather a run's doubles, with the roles that the source and the run give them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

from mockfidelity.analysis.use_check import UseCheck
from mockfidelity.api.reals import Absent, Member
from mockfidelity.api.scopes import Module
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.claims import as_instance
from mockfidelity.binding.doubles import handed, roles
from mockfidelity.binding.doubles.model import Double, Role
from mockfidelity.binding.doubles.recorded import Recorded
from mockfidelity.binding.doubles.shown import Shown
from mockfidelity.binding.doubles.written import Written
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.core.sightings import Appearance, DoubleKind, How, SeenDouble, Sighting

# Given what is being checked, keeps a fault of ours from spreading beyond it.
Containment = Callable[[object], AbstractContextManager[None]]


def modules_of_tests(api: Binder, request: AnalysisRequest) -> list[Module]:
    found = (api.sources.at(api.sources.files.absolute(name)) for name in request.observed.test_modules)
    return [module for module in found if isinstance(module, Module)]


def _is_of(seen: SeenDouble, sighting: Sighting) -> bool:
    """Other doubles may have come to the same site."""
    if seen.kind is DoubleKind.FAKE:
        return sighting.fake in ("", seen.name.rpartition(".")[2]) and sighting.kind in (seen.kind, DoubleKind.CLASS)
    return sighting.kind is seen.kind


def _roles_at(api: Binder, check: UseCheck, appearance: Appearance) -> list[Role]:
    binding, root = check.binding, appearance.root
    bound = binding.provenance.evidence
    is_guess = binding.provenance.claimed and root is not None and root.claim.how is How.REPLACED
    certainty = Certainty.LIKELY if is_guess else Certainty.PROVEN
    if binding.member and appearance.is_callee:
        found = check.use and check.use.found
        return roles.roles_in(api, found.value(), bound, certainty, found) if isinstance(found, Member) else []
    # Here the receiver was not known, and the binding is that of what was called on it.
    if binding.site.member and not binding.member and not appearance.is_callee:
        return []
    return roles.roles_in(api, binding.real, bound, certainty)


def _lacks(api: Binder, double: Double, member: str) -> bool:
    return all(isinstance(api.member(as_instance(role.real), member), Absent) for role in double.roles)


def gather(
    api: Binder, request: AnalysisRequest, checks: Mapping[int, UseCheck], contained: Containment
) -> list[Double]:
    """`checks` are those of production's uses, by the number of their observation."""
    written = Written(api)
    shown = Shown(api, written, request.bindings)
    for module in modules_of_tests(api, request):
        with contained(api.sources.files.name(module.path)):
            shown.read(module)

    recorded, seen_doubles = Recorded(api, written, request.observed.doubles), request.observed.doubles
    at_site: dict[object, list[int]] = {}
    for index, check in checks.items():
        at_site.setdefault((check.binding.site, check.binding.sighting.root), []).append(index)
    for seen in seen_doubles:
        with contained(seen.place):
            recorded.find(seen)
    for seen in (each for each in seen_doubles if each.key in recorded.by_key):
        with contained(seen.place):
            recorded.link(seen)
            for double, appearance in ((d, a) for d in recorded.by_key[seen.key] for a in seen.appearances):
                for index in at_site.get(appearance[:2], ()):
                    if _is_of(seen, checks[index].binding.sighting):
                        double.observations.append(index)
                        double.calls += [index] * appearance.is_callee
                        roles.add(api, double, _roles_at(api, checks[index], appearance))

    doubles = list(dict.fromkeys([*written.doubles.values(), *(d for each in recorded.by_key.values() for d in each)]))
    for double in doubles:
        if double.kind is DoubleKind.MOCK and double.maker is None and double.features:
            with contained(double.place):
                handed.cast(api, double, [feature.at.place for feature in double.features if feature.at.place])
    with contained("the doubles that others hand out"):
        roles.spread(api, doubles)
    for double in doubles:
        with contained(double.place):
            # A use that no known real explains shows a role that we could not bind.
            unbound = (checks[index].binding for index in double.observations if checks[index].use is None)
            double.has_second_role |= any(each.member and _lacks(api, double, each.member) for each in unbound)
            double.has_second_role |= double.kind is DoubleKind.MOCK and bool(double.unknown) and double.placements > 1
    return doubles
