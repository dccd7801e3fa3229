"""Production uses a deprecated member, and the double hides the warning that the real would give."""

from __future__ import annotations

import ast

from mockfidelity.api.reals import Member
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.sightings import Op
from mockfidelity.rules.rule import Check, Rule, Violation

_DECORATORS = frozenset({"warnings.deprecated", "typing_extensions.deprecated"})


def _used(use: Use) -> Violation | None:
    found = use.found
    if use.op not in (Op.READ, Op.CALL) or not isinstance(found, Member) or found.scope is None:
        return None
    # A stub also marks what only a later version warns of.
    if found.scope.module.is_stub:
        return None
    # Where only one overload is deprecated, the call may select another.
    nodes = [definition.node for definition in found.scope.index.definitions(found.name)]
    functions = [found.scope.child(node) for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    if functions and all(_DECORATORS.intersection(function.decorator_paths) for function in functions):
        return Violation(found, "is deprecated, and the double gives no warning of that", certainty=Certainty.LIKELY)
    return None


RULE = Rule("deprecated-member", "A double hides the real's deprecation warning.", (Check(Use, _used, is_remark=True),))
