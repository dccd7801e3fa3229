"""Production passes a value that the real does not accept."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.describe import describe
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Certainty
from mockfidelity.rules.rule import Rule, Violation


def _used(use: Use) -> Iterator[Violation]:
    misfit = use.misfit
    # A value that production only passed on may be a test's placeholder, or garbage meant to reach an error path.
    if misfit and misfit.is_own and misfit.certainty is not Certainty.UNKNOWN:
        text = f"takes {describe(misfit.wanted)} for {misfit.where!r}, but is given {describe(misfit.given)}"
        yield Violation(use.called, text, "TypeError", misfit.certainty, misfit.argument)


RULE = Rule("wrong-argument-type", "Production passes a value that the real does not accept.", on_use=_used)
