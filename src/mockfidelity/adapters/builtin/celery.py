"""Celery's tasks, which take what their functions take, and the results and signatures that they give."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace

from mockfidelity import adapters as a

_TASK = "celery.app.task.Task"
_APP = "celery.app.base.Celery"
_RESULT = "celery.result.AsyncResult"
_SIGNATURE = "celery.canvas.Signature"
_DECORATORS = (f"{_APP}.task", "celery.app.shared_task")
_APP_CLASSES = {"AsyncResult": _RESULT, "GroupResult": "celery.result.GroupResult"}
_RESULTS = {f"{_TASK}.{name}": _RESULT for name in ("delay", "apply_async", "AsyncResult")}
_RESULTS |= {f"{_TASK}.{name}": _SIGNATURE for name in ("s", "si", "signature")}
_RESULTS |= {f"{_TASK}.apply": "celery.result.EagerResult", f"{_APP}.send_task": _RESULT}
_SENDERS = ("delay", "delay_on_commit", "s", "si", "apply_async", "apply_async_on_commit", "apply")
_ANNOTATIONS = ("task_annotations", "CELERY_TASK_ANNOTATIONS", "CELERY_ANNOTATIONS")
_OWN_BASE = a.Unknown("the application chooses its own base for tasks", code=a.Reason.DYNAMIC)


@dataclass(frozen=True)
class _Task:
    """`options` are the keywords of its decorator, each of which becomes an attribute."""

    function: a.Function
    options: frozenset[str]
    is_bound: bool


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Real | a.Lookup | a.Signature | None:
    match question:
        case a.DecoratorQuestion(decorator=decorator) if decorator.path in _DECORATORS:
            return _task(api, decorator, question.function)
        case a.ParameterQuestion():
            return _own_task(api, question)
        case a.MemberQuestion(holder=a.Instance() as holder, name=name) if _task_of(holder):
            return _member(api, holder, name)
        case a.MemberQuestion(holder=holder, name=name) if name in _APP_CLASSES and a.is_of(holder, _APP):
            found, made = question.default(), a.ClassObject(api.instance(_APP_CLASSES[name]))
            return replace(found, value=a.known(made)) if isinstance(found, a.Member) else found
        case a.ResultQuestion(path=path) if path in _RESULTS:
            return api.instance(_RESULTS[path])
        case a.ResultQuestion(callee=a.Instance() as holder) if _task_of(holder) and _is_plain(api, holder, "__call__"):
            return api.result(_run(holder), question.arguments)
        case a.CallQuestion(callee=a.Instance() as holder) if _task_of(holder) and _is_plain(api, holder, "__call__"):
            return _signature(api, holder)
        case a.CallQuestion(callee=a.Function(receiver=a.Instance() as holder), path=path) if _task_of(holder):
            method = path.rpartition(".")[2]
            is_sent = method in _SENDERS and path.startswith("celery.") and _is_checked(api, holder)
            return _sent(api, holder, method, question) if is_sent else None
    return None


def _task_of(holder: a.Instance) -> _Task | None:
    task: _Task | None = holder.setting("celery_task") if holder.settings else None
    return task


def _task(api: a.Api, decorator: a.Expression, function: a.Function) -> a.Real:
    options = decorator.options
    if options.keys() & {"**", "filter"} or options.get("bind") is ...:
        return a.Unknown("the options of that task are computed", code=a.Reason.NOT_FOLLOWED)
    task = _Task(function, frozenset(options), bool(options.get("bind")))

    def made_from(base: a.Real) -> a.Real:
        if isinstance(base, a.ClassObject) and isinstance(base.of, a.Instance) and a.is_of(base.of, _TASK):
            return replace(base.of, exact=True).with_settings(celery_task=task)
        return _OWN_BASE

    base = decorator.argument("base")
    return a.union(map(made_from, a.arms(base.real() if base else _default_bases(api))))


def _default_bases(api: a.Api) -> a.Real:
    chosen = [*a.mentions(api, "task_cls"), *a.assignments(api, "Task")]
    bases = [each.assigned.real() for each in chosen if each.assigned]
    # Under Django, Celery uses a subclass that can also wait for the transaction to commit.
    for_django = api.resolve("celery.contrib.django.task.DjangoTask")
    has_django = isinstance(for_django, a.ClassObject) and a.mentions(api, "DJANGO_SETTINGS_MODULE")
    may_have_django = has_django or any(a.mentions(api, name) for name in _SENDERS if name.endswith("_on_commit"))
    return a.union(bases or [for_django if may_have_django else api.resolve(_TASK)])


def _own_task(api: a.Api, question: a.ParameterQuestion) -> a.Real | None:
    """With `bind=True`, the function's first parameter is the task."""
    function = a.FunctionView.of(api, question.function)
    binding = (each for each in function.decorators[-1:] if each.options.get("bind") is True)
    decorator = next((each for each in binding if each.path in _DECORATORS), None)
    is_first = decorator and question.name == next(iter(function.parameters))
    return _task(api, decorator, question.function) if decorator and is_first else None


def _run(holder: a.Instance) -> a.Function:
    task = _task_of(holder)
    assert task
    return replace(task.function, receiver=holder) if task.is_bound else task.function


def _member(api: a.Api, holder: a.Instance, name: str) -> a.Lookup:
    task, found = _task_of(holder), a.declared(api, holder, name, ("celery.",))
    assert task
    if name == "run":
        return a.Member(holder, name, a.MemberKind.METHOD, a.known(_run(holder)), task.function.scope)
    # A task is reached through a proxy, and is given more private names as it is made.
    if name in task.options or (name[0] == "_" and isinstance(found, a.Absent)):
        return a.Unknown(f"the task's decorator may set {name}", code=a.Reason.DYNAMIC)
    if isinstance(found, a.Absent) and any(a.mentions(api, word) for word in _ANNOTATIONS):
        return a.Unknown("the application's settings add attributes to tasks", code=a.Reason.SET_ELSEWHERE)
    return found


def _is_plain(api: a.Api, holder: a.Instance, *names: str) -> bool:
    """Tell whether the task's base leaves these members as Celery has them."""
    own = (
        each for each in a.ClassView.of(api, holder.cls).lineage if not each.path.startswith(("celery.", "builtins."))
    )
    return not any(each.defines(name) for each in own for name in names)


def _is_checked(api: a.Api, holder: a.Instance) -> bool:
    """Celery checks arguments as it sends them. Whoever turns that off may have something else supply them."""
    task = _task_of(holder)
    is_on = task is not None and "typing" not in task.options and not a.mentions(api, "strict_typing")
    return is_on and _is_plain(api, holder, "apply_async", "apply", "signature", "typing")


def _signature(api: a.Api, holder: a.Instance) -> a.Signature:
    """Arguments travel as JSON, so the function's annotations say nothing about what may be sent."""
    written = a.signatures_of(api, _run(holder))[0]
    return replace(written, parameters=tuple(a.Parameter(p.name, p.passing, p.required) for p in written.parameters))


def _sent(api: a.Api, holder: a.Instance, method: str, question: a.CallQuestion) -> a.Signature | None:
    signature = _signature(api, holder)
    if method in ("s", "si"):
        # A chain, or a later call, may supply the rest.
        return replace(signature, parameters=tuple(replace(p, required=False) for p in signature.parameters))
    if method.startswith("delay"):
        return signature
    sequence = a.union([api.builtin("list"), api.builtin("tuple"), api.none])
    given = question.arguments.find("args", 0)
    if given and any(a.is_of(arm, "builtins.int", "builtins.str", "builtins.dict") for arm in a.arms(given.real())):
        return _apply_async(signature, sequence, a.ANY)
    keywords = question.arguments.find("kwargs", 1)
    # A dict that production only passes on may hold whatever a test put in it.
    if not keywords or not isinstance(keywords.node, ast.Dict) or None in keywords.node.keys:
        return None
    if any(parameter.passing is a.Passing.KEYWORDS for parameter in signature.parameters):
        return None
    fields = {parameter.name: a.Field(a.known(a.ANY)) for parameter in signature.parameters}
    record = a.Record(_run(holder).path, a.Proof.MODEL, lambda: fields)
    return _apply_async(signature, a.ANY, record)


def _apply_async(task: a.Signature, args: a.Real, kwargs: a.Real) -> a.Signature:
    taken = (a.Parameter("args", accepts=a.known(args)), a.Parameter("kwargs", accepts=a.known(kwargs)))
    rest = (a.Parameter("rest", a.Passing.REST), a.Parameter("options", a.Passing.KEYWORDS))
    return a.Signature((*taken, *rest), task.returns, enforced=True)
