"""Which keys a call reads from the JSON that it is handed, as in `Issue(**body)` or `Issue.model_validate(body)`."""

from __future__ import annotations

import ast

from mockfidelity.api.reals import (
    ANY,
    UNKNOWN_ARGUMENTS,
    Field,
    Frame,
    Instance,
    Passing,
    Proof,
    Real,
    Record,
    is_of,
    is_settled,
    known,
    solid,
)
from mockfidelity.api.scopes import Scope
from mockfidelity.core.sightings import ITEMS, Op, Site
from mockfidelity.inference import acceptance, symbols
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import ParsingQuestion


def expected_by(api: Api, site: Site, node: ast.expr, scope: Scope) -> Real | None:
    """Return what a callee takes the data for, if that can be followed.

    The site is the argument's, or the callee's where the data is spread with `**`.
    """
    call, is_spread = scope.parents[node], site.op is Op.CALL
    if isinstance(call, ast.keyword):
        call = scope.parents[call]
    if not isinstance(call, ast.Call):
        return None
    callee = api.infer(call.func, Frame(scope))
    if not is_settled(callee) or len(solid(callee)) > 1:
        return None
    (callee,) = solid(callee)
    # Whatever else the call is given may supply the key too.
    if sum(each.arg is None for each in call.keywords) > 1 or (not is_spread and node not in call.args[:1]):
        return None
    parsed: Real | None = api.ask(ParsingQuestion(symbols.path_of(callee), callee, api.infer(call, Frame(scope))))
    if parsed is not None or not is_spread:
        return parsed
    signature = acceptance.accepts(api, callee, UNKNOWN_ARGUMENTS).signature
    if signature is None:
        return None
    named = (each for each in signature.parameters if each.passing in (Passing.EITHER, Passing.KEYWORD))
    fields = {each.name: Field(known(ANY), each.required) for each in named}
    return Record(symbols.path_of(callee), Proof.NOBODY, lambda: fields)


def field_at(expected: Real, steps: tuple[str, ...]) -> Field | None:
    """Follow some keys into what is expected. Return None if that does not read the last, or may be several things."""
    field = Field(known(expected))
    for step in steps:
        holder = field.value()
        if not is_settled(holder) or len(solid(holder)) > 1:
            return None
        match solid(holder)[0]:
            case Record() as record if step in record.fields():
                field = record.fields()[step]
            case Instance(args=(item,)) as items if step == ITEMS and is_of(items, "builtins.list"):
                field = Field(known(item))
            case Instance(args=(_, value)) as mapping if is_of(mapping, "builtins.dict"):
                field = Field(known(value))
            case _:
                return None
    return field
