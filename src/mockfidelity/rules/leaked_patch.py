"""A double outlives the test that put it in place, and production meets it in a later test."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.core.places import Evidence
from mockfidelity.core.sightings import Observed
from mockfidelity.rules.rule import Review, Rule


def _findings(observed: Observed) -> Iterator[Finding]:
    """Each leak is a finding in every order of the tests, so `strict` is never flaky. One that no test met is minor."""
    for leaked in sorted(observed.leaked_patches, key=lambda each: each.used is None):
        then = f", which {leaked.met_in} then runs on" if leaked.used else ", for whichever test runs next"
        yield Finding(
            RULE.name,
            Severity.WARNING,
            leaked.owner,
            leaked.name,
            f"{leaked.left_by} leaves a double at {leaked.owner}.{leaked.name}{then}",
            leaked.patch,
            leaked.function,
            definition=leaked.used and Evidence(leaked.used, "production met the double here"),
            hint=Hint("undo it when the test ends, with monkeypatch, a with block or addCleanup"),
            is_in_test=True,
            is_minor=leaked.used is None,
        )


RULE = Rule(
    "leaked-patch",
    "A double outlives its test, and production meets it in a later one.",
    reviews=(Review(Observed, _findings),),
)
