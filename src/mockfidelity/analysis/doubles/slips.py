"""Find the assertions that do nothing, whatever their mock stands for."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from mockfidelity.analysis.doubles.purposes import Purposes
from mockfidelity.api.reals import ANY, Absent
from mockfidelity.api.scopes import Module, Scope
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.doubles import assertions
from mockfidelity.binding.doubles.recorded import scope_at
from mockfidelity.binding.offer import Assertion, Slip
from mockfidelity.core.certainty import Certainty, Exposure, severity
from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.core.likeness import likeness
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import Act, SeenDouble
from mockfidelity.rules import registry

_MOCK = "unittest.mock.Mock"


def _instead_of(name: str) -> Hint:
    meant = assertions.meant_by(name)[0]
    if likeness(f"assert_{name.removeprefix('assert_')}", meant).is_sure:
        return Hint(f"call {meant}()", (meant,))
    return Hint("assert on call_count or call_args_list, or call one of mock's assert_ methods")


def _findings(api: Binder, node: ast.Attribute, scope: Scope, slip: Slip) -> Iterator[Finding]:
    file = api.sources.files.name(scope.module.path)
    for violation in registry.violations_of_assertion(Assertion(Absent(ANY, node.attr), slip)):
        yield Finding(
            violation.rule,
            severity(Exposure.ASSERTION, Certainty.PROVEN) or Severity.WARNING,
            _MOCK,
            node.attr,
            f"{node.attr} {violation.text}",
            Evidence(Place(file, node.end_lineno or node.lineno), f"....{node.attr}"),
            f"{file}:{scope.qualname}",
            hint=Hint(violation.hint) if violation.hint else _instead_of(node.attr),
            is_in_test=True,
        )


def in_source(api: Binder, module: Module) -> Iterator[Finding]:
    for scope in module.scope.within(""):
        for node, slip in assertions.slips(scope):
            yield from _findings(api, node, scope, slip)


def in_run(api: Binder, seen: SeenDouble, purposes: Purposes) -> Iterator[Finding]:
    """Only a run shows that a name went to a mock, and that this Python's mock let it through."""
    for touch in seen.touches:
        is_misspelt = touch.act is Act.REACH and assertions.meant_by(touch.name)
        scope = scope_at(api, touch.place) if is_misspelt and not purposes.is_named_by_production(touch.name) else None
        for node in assertions.attributes_at(scope, touch.place.line, touch.name) if scope else ():
            if scope and assertions.is_idle(node, scope):
                yield from _findings(api, node, scope, Slip.MISSPELT)
