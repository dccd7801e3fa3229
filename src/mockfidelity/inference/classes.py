"""A class as its source shows it: bases, type parameters, and what might add members that the source does not."""

from __future__ import annotations

import ast
import re
from functools import cached_property
from typing import TYPE_CHECKING

from mockfidelity.api.reals import (
    ANY,
    ClassObject,
    Frame,
    Function,
    Instance,
    Real,
    Routine,
    Special,
    Variable,
    arms,
    substitute,
    union,
    variables,
)
from mockfidelity.api.scopes import Definition, Scope, Source, last_name, visible

if TYPE_CHECKING:
    from mockfidelity.inference.engine import Api

_PLAIN_METACLASSES = ("builtins.type", "abc.ABCMeta", "enum.EnumMeta", "enum.EnumType", "typing._ProtocolMeta")
_PLAIN_DECORATORS = frozenset(
    {"final", "runtime_checkable", "total_ordering", "deprecated", "unique", "disjoint_base", "type_check_only"}
)
# These hold whatever is put in them.
_BAGS: tuple[str, ...] = (
    "argparse.Namespace",
    "types.SimpleNamespace",
    "_thread._local",
    "threading.local",
    "types.ModuleType",
)
_BAGS += ("optparse.Values", "logging.LogRecord")
_DYNAMIC_STORE = re.compile(
    r"setattr(__)?\(\s*(self|cls)\s*,\s*(?![\s'\"])|(self\.__dict__|vars\(self\))\s*(\.update\(|=[^=]|\[[^'\"\]]*\]\s*=[^=])"
)
# These copy what an object already has.
_COPYING = frozenset(
    {"__setstate__", "__setattr__", "__copy__", "__deepcopy__", "copy", "clone", "_clone", "_generate"}
)


class Class:
    def __init__(self, api: Api, scope: Scope) -> None:
        self._api, self.scope = api, scope
        self.name, self.path, self.module = scope.name, scope.path, scope.module
        self.outer = Frame(scope.parent or scope)
        self._stored: dict[str | None, list[Definition]] = {}

    def __repr__(self) -> str:
        return self.path

    @cached_property
    def _heads(self) -> list[Real]:
        """Return what each base names, a class or a form such as Generic, without reading its type arguments."""
        # A base's definition may mention this very class, which must then find no bases rather than ask again.
        vars(self)["_heads"] = []
        heads = self._api.for_good(lambda: [self._head(base) for base in self.scope.node.bases])
        for early in ("mro", "_ancestry"):
            vars(self).pop(early, None)
        return heads

    def _head(self, base: ast.expr) -> Real:
        head = self._api.infer(base.value if isinstance(base, ast.Subscript) else base, self.outer)
        meaning = head if isinstance(head, ClassObject) else self._api.as_type(head)
        if isinstance(meaning, Instance):
            return ClassObject(meaning)
        # Of anything else, only the forms count.
        return head if isinstance(head, ClassObject) else union(a for a in arms(head) if isinstance(a, Special))

    @cached_property
    def _meanings(self) -> list[Real]:
        frame = Frame(self.scope) if getattr(self.scope.node, "type_params", ()) else self.outer
        vars(self)["_meanings"] = [ANY] * len(self.scope.node.bases)
        return self._api.for_good(lambda: [self._api.annotation(base, frame) for base in self.scope.node.bases])

    def has_form(self, name: str) -> bool:
        return any(Special(name) in arms(head) for head in self._heads)

    @property
    def bases(self) -> list[Class | None]:
        """Return the bases, with None for one that cannot be read."""
        forms = {Special("Generic"), Special("Protocol"), Special("TypedDict")}
        named = (
            head.of if isinstance(head, ClassObject) else None for head in self._heads if not forms & {*arms(head)}
        )
        return [base.cls if isinstance(base, Instance) and base.cls is not self else None for base in named]

    def applied(self, base: Class) -> Instance:
        """Return a base with the type arguments that this class gives it."""
        return next((m for m in self._meanings if isinstance(m, Instance) and m.cls is base), Instance(base))

    @cached_property
    def mro(self) -> list[Class]:
        bases = self.bases
        vars(self)["mro"] = [self]
        line = [self, *(ancestor for base in bases if base for ancestor in base.mro)]
        if self.path != "builtins.object":
            line.append(self._api.builtin("object").cls)
        # Keeping each class's last place puts every class before its bases, as Python's own order does.
        return list(reversed(dict.fromkeys(reversed(line))))

    def derives_from(self, *paths: str) -> bool:
        return not self._ancestry.isdisjoint(paths)

    @cached_property
    def _ancestry(self) -> frozenset[str]:
        return frozenset(ancestor.path for ancestor in self.mro)

    @property
    def is_protocol(self) -> bool:
        return self.has_form("Protocol")

    @property
    def is_typed_dict(self) -> bool:
        return any(ancestor.has_form("TypedDict") for ancestor in self.mro)

    @property
    def is_interface(self) -> bool:
        """Tell whether the class only names what its implementations have in common."""
        return self.is_protocol or self.module.name in ("typing", "_collections_abc", "numbers", "_typeshed")

    @cached_property
    def parameters(self) -> tuple[Variable, ...]:
        if declared := getattr(self.scope.node, "type_params", ()):
            return tuple(Variable(f"{self.path}.{parameter.name}") for parameter in declared)
        if not any(isinstance(base, ast.Subscript) for base in self.scope.node.bases):
            return ()
        pairs = zip(self._heads, self._meanings, strict=False)
        meanings = [
            meaning for head, meaning in pairs if isinstance(head, Special) and variables(meaning)
        ] or self._meanings
        return tuple(dict.fromkeys(variable for meaning in meanings for variable in variables(meaning)))

    def own(self, name: str) -> list[Definition]:
        found = self.scope.index.names.get(name)
        return visible(found) if found else []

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
    def slots(self) -> list[str] | None:
        declared = self.own("__slots__")
        if not declared or declared[-1].node is None:
            return None
        try:
            names = ast.literal_eval(declared[-1].node)
        except ValueError:
            return None
        return [names] if isinstance(names, str) else list(names)

    def _outside(self, node: ast.expr) -> Real:
        return self._api.for_good(lambda: self._api.infer(node, self.outer))

    @cached_property
    def decorations(self) -> list[tuple[str, ast.expr]]:
        """Return the path at which each decorator is defined, with its node."""
        found = []
        for node in self.scope.node.decorator_list:
            real = self._outside(node.func if isinstance(node, ast.Call) else node)
            found.append((real.path if isinstance(real, Function) else last_name(node), node))
        return found

    @cached_property
    def metaclass(self) -> str:
        """Return the path of this class's own metaclass, if it has an unusual one."""
        for keyword in self.scope.node.keywords:
            if keyword.arg == "metaclass":
                real = self._outside(keyword.value)
                is_read = isinstance(real, ClassObject) and isinstance(real.of, Instance)
                path = real.of.cls.path if is_read else ast.unparse(keyword.value)  # type: ignore[attr-defined]
                return "" if path in _PLAIN_METACLASSES else str(path)
        return ""

    def reshaped_by(self, understood: tuple[str, ...] = ()) -> str:
        """Name a base, decorator or metaclass that may have changed the class since its source ran."""
        for cls in self.mro:
            if None in cls.bases:
                return f"{cls.name} has a base class that cannot be read"
            if cls.metaclass and not cls.metaclass.startswith(understood):
                return f"{cls.name} is built by the metaclass {cls.metaclass}"
            for path, node in cls.decorations:
                if last_name(node) not in _PLAIN_DECORATORS and not path.startswith(understood):
                    return f"{cls.name} has the decorator {path}"
            is_hooked = cls is not self and cls.own("__init_subclass__") and not cls.module.is_stub
            if self.module.is_project and is_hooked and not cls.path.startswith(understood):
                return f"{cls.name} alters its subclasses"
        return ""

    def open_because(self, understood: tuple[str, ...] = ()) -> str:
        """Say why instances may have members that neither the source nor the imported class shows."""
        if self.derives_from(*_BAGS):
            return f"{self.name} holds whatever is put in it"
        for cls in self.mro:
            if cls.module.is_stub or cls.path.startswith(understood):
                continue
            if "__getattribute__" in cls.scope.index.names:
                return f"{cls.name} defines __getattribute__"
            if cls.computed_setter:
                return f"{cls.name}.{cls.computed_setter} sets attributes by computed names"
        return ""

    @cached_property
    def computed_setter(self) -> str:
        """Name a method of this class's own that sets attributes whose names its source does not show."""
        methods = self.methods if _DYNAMIC_STORE.search(self.scope.text) else []
        setters = (method for method in methods if method.name not in _COPYING and _DYNAMIC_STORE.search(method.text))
        return next((method.name for method in setters if self._api.is_called(method)), "")


def as_ancestor(instance: Instance, ancestor: Class) -> tuple[Real, ...] | None:
    """Return the type arguments that an instance gives to one of its classes."""
    if instance.cls is ancestor:
        given = instance.args
        return tuple(given[i] if i < len(given) else _unset(p) for i, p in enumerate(ancestor.parameters))
    if not ancestor.parameters:
        return () if ancestor in instance.cls.mro else None
    own = dict(zip(instance.cls.parameters, as_ancestor(instance, instance.cls) or (), strict=True))
    for base in instance.cls.bases:
        if base and ancestor in base.mro:
            applied = substitute(instance.cls.applied(base), lambda variable: own.get(variable, ANY))
            return as_ancestor(applied, ancestor) if isinstance(applied, Instance) else None
    return None


def _unset(variable: Variable) -> Real:
    fallback = variable.default or variable.bound
    return substitute(fallback(), lambda _: ANY) if fallback else ANY


def specialised(real: Real, receiver: Real | None, owner: Class | None) -> Real:
    """Replace `Self`, and the type variables of the class that declared a member, with what the receiver gives."""
    instance = receiver.of if isinstance(receiver, ClassObject) else receiver
    if not isinstance(instance, Instance) or not (
        variables(real) or any(isinstance(arm, Routine) for arm in arms(real))
    ):
        return real
    given: dict[Variable, Real] = {Variable("Self"): instance}
    if owner and (args := as_ancestor(instance, owner)):
        given.update(zip(owner.parameters, args, strict=True))
    return substitute(real, lambda variable: given.get(variable, variable))
