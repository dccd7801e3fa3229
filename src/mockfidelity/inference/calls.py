"""What a call returns."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from mockfidelity.api.reals import (
    ANY,
    ANY_ARGUMENTS,
    CYCLE,
    NEVER,
    UNKNOWN_ARGUMENTS,
    Arguments,
    ClassObject,
    Form,
    Frame,
    Function,
    Instance,
    Parameter,
    Partial,
    Passing,
    Real,
    Record,
    Routine,
    Signature,
    Unknown,
    Variable,
    Wrapping,
    arms,
    doubts,
    is_none,
    is_of,
    is_settled,
    known,
    solid,
    substitute,
    union,
    variables,
)
from mockfidelity.api.scopes import Scope, dotted, last_name
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Op
from mockfidelity.inference import docstrings, names, protocols, signatures, symbols
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import fits, solve
from mockfidelity.inference.questions import ResultQuestion

MAX_NESTED_CALLS = 2


def joined(callee: Partial, arguments: Arguments) -> Arguments:
    """Return the arguments that a `functools.partial` passes on."""
    first = callee.arguments
    kept = [a for a in first.given if a.name is None or arguments.find(a.name) is None]
    later = [a for a in arguments.given if a.name or not first.more_positional]
    return Arguments(
        (*kept, *later),
        first.more_positional or arguments.more_positional,
        first.more_keywords or arguments.more_keywords,
        arguments.within,
    )


def result(api: Api, callee: Real, arguments: Arguments) -> Real:
    default = partial(_declared_result, api, callee, arguments)
    answer: Real | None = api.ask(ResultQuestion(symbols.path_of(callee), callee, arguments, default))
    return default() if answer is None else answer


def _declared_result(api: Api, callee: Real, arguments: Arguments) -> Real:
    match callee:
        case Function(path="functools.update_wrapper") if wrapper := arguments.find("wrapper", 0):
            # The stubs make a protocol of it, which would hide the def behind a library's own `wraps`.
            return wrapper.real()
        case Function(wrapper=Function() as wrapper):
            return api.result(wrapper, UNKNOWN_ARGUMENTS)
        case Function():
            return _function_result(api, callee, arguments)
        case Routine():
            return _solved(api, callee.signature, arguments, None)
        case Partial():
            return api.result(callee.callee, joined(callee, arguments))
        case ClassObject(of=Instance() as instance):
            return _constructed(api, instance, arguments)
        case ClassObject(of=Record()) | Form():
            return callee.of if isinstance(callee, ClassObject) else callee.meaning
        case Instance():
            with api.aside():
                return api.result(api.attribute(callee, "__call__"), arguments)
    return Unknown("what it calls cannot be read", code=Reason.UNREADABLE)


def _constructed(api: Api, instance: Instance, arguments: Arguments) -> Real:
    cls = instance.cls
    if cls.is_typed_dict:
        return api.builtin("dict", exact=True)
    found = cls.find("__new__")
    if found and found[0].path != "builtins.object":
        # `__new__` may hand out a subclass, as Path does.
        instance = replace(instance, exact=instance.exact and found[0].module.name == "builtins")
        maker = found[0].method("__new__")
        if maker and not maker.module.is_stub and maker.node.returns is None and not _makes_own(maker):
            return Unknown(f"{cls.name}.__new__ chooses what to make", code=Reason.DYNAMIC)
    if instance.args or not cls.parameters:
        return instance
    return _with_type_arguments(api, instance, arguments)


def _with_type_arguments(api: Api, instance: Instance, arguments: Arguments) -> Real:
    """Return an instance of a generic class, with what its constructor's arguments make of the type variables."""
    cls = instance.cls
    # `enumerate`, `zip` and most of `itertools` have only a `__new__`.
    is_new = not any(ancestor.own("__init__") for ancestor in cls.mro[:-1])
    with api.aside():
        found = api.attribute(instance, "__new__" if is_new else "__init__")
    if not isinstance(found, Function):
        return instance
    open_ended = replace(instance, args=cls.parameters)

    def made_by(overload: Scope | None) -> Instance:
        assert overload
        generic = signatures.signature(api, replace(found, receiver=open_ended), overload)
        if not is_new:
            receiver = signatures.written(overload)[0].annotation
            made = api.annotation(receiver, Frame(overload)) if receiver else open_ended
            generic = replace(generic, returns=known(made))
        solved = _solved(api, generic, arguments, None)
        if not isinstance(solved, Instance) or not any(map(solid, solved.args)):
            return instance
        if solved.cls is cls:
            return replace(solved, exact=instance.exact)
        # A `__new__` may make something else, as `reversed` makes the sequence's own iterator.
        return solved if is_new else instance

    options = [made_by(each.scope) for each in matching(api, replace(found, receiver=instance), arguments)]
    # One overload's type arguments say nothing where the call may select another that leaves them open.
    return union(options) if all(option.args for option in options) else instance


def _makes_own(maker: Scope) -> bool:
    """Tell whether a `__new__` has a call such as `super().__new__(cls)`."""
    made = (call.args[0] for call in maker.nodes(ast.Call, "__new__") if last_name(call) == "__new__" and call.args)
    return any(dotted(node) == maker.receiver_name for node in made)


def matching(api: Api, function: Function, arguments: Arguments) -> list[Signature]:
    """Return the overloads that a call may select, up to the first that it surely does."""
    every = signatures.signatures_of(api, function)
    if len(every) == 1:
        return every
    bindings = [(signature, signatures.bind(signature.parameters, arguments)) for signature in every]
    bindings = [(signature, bound) for signature, bound in bindings if not bound.problem]
    # As type checkers do, take `gather(*tasks)` to be for an overload that takes any number of arguments.
    variadic = [(each, bound) for each, bound in bindings if arguments.spread and _takes_any_number(each)]
    bindings = variadic or bindings
    is_whole = not arguments.more_keywords and (bool(variadic) or not arguments.more_positional)
    spellings: dict[int, set[str]] = {}
    for _, bound in bindings:
        for (argument, _), spelling in zip(bound.pairs, _wanted(bound), strict=True):
            spellings.setdefault(id(argument), set()).add(spelling)
    chosen = []
    for signature, bound in bindings:
        # Only the parameters whose types differ between overloads, or are constants, can choose among them.
        telling = [(a, p) for a, p in bound.pairs if len(spellings[id(a)]) > 1 or _is_literal(api, p, signature.scope)]
        answers = [fits(api, a.real(), p.accepts()) for a, p in telling]
        answers.append(_receiver_fits(api, function, signature))
        if False not in answers:
            chosen.append(signature)
            if None not in answers and is_whole:
                # Nothing checks the project's own overloads, and the order of two that both fit may be an accident.
                twins = (each for each, other in bindings if each not in chosen and _wanted(other) == _wanted(bound))
                return [*chosen, *twins] if function.scope.module.is_project else chosen
    return chosen or every


def _wanted(bound: signatures.Bound) -> list[str]:
    """Return how the parameter for each argument is annotated."""
    return [ast.dump(parameter.annotation) if parameter.annotation else "" for _, parameter in bound.pairs]


def _takes_any_number(signature: Signature) -> bool:
    """Tell whether the first parameter is a `*`, so that there is no doubt which one each argument is for."""
    return bool(signature.parameters) and signature.parameters[0].passing is Passing.REST


def _is_literal(api: Api, parameter: Parameter, scope: Scope | None) -> bool:
    return scope is not None and "Literal" in symbols.forms(api, parameter.annotation, Frame(scope))


def _receiver_fits(api: Api, function: Function, signature: Signature) -> bool | None:
    assert signature.scope
    first = signatures.written(signature.scope)[:1]
    is_constructor = signature.scope.name in ("__init__", "__new__")
    if function.receiver is None or not first or first[0].annotation is None or is_constructor:
        return True
    if symbols.bare_form(api, first[0].annotation, Frame(signature.scope)) == "LiteralString":
        return False
    wanted = api.annotation(first[0].annotation, Frame(signature.scope))
    answer = fits(api, function.receiver, wanted)
    # A protocol may differ from its neighbour only in an attribute's value, which `fits` does not compare.
    return None if answer and isinstance(wanted, Instance) and wanted.cls.is_protocol else answer


def _function_result(api: Api, function: Function, arguments: Arguments) -> Real:
    results = [_one_result(api, function, signature, arguments) for signature in matching(api, function, arguments)]
    # The other overloads say nothing about a call that selects this one.
    is_open = len(results) > 1 and any(_is_unknown(real) and not doubts(real) for real in results)
    return union(
        [
            *results,
            *[Unknown(f"its arguments decide what {function.scope.name} returns", code=Reason.AMBIGUOUS)] * is_open,
        ]
    )


def _one_result(api: Api, function: Function, signature: Signature, arguments: Arguments) -> Real:
    scope = signature.scope
    assert scope
    body = function.scope
    flow = partial(_from_body, api, function, arguments)
    if function.receiver and (override := _deferred_to(function)):
        with api.aside():
            real = api.result(api.attribute(function.receiver, override), UNKNOWN_ARGUMENTS)
            if isinstance(body.node, ast.AsyncFunctionDef):
                real = protocols.outcome(api, real, Op.AWAIT)
        if any(isinstance(arm, Unknown) for arm in arms(real)):
            real = Unknown(f"the project's own {override} decides what {body.qualname} returns", code=Reason.OPEN_TYPE)
    elif scope.node.returns is None:
        real = flow()
    else:
        real = _solved(api, signature, arguments, function)
        if not function.overloads:
            real = api.declared(real, flow, scope)
        api.note(scope, scope.node)
    if function.wrapping in (Wrapping.CONTEXT, Wrapping.ASYNC_CONTEXT):
        op = Op.ITERATE if function.wrapping is Wrapping.CONTEXT else Op.ASYNC_ITERATE
        return api.instance(function.wrapping.value, protocols.outcome(api, real, op), exact=True)
    is_stub_generator = scope.module.is_stub and is_of(real, "typing.AsyncGenerator")
    if isinstance(scope.node, ast.AsyncFunctionDef) and not body.is_generator and not is_stub_generator:
        return api.coroutine(real)
    return real


def _deferred_to(function: Function) -> str:
    """Name the project's override whose result a library's method returns, whatever that method declares."""
    scope, receiver = function.scope, function.receiver
    if scope.module.is_project or not isinstance(receiver, Instance) or not receiver.cls.module.is_project:
        return ""
    returned = (node.value.value if isinstance(node.value, ast.Await) else node.value for node in scope.index.returns)
    for callee in (dotted(node.func) for node in returned if isinstance(node, ast.Call)):
        found = receiver.cls.find(callee.removeprefix("self.")) if callee.startswith("self.") else None
        if found and found[0].module.is_project:
            return callee.removeprefix("self.")
    return ""


def _solved(api: Api, signature: Signature, arguments: Arguments, function: Function | None) -> Real:
    declared = signature.returns()
    if isinstance(declared, Routine) or not variables(declared):
        return declared
    found: dict[Variable, Real] = {}
    if function and function.receiver and signature.scope:
        first = signatures.written(signature.scope)[:1]
        if first and first[0].annotation:
            solve(api, api.annotation(first[0].annotation, Frame(signature.scope)), function.receiver, found)
    for argument, parameter in signatures.bind(signature.parameters, arguments).pairs:
        if parameter.annotation and variables(wanted := parameter.accepts()):
            solve(api, wanted, argument.real(), found)
    if arguments.spread and _takes_any_number(signature):
        solve(api, signature.parameters[0].accepts(), arguments.spread(), found)
    return substitute(declared, lambda variable: found.get(variable, ANY))


def _from_body(api: Api, function: Function, arguments: Arguments) -> Real:
    """Read a body once for all calls, and again for this one only if its result depends on its arguments."""
    scope = function.scope
    frame = Frame(scope, function.receiver, ANY_ARGUMENTS, function.closure)
    with api.aside() as provenance:
        real: Real = api.remember(frame, scope.module, partial(_returned, api, frame))
    # A closure reads its maker's arguments only when it is called.
    is_closure = any(isinstance(arm, Function) and arm.closure == frame for arm in arms(real))
    is_deep = len(arguments.entered) >= MAX_NESTED_CALLS or scope in arguments.entered
    may_differ = is_closure or (frame in api.library.reads_arguments and not _is_final(real))
    if real == CYCLE or is_deep or not may_differ:
        api.follow(provenance, scope.module)
        return real
    frame = replace(frame, arguments=arguments)
    specific: Real = api.remember(frame, scope.module, partial(_returned, api, frame))
    return specific


def _is_final(real: Real) -> bool:
    """Tell whether a result is one class, so wholly known that no argument could say more of it."""
    kinds = [arm for arm in arms(real) if not is_none(arm)]
    if not all(isinstance(arm, Instance) and arm.exact and not arm.settings for arm in kinds):
        return False
    is_one_class = len({arm.cls for arm in kinds if isinstance(arm, Instance)}) <= 1
    return is_one_class and all(_is_final(part) for arm in kinds if isinstance(arm, Instance) for part in arm.args)


def _returned(api: Api, frame: Frame) -> Real:
    """Return what a function's body plainly returns or yields, or else what its docstring says."""
    scope = frame.scope
    if scope.module.is_stub:
        return ANY
    if yields := scope.nodes((ast.Yield, ast.YieldFrom), "yield"):
        kind = "AsyncGenerator" if isinstance(scope.node, ast.AsyncFunctionDef) else "Generator"
        return api.builtin(f"typing.{kind}", union(_yielded(api, node, frame) for node in yields), exact=True)
    if _is_left_to_subclasses(scope):
        return docstrings.returned(api, scope) or Unknown(
            f"{scope.qualname} is left to subclasses", injected=True, code=Reason.UNBOUND
        )
    values = [api.infer(node.value, frame) if node.value else api.none for node in scope.index.returns]
    real = names.without_cycles(union(values or [api.none]))
    if _is_plain(real) and any(map(_is_unknown, values)):
        # One branch gives a list, say, and another one of its elements: the plain one does not speak for both.
        real = union([real, Unknown(f"one result of {scope.qualname} cannot be followed", code=Reason.NOT_FOLLOWED)])
    if not scope.module.is_project and isinstance(real, Instance) and real.cls.find("__aenter__"):
        # `pool.acquire()` is documented by what entering or awaiting its result gives.
        documented = docstrings.returned(api, scope)
        if isinstance(documented, Instance) and documented.cls not in real.cls.mro:
            return real.with_settings(documented_outcome=documented)
    elements = [arg for arm in arms(real) if isinstance(arm, Instance) for arg in arm.args]
    if not scope.module.is_project and len({getattr(arm, "cls", arm) for arm in solid(real)}) > 1:
        # Reading a body joins all its paths, also those that never run together. Its author knows which is meant.
        documented = docstrings.returned(api, scope)
        if documented and any(getattr(arm, "cls", arm) is getattr(documented, "cls", None) for arm in solid(real)):
            return documented
    if (is_settled(real) and all(map(is_settled, elements))) or all(map(is_none, arms(real))) or real == NEVER:
        return real
    if documented := docstrings.returned(api, scope):
        return documented
    if scope.module.is_project or not doubts(real):
        return real
    return Unknown(f"{scope.path} does not say what it returns", code=Reason.UNTYPED)


def _is_unknown(real: Real) -> bool:
    return real not in (NEVER, CYCLE) and all(
        isinstance(arm, Unknown) and arm.code is not Reason.UNREACHED for arm in arms(real)
    )


def _is_plain(real: Real) -> bool:
    return is_settled(real) and all(
        isinstance(arm, Instance) and arm.cls.module.name == "builtins" for arm in solid(real)
    )


def _is_left_to_subclasses(scope: Scope) -> bool:
    return not scope.statements or scope.only_raises


def _yielded(api: Api, node: ast.Yield | ast.YieldFrom, frame: Frame) -> Real:
    real = api.infer(node.value, frame) if node.value else api.none
    return protocols.outcome(api, real, Op.ITERATE) if isinstance(node, ast.YieldFrom) else real
