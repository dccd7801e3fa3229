"""What one line of a double, or an assertion on one, assumes of every real that the double stands for."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property

from mockfidelity.analysis.doubles.purposes import Purposes, dispatches_by_name
from mockfidelity.analysis.judge import Assumption, Evidences
from mockfidelity.api.reals import ANY, Absent, Instance, Member, Unknown, is_own
from mockfidelity.binding import absence
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.claims import as_instance
from mockfidelity.binding.confidence import NO_REAL, PROVEN, Confidence, likely
from mockfidelity.binding.doubles import offers
from mockfidelity.binding.doubles.model import Double, Role, Trait
from mockfidelity.binding.doubles.recorded import function_at
from mockfidelity.binding.library_questions import Question, about_absence
from mockfidelity.binding.offer import Assertion, Offer, OfferedAs
from mockfidelity.core.certainty import Certainty, Exposure
from mockfidelity.core.places import Evidence
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import FAKE_NAME, DoubleKind
from mockfidelity.rules.rule import Violation

Case = Offer | Assertion


class TraitAssumption(Assumption[Case]):
    """`doubles` are all those that the line helped to make. `used` are the members that production used on them."""

    def __init__(self, api: Binder, purposes: Purposes, trait: Trait, doubles: list[Double], used: set[str]) -> None:
        self._api, self._purposes, self._used = api, purposes, used
        self.trait, self.doubles = trait, doubles
        self._offered: list[tuple[Role, Offer, Case]] = []
        # Why the line could not be set beside one of the reals.
        self._unknown: Doubt | None = None
        if trait.is_assertion:
            self.exposure = Exposure.ASSERTION
        else:
            self.exposure = Exposure.FAKE_CLASS if doubles[0].kind is DoubleKind.FAKE else Exposure.OTHER_DOUBLE

    def cases(self) -> list[Case] | Doubt:
        api, trait = self._api, self.trait
        for role in dict.fromkeys(role for double in self.doubles for role in double.roles):
            with api.query():
                offer = offers.offer(api, trait, role)
            if isinstance(offer, Unknown):
                self._unknown = Doubt(offer.code, offer.reason)
                continue
            named = (
                name for name in offer.unknown_parameters if not self._purposes.is_passed_by_tests(name, trait.name)
            )
            offer = replace(offer, unknown_parameters=tuple(named))
            self._offered.append((role, offer, Assertion(api, offer.found) if trait.is_assertion else offer))
        # A member of one role is what the test means, whatever the other roles lack.
        self._offered = [each for each in self._offered if not isinstance(each[1].found, Absent)] or self._offered
        self._offered.sort(key=lambda each: -each[0].certainty)
        if not self._offered:
            return self._unknown or next((why for double in self.doubles for why in double.unknown), NO_REAL)
        if self._serves_tests is True:
            return [Offer(api, OfferedAs.ANY, ANY)]  # A spy helper assumes nothing.
        return [case for _, _, case in self._offered]

    @cached_property
    def _serves_tests(self) -> bool | None:
        is_extra = isinstance(self._offered[0][1].found, Absent) or self.trait.form is OfferedAs.SETTER
        return is_extra and self._purposes.serves_tests(self.trait, self.doubles)

    def _beside(self, case: Case) -> tuple[Role, Offer]:
        return next((role, offer) for role, offer, each in self._offered if each is case)

    def confidence(self, case: Case) -> Confidence:
        """Each real is as certain as the best evidence for it, and the least certain real decides."""
        best: dict[object, Certainty] = {}
        for role, offer, _ in self._offered:
            key = role.real.cls if isinstance(role.real, Instance) else role.real
            is_open = isinstance(offer.found, Absent) and offer.found.doubt
            best[key] = max(best.get(key, Certainty.UNKNOWN), Certainty.LIKELY if is_open else role.certainty)
        if min(best.values()) is Certainty.PROVEN or self._serves_tests:
            return PROVEN
        return likely(Reason.WEAK_BINDING, "what it stands for is only likely")

    def doubt(self, case: Case) -> Doubt | None:
        return case.unchecked if isinstance(case, Offer) else None

    def excuse(self, case: Case, violation: Violation) -> Doubt | None:
        trait, found = self.trait, case.found
        if self._unknown:
            return self._unknown
        if self._serves_tests is None:
            return Doubt(
                Reason.AMBIGUOUS, f"tests use a member called {trait.name}, perhaps as a helper of this double's"
            )
        if any(double.has_second_role for double in self.doubles):
            return Doubt(Reason.AMBIGUOUS, "it also plays a part that could not be bound")
        if not isinstance(found, Member | Absent):
            return None
        if absence.subclasses(self._api, found.holder, found.name):
            return Doubt(Reason.OPEN_TYPE, f"a subclass has its own {found.name}")
        is_used = found.name in self._used
        if isinstance(found, Member):
            is_token = is_used and trait.form is OfferedAs.DATA
            return Doubt(Reason.TEST_INPUT, "production only hands it on") if is_token else None
        is_named = is_used or self._purposes.is_named_by_production(found.name)
        if is_named and (is_used or trait.is_assertion or not self._purposes.is_relied_on(found)):
            return Doubt(Reason.AMBIGUOUS, f"production names {found.name} too, perhaps for another real or version")
        return self._is_unlike() or self._may_be_hook(self._beside(case)[0], found) or self._may_exist(found)

    def _is_unlike(self) -> Doubt | None:
        """Code that takes any object may be tested on a class or a module that imitates nothing."""
        doubles = self.doubles
        is_written_out = all(each.kind in (DoubleKind.FAKE, DoubleKind.MODULE) for each in doubles)
        if not is_written_out or not all(role.needs_likeness for each in doubles for role in each.roles):
            return None
        with self._api.query():
            pairs = ((as_instance(r.real), f.name) for each in doubles for r in each.roles for f in each.traits)
            is_alike = any(name and not isinstance(self._api.member(real, name), Absent) for real, name in pairs)
        return None if is_alike else Doubt(Reason.WEAK_BINDING, "it shares no member with what it might stand for")

    def _may_be_hook(self, role: Role, found: Absent) -> Doubt | None:
        """A test's subclass may extend its base as any user's would, with methods that a framework finds."""
        is_subclass = any(each.is_inherited for double in self.doubles for each in double.roles)
        if not is_subclass or not isinstance(role.real, Instance):
            return None
        is_stand_in = any(double.observations or re.fullmatch(FAKE_NAME, double.name) for double in self.doubles)
        is_hook = (
            not is_stand_in
            or dispatches_by_name(role.real)
            or role.real.cls.reshaped_by()
            or self._purposes.is_listed_by_its_class(self.trait)
            or any(search.reads(found.name) for search in absence.searches(self._api, found.holder, None))
        )
        return Doubt(Reason.OPEN_TYPE, f"{role.real.cls.name} may be there to be extended") if is_hook else None

    def _may_exist(self, found: Absent) -> Doubt | None:
        holder = found.holder
        hosts = self._api.hosts(holder) if isinstance(holder, Instance) and is_own(holder) and not found.certain else []
        if any(not isinstance(self._api.member(host, found.name), Absent) for host in hosts):
            return Doubt(Reason.OPEN_TYPE, f"a class that mixes it in has {found.name}")
        return absence.doubt(self._api, found)

    def questions(self, case: Case) -> list[Question]:
        return about_absence(self._api, case.found)

    def evidences(self, case: Case, violation: Violation) -> Evidences:
        role, at = self._beside(case)[0], self.trait.at
        double = next(each for each in self.doubles if role in each.roles)
        maker = double.maker or double
        observations = tuple(sorted({number for each in self.doubles for number in each.observations}))
        return Evidences(
            at, function_at(self._api, at.place), Evidence(maker.place, maker.name), role.bound, observations
        )
