"""The roles that a test's source shows with no run: a declaration, a patch, a spec, a base class or a name."""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import Frame, Instance, Member, solid
from mockfidelity.api.scopes import Module, Scope, dotted, last_name
from mockfidelity.binding import claims
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.confidence import why_unknown
from mockfidelity.binding.doubles import roles
from mockfidelity.binding.doubles.model import CALL, Double, Role
from mockfidelity.binding.doubles.written import Written, is_public
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.places import Evidence
from mockfidelity.core.sightings import FAKE_NAME, SCAFFOLDING, imitates_its_base

# The steps from a mock's real to what each of its keywords stands for.
_BEHIND = "<called by the mock>"
_MOCK_KEYWORDS = {"new": (), "value": (), "wraps": (_BEHIND,), "side_effect": (_BEHIND,), "return_value": (CALL,)}
_MOCKS = ("Mock", "MagicMock", "AsyncMock", "NonCallableMock", "NonCallableMagicMock", "create_autospec")


def _text(node: ast.expr | None) -> str:
    return node.value.strip() if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


class Shown:
    """`bindings` are the settings' declarations, as pairs of a double's name and a real's."""

    def __init__(self, api: Binder, written: Written, bindings: tuple[tuple[str, str], ...]) -> None:
        self._api, self._written, self._bindings = api, written, bindings

    def read(self, module: Module) -> None:
        for scope in module.scope.within(""):
            if scope.parent:
                self._definition(scope)
            if any(clue in scope.text for clue in ("patch", "setattr", "Mock(", "spec", "modules", "ModuleType")):
                self._statements(scope)

    def _definition(self, scope: Scope) -> None:
        api, written = self._api, self._written
        declared = [n.args[0] for n in scope.node.decorator_list if last_name(n) == "stands_for" and n.args]
        named = [_text(node) for node in declared if _text(node)]
        named += [real for name, real in self._bindings if f".{scope.path}".endswith(f".{name}")]
        reals = [
            *map(api.resolve, named),
            *(api.infer(n, Frame(scope.parent or scope)) for n in declared if not _text(n)),
        ]
        if reals:
            double = written.of_class(api.class_at(scope)) if scope.is_class else written.of_function(scope)
            bound = Evidence(double.place, f"{scope.name} is declared to stand for it")
            roles.place(api, double, [role for real in reals for role in roles.roles_in(api, real, bound)])
        elif scope.is_class and scope.node.bases:
            self._base(api.class_at(scope))
        if scope.is_class and not reals and (alike := re.fullmatch(FAKE_NAME, scope.name)):
            self._name(api.class_at(scope), alike[1])

    def _base(self, cls: Class) -> None:
        own = [each for each in cls.mro if self._written.is_test_code(each.scope)]
        bases = [b for b in cls.mro if b not in own and b.module.name.partition(".")[0] not in SCAFFOLDING]
        methods = (method.name for each in own for method in each.methods)
        if imitates_its_base(methods, {name for base in bases for name in base.members}):
            double = self._written.of_class(cls)
            nearest = [base for base in bases if not any(base in other.mro[1:] for other in bases)]
            for base in nearest:
                bound = Evidence(double.place, f"class {cls.name}({base.name})")
                found = roles.roles_in(self._api, Instance(base), bound)
                roles.place(self._api, double, [replace(role, is_inherited=True) for role in found])

    def _name(self, cls: Class, name: str) -> None:
        members = tuple(sorted({method.name for method in cls.methods if is_public(method.name)}))
        if len(members) > 1 and solid(real := claims.by_name(self._api, name, members)):
            double = self._written.of_class(cls)
            bound = Evidence(double.place, f"{cls.name}, by its name alone")
            roles.place(self._api, double, roles.roles_in(self._api, real, bound, Certainty.LIKELY))

    def _statements(self, scope: Scope) -> None:
        for node in scope.expressions:
            match node:
                case ast.Call():
                    self._call(node, scope)
                case ast.Assign(targets=[ast.Subscript(value=table, slice=key)]) if dotted(table) == "sys.modules":
                    self._stub_module(key, node.value, scope)
                case ast.Assign(targets=[variable], value=ast.Call(args=[name, *_]) as made) if _text(name):
                    if scope.symbol(made) == "types.ModuleType":
                        double = self._written.of_module(made, dotted(variable), scope)
                        self._as_module(double, _text(name), is_namesake=True)

    def _call(self, call: ast.Call, scope: Scope) -> None:
        *outer, name = (scope.symbol(call) or dotted(call.func)).split(".")
        match name, call.args:
            case "patch" | "setattr", [target, *rest] if "." in _text(target):
                owner, _, member = _text(target).rpartition(".")
                self._patch(call, owner, member, rest[:1], scope)
            case "object" | "setattr", [owner_node, target, *rest] if _text(target):
                if name == "setattr" or outer[-1:] == ["patch"]:
                    self._patch(call, owner_node, _text(target), rest[:1], scope)
            case "setitem", [table, key, value] if dotted(table) == "sys.modules":
                self._stub_module(key, value, scope)
            case "dict", [table, ast.Dict() as stubs] if "sys.modules" in (dotted(table), _text(table)):
                for entry, value in zip(stubs.keys, stubs.values, strict=True):
                    self._stub_module(entry, value, scope)
            case _ if name in _MOCKS:
                self._spec(call, scope)

    def _given(self, call: ast.Call, scope: Scope) -> list[tuple[tuple[str, ...], Double]]:
        """Return the doubles among a mock's keywords, each with the steps from the mock's real to its own."""
        keywords = (k for k in call.keywords if k.arg and k.arg not in ("spec", "spec_set", "autospec", "new_callable"))
        return [
            (_MOCK_KEYWORDS.get(keyword.arg or "", (keyword.arg or "",)), double)
            for keyword in keywords
            for double in self._written.at(keyword.value, scope)
        ]

    def _cast(self, given: list[tuple[tuple[str, ...], Double]], found: list[Role]) -> None:
        for steps, double in given:
            is_behind = steps == (_BEHIND,)
            followed = roles.followed(self._api, found, () if is_behind else steps)
            roles.place(self._api, double, [replace(role, is_behind_a_mock=is_behind) for role in followed])

    def _patch(self, call: ast.Call, owner: str | ast.expr, name: str, new: list[ast.expr], scope: Scope) -> None:
        api = self._api
        given = [*(((), double) for node in new for double in self._written.at(node, scope)), *self._given(call, scope)]
        if not given:
            return
        with api.query():
            holders = solid(api.resolve(owner) if isinstance(owner, str) else api.infer(owner, Frame(scope)))
            members = [found for holder in holders if isinstance(found := api.member(holder, name), Member)]
            bound = Evidence(self._written.place(scope, call), f"it is patched in for {name}")
            self._cast(given, [role for m in members for role in roles.roles_in(api, m.value(), bound, member=m)])

    def _spec(self, call: ast.Call, scope: Scope) -> None:
        specs = [*call.args[:1], *(keyword.value for keyword in call.keywords if keyword.arg in ("spec", "spec_set"))]
        if specs and (given := self._given(call, scope)):
            bound = Evidence(self._written.place(scope, call), "the mock's spec")
            self._cast(given, roles.roles_in(self._api, self._api.infer(specs[0], Frame(scope)), bound))

    def _stub_module(self, key: ast.expr | None, value: ast.expr, scope: Scope) -> None:
        for double in self._written.at(value, scope) if _text(key) else ():
            self._as_module(double, _text(key))

    def _as_module(self, double: Double, name: str, is_namesake: bool = False) -> None:
        real = self._api.module(name)
        bound = Evidence(double.place, f"a stub for the module {name}")
        found = [replace(role, needs_likeness=is_namesake) for role in roles.roles_in(self._api, real, bound)]
        roles.place(self._api, double, found, why_unknown(real))
