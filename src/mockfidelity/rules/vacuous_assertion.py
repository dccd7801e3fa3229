"""A test asserts on a mock in a way that cannot fail."""

from __future__ import annotations

from mockfidelity.api.reals import Absent
from mockfidelity.binding.doubles import assertions
from mockfidelity.binding.offer import Assertion, Slip
from mockfidelity.core.findings import Hint
from mockfidelity.core.likeness import likeness
from mockfidelity.inference import naming
from mockfidelity.rules.hints import members
from mockfidelity.rules.hints.mend import either
from mockfidelity.rules.rule import Check, Rule, Subject, Violation

_SLIPS = {
    Slip.UNCALLED: ("is never called here, so this line checks nothing", "add the parentheses"),
    Slip.UNASSERTED: ("is compared here, but nothing asserts the result", "put assert before it"),
    Slip.MISSPELT: ("is no assertion of mock's, so this line checks nothing", ""),
}


def _asserted(assertion: Assertion) -> Violation | None:
    found = assertion.found
    if not isinstance(found, Absent):
        return None
    if assertion.slip:
        text, advice = _SLIPS[assertion.slip]
        return Violation(Subject("unittest.mock.Mock", found.name, found.name), text, advice=advice)
    return Violation(found, "does not exist, so asserting that it was not called cannot fail")


def _hint(assertion: Assertion, violation: Violation) -> Hint:
    api, found = assertion.api, assertion.found
    assert isinstance(found, Absent)
    if assertion.slip:
        return Hint(violation.advice) if violation.advice else _instead_of(found.name)
    if names := members.meant_by(api, RULE.name, found):
        return Hint(f"assert on {either(names)}, if that is what production must not call", names)
    listing = f"`mockfidelity api {naming.public_path(api, found.holder)}`"
    return Hint(f"assert on the member that production would really call ({listing} lists them)")


def _instead_of(name: str) -> Hint:
    meant = assertions.meant_by(name)[0]
    if likeness(f"assert_{name.removeprefix('assert_')}", meant).is_sure:
        return Hint(f"call {meant}()", (meant,))
    return Hint("assert on call_count or call_args_list, or call one of mock's assert_ methods")


RULE = Rule(
    "vacuous-assertion",
    "A test asserts on a mock in a way that cannot fail.",
    (Check(Assertion, _asserted, hint=_hint),),
)
