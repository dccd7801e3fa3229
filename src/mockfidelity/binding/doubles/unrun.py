"""Read from the tests' source what a run would have recorded of their mocks, for `--collect-only`.

It follows a mock through variables, fixtures, attributes of `self`, the parameters that `@patch` fills, and chains such
as `made.return_value.close`. What it cannot follow, it leaves out.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from mockfidelity.api.reals import ClassObject, Frame, Function, Instance, ModuleObject, solid
from mockfidelity.api.scopes import Definition, Module, Scope, Source, dotted, last_name, reaching, start
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.doubles import assertions
from mockfidelity.binding.doubles.model import CALL
from mockfidelity.core.layout import FileRole
from mockfidelity.core.places import Place
from mockfidelity.core.sightings import Act, Claim, DoubleKind, How, SeenDouble, Shape, Touch

_MAKERS = ("Mock", "MagicMock", "AsyncMock", "NonCallableMock", "NonCallableMagicMock", "create_autospec")
_OWN_KEYWORDS = frozenset(
    {"spec", "spec_set", "autospec", "create", "instance", "name", "new", "new_callable", "unsafe", "wraps"}
)
_ACTS = {"return_value": Act.RETURN, "side_effect": Act.EFFECT}
_DENYING = ("assert_not_called", "assert_not_awaited", *assertions.RECORDS)
_OF_ANY_MOCK = frozenset({*assertions.ASSERTIONS, *assertions.RECORDS, "side_effect", "reset_mock", "configure_mock"})
_LITERALS = {ast.Dict: "dict", ast.List: "list", ast.Tuple: "tuple", ast.Set: "set", ast.JoinedStr: "str"}
_MAX_HOPS = 8


@dataclass(eq=False)
class _Mock:
    key: str
    name: str
    place: Place
    is_automatic: bool = False
    holders: list[tuple[str, str]] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    touches: list[Touch] = field(default_factory=list)
    children: dict[str, _Mock] = field(default_factory=dict)


def _text(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _shape(value: ast.expr) -> Shape:
    if isinstance(value, ast.Constant):
        return Shape(f"builtins.{type(value.value).__name__}")
    return Shape(f"builtins.{_LITERALS[type(value)]}" if type(value) in _LITERALS else "")


def _patched(call: ast.AST) -> tuple[list[ast.expr], ast.expr | None] | None:
    """For a patch, return the arguments that name its target, and the replacement if it is given one."""
    if not isinstance(call, ast.Call) or not call.args:
        return None
    spelt = f".{dotted(call.func)}"
    is_dotted = spelt.endswith(".patch") or (spelt.endswith("monkeypatch.setattr") and bool(_text(call.args[0])))
    if not is_dotted and not spelt.endswith((".patch.object", "monkeypatch.setattr")):
        return None
    count = 1 if is_dotted else 2
    given = [*call.args[count:], *(each.value for each in call.keywords if each.arg in ("new", "value"))]
    return call.args[:count], next(iter(given), None)


class Unrun:
    def __init__(self, api: Binder, modules: list[Module]) -> None:
        self._api, self._modules = api, modules
        self._made: dict[ast.AST, _Mock] = {}
        self._all: list[_Mock] = []

    def read(self, module: Module) -> None:
        for scope in module.scope.within(""):
            for node in scope.nodes((ast.Call, ast.Assign, ast.Attribute), ""):
                self._statement(node, scope)

    def doubles(self) -> tuple[SeenDouble, ...]:
        return tuple(
            SeenDouble(
                each.key,
                DoubleKind.MOCK,
                each.name,
                each.place,
                each.is_automatic,
                holders=tuple(dict.fromkeys(each.holders)),
                claims=tuple(dict.fromkeys(each.claims)),
                touches=tuple(dict.fromkeys(each.touches)),
            )
            for each in self._all
        )

    def _place(self, scope: Scope, node: ast.expr | ast.stmt | ast.keyword) -> Place:
        return Place(self._api.sources.files.name(scope.module.path), node.lineno)

    def _statement(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.Assign(targets=targets, value=value):
                for target in (each for each in targets if isinstance(each, ast.Attribute)):
                    if mock := self._mock(target.value, scope):
                        self._configure(mock, target.attr, value, scope, self._place(scope, node))
            case ast.Attribute(value=holder, attr=name) if name in _DENYING and isinstance(node.ctx, ast.Load):
                if mock := self._mock(holder, scope):
                    mock.touches.append(Touch(self._place(scope, node), Act.FIND_UNCALLED, name))
            case ast.Call(func=ast.Attribute(value=holder, attr="configure_mock")):
                if mock := self._mock(holder, scope):
                    self._keywords(mock, node, scope)
            case ast.Call() if _patched(node) or last_name(node) in _MAKERS:
                self._mock(node, scope)

    def _configure(self, mock: _Mock, name: str, value: ast.expr, scope: Scope, place: Place) -> None:
        act = _ACTS.get(name, Act.ASSIGN)
        mock.touches.append(Touch(place, act, name if act is Act.ASSIGN else "", _shape(value)))
        if act is not Act.EFFECT and (given := self._mock(value, scope)):
            step = CALL if act is Act.RETURN else name
            given.holders.append((mock.key, step))
            mock.children.setdefault(step, given)

    def _keywords(self, mock: _Mock, call: ast.Call, scope: Scope) -> None:
        for keyword in call.keywords:
            if keyword.arg and keyword.arg not in _OWN_KEYWORDS:
                self._configure(mock, keyword.arg, keyword.value, scope, self._place(scope, call))

    def _child(self, mock: _Mock, step: str) -> _Mock:
        if step not in mock.children:
            name = mock.name + (step if step == CALL else f".{step}")
            child = _Mock(f"{mock.key} {step}", name, mock.place, is_automatic=True, holders=[(mock.key, step)])
            mock.children[step] = child
            self._all.append(child)
        return mock.children[step]

    def _mock(self, node: ast.AST | None, scope: Scope, hops: int = _MAX_HOPS) -> _Mock | None:
        """Return the mock that an expression surely is."""
        if hops == 0:
            return None
        match node:
            case ast.Name():
                return self._of_variable(node, scope, hops - 1)
            case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name):
                return self._of_attribute(name, scope, hops - 1)
            case ast.Attribute(value=holder, attr=name) if name not in _OF_ANY_MOCK:
                if parent := self._mock(holder, scope, hops):
                    return self._child(parent, CALL if name == "return_value" else name)
                return self._put_on_real(node, scope, hops - 1)
            case ast.Call(func=ast.Attribute(value=patcher, attr="start"), args=[]):
                return self._mock(patcher, scope, hops - 1)
            case ast.Call(args=[patcher]) if last_name(node) in ("enterContext", "enter_context"):
                return self._mock(patcher, scope, hops - 1)
            case ast.Call() if _patched(node) or last_name(node) in _MAKERS:
                return self._made.get(node) or self._make(node, scope, hops - 1)
            case ast.Call(func=callee):
                parent = self._mock(callee, scope, hops)
                return parent and self._child(parent, CALL)
        return None

    def _make(self, call: ast.Call, scope: Scope, hops: int) -> _Mock | None:
        target, replacement = _patched(call) or ([], None)
        options = {each.arg: each.value for each in call.keywords}
        if replacement is not None:
            mock = self._mock(replacement, scope, hops)
        elif "new_callable" in options and last_name(options["new_callable"]) not in _MAKERS:
            mock = None
        else:
            place = self._place(scope, call)
            mock = _Mock(f"{place}:{call.col_offset}", last_name(call) if not target else "MagicMock", place)
            self._all.append(mock)
        if mock is None:
            return None
        self._made[call] = mock
        if target:
            mock.claims += self._target(target, scope)
        else:
            specs = [*call.args[:1], *filter(None, map(options.get, ("spec", "spec_set")))]
            mock.claims += [Claim(How.SPEC, path) for spec in specs if (path := self._path(spec, scope))]
        if replacement is None:
            self._keywords(mock, call, scope)
        return mock

    def _target(self, target: list[ast.expr], scope: Scope) -> list[Claim]:
        with self._api.query():
            spelt = getattr(self._api.infer(target[-1], Frame(scope)), "literal", "")
        owner, _, name = (spelt if isinstance(spelt, str) else "").rpartition(".")
        owner = owner if len(target) == 1 else self._path(target[0], scope)
        return [Claim(How.PATCH, owner, (name,))] if owner and name else []

    def _path(self, node: ast.expr, scope: Scope) -> str:
        """Return the dotted name of the module, class or function that an expression is, or of its class."""
        with self._api.query():
            found = solid(self._api.infer(node, Frame(scope)))
        match found:
            case [ModuleObject(name=name)]:
                return name
            case [ClassObject(of=Instance(cls=cls)) | Instance(cls=cls)] if cls.module.name != "builtins":
                return cls.path if self._api.sources.files.role(cls.module.path) is not FileRole.TEST else ""
            case [Function() as function]:
                return function.path
        return ""

    def _of_variable(self, node: ast.Name, scope: Scope, hops: int) -> _Mock | None:
        home: Scope | None = scope
        while home and not home.index.definitions(node.id):
            home = home.parent
        every = home.index.definitions(node.id) if home else []
        found = reaching(every, start(node)) if home is scope else every
        return self._of_definition(found[0], hops) if len(found) == 1 else None

    def _of_definition(self, definition: Definition, hops: int) -> _Mock | None:
        if definition.source is Source.PARAMETER:
            return self._of_parameter(definition.scope, definition.node.arg, hops)
        is_patch = definition.source is Source.ENTERED and _patched(definition.node)
        is_whole = (definition.source is Source.VALUE or is_patch) and not definition.unpacked
        return self._mock(definition.node, definition.scope, hops) if is_whole else None

    def _of_attribute(self, name: str, scope: Scope, hops: int) -> _Mock | None:
        """Take what the method itself assigns, or else the one thing that its class's set-up does."""
        while scope.parent and not scope.parent.is_class:
            scope = scope.parent
        stores = scope.index.stores.get(name, [])
        if not stores and scope.parent:
            stores = [store for cls in self._api.class_at(scope.parent).mro[:-1] for store in cls.stores(name)]
            stores = [each for each in stores if not each.scope.name.startswith("test")]
        return self._of_definition(stores[0], hops) if len(stores) == 1 else None

    def _put_on_real(self, node: ast.Attribute, scope: Scope, hops: int) -> _Mock | None:
        """Follow `client.queue` after `client.queue = Mock()`: here, in the class's set-up, or in a helper."""
        if stores := scope.index.stores_to(dotted(node)):
            found = reaching(stores, start(node))
        elif scope.parent and scope.parent.is_class and dotted(node).startswith("self."):
            methods = (method for cls in self._api.class_at(scope.parent).mro[:-1] for method in cls.methods)
            set_up = (method for method in methods if not method.name.startswith("test"))
            found = [store for method in set_up for store in method.index.stores_to(dotted(node))]
        else:
            found = [*self._stored_by_helpers(node, scope)]
        mock = self._of_definition(found[0], hops) if len(found) == 1 else None
        if mock and (owner := self._path(node.value, scope)):
            mock.claims.append(Claim(How.PATCH, owner, (node.attr,)))
        return mock

    def _stored_by_helpers(self, node: ast.Attribute, scope: Scope) -> Iterator[Definition]:
        """For `client.queue`, yield the `given.queue = ...` of a `def helper(given)` that is called with `client`."""
        holder = dotted(node.value)
        for call in scope.nodes(ast.Call, holder) if holder else ():
            if [*map(dotted, call.args[:1])] == [holder] and start(call) < start(node):
                with self._api.query():
                    callees = solid(self._api.infer(call.func, Frame(scope)))
                for helper in (each.scope for each in callees if isinstance(each, Function)):
                    taken = [each.arg for each in helper.node.args.args][bool(helper.receiver_name) :]
                    yield from helper.index.stores_to(f"{taken[0]}.{node.attr}") if taken else ()

    def _of_parameter(self, function: Scope, name: str, hops: int) -> _Mock | None:
        outside = function.parent or function
        decorators = [(each, outside) for each in reversed(function.node.decorator_list)]
        if outside.is_class and outside.parent and function.name.startswith("test"):
            decorators += [(each, outside.parent) for each in reversed(outside.node.decorator_list)]
        filling = [(each, home) for each, home in decorators if (patch := _patched(each)) and patch[1] is None]
        taken = [each.arg for each in function.node.args.args][bool(function.receiver_name) :]
        if name in taken[: len(filling)]:
            return self._mock(*filling[taken.index(name)], hops)
        if not function.name.startswith("test") and "fixture" not in function.decorators:
            return None
        fixture = next(self._fixtures(name, function), None)
        given = [each.value for each in fixture.nodes((ast.Return, ast.Yield), "")] if fixture else []
        return self._mock(given[0], fixture, hops) if fixture and len(given) == 1 else None

    def _fixtures(self, name: str, user: Scope) -> Iterator[Scope]:
        """Yield the fixtures of a name that a function can see, the nearest first."""
        homes: list[Scope] = []
        while (outer := (homes[-1] if homes else user).parent) is not None:
            homes.append(outer)
        folders = PurePosixPath(user.module.path).parents
        conftests = {
            PurePosixPath(each.path).parent: each for each in self._modules if each.path.endswith("/conftest.py")
        }
        homes += [conftests[folder].scope for folder in folders if folder in conftests]
        for home in homes:
            for definition in reversed(home.index.definitions(name)):
                function = home.child(definition.node) if definition.source is Source.DEF else None
                if function and function is not user and "fixture" in function.decorators:
                    yield function
