"""Make the instances that inference and adapters need: of a class by its name, of a constant, of a coroutine."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from dataclasses import replace

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import ANY, ClassObject, Instance, Real, Unknown, each
from mockfidelity.api.scopes import Module, Scope
from mockfidelity.api.sources import Sources
from mockfidelity.core.reasons import Reason

_RUNTIME_NAMES = {
    "builtins.NoneType": "types.NoneType",
    "builtins.ellipsis": "types.EllipsisType",
    "builtins.generator": "typing.Generator",
    "builtins.async_generator": "typing.AsyncGenerator",
    "builtins.coroutine": "typing.Coroutine",
}


class Instances(ABC):
    sources: Sources
    _stub_classes: dict[str, Class | None]

    @abstractmethod
    def resolve(self, path: str) -> Real:
        """Return the module, class, function or value that a dotted name refers to."""

    @abstractmethod
    def class_at(self, scope: Scope) -> Class:
        """Return the class that a `class` statement makes."""

    def instance(self, path: str, *args: Real, exact: bool = False) -> Real:
        """Return an instance of the class at a dotted name."""
        path = _RUNTIME_NAMES.get(path, path)
        if path not in self._stub_classes:
            self._stub_classes[path] = self._stub_class(path)
        cls = self._stub_classes[path]
        if cls is not None:
            return Instance(cls, args, exact)

        def make(real: Real) -> Real:
            if isinstance(real, ClassObject) and isinstance(real.of, Instance):
                return replace(real.of, args=args, exact=exact)
            return Unknown(f"{path} is not a class that can be read", code=Reason.UNREADABLE)

        return each(self.resolve(path), make)

    def _stub_class(self, path: str) -> Class | None:
        """Find one of the classes that inference itself is built on, without inference."""
        home, _, name = path.rpartition(".")
        module = self.sources.module(home) if home in ("builtins", "types", "typing") else None
        found = module.scope.index.definitions(name) if isinstance(module, Module) else []
        return next((self.class_at(d.scope.child(d.node)) for d in found if isinstance(d.node, ast.ClassDef)), None)

    def builtin(self, name: str, *args: Real, exact: bool = False) -> Instance:
        instance = self.instance(name if "." in name else f"builtins.{name}", *args, exact=exact)
        assert isinstance(instance, Instance), name
        return instance

    @property
    def none(self) -> Instance:
        return self.builtin("NoneType", exact=True)

    def constant(self, value: object) -> Instance:
        instance = self.builtin(type(value).__name__, exact=True)
        return instance if value is None or value is ... else Instance(instance.cls, (), True, value)

    def coroutine(self, result: Real) -> Instance:
        return self.builtin("typing.Coroutine", ANY, ANY, result, exact=True)
