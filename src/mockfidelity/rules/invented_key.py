"""Production reads a key that the double supplies and the real never has."""

from __future__ import annotations

import ast

from mockfidelity.api.reals import Absent, Frame, Instance, Proof, Record, arms
from mockfidelity.binding import absence, keys
from mockfidelity.binding.flags import definitions_of
from mockfidelity.binding.syntax import spells
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.findings import Hint
from mockfidelity.core.outline import looks_like_field
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.service_answers import Problem
from mockfidelity.core.sightings import Supply
from mockfidelity.rules.hints import exchanges, members, uses
from mockfidelity.rules.rule import Check, Rule, Violation


def _used(use: Use) -> Violation | None:
    record, key = use.real, use.key
    if not isinstance(record, Record) or record.proof is Proof.NOBODY or key is None or key in record.fields():
        return None
    is_data_key = record.has_data_keys and not looks_like_field(key) and not use.operand.is_twin
    if is_data_key or use.sighting.supply is Supply.NOTHING:
        return None
    certainty = Certainty.LIKELY if record.proof is Proof.LEARNED else Certainty.PROVEN
    return Violation(Absent(record, key, certain=True), f"is no key of the {record.proof.value}", "KeyError", certainty)


def _excuse(use: Use, violation: Violation) -> Doubt | None:
    record, key, expression = use.real, use.key, use.operand.expression
    assert isinstance(record, Record) and key is not None
    tried = keys.alternatives(expression, use.operand.written_key, use.operand.scope)
    if tried & record.fields().keys() - {use.operand.written_key}:
        return Doubt(Reason.GUARDED, f"the real lacks the key {key!r}, but production also tries one that it has")
    return _added_by_production(use, record, key) or _in_wider_record(use, record, key)


def _added_by_production(use: Use, record: Record, key: str) -> Doubt | None:
    api, expression = use.api.project.thorough, use.operand.expression
    is_variable = isinstance(expression, ast.Name | ast.Attribute)
    for each in definitions_of(api, expression, use.operand.scope) if is_variable else ():
        if isinstance(each.node, ast.Dict) and any(name and spells(name, key) for name in each.node.keys):
            place = api.evidence(each.scope.module, each.node.lineno).place
            return Doubt(Reason.SET_ELSEWHERE, f"{place} writes out the key {key!r}")
    for holder, scope in api.project.search.given_key(key):
        if record in arms(api.infer(holder, Frame(scope))):
            return Doubt(
                Reason.SET_ELSEWHERE, f"{api.evidence(scope.module, holder.lineno).place} adds the key {key!r}"
            )
    return None


def _in_wider_record(use: Use, record: Record, key: str) -> Doubt | None:
    """A TypedDict may be one of its subclasses."""
    if record.proof is not Proof.TYPED_DICT or record.scope is None:
        return None
    declared = Instance(use.api.class_at(record.scope))
    for search in absence.searches(use.api, declared, use.producer):
        for wider in use.api.overriding(declared, key, search):
            return Doubt(Reason.OPEN_TYPE, f"it may also be {wider.cls.name}, which has the key {key!r}")
    return None


def _hint(use: Use, violation: Violation) -> Hint | None:
    assert isinstance(use.real, Record) and use.key is not None
    mend = members.for_key(use.real, use.key)
    return uses.hint(use, violation, RULE.name, mend, "change the double's reply to match")


RULE = Rule(
    "invented-key",
    "Production reads a key that only the double supplies.",
    (Check(Use, _used, _excuse, hint=_hint), exchanges.check_for(Problem.NO_KEY, "KeyError")),
)
