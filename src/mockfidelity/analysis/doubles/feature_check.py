"""Check one feature against every real of every double that has it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mockfidelity.analysis.confirm import Confirmer, address
from mockfidelity.analysis.doubles.purposes import Purposes, dispatches_by_name
from mockfidelity.analysis.prober import ProbeQuery
from mockfidelity.analysis.use_check import UseCheck
from mockfidelity.api.reals import Absent, Function, Instance, Member, MemberKind, Real, Unknown, solid
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.claims import as_instance
from mockfidelity.binding.doubles import offers, roles
from mockfidelity.binding.doubles.model import Double, Feature, Role
from mockfidelity.binding.offer import Assertion, Offer, OfferedAs
from mockfidelity.core.certainty import Certainty, Exposure, severity
from mockfidelity.core.findings import Severity
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import FAKE_NAME, DoubleKind
from mockfidelity.rules import registry
from mockfidelity.rules.rule import Violation

_PLAIN = ("str", "bytes", "int", "float", "bool", "list", "dict", "tuple", "set")


@dataclass
class FeatureCheck:
    """With neither `violations` nor a `doubt`, the feature is faithful. The library may yet overturn violations."""

    feature: Feature
    doubles: list[Double]
    violations: list[Violation] = field(default_factory=list)
    doubt: Doubt | None = None
    severity: Severity = Severity.WARNING
    role: Role | None = None
    questions: list[ProbeQuery] = field(default_factory=list)

    def doubted(self, doubt: Doubt | None) -> FeatureCheck:
        return FeatureCheck(self.feature, self.doubles, doubt=doubt)


class FeatureChecker:
    def __init__(self, api: Binder, confirmer: Confirmer, purposes: Purposes, uses: Mapping[int, UseCheck]) -> None:
        self._api, self._confirmer, self._uses = api, confirmer, uses
        self._purposes = purposes

    def check(self, feature: Feature, doubles: list[Double]) -> FeatureCheck:
        check = FeatureCheck(feature, doubles)
        offered: list[tuple[Role, Offer]] = []
        for role in dict.fromkeys(role for double in doubles for role in double.roles):
            with self._api.query():
                offer = offers.offer(self._api, feature, role)
            if isinstance(offer, Unknown):
                check.doubt = Doubt(offer.code, offer.reason)
            else:
                offered.append((role, offer))
        # A member of one role is what the test means, whatever the other roles lack.
        offered = [each for each in offered if not isinstance(each[1].found, Absent)] or offered
        against = [self._violations(feature, offer) for _, offer in offered]
        if not all(against):
            held = [offer.unchecked for (_, offer), found in zip(offered, against, strict=True) if not found]
            return check.doubted(held[0] if all(held) else None)
        if not offered:
            return check.doubted(check.doubt or next((why for d in doubles for why in d.unknown), roles.NO_REAL))
        if self._is_for_tests(feature, doubles, offered[0][1]):
            return FeatureCheck(feature, doubles)
        doubts = (self._doubt(feature, doubles, role, offer) for role, offer in offered)
        if doubt := check.doubt or next(filter(None, doubts), None):
            return check.doubted(doubt)
        best = max(range(len(offered)), key=lambda i: offered[i][0].certainty)
        check.role, check.violations = offered[best][0], against[best]
        found = severity(_exposure(feature, doubles), _certainty(offered))
        if found is None:
            return check.doubted(Doubt(Reason.WEAK_BINDING, "what it stands for is only likely"))
        check.severity = found
        check.questions = [query for _, offer in offered for query in self._questions(offer)]
        return check

    def _violations(self, feature: Feature, offer: Offer) -> list[Violation]:
        if feature.is_assertion:
            return list(registry.violations_of_assertion(Assertion(offer.found)))
        unknown = tuple(
            name for name in offer.unknown_parameters if not self._purposes.is_passed_by_tests(name, feature.name)
        )
        return list(registry.violations_of_offer(replace(offer, unknown_parameters=unknown)))

    def _is_for_tests(self, feature: Feature, doubles: list[Double], offer: Offer) -> bool:
        is_extra = isinstance(offer.found, Absent) or feature.form is OfferedAs.SETTER
        return is_extra and self._purposes.serves_tests(feature, doubles[0].kind is DoubleKind.MOCK)

    def _doubt(self, feature: Feature, doubles: list[Double], role: Role, offer: Offer) -> Doubt | None:
        found = offer.found
        if any(double.has_second_role for double in doubles):
            return Doubt(Reason.AMBIGUOUS, "it also plays a part that could not be bound")
        if not isinstance(found, Member | Absent):
            return None
        if self._confirmer.subclasses(found.holder, found.name):
            return Doubt(Reason.OPEN_TYPE, f"a subclass has its own {found.name}")
        uses = [self._uses[index] for double in doubles for index in double.observations]
        is_used = any(use.binding.member == found.name for use in uses)
        if isinstance(found, Member):
            return (
                Doubt(Reason.TEST_INPUT, "production only hands it on")
                if is_used and feature.form is OfferedAs.DATA
                else None
            )
        is_named = is_used or self._purposes.is_named_by_production(found.name)
        if is_named and (is_used or feature.is_assertion or not self._purposes.is_relied_on(found)):
            return Doubt(Reason.AMBIGUOUS, f"production names {found.name} too, perhaps for another real or version")
        return self._is_unlike(doubles) or self._may_be_hook(feature, doubles, role, found) or self._may_exist(found)

    def _is_unlike(self, doubles: list[Double]) -> Doubt | None:
        """Code that takes any object may be tested on a class or a module that imitates nothing."""
        is_written_out = all(each.kind in (DoubleKind.FAKE, DoubleKind.MODULE) for each in doubles)
        if not is_written_out or not all(role.needs_likeness for each in doubles for role in each.roles):
            return None
        with self._api.query():
            pairs = ((as_instance(r.real), f.name) for each in doubles for r in each.roles for f in each.features)
            is_alike = any(name and not isinstance(self._api.member(real, name), Absent) for real, name in pairs)
        return None if is_alike else Doubt(Reason.WEAK_BINDING, "it shares no member with what it might stand for")

    def _may_be_hook(self, feature: Feature, doubles: list[Double], role: Role, found: Absent) -> Doubt | None:
        """A test's subclass may extend its base as any user's would, with methods that a framework finds."""
        is_subclass = any(each.is_inherited for double in doubles for each in double.roles)
        if not is_subclass or not isinstance(role.real, Instance):
            return None
        is_stand_in = any(double.observations or re.fullmatch(FAKE_NAME, double.name) for double in doubles)
        is_hook = not is_stand_in or dispatches_by_name(role.real) or role.real.cls.reshaped_by()
        return (
            Doubt(Reason.OPEN_TYPE, f"{role.real.cls.name} may be there to be extended")
            if is_hook or self._purposes.is_listed_by_its_class(feature) or self._confirmer.is_read(found)
            else None
        )

    def _may_exist(self, found: Absent) -> Doubt | None:
        if found.certain:
            return None
        is_own = isinstance(found.holder, Instance) and found.holder.cls.module.is_project
        hosts = self._api.hosts(found.holder) if is_own and isinstance(found.holder, Instance) else []
        if any(not isinstance(self._api.member(host, found.name), Absent) for host in hosts):
            return Doubt(Reason.OPEN_TYPE, f"a class that mixes it in has {found.name}")
        return self._confirmer.may_have(found)

    def _questions(self, offer: Offer) -> list[ProbeQuery]:
        found = offer.found
        if isinstance(found, Absent):
            return self._confirmer.about_absence(found)
        asked: list[ProbeQuery] = []
        if isinstance(found, Member) and found.scope and found.node and not found.scope.module.is_project:
            if offer.form is OfferedAs.SETTER and found.kind is MemberKind.PROPERTY:
                asked += [("is_read_only", (owner, found.name)) for owner in self._confirmer.owners(found.holder)[:1]]
            elif offer.is_async and offer.real_is_async is False and not found.scope.is_function:
                asked.append(("has_kind", (address(found.scope), found.name, "sync")))
            elif offer.form is OfferedAs.METHOD and offer.real_is_callable is False and not found.scope.is_function:
                asked.append(("has_kind", (address(found.scope), found.name, "value")))
            elif offer.form in (OfferedAs.PROPERTY, OfferedAs.DATA) and not found.scope.is_function:
                asked.append(("has_kind", (address(found.scope), found.name, "method")))
        callee = found.value() if isinstance(found, Member) else found
        if isinstance(callee, Function) and callee.scope.parent and not callee.scope.module.is_project:
            where = address(callee.scope.parent), callee.scope.name
            asked += [("refuses", (*where, False, 0, (name,), True, False)) for name in offer.unknown_parameters]
            asked += (
                [("never_returns", (*where, each)) for each in _samples(offer.result.given)] if offer.result else []
            )
        return asked


def _samples(real: Real) -> tuple[object, ...]:
    """Spell each plain type that a value can have as its name and its items' types."""
    plain = (arm for arm in solid(real) if isinstance(arm, Instance) and arm.cls.name in _PLAIN)
    return tuple((a.cls.name, _samples(a.args[0]) if a.args and a.cls.name == "list" else ()) for a in plain)


def _exposure(feature: Feature, doubles: list[Double]) -> Exposure:
    if feature.is_assertion:
        return Exposure.ASSERTION
    return Exposure.FAKE_CLASS if doubles[0].kind is DoubleKind.FAKE else Exposure.OTHER_DOUBLE


def _certainty(offered: list[tuple[Role, Offer]]) -> Certainty:
    """Each real is as certain as the best evidence for it, and the least certain real decides."""
    best: dict[object, Certainty] = {}
    for role, offer in offered:
        key = role.real.cls if isinstance(role.real, Instance) else role.real
        is_open = isinstance(offer.found, Absent) and offer.found.doubt
        best[key] = max(best.get(key, Certainty.UNKNOWN), Certainty.LIKELY if is_open else role.certainty)
    return min(best.values())
