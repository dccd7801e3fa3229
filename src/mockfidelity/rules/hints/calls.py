"""How to make a call fit the real's signature."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import Argument, Instance, Parameter, Passing, Real, Record, arms, solid
from mockfidelity.binding.arguments import Misfit
from mockfidelity.core.likeness import alike
from mockfidelity.core.sightings import Shape
from mockfidelity.inference import signatures
from mockfidelity.inference.acceptance import Acceptance
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import fits, from_shape
from mockfidelity.rules.hints import members, values
from mockfidelity.rules.hints.mend import MAX_LISTED, Mend, either, renaming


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
        return Mend("pass the extra argument by keyword" if keywords else "drop the extra argument")
    if answer.is_unknown_keyword:
        return _for_keyword(api, culprit, [each for each in free if each.passing is not Passing.POSITIONAL], missing)
    return Mend(f"pass {culprit.name} " + ("only once" if culprit.name in filled else "by position"))


def _keyword(name: str) -> str:
    return f"{name}="


def _may_take(api: Api, parameter: Parameter, argument: Argument) -> bool:
    given = from_shape(api, argument.shape) if argument.shape else argument.real()
    return not solid(parameter.accepts()) or fits(api, given, parameter.accepts()) is not False


def _for_keyword(api: Api, culprit: Argument, free: list[Parameter], missing: list[str]) -> Mend:
    name, by_name = culprit.name or "", {each.name: each for each in free}
    if len(missing) == 1 and not alike(name, by_name)[0].is_sure:
        return Mend(f"use {missing[0]}=, which the call lacks", "", (missing[0],))
    if mend := renaming(name, by_name, _keyword):
        meant = by_name[mend.names[0]]
        if len(mend.names) == 1 and not _may_take(api, meant, culprit):
            return mend._replace(production=f"{mend.production}, and give it {describe(meant.accepts())}")
        return mend
    able = [each for each in by_name if _may_take(api, by_name[each], culprit)] if len(free) <= MAX_LISTED else []
    if able:
        return Mend(f"drop {name}=, or use what else it takes: {either(map(_keyword, able))}", "", (*able,))
    return Mend(f"drop {name}=, as no parameter has a like name")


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
