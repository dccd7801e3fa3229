"""Pure functions from a use to the violations against it."""

from __future__ import annotations

from mockfidelity.binding.use import Use
from mockfidelity.rules import calls, kinds, members, values
from mockfidelity.rules.rule import Violation

# Where several rules object to one use, the first names the cause best.
_RULES = (
    kinds.async_mismatch,
    kinds.kind_mismatch,
    values.wrong_value_type,
    values.invented_key,
    members.invented_target,
    members.invented_attribute,
    members.invented_setter,
    members.invented_protocol,
    calls.bad_call,
    calls.wrong_argument_type,
)


def violation_of(use: Use) -> Violation | None:
    return next((violation for rule in _RULES for violation in rule(use)), None)
