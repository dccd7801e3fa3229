"""Parameters that a framework fills in: Typer's and Click's, and any whose default is only a marker."""

from __future__ import annotations

import sys

from mockfidelity import adapters as a

_MARKERS = ("typer.params.Option", "typer.params.Argument")
_FILLED = a.Unknown("a framework fills in that parameter", injected=True, code=a.Reason.UNBOUND)


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Real | None:
    match question:
        case a.ResultQuestion(path=path) if path in _MARKERS:
            return _FILLED
        case a.ParameterQuestion():
            return _given(api, question, a.FunctionView.of(api, question.function))
    return None


def _given(api: a.Api, question: a.ParameterQuestion, function: a.FunctionView) -> a.Real | None:
    parameters = function.parameters
    parameter = parameters[question.name]
    if parameter.value and _is_marker(parameter.value, function):
        marker = {arm.cls for arm in a.arms(parameter.value.real()) if isinstance(arm, a.Instance)}
        others = (arm for arm in a.arms(question.default()) if not isinstance(arm, a.Instance) or arm.cls not in marker)
        return a.union([*others, _FILLED])
    is_first = question.name == next(iter(parameters)) and not function.owner and not parameter.annotation
    if is_first and [each.path for each in function.decorators[-1:]] == ["click.decorators.pass_context"]:
        return api.instance("click.core.Context")
    return None


def _is_marker(default: a.Expression, function: a.FunctionView) -> bool:
    """Tell whether a default, such as `Option(...)` or `Provide[...]`, only tells a framework what to pass."""
    if default.head == default:
        return False
    maker, package = default.head.real(), default.path.partition(".")[0]
    # FastAPI's markers already stand for what it passes.
    if package in ("", "fastapi") or package in sys.stdlib_module_names:
        return False
    # A marker's maker says that it returns `Any`, so that it passes for whatever the parameter is annotated as.
    if isinstance(maker, a.Function) and not a.FunctionView.of(function.api, maker).is_project:
        written = a.FunctionView.of(function.api, maker).returns
        if written and written.path == "typing.Any":
            return True
    is_own = package == function.path.partition(".")[0]
    return not is_own and any(each.path.partition(".")[0] == package for each in function.decorators)
