"""What can be asked about a real. Each module of inference answers one kind of question, by asking others."""

from __future__ import annotations

import ast
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeGuard

import pluggy

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import (
    NEVER,
    Absent,
    Arguments,
    Frame,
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
from mockfidelity.inference.instances import Instances
from mockfidelity.inference.memo import Memo, Memory
from mockfidelity.inference.production import Production


@dataclass
class Library:
    """What stays the same whatever is assumed about production."""

    sources: Sources
    adapters: pluggy.PluginManager
    classes: dict[Scope, Class] = field(default_factory=dict)
    stub_classes: dict[str, Class | None] = field(default_factory=dict)
    reads_arguments: set[Scope] = field(default_factory=set)
    memo: Memory = field(default_factory=Memory)

    def start_over(self) -> None:
        """Forget what one analysis has inferred. What each answer rested on stays, and so do the classes."""
        self.memo.clear()
        self.reads_arguments.clear()

    @cached_property
    def askers(self) -> list[Callable[[object, Api], Any]]:
        """Return what to ask, in order. pluggy's own call takes a tenth of an analysis, but wrappers need it."""
        hook = self.adapters.hook.mockfidelity_adapt
        every = hook.get_hookimpls()
        if any(each.wrapper or each.hookwrapper or each.argnames != ("question", "api") for each in every):
            return [lambda question, api: hook(question=question, api=api)]
        return [each.function for each in reversed(every)]


class Api(Memo, Instances, Production):
    """The object through which everything asks what a real is.

    `reader.Reader` hands the abstract questions to their modules. Those need only this class, and so form no circle.
    """

    def __init__(self, library: Library) -> None:
        super().__init__(library.memo)
        self.library, self.sources, self._stub_classes = library, library.sources, library.stub_classes
        self.calls_entered: list[Scope] = []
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
