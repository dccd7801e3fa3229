"""How sure an answer is, and the one place where that becomes a severity."""

from __future__ import annotations

from enum import Enum, IntEnum, auto

from mockfidelity.core.findings import Severity


class Certainty(IntEnum):
    """The weakest link of a chain decides, so `min` joins them."""

    UNKNOWN = auto()
    LIKELY = auto()
    PROVEN = auto()


class Exposure(Enum):
    """Who depends on an assumption that the real does not bear out."""

    PRODUCTION = auto()
    DEAD_PROBE = auto()  # Or a write that nothing reads: production runs on, but the feature is dead.
    ASSERTION = auto()
    FAKE_CLASS = auto()
    OTHER_DOUBLE = auto()


# What is proven, and what is only likely.
_SEVERITIES = {
    Exposure.PRODUCTION: (Severity.ERROR, Severity.WARNING),
    Exposure.DEAD_PROBE: (Severity.WARNING, Severity.WARNING),
    Exposure.ASSERTION: (Severity.ERROR, None),
    Exposure.FAKE_CLASS: (Severity.WARNING, Severity.WARNING),
    Exposure.OTHER_DOUBLE: (Severity.WARNING, None),
}


def severity(exposure: Exposure, certainty: Certainty) -> Severity | None:
    """Return None where the verdict is unverified."""
    proven, likely = _SEVERITIES[exposure]
    return {Certainty.PROVEN: proven, Certainty.LIKELY: likely}.get(certainty)
