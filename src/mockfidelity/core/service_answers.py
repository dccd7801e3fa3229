"""What a service's document says of a stubbed exchange. pytest's process looks it up, and the analysis judges it."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from mockfidelity.core.certainty import Certainty
from mockfidelity.core.places import Evidence
from mockfidelity.core.sightings import Site


class Problem(StrEnum):
    NO_ENDPOINT = "no endpoint"
    REFUSED_REQUEST = "refused request"
    NO_KEY = "no key"
    OTHER_TYPE = "other type"
    NOT_DESCRIBED = "not described"


class Discrepancy(NamedTuple):
    """What a document forbids is proven, and what it only fails to mention is likely.

    `text` completes a sentence that starts with the operation. `names` are what the document has in `member`'s place.
    Where a whole object was checked, `steps` lead from it to what is at fault.
    """

    problem: Problem
    certainty: Certainty
    member: str
    text: str
    names: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()


class ServiceAnswer(NamedTuple):
    """`real` names the operation. With no `discrepancy`, it `is_described` if the document bears the stub out.

    Otherwise a `doubt` may say why the document cannot tell. It completes a sentence that starts with the operation.
    """

    real: str
    is_described: bool = False
    discrepancy: Discrepancy | None = None
    definition: Evidence | None = None
    doubt: str = ""


class ComparedTraffic(NamedTuple):
    """A request that a stub accepted, or a key that production read from a stub's reply.

    Each of `answers` is one thing that it assumes, with an answer for each operation that it may be about. There are
    none where no document covers it. It `is_from_arguments` if it was read off a call to a double, and no real
    client built it. Where it `is_handed_on`, only the keys that the callee reads from it matter.
    """

    site: Site
    answers: tuple[tuple[ServiceAnswer, ...], ...]
    is_from_arguments: bool = False
    is_handed_on: bool = False
