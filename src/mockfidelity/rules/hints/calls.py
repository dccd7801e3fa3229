"""How to make a call fit the real's signature."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import Argument, Instance, Parameter, Passing, Real, Record, arms, solid
from mockfidelity.api.scopes import Scope
from mockfidelity.binding.arguments import Misfit
from mockfidelity.core.likeness import alike
from mockfidelity.core.sightings import Shape
from mockfidelity.inference import signatures
from mockfidelity.inference.acceptance import Acceptance
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import fits, from_shape
from mockfidelity.rules.hints import members, values
from mockfidelity.rules.hints.mend import MAX_LISTED, Mend, either, guessing, not_known, renaming


def for_refusal(api: Api, answer: Acceptance) -> Mend | None:
    if answer.signature is None:
        return None
    filled = {parameter.name for pairs in answer.options[:1] for _, parameter in pairs}
    taken = list(answer.signature.parameters)
    if answer.refuser and answer.refuser.scope is not answer.signature.scope:
        # `**kwargs` led to another function, whose keywords are what the call may use.
        taken += signatures.signature(api, answer.refuser, answer.refuser.scope).parameters
    free = [each for each in taken if each.name not in filled and not each.passing.is_variadic]
    missing = [each.name for each in answer.signature.parameters if each.required and each in free]
    culprit = answer.culprit
    if culprit is None:
        return Mend(f"also pass {either(missing, 'and')}", "", (*missing,)) if missing else None
    if culprit.name is None:
        keywords = [each for each in free if each.passing is Passing.KEYWORD]
        names = missing or [each.name for each in keywords if _may_take(api, each, culprit)]
        if 0 < len(names) <= MAX_LISTED:
            return Mend(f"pass the extra argument by keyword, as {either(map(_keyword, names))}", "", (*names,))
        return Mend("pass the extra argument by keyword") if keywords else not_known("the extra argument")
    if answer.is_unknown_keyword:
        by_keyword = [each for each in free if each.passing is not Passing.POSITIONAL]
        return _for_keyword(api, culprit, by_keyword, missing, answer.signature.scope)
    return Mend(f"pass {culprit.name} " + ("only once" if culprit.name in filled else "by position"))


def _keyword(name: str) -> str:
    return f"{name}="


def _may_take(api: Api, parameter: Parameter, argument: Argument) -> bool:
    given = from_shape(api, argument.shape) if argument.shape else argument.real()
    return not solid(parameter.accepts()) or fits(api, given, parameter.accepts()) is not False


def _for_keyword(api: Api, culprit: Argument, free: list[Parameter], missing: list[str], scope: Scope | None) -> Mend:
    name, by_name = culprit.name or "", {each.name: each for each in free}
    if len(missing) == 1 and not alike(name, by_name)[0].is_sure:
        return Mend(f"use {missing[0]}=, which the call lacks", "", (missing[0],))
    if mend := renaming(name, by_name, _keyword):
        meant = by_name[mend.names[0]]
        if len(mend.names) == 1 and not _may_take(api, meant, culprit):
            wanted = f"{describe(meant.accepts())}, in the form that its documentation asks for"
            return mend._replace(production=f"{mend.production}, and give it {wanted}")
        return mend
    able = [each for each in by_name if _may_take(api, by_name[each], culprit)]
    if mend := guessing(name, {each: _documented(each, scope) for each in able}, _keyword):
        return mend
    if 0 < len(able) <= MAX_LISTED:
        return Mend(f"no parameter has a like name, and all that fits is {either(map(_keyword, able))}", "", (*able,))
    return not_known(_keyword(name))


def _documented(parameter: str, function: Scope | None) -> str:
    """Return the start of what a function's docstring says of a parameter, in any of the usual styles."""
    text = (ast.get_docstring(function.node) or "") if function and function.is_function else ""
    found = re.search(
        rf"^\W*(?:param )?(?:\w+ )?{re.escape(parameter)}\b[^:\n]*:(.*(?:\n\s+[^\s:].*)?)", text, re.MULTILINE
    )
    return found[1] if found else ""


def for_keys(misfit: Misfit) -> Mend | None:
    shape = misfit.argument.shape
    return next(_key_mends(shape, misfit.parameter.accepts()), None) if shape else None


def _key_mends(shape: Shape, wanted: Real) -> Iterator[Mend]:
    """Go down a dict beside the real's description of it, to the keys that are not there or should be."""
    given = dict(shape.fields)
    records = [arm for arm in arms(wanted) if isinstance(arm, Record)] if shape.type == "builtins.dict" else []
    if records:
        record = max(records, key=lambda each: len(given.keys() & each.fields().keys()))
        fields = record.fields()
        for key, item in given.items():
            yield from _key_mends(item, fields[key].value()) if key in fields else [members.for_key(record, key)]
        if missing := [key for key, field in fields.items() if field.required and key not in given and shape.complete]:
            yield Mend(f"add {either(map(repr, missing), 'and')}", "", (*missing,))
    for element in (arm.args[0] for arm in arms(wanted) if isinstance(arm, Instance) and len(arm.args) == 1):
        for item in shape.items:
            yield from _key_mends(item, element)


def for_type(api: Api, misfit: Misfit) -> Mend:
    ways = (values.conversion(api, misfit.given, arm) for arm in arms(misfit.wanted))
    if way := next(filter(None, ways), ""):
        return Mend(f"convert {misfit.where} with {way}")
    return Mend(f"pass {describe(misfit.wanted)} for {misfit.where}")
