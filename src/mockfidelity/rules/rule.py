"""What a rule is, and what it says when an assumption does not hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mockfidelity.core.certainty import Certainty, Exposure

if TYPE_CHECKING:
    from mockfidelity.api.reals import Absent, Argument, Member, Real
    from mockfidelity.binding.offer import Assertion, Offer
    from mockfidelity.binding.use import Use


@dataclass(frozen=True)
class Violation:
    """`text` completes a sentence that starts with the subject's name. `raises` is what the real would raise.

    A rule says how sure it is and who is exposed, and `core.certainty` makes a severity of that.
    The registry fills in `rule`.
    """

    subject: Member | Absent | Real
    text: str
    raises: str = ""
    certainty: Certainty = Certainty.PROVEN
    culprit: Argument | None = None
    hint: str = ""
    exposure: Exposure = Exposure.PRODUCTION
    rule: str = ""


def _holds(assumption: object) -> Iterable[Violation]:
    return ()


@dataclass(frozen=True)
class Rule:
    """`on_use` decides the verdict on what production did. `on_faithful_use` only adds a remark to one that holds.

    `on_offer` is about what a double itself defines or is configured with, and `on_assertion` about a test's check.
    """

    name: str
    description: str
    on_use: Callable[[Use], Iterable[Violation]] = _holds
    on_faithful_use: Callable[[Use], Iterable[Violation]] = _holds
    on_offer: Callable[[Offer], Iterable[Violation]] = _holds
    on_assertion: Callable[[Assertion], Iterable[Violation]] = _holds
