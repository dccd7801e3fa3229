"""Read from the tests' source which members a fake, a namespace or a stub can have.

Mocks and patches announce themselves as they are made. These doubles do not, so they are expected by name: after
`class Fake: def send(self): ...` anywhere in test code, a double may come to any `x.send` of production's.

Two things would keep nearly every site open, and so are expected only in the tests that can reach them: special methods
such as `__iter__`, and members that no source spells, as with `__getattr__` or `SimpleNamespace(**data)`. A definition
reaches what it has itself, and whatever is reached by a definition that it mentions.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from marshal import dumps, loads
from typing import Any, NamedTuple

from mockfidelity.core.cache import Cache
from mockfidelity.core.gc_pause import CollectorPaused
from mockfidelity.core.sightings import PROTOCOLS
from mockfidelity.observe import private_builtins
from mockfidelity.observe.original_code import compiled

__builtins__ = private_builtins()

# Stands among the members where tests reach into `sys.modules`, and so may put a stub behind any import.
STUB_MODULE = "<stub module>"
# Stands for the members that no source spells.
ANY_MEMBER = "<any member>"
_SPECIAL_METHODS = frozenset(name for names in PROTOCOLS.values() for name in names)
# Stands among the members where a namespace may be passed as a method's `self`.
_NAMESPACE = "<namespace>"
# What a statement is called if it runs for every test, or hands its value to production at import.
_EVERY_TEST = "<every test>"
_RUN_BY_PYTEST = ("pytest", "setup_module", "setup_function", "setUpModule")

_NAMESPACE_MAKERS = frozenset({"SimpleNamespace", "Namespace", "stub"})
_OPEN_ENDED_NAMES = frozenset(
    {"SimpleNamespace", "__getattr__", "__getattribute__", "__setattr__", "flexmock", "mockito"}
    | {"namedtuple", "make_dataclass", "create_model", "new_class"}
)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_TYPE_ARGUMENTS = 3


class _Definition(NamedTuple):
    """A test, or any other statement at the top of a file. It `has` special methods, or ANY_MEMBER."""

    names: tuple[str, ...]
    mentions: frozenset[str]
    has: frozenset[str]


class GivenNames:
    """What all the test code that has been imported can give to a double.

    `defined` are the names that its classes and modules bind. `assigned` are those that it sets on any object.
    """

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._read: set[tuple[str, int]] = set()
        self._definitions: list[_Definition] = []
        self._reaching: dict[str, set[str]] | None = None
        self.defined: set[str] = set()
        self.assigned: set[str] = set()

    @property
    def has_namespaces(self) -> bool:
        return _NAMESPACE in self.assigned

    def __contains__(self, name: object) -> bool:
        return name in self.defined or name in self.assigned

    def read(self, path: str, source: bytes) -> bool:
        """Take in a file of test code, and tell whether it is new."""
        if (path, hash(source)) in self._read:
            return False
        self._read.add((path, hash(source)))
        slot = f"{path} given names"
        stored = self._cache.get(slot, source)
        if stored is None:
            with CollectorPaused():
                stored = dumps(_summary(source, path))
            self._cache.put(slot, source, stored)
        defined, assigned, definitions = loads(stored)
        self.defined.update(defined)
        self.assigned.update(assigned)
        self._definitions += map(_Definition._make, definitions)
        self._reaching = None
        return True

    def reached_by(self, names: list[str]) -> list[str]:
        """Return the special methods that some code can give a double, with ANY_MEMBER if it can give that.

        For a test, the `names` are those of its function, its classes and its fixtures.
        """
        if self._reaching is None:
            members = {member for each in self._definitions for member in each.has}
            self._reaching = {member: self._definitions_reaching(member) for member in members}
        return [member for member, found in self._reaching.items() if _EVERY_TEST in found or found.intersection(names)]

    def _definitions_reaching(self, member: str) -> set[str]:
        found: set[str] = set()
        new = {name for each in self._definitions if member in each.has for name in each.names}
        while new:
            found |= new
            mentioning = (each for each in self._definitions if not new.isdisjoint(each.mentions))
            new = {name for each in mentioning for name in each.names} - found
        return found


def _summary(source: bytes, path: str) -> tuple[set[str], set[str], list[tuple[Any, ...]]]:
    """Return a file's defined names, its assigned names and its definitions, in a form that can be stored."""
    try:
        module = compiled(source, path, ast.PyCF_ONLY_AST)
    except (SyntaxError, ValueError):
        return set(), set(), []  # Its import fails, and says why.
    defined, assigned, definitions = set(_bound_in(module.body)), set[str](), []
    for names, node in _top_level(module):
        reader = _Reader(node)
        has = _SPECIAL_METHODS & (reader.defined | reader.assigned)
        if reader.is_open_ended:
            has |= {ANY_MEMBER}
            # Its double may be left for a test that does not reach it, and these are the likely members.
            assigned |= reader.keywords
        defined |= reader.defined - _SPECIAL_METHODS
        assigned |= reader.assigned - _SPECIAL_METHODS
        definitions.append((names, frozenset(reader.mentions), has))
    return defined, assigned, definitions


def _top_level(module: ast.Module) -> Iterator[tuple[tuple[str, ...], ast.AST]]:
    """Yield the names and the code of each definition. A test method is one of its own, apart from its class."""
    for node in module.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (((alias.asname,), alias) for alias in node.names if alias.asname)
        elif isinstance(node, ast.ClassDef):
            tests = [each for each in node.body if isinstance(each, _FUNCTIONS) and each.name.startswith("test")]
            yield from (((test.name,), test) for test in tests)
            node.body = [each for each in node.body if each not in tests]
            yield (node.name,), node
        else:
            names = tuple(_bound_in([node])) if isinstance(node, (*_FUNCTIONS, ast.Assign, ast.AnnAssign)) else ()
            if not names or names[0].startswith(_RUN_BY_PYTEST):
                names = (_EVERY_TEST,)
            yield (*names, *_fixture_names(node)), node


def _fixture_names(node: ast.stmt) -> Iterator[str]:
    """Yield the other name of `@fixture(name="other")`."""
    for decorator in getattr(node, "decorator_list", ()):
        for keyword in getattr(decorator, "keywords", ()):
            if keyword.arg == "name" and isinstance(keyword.value, ast.Constant):
                yield str(keyword.value.value)


def _bound_in(body: Iterable[ast.AST]) -> Iterator[str]:
    """Yield the names that the body of a class or a module binds."""
    for node in body:
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.stmt | ast.Tuple | ast.List | ast.ExceptHandler):
            yield from _bound_in(ast.iter_child_nodes(node))


def _last_name(node: ast.AST) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def _is_instance_dict(node: ast.AST) -> bool:
    return _last_name(node) == "__dict__" or (isinstance(node, ast.Call) and _last_name(node.func) == "vars")


class _Reader:
    """Goes through one definition. One that `is_open_ended` can make members which no source spells.

    No string of the source's is kept, since one may be a secret.
    """

    def __init__(self, definition: ast.AST) -> None:
        self.defined: set[str] = set()
        self.assigned: set[str] = set()
        self.mentions: set[str] = set()
        self.keywords: set[str] = set()
        self.is_open_ended = False
        waiting = [definition]
        while waiting:
            waiting += self._visit(waiting.pop())
        self.is_open_ended |= not _OPEN_ENDED_NAMES.isdisjoint(self.mentions)
        if "SimpleNamespace" in self.mentions:
            self.assigned.add(_NAMESPACE)
        if "modules" in self.mentions:
            self.assigned.add(STUB_MODULE)

    def _visit(self, node: ast.AST) -> Iterable[ast.AST]:
        """Take note of one node, and return those below it that matter."""
        match node:
            case ast.Name():
                self.mentions.add(node.id)
                return ()
            case ast.Constant():
                if type(node.value) is str and node.value == "sys.modules":
                    self.mentions.add("modules")
                return ()
            case ast.Attribute():
                self.mentions.add(node.attr)
                if isinstance(node.ctx, ast.Store):
                    self.assigned.add(node.attr)
                    self.is_open_ended |= node.attr == "__dict__"
                self.is_open_ended |= node.attr in ("update", "setdefault") and _is_instance_dict(node.value)
                return (node.value,)
            case ast.Call():
                return self._call(node)
            case ast.Subscript(ctx=ast.Store()):
                self.is_open_ended |= _is_instance_dict(node.value)
            case ast.ClassDef():
                self.defined.update(_bound_in(node.body))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.mentions.add(node.name)
                return (node.args, *node.decorator_list, *node.body)
            case ast.arg():
                self.mentions.add(node.arg)
                return ()
            case ast.alias():
                self.mentions.add(node.name)
        return ast.iter_child_nodes(node)

    def _call(self, call: ast.Call) -> Iterable[ast.AST]:
        name, keywords = _last_name(call.func), [keyword.arg for keyword in call.keywords if keyword.arg]
        values = [*call.args, *(keyword.value for keyword in call.keywords)]
        self.keywords.update(keywords)
        if name in _NAMESPACE_MAKERS and len(keywords) == len(values):
            self.assigned.update(keywords, [_NAMESPACE, "__dict__"])
            return values
        if name == "stub" or (name == "type" and len(call.args) == _TYPE_ARGUMENTS):
            self.is_open_ended = True
        elif name == "setattr" and isinstance(call.func, ast.Name):
            match call.args:
                case [_, ast.Constant(value=str(member)), _]:
                    self.assigned.add(member)
                case _:
                    self.is_open_ended = True
        return [call.func, *values]
