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


class Discrepancy(NamedTuple):
    """What a document forbids is proven, and what it only fails to mention is likely.

    `text` completes a sentence that starts with the operation. `names` are what the document has in `member`'s place.
    """

    problem: Problem
    certainty: Certainty
    member: str
    text: str
    names: tuple[str, ...] = ()


class ServiceAnswer(NamedTuple):
    """`real` names the operation. With no `discrepancy`, it `is_described` if the document bears the stub out."""

    real: str
    is_described: bool = False
    discrepancy: Discrepancy | None = None
    definition: Evidence | None = None


class ComparedTraffic(NamedTuple):
    """A request that a stub accepted, or a key that production read from a stub's reply.

    Each of `answers` is one thing that it assumes, with an answer for each operation that it may be about. There are
    none where no document covers it. It `is_from_arguments` if it was read off a call to a double, and no real
    client built it.
    """

    site: Site
    answers: tuple[tuple[ServiceAnswer, ...], ...]
    is_from_arguments: bool = False
