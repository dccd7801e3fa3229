"""The doubles that tests write out: fake classes, stub functions, namespaces and stub modules."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import griffe

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import ClassObject, Frame, Function, Instance, Real, solid, union
from mockfidelity.api.scopes import Scope, Source, dotted, last_name, reaching, start
from mockfidelity.binding.doubles.model import CALL, Double, Raise, Trait
from mockfidelity.binding.offer import OfferedAs
from mockfidelity.core.layout import FileRole
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import SCAFFOLDING, DoubleKind
from mockfidelity.inference.engine import Api

_DISPLAYS = (ast.Constant, ast.Dict, ast.List, ast.Tuple, ast.Set, ast.JoinedStr)
_PLAIN_DECORATORS = frozenset({"staticmethod", "classmethod", "override", "stands_for"})
_MAX_HOPS = 4


def is_public(name: str) -> bool:
    return not name.startswith("_")


def _is_data(node: ast.AST | None) -> bool:
    return isinstance(node, _DISPLAYS) and getattr(node, "value", 0) not in (None, ...)


def _is_test_case(cls: Class) -> bool:
    has_tests = any(method.name.startswith("test") for method in cls.methods)
    return cls.derives_from("unittest.case.TestCase") or (cls.name.startswith("Test") and has_tests)


class Written:
    """Makes one `Double` for each piece of syntax, on request."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self.doubles: dict[ast.AST, Double] = {}

    def is_test_code(self, scope: Scope) -> bool:
        return self._api.sources.files.role(scope.module.path) is FileRole.TEST

    def place(self, scope: Scope, node: Any) -> Place:
        return Place(self._api.sources.files.name(scope.module.path), node.lineno)

    def is_namespace(self, call: ast.Call, scope: Scope) -> bool:
        return scope.symbol(call) in ("types.SimpleNamespace", "pretend.stub")

    def at(self, node: ast.expr, scope: Scope, hops: int = _MAX_HOPS) -> Iterator[Double]:
        """Yield the doubles that an expression of test code can be."""
        if isinstance(node, ast.Lambda):
            yield self.of_lambda(node, scope)
        elif isinstance(node, ast.Call) and self.is_namespace(node, scope):
            yield self.of_namespace(node, scope)
        elif isinstance(node, ast.Name) and (values := _assigned(node, scope)) and hops:
            yield from (double for value, home in values for double in self.at(value, home, hops - 1))
        elif isinstance(node, ast.Name | ast.Attribute | ast.Call):
            with self._api.query():
                found = solid(self._api.infer(node, Frame(scope)))
            for real in (arm.of if isinstance(arm, ClassObject) else arm for arm in found):
                if isinstance(real, Instance) and self.is_test_code(real.cls.scope):
                    yield self.of_class(real.cls)
                elif isinstance(real, Function) and self.is_test_code(real.scope) and not real.decorated:
                    yield self.of_function(real.scope, is_bound=real.receiver is not None)

    def _new(self, node: Any, scope: Scope, name: str, kind: DoubleKind) -> Double:
        return self.doubles.setdefault(node, Double(name, self.place(scope, node), kind))

    def _hand_out(self, holder: Double, steps: tuple[str, ...], node: ast.expr | None, scope: Scope) -> None:
        holder.hands_out += [(steps, given) for given in self.at(node, scope)] if node else []

    def _literal(self, values: list[ast.expr | None], scope: Scope) -> Real | None:
        """Return the type of what a function gives, if it always writes that out."""
        given = [value for value in values if value and _is_data(value)]
        is_written = all(value is None or isinstance(value, _DISPLAYS) for value in values)
        return union(self._api.infer(value, Frame(scope)) for value in given) if given and is_written else None

    def _callable(self, name: str, scope: Scope, declared: griffe.Function, is_bound: bool, text: str) -> Trait:
        trait = Trait(name, OfferedAs.METHOD, Evidence(self.place(scope, scope.node), text))
        if scope.decorators - _PLAIN_DECORATORS:
            return replace(trait, form=OfferedAs.ANY)
        trait = replace(trait, parameters=tuple(declared.parameters)[is_bound:])
        if scope.nodes((ast.Yield, ast.YieldFrom), "yield"):
            return trait
        values = [node.value for node in scope.index.returns]
        # A plain function may hand back something to await, and one that only raises may stand for either kind.
        is_plain = all(value is None or isinstance(value, _DISPLAYS) for value in values) and not scope.only_raises
        is_async = True if "async" in declared.labels else False if is_plain else None
        return replace(trait, is_async=is_async, result=self._literal(values, scope))

    def _raises(self, member: str, scope: Scope) -> Iterator[Raise]:
        for node in scope.nodes(ast.Raise, "raise"):
            if named := node.exc.func if isinstance(node.exc, ast.Call) else node.exc:
                exception = self._api.as_type(self._api.infer(named, Frame(scope)))
                at = Evidence(self.place(scope, node), f"{scope.name} raises {last_name(named)}")
                yield Raise(member, last_name(named), exception, at)
        for node in scope.index.returns:
            if isinstance(node.value, ast.Subscript) and not isinstance(node.value.slice, ast.Constant | ast.Slice):
                at = Evidence(self.place(scope, node), f"{scope.name} looks up a key that may be missing")
                yield Raise(member, "KeyError", self._api.builtin("KeyError"), at)

    def of_function(self, scope: Scope, is_bound: bool = False) -> Double:
        if scope.node not in self.doubles:
            double = self._new(scope.node, scope, scope.name, DoubleKind.FUNCTION)
            if isinstance(declared := scope.declared, griffe.Function):
                double.traits.append(self._callable("", scope, declared, is_bound, f"def {scope.name}"))
                double.raises += self._raises("", scope)
            for node in scope.index.returns:
                self._hand_out(double, (CALL,), node.value, scope)
        return self.doubles[scope.node]

    def of_lambda(self, node: ast.Lambda, scope: Scope) -> Double:
        if node not in self.doubles:
            double = self._new(node, scope, "lambda", DoubleKind.FUNCTION)
            taken = tuple(
                griffe.Parameter(name, kind=kind, default=default if default is None else _spelt(default))
                for name, _, kind, default in griffe.get_parameters(node.args)
            )
            is_async = False if isinstance(node.body, _DISPLAYS) else None
            result = self._literal([node.body], scope)
            double.traits.append(
                Trait("", OfferedAs.METHOD, Evidence(double.place, "a lambda"), is_async, taken, result)
            )
            self._hand_out(double, (CALL,), node.body, scope)
        return self.doubles[node]

    def _holds(self, double: Double, name: str, value: ast.expr, scope: Scope, at: Any) -> None:
        form = (
            OfferedAs.DATA if _is_data(value) else OfferedAs.METHOD if isinstance(value, ast.Lambda) else OfferedAs.ANY
        )
        if is_public(name):
            double.traits.append(Trait(name, form, Evidence(self.place(scope, at), f"{double.name} has {name}")))
        self._hand_out(double, (name,), value, scope)

    def of_namespace(self, node: ast.Call, scope: Scope) -> Double:
        if node not in self.doubles:
            double = self._new(node, scope, last_name(node), DoubleKind.NAMESPACE)
            for keyword in node.keywords:
                if keyword.arg:
                    self._holds(double, keyword.arg, keyword.value, scope, keyword)
        return self.doubles[node]

    def of_module(self, node: ast.Call, variable: str, scope: Scope) -> Double:
        """`node` makes an empty module, which later statements fill through `variable`."""
        double = self._new(node, scope, f"stub module {variable}", DoubleKind.MODULE)
        for name, stores in scope.index.stores.items():
            for store in stores:
                if store.source is Source.VALUE and not store.unpacked and dotted(store.target.value) == variable:
                    self._holds(double, name, store.node, scope, store.target)
        return double

    def of_class(self, cls: Class) -> Double:
        if cls.scope.node not in self.doubles:
            double = self._new(cls.scope.node, cls.scope, cls.name, DoubleKind.FAKE)
            double.has_second_role = _is_test_case(cls)
            # What a fake overrides on `dict` or `BaseModel` is for that base, and says nothing of the real.
            scaffolding = (each for each in cls.mro if each.module.name.partition(".")[0] in SCAFFOLDING)
            seen = {name for base in scaffolding for name in base.scope.index.names}
            for owner in (each for each in cls.mro if self.is_test_code(each.scope)):
                for name, declared in owner.scope.declared.members.items():
                    if name not in seen and isinstance(declared, griffe.Function | griffe.Attribute):
                        self._member(double, owner, declared)
                seen.update(owner.scope.index.names)
        return self.doubles[cls.scope.node]

    def _member(self, double: Double, owner: Class, declared: griffe.Function | griffe.Attribute) -> None:
        name = declared.name
        methods = [method for method in owner.methods if method.name == name]
        if not methods:
            self._attribute(double, owner, name)
            return
        is_property = isinstance(declared, griffe.Attribute)
        for node in methods[0].index.returns if is_public(name) or name in ("__enter__", "__aenter__") else ():
            steps = (name,) if is_property else (name, CALL)
            if node.value and dotted(node.value) == methods[0].receiver_name:
                double.hands_out.append((steps, double))
            else:
                self._hand_out(double, steps, node.value, methods[0])
        if not is_public(name):
            return
        text = f"{owner.name} defines {name}"
        if isinstance(declared, griffe.Function):
            is_bound = "staticmethod" not in declared.labels
            double.traits.append(self._callable(name, methods[-1], declared, is_bound, text))
            double.raises += self._raises(name, methods[-1])
            return
        double.traits.append(Trait(name, OfferedAs.PROPERTY, Evidence(self.place(owner.scope, methods[0].node), text)))
        for setter in (method for method in methods if "setter" in method.decorators):
            at = Evidence(self.place(owner.scope, setter.node), f"{owner.name} defines a setter for {name}")
            double.traits.append(Trait(name, OfferedAs.SETTER, at))

    def _attribute(self, double: Double, owner: Class, name: str) -> None:
        """Only a fixed value imitates the real. One that a method sets, or that is passed in, keeps a record."""
        definitions = [d for d in (*owner.own(name), *owner.stores(name)) if d.source is Source.VALUE]
        if len(definitions) != 1 or definitions[0].unpacked:
            return
        (only,) = definitions
        if only.scope.is_class or (only.scope.name == "__init__" and isinstance(only.node, ast.Constant | ast.Call)):
            self._holds(double, name, only.node, only.scope, only.target)


def _spelt(default: object) -> str:
    return ast.unparse(default) if isinstance(default, ast.AST) else str(default)


def _assigned(node: ast.Name, scope: Scope) -> list[tuple[ast.expr, Scope]]:
    """Return the values that plain assignments give a variable."""
    home: Scope | None = scope
    while home and not home.index.definitions(node.id):
        home = home.parent
    every = home.index.definitions(node.id) if home else []
    found = reaching(every, start(node)) if home is scope else every
    return [(d.node, d.scope) for d in found if d.source is Source.VALUE and not d.unpacked]
