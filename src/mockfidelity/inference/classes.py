"""What a class statement's bases and decorators are, and what might add members that its source does not show."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import cache, cached_property

from mockfidelity.api import dynamic
from mockfidelity.api.classes import Class
from mockfidelity.api.reals import (
    ANY,
    ClassObject,
    Frame,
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
from mockfidelity.api.scopes import Scope, dotted, last_name
from mockfidelity.inference import named_stores, symbols
from mockfidelity.inference.engine import Api

_PLAIN_METACLASSES = ("builtins.type", "abc.ABCMeta", "enum.EnumMeta", "enum.EnumType", "typing._ProtocolMeta")
_PLAIN_DECORATORS = frozenset(
    {f"typing.{name}" for name in ("final", "runtime_checkable", "deprecated", "disjoint_base", "type_check_only")}
    | {"functools.total_ordering", "warnings.deprecated", "enum.unique"}
)
# These hold whatever is put in them.
_BAGS = (
    *("argparse.Namespace", "optparse.Values", "logging.LogRecord", "_thread._local", "threading.local"),
    *("types.SimpleNamespace", "types.ModuleType", "types.FunctionType", "types.MethodType", "builtins.function"),
)


class InferredClass(Class):
    def __init__(self, api: Api, scope: Scope) -> None:
        super().__init__(scope)
        self._api, self.outer = api, Frame(scope.parent or scope)

    @property
    def _object(self) -> Class:
        return self._api.builtin("object").cls

    @cached_property
    def _heads(self) -> list[Real]:
        """Return what each base names, a class or a form such as Generic, without reading its type arguments."""
        # A base's definition may mention this very class, which must then find no bases rather than ask again.
        vars(self)["_heads"] = []
        # What is kept for good must not be cut short by the search under way.
        with self._api.query():
            heads = [self._head(base) for base in self.scope.node.bases]
        for early in ("bases", "mro", "_ancestry", "is_typed_dict", "is_protocol"):
            vars(self).pop(early, None)
        return heads

    def _head(self, base: ast.expr) -> Real:
        head = self._api.infer(base.value if isinstance(base, ast.Subscript) else base, self.outer)
        meaning = head if isinstance(head, ClassObject) else self._api.as_type(head)
        if isinstance(meaning, Instance):
            return ClassObject(replace(meaning, exact=True))
        # Of anything else, only the forms count.
        return head if isinstance(head, ClassObject) else union(a for a in arms(head) if isinstance(a, Special))

    @cached_property
    def _meanings(self) -> list[Real]:
        frame = Frame(self.scope) if getattr(self.scope.node, "type_params", ()) else self.outer
        vars(self)["_meanings"] = [ANY] * len(self.scope.node.bases)
        with self._api.query():
            return [self._api.annotation(base, frame) for base in self.scope.node.bases]

    def has_form(self, name: str) -> bool:
        return any(Special(name) in arms(head) for head in self._heads)

    @cached_property
    def bases(self) -> list[Class | None]:
        forms = {Special("Generic"), Special("Protocol"), Special("TypedDict")}
        named = (
            head.of if isinstance(head, ClassObject) else None for head in self._heads if not forms & {*arms(head)}
        )
        found = [base if isinstance(base, Instance) and base.cls is not self else None for base in named]
        # A base that is only annotated, as in `Model: type[Base]`, may be any subclass of that.
        unread = [None for base in found if base and not base.exact]
        return [*(base.cls if base else None for base in found), *unread]

    def applied(self, base: Class) -> Instance:
        return next((m for m in self._meanings if isinstance(m, Instance) and m.cls is base), Instance(base))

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

    def _outside(self, node: ast.expr) -> Real:
        with self._api.query():
            return self._api.infer(node, self.outer)

    @cached_property
    def decorations(self) -> list[tuple[str, ast.expr]]:
        found = []
        for node in self.scope.node.decorator_list:
            real = self._outside(node.func if isinstance(node, ast.Call) else node)
            found.append((next(filter(None, map(symbols.path_of, arms(real))), last_name(node)), node))
        return found

    @cached_property
    def metaclass(self) -> str:
        for keyword in self.scope.node.keywords:
            if keyword.arg == "metaclass":
                real = self._outside(keyword.value)
                is_read = isinstance(real, ClassObject) and isinstance(real.of, Instance)
                path = real.of.cls.path if is_read else ast.unparse(keyword.value)  # type: ignore[attr-defined]
                return "" if path in _PLAIN_METACLASSES else str(path)
        return ""

    def reshaped_by(self, understood: tuple[str, ...] = ()) -> str:
        for cls in self.mro:
            if None in cls.bases:
                return f"{cls.name} has a base class that cannot be read"
            if cls.metaclass and not cls.metaclass.startswith(understood):
                return f"{cls.name} is built by the metaclass {cls.metaclass}"
            if _writes_own_namespace(cls.scope):
                return f"the body of {cls.name} makes names at run time"
            for path, _ in cls.decorations:
                if symbols.standard(path) not in _PLAIN_DECORATORS and not path.startswith(understood):
                    return f"{cls.name} has the decorator {path}"
            is_hooked = cls is not self and cls.own("__init_subclass__") and not cls.module.is_stub
            if self.module.is_project and is_hooked and not cls.path.startswith(understood):
                return f"{cls.name} alters its subclasses"
        return ""

    def open_because(self, understood: tuple[str, ...] = ()) -> str:
        if self.derives_from(*_BAGS):
            return f"{self.name} holds whatever is put in it"
        for cls in self.mro:
            if cls.module.is_stub or cls.path.startswith(understood):
                continue
            if "__getattribute__" in cls.scope.index.names:
                return f"{cls.name} defines __getattribute__"
            for method, store in cls.computed_stores:
                if not (self.module.is_project and named_stores.is_closed(self._api, store, self)):
                    return f"{cls.name}.{method.name} sets attributes by computed names"
        return f"{self._filler} sets attributes by computed names" if self._filler else ""

    @cached_property
    def computed_stores(self) -> list[tuple[Scope, dynamic.NamedStore]]:
        api = self._api
        computed = (each for each in self.named_stores if not named_stores.is_closed(api, each[1]))
        return [(method, store) for method, store in computed if api.is_called(method)]

    @cached_property
    def _filler(self) -> str:
        """Name code beside this class that sets attributes by computed names on it, or on an instance that it makes."""
        scopes = () if self.module.is_stub else self.module.scope.within("setattr")
        for store in (store for scope in scopes if self.name in scope.text for store in dynamic.named_stores(scope)):
            made = [d.node for d in store.scope.index.definitions(dotted(store.holder)) if isinstance(d.node, ast.Call)]
            is_own = any(store.scope.symbol(node) == self.path for node in (store.holder, *made))
            if is_own and not isinstance(store.name, ast.Constant):
                return store.scope.path
        return ""


@cache
def _writes_own_namespace(body: Scope) -> bool:
    """Tell whether a class's body has something like `locals()[name] = ...`."""
    calls = (call for word in ("locals", "vars") for call in body.nodes(ast.Call, f"{word}()"))
    return any(dotted(call.func) in ("locals", "vars") and not call.args for call in calls)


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
