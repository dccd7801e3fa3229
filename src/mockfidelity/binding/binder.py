"""Inference with what only the project can add: its callers, its subclasses, its tests and their claims."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property, partial

from mockfidelity.api.classes import Class
from mockfidelity.api.dependents import dependents
from mockfidelity.api.reals import (
    ANY,
    NEVER,
    SENTINEL,
    Arguments,
    Basis,
    ClassObject,
    Data,
    Frame,
    Function,
    Instance,
    Member,
    MemberKind,
    ModuleObject,
    Real,
    Record,
    Unknown,
    arms,
    bases_of,
    doubts,
    is_of,
    is_own,
    is_placeholder,
    is_plain,
    is_settled,
    resting_on,
    solid,
    union,
)
from mockfidelity.api.scopes import Definition, Module, Scope, Source, dotted, reaching, start
from mockfidelity.binding import claims, narrowing, own_dicts, sentinels, usage
from mockfidelity.binding.callers import Callers, CallsOfOneName
from mockfidelity.binding.confidence import is_left_open
from mockfidelity.binding.fitting import Fitting, lacked
from mockfidelity.binding.learned import Learned
from mockfidelity.binding.search import Search
from mockfidelity.binding.seen_sites import SeenSites
from mockfidelity.core.findings import PROJECT, STDLIB
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Root
from mockfidelity.inference import docstrings, names, naming
from mockfidelity.inference.classes import as_ancestor
from mockfidelity.inference.engine import Caller, Library
from mockfidelity.inference.fit import fits
from mockfidelity.inference.questions import UsageQuestion
from mockfidelity.inference.reader import Reader
from mockfidelity.inference.typehints import is_vague

# With any other reason, something is known about the value that a guess would contradict.
_LEFT_OPEN = {Reason.UNBOUND, Reason.UNTYPED, Reason.NOT_FOLLOWED, Reason.TOO_COMPLEX, Reason.SET_ELSEWHERE}


# A guess that takes longer than this has come too far to be worth a warning.
_MAX_STEPS_FOR_A_GUESS = 300


class Mode(Enum):
    """How a binder departs from the usual evidence."""

    PAST_ANNOTATIONS = "it also takes what callers pass for an annotated parameter"
    NO_CALLERS = "it takes nothing that callers pass, which is far quicker"
    GUESSING = "where the source shows nothing, it takes other tests' reals, docstrings and the members in use"


@dataclass
class Project:
    """What the binders of one analysis share, and a binder for each mode."""

    library: Library
    learned: Learned
    sites: SeenSites = field(default_factory=SeenSites)
    common_names: dict[object, CallsOfOneName] = field(default_factory=dict)
    _plugins: dict[str, list[str]] = field(default_factory=dict)
    _searches: dict[str, Search] = field(default_factory=dict)

    @cached_property
    def plain(self) -> Binder:
        return Binder(self)

    @cached_property
    def search(self) -> Search:
        return Search(self.library.sources, self.library.sources.production)

    @cached_property
    def shallow(self) -> Binder:
        return Binder(self, Mode.NO_CALLERS)

    @cached_property
    def thorough(self) -> Binder:
        return Binder(self, Mode.PAST_ANNOTATIONS)

    @cached_property
    def guessing(self) -> Binder:
        return Binder(self, Mode.GUESSING)

    @cached_property
    def imported_libraries(self) -> list[Search]:
        """Return the source of the installed packages that production imports."""
        sources = self.library.sources
        tops = (top for top in self.search.imported_packages() if not sources.is_stdlib(top))
        return [self.search_of(top) for top in tops if not sources.is_project(top) and sources.locate(top)[0]]

    def plugins_of(self, real: Real) -> list[Search]:
        """Return the source of the libraries that build on a real's own, and so may add to it."""
        sources, scope = self.library.sources, naming.scope_of(self.plain, real)
        distribution = sources.dependency(scope.module.name).name if scope else PROJECT
        if distribution in (PROJECT, STDLIB):
            return []
        if distribution not in self._plugins:
            self._plugins[distribution] = dependents(sources, distribution)
        return [*map(self.search_of, self._plugins[distribution])]

    @cached_property
    def fitting(self) -> Fitting:
        return Fitting(self.shallow, self.search, self.search_of)

    def search_of(self, module: str) -> Search:
        """Return a search of the library that a module is part of."""
        sources = self.library.sources
        package = sources.package(module)
        if package not in self._searches:
            self._searches[package] = Search(sources, sources.package_files(package))
        return self._searches[package]


class Binder(Reader):
    """Infers with the whole project in view. In place of a `Mode`, it may apply one test's claim at one node."""

    def __init__(self, project: Project, mode: Mode | ast.expr | None = None, root: Root | None = None) -> None:
        super().__init__(project.library)
        self.project, self.mode, self._root = project, mode, root
        # What the judge has worked out from finished answers, and would otherwise work out again for each use.
        self.conclusions: dict[object, object] = {}
        if mode is Mode.GUESSING:
            self.max_steps = _MAX_STEPS_FOR_A_GUESS
        self._callers = Callers(self, project.search, lambda: project.shallow, project.common_names)

    def class_at(self, scope: Scope) -> Class:
        """A class is read once for all binders, and so by the one that assumes nothing."""
        return Reader.class_at(self.project.plain, scope)

    def _infer(self, node: ast.expr, frame: Frame) -> Real:
        real = super()._infer(node, frame)
        if not frame.scope.module.is_project:
            return real
        doubled = self.project.sites.doubled
        calls_double = isinstance(node, ast.Call) and node.func in doubled
        if isinstance(node, ast.Attribute):
            real = self._just_assigned(node, frame) or real
        if isinstance(node, ast.Name | ast.Attribute):
            is_sentinel = sentinels.is_sentinel(node, frame.scope, real)
            real = SENTINEL if is_sentinel else narrowing.narrowed(self, node, frame, real)
        if isinstance(node, ast.Call) and self._makes_a_configured_class(node, frame):
            real = union([real, Unknown(f"{dotted(node.func)} may be set to another class", code=Reason.OPEN_TYPE)])
        if isinstance(node, ast.Call) and calls_double:
            real = own_dicts.refined(self, node, frame, real)
        if isinstance(node, ast.Call | ast.Attribute):
            real = self.project.learned.refined(self, node, frame.scope, real)
        real = self._with_weaker_evidence(node, frame, real)
        if isinstance(node, ast.Call) and (calls_double or is_of(real, "typing.Coroutine")):
            # Whatever the callee's body does, the callee is this value's producer, which inferring it again notes.
            self.infer(node.func, frame)
        if node in doubled and self.provenance.double is None:
            self.provenance.double = node
        return real

    def _makes_a_configured_class(self, call: ast.Call, frame: Frame) -> bool:
        """After `self.factory()`, the class is whichever the object was set up with, here or by its users."""
        if not isinstance(call.func, ast.Attribute) or dotted(call.func.value) != frame.scope.receiver_name:
            return False
        with self.aside():
            callee = self.infer(call.func, frame)
        return is_left_open(callee) and any(isinstance(arm, ClassObject) and is_own(arm.of) for arm in arms(callee))

    def _with_weaker_evidence(self, node: ast.expr, frame: Frame, real: Real) -> Real:
        """Apply a test's claim or a guess, if this binder's mode is to."""
        if node in self.project.sites.claimed:
            self.provenance.differs_in |= {node}
        if self._root and self.mode is node:
            return claims.merged(self, real, self._root)
        if self._root and isinstance(node, ast.Call) and self.mode is node.func:
            return claims.of_call(self._root.claim, self.infer(node.func, frame), real)
        if not solid(real) and isinstance(node, ast.Name | ast.Attribute):
            self.provenance.differs_in |= {Mode.GUESSING}
            if self.mode is Mode.GUESSING:
                return self._guessed(node, frame.scope, real) or real
        return real

    def _guessed(self, node: ast.expr, scope: Scope, real: Real) -> Real | None:
        """Return what a value is likely to be, where its source cannot be followed."""
        if seen := self.seen(node, scope):
            reason = "only the real objects that other tests passed here show what it is"
            return resting_on(union(seen), Basis.OTHER_TEST, reason)
        variable = usage.variable_of(node, scope)
        codes = {arm.code for arm in arms(real) if isinstance(arm, Unknown)}
        if variable is None or not codes or not codes <= _LEFT_OPEN:
            return None
        with self.aside():
            found: Real | None = self.remember(variable, None, partial(self._likely, variable))
        if not found or not solid(found):
            return None
        self.note(scope, node)
        return found

    def _likely(self, variable: usage.Variable) -> Real | None:
        """Return the class that a variable's docstring names, or else the only one with the members used on it."""
        (home, name), fitting = variable, self.project.fitting
        is_parameter = any(d.source is Source.PARAMETER for d in home.index.definitions(name))
        used = usage.usage_of(self.project.shallow, [variable])
        documented = docstrings.taken(self, home, name) if is_parameter else None
        if documented and (
            documented.cls.find("__getattr__") or not fitting.is_contradicted(documented.cls, used.needed)
        ):
            return resting_on(documented, Basis.DOCSTRING, "only a docstring says what it is")
        reason = "only the members that production uses on it show what it is"
        cls = fitting.best(used)
        if not cls and not used.is_varied and used.needed:
            together = usage.usage_of(self.project.shallow, usage.namesakes(variable) or [variable])
            if generated := self.ask(UsageQuestion(together.needed)):
                return resting_on(generated, Basis.MEMBERS, reason)
            # The methods of one class tend to mean the same thing by the same parameter.
            cls = fitting.best(usage.usage_of(self.project.shallow, usage.namesakes(variable)))
            if cls and (lacked(cls, used.needed) == used.needed or fitting.is_contradicted(cls, used.needed)):
                return None
        return resting_on(Instance(cls), Basis.MEMBERS, reason) if cls else None

    def _just_assigned(self, node: ast.Attribute, frame: Frame) -> Real | None:
        """Return what this very function has surely put in a plain attribute before this read."""
        stores = frame.scope.index.stores_to(dotted(node))
        found = reaching(stores, start(node)) if frame.scope.is_function else []
        # One that lies further down a loop has not run the first time round.
        if not found or found[0].at > start(node):
            return None
        if found[0].annotation or (found[0].block and not found[0].block.holds(start(node))):
            return None
        producer = self.provenance.producer
        if producer is None or producer.kind is not MemberKind.ATTRIBUTE:
            return None
        with self.aside() as provenance:
            real = union(names.value(self, definition, frame) for definition in found)
        # None and empty containers are filled in by other methods, and an annotation may know what the value does not.
        if all(is_placeholder(arm) or is_plain(arm) for arm in arms(real)):
            return None
        if not solid(real) and any(d.annotation for d in self._declarations(producer)):
            return None
        self.follow(provenance, frame.scope.module)
        return real

    def _declarations(self, member: Member) -> list[Definition]:
        line = member.holder.cls.mro if isinstance(member.holder, Instance) else []
        return [definition for cls in line for definition in (*cls.own(member.name), *cls.stores(member.name))]

    def seen(self, node: ast.expr, scope: Scope) -> list[Real]:
        """Return the types of the real objects that tests passed through a variable."""
        paths = sorted(self.project.sites.seen.get((scope, dotted(node)), ()))
        with self.aside():
            return solid(union(self.instance(path) for path in paths if not path.startswith("builtins.")))

    def declared(self, annotation: Real, flow: Callable[[], Real], definition: Definition | Scope) -> Real:
        """Nothing checks the project's annotations, so what its code really assigns or returns counts too."""
        scope = definition if isinstance(definition, Scope) else definition.scope
        if not scope.module.is_project:
            return super().declared(annotation, flow, definition)
        if proxied := self._behind_proxy(annotation, flow, scope):
            return proxied
        is_parameter = isinstance(definition, Definition) and definition.source is Source.PARAMETER
        if is_parameter and not (is_vague(annotation) or self._is_configurable(annotation)):
            self.provenance.differs_in |= {Mode.PAST_ANNOTATIONS}
            if self.mode is not Mode.PAST_ANNOTATIONS:
                return annotation
        with self.aside() as provenance:
            real = flow()
        self.provenance.double = self.provenance.double or provenance.double
        found = solid(real)
        line = getattr(definition.node if isinstance(definition, Scope) else definition.target, "lineno", 1)
        unchecked = f"only the annotation at {self.evidence(scope.module, line).place} says what it is"
        checked = _as_far_as_checked(annotation, NEVER if is_parameter else real, unchecked)
        if not found:
            says_nothing = annotation == ANY or (not solid(annotation) and doubts(real))
            return real if says_nothing and real != NEVER else checked
        refines = is_settled(real) and (provenance.double or any(getattr(arm, "settings", ()) for arm in found))
        if is_vague(annotation) or (refines and not self._is_downcast(annotation, found)):
            self.provenance.evidence = self.provenance.evidence or provenance.evidence
            self.provenance.producer = provenance.producer or self.provenance.producer
            return real
        if not is_parameter and (filled := _with_contents(annotation, real)):
            return filled
        # A caller that knows only the base class may bring any of its subclasses.
        wider = [arm for arm in found if is_parameter and is_own(arm) and self._is_downcast(annotation, [arm])]
        return union([checked, *wider, *(arm for arm in found if fits(self, arm, annotation) is False)])

    def _is_configurable(self, annotation: Real) -> bool:
        """Tell whether an adapter notes how such a value is made, which only the callers can show."""
        libraries = [arm for arm in solid(annotation) if isinstance(arm, Instance) and not arm.cls.module.is_project]
        with self.aside():
            made = [self.result(ClassObject(Instance(arm.cls)), Arguments()) for arm in libraries]
        return any(isinstance(real, Instance) and real.settings for real in made)

    def _is_downcast(self, annotation: Real, found: list[Real]) -> bool:
        """Tell whether an annotation says more than the value does."""
        pairs = [(a, f) for a in arms(annotation) for f in found if isinstance(a, Instance) and isinstance(f, Instance)]
        is_keyed = any(isinstance(arm, Record) for arm in arms(annotation))
        return (
            is_keyed
            or Data() in found
            or any(
                f.cls in a.cls.mro[1:]
                or (f.cls is a.cls and a.args and not all(map(solid, f.args or (NEVER,))))
                or any(self._is_downcast(want, solid(have)) for want, have in _type_arguments(a, f))
                for a, f in pairs
            )
        )

    def callers(self, scope: Scope) -> list[Caller] | None:
        return self._callers.of(scope)

    def passed_by_callers(self, scope: Scope, name: str, receiver: Real | None = None) -> Real:
        self.provenance.differs_in |= {Mode.NO_CALLERS}
        if not scope.module.is_project or self.mode is Mode.NO_CALLERS:
            return super().passed_by_callers(scope, name)
        is_inherited = (
            scope.name == "__init__" and isinstance(receiver, Instance) and receiver.cls.scope is not scope.parent
        )
        heir = receiver.cls if is_inherited and isinstance(receiver, Instance) else None
        passed = partial(self._passed, scope, name, heir)
        real: Real = self.remember(("callers", scope, name, heir), scope.module, passed)
        return real

    def _passed(self, scope: Scope, name: str, heir: Class | None) -> Real:
        real, variable = self._callers.passed(scope, name, heir), usage.variable_of(ast.Name(name), scope)
        if variable is None or bases_of(real).isdisjoint({Basis.DOCSTRING, Basis.MEMBERS}):
            return real
        # A guess about one caller's argument says little about a helper that many callers share.
        needed = usage.usage_of(self.project.shallow, [variable]).needed

        def fits_too(cls: Class) -> bool:
            return lacked(cls, needed) != needed and not self.project.fitting.is_contradicted(cls, needed)

        return union(arm for arm in arms(real) if not isinstance(arm, Instance) or fits_too(arm.cls))

    def passed_to_lambda(self, node: ast.Lambda, scope: Scope, name: str) -> Real:
        self.provenance.differs_in |= {Mode.NO_CALLERS}
        if not scope.module.is_project or self.mode is Mode.NO_CALLERS or node not in scope.parents:
            return super().passed_to_lambda(node, scope, name)
        passed = partial(self._callers.passed_to_lambda, node, scope, name)
        real: Real = self.remember(("callers", node, name), scope.module, passed)
        return real

    def passed_by_decorators(self, scope: Scope, name: str) -> list[Real]:
        return self._callers.passed_by_decorators(scope, name)

    def assigned_elsewhere(self, holder: Real, name: str) -> list[Real]:
        is_own = self.sources.is_project(holder.name) if isinstance(holder, ModuleObject) else _is_project(holder)
        if not is_own:
            return []
        values: list[Real] = []
        instance = holder.of if isinstance(holder, ClassObject) else holder
        if isinstance(instance, Instance) and self._metaclass_may_set(instance, name):
            values.append(Unknown(f"the metaclass of {instance.cls.name} may set {name}", code=Reason.SET_ELSEWHERE))
        for store in self.project.search.stores(name):
            with self.aside():
                owners = self.infer(store.target.value, Frame(store.scope))
            if any(may_be(owner, holder) for owner in solid(owners)):
                values.append(names.value(self, store, Frame(store.scope)))
            elif not solid(owners) and isinstance(holder, Instance):
                values.append(Unknown(f"other code may set {name}", injected=True, code=Reason.SET_ELSEWHERE))
        return values

    def _metaclass_may_set(self, instance: Instance, name: str) -> bool:
        """Tell whether the project's metaclass assigns an attribute of this name, or has the name as a string."""
        with self.aside():
            makers = [self.instance(cls.metaclass) for cls in instance.cls.mro if cls.metaclass]
        classes = (cls for maker in makers if isinstance(maker, Instance) for cls in maker.cls.mro)
        return any(
            name in scope.index.stores or any(node.value == name for node in scope.nodes(ast.Constant, name))
            for cls in classes
            if cls.module.is_project
            for scope in cls.scope.within(name)
        )

    def assigned_anywhere(self, name: str) -> list[Real]:
        with self.aside():
            return [names.value(self, store, Frame(store.scope)) for store in self.project.search.stores(name)]

    def references(self, name: str) -> list[tuple[ast.expr, Scope]]:
        return self.project.search.references(name)

    def passed_for_field(self, instance: Instance, name: str) -> list[Real]:
        self.provenance.differs_in |= {Mode.NO_CALLERS}
        if not instance.cls.module.is_project or self.mode is Mode.NO_CALLERS:
            return []
        return self._callers.passed_for_field(instance.cls, name)

    def is_called(self, method: Scope) -> bool:
        if method.name.startswith("_") or method.node.decorator_list or method.module.is_project:
            return True
        return any(
            search.names(method.name) for search in (self.project.search, self.project.search_of(method.module.name))
        )

    def classes_named(self, name: str) -> list[Real]:
        found: list[Real] = []
        for path in self.project.search.files(name, r"(?<!\w)WORD\b"):
            module = self.sources.at(path)
            if not isinstance(module, Module):
                continue
            definitions = module.scope.index.names
            if name in definitions:
                found += solid(names.in_module(self, module, name) or Unknown("", code=Reason.UNBOUND))
            spelt = {dotted(node) for scope in module.scope.within(name) for node in scope.nodes(ast.Attribute, name)}
            for alias, entries in definitions.items():
                if entries[-1].source is Source.IMPORT and f"{alias}.{name}" in spelt:
                    found += solid(
                        self.attribute(names.in_module(self, module, alias) or Unknown("", code=Reason.UNBOUND), name)
                    )
        return [real for real in dict.fromkeys(found) if isinstance(real, ClassObject)]

    def hosts(self, mixin: Instance) -> list[Instance]:
        """Return production's classes that join a class with others, whose members its methods may then use."""
        return [Instance(cls) for cls in self.subclasses(mixin.cls) if len(cls.bases) > 1]

    def subclasses(self, cls: Class, search: Search | None = None) -> list[Class]:
        heirs = map(self.class_at, (search or self.project.search).descendants(cls.name, ""))
        return [heir for heir in heirs if cls in heir.mro[1:]]

    def overriding(self, instance: Instance, name: str, search: Search | None = None) -> list[Instance]:
        classes = (
            self.class_at(scope) for scope in (search or self.project.search).descendants(instance.cls.name, name)
        )
        related = (cls for cls in classes if cls is not instance.cls and (cls.own(name) or cls.stores(name)))
        return [Instance(cls) for cls in related if instance.cls in cls.mro]


def _as_far_as_checked(annotation: Real, flow: Real, reason: str) -> Real:
    """Return an annotation, with a weak basis for the part that the code under it does not bear out.

    So it is with `-> dict[str, Any]` over `json.loads(text)`, and with the items of `rows: list[tuple] = []`.
    """
    is_unknown = Data() in arms(flow) or any(arm.code in (Reason.UNTYPED, Reason.OPEN_TYPE) for arm in doubts(flow))
    is_unknown = is_unknown or Basis.UNCHECKED_ANNOTATION in bases_of(flow)
    if is_unknown and any(map(is_plain, solid(annotation))):
        return resting_on(annotation, Basis.UNCHECKED_ANNOTATION, reason)
    if (
        _holds_nothing_known(flow)
        and isinstance(annotation, Instance)
        and annotation.args
        and solid(annotation.args[-1])
    ):
        items = resting_on(annotation.args[-1], Basis.UNCHECKED_ANNOTATION, reason)
        return replace(annotation, args=(*annotation.args[:-1], items))
    return annotation


def _holds_nothing_known(real: Real) -> bool:
    """Tell whether a value is a container, perhaps of other containers, whose contents the code does not show."""
    held = [arm.args if isinstance(arm, Instance) else () for arm in solid(real)]
    return bool(held) and all(held) and all(_holds_nothing_known(part) for args in held for part in args if solid(part))


def _with_contents(annotation: Real, flow: Real) -> Real | None:
    """For `cache: dict[str, Any] = {}`, return the dict with what production puts in it."""
    if not (isinstance(annotation, Instance) and isinstance(flow, Instance) and flow.args and solid(flow.args[-1])):
        return None
    is_open = not annotation.args or not solid(annotation.args[-1])
    # A dict of settings holds things of many kinds, each under its own key.
    classes = {arm.cls if isinstance(arm, Instance) and not is_plain(arm) else None for arm in solid(flow.args[-1])}
    is_one_kind = len(classes) == 1 and None not in classes
    return flow if is_open and is_one_kind and annotation.cls in flow.cls.mro else None


def _type_arguments(annotation: Instance, value: Instance) -> Iterator[tuple[Real, Real]]:
    given = as_ancestor(value, annotation.cls) if annotation.args else None
    return zip(annotation.args, given or (), strict=False)


def _is_project(holder: Real) -> bool:
    instance = holder.of if isinstance(holder, ClassObject) else holder
    return isinstance(instance, Instance) and instance.cls.module.is_project


def may_be(one: Real, other: Real) -> bool:
    """Tell whether two reals can be the same object, or an object and its class."""
    one, other = (real.of if isinstance(real, ClassObject) else real for real in (one, other))
    if isinstance(one, Instance) and isinstance(other, Instance):
        return one.cls in other.cls.mro or other.cls in one.cls.mro
    if isinstance(one, Function) and isinstance(other, Function):
        return one.scope is other.scope
    return one == other
