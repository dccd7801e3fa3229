"""Who calls one of production's functions, and what they pass."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import (
    NEVER,
    Argument,
    Arguments,
    ClassObject,
    Frame,
    Function,
    Instance,
    Parameter,
    Real,
    Unknown,
    arms,
    is_of,
    solid,
    union,
)
from mockfidelity.api.scopes import Definition, Scope, Source, dotted, last_name
from mockfidelity.binding import dispatch, forwarding, indirect_calls, own_dicts
from mockfidelity.binding.indirect_calls import IndirectCall
from mockfidelity.binding.search import Search
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import acceptance, call_arguments, names, signatures
from mockfidelity.inference.engine import Api, Caller

# Following more calls than this back to their own callers would soon cover the whole project.
# Finding the callee is the dearer part, since most calls of a common name are to something else.
MAX_CALLEES_FOLLOWED = 12
MAX_ARGUMENTS_FOLLOWED = 24
_MAX_RELAYS = 2
_COPIERS = ("replace", "evolve")
_SOME_OF_MANY = Unknown("only some of its many callers can be followed", code=Reason.TOO_COMPLEX)
_MAYBE = Unknown("a call that may be to this function cannot be followed", injected=True, code=Reason.UNBOUND)

_SPREAD = Unknown("a caller passes it among its *args", code=Reason.NOT_FOLLOWED)
Call = tuple[ast.Call, Scope]


class CallsOfOneName:
    """Sorts the many calls of a name such as `run` by their callee, once for all the functions that have the name.

    Calls are grouped by the form of their arguments, and a group is inferred only when some function can take it.
    """

    def __init__(self, api: Api, calls: list[Call]) -> None:
        self._api = api
        self._order = {call: number for number, (call, _) in enumerate(calls)}
        self._groups: dict[object, list[Call]] = {}
        self._sorted: dict[object, dict[Scope | None, list[Caller]]] = {}
        for call, caller in calls:
            form = (*(isinstance(node, ast.Starred) for node in call.args), *(each.arg for each in call.keywords))
            self._groups.setdefault(form, []).append((call, caller))

    def to(self, scope: Scope) -> list[Caller]:
        """Return the calls of a function, in source order. For a method, add those whose callee is not known."""
        found: list[Caller] = []
        for form, calls in self._groups.items():
            if _may_take(self._api, scope, *calls[0]):
                if form not in self._sorted:
                    self._sorted[form] = _by_callee(self._api, calls)
                found += self._sorted[form].get(scope, ())
                found += self._sorted[form].get(None, ()) if scope.receiver_name else ()
        return sorted(found, key=lambda caller: self._order[caller[0]])


def _by_callee(api: Api, calls: list[Call]) -> dict[Scope | None, list[Caller]]:
    """Sort calls by each function that they can be to. Those whose callee is not known go under None."""
    found: dict[Scope | None, list[Caller]] = {}
    for call, caller in calls:
        with api.aside():
            real = api.infer(call.func, Frame(caller))
            targets = [acceptance.receiver(api, arm) for arm in arms(real)]
        functions = {target.scope: target for target in reversed(targets) if isinstance(target, Function)}
        for scope, function in functions.items():
            found.setdefault(scope, []).append((call, caller, function))
        if not solid(real):
            found.setdefault(None, []).append((call, caller, None))
    return found


def _may_take(api: Api, scope: Scope, call: ast.Call, caller: Scope) -> bool:
    """Tell from the arguments alone whether a call can be to a function, which spares inferring most callees."""
    taken, given = signatures.written(scope), call_arguments.of(api, call, Frame(caller))
    options = (taken, signatures.without_receiver(taken)) if scope.receiver_name else (taken,)
    return any(not signatures.bind(parameters, given).problem for parameters in options)


class Callers:
    """`shallow` gives an `Api` that does not ask for callers in its turn. All binders share the `common` names."""

    def __init__(
        self, api: Api, search: Search, shallow: Callable[[], Api], common: dict[object, CallsOfOneName]
    ) -> None:
        self._api, self._search, self._shallow, self._common = api, search, shallow, common
        self._named = cache(self._by_name)

    def _reader(self, scope: Scope, most: int) -> Api:
        return self._shallow() if len(self._named(scope)) > most else self._api

    def of(self, scope: Scope) -> list[Caller]:
        """Return the calls of a function by its own name."""
        api, named = self._reader(scope, MAX_CALLEES_FOLLOWED), self._named(scope)
        if len(named) > MAX_CALLEES_FOLLOWED:
            key = scope if scope.name == "__init__" else scope.name
            if key not in self._common:
                self._common[key] = CallsOfOneName(api, named)
            callers = self._common[key].to(scope)
        else:
            callers = CallsOfOneName(api, named).to(scope)
        return callers

    def _by_name(self, scope: Scope) -> list[Call]:
        """Return the calls of a function's name. A constructor has those of its class and of the subclasses."""
        if scope.name != "__init__" or not scope.parent or not scope.parent.is_class:
            return self._search.calls(scope.name)
        cls = self._api.class_at(scope.parent)
        family = self._api.subclasses(cls)
        inheriting = {heir.name for heir in family if (heir.find("__init__") or [None])[0] is cls}
        found = [call for name in sorted({cls.name, *inheriting}) for call in self._search.calls(name)]
        for method in filter(None, (heir.method("__init__") for heir in family)):
            found += [(call, method) for call in method.nodes(ast.Call, "__init__") if last_name(call) == "__init__"]
        return found + _calls_of_own_class(cls, family)

    def passed(self, scope: Scope, name: str, heir: Class | None = None) -> Real:
        """Return what callers pass for a parameter. With an `heir`, only those that construct that subclass count."""
        reader = self._reader(scope, MAX_ARGUMENTS_FOLLOWED)
        passed: list[Real] = []
        for call, caller, callee in self.of(scope):
            if callee is None:
                passed.append(_MAYBE)
            elif heir is None or _may_construct(callee, heir):
                for arguments in self._arguments(reader, call, caller, heir):
                    passed.append(self._given(reader, Frame(scope, callee.receiver, arguments), name, caller))
        if "setter" in scope.decorators and scope.receiver_name:
            passed += self._assigned_to_property(scope)
        is_partial = any(map(solid, passed)) and any(isinstance(arm, Unknown) for real in passed for arm in arms(real))
        if is_partial and len(self._named(scope)) > MAX_ARGUMENTS_FOLLOWED:
            passed.append(_SOME_OF_MANY)
        reason = f"nothing in production shows what {scope.qualname} is given for {name!r}"
        outside = Unknown(reason, injected=True, code=Reason.UNBOUND)
        return names.without_cycles(union([*passed, *self._passed_indirectly(scope, name), outside]))

    def _assigned_to_property(self, setter: Scope) -> list[Real]:
        """Return what production assigns to a property, which is what its setter is given."""
        assert setter.parent
        cls = self._api.class_at(setter.parent)
        stores = (store for each in (cls, *self._api.subclasses(cls)) for store in each.stores(setter.name))
        own = [names.value(self._api, store, Frame(store.scope)) for store in stores if store.node]
        return own + self._api.assigned_elsewhere(Instance(cls), setter.name)

    def _arguments(
        self, reader: Api, call: ast.Call, caller: Scope, heir: Class | None, relays: tuple[Scope, ...] = ()
    ) -> Iterator[Arguments]:
        """Yield a call's arguments.

        Where the caller hands on its own `*args, **kwargs`, as a subclass does to its base's constructor, yield them
        once for each call of the caller, with what that call leaves over in their place. `relays` are the functions
        that have been followed so far.
        """
        written = call_arguments.of(reader, _with_tuples_unpacked(call, caller), Frame(caller))
        if spread := [*_spread_keywords(reader, call, caller)]:
            written = replace(written, given=(*written.given, *spread))
        if caller in relays or not caller.is_function or not forwarding.hands_on_the_rest(call, caller):
            yield written
            return
        if caller.name != "__init__" or last_name(call) != "__init__":
            # A decorator's wrapper, or any function that is handed on, has callers that do not spell its name.
            heir = None
            yield written
            if len(self._named(caller)) > MAX_CALLEES_FOLLOWED or len(relays) >= _MAX_RELAYS:
                return
        for outer_call, outer, relay in self.of(caller):
            if relay is None or relay.scope is outer or (heir and not _may_construct(relay, heir)):
                continue
            for given in self._arguments(reader, outer_call, outer, heir, (*relays, caller)):
                yield forwarding.with_the_rest(written, caller, relay.receiver is not None, given)

    def _given(self, reader: Api, frame: Frame, name: str, caller: Scope) -> Real:
        given = signatures.given_for(frame, name)
        if given is None or given.node is None:
            return _SPREAD if frame.arguments and frame.arguments.more_positional else NEVER
        home = given.scope or caller
        real = reader.infer(given.node, Frame(home))
        self._api.note(home, given.node)
        return real

    def _passed_indirectly(self, scope: Scope, name: str) -> Iterator[Real]:
        """Yield what a function is given by those that it was handed to."""
        taken = signatures.written(scope)
        for call in indirect_calls.of(self._shallow(), self._search, scope) if scope.name != "__init__" else ():
            for real in self._given_in(call, signatures.without_receiver(taken) if call.is_bound else taken, name):
                # What a library passes and we cannot follow is no business of production's.
                yield real if call.caller.module.is_project or solid(real) else NEVER

    def _given_in(self, call: IndirectCall, taken: tuple[Parameter, ...], name: str) -> list[Real]:
        """Return what one indirect call gives a parameter. The shallow reader found it, so it is inferred again."""
        bound = signatures.bind(taken, call.arguments)
        given = bound.argument_for(name)
        # A table may hold functions of several shapes, and then this call is to another of them.
        if bound.problem and bound.culprit:
            return []
        if dispatch.comes_with_the_key(call, given):
            reader = self._reader(call.caller, MAX_ARGUMENTS_FOLLOWED)
            return [*dispatch.given(reader, call, self.of(call.caller), taken, name)]
        if given is None:
            return []
        self._api.note(call.caller, call.call)
        return [self._api.infer(given.node, Frame(given.scope)) if given.node and given.scope else given.real()]

    def passed_to_lambda(self, node: ast.Lambda, scope: Scope, name: str) -> Real:
        """Return what a lambda is given for a parameter, as by `map` or as a `key=`."""
        taken, passed = signatures.parameters_of(node.args), []
        is_method = scope.is_class and isinstance(scope.parents[node], ast.Assign)
        calls = () if is_method else indirect_calls.through(self._shallow(), self._search, node, scope)
        for arguments, call, caller in calls:
            found = IndirectCall(arguments, False, call, caller, (node, scope))
            given = self._given_in(found, taken, name) if caller.module.is_project else []
            passed += given or [_MAYBE]
        reason = f"nothing in production shows what a lambda is given for {name!r}"
        return names.without_cycles(union([*passed, Unknown(reason, injected=True, code=Reason.UNBOUND)]))

    def passed_for_field(self, cls: Class, name: str) -> list[Real]:
        """Return what the calls of a class with a generated constructor give for one of its fields."""
        family = self._api.subclasses(cls)
        calls = [call for each in (cls, *family) for call in self._search.calls(each.name)]
        calls += _calls_of_own_class(cls, family)
        reader, passed = self._shallow() if len(calls) > MAX_ARGUMENTS_FOLLOWED else self._api, []
        for call, caller in calls:
            with reader.aside():
                made = [arm for arm in solid(reader.infer(call.func, Frame(caller))) if isinstance(arm, ClassObject)]
            for callee in (each for each in made if is_of(each.of, cls.path)):
                answer = acceptance.accepts(reader, callee, call_arguments.of(reader, call, Frame(caller)))
                given = (each for pairs in answer.options[:1] for each, parameter in pairs if parameter.name == name)
                passed += [reader.infer(each.node, Frame(caller)) for each in given if each.node]
                if not answer.options or any(keyword.arg is None for keyword in call.keywords):
                    passed.append(_SPREAD)
        return [*passed, *self._passed_to_copies(cls, name)]

    def _passed_to_copies(self, cls: Class, name: str) -> Iterator[Real]:
        """Yield what calls such as `dataclasses.replace(job, name=value)` give for a field."""
        for call, caller in (each for copier in _COPIERS for each in self._search.calls(copier, name)):
            for keyword in (each for each in call.keywords if each.arg == name and call.args):
                with self._api.aside():
                    originals = solid(self._api.infer(call.args[0], Frame(caller)))
                if any(is_of(original, cls.path) for original in originals):
                    yield self._api.infer(keyword.value, Frame(caller))

    def passed_by_decorators(self, scope: Scope, name: str) -> list[Real]:
        # A decorator may reach its wrapper by any route, so each `kwargs["name"] = ...` in a closure counts.
        is_wrapped = any(not self._api.sources.is_stdlib(path) for path in scope.decorator_paths)
        values = []
        for holder, wrapper in self._search.given_key(name) if is_wrapped else ():
            is_closure = wrapper.is_function and wrapper.parent and wrapper.parent.is_function
            if is_closure and wrapper.node.args.kwarg and dotted(holder) == wrapper.node.args.kwarg.arg:
                match wrapper.parents[wrapper.parents[holder]]:
                    case ast.Assign(value=value) | ast.Call(args=[_, value]):
                        with self._api.aside():
                            values.append(self._api.infer(value, Frame(wrapper)))
        return values


def _calls_of_own_class(cls: Class, family: list[Class]) -> list[Call]:
    """Return the calls such as `cls(...)` and `type(self)(...)` in a class, its bases and its subclasses."""
    classes = dict.fromkeys(each for each in (*cls.mro, *family) if each.module.is_project)
    methods = (method for each in classes for method in each.methods if method.receiver_name)
    return [
        (call, method)
        for method in methods
        for spelling in (
            [method.receiver_name]
            if method.takes_class
            else [f"type({method.receiver_name})", f"{method.receiver_name}.__class__"]
        )
        for call in method.nodes(ast.Call, f"{spelling}(")
        if ast.unparse(call.func) == spelling
    ]


@cache
def _with_tuples_unpacked(call: ast.Call, caller: Scope) -> ast.Call:
    """Return `f(a, b)` for `f(*pair)`, where a local is only ever given `(a, b)`."""
    unpacked: list[ast.expr] = []
    for node in call.args:
        match caller.index.definitions(dotted(node.value)) if isinstance(node, ast.Starred) else []:
            case [Definition(source=Source.VALUE, node=ast.Tuple(elts=items), unpacked=())]:
                unpacked += items
            case _:
                unpacked.append(node)
    return call if unpacked == call.args else ast.Call(call.func, unpacked, call.keywords)


def _spread_keywords(api: Api, call: ast.Call, caller: Scope) -> Iterator[Argument]:
    """Yield the keywords of `f(**options)`, where a local is given a dict whose keys are written out."""
    for spread in (keyword.value for keyword in call.keywords if keyword.arg is None):
        for key, values in own_dicts.entries_of(spread, caller).items():
            yield call_arguments.one(api, key, _any_of(*values), Frame(caller))


@cache
def _any_of(first: ast.expr, *others: ast.expr) -> ast.expr:
    return ast.copy_location(ast.BoolOp(ast.Or(), [first, *others]), first) if others else first


def _may_construct(initialiser: Function, cls: Class) -> bool:
    """Tell whether a call of a bound `__init__` may be for an instance of a class, and is not for its sibling."""
    made = initialiser.receiver
    if not isinstance(made, Instance):
        return True
    return cls in made.cls.mro or (not made.exact and made.cls in cls.mro)
