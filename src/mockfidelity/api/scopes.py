"""Index which statements give each name its value, in a module, a class or a function.

griffe says what a statement declares (`Scope.declared`). It cannot say what a name holds: it keeps one of a name's
definitions where `try` or `if` leaves several, skips `for`, `with` and tuple targets, and does not enter functions.
"""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from typing import Any

from mockfidelity.api.declarations import Declarations, Declared

Position = tuple[int, int]
END: Position = (1 << 30, 0)
Def = ast.FunctionDef | ast.AsyncFunctionDef
_MAY_BIND_IN_EXPRESSION = re.compile(r"\bfor\b|\blambda\b|:=")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@cache
def _children_fields(kind: type[ast.AST]) -> tuple[str, ...]:
    """`ast.iter_child_nodes` would visit every field, and this walk is much of an analysis's time."""
    skipped = {"ctx", "op", "ops", "id", "attr", "arg", "kind", "type_comment"}
    skipped |= {"body"} if issubclass(kind, Def | ast.ClassDef) else {"value"} if kind is ast.Constant else set()
    return tuple(name for name in kind._fields if name not in skipped)


def start(node: Any) -> Position:
    return node.lineno, node.col_offset


def end(node: Any) -> Position:
    return node.end_lineno, node.end_col_offset


def dotted(node: ast.AST) -> str:
    """Return `a.b.c` for such an expression, else nothing."""
    if isinstance(node, ast.Attribute):
        return (base := dotted(node.value)) and f"{base}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST) -> str:
    """Return the final name of a decorator or callee."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


@dataclass(eq=False)
class Module:
    """A parsed file. `holds` evaluates a test of the Python version or platform, or returns None."""

    name: str
    path: str
    text: str
    tree: ast.Module
    is_project: bool
    holds: Callable[[ast.expr], bool | None]

    @cached_property
    def is_stub(self) -> bool:
        return self.path.endswith(".pyi")

    @property
    def package(self) -> str:
        return self.name if "/__init__.py" in self.path else self.name.rpartition(".")[0]

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.tree, self, None)

    @cached_property
    def declarations(self) -> Declarations:
        return Declarations(self.name, self.path, self.tree, self.holds)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def imported(self, node: ast.ImportFrom) -> str:
        base = self.package.split(".")[: len(self.package.split(".")) - node.level + 1] if node.level else []
        return ".".join(filter(None, [*base, node.module]))


class Source(Enum):
    """How a definition's node gives the value."""

    VALUE = auto()
    ITERATED = auto()
    ASYNC_ITERATED = auto()
    ENTERED = auto()
    ASYNC_ENTERED = auto()
    CAUGHT = auto()
    IMPORT = auto()
    DEF = auto()
    CLASS = auto()
    PARAMETER = auto()
    ALIAS = auto()
    TYPE_PARAMETER = auto()
    DECLARED = auto()
    OPAQUE = auto()


class Reach(Enum):
    HERE = auto()
    UNTYPED = auto()
    ELSEWHERE = auto()


@dataclass(eq=False)
class Block:
    """Statements that may not run. UNTYPED ones are hidden from type checkers; ELSEWHERE is another platform."""

    first: Position
    last: Position
    parent: Block | None
    statement: ast.AST
    reach: Reach = Reach.HERE
    is_loop: bool = False
    returns: bool = False

    def holds(self, position: Position) -> bool:
        return self.first <= position <= self.last

    def chain(self) -> Iterator[Block]:
        block: Block | None = self
        while block:
            yield block
            block = block.parent


@dataclass(eq=False)
class Definition:
    """`unpacked` indexes into the value, with None for an unknown index. A `local` one exists only in its block."""

    source: Source
    node: Any
    scope: Scope
    at: Position
    block: Block | None
    target: Any
    unpacked: tuple[int | None, ...] = ()
    annotation: ast.expr | None = None
    local: bool = False

    @property
    def reach(self) -> Reach:
        return self.block.reach if self.block else Reach.HERE


class Scope:
    def __init__(self, node: Any, module: Module, parent: Scope | None) -> None:
        self.node, self.module, self.parent = node, module, parent
        self.is_function = isinstance(node, Def)
        self.is_class = isinstance(node, ast.ClassDef)
        self._children: dict[ast.AST, Scope] = {}
        self._within: dict[str, list[Scope]] = {}
        self._of_kinds: dict[Any, list[Any]] = {}

    @property
    def name(self) -> str:
        return self.node.name if self.parent else self.module.name

    @cached_property
    def qualname(self) -> str:
        return f"{self.parent.qualname}.{self.name}".lstrip(".") if self.parent else ""

    @cached_property
    def path(self) -> str:
        return f"{self.module.name}.{self.qualname}".rstrip(".")

    @cached_property
    def declared(self) -> Declared:
        """Return griffe's account of this module, class or def. That of a property's getter is an Attribute."""
        return self.module.declarations.of(self.node, self._nodes[:-1])

    @property
    def _nodes(self) -> list[Any]:
        return [*self.parent._nodes, self.node] if self.parent else [self.node]

    @property
    def nearest_class(self) -> Scope | None:
        """Return this scope if it is a class, or else the class around it."""
        if self.is_class:
            return self
        return self.parent.nearest_class if self.parent else None

    def child(self, node: ast.AST) -> Scope:
        if node not in self._children:
            self._children[node] = Scope(node, self.module, self)
        return self._children[node]

    def innermost(self, position: Position) -> Scope:
        nested = self.index.nested
        after = bisect_right(nested, position, key=start)
        if after and position <= end(node := nested[after - 1]):
            first = node.body[0]
            if start((getattr(first, "decorator_list", None) or [first])[0]) <= position:
                return self.child(node).innermost(position)
        return self

    @cached_property
    def index(self) -> Index:
        return Index(self)

    @cached_property
    def expressions(self) -> list[Any]:
        """Return this scope's own nodes, which leave out the bodies of the functions and classes inside it."""
        return list(self.parents)

    @cached_property
    def parents(self) -> dict[Any, Any]:
        """Map each of this scope's own nodes to its parent."""
        found: dict[Any, Any] = dict.fromkeys(self.node.body, self.node)
        waiting = list(self.node.body)
        while waiting:
            node = waiting.pop()
            for name in _children_fields(node.__class__):
                value = getattr(node, name, None)
                for child in value if type(value) is list else (value,):
                    if isinstance(child, ast.AST):
                        found[child] = node
                        waiting.append(child)
        return found

    @cached_property
    def text(self) -> str:
        return (
            "\n".join(self.module.lines[self.node.lineno - 1 : self.node.end_lineno])
            if self.parent
            else self.module.text
        )

    def nodes(self, kinds: Any, clue: str) -> list[Any]:
        """Return the nodes of some kinds, in source order. Most scopes lack the `clue`, and need no walk."""
        if clue not in self.text:
            return []
        if kinds not in self._of_kinds:
            self._of_kinds[kinds] = sorted((node for node in self.expressions if isinstance(node, kinds)), key=start)
        return self._of_kinds[kinds]

    def within(self, clue: str) -> list[Scope]:
        """Return this scope and those inside it, at any depth, passing over those whose text lacks the `clue`."""
        if clue not in self._within:
            self._within[clue] = self._having(clue) if clue in self.text else []
        return self._within[clue]

    def _having(self, clue: str) -> list[Scope]:
        return [self, *[scope for inner in self._inner if clue in inner.text for scope in inner._having(clue)]]

    @cached_property
    def _inner(self) -> list[Scope]:
        return [self.child(node) for node in self.index.nested]

    def symbol(self, node: ast.expr) -> str:
        """Return the path of a dotted name or a callee, going by this module alone: `t.cast` is `typing.cast`."""
        return self.module.declarations.symbol(node, self._nodes)

    @cached_property
    def decorator_paths(self) -> tuple[str, ...]:
        """Return each decorator's `symbol`, outermost first."""
        if not self.node.decorator_list:
            return ()
        declarations = self.module.declarations
        declarations.of(self.node, self._nodes[:-1])
        return declarations.decorators[self.node]

    @cached_property
    def decorators(self) -> frozenset[str]:
        """Return the decorators' own names, whatever they were imported as."""
        return frozenset(path.rpartition(".")[2] for path in self.decorator_paths)

    @property
    def is_static(self) -> bool:
        return not {"builtins.staticmethod", "abc.abstractstaticmethod"}.isdisjoint(self.decorator_paths)

    @cached_property
    def is_generator(self) -> bool:
        return bool(self.nodes((ast.Yield, ast.YieldFrom), "yield"))

    @cached_property
    def receiver_name(self) -> str:
        """Return what a method calls its `self` or `cls`."""
        if not (self.is_function and self.parent and self.parent.is_class) or self.is_static:
            return ""
        first = next((str(arg.arg) for arg in (*self.node.args.posonlyargs, *self.node.args.args)), "")
        if first in ("self", "cls") or self.node.decorator_list:
            return first
        # The class body may use a def as a plain function, as in `converters = {"width": parse_width}`.
        reads = (node for node in self.parent.nodes(ast.Name, self.name) if node.id == self.name)
        return "" if any(isinstance(node.ctx, ast.Load) for node in reads) else first

    @property
    def takes_class(self) -> bool:
        is_marked = not {"builtins.classmethod", "abc.abstractclassmethod"}.isdisjoint(self.decorator_paths)
        return is_marked or self.name in ("__new__", "__init_subclass__", "__class_getitem__")

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """Return the body, without its docstring and placeholders."""
        idle = (ast.Pass,)
        return [
            node
            for node in self.node.body
            if not isinstance(node, idle) and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        ]

    @property
    def only_raises(self) -> bool:
        body = self.statements
        return bool(body) and isinstance(body[-1], ast.Raise) and not self.index.returns and not self.is_generator


class Index:
    """A scope's `names`, its `stores` to attributes, and the functions and classes `nested` directly in it."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.names: dict[str, list[Definition]] = {}
        self.stores: dict[str, list[Definition]] = {}
        self.stars: list[ast.ImportFrom] = []
        self.stars_elsewhere: list[ast.ImportFrom] = []
        self.nested: list[Any] = []
        self.returns: list[ast.Return] = []
        self.outer_names: set[str] = set()
        for parameter in getattr(scope.node, "type_params", ()):
            self._add(parameter.name, Source.TYPE_PARAMETER, parameter, (0, 0), None)
        if scope.is_function:
            for argument in all_arguments(scope.node.args):
                self._add(argument.arg, Source.PARAMETER, argument, (0, 0), None)
        self._statements(scope.node.body, None)
        if scope.is_function or scope.module.is_project:
            self._expressions()

    def definitions(self, name: str) -> list[Definition]:
        return self.names.get(name, [])

    def stores_to(self, target: str) -> list[Definition]:
        """Return the assignments to a dotted name, such as `self.client`."""
        return [each for each in self.stores.get(target.rpartition(".")[2], []) if dotted(each.target) == target]

    def _add(self, name: str, source: Source, node: Any, at: Position, block: Block | None, **more: Any) -> None:
        self.names.setdefault(name, []).append(Definition(source, node, self._scope, at, block, node, **more))

    def _bind(self, target: Any, source: Source, node: Any, at: Position, block: Block | None, **more: Any) -> None:
        if isinstance(target, ast.Name | ast.Attribute):
            table, name = (self.names, target.id) if isinstance(target, ast.Name) else (self.stores, target.attr)
            table.setdefault(name, []).append(Definition(source, node, self._scope, at, block, target, **more))
        elif isinstance(target, ast.Starred):
            self._bind(target.value, Source.OPAQUE, node, at, block, **more)
        elif isinstance(target, ast.Tuple | ast.List):
            is_exact = not any(isinstance(element, ast.Starred) for element in target.elts)
            for i, element in enumerate(target.elts):
                unpacked = (*more.get("unpacked", ()), i if is_exact else None)
                self._bind(element, source, node, at, block, **(more | {"unpacked": unpacked}))

    def _branch(
        self, body: list[ast.stmt], owner: Any, parent: Block | None, reach: Reach = Reach.HERE
    ) -> Block | None:
        if not body:
            return None
        reach = parent.reach if parent and parent.reach is not Reach.HERE else reach
        is_loop = isinstance(owner, ast.For | ast.AsyncFor | ast.While) and body is owner.body
        # A loop's block starts at its head, since a `while` test sees what the body assigned.
        first = start(owner) if is_loop or isinstance(owner, ast.ExceptHandler) else start(body[0])
        block = Block(first, end(body[-1]), parent, owner, reach, is_loop, isinstance(body[-1], ast.Return))
        if isinstance(owner, ast.For | ast.AsyncFor) and is_loop:
            source = Source.ITERATED if isinstance(owner, ast.For) else Source.ASYNC_ITERATED
            block.first = (end(owner.iter)[0], end(owner.iter)[1] + 1)
            self._bind(owner.target, source, owner.iter, block.first, block)
        elif isinstance(owner, ast.ExceptHandler) and owner.name:
            self._add(owner.name, Source.CAUGHT, owner.type, start(owner), block)
        self._statements(body, block)
        return block

    def _reaches(self, test: ast.expr) -> tuple[Reach, Reach]:
        negated = isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)
        if last_name(test.operand if isinstance(test, ast.UnaryOp) else test) == "TYPE_CHECKING":
            return (Reach.UNTYPED, Reach.HERE) if negated else (Reach.HERE, Reach.UNTYPED)
        holds = None if self._scope.is_function else self._scope.module.holds(test)
        if holds is None:
            return Reach.HERE, Reach.HERE
        if not holds:
            return Reach.ELSEWHERE, Reach.HERE
        # The `else` of `if sys.version_info >= (3, 11) and TYPE_CHECKING` is what runs.
        is_for_checkers = any(last_name(part) == "TYPE_CHECKING" for part in getattr(test, "values", ()))
        return Reach.HERE, Reach.UNTYPED if is_for_checkers else Reach.ELSEWHERE

    def _statements(self, body: list[ast.stmt], block: Block | None) -> None:
        for node in body:
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    self.nested.append(node)
                    self._add(
                        node.name, Source.CLASS if type(node) is ast.ClassDef else Source.DEF, node, end(node), block
                    )
                case ast.Assign():
                    for target in node.targets:
                        self._bind(target, Source.VALUE, node.value, end(node), block)
                case ast.AnnAssign():
                    source = Source.DECLARED if node.value is None else Source.VALUE
                    self._bind(node.target, source, node.value, end(node), block, annotation=node.annotation)
                case ast.AugAssign():
                    self._bind(node.target, Source.OPAQUE, node, end(node), block)
                case ast.Import() | ast.ImportFrom():
                    self._import(node, block)
                case ast.If():
                    for branch, reach in zip((node.body, node.orelse), self._reaches(node.test), strict=True):
                        self._branch(branch, node, block, reach)
                case ast.For() | ast.AsyncFor() | ast.While():
                    self._branch(node.body, node, block)
                    self._branch(node.orelse, node, block)
                case ast.With() | ast.AsyncWith():
                    source = Source.ENTERED if isinstance(node, ast.With) else Source.ASYNC_ENTERED
                    for item in node.items:
                        self._bind(item.optional_vars, source, item.context_expr, end(item.context_expr), block)
                    self._statements(node.body, block)
                case ast.Try() | ast.TryStar():
                    self._branch(node.body, node, block)
                    for handler in node.handlers:
                        self._branch(handler.body, handler, block)
                    self._branch(node.orelse, node, block)
                    self._statements(node.finalbody, block)
                case ast.Match():
                    self._match(node, block)
                case ast.Return():
                    self.returns.append(node)
                case ast.Global() | ast.Nonlocal():
                    self.outer_names.update(node.names)
                case _ if type(node).__name__ == "TypeAlias":
                    self._add(vars(node)["name"].id, Source.ALIAS, vars(node)["value"], end(node), block)

    def _import(self, node: ast.Import | ast.ImportFrom, block: Block | None) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom) and alias.name == "*":
                (self.stars_elsewhere if block and block.reach is Reach.ELSEWHERE else self.stars).append(node)
            else:
                name = alias.asname or alias.name.partition(".")[0]
                self.names.setdefault(name, []).append(
                    Definition(Source.IMPORT, node, self._scope, end(node), block, alias)
                )

    def _match(self, node: ast.Match, block: Block | None) -> None:
        for request in node.cases:
            inner = Block(start(request.pattern), end(request.body[-1]), block, node)
            captures = dict(_captures(request.pattern))
            for part in ast.walk(request.pattern):
                name = getattr(part, "name", None) or getattr(part, "rest", None)
                if name and part in captures:
                    target = ast.copy_location(ast.Name(name, ast.Store()), part)
                    self._bind(target, Source.VALUE, node.subject, inner.first, inner, unpacked=captures[part])
                elif name:
                    self._add(name, Source.OPAQUE, part, inner.first, inner)
            self._statements(request.body, inner)

    def _expressions(self) -> None:
        if not _MAY_BIND_IN_EXPRESSION.search(self._scope.text):
            return
        for node in self._scope.expressions:
            if isinstance(node, ast.NamedExpr):
                self._bind(node.target, Source.VALUE, node.value, end(node), Block(end(node), end(node), None, node))
            elif isinstance(node, ast.Lambda):
                block = Block(start(node.body), end(node), None, node)
                for argument in all_arguments(node.args):
                    self._add(argument.arg, Source.OPAQUE, argument, start(node), block, local=True)
            elif isinstance(node, _COMPREHENSIONS):
                for loop in node.generators:
                    source = Source.ASYNC_ITERATED if loop.is_async else Source.ITERATED
                    block = Block(start(node), end(node), None, node)
                    self._bind(loop.target, source, loop.iter, start(node), block, local=True)
        for definitions in self.names.values():
            definitions.sort(key=lambda definition: definition.at)


def _captures(pattern: ast.pattern, path: tuple[int, ...] = ()) -> Iterator[tuple[ast.AST, tuple[int, ...]]]:
    """Yield the bare names in a pattern such as `("ok", reply)`, each with its indexes into the subject."""
    match pattern:
        case ast.MatchAs(pattern=None):
            yield pattern, path
        case ast.MatchSequence(patterns=parts) if not any(isinstance(part, ast.MatchStar) for part in parts):
            for index, part in enumerate(parts):
                yield from _captures(part, (*path, index))


def all_arguments(arguments: ast.arguments) -> list[ast.arg]:
    every = (*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg)
    return [argument for argument in every if argument]


def visible(definitions: list[Definition]) -> list[Definition]:
    """Return the definitions that hold on this platform, preferring those written for type checkers."""
    for reach in (Reach.HERE, Reach.UNTYPED):
        if found := [d for d in definitions if d.reach is reach and not d.local]:
            return found
    return []


def reaching(definitions: list[Definition], at: Position) -> list[Definition]:
    """Return the definitions whose value a name can have at a position."""
    for definition in reversed(definitions):
        is_own_source = definition.source is not Source.OPAQUE and definition.local and _spans(definition.node, at)
        if definition.local and definition.block and definition.block.holds(at) and not is_own_source:
            return [definition]
    candidates = [d for d in visible(definitions) if d.source is not Source.DECLARED]
    found: list[Definition] = []
    for definition in reversed(candidates):
        if definition.at <= at and not _cannot_reach(definition, at):
            found.insert(0, definition)
            if definition.block is None or definition.block.holds(at):
                break
    last_sure = found[0].at if found else (0, 0)
    for definition in candidates:
        loops = (block for block in definition.block.chain() if block.is_loop) if definition.block else ()
        if definition.at > at and any(loop.holds(at) and not loop.holds(last_sure) for loop in loops):
            found.append(definition)
    return found


def _spans(node: ast.AST, at: Position) -> bool:
    return start(node) <= at <= end(node)


def _cannot_reach(definition: Definition, at: Position) -> bool:
    blocks = list(definition.block.chain()) if definition.block else []
    if at == END or any(block.is_loop or isinstance(block.statement, ast.Try) for block in blocks):
        return False
    apart = (block for block in blocks if not block.holds(at))
    return any(b.returns or (isinstance(b.statement, ast.If | ast.Match) and _spans(b.statement, at)) for b in apart)
