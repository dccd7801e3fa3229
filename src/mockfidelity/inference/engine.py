"""What can be asked about a real. Each module of inference answers one kind of question, by asking others."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeGuard

import pluggy

from mockfidelity.api.classes import Class
from mockfidelity.api.outlines import outline
from mockfidelity.api.reals import (
    ANY,
    NEVER,
    Absent,
    Arguments,
    ClassObject,
    Frame,
    Function,
    Instance,
    Lookup,
    Member,
    ModuleObject,
    Real,
    Unknown,
    each,
    solid,
    union,
)
from mockfidelity.api.scopes import Definition, Module, Scope
from mockfidelity.api.sources import Missing, Sources
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.memo import Answers, Memo

_RUNTIME_NAMES = {
    "builtins.NoneType": "types.NoneType",
    "builtins.ellipsis": "types.EllipsisType",
    "builtins.generator": "typing.Generator",
    "builtins.async_generator": "typing.AsyncGenerator",
    "builtins.coroutine": "typing.Coroutine",
}


# A call, the scope that makes it, and its callee, which is None if the call only may be to the function.
Caller = tuple[ast.Call, Scope, Function | None]


@dataclass
class Library:
    """What all the `Api`s of one analysis share."""

    sources: Sources
    adapters: pluggy.PluginManager
    classes: dict[Scope, Class] = field(default_factory=dict)
    stub_classes: dict[str, Class | None] = field(default_factory=dict)
    # The bodies whose result depends on their arguments, and which are therefore read again for each call.
    reads_arguments: set[Frame] = field(default_factory=set)
    answers: Answers = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.sources.outline = outline

    @cached_property
    def askers(self) -> list[Callable[[object, Api], Any]]:
        """Return what to ask, in order. pluggy's own call takes a tenth of an analysis, but wrappers need it."""
        hook = self.adapters.hook.mockfidelity_adapt
        every = hook.get_hookimpls()
        if any(each.wrapper or each.hookwrapper or each.argnames != ("question", "api") for each in every):
            return [lambda question, api: hook(question=question, api=api)]
        return [each.function for each in reversed(every)]


class Api(Memo, ABC):
    """The object through which everything asks what a real is.

    `reader.Reader` hands the abstract questions to their modules. Those need only this class, and so form no circle.
    """

    def __init__(self, library: Library) -> None:
        super().__init__(library.answers)
        self.library, self.sources, self._stub_classes = library, library.sources, library.stub_classes
        self.arguments: dict[tuple[ast.Call, Frame], Arguments] = {}

    @abstractmethod
    def infer(self, node: ast.expr, frame: Frame) -> Real:
        """Return what an expression evaluates to."""

    @abstractmethod
    def named(self, node: ast.expr, frame: Frame) -> Real:
        """Resolve a dotted name in an annotation, which may come before its definition."""

    @abstractmethod
    def annotation(self, node: ast.expr, frame: Frame) -> Real:
        """Return the real that an annotation describes."""

    @abstractmethod
    def as_type(self, value: Real) -> Real:
        """Return the real that a class, an alias or a form describes."""

    @abstractmethod
    def member(self, holder: Real, name: str) -> Lookup:
        """Look a name up on one arm of a real."""

    @abstractmethod
    def result(self, callee: Real, arguments: Arguments) -> Real:
        """Return what a call gives."""

    @abstractmethod
    def declared(self, annotation: Real, flow: Callable[[], Real], definition: Definition | Scope) -> Real:
        """Choose between what an annotation says and what is really assigned or returned."""

    @abstractmethod
    def class_at(self, scope: Scope) -> Class:
        """Return the class that a `class` statement makes."""

    # Only the project's own code can answer these. `binding.binder.Binder` consults it, and here it says nothing.

    def callers(self, scope: Scope) -> list[Caller] | None:
        """Return production's calls of a function, or None if they cannot all be followed."""
        return None

    def passed_by_callers(self, scope: Scope, name: str, receiver: Real | None = None) -> Real:
        """Return what a function's callers pass for a parameter. A method's `receiver` rules some of them out."""
        return Unknown(f"{scope.path} takes it from its caller", code=Reason.UNBOUND)

    def passed_to_lambda(self, node: ast.Lambda, scope: Scope, name: str) -> Real:
        """Return what a lambda is given for a parameter."""
        return Unknown("it is a lambda's parameter", code=Reason.NOT_FOLLOWED)

    def passed_by_decorators(self, scope: Scope, name: str) -> list[Real]:
        """Return what a wrapper around a function may put in the place of one of its arguments."""
        return []

    def assigned_elsewhere(self, holder: Real, name: str) -> list[Real]:
        """Return what code outside a class or module assigns to one of its attributes."""
        return []

    def assigned_anywhere(self, name: str) -> list[Real]:
        """Return every value that production assigns to an attribute of this name, on any object."""
        return []

    def references(self, name: str) -> list[tuple[ast.expr, Scope]]:
        """Return where production reads a variable or an attribute of this name, other than to call it."""
        return []

    def passed_for_field(self, instance: Instance, name: str) -> list[Real]:
        """Return what production gives a class's generated constructor for one of its fields."""
        return []

    def is_called(self, method: Scope) -> bool:
        """Tell whether anything in a method's library, or in production, may call it."""
        return True

    def classes_named(self, name: str) -> list[Real]:
        """Return the classes of this name that production defines or imports."""
        return []

    def subclasses(self, cls: Class) -> list[Class]:
        """Return production's classes that derive from one."""
        return []

    def overriding(self, instance: Instance, name: str) -> list[Instance]:
        """Return the subclasses that have their own say about a member."""
        return []

    # The rest is the same for every `Api`.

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

    def ask(self, question: object) -> Any:
        """Return the first adapter's answer to one of `questions`, or None."""
        for adapter in self.library.askers:
            if (answer := adapter(question, self)) is not None:
                return answer
        return None

    def attribute(self, real: Real, name: str) -> Real:
        """Return what `real.name` is. Arms that do not show the member are passed over if another does."""
        missing: list[Unknown] = []

        def read(arm: Real) -> Real:
            found = self.member(arm, name)
            if isinstance(found, Member):
                self.provenance.producer = found
                return found.value()
            subclasses = self.overriding(arm, name) if _is_own_base(arm) else []
            if subclasses:
                # Production that reaches for a subclass's member is written for that subclass.
                return self.attribute(union(replace(subclass, exact=True) for subclass in subclasses), name)
            if isinstance(found, Absent) and solid(outside := union(self.assigned_elsewhere(arm, name))):
                return outside
            missing.append(
                found
                if isinstance(found, Unknown)
                else Unknown(f"it comes from {name}, which the real lacks", injected=True, code=Reason.UNREACHED)
            )
            return NEVER

        value = each(real, read)
        return missing[0] if missing and value == NEVER else value

    def module(self, name: str) -> Real:
        found = self.sources.module(name)
        return found if isinstance(found, Missing) else ModuleObject(name)

    def resolve(self, path: str) -> Real:
        """Return the module, class, function or value that a dotted name refers to."""

        def follow() -> Real:
            parts = path.split(".")
            prefixes = [".".join(parts[:i]) for i in range(len(parts), 0, -1)]
            name = next((prefix for prefix in prefixes if self.sources.exists(prefix)), parts[0])
            real = self.module(name)
            for part in parts[name.count(".") + 1 :]:
                real = self.attribute(real, part)
            return real

        real: Real = self.remember(path, None, follow)
        return real

    def note(self, scope: Scope, node: Any) -> None:
        """Offer a line of the project as evidence."""
        if scope.module.is_project and self.provenance.evidence is None:
            self.provenance.evidence = self.evidence(scope.module, node.lineno)

    def evidence(self, module: Module, line: int) -> Evidence:
        text = module.lines[line - 1].strip() if line <= len(module.lines) else ""
        return Evidence(Place(self.sources.files.name(module.path), line), text)


def _is_own_base(real: Real) -> TypeGuard[Instance]:
    return isinstance(real, Instance) and not real.exact and real.cls.module.is_project
