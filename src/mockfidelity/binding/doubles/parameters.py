"""Which of a double's parameters its real lacks. A positional one that only has another name is not among them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

import griffe

from mockfidelity.api.reals import (
    ANY,
    Argument,
    Arguments,
    ClassObject,
    Function,
    Instance,
    Parameter,
    Passing,
    Real,
    Routine,
    Signature,
    known,
)
from mockfidelity.binding.binder import Binder
from mockfidelity.inference import acceptance, signatures, symbols
from mockfidelity.inference.engine import Api

_POSITIONAL = (griffe.ParameterKind.positional_only, griffe.ParameterKind.positional_or_keyword)
_RECEIVERS = ("self", "cls")


def _signatures(api: Api, callee: Real) -> list[Signature]:
    if isinstance(callee, ClassObject) and isinstance(callee.of, Instance):
        made = acceptance.constructor(api, callee.of)
        return [made] if isinstance(made, Signature) else signatures.signatures_of(api, made)
    is_known = isinstance(callee, Function) or (isinstance(callee, Routine) and callee.signature.enforced)
    return signatures.signatures_of(api, callee) if is_known else []


def _is_own(parameter: griffe.Parameter) -> bool:
    """`calls=calls` and the like only carry a variable into the stub."""
    return parameter.name.startswith("_") or str(parameter.default) == parameter.name


def _renames(parameter: griffe.Parameter, position: int, names: set[str], real: tuple[Parameter, ...]) -> bool:
    leading = [each for each in real if each.passing in (Passing.POSITIONAL, Passing.EITHER)]
    if position >= len(leading):
        return any(each.passing is Passing.REST for each in real)
    other = leading[position]
    if parameter.default is None or other.required or other.passing is Passing.POSITIONAL:
        return True
    # An optional one is the real's under another name if it has that one's default, or takes whatever is given.
    return other.name not in names and str(parameter.default) in ("None", ast.unparse(other.default or ast.Pass()))


def _is_filled_by_position(api: Binder, callee: Real, position: int, name: str) -> bool:
    """Tell whether production's calls of anything by the real's name reach that far, and never by this keyword."""
    calls = [call for call, _ in api.project.search.calls(symbols.path_of(callee).rpartition(".")[2])]
    is_named = any(keyword.arg == name for call in calls for keyword in call.keywords)
    return not is_named and any(len(call.args) > position for call in calls)


def unknown(api: Binder, taken: tuple[griffe.Parameter, ...], callee: Real) -> Iterator[str]:
    every = _signatures(api, callee)
    real = {parameter.name for signature in every for parameter in signature.parameters}
    # A stub that is patched onto a class is given the receiver too.
    if taken and taken[0].name.strip("_") in _RECEIVERS and real.isdisjoint(_RECEIVERS):
        taken = taken[1:]
    names = {parameter.name for parameter in taken}
    for position, parameter in enumerate(taken if every else ()):
        is_positional = parameter.kind in _POSITIONAL
        if parameter.name in real or _is_own(parameter):
            continue
        if not is_positional and parameter.kind is not griffe.ParameterKind.keyword_only:
            continue
        if is_positional and any(_renames(parameter, position, names, each.parameters) for each in every):
            continue
        if is_positional and _is_filled_by_position(api, callee, position, parameter.name):
            continue
        keyword = Argument(parameter.name, known(ANY))
        if acceptance.accepts(api, callee, Arguments((keyword,), True, True)).culprit is keyword:
            yield parameter.name
