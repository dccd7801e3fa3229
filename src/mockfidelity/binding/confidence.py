"""Say how sure it is that a value has one of the types that inference found for it.

An error needs a proof, and only this earns one:

- every type rests on production's own code or on a library's annotation, and
- inference followed every route by which production supplies the value.

Anything else is at most likely. So Python that inference has never met costs a warning or an unverified use.
"""

from __future__ import annotations

from typing import NamedTuple

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import (
    SENTINEL,
    Basis,
    Instance,
    OtherEntry,
    Real,
    Record,
    Unknown,
    WeakBasis,
    arms,
    doubts,
    is_of,
    is_own,
    is_plain,
)
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.reasons import Doubt, Reason


class Confidence(NamedTuple):
    """`doubt` says why it is less than proven."""

    certainty: Certainty
    doubt: Doubt | None = None


PROVEN = Confidence(Certainty.PROVEN)
NO_REAL = Doubt(Reason.UNBOUND, "nothing shows what it stands for")


def likely(code: Reason, text: str) -> Confidence:
    return Confidence(Certainty.LIKELY, Doubt(code, text))


def unknown(code: Reason, text: str) -> Confidence:
    return Confidence(Certainty.UNKNOWN, Doubt(code, text))


def weakest(*links: Confidence) -> Confidence:
    return min(links, key=lambda link: link.certainty)


def of_type(inferred: Real, real: Real) -> Confidence:
    """Return how sure it is that production means `real`, which is one of the types that were `inferred`."""
    weak = [arm for arm in arms(inferred) if isinstance(arm, WeakBasis) and _weakens(arm.basis, real)]
    unfollowed = [arm for arm in doubts(inferred) if not isinstance(arm, WeakBasis)]
    if is_left_open(inferred) and _may_hold_a_place(real):
        return unknown(
            Reason.AMBIGUOUS, f"production's own {describe(real)} here may be only a default or a placeholder"
        )
    is_among_others = any(isinstance(arm, OtherEntry) for arm in unfollowed)
    if is_among_others or (unfollowed and (is_plain(real) or is_own(real) or isinstance(real, Record))):
        # A library's client is made to be used. A dict, or a class of the project's, is often one case among several.
        return unknown(Reason.AMBIGUOUS, f"it may be something other than {describe(real)}: {unfollowed[0].reason}")
    if reasons := [*unfollowed, *weak]:
        return likely(reasons[0].code, reasons[0].reason)
    return PROVEN


def why_unknown(inferred: Real) -> Doubt:
    """Say why a value has no known type."""
    for arm in (*doubts(inferred), *arms(inferred)):
        if isinstance(arm, Unknown):
            return Doubt(arm.code, arm.reason)
    return Doubt(SENTINEL.code, SENTINEL.reason) if arms(inferred) else NO_REAL


def is_left_open(inferred: Real) -> bool:
    """Tell whether a value may also be something that production does not show."""
    return any(isinstance(arm, Unknown) and not isinstance(arm, WeakBasis) for arm in arms(inferred))


def _weakens(basis: Basis, real: Real) -> bool:
    if basis is Basis.UNCHECKED_ANNOTATION:
        # People guess at `dict[str, Any]` for a reply, but hardly at the name of a class.
        return is_plain(real) and not is_of(real, "typing.Coroutine")
    # A learned record says for itself that its keys are only those that were seen.
    return basis is not Basis.LEARNED or not isinstance(real, Record)


def _may_hold_a_place(real: Real) -> bool:
    """Tell whether production writes the value out, as it does the `{}` of `options=None` and `options or {}`."""
    return isinstance(real, Instance) and real.exact and real.cls.module.name == "builtins"
