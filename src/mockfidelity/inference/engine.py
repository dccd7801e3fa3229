"""The one object through which everything asks what a real is. It remembers answers and bounds the search."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, TypeGuard, TypeVar

import pluggy

from mockfidelity.api.reals import (
    ANY,
    CYCLE,
    NEVER,
    RECURRING,
    Arguments,
    ClassObject,
    Frame,
    Instance,
    Lookup,
    Member,
    ModuleObject,
    Real,
    Unknown,
    arms,
    each,
    solid,
    union,
)
from mockfidelity.api.scopes import END, Definition, Module, Scope
from mockfidelity.api.sources import Missing, Sources
from mockfidelity.core.places import Evidence, Place
from mockfidelity.inference import calls, expressions, members, names, typehints
from mockfidelity.inference.classes import Class
from mockfidelity.inference.questions import Question

T = TypeVar("T")

MAX_DEPTH = 150
MAX_STEPS = 4_000
MAX_ROUNDS = 3
TOO_DEEP = Unknown(f"following it takes more than {MAX_DEPTH} nested or {MAX_STEPS:,} steps")
_NO_CYCLE = 1 << 30


@dataclass
class Provenance:
    """How a value was reached: the first evidence, last member and first double, and whether a test's claim helped.

    `turning_points` are the places on the way at which a special `Api` would answer differently.
    """

    evidence: Evidence | None = None
    producer: Member | None = None
    double: Any = None
    claimed: bool = False
    cycle: int = _NO_CYCLE
    turning_points: frozenset[object] = frozenset()

    def depend_on(self, other: Provenance) -> None:
        self.cycle = min(self.cycle, other.cycle)
        if not other.turning_points <= self.turning_points:
            self.turning_points |= other.turning_points


@dataclass
class Library:
    """What stays the same whatever is assumed about production."""

    sources: Sources
    adapters: pluggy.PluginManager
    classes: dict[Scope, Class] = field(default_factory=dict)
    stub_classes: dict[str, Class | None] = field(default_factory=dict)
    reads_arguments: set[Scope] = field(default_factory=set)
    memo: dict[Hashable, tuple[Any, Provenance]] = field(default_factory=dict)


class Api:
    """Reads libraries. `binding.Binder` adds what only the project's own code can tell.

    Every `Api` shares its answers, except those that pass the turning point for which it is `special`.
    """

    special: object = None

    def __init__(self, library: Library) -> None:
        self.library, self.sources = library, library.sources
        self.provenance = Provenance()
        self.steps = 0
        self._memo: dict[Hashable, tuple[Any, Provenance]] = {}
        self._provisional: dict[Hashable, tuple[Any, Provenance]] = {}
        self._open: dict[Hashable, int] = {}
        self._guesses: dict[Hashable, Real] = {}
        self._numbers = count()
        self.calls_entered: list[Scope] = []

    def remember(self, key: Hashable, module: Module | None, compute: Callable[[], Any]) -> Any:
        """Compute something once. It is CYCLE if it needs itself, and TOO_DEEP past the limits."""
        outer = self.provenance
        known = self.library.memo.get(key)
        if known is None or self.special in known[1].turning_points:
            known = self._memo.get(key) or self._provisional.get(key)
        if known:
            answer, provenance = known
        elif key in self._open:
            outer.cycle = min(outer.cycle, self._open[key])
            return self._guesses.get(key, CYCLE)
        elif len(self._open) > MAX_DEPTH or self.steps > MAX_STEPS:
            return TOO_DEEP
        else:
            self.steps += 1
            number = self._open[key] = next(self._numbers)
            earlier = len(self._provisional)
            provenance = self.provenance = Provenance()
            try:
                answer = compute()
                if provenance.cycle == number and isinstance(answer, Real) and RECURRING in arms(answer):
                    answer = self._settled(key, answer, compute, earlier)
            finally:
                self.provenance = outer
                del self._open[key]
                # An answer that leaned on an unfinished one is incomplete, so it lasts only until that one is done.
                while provenance.cycle >= number and len(self._provisional) > earlier:
                    self._provisional.popitem()
            if provenance.cycle >= number:
                provenance.cycle = _NO_CYCLE
            memo = self._memo if self.special in provenance.turning_points else self.library.memo
            (memo if provenance.cycle == _NO_CYCLE else self._provisional)[key] = (answer, provenance)
        outer.depend_on(provenance)
        self.follow(provenance, module)
        return answer

    def _settled(self, key: Hashable, first: Real, compute: Callable[[], Real], earlier: int) -> Real:
        """Feed a value that is computed from itself back in, until it gains no more arms."""
        guess = union(arm for arm in arms(first) if arm != RECURRING)
        for _ in range(MAX_ROUNDS if solid(guess) else 0):
            while len(self._provisional) > earlier:
                self._provisional.popitem()
            self._guesses[key] = guess
            try:
                answer = compute()
            finally:
                del self._guesses[key]
            if set(arms(answer)) <= set(arms(guess)):
                return guess
            guess = union([guess, answer])
        return first

    def follow(self, provenance: Provenance, module: Module | None) -> None:
        """Make a finished provenance part of the one under way. A library's inner workings are no evidence."""
        outer = self.provenance
        outer.double = outer.double or provenance.double
        if module is not None and module.is_project:
            outer.evidence = outer.evidence or provenance.evidence
            outer.producer = provenance.producer or outer.producer
            outer.claimed |= provenance.claimed

    @contextmanager
    def aside(self) -> Iterator[Provenance]:
        """Infer something that is not on the way to the value at hand."""
        outer, self.provenance = self.provenance, Provenance()
        try:
            yield self.provenance
        finally:
            outer.depend_on(self.provenance)
            self.provenance = outer

    def for_good(self, compute: Callable[[], T]) -> T:
        """Infer something that will be kept, and so must not be cut short by the search under way."""
        saved = self.provenance, self.steps, self._open, self._provisional
        self.provenance, self.steps, self._open, self._provisional = Provenance(), 0, {}, {}
        try:
            return compute()
        finally:
            self.provenance, self.steps, self._open, self._provisional = saved

    def note(self, scope: Scope, node: Any) -> None:
        """Offer a line of the project as evidence."""
        if scope.module.is_project and self.provenance.evidence is None:
            self.provenance.evidence = self.evidence(scope.module, node.lineno)

    def evidence(self, module: Module, line: int) -> Evidence:
        text = module.lines[line - 1].strip() if line <= len(module.lines) else ""
        return Evidence(Place(self.sources.files.name(module.path), line), text)

    def infer(self, node: ast.expr, frame: Frame) -> Real:
        real: Real = self.remember((node, frame), frame.scope.module, lambda: self._infer(node, frame))
        return real

    def _infer(self, node: ast.expr, frame: Frame) -> Real:
        return expressions.infer(self, node, frame)

    def named(self, node: ast.expr, frame: Frame) -> Real:
        """Resolve a dotted name in an annotation, which may come before its definition."""
        if isinstance(node, ast.Name):
            return names.resolve(self, node.id, END, frame, as_type=True)
        if isinstance(node, ast.Attribute):
            return self.attribute(self.named(node.value, frame), node.attr)
        return ANY

    def annotation(self, node: ast.expr, frame: Frame) -> Real:
        def read() -> Real:
            with self.aside():
                return typehints.annotation(self, node, Frame(frame.scope))

        real: Real = self.remember(("annotation", node), frame.scope.module, read)
        return ANY if real == CYCLE else real

    def as_type(self, value: Real) -> Real:
        return typehints.as_type(self, value)

    def ask(self, question: Question) -> Any:
        return self.library.adapters.hook.mockfidelity_adapt(question=question, api=self)

    def member(self, holder: Real, name: str) -> Lookup:
        """Look a name up on one arm of a real."""
        return members.lookup(self, holder, name)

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
            missing.append(
                found
                if isinstance(found, Unknown)
                else Unknown(f"it comes from {name}, which the real lacks", injected=True)
            )
            return NEVER

        value = each(real, read)
        return missing[0] if missing and value == NEVER else value

    def result(self, callee: Real, arguments: Arguments) -> Real:
        return each(callee, lambda arm: calls.result(self, arm, arguments))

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

    def instance(self, path: str, *args: Real, exact: bool = False) -> Real:
        """Return an instance of the class at a dotted name."""
        path = _RUNTIME_NAMES.get(path, path)
        if path not in self.library.stub_classes:
            self.library.stub_classes[path] = self._stub_class(path)
        cls = self.library.stub_classes[path]
        if cls is not None:
            return Instance(cls, args, exact)

        def make(real: Real) -> Real:
            if isinstance(real, ClassObject) and isinstance(real.of, Instance):
                return replace(real.of, args=args, exact=exact)
            return Unknown(f"{path} is not a class that can be read")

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

    def class_at(self, scope: Scope) -> Class:
        if scope not in self.library.classes:
            self.library.classes[scope] = Class(self, scope)
        return self.library.classes[scope]

    def passed_by_callers(self, scope: Scope, name: str) -> Real:
        """Return what a function's callers pass for a parameter."""
        return Unknown(f"{scope.path} takes it from its caller")

    def assigned_elsewhere(self, holder: Real, name: str) -> list[Real]:
        """Return what code outside a class or module assigns to one of its attributes."""
        return []

    def assigned_anywhere(self, name: str) -> list[Real]:
        """Return every value that production assigns to an attribute of this name, on any object."""
        return []

    def is_called(self, method: Scope) -> bool:
        """Tell whether anything in a method's library, or in production, may call it."""
        if method.name.startswith("_") or method.node.decorator_list or method.module.is_project:
            return True
        paths = [*self.sources.package_files(method.module.name), *self.sources.production]
        spellings = (f".{method.name}", f'"{method.name}"', f"'{method.name}'")
        return any(spelling in self.sources.text(path) for path in paths for spelling in spellings)

    def is_mentioned(self, *words: str) -> bool:
        """Tell whether production's source holds any of these words."""
        return any(map(self.sources.in_production, words))

    def overriding(self, instance: Instance, name: str) -> list[Instance]:
        """Return the subclasses that have their own say about a member."""
        return []

    def declared(self, annotation: Real, flow: Callable[[], Real], definition: Definition | Scope) -> Real:
        """Choose between what an annotation says and what is really assigned or returned."""
        scope = definition if isinstance(definition, Scope) else definition.scope
        if scope.module.is_stub:
            return annotation
        if not typehints.is_vague(annotation) or any(not isinstance(arm, Unknown) for arm in arms(annotation)):
            return self._behind_proxy(annotation, flow, scope) or annotation
        return flow()

    def _behind_proxy(self, annotation: Real, flow: Callable[[], Real], scope: Scope) -> Real | None:
        """A global may be declared as the class that its proxy forwards to, as Flask's are."""
        if not isinstance(annotation, Instance) or scope.parent or annotation.cls.module.name == "builtins":
            return None
        with self.aside():
            made = flow()
        is_proxy = isinstance(made, Instance) and made.cls is not annotation.cls and made.cls.find("__getattr__")
        return annotation.with_settings(proxy=made) if is_proxy else None


def _is_own_base(real: Real) -> TypeGuard[Instance]:
    return isinstance(real, Instance) and not real.exact and real.cls.module.is_project


_RUNTIME_NAMES = {
    "builtins.NoneType": "types.NoneType",
    "builtins.ellipsis": "types.EllipsisType",
    "builtins.generator": "typing.Generator",
    "builtins.async_generator": "typing.AsyncGenerator",
    "builtins.coroutine": "typing.Coroutine",
}
