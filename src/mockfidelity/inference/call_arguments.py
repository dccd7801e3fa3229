"""Turn the arguments that a call spells into `Arguments`, each of which is inferred only when it is asked for."""

from __future__ import annotations

import ast
from itertools import takewhile

from mockfidelity.api.reals import Argument, Arguments, Frame, Real, union
from mockfidelity.core.sightings import Op
from mockfidelity.inference import protocols
from mockfidelity.inference.engine import Api


def element(api: Api, node: ast.expr, frame: Frame) -> Real:
    """Return what one item of a display or a call is, or for `*items`, what each of those is."""
    if isinstance(node, ast.Starred):
        return protocols.outcome(api, api.infer(node.value, frame), Op.ITERATE)
    return api.infer(node, frame)


def one(api: Api, name: str | None, node: ast.expr, frame: Frame) -> Argument:
    def real() -> Real:
        with api.aside() as provenance:
            found = api.infer(node, frame)
        api.provenance.double = api.provenance.double or provenance.double
        return found

    return Argument(name, real, node, scope=frame.scope, within=frame.entered)


def of(api: Api, call: ast.Call, frame: Frame) -> Arguments:
    """Return the same object each time, so that what is inferred within this call is known again."""
    if (call, frame) not in api.arguments:
        api.arguments[call, frame] = _arguments(api, call, frame)
    return api.arguments[call, frame]


def _arguments(api: Api, call: ast.Call, frame: Frame) -> Arguments:
    leading = [*takewhile(lambda node: not isinstance(node, ast.Starred), call.args)]
    rest = call.args[len(leading) :]

    def spread() -> Real:
        with api.aside():
            return union(element(api, node, frame) for node in rest)

    given = [one(api, None, node, frame) for node in leading]
    given += [one(api, keyword.arg, keyword.value, frame) for keyword in call.keywords if keyword.arg]
    more_keywords = any(keyword.arg is None for keyword in call.keywords)
    return Arguments(tuple(given), bool(rest), more_keywords, frame.entered, spread if rest else None)
