"""A callable's parameters, and how a call's arguments bind to them."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from functools import cache, partial

import griffe

from mockfidelity.api.reals import (
    ANY,
    Argument,
    Arguments,
    Frame,
    Function,
    Instance,
    Parameter,
    Passing,
    Real,
    Routine,
    Signature,
    arms,
)
from mockfidelity.api.scopes import Scope
from mockfidelity.inference.classes import specialised
from mockfidelity.inference.engine import Api

_PASSING = {
    griffe.ParameterKind.positional_only: Passing.POSITIONAL,
    griffe.ParameterKind.positional_or_keyword: Passing.EITHER,
    griffe.ParameterKind.var_positional: Passing.REST,
    griffe.ParameterKind.keyword_only: Passing.KEYWORD,
    griffe.ParameterKind.var_keyword: Passing.KEYWORDS,
}


@dataclass
class Bound:
    """How arguments met parameters. `problem` says why they did not, and `culprit` is the argument at fault."""

    pairs: list[tuple[Argument, Parameter]] = field(default_factory=list)
    problem: str = ""
    culprit: Argument | None = None
    is_unknown_keyword: bool = False

    def argument_for(self, name: str) -> Argument | None:
        """Return the argument for a parameter, or for a keyword that goes into `**kwargs`."""
        for argument, parameter in self.pairs:
            if name == (argument.name if parameter.passing is Passing.KEYWORDS else parameter.name):
                return argument
        return None


@cache
def written(scope: Scope) -> tuple[Parameter, ...]:
    """Return a `def`'s parameters, without their types."""
    return parameters_of(scope.node.args)


def parameters_of(arguments: ast.arguments) -> tuple[Parameter, ...]:
    parameters = []
    # This gives each annotation and default as its node, where `Scope.declared` has only griffe's own expressions.
    for name, annotation, kind, given in griffe.get_parameters(arguments):
        passing, default = _PASSING[kind], given if isinstance(given, ast.expr) else None
        written_type = annotation if isinstance(annotation, ast.expr) else None
        parameters.append(Parameter(name, passing, given is None, annotation=written_type, default=default))
    return tuple(parameters)


def without_receiver(parameters: tuple[Parameter, ...]) -> tuple[Parameter, ...]:
    return (
        parameters[1:] if parameters and parameters[0].passing in (Passing.POSITIONAL, Passing.EITHER) else parameters
    )


def default_of(scope: Scope, argument: ast.arg) -> ast.expr | None:
    return next(parameter.default for parameter in written(scope) if parameter.name == argument.arg)


def given_for(frame: Frame, name: str) -> Argument | None:
    """Return the argument that the call which entered a frame gave for a parameter."""
    if frame.arguments is None:
        return None
    parameters = written(frame.scope)
    return bind(without_receiver(parameters) if frame.receiver else parameters, frame.arguments).argument_for(name)


def signature(api: Api, function: Function, scope: Scope) -> Signature:
    """Return the declared signature of a function, or of one of its overloads."""
    owner = api.class_at(scope.parent) if scope.parent and scope.parent.is_class else None

    def read(node: ast.expr | None) -> Real:
        return specialised(api.annotation(node, Frame(scope)), function.receiver, owner) if node else ANY

    parameters = without_receiver(written(scope)) if function.receiver else written(scope)
    if function.takes_more_keywords and not any(p.passing is Passing.KEYWORDS for p in parameters):
        parameters += (Parameter("keywords", Passing.KEYWORDS),)
    typed = tuple(
        Parameter(p.name, p.passing, p.required, partial(read, p.annotation), p.annotation, p.default)
        for p in parameters
    )
    return Signature(typed, partial(read, scope.node.returns), scope)


def signatures_of(api: Api, callee: Real) -> list[Signature]:
    """Return a callable's overloads, or its one signature."""
    match callee:
        case Function():
            return [signature(api, callee, scope) for scope in callee.overloads or (callee.scope,)]
        case Routine():
            return [callee.signature]
        case Instance():
            methods = (arm for arm in arms(api.attribute(callee, "__call__")) if isinstance(arm, Function))
            return [found for method in methods for found in signatures_of(api, method)]
    return []


def bind(parameters: tuple[Parameter, ...], arguments: Arguments) -> Bound:
    bound = Bound()

    def refuse(problem: str, culprit: Argument | None = None, is_unknown_keyword: bool = False) -> None:
        if not bound.problem:
            bound.problem, bound.culprit, bound.is_unknown_keyword = problem, culprit, is_unknown_keyword

    leading = [p for p in parameters if p.passing in (Passing.POSITIONAL, Passing.EITHER)]
    by_keyword = {p.name: p for p in parameters if p.passing in (Passing.EITHER, Passing.KEYWORD)}
    rest = next((p for p in parameters if p.passing is Passing.REST), None)
    keywords = next((p for p in parameters if p.passing is Passing.KEYWORDS), None)
    positional = arguments.positional
    for i, argument in enumerate(positional):
        if parameter := leading[i] if i < len(leading) else rest:
            bound.pairs.append((argument, parameter))
        else:
            count = f"{len(leading)} positional argument{'s' * (len(leading) != 1)}"
            refuse(f"takes {'at most ' * bool(leading)}{count}, but is given {len(positional)}", argument)
    filled = {parameter.name for parameter in leading[: len(positional)]}
    for argument in arguments.given:
        if argument.name is None:
            continue
        parameter = by_keyword.get(argument.name, keywords)
        if parameter is None:
            is_positional = any(p.name == argument.name for p in leading)
            refuse(
                f"takes {argument.name!r} only by position" if is_positional else f"has no parameter {argument.name!r}",
                argument,
                is_unknown_keyword=not is_positional,
            )
        elif parameter.name in filled:
            refuse(f"is given {argument.name!r} twice", argument)
        else:
            bound.pairs.append((argument, parameter))
    filled |= {parameter.name for _, parameter in bound.pairs}
    for parameter in parameters:
        may_come = (arguments.more_positional and parameter in leading) or (
            arguments.more_keywords and parameter.name in by_keyword
        )
        if parameter.required and parameter.name not in filled and not may_come:
            refuse(f"requires {parameter.name!r}")
    return bound
