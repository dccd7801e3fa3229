"""A double outlives the test that put it in place, and production meets it in a later test."""

from __future__ import annotations

from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.core.places import Evidence
from mockfidelity.core.sightings import LeakedPatch
from mockfidelity.rules.rule import Rule

RULE = Rule("leaked-patch", "A double outlives its test, and production meets it in a later one.")


def check(leaked: LeakedPatch) -> Finding:
    return Finding(
        RULE.name,
        Severity.WARNING,
        leaked.owner,
        leaked.name,
        f"{leaked.left_by} leaves a double at {leaked.owner}.{leaked.name}, which {leaked.met_in} then runs on",
        leaked.patch,
        leaked.function,
        definition=Evidence(leaked.used, "production met the double here"),
        hint=Hint("undo it when the test ends, with monkeypatch, a with block or addCleanup"),
        is_in_test=True,
    )
