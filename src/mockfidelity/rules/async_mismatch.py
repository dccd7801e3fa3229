"""Production or a double takes a plain function for a coroutine function, or the other way round."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import (
    Absent,
    Function,
    Member,
    arms,
    is_of,
)
from mockfidelity.binding.offer import Offer
from mockfidelity.binding.use import Context, Use, is_data
from mockfidelity.core.sightings import Op
from mockfidelity.rules.rule import Rule, Violation


def _used(use: Use) -> Iterator[Violation]:
    subject = use.producer or use.real
    if use.op is Op.AWAIT and isinstance(use.found, Absent) and not isinstance(use.real, Function):
        yield Violation(
            subject,
            f"gives {describe(use.real)}, which cannot be awaited",
            "TypeError",
            hint="drop the await",
        )
    elif is_of(use.real, "typing.Coroutine") and use.is_refused:
        yield Violation(
            subject,
            "is a coroutine function, and is not awaited",
            "TypeError",
            hint="await it first",
        )
    elif use.result and arms(use.result) and all(is_of(arm, "typing.Coroutine") for arm in arms(use.result)):
        is_passed_off = use.in_coroutine and Context.RETURNED in use.contexts and is_data(use.sighting.result)
        if Context.AWAITED not in use.contexts and (use.contexts & {Context.DROPPED, Context.TESTED} or is_passed_off):
            called = use.found if isinstance(use.found, Member) else use.real
            yield Violation(called, "is a coroutine function, and is not awaited", hint="await it")


def _offered(offer: Offer) -> Iterator[Violation]:
    if offer.is_async is True and offer.real_is_async is False:
        yield Violation(offer.found, "is not a coroutine function, and the double's is", hint="drop the double's async")
    elif offer.is_async is False and offer.real_is_async is True:
        yield Violation(offer.found, "is a coroutine function, and the double's is not", hint="make the double's async")


RULE = Rule(
    "async-mismatch",
    "Production or a double disagrees with the real on what must be awaited.",
    on_use=_used,
    on_offer=_offered,
)
