"""FastAPI, where a parameter is what its provider returns or yields, and never the marker that is its default."""

from __future__ import annotations

from mockfidelity import adapters as a

_MARKERS = ("fastapi.param_functions.", "fastapi.params.")
_DEPENDS = tuple(module + name for module in _MARKERS for name in ("Depends", "Security"))
_FILLED = a.Unknown("FastAPI fills in that parameter", injected=True, code=a.Reason.UNBOUND)
_GENERATORS = tuple(
    f"typing.{prefix}{name}" for prefix in ("", "Async") for name in ("Generator", "Iterator", "Iterable")
)


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Real | None:
    match question:
        case a.ResultQuestion(path=path) if path in _DEPENDS:
            provider = question.arguments.find("dependency", 0)
            return _provided(api, provider.real()) if provider else _FILLED
        case a.ResultQuestion(path=path) if path.startswith(_MARKERS):
            return _FILLED
        case a.ParameterQuestion(function=function, name=name):
            return _given(question, a.FunctionView.of(api, function).parameters[name])
    return None


def _given(question: a.ParameterQuestion, parameter: a.Declaration) -> a.Real | None:
    default = parameter.value and parameter.value.followed
    markers = [*(parameter.annotation.metadata if parameter.annotation else ()), *filter(None, [default])]
    marker = next((each for each in reversed(markers) if each.is_call and each.path in _DEPENDS), None)
    if marker is None:
        return None
    provided, written = marker.real(), question.default()
    if not a.solid(provided):
        return written
    return a.union([provided, *(arm for arm in a.arms(written) if not _is_outdone(arm, provided))])


def _is_outdone(written: a.Real, provided: a.Real) -> bool:
    """Tell whether the provider shows all that an annotation says, and more: a subclass, or how a client is set up."""
    if not isinstance(written, a.Instance):
        return written == a.ANY
    found = (arm for arm in a.arms(provided) if isinstance(arm, a.Instance) and written.cls in arm.cls.mro)
    return not written.args and any(arm.settings or arm.cls is not written.cls for arm in found)


def _provided(api: a.Api, provider: a.Real) -> a.Real:
    """An application may wire itself up through `dependency_overrides`, as its tests do."""
    providers = [provider]
    for mention in a.mentions(api, "dependency_overrides"):
        entry = mention.parent
        if entry.head == mention and entry.items:
            replacement = entry.assigned
            providers += [replacement.real()] if replacement and entry.items[0].real() == provider else []
        elif entry.name not in ("clear", "pop"):
            providers.append(a.Unknown("production overrides providers", code=a.Reason.SET_ELSEWHERE))
    return a.each(a.union(providers), lambda each: _called(api, each))


def _called(api: a.Api, provider: a.Real) -> a.Real:
    function = provider.callee if isinstance(provider, a.Partial) else provider
    if isinstance(function, a.Instance):
        function = api.attribute(function, "__call__")
    is_generator = isinstance(function, a.Function) and a.FunctionView.of(api, function).is_generator

    def unwrapped(result: a.Real) -> a.Real:
        if isinstance(result, a.Instance) and result.cls.path == "typing.Coroutine":
            return result.args[-1] if result.args else a.ANY
        if isinstance(result, a.Instance) and is_generator and result.cls.path in _GENERATORS:
            return result.args[0] if result.args else a.ANY
        # FastAPI's versions differ on a provider that is already a context manager.
        return _FILLED if isinstance(result, a.Instance) and result.cls.path.startswith("contextlib.") else result

    return a.each(api.result(provider, a.Arguments()), unwrapped)
