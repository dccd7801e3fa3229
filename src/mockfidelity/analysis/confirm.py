"""Try to disprove a violation: first in the rest of the source, then on the imported library."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import cache, partial

from mockfidelity.analysis.prober import ProbeQuery, Prober
from mockfidelity.api.dependents import dependents
from mockfidelity.api.reals import (
    UNKNOWN_ARGUMENTS,
    Absent,
    ClassObject,
    Frame,
    Function,
    Instance,
    Member,
    MemberKind,
    ModuleObject,
    Proof,
    Real,
    Record,
    arms,
    is_of,
    is_settled,
    solid,
)
from mockfidelity.api.scopes import Definition, Scope, dotted, last_name
from mockfidelity.binding import filling
from mockfidelity.binding.binder import Binder, may_be
from mockfidelity.binding.bound_use import Binding
from mockfidelity.binding.search import Search
from mockfidelity.binding.syntax import refers_to, spells, words
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import PROJECT, STDLIB
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import Op
from mockfidelity.inference import naming
from mockfidelity.rules import async_mismatch, bad_call, invented_key, invented_setter, kind_mismatch
from mockfidelity.rules.rule import Violation

_CLOSED = frozenset({"str", "bytes", "int", "float", "bool", "list", "dict", "set", "frozenset", "NoneType"})


def address(scope: Scope) -> str:
    return f"{scope.module.name}:{scope.qualname}"


def _instance(real: Real) -> Instance | None:
    real = real.of if isinstance(real, ClassObject) else real
    return real if isinstance(real, Instance) else None


class Confirmer:
    def __init__(self, api: Binder, prober: Prober) -> None:
        self._api, self.prober = api, prober
        self._library = api.project.search_of
        self._dependents = cache(partial(dependents, api.sources))

    def _searches(self, real: Real, producer: Member | None) -> list[Search]:
        """Return the project's source, and that of every library which defines a real or hands it out."""
        instance = _instance(real)
        scopes = [cls.scope for cls in instance.cls.mro] if instance else [naming.scope_of(self._api, real)]
        handing_out = producer.scope if producer else None
        modules = [scope.module for scope in (*scopes, handing_out) if scope and not scope.module.is_project]
        names = [m.name for m in modules if m.name not in ("builtins", "typing", "abc", "_collections_abc")]
        return [self._api.project.search, *map(self._library, sorted({*map(self._api.sources.package, names)}))]

    def _extensions(self, real: Real) -> list[Search]:
        """Return the source of the plugins and other libraries that may add to a real."""
        scope = naming.scope_of(self._api, real)
        distribution = self._api.sources.dependency(scope.module.name).name if scope else PROJECT
        return [] if distribution in (PROJECT, STDLIB) else [*map(self._library, self._dependents(distribution))]

    def subclasses(self, real: Real, name: str, producer: Member | None = None) -> list[Real]:
        """Return the subclasses that the real may be, and that have their own say about a member."""
        instance = _instance(real)
        if instance is None or instance.exact:
            return []
        if instance.cls.module.name == "builtins" and name.startswith("__"):
            return []
        wanted = [name] if name.startswith("__") else [name, "__getattr__"]
        found = [
            s
            for search in self._searches(real, producer)
            for each in wanted
            for s in self._api.overriding(instance, each, search)
        ]
        return [ClassObject(each) if isinstance(real, ClassObject) else each for each in found]

    def is_read(self, found: Absent, producer: Member | None = None) -> bool:
        """Tell whether production, or the real's own library, reads an attribute of this name."""
        return any(search.reads(found.name) for search in self._searches(found.holder, producer))

    def may_have(self, found: Absent, producer: Member | None = None) -> Doubt | None:
        """Say how the real could have a member that its class does not declare."""
        searches = self._searches(found.holder, producer)
        subclass = None if self._is_chosen_by_library(found, producer) else _may_be_subclass(found)
        return subclass or self._set_elsewhere(found.holder, found.name, searches)

    def _is_chosen_by_library(self, found: Absent, producer: Member | None) -> bool:
        """Tell whether an abstract real is one of its library's own classes, which we can search.

        It is where an object that production only ever makes with no arguments holds it, and makes one itself.
        """
        real, holder, search = found.holder, producer and producer.holder, self._api.project.search
        if not (producer and isinstance(real, Instance) and isinstance(holder, Instance) and holder.exact):
            return False
        # A method may be told which class to make.
        if real.cls.module.is_project or real.cls.module.is_stub or producer.kind is MemberKind.METHOD:
            return False
        calls = [call for call, _ in search.calls(holder.cls.name)]
        if not calls or any(call.args or call.keywords for call in calls) or search.stores(producer.name):
            return False
        initialiser = holder.cls.method("__init__")
        own = {heir.name for heir in self._api.subclasses(real.cls, self._library(real.cls.module.name))}
        if not initialiser or own.isdisjoint(map(last_name, initialiser.nodes(ast.Call, "("))):
            return False
        # A method may still put another object in its place, which would have to come from one of these.
        others = self._extensions(real)
        return not search.definers(found.name) and not any(each.files(found.name, r"WORD\b") for each in others)

    def about_absence(self, found: Absent) -> list[ProbeQuery]:
        """Return what to ask the imported library about a member that its source lacks."""
        instance = _instance(found.holder)
        if found.certain or (instance and instance.cls.find(found.name)):
            return []
        is_understood = bool(instance and any("__getattr__" in cls.scope.index.names for cls in instance.cls.mro))
        exact = instance is None or instance.exact or instance.cls.module.is_project
        return [("lacks", (owner, found.name, exact, is_understood)) for owner in self.owners(found.holder)]

    def in_source(self, binding: Binding, use: Use, violation: Violation) -> Doubt | None:
        """Return what else in the source could make the use work."""
        return (
            self._absence(binding, use)
            or self._wider_record(use, violation)
            or self._override(use, violation)
            or _decorators_keyword(violation)
        )

    def _absence(self, binding: Binding, use: Use) -> Doubt | None:
        found = use.found
        if not isinstance(found, Absent) or found.certain:
            return None
        if use.op is not Op.WRITE or use.is_augmented:
            if not binding.member:
                return _may_be_subclass(found)
            return self.may_have(found, use.producer) or self._filled_here(binding, found)
        if not found.refuses_writes and self.is_read(found, use.producer):
            return Doubt(Reason.DYNAMIC, f"the library reads {found.name}")
        return _may_be_subclass(found) or _custom_setter(found)

    def _filled_here(self, binding: Binding, found: Absent) -> Doubt | None:
        instance, name = _instance(found.holder), dotted(binding.operand) if binding.operand else ""
        is_own = instance and instance.cls.module.is_project
        filler = filling.taker_that_fills(self._api, binding.scope, name) if is_own and name else ""
        return Doubt(Reason.SET_ELSEWHERE, f"{filler} may give {name} attributes by computed names") if filler else None

    def _wider_record(self, use: Use, violation: Violation) -> Doubt | None:
        record = use.real
        if not (
            isinstance(record, Record) and record.proof is Proof.TYPED_DICT and violation.rule == invented_key.RULE.name
        ):
            return None
        assert record.scope and use.key
        declared = Instance(self._api.class_at(record.scope))
        for search in self._searches(declared, use.producer):
            for wider in self._api.overriding(declared, use.key, search):
                return Doubt(Reason.OPEN_TYPE, f"it may also be {wider.cls.name}, which has the key {use.key!r}")
        return None

    def _override(self, use: Use, violation: Violation) -> Doubt | None:
        producer = use.producer
        if producer is None or violation.subject is not producer:
            return None
        others = (self._api.member(each, producer.name) for each in self.subclasses(producer.holder, producer.name))
        is_alike = all(isinstance(other, Member) and self._is_alike(other, producer) for other in others)
        return None if is_alike else Doubt(Reason.OPEN_TYPE, f"a subclass overrides {producer.name}")

    def _is_alike(self, override: Member, original: Member) -> bool:
        """Tell whether an override gives the same kind of thing as the member that it replaces."""
        new, old = override.value(), original.value()
        if isinstance(new, Function) and isinstance(old, Function):
            new, old = (self._api.result(function, UNKNOWN_ARGUMENTS) for function in (new, old))
        classes = {arm.cls for arm in solid(old) if isinstance(arm, Instance)}
        return is_settled(new) and all(isinstance(arm, Instance) and classes & {*arm.cls.mro} for arm in solid(new))

    def _set_elsewhere(self, real: Real, name: str, searches: list[Search]) -> Doubt | None:
        instance = _instance(real)
        if instance and instance.cls.module.name == "builtins" and (instance.exact or instance.cls.name in _CLOSED):
            return None
        if instance and instance.cls.module.is_project and (filler := filling.filler_of(self._api, instance, name)):
            return Doubt(Reason.SET_ELSEWHERE, f"{filler} may give {instance.cls.name} attributes by computed names")
        for search in searches + self._extensions(real):
            if search.sets_by_name(name):
                return Doubt(Reason.SET_ELSEWHERE, f"other code sets an attribute called {name}")
            for store in search.stores(name):
                if self._may_set(store, real):
                    place = self._api.evidence(store.scope.module, store.target.lineno).place
                    return Doubt(Reason.SET_ELSEWHERE, f"{place} sets {name}")
        return None

    def _may_set(self, store: Definition, real: Real) -> bool:
        """Tell whether an assignment to an attribute may be done on this real."""
        instance, module = _instance(real), store.scope.module
        if owners := solid(self._api.infer(store.target.value, Frame(store.scope))):
            is_any_function = is_of(real, "types.FunctionType", "builtins.function")
            return any(may_be(owner, real) or (is_any_function and isinstance(owner, Function)) for owner in owners)
        # A library's untyped code means this class if it names the class, or calls the variable after it.
        kin = [cls.name for cls in instance.cls.mro[:-1]] if instance else []
        variable = last_name(store.target.value).lower().strip("_")
        is_named = (variable in name.lower() or (name in module.text and refers_to(module.tree, name)) for name in kin)
        return module.is_project or any(is_named)

    def questions(self, binding: Binding, use: Use, violation: Violation) -> list[ProbeQuery]:
        """Return what to ask the imported library. The project's own code is never imported."""
        found, subject, answer = use.found, violation.subject, use.acceptance
        asked = self.about_absence(found) if isinstance(found, Absent) else []
        if isinstance(subject, Member) and subject.scope and not subject.scope.module.is_project and subject.node:
            kind = "sync" if use.op is Op.AWAIT else "method" if subject.kind is MemberKind.METHOD else "value"
            owner = address(subject.scope)
            if violation.rule == invented_setter.RULE.name and subject.kind is MemberKind.PROPERTY:
                asked += [("is_read_only", (own, subject.name)) for own in self.owners(subject.holder)[:1]]
            elif violation.rule == invented_setter.RULE.name and subject.kind is MemberKind.METHOD:
                asked += [("has_no_dict", (own,)) for own in self.owners(subject.holder)]
            elif (
                violation.rule in (kind_mismatch.RULE.name, async_mismatch.RULE.name) and not subject.scope.is_function
            ):
                asked.append(("has_kind", (owner, subject.name, kind)))
        if answer and answer.refuser and not answer.refuser.scope.module.is_project:
            asked.append(self._refusal(binding, use, answer.refuser))
        elif use.misfit and not use.misfit.is_checked and not (answer and answer.problem):
            given, function = use.misfit.given, _library_function(use)
            if function and isinstance(given, Instance) and not given.cls.module.is_project:
                wanted = (arm.cls for arm in arms(use.misfit.wanted) if isinstance(arm, Instance))
                classes = tuple(address(cls.scope) for cls in wanted if not cls.module.is_project)
                asked.append(("rejects", (*function, address(given.cls.scope), classes)))
        return asked

    def about_strictness(self, use: Use) -> ProbeQuery | None:
        """Return how to ask whether a callee is compiled, and so takes only the types that its stub names."""
        function, given = _library_function(use), use.misfit and use.misfit.given
        if not (function and use.misfit and isinstance(given, Instance)) or given.cls.module.is_project:
            return None
        return "is_compiled", (*function, use.misfit.where)

    def owners(self, holder: Real) -> list[str]:
        if isinstance(holder, ModuleObject):
            return [] if self._api.sources.is_project(holder.name) else [f"{holder.name}:"]
        if isinstance(holder, Function):
            return [] if holder.scope.module.is_project else [address(holder.scope)]
        instance = _instance(holder)
        if instance is None or not instance.cls.module.is_project:
            return [address(instance.cls.scope)] if instance else []
        bases = [base for cls in instance.cls.mro if cls.module.is_project for base in cls.bases if base]
        return [address(cls.scope) for cls in bases if not cls.module.is_project and not cls.is_interface]

    def _refusal(self, binding: Binding, use: Use, refuser: Function) -> ProbeQuery:
        assert use.acceptance
        scope, given = refuser.scope, binding.arguments
        culprit = use.acceptance.culprit and use.acceptance.culprit.name
        keywords = [argument.name for argument in given.given if argument.name]
        owner, name = address(scope.parent or scope), scope.name
        if isinstance(use.callee, ClassObject) and scope.module.is_stub:
            owner, name = self.owners(use.callee)[0] if self.owners(use.callee) else owner, ""
        if culprit and use.acceptance.is_unknown_keyword:
            return "refuses", (owner, name, False, 0, (culprit,), True, self._api.sources.is_stdlib(scope.module.name))
        is_partial = given.more_keywords or given.more_positional
        return "refuses", (
            owner,
            name,
            refuser.receiver is not None,
            len(given.positional),
            tuple(keywords),
            is_partial,
            False,
        )

    def ask(self, questions: Iterable[ProbeQuery]) -> dict[ProbeQuery, Doubt | None]:
        """Return what the imported libraries say against each question, or None where they agree."""
        return self.prober.ask(questions)


def _library_function(use: Use) -> tuple[str, str] | None:
    """Return the owner and the name of the callee, if the probe may import it."""
    scope = use.acceptance.signature.scope if use.acceptance and use.acceptance.signature else None
    return (address(scope.parent), scope.name) if scope and scope.parent and not scope.module.is_project else None


def _decorators_keyword(violation: Violation) -> Doubt | None:
    """A decorator such as `@renamed(old="new")` may take a keyword that the signature lacks."""
    method, keyword = violation.subject, violation.culprit and violation.culprit.name
    if not (violation.rule == bad_call.RULE.name and isinstance(method, Member) and keyword):
        return None
    decorators = getattr(method.node, "decorator_list", ())
    is_named = any(spells(each, keyword) or keyword in words(each) for each in decorators)
    return Doubt(Reason.DYNAMIC, f"a decorator of {method.name} names {keyword!r}") if is_named else None


def _may_be_subclass(found: Absent) -> Doubt | None:
    instance = _instance(found.holder)
    why = _is_extensible(instance, found.name) if instance and not instance.exact else ""
    return Doubt(Reason.OPEN_TYPE, why) if why else None


def _is_extensible(instance: Instance, name: str) -> str:
    """Say why a class is there to be subclassed, by code that we cannot search."""
    cls = instance.cls
    if cls.module.is_project:
        return f"{cls.name} is a protocol, and its implementations may have more" if cls.is_protocol else ""
    is_abstract = any("abstractmethod" in method.decorators for method in cls.methods)
    # A class in an `abc` module is an interface, even where all its methods are optional.
    is_abstract |= cls.module.name.rpartition(".")[2].lstrip("_") == "abc"
    if cls.path == "builtins.tuple":
        return (
            ""
            if name.startswith("__") or hasattr(dict, name) or hasattr(list, name)
            else "the real may be a named tuple"
        )
    is_root = cls.module.name in ("builtins", "enum", "abc", "io", "_io") and cls.name not in _CLOSED
    is_base = cls.name in ("IOBase", "RawIOBase", "BufferedIOBase", "TextIOBase") or cls.module.name not in (
        "io",
        "_io",
    )
    return f"the real may be any subclass of {cls.name}" if is_abstract or (is_root and is_base) else ""


def _custom_setter(found: Absent) -> Doubt | None:
    instance = _instance(found.holder)
    owner = instance and instance.cls.find("__setattr__")
    is_custom = owner and owner[0].module.name != "builtins" and not found.refuses_writes
    return Doubt(Reason.DYNAMIC, f"{owner[0].name} defines __setattr__") if owner and is_custom else None
