"""Production passes arguments that do not bind to the real signature."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.binding.use import Use
from mockfidelity.rules.rule import Rule, Violation


def _used(use: Use) -> Iterator[Violation]:
    if use.acceptance and use.acceptance.problem:
        yield Violation(use.called, use.acceptance.problem, "TypeError", culprit=use.acceptance.culprit)
    elif use.misfit and use.misfit.problem:
        misfit = use.misfit
        yield Violation(use.called, misfit.problem, "ParamValidationError", misfit.certainty, misfit.argument)


RULE = Rule("bad-call", "Production passes arguments that do not fit the real signature.", on_use=_used)
