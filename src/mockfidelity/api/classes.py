"""A class as its source declares it: the order of its bases, its members, and what its methods assign."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import griffe

from mockfidelity.api.declarations import slot_names
from mockfidelity.api.dynamic import NAMING_CLUES, NamedStore, own_stores
from mockfidelity.api.scopes import Definition, Scope, Source, last_name, visible

# These copy what an object already has.
_COPYING = frozenset(
    {"__setstate__", "__setattr__", "__copy__", "__deepcopy__", "copy", "clone", "_clone", "_generate"}
)


class Class(ABC):
    """What is abstract takes inference, since a base or a decorator can be any expression.

    What is `Any` comes from `reals`, which is built on this class. `outer` is the frame around the statement.
    """

    outer: Any

    def __init__(self, scope: Scope) -> None:
        self.scope, self.name, self.path, self.module = scope, scope.name, scope.path, scope.module
        self._stored: dict[str | None, list[Definition]] = {}

    def __repr__(self) -> str:
        return self.path

    @property
    @abstractmethod
    def bases(self) -> list[Class | None]:
        """Return the bases, with None for one that cannot be read."""

    @property
    @abstractmethod
    def _object(self) -> Class: ...

    @property
    @abstractmethod
    def parameters(self) -> tuple[Any, ...]:
        """Return the class's type variables."""

    @abstractmethod
    def applied(self, base: Class) -> Any:
        """Return an instance of a base, with the type arguments that this class gives it."""

    @abstractmethod
    def has_form(self, name: str) -> bool:
        """Tell whether one of `typing`'s forms, such as Protocol, is among the bases."""

    @property
    @abstractmethod
    def decorations(self) -> list[tuple[str, ast.expr]]:
        """Return the path at which each decorator is defined, with its node."""

    @property
    @abstractmethod
    def metaclass(self) -> str:
        """Return the path of this class's own metaclass, if it has an unusual one."""

    @property
    @abstractmethod
    def computed_stores(self) -> list[tuple[Scope, NamedStore]]:
        """Return those of `named_stores` whose names the method's source does not show."""

    @abstractmethod
    def reshaped_by(self, understood: tuple[str, ...] = ()) -> str:
        """Name a base, decorator or metaclass that may have changed the class since its source ran."""

    @abstractmethod
    def open_because(self, understood: tuple[str, ...] = ()) -> str:
        """Say why instances may have members that neither the source nor the imported class shows."""

    @cached_property
    def mro(self) -> list[Class]:
        """Return the class and its ancestors, in the order in which Python looks through them."""
        bases = [base for base in self.bases if base]
        # A class that seems to derive from itself must find no ancestors, rather than ask again.
        vars(self)["mro"] = [self]
        lines = [[cls for cls in base.mro if cls is not self] for base in bases]
        if self is not self._object:
            lines.append([self._object])
        try:
            return [self, *griffe.c3linear_merge(*lines, bases)]
        except ValueError:
            # Stubs give classes bases that they lack at run time, in orders that Python would refuse.
            return [self, *reversed(dict.fromkeys(reversed([cls for line in lines for cls in line])))]

    def derives_from(self, *paths: str) -> bool:
        return not self._ancestry.isdisjoint(paths)

    @cached_property
    def _ancestry(self) -> frozenset[str]:
        return frozenset(ancestor.path for ancestor in self.mro)

    @cached_property
    def is_protocol(self) -> bool:
        return self.has_form("Protocol")

    @cached_property
    def is_typed_dict(self) -> bool:
        return any(ancestor.has_form("TypedDict") for ancestor in self.mro)

    @property
    def is_interface(self) -> bool:
        """Tell whether the class only names what its implementations have in common."""
        return self.is_protocol or self.module.name in ("typing", "_collections_abc", "numbers", "_typeshed")

    @property
    def is_abstract(self) -> bool:
        """Tell whether the class's own statement makes it an ABC, with which unrelated classes may register."""
        node = self.scope.node
        written = (*node.bases, *(keyword.value for keyword in node.keywords))
        return any(self.module.scope.symbol(each) in ("abc.ABC", "abc.ABCMeta") for each in written)

    @cached_property
    def members(self) -> Mapping[str, griffe.Object | griffe.Alias]:
        """Return what griffe says that the class itself declares, with its kind and its parameters."""
        return self.scope.declared.members

    def own(self, name: str) -> list[Definition]:
        """Return the statements of the class's own body that give a member its value."""
        return self._own.get(name, [])

    @cached_property
    def _own(self) -> dict[str, list[Definition]]:
        names = self.scope.index.names.items()
        return {name: [d for d in visible(found) if d.source is not Source.TYPE_PARAMETER] for name, found in names}

    def find(self, name: str) -> tuple[Class, list[Definition]] | None:
        return next(((ancestor, found) for ancestor in self.mro if (found := ancestor.own(name))), None)

    def method(self, name: str) -> Scope | None:
        """Return the last `def` of a name in this class's own body."""
        return next((self.scope.child(d.node) for d in reversed(self.own(name)) if d.source is Source.DEF), None)

    @cached_property
    def methods(self) -> list[Scope]:
        return [self.scope.child(node) for node in self.scope.index.nested if not isinstance(node, ast.ClassDef)]

    def stores(self, name: str | None) -> list[Definition]:
        """Return what the class's methods assign to `self.name`, or to any attribute if `name` is None."""
        if name not in self._stored:
            self._stored[name] = self._find_stores(name)
        return self._stored[name]

    def _find_stores(self, name: str | None) -> list[Definition]:
        clue = f".{name or ''}"
        if self.module.is_stub or clue not in self.scope.text:
            return []
        found = []
        for method in self.methods:
            waiting = [method] if method.receiver_name and clue in method.text else []
            while waiting:
                scope = waiting.pop()
                waiting.extend(scope.child(node) for node in scope.index.nested if not isinstance(node, ast.ClassDef))
                stores = scope.index.stores
                for store in stores.get(name, []) if name else [d for each in stores.values() for d in each]:
                    is_own = last_name(store.target.value) == method.receiver_name or method.name == "__new__"
                    if is_own and isinstance(store.target.value, ast.Name):
                        found.append(store)
        return found

    @cached_property
    def named_stores(self) -> list[tuple[Scope, NamedStore]]:
        """Return where the class's methods set attributes of their own object through `setattr` or `__dict__`."""
        methods = self.methods if any(clue in self.scope.text for clue in NAMING_CLUES) else []
        return [(method, store) for method in methods if method.name not in _COPYING for store in own_stores(method)]

    @cached_property
    def slots(self) -> list[str] | None:
        declared = self.own("__slots__")
        return slot_names(declared[-1].node) if declared else None
