"""What else a member that the real lacks may be there for."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mockfidelity.api.reals import Absent, ClassObject, Frame, Instance, is_settled, solid
from mockfidelity.api.scopes import Scope, dotted, last_name
from mockfidelity.binding import guards
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.confidence import is_left_open
from mockfidelity.binding.doubles import assertions
from mockfidelity.binding.doubles.mentions import Mentions
from mockfidelity.binding.doubles.model import Double, Trait
from mockfidelity.binding.doubles.recorded import scope_at
from mockfidelity.binding.doubles.written import Written
from mockfidelity.binding.offer import OfferedAs
from mockfidelity.core.sightings import DoubleKind
from mockfidelity.inference import naming

_MOCK_API = frozenset({"return_value", "side_effect", "configure_mock", *assertions.ASSERTIONS, *assertions.RECORDS})
_READS = ("getattr", "hasattr")
_BY_NAME = (*_READS, "setattr", "object", "spy")
_MAX_MENTIONS = 20
_TABLES = (ast.Dict, ast.List, ast.Tuple, ast.Set, ast.Call)


def _only_sets_up(node: ast.Attribute, scope: Scope) -> bool:
    """Tell whether a read of a mock's member merely leads on to configuring it, or to asserting on it."""
    outer = scope.parents.get(node)
    while isinstance(outer, ast.Attribute):
        if outer.attr in _MOCK_API or isinstance(outer.ctx, ast.Store):
            return True
        outer = scope.parents.get(outer)
    return False


class Purposes:
    def __init__(self, api: Binder, written: Written) -> None:
        self._api, self._written = api, written
        self._tests = Mentions(api.sources, api.sources.tests)
        self._production = Mentions(api.sources, api.sources.production)

    def serves_tests(self, trait: Trait, doubles: list[Double]) -> bool | None:
        """Tell whether tests, or the fake itself, use a member: as a record, a control, or a value to pass on.

        Return None if they use a member of that name on something that may or may not be this double.
        """
        body = self._class_around(trait)
        # A class's body may list its own methods, as in `HANDLERS = {"on": turn_on}`.
        named = body.nodes(ast.Name, trait.name) if body else []
        if any(each.id == trait.name and isinstance(body.parents[each], _TABLES) for each in named if body):
            return True
        answer: bool | None = False
        near, far = self._files_by_reach(trait, doubles[0])
        for holder, scope in self._holders(trait, doubles[0], near):
            is_it = self._is_one_of(doubles, trait, holder, scope)
            if is_it:
                return True
            if is_it is None:
                answer = None
        return None if answer is None or any(self._holders(trait, doubles[0], far)) else False

    def _class_around(self, trait: Trait) -> Scope | None:
        home = scope_at(self._api, trait.at.place) if trait.at.place else None
        return home.nearest_class if home else None

    def _files_by_reach(self, trait: Trait, double: Double) -> tuple[list[str], list[str]]:
        """Return the test files that have the double or name it, and the others that may be given it by a fixture."""
        sources = self._api.sources
        home = Path(sources.files.absolute(trait.at.place.file if trait.at.place else ""))
        owner = self._class_around(trait)
        of_bases = {each.module.path for each in self._api.class_at(owner).mro} if owner else set()
        near: list[str] = []
        far: list[str] = []
        for path in sources.tests:
            text = sources.text(path)
            if path == home.as_posix():
                near.insert(0, path)
            elif path in of_bases:
                near.append(path)
            elif not home.name.startswith("test_") or home.stem in text:
                (near if double.name in text else far).append(path)
        return near, far

    def _holders(self, trait: Trait, double: Double, paths: list[str]) -> Iterator[tuple[ast.expr, Scope]]:
        for node, scope in Mentions(self._api.sources, paths).of(trait.name):
            if holder := self._holder(trait, double.kind is DoubleKind.MOCK, node, scope):
                yield holder, scope

    def _holder(self, trait: Trait, is_mock: bool, node: ast.AST, scope: Scope) -> ast.expr | None:
        """Return the `x` of a test's `x.name` or `getattr(x, "name")`, unless that only sets a double up."""
        parent = scope.parents.get(node)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            is_own_line = trait.at.place == self._written.place(scope, node)
            return None if is_mock or is_own_line else node.value
        if trait.form is OfferedAs.SETTER:
            return None
        if isinstance(node, ast.Attribute):
            is_decorator = node in getattr(parent, "decorator_list", ())
            return None if is_decorator or (is_mock and _only_sets_up(node, scope)) else node.value
        is_by_name = isinstance(parent, ast.Call) and last_name(parent) in (_READS if is_mock else _BY_NAME)
        return parent.args[0] if isinstance(parent, ast.Call) and is_by_name and parent.args else None

    def _is_one_of(self, doubles: list[Double], trait: Trait, holder: ast.expr, scope: Scope) -> bool | None:
        """Tell whether an expression of test code is one of these doubles, or None if it may be."""
        if doubles[0].kind is DoubleKind.MOCK and trait.at.place and scope_at(self._api, trait.at.place) is scope:
            return True
        written = list(self._written.at(holder, scope))
        if any(double in doubles for double in written):
            return True
        with self._api.query():
            real = self._api.infer(holder, Frame(scope))
        homes = [naming.scope_of(self._api, arm) for arm in solid(real)]
        # A test's own class may be a base of the fake, and production's may be what the fake is passed as.
        is_foreign = all(home and not home.module.is_project and "mock" not in home.module.name for home in homes)
        instances = (arm.of if isinstance(arm, ClassObject) else arm for arm in solid(real))
        is_made_here = all(not isinstance(each, Instance) or each.exact for each in instances)
        is_other = is_settled(real) and is_made_here and (is_foreign or doubles[0].kind is not DoubleKind.MOCK)
        return False if is_other and not is_left_open(real) else None

    def is_listed_by_its_class(self, trait: Trait) -> bool:
        """A class that spells a member's name may be telling its base to look it up. The member may only log it."""
        home = self._class_around(trait)
        others = [scope for scope in home.within(trait.name) if scope.name != trait.name] if home else []
        return any(node.value == trait.name for scope in others for node in scope.nodes(ast.Constant, trait.name))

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
