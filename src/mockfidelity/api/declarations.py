"""What a module declares, as griffe reads it from a syntax tree that is already parsed.

`griffe.load` would read the whole package and run git, and `griffe.visit` would parse the file a second time.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import griffe

Declared = griffe.Module | griffe.Class | griffe.Function | griffe.Attribute
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class _ByNode(griffe.Extension):
    """Keeps the object that each statement declared, also where a later statement takes over its name."""

    def __init__(self) -> None:
        self.objects: dict[object, Any] = {}

    def on_instance(self, *, node: object, obj: griffe.Object, **kwargs: Any) -> None:
        self.objects[node] = obj

    def on_members(self, *, obj: griffe.Object, **kwargs: Any) -> None:
        # A stub's overloads have no implementation, and griffe would not count them as a member.
        for name, overloads in getattr(obj, "overloads", {}).items():
            if overloads:
                overloads[-1].overloads = list(overloads)
                obj.set_member(name, overloads[-1])


class _MissingMembers(griffe.Extension):
    """Gives a class the members that griffe leaves out: the names in its `__slots__`, and what its body binds in a
    tuple, a loop or a `with`. What methods assign to `self` is looked up on demand, by `Class.stores`.
    """

    def __init__(self, other_platforms: set[ast.AST]) -> None:
        self._other_platforms = other_platforms

    def on_class_members(self, *, node: Any, cls: griffe.Class, **kwargs: Any) -> None:
        for name, line in self._bound_names(node.body):
            if name not in cls.members:
                cls.set_member(name, griffe.Attribute(name, lineno=line))

    def _bound_names(self, statements: list[ast.AST]) -> Iterator[tuple[str, int]]:
        for node in statements:
            if node in self._other_platforms:
                continue
            match node:
                case ast.Assign(targets=[ast.Name(id="__slots__")]) | ast.AnnAssign(target=ast.Name(id="__slots__")):
                    yield from ((name, node.lineno) for name in slot_names(node.value) or ())
                case ast.Name(ctx=ast.Store()):
                    yield node.id, node.lineno
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    yield node.name, node.lineno
                case ast.stmt() | ast.Tuple() | ast.List() | ast.Starred() | ast.withitem() | ast.excepthandler():
                    yield from self._bound_names(list(ast.iter_child_nodes(node)))


def slot_names(value: ast.expr | None) -> list[str] | None:
    """Return the names that `__slots__` is given, if they are written out."""
    try:
        names = ast.literal_eval(value) if value else None
    except ValueError:
        return None
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)


class Declarations(griffe.Visitor):
    """One module's declarations. `holds` evaluates a test of the Python version or platform, or returns None."""

    def __init__(self, name: str, path: str, tree: ast.Module, holds: Callable[[ast.expr], bool | None]) -> None:
        package, _, last = name.rpartition(".")
        self._by_node, self._holds = _ByNode(), holds
        self._other_platforms: set[ast.AST] = set()
        self.decorators: dict[ast.AST, tuple[str, ...]] = {}
        self._bodies: dict[ast.AST, griffe.Class] = {}
        extensions = griffe.Extensions(self._by_node, _MissingMembers(self._other_platforms))
        super().__init__(last, Path(path), "", extensions, _package(package))
        with griffe.logger.disable():
            self.visit(tree)

    def visit(self, node: ast.AST) -> None:
        if isinstance(node, ast.expr) or node in self._other_platforms:
            return
        if isinstance(node, _DEFINITIONS) and self.current and self.current.is_function:
            return
        if isinstance(node, ast.If) and (holds := self._holds(node.test)) is not None:
            self._other_platforms.update(node.orelse if holds else node.body)
        outer = self.current
        if isinstance(node, _DEFINITIONS):
            # Resolved now, since a later `def property` in the same class must not change what `@property` was.
            self.decorators[node] = tuple(_path(each, outer) for each in node.decorator_list)
        try:
            super().visit(node)
        except (griffe.GriffeError, KeyError):
            # Such as `@name.setter` where `name` is imported. `of` reads that statement alone, if it is asked for.
            self.current = outer

    def of(self, node: Any, outer: list[Any]) -> Declared:
        """Return what a module, class or def declares. `outer` has the nodes around it, with the module first."""
        objects = self._by_node.objects
        if node not in objects and not isinstance(outer[-1], ast.Module | ast.ClassDef):
            self._body(outer)
        if node not in objects:
            # It is for another platform, and must not become a member here.
            self._other_platforms.discard(node)
            around = self._namespace(outer)
            self._read([node], griffe.Class("", parent=around))
            objects[node].parent = around
        found: Declared = objects[node]
        return found

    def symbol(self, name: ast.expr, outer: list[Any]) -> str:
        return _path(name, self._namespace(outer))

    def _namespace(self, nodes: list[Any]) -> Any:
        """Return the object in which the last of some nested nodes looks its names up."""
        return self.of(nodes[-1], nodes[:-1]) if isinstance(nodes[-1], ast.Module | ast.ClassDef) else self._body(nodes)

    def _body(self, nodes: list[Any]) -> griffe.Class:
        """griffe does not enter functions, so a function's body is read as if it were a class's."""
        function = nodes[-1]
        if function not in self._bodies:
            self._bodies[function] = griffe.Class(function.name, parent=self._namespace(nodes[:-1]))
            self._read(list(griffe.ast_children(function)), self._bodies[function])
        return self._bodies[function]

    def _read(self, statements: list[ast.AST], into: griffe.Class) -> None:
        self.current = into
        with griffe.logger.disable():
            for statement in statements:
                self.visit(statement)


def _path(node: ast.expr, namespace: Any) -> str:
    """Return where a dotted name, or a call's callee, is imported from or defined. The rest are builtins."""
    if isinstance(node, ast.Call):
        return _path(node.func, namespace)
    if isinstance(node, ast.Attribute):
        return (base := _path(node.value, namespace)) and f"{base}.{node.attr}"
    if not isinstance(node, ast.Name):
        return ""
    try:
        return str(namespace.resolve(node.id))
    except griffe.NameResolutionError:
        return f"builtins.{node.id}"


def _package(name: str) -> griffe.Module | None:
    """Return a chain of empty packages, against which griffe resolves relative imports."""
    outer, _, last = name.rpartition(".")
    return griffe.Module(last, filepath=Path(last, "__init__.py"), parent=_package(outer)) if name else None
