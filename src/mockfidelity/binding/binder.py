"""Inference with what only the project can add: its callers, its subclasses, its tests and their claims."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, partial

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import (
    NEVER,
    SENTINEL,
    Arguments,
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
    doubts,
    is_of,
    is_placeholder,
    is_settled,
    solid,
    union,
)
from mockfidelity.api.scopes import Definition, Module, Scope, Source, dotted, reaching, start
from mockfidelity.binding import claims, narrowing, own_dicts, sentinels, usage
from mockfidelity.binding.callers import Callers
from mockfidelity.binding.fitting import Fitting, lacked
from mockfidelity.binding.learned import Learned
from mockfidelity.binding.search import Search
from mockfidelity.binding.seen_sites import SeenSites
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Root
from mockfidelity.inference import docstrings, names
from mockfidelity.inference.classes import as_ancestor
from mockfidelity.inference.engine import Library
from mockfidelity.inference.fit import fits
from mockfidelity.inference.production import Caller
from mockfidelity.inference.reader import Reader
from mockfidelity.inference.typehints import is_vague

SEEN_ELSEWHERE = Unknown("only the real objects that other tests passed here show what it is", code=Reason.WEAK_BINDING)
ONLY_DOCUMENTED = Unknown("only a docstring says what it is", code=Reason.WEAK_BINDING)
ONLY_FITS = Unknown("only the members that production uses on it show what it is", code=Reason.WEAK_BINDING)
# With any other reason, something is known about the value that a guess would contradict.
_LEFT_OPEN = {Reason.UNBOUND, Reason.UNTYPED, Reason.NOT_FOLLOWED, Reason.TOO_COMPLEX, Reason.SET_ELSEWHERE}


class WeakEvidence(Enum):
    """Weaker evidence, which a binder may be told to admit."""

    CALLERS = "what callers pass, even for an annotated parameter"
    NO_CALLERS = "less than usual: nothing that callers pass, which is far quicker"
    SEEN_REALS = "the real objects that tests passed, docstrings, and the members that production uses"


@dataclass
class Project:
    library: Library
    learned: Learned
    sites: SeenSites = field(default_factory=SeenSites)
    _searches: dict[str, Search] = field(default_factory=dict)

    def seen(self, node: ast.expr, scope: Scope) -> set[str] | None:
        return self.sites.seen.get((scope, dotted(node)))

    def shown_at(self, node: ast.expr) -> tuple[bool, bool, bool]:
        """Tell whether tests put a double at a node, whether it calls one, and whether they made a claim there."""
        doubled = self.sites.doubled
        return node in doubled, isinstance(node, ast.Call) and node.func in doubled, node in self.sites.claimed

    @cached_property
    def plain(self) -> Binder:
        return Binder(self)

    @cached_property
    def search(self) -> Search:
        return Search(self.library.sources, self.library.sources.production)

    @cached_property
    def shallow(self) -> Binder:
        return Binder(self, admits=WeakEvidence.NO_CALLERS)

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
    """`assuming` applies one test's claim at one node."""

    def __init__(
        self, project: Project, assuming: tuple[ast.AST, Root] | None = None, admits: WeakEvidence | None = None
    ) -> None:
        super().__init__(project.library)
        self.project, self._assuming = project, assuming
        self._callers = Callers(self, project.search, lambda: project.shallow)
        self.special = assuming[0] if assuming else admits

    def class_at(self, scope: Scope) -> Class:
        """A class is read once for all binders, and so by the one that assumes nothing."""
        return Reader.class_at(self.project.plain, scope)

    def _infer(self, node: ast.expr, frame: Frame) -> Real:
        real = super()._infer(node, frame)
        if not frame.scope.module.is_project:
            return real
        is_double, calls_double, is_claimed = self.tracer.consult(self.project.shown_at, node)
        if isinstance(node, ast.Attribute):
            real = self._just_assigned(node, frame) or real
        if isinstance(node, ast.Name | ast.Attribute):
            is_sentinel = sentinels.is_sentinel(node, frame.scope, real)
            real = SENTINEL if is_sentinel else narrowing.narrowed(self, node, frame, real)
        if isinstance(node, ast.Call) and calls_double:
            real = own_dicts.refined(self, node, frame, real)
        if isinstance(node, ast.Call | ast.Attribute):
            real = self.project.learned.refined(self, node, frame.scope, real)
        if is_claimed:
            self.provenance.turning_points |= {node}
        if self._assuming and self._assuming[0] is node:
            real = claims.merged(self, real, self._assuming[1], frame)
        elif self._assuming and isinstance(node, ast.Call) and self._assuming[0] is node.func:
            real = claims.of_call(self._assuming[1].claim, self.infer(node.func, frame), real)
        elif not solid(real) and isinstance(node, ast.Name | ast.Attribute):
            self.provenance.turning_points |= {WeakEvidence.SEEN_REALS}
            if self.special is WeakEvidence.SEEN_REALS:
                real = self._guessed(node, frame.scope, real) or real
        if isinstance(node, ast.Call) and (calls_double or is_of(real, "typing.Coroutine")):
            # The callee produced this value, whatever its body does.
            self.infer(node.func, frame)
        if is_double and self.provenance.double is None:
            self.provenance.double = node
        return real

    def _guessed(self, node: ast.expr, scope: Scope, real: Real) -> Real | None:
        """Return what a value is likely to be, where its source cannot be followed."""
        if seen := self.seen(node, scope):
            return union([*seen, SEEN_ELSEWHERE])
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
        home, name = variable
        is_parameter = any(d.source is Source.PARAMETER for d in home.index.definitions(name))
        used = usage.usage_of(self.project.shallow, [variable])
        documented = docstrings.taken(self, home, name) if is_parameter else None
        if documented and (documented.cls.find("__getattr__") or len(lacked(documented.cls, used.needed)) <= 1):
            return union([documented, ONLY_DOCUMENTED])
        cls = self.project.fitting.best(used)
        if not cls and not used.is_varied and used.needed:
            pooled = usage.usage_of(self.project.shallow, usage.namesakes(variable))
            cls = self.project.fitting.best(pooled)
            cls = cls if cls and self.project.fitting.nearly_fits(cls, used.needed) else None
        return union([Instance(cls), ONLY_FITS]) if cls else None

    def _just_assigned(self, node: ast.Attribute, frame: Frame) -> Real | None:
        """Return what this very function has surely put in a plain attribute before this read."""
        stores = [d for d in frame.scope.index.stores.get(node.attr, []) if dotted(d.target) == dotted(node) != ""]
        found = reaching(stores, start(node)) if frame.scope.is_function else []
        if not found or found[0].annotation or (found[0].block and not found[0].block.holds(start(node))):
            return None
        producer = self.provenance.producer
        if producer is None or producer.kind is not MemberKind.ATTRIBUTE:
            return None
        with self.aside() as provenance:
            real = union(names.value(self, definition, frame) for definition in found)
        # None and empty containers are filled in by other methods, and an annotation may know what the value does not.
        if all(
            is_placeholder(arm) or (isinstance(arm, Instance) and arm.cls.module.name == "builtins")
            for arm in arms(real)
        ):
            return None
        if not solid(real) and any(d.annotation for d in self._declarations(producer)):
            return None
        self.follow(provenance, frame.scope.module)
        return real

    def _declarations(self, member: Member) -> list[Definition]:
        line = member.holder.cls.mro if isinstance(member.holder, Instance) else []
        return [definition for cls in line for definition in (*cls.own(member.name), *cls.stores(member.name))]

    def seen(self, node: ast.expr, scope: Scope) -> list[Real]:
        paths = sorted(self.tracer.consult(self.project.seen, node, scope) or ())
        with self.aside():
            return solid(union(self.instance(path) for path in paths if not path.startswith("builtins.")))

    def declared(self, annotation: Real, flow: Callable[[], Real], definition: Definition | Scope) -> Real:
        scope = definition if isinstance(definition, Scope) else definition.scope
        if not scope.module.is_project:
            return super().declared(annotation, flow, definition)
        if proxied := self._behind_proxy(annotation, flow, scope):
            return proxied
        is_parameter = isinstance(definition, Definition) and definition.source is Source.PARAMETER
        if is_parameter and not (is_vague(annotation) or self._is_configurable(annotation)):
            self.provenance.turning_points |= {WeakEvidence.CALLERS}
            if self.special is not WeakEvidence.CALLERS:
                return annotation
        with self.aside() as provenance:
            real = flow()
        self.provenance.double = self.provenance.double or provenance.double
        found = solid(real)
        if not found:
            return annotation if solid(annotation) or not doubts(real) else real
        refines = is_settled(real) and (provenance.double or any(getattr(arm, "settings", ()) for arm in found))
        if is_vague(annotation) or (refines and not self._is_downcast(annotation, found)):
            self.provenance.evidence = self.provenance.evidence or provenance.evidence
            self.provenance.producer = provenance.producer or self.provenance.producer
            return real
        # Annotations go stale, so what is really assigned counts too.
        return union([annotation, *(arm for arm in found if fits(self, arm, annotation) is False)])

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

    def passed_by_callers(self, scope: Scope, name: str) -> Real:
        self.provenance.turning_points |= {WeakEvidence.NO_CALLERS}
        if not scope.module.is_project or self.special is WeakEvidence.NO_CALLERS:
            return super().passed_by_callers(scope, name)
        real: Real = self.remember(("callers", scope, name), scope.module, partial(self._passed, scope, name))
        return real

    def _passed(self, scope: Scope, name: str) -> Real:
        real = self._callers.passed(scope, name)
        if not {ONLY_DOCUMENTED, ONLY_FITS} & {*arms(real)} or not (
            variable := usage.variable_of(ast.Name(name), scope)
        ):
            return real
        # A guess about one caller's argument says little about a helper that many callers share.
        needed = usage.usage_of(self.project.shallow, [variable]).needed
        fits_too = partial(self.project.fitting.nearly_fits, names=needed)
        return union(arm for arm in arms(real) if not isinstance(arm, Instance) or (needed and fits_too(arm.cls)))

    def passed_by_decorators(self, scope: Scope, name: str) -> list[Real]:
        return self._callers.passed_by_decorators(scope, name)

    def assigned_elsewhere(self, holder: Real, name: str) -> list[Real]:
        is_own = self.sources.is_project(holder.name) if isinstance(holder, ModuleObject) else _is_project(holder)
        if not is_own:
            return []
        values = []
        for store in self.project.search.stores(name):
            with self.aside():
                owners = self.infer(store.target.value, Frame(store.scope))
            if any(may_be(owner, holder) for owner in solid(owners)):
                values.append(names.value(self, store, Frame(store.scope)))
            elif not solid(owners) and isinstance(holder, Instance):
                values.append(Unknown(f"other code may set {name}", injected=True, code=Reason.SET_ELSEWHERE))
        return values

    def assigned_anywhere(self, name: str) -> list[Real]:
        with self.aside():
            return [names.value(self, store, Frame(store.scope)) for store in self.project.search.stores(name)]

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
