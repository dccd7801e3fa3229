"""The assumptions of single lines of test code: that a call can raise something, and that an assertion asserts."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mockfidelity.analysis.doubles.purposes import Purposes
from mockfidelity.analysis.judge import Assumption, Evidences, Judgement
from mockfidelity.api.reals import ANY, Absent, doubts
from mockfidelity.api.scopes import Module, Scope, last_name
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.doubles import assertions
from mockfidelity.binding.doubles.model import Double
from mockfidelity.binding.doubles.recorded import function_at, scope_at
from mockfidelity.binding.offer import Assertion, Raising, Slip
from mockfidelity.binding.syntax import caught_around
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Exposure
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import Act, Op, SeenDouble
from mockfidelity.rules.rule import Violation


@dataclass
class LineAssumption(Assumption[Raising | Assertion]):
    """An assumption whose one case is already known."""

    case: Raising | Assertion
    where: Evidences
    exposure: Exposure

    def cases(self) -> list[Raising | Assertion]:
        return [self.case]

    def evidences(self, case: Raising | Assertion, violation: Violation) -> Evidences:
        return self.where


def raisings(api: Binder, double: Double, uses: Mapping[int, Judgement]) -> Iterator[LineAssumption]:
    """Yield each exception of a double's that a handler around production's call names exactly."""
    for raised in dict.fromkeys(double.raises):
        for number in double.observations if raised.member else double.calls:
            use: Use | None = uses[number].case
            if use is None or use.op is not Op.CALL or not raised.at.place:
                continue
            operand = use.operand
            is_that_call = not raised.member or (number not in double.calls and use.member == raised.member)
            handlers = (node for node in caught_around(operand.node, operand.scope) if node)
            handler = next((node for node in handlers if last_name(node) == raised.name), None)
            if is_that_call and handler and not doubts(operand.inferred) and len(operand.candidates()) == 1:
                caught = api.evidence(operand.scope.module, handler.lineno)
                where = Evidences(raised.at, function_at(api, raised.at.place), bound=caught, observations=(number,))
                yield LineAssumption(Raising(use, raised.name, raised.exception, handler), where, Exposure.OTHER_DOUBLE)


def slips_in_source(api: Binder, module: Module) -> Iterator[LineAssumption]:
    for scope in module.scope.within(""):
        for node, slip in assertions.slips(scope):
            yield _slip(api, node, scope, slip)


def slips_in_run(api: Binder, seen: SeenDouble, purposes: Purposes) -> Iterator[LineAssumption]:
    """Only a run shows that a name went to a mock, and that this Python's mock let it through."""
    for touch in seen.touches:
        is_misspelt = touch.act is Act.REACH and assertions.meant_by(touch.name)
        scope = scope_at(api, touch.place) if is_misspelt and not purposes.is_named_by_production(touch.name) else None
        for node in assertions.attributes_at(scope, touch.place.line, touch.name) if scope else ():
            if scope and assertions.is_idle(node, scope):
                yield _slip(api, node, scope, Slip.MISSPELT)


def _slip(api: Binder, node: ast.Attribute, scope: Scope, slip: Slip) -> LineAssumption:
    file = api.sources.files.name(scope.module.path)
    used = Evidence(Place(file, node.end_lineno or node.lineno), f"....{node.attr}")
    case = Assertion(api, Absent(ANY, node.attr), slip)
    return LineAssumption(case, Evidences(used, f"{file}:{scope.qualname}"), Exposure.ASSERTION)
