"""A use of a double, beside one of the reals that it may stand for. This is what the rules about uses are given."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import (
    Absent,
    Basis,
    Instance,
    Lookup,
    Member,
    Proof,
    Real,
    Record,
    arms,
    bases_of,
    is_none,
    is_plain,
)
from mockfidelity.api.scopes import Source
from mockfidelity.binding import arguments, confidence
from mockfidelity.binding.arguments import Misfit
from mockfidelity.binding.confidence import Confidence
from mockfidelity.binding.defaults import as_default
from mockfidelity.binding.operand import Operand
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import PROTOCOLS, DoubleKind, Op, is_data
from mockfidelity.inference import acceptance, protocols
from mockfidelity.inference.acceptance import Acceptance


class Call(NamedTuple):
    """What the real makes of production's call. `callee` is the one of its `callees` that takes the call best."""

    callees: Real
    callee: Real | None
    answer: Acceptance
    misfit: Misfit | None = None


@dataclass
class Use:
    """For `client.fetch(url)`: the `operand` is `client`, and `real` may be an `httpx.Client`."""

    operand: Operand
    real: Real

    def __post_init__(self) -> None:
        operand, real = self.operand, self.real
        self.api, self.sighting, self.op = operand.api, operand.sighting, operand.site.op
        self.member, self.key, self.producer = operand.member, operand.key, operand.provenance.producer
        if isinstance(real, Record) and real.proof is Proof.LEARNED:
            applies = self.api.project.learned.applies(self.api, real, operand.scope, self.key)
            self.real = real if applies else replace(real, proof=Proof.NOBODY)

    @cached_property
    def found(self) -> Lookup | None:
        """Return the real's member, or the special method that serves a `with`, a loop or the like."""
        if self.operand.dead_test:
            return None
        if self.member:
            return self.api.member(self.real, self.member)
        if self.op not in PROTOCOLS:
            return None
        if self.operand.is_twin:
            return Absent(self.real, PROTOCOLS[self.op][0])
        return protocols.support(self.api, self.real, self.op)

    @property
    def called(self) -> Member | Real:
        return self.found if isinstance(self.found, Member) else self.real

    @property
    def stand_in(self) -> Instance | None:
        """Return the type of the plain value that a double handed out, if the real never gives that type."""
        return None if self.operand.is_genuine else self.operand.value

    @property
    def is_refused(self) -> bool:
        """Tell whether the real cannot serve the use, or is compared or formatted as if it were data."""
        if self.op is Op.OPERATE:
            return is_data(self.sighting.value)
        return isinstance(self.found, Absent) and self.op not in (Op.WRITE, Op.PROBE)

    @cached_property
    def call(self) -> Call | None:
        """Return the real's answer, if production calls it here or has something such as `to_thread` do so."""
        operand, found = self.operand, self.found
        is_data_handed_on = self.op is not Op.CALL and self.sighting.kind is DoubleKind.VALUE
        if operand.dead_test or is_data_handed_on or not operand.call:
            return None
        if isinstance(found, Member):
            callees = as_default(self.api, found.value(), operand.node, operand.scope)
        elif self.member:
            return None
        else:
            callees = self.real
        options = [arm for arm in arms(callees) if not is_none(arm)]
        options = [arm for arm in options if not getattr(arm, "injected", False)] or options
        if not options:
            return Call(
                callees, None, Acceptance(doubt="production only ever sets it to None", doubt_code=Reason.UNBOUND)
            )
        answers = [(arm, acceptance.accepts(self.api, arm, operand.arguments)) for arm in options]
        callee, answer = min(answers, key=lambda each: each[1].badness)
        if not answer.is_callable or answer.problem or operand.is_genuine:
            return Call(callees, callee, answer)
        return Call(callees, callee, answer, arguments.misfit(self.api, answer))

    @cached_property
    def confidence(self) -> Confidence:
        """Return how sure it is that this real comes here, and that it is as we have read it."""
        links = [self._of_real()]
        if isinstance(self.found, Absent) and self.found.doubt:
            links.append(confidence.likely(Reason.OPEN_TYPE, self.found.doubt))
        elif _is_protocol(self.real) and not getattr(self.found, "certain", False):
            text = f"{describe(self.real)} is a protocol, and its implementations may accept more"
            links.append(confidence.likely(Reason.OPEN_TYPE, text))
        if self.call and self.call.callee and self.member:
            # The member's value is inferred too, and may be only one of the callbacks that it is given.
            links.append(confidence.of_type(self.call.callees, self.call.callee))
        return confidence.weakest(*links)

    def _of_real(self) -> Confidence:
        operand = self.operand
        sure = confidence.of_type(operand.inferred, self.real)
        if Basis.OTHER_TEST in bases_of(operand.inferred) and not operand.was_seen_here:
            text = f"tests showed {describe(self.real)} only elsewhere, and it may not come this way"
            sure = confidence.unknown(Reason.WEAK_BINDING, text)
        elif Basis.MEMBERS in bases_of(operand.inferred) and not operand.would_be_guessed_again(self.real):
            return confidence.unknown(Reason.WEAK_BINDING, "only a few members that production uses show what it is")
        elif self._is_one_callers_data():
            sure = confidence.unknown(Reason.AMBIGUOUS, f"only some of its callers pass {describe(self.real)}")
        elif self._is_blank():
            text = f"production's own {describe(self.real)} here may be only a default or a placeholder"
            sure = confidence.unknown(Reason.AMBIGUOUS, text)
        if sure.certainty is Certainty.UNKNOWN and operand.is_probably(self.real):
            return Confidence(Certainty.LIKELY, sure.doubt)
        return sure

    def _is_one_callers_data(self) -> bool:
        """Tell whether the real is plain data that one caller passes, where what another passes is not known."""
        expression, scope = self.operand.expression, self.operand.scope
        given = scope.index.definitions(expression.id) if isinstance(expression, ast.Name) else []
        is_parameter = any(each.source is Source.PARAMETER for each in given)
        return is_parameter and is_plain(self.real) and confidence.is_left_open(self.operand.inferred)

    def _is_blank(self) -> bool:
        """Tell whether the real is a `""`, a `0` or a flag that production wrote, and no double's real gave."""
        real, double = self.real, self.operand.provenance.double
        if not isinstance(real, Instance) or not real.exact or double not in (None, self.operand.node):
            return False
        return real.literal in ("", 0) or real.cls.path == "builtins.bool"

    @property
    def is_augmented(self) -> bool:
        return isinstance(self.operand.parent, ast.AugAssign) and self.op is Op.WRITE


def _is_protocol(real: Real) -> bool:
    return isinstance(real, Instance) and real.cls.is_protocol and not real.exact
