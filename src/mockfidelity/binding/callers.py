"""Who calls one of production's functions, and what they pass."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import cache

from mockfidelity.api.reals import (
    ANY,
    NEVER,
    Frame,
    Function,
    Parameter,
    Real,
    Routine,
    Unknown,
    arms,
    solid,
    substitute,
    union,
)
from mockfidelity.api.scopes import Scope, dotted, last_name
from mockfidelity.binding.search import Search
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import acceptance, expressions, names, signatures
from mockfidelity.inference.engine import Api
from mockfidelity.inference.production import Caller

# Following more calls than this back to their own callers would soon cover the whole project.
# Finding the callee is the dearer part, since most calls of a common name are to something else.
MAX_CALLEES_FOLLOWED = 12
MAX_ARGUMENTS_FOLLOWED = 24
_SOME_OF_MANY = Unknown("only some of its many callers can be followed", code=Reason.TOO_COMPLEX)
_MAYBE = Unknown("a call that may be to this function cannot be followed", injected=True, code=Reason.UNBOUND)

Call = tuple[ast.Call, Scope]


class Callers:
    """`shallow` gives an `Api` that does not ask for callers in its turn."""

    def __init__(self, api: Api, search: Search, shallow: Callable[[], Api]) -> None:
        self._api, self._search, self._shallow = api, search, shallow
        self._named = cache(self._by_name)

    def _reader(self, scope: Scope, most: int) -> Api:
        return self._shallow() if len(self._named(scope)) > most else self._api

    def of(self, scope: Scope) -> list[Caller]:
        api = self._reader(scope, MAX_CALLEES_FOLLOWED)
        named = [each for each in self._named(scope) if self._may_take(scope, *each)]
        callers: list[Caller] = []
        for call, caller in dict.fromkeys([*named, *self._as_callback(scope)]):
            with api.aside():
                real = api.infer(call.func, Frame(caller))
                targets = [acceptance.receiver(api, arm) for arm in arms(real)]
            if own := [target for target in targets if isinstance(target, Function) and target.scope is scope]:
                callers.append((call, caller, own[0]))
            elif not solid(real) and scope.receiver_name and (call, caller) in named:
                callers.append((call, caller, None))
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
        return found

    def _may_take(self, scope: Scope, call: ast.Call, caller: Scope) -> bool:
        """Tell from the arguments alone whether a call can be to a function, which spares inferring most callees."""
        taken, given = signatures.written(scope), expressions.arguments(self._api, call, Frame(caller))
        options = (taken, signatures.without_receiver(taken)) if scope.receiver_name else (taken,)
        return any(not signatures.bind(parameters, given).problem for parameters in options)

    def _handovers(self, scope: Scope) -> Iterator[tuple[ast.Call, Scope, ast.expr]]:
        """Yield the calls near a function that are given the function itself, each with that argument."""
        home = scope.parent or scope
        spelling = f"self.{scope.name}" if scope.receiver_name else scope.name
        for caller in [home] if home.is_function else map(home.child, home.index.nested):
            for call in caller.nodes(ast.Call, spelling):
                given = (*call.args, *(keyword.value for keyword in call.keywords))
                yield from ((call, caller, node) for node in given if dotted(node) == spelling)

    def _takers(self, call: ast.Call, caller: Scope, node: ast.expr) -> Iterator[tuple[Scope | None, Parameter]]:
        """Yield the parameters that take one argument of a call, each with its function."""
        with self._api.aside():
            callees = solid(self._api.infer(call.func, Frame(caller)))
        given = expressions.arguments(self._api, call, Frame(caller))
        for answer in (acceptance.accepts(self._api, callee, given) for callee in callees):
            home = answer.signature.scope if answer.signature else None
            yield from ((home, taker) for option in answer.options for each, taker in option if each.node is node)

    def _as_callback(self, scope: Scope) -> Iterator[Call]:
        """Yield the calls by the names under which production's own code is handed a function, or keeps it."""
        for handover in self._handovers(scope):
            for home, taker in self._takers(*handover):
                if home is None or not home.module.is_project:
                    continue
                kept = {
                    name for name, stores in home.index.stores.items() for d in stores if dotted(d.node) == taker.name
                }
                for name in (taker.name, *sorted(kept)):
                    for inner in (home.parent if name in kept and home.parent else home).within(name):
                        yield from ((call, inner) for call in inner.nodes(ast.Call, name) if last_name(call) == name)

    def passed(self, scope: Scope, name: str) -> Real:
        callers = self.of(scope)
        reason = f"nothing in production shows what {scope.qualname} is given for {name!r}"
        passed = [self._passed(call, caller, callee, name) for call, caller, callee in callers]
        is_partial = any(map(solid, passed)) and any(isinstance(arm, Unknown) for real in passed for arm in arms(real))
        if is_partial and len(self._named(scope)) > MAX_ARGUMENTS_FOLLOWED:
            passed.append(_SOME_OF_MANY)
        outside = Unknown(reason, injected=True, code=Reason.UNBOUND)
        return names.without_cycles(union([*passed, *self._passed_back(scope, name), outside]))

    def _passed(self, call: ast.Call, caller: Scope, callee: Function | None, name: str) -> Real:
        if callee is None:
            return _MAYBE
        arguments = expressions.arguments(self._api, call, Frame(caller))
        given = signatures.given_for(Frame(callee.scope, callee.receiver, arguments), name)
        if callee.scope.name == caller.name == "__init__" and arguments.more_positional and not arguments.given:
            # A subclass hands its `*args, **kwargs` straight up, so its own callers are the ones that pass this.
            return union(self._passed(inner, outer, callee, name) for inner, outer, known in self.of(caller) if known)
        if given is None or given.node is None:
            return NEVER
        real = self._reader(callee.scope, MAX_ARGUMENTS_FOLLOWED).infer(given.node, Frame(caller))
        self._api.note(caller, given.node)
        return real

    def _passed_back(self, scope: Scope, name: str) -> Iterator[Real]:
        """Yield what an annotation says that a callback is given, where production hands this function over as one."""
        parameters = signatures.written(scope)[bool(scope.receiver_name) :]
        position = next((i for i, parameter in enumerate(parameters) if parameter.name == name), 0)
        for call, caller, node in self._handovers(scope):
            for wanted in (arm for _, taker in self._takers(call, caller, node) for arm in arms(taker.accepts())):
                taken = wanted.signature.parameters[position:] if isinstance(wanted, Routine) else ()
                if taken and taken[0].required:
                    self._api.note(caller, call)
                    yield substitute(taken[0].accepts(), lambda _: ANY)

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
