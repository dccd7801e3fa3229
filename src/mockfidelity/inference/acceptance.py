"""Whether a real accepts a call."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field, replace

from mockfidelity.api.reals import (
    Absent,
    Argument,
    Arguments,
    ClassObject,
    Data,
    Frame,
    Function,
    Instance,
    Member,
    Parameter,
    Partial,
    Passing,
    Real,
    Record,
    Routine,
    Signature,
    Unknown,
    arms,
    is_placeholder,
)
from mockfidelity.api.scopes import Reach, Scope, Source, dotted
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import calls, keywords, protocols, signatures, symbols
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import CallQuestion, ConstructorQuestion

_MAX_FORWARDS = 6


@dataclass
class Acceptance:
    """The answer to one call.

    `problem` is why the real refuses it, and `doubt` why we cannot tell. `refuser` is the function whose signature
    refuses, which `**kwargs` may have led to. `options` pairs arguments with parameters, once for each overload.
    """

    signature: Signature | None = None
    problem: str = ""
    culprit: Argument | None = None
    doubt: str = ""
    refuser: Function | None = None
    is_callable: bool = True
    options: list[list[tuple[Argument, Parameter]]] = field(default_factory=list)
    doubt_code: Reason = Reason.OTHER
    is_unknown_keyword: bool = False

    @property
    def badness(self) -> tuple[bool, bool, bool]:
        """Order the answers of several possible callees, with the most accepting first."""
        return not self.is_callable, bool(self.problem), bool(self.doubt)


def accepts(api: Api, callee: Real, arguments: Arguments) -> Acceptance:
    described: Signature | Unknown | None = api.ask(CallQuestion(symbols.path_of(callee), callee, arguments))
    if isinstance(described, Signature):
        return _signature(described, arguments)
    callee = described or callee
    match callee:
        case Function():
            return _function(api, callee, arguments)
        case Routine():
            answer = _signature(callee.signature, arguments)
            # A Callable annotation is the least that the function accepts.
            is_bound_only = answer.problem and callee.signature.scope is None and not callee.signature.enforced
            unsure = Acceptance(
                callee.signature, doubt="only its annotation is known", doubt_code=Reason.ANNOTATION_ONLY
            )
            return unsure if is_bound_only else answer
        case Partial():
            return _every(api, callee.callee, calls.joined(callee, arguments))
        case ClassObject(of=Instance() as instance):
            return _constructor(api, instance, arguments)
        case Instance():
            found = api.member(callee, "__call__")
            if isinstance(found, Absent) or (isinstance(found, Member) and protocols.is_disabled(found)):
                return Acceptance(is_callable=False)
            return _every(api, found.value() if isinstance(found, Member) else found, arguments)
        case Record() | Data():
            return Acceptance(is_callable=False)
        case Unknown():
            return Acceptance(doubt=callee.reason, doubt_code=callee.code)
    return Acceptance(doubt="what it accepts cannot be read", doubt_code=Reason.UNREADABLE)


def _every(api: Api, callee: Real, arguments: Arguments) -> Acceptance:
    answers = [accepts(api, arm, arguments) for arm in arms(callee) if not is_placeholder(arm)]
    unset = Acceptance(doubt="it is never set", doubt_code=Reason.UNBOUND)
    return min(answers, key=lambda a: (bool(a.problem), bool(a.doubt)), default=unset)


def _signature(signature: Signature, arguments: Arguments) -> Acceptance:
    bound = signatures.bind(signature.parameters, arguments)
    return Acceptance(
        signature, bound.problem, bound.culprit, options=[bound.pairs], is_unknown_keyword=bound.is_unknown_keyword
    )


def _function(api: Api, function: Function, arguments: Arguments) -> Acceptance:
    overloads = [_signature(signature, arguments) for signature in signatures.signatures_of(api, function)]
    if function.overloads and function.scope not in function.overloads:
        # The overloads advise a type checker, but only the implementation can refuse.
        answer = _signature(signatures.signature(api, function, function.scope), arguments)
    else:
        answer = min(overloads, key=lambda each: (bool(each.problem), -len(each.options[0])))
    if answer.problem:
        answer.refuser = function
        return answer
    if passed_on := _passed_on(api, answer, arguments):
        return passed_on
    for argument, parameter in answer.options[0]:
        if parameter.passing is Passing.KEYWORDS and argument.name:
            is_listed = any(p.name == argument.name for each in overloads for _, p in each.options[0])
            found = True if is_listed else _takes_keyword(api, function, argument.name, _MAX_FORWARDS)
            if isinstance(found, Function):
                problem = f"has no parameter {argument.name!r}"
                return replace(answer, problem=problem, culprit=argument, refuser=found, is_unknown_keyword=True)
            if found is None:
                answer.doubt = f"{function.scope.qualname} takes {argument.name!r} through **{parameter.name}"
                answer.doubt_code = Reason.NOT_FOLLOWED
    answer.options = [each.options[0] for each in overloads if not each.problem] or answer.options
    return answer


def _passed_on(api: Api, answer: Acceptance, arguments: Arguments) -> Acceptance | None:
    """Check a call such as `to_thread(f, *args, **kwargs)`, whose ParamSpec says that it goes to `f`."""
    last = answer.signature.parameters[-1:] if answer.signature else ()
    written = dotted(last[0].annotation) if last and last[0].annotation else ""
    pairs = answer.options[0]
    takers = (a for a, p in pairs if _is_callable_of(p.annotation, written.removesuffix(".kwargs")))
    target = next(takers, None) if written.endswith(".kwargs") else None
    if target is None or target.node is None:
        return None
    rest = tuple(argument for argument, parameter in pairs if parameter.passing.is_variadic)
    inner = _every(api, target.real(), replace(arguments, given=rest))
    if inner.problem:
        inner.problem = f"passes its arguments to {ast.unparse(target.node)}, which {inner.problem}"
    return replace(inner, is_callable=True)


def _is_callable_of(annotation: ast.expr | None, parameters: str) -> bool:
    """Tell whether an annotation holds something like `Callable[P, T]`, where `parameters` is "P"."""
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        annotation = symbols.parsed(annotation.value)
    subscripts = (node.slice for node in ast.walk(annotation or ast.Pass()) if isinstance(node, ast.Subscript))
    return any(isinstance(s, ast.Tuple) and [*map(dotted, s.elts[:1])] == [parameters] for s in subscripts)


def constructor(api: Api, instance: Instance) -> Function | Signature | Unknown:
    """Return what receives the arguments when a class is called."""
    answer: Signature | Unknown | None = api.ask(ConstructorQuestion(instance))
    if answer is not None:
        return answer
    cls = instance.cls
    if cls.is_typed_dict or cls.derives_from("enum.Enum"):
        return Unknown(f"the constructor of {cls.name} is generated", code=Reason.DYNAMIC)
    if (reason := cls.reshaped_by()) and (cls.module.is_project or not cls.own("__init__")):
        return Unknown(reason, code=Reason.DYNAMIC)
    owner = next(ancestor for ancestor in cls.mro if ancestor.own("__init__") or ancestor.own("__new__"))
    with api.aside():
        found = api.attribute(replace(instance, exact=True), "__init__" if owner.own("__init__") else "__new__")
    if isinstance(found, Function) and found.receiver is None and not owner.own("__init__"):
        return replace(found, receiver=ClassObject(instance))
    return (
        found
        if isinstance(found, Function | Unknown)
        else Unknown(f"the constructor of {cls.name} cannot be read", code=Reason.UNREADABLE)
    )


def receiver(api: Api, callee: Real) -> Real | Signature:
    """Return what a call's arguments go to: a class's constructor, or else the callee itself."""
    if isinstance(callee, ClassObject) and isinstance(callee.of, Instance):
        return constructor(api, callee.of)
    return callee


def _constructor(api: Api, instance: Instance, arguments: Arguments) -> Acceptance:
    found = constructor(api, instance)
    answer = _signature(found, arguments) if isinstance(found, Signature) else accepts(api, found, arguments)
    if answer.problem and not instance.exact:
        return Acceptance(
            doubt=f"a subclass of {instance.cls.name} may take other arguments", doubt_code=Reason.OPEN_TYPE
        )
    return answer


def _takes_keyword(api: Api, function: Function, name: str, depth: int) -> Function | bool | None:
    """Follow `**kwargs`. Return True if the keyword is used, the function that refuses it, or None if unsure."""
    scope = function.scope
    parameters = [p for each in (scope, *function.overloads) for p in signatures.written(each)]
    if any(p.name == name and p.passing in (Passing.EITHER, Passing.KEYWORD) for p in parameters):
        return True
    rest = next((p for p in signatures.written(scope) if p.passing is Passing.KEYWORDS), None)
    if function.takes_more_keywords:
        return None
    if rest is None:
        return None if any(p.passing is Passing.KEYWORDS for p in parameters) else function
    if rest.annotation and "Unpack" in symbols.forms(api, rest.annotation, Frame(scope)):
        listed = api.annotation(rest.annotation, Frame(scope))
        if isinstance(listed, Record) and name in listed.fields():
            return True
    if not scope.statements and (running := _at_run_time(scope)):
        return _takes_keyword(api, replace(function, scope=running, overloads=()), name, depth)
    if scope.module.is_stub or depth == 0 or not scope.statements or scope.only_raises:
        return None
    if (spelt := keywords.checked_against(scope, rest.name)) is not None:
        return name in spelt or function
    forwards, keys, is_understood = keywords.uses_of(scope, rest.name)
    if name in keys or (is_understood and not forwards):
        return True
    frame = Frame(scope, function.receiver, outer=function.closure)
    with api.aside():
        targets = [arm for call in forwards for arm in arms(api.infer(call.func, frame)) if not is_placeholder(arm)]
    answers = [_forwarded(api, target, name, depth - 1) for target in targets]
    if True in answers:
        return True
    return answers[0] if is_understood and answers and None not in answers else None


def _forwarded(api: Api, target: Real, name: str, depth: int) -> Function | bool | None:
    found: object = target
    is_open = False
    if isinstance(target, ClassObject) and isinstance(target.of, Instance):
        found, is_open = constructor(api, target.of), not target.of.exact
    if isinstance(found, Signature):
        return True if any(parameter.name == name for parameter in found.parameters) else None
    if not isinstance(found, Function) or found.path == "builtins.object.__init__":
        return None
    answer = _takes_keyword(api, found, name, depth)
    # A class that the caller chooses may be a subclass with keywords of its own.
    return None if is_open and isinstance(answer, Function) else answer


def _at_run_time(scope: Scope) -> Scope | None:
    """Return the `def` that really runs, where another stands under `if TYPE_CHECKING`."""
    definitions = scope.parent.index.definitions(scope.name) if scope.parent else []
    running = (each for each in definitions if each.reach is Reach.UNTYPED and each.source is Source.DEF)
    return next((each.scope.child(each.node) for each in running if each.node is not scope.node), None)
