"""Rules about a call's arguments."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.reals import Function, Member, Passing, Real
from mockfidelity.binding.use import Strength, Use
from mockfidelity.core.findings import Rule, Severity
from mockfidelity.inference.naming import describe
from mockfidelity.inference.signatures import written
from mockfidelity.rules.rule import Violation


def _called(use: Use) -> Member | Real:
    return use.found if isinstance(use.found, Member) else use.real


def bad_call(use: Use) -> Iterator[Violation]:
    """Production passes arguments that do not bind to the real signature."""
    if use.acceptance and use.acceptance.problem:
        yield Violation(
            Rule.BAD_CALL, _called(use), use.acceptance.problem, "TypeError", culprit=use.acceptance.culprit
        )
    elif use.misfit and use.misfit.problem:
        yield Violation(
            Rule.BAD_CALL, _called(use), use.misfit.problem, "ParamValidationError", culprit=use.misfit.argument
        )


def wrong_argument_type(use: Use) -> Iterator[Violation]:
    """Production passes a value that the real does not accept."""
    misfit = use.misfit
    # A value that production only passed on may be a test's placeholder, or garbage meant to reach an error path.
    if misfit and misfit.is_own and misfit.strength is not Strength.HARMLESS:
        text = f"takes {describe(misfit.wanted)} for {misfit.where!r}, but is given {describe(misfit.given)}"
        severity = Severity.WARNING if misfit.strength is Strength.SIMILAR else Severity.ERROR
        yield Violation(Rule.WRONG_ARGUMENT_TYPE, _called(use), text, "TypeError", severity, misfit.argument)


def signature_drift(use: Use) -> Iterator[Violation]:
    """The double's own signature accepts calls that the real refuses."""
    taken, signature = use.sighting.parameters, use.acceptance and use.acceptance.signature
    if taken is None or not signature or (signature.scope is None and not signature.enforced):
        return
    overloads = use.callee.overloads if isinstance(use.callee, Function) else ()
    every = [*signature.parameters, *(parameter for scope in overloads for parameter in written(scope))]
    real = [p.passing.value if p.passing.is_variadic else p.name for p in every]
    renamable = sum(parameter.passing is Passing.POSITIONAL for parameter in signature.parameters)
    extra = [name for i, name in enumerate(taken) if name not in real and (name[0] == "*" or i >= renamable)]
    extra = [{"*": "*args", "**": "**kwargs"}.get(name, name) for name in extra if name == "*" or "**" not in real]
    if extra:
        text = f"does not take {', '.join(extra)}, which the double does"
        yield Violation(Rule.SIGNATURE_DRIFT, _called(use), text, severity=Severity.WARNING)
