"""What else a member that the real lacks may be there for."""

from __future__ import annotations

import ast
from typing import Any

from mockfidelity.api.reals import Absent, Frame, Instance, solid
from mockfidelity.api.scopes import Scope, dotted, last_name
from mockfidelity.binding import guards
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.doubles import assertions
from mockfidelity.binding.doubles.mentions import Mentions
from mockfidelity.binding.doubles.model import Feature
from mockfidelity.binding.doubles.recorded import scope_at
from mockfidelity.binding.offer import OfferedAs

_MOCK_API = frozenset({"return_value", "side_effect", "configure_mock", *assertions.ASSERTIONS, *assertions.RECORDS})
_MAX_MENTIONS = 20


def _only_sets_up(node: ast.Attribute, scope: Scope) -> bool:
    """Tell whether a read of a mock's member merely leads on to configuring it, or to asserting on it."""
    outer = scope.parents.get(node)
    while isinstance(outer, ast.Attribute):
        if outer.attr in _MOCK_API or isinstance(outer.ctx, ast.Store):
            return True
        outer = scope.parents.get(outer)
    return False


class Purposes:
    def __init__(self, api: Binder) -> None:
        self._api = api
        self._tests = Mentions(api.sources, api.sources.tests)
        self._production = Mentions(api.sources, api.sources.production)

    def serves_tests(self, feature: Feature, is_mock: bool) -> bool:
        """Tell whether tests, or the fake itself, use a member: as a record, a control, or a value to pass on."""
        for node, scope in self._tests.of(feature.name):
            if isinstance(node, ast.Constant) and not is_mock and feature.form is not OfferedAs.SETTER:
                if last_name(scope.parents.get(node, node)) in ("getattr", "hasattr", "setattr", "object", "spy"):
                    return True
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                if not is_mock and feature.at.place != (self._api.sources.files.name(scope.module.path), node.lineno):
                    return True
            elif isinstance(node, ast.Attribute) and feature.form is not OfferedAs.SETTER:
                is_decorator = node in getattr(scope.parents.get(node), "decorator_list", ())
                if not is_decorator and not (is_mock and _only_sets_up(node, scope)):
                    return True
        return False

    def is_listed_by_its_class(self, feature: Feature) -> bool:
        """A class that spells a member's name may be telling its base to look it up. The member may only log it."""
        home = feature.at.place and scope_at(self._api, feature.at.place)
        while home and not home.is_class:
            home = home.parent
        others = [scope for scope in home.within(feature.name) if scope.name != feature.name] if home else []
        return any(node.value == feature.name for scope in others for node in scope.nodes(ast.Constant, feature.name))

    def is_named_by_production(self, name: str) -> bool:
        return any(not isinstance(node, ast.keyword) for node, _ in self._production.of(name))

    def is_relied_on(self, found: Absent) -> bool:
        """Tell whether production reads the member from this very real, with no guard, in code that did not run."""
        reads = [each for each in self._production.of(found.name) if isinstance(each[0], ast.Attribute)]
        return any(self._is_plain_read(node, scope, found) for node, scope in reads[:_MAX_MENTIONS])

    def _is_plain_read(self, node: Any, scope: Scope, found: Absent) -> bool:
        if not isinstance(node.ctx, ast.Load) or node not in scope.parents:
            return False
        with self._api.query():
            holders = solid(self._api.infer(node.value, Frame(scope)))
            is_on_it = bool(holders) and all(holder == found.holder or _same_class(holder, found) for holder in holders)
            return is_on_it and not guards.guard(self._api, node, node.value, scope, "AttributeError")

    def is_passed_by_tests(self, parameter: str, method: str) -> bool:
        """A test that calls a fake's method itself may give it an argument of its own."""
        calls = (scope.parents.get(node) for node, scope in self._tests.of(parameter) if isinstance(node, ast.keyword))
        return any(isinstance(call, ast.Call) and last_name(call) == method for call in calls)


def _same_class(holder: object, found: Absent) -> bool:
    return isinstance(holder, Instance) and isinstance(found.holder, Instance) and holder.cls is found.holder.cls


def dispatches_by_name(real: Instance) -> bool:
    """Tell whether a class finds its subclasses' methods by computed names, as a visitor or a request handler does."""
    for cls in real.cls.mro[:-1]:
        for method in cls.methods:
            for call in method.nodes(ast.Call, "getattr"):
                match call:
                    case ast.Call(func=ast.Name(id="getattr"), args=[holder, name, *_]):
                        if dotted(holder) == method.receiver_name and not isinstance(name, ast.Constant):
                            return True
    return False
