"""A patch never took effect, and production used the real while it was in place."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.core.places import Evidence
from mockfidelity.core.sightings import Capture, MissedPatch, Observed
from mockfidelity.rules.rule import Review, Rule

_CAUSES = {
    Capture.GLOBAL: "production bound {holder} to it before the patch",
    Capture.OTHER: "production reaches the real by another name, or captured it before the patch",
    Capture.INSTANCE: "production made {holder} from it at import",
    Capture.SECOND_MODULE: "the same file is imported under a second name, and production uses {holder}",
}


def _findings(observed: Observed) -> Iterator[Finding]:
    return map(_finding, observed.missed_patches)


def _finding(missed: MissedPatch) -> Finding:
    cause = _CAUSES[missed.capture].format(holder=missed.holder)
    remedy = f"patch {missed.holder}" if missed.holder else "pass the double in, or look the name up when it is called"
    return Finding(
        RULE.name,
        Severity.WARNING,
        missed.owner,
        missed.name,
        f"the patch of {missed.owner}.{missed.name} never took effect: {cause}",
        missed.patch,
        missed.function,
        definition=Evidence(missed.used, "production used the real here"),
        hint=Hint(remedy, (missed.holder,) if missed.holder else ()),
        is_in_test=True,
    )


RULE = Rule(
    "missed-patch", "A patch never took effect, and production used the real.", reviews=(Review(Observed, _findings),)
)
