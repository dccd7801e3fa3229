"""A test asserts on a mock in a way that cannot fail."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.reals import Absent
from mockfidelity.binding.offer import Assertion, Slip
from mockfidelity.rules.rule import Rule, Violation

_SLIPS = {
    Slip.UNCALLED: ("is never called here, so this line checks nothing", "add the parentheses"),
    Slip.UNASSERTED: ("is compared here, but nothing asserts the result", "put assert before it"),
    Slip.MISSPELT: ("is no assertion of mock's, so this line checks nothing", ""),
}


def _asserted(assertion: Assertion) -> Iterator[Violation]:
    if assertion.slip:
        text, hint = _SLIPS[assertion.slip]
        yield Violation(assertion.found, text, hint=hint)
    elif isinstance(assertion.found, Absent):
        yield Violation(assertion.found, "does not exist, so asserting that it was not called cannot fail")


RULE = Rule("vacuous-assertion", "A test asserts on a mock in a way that cannot fail.", on_assertion=_asserted)
