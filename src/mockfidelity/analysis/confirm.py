"""Try to disprove a violation: first in the rest of the source, then on the imported library."""

from __future__ import annotations

import ast
import json
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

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
    is_settled,
    solid,
)
from mockfidelity.api.scopes import Scope, last_name
from mockfidelity.binding.binder import Binder, may_be
from mockfidelity.binding.bound_use import Binding
from mockfidelity.binding.search import Search
from mockfidelity.binding.use import Strength, Use
from mockfidelity.core.findings import PROJECT, STDLIB
from mockfidelity.core.sightings import Op
from mockfidelity.inference import naming
from mockfidelity.rules import async_mismatch, bad_call, invented_key, invented_setter, kind_mismatch
from mockfidelity.rules.rule import Violation

ProbeQuery = tuple[str, tuple[Any, ...]]
# An import can take much memory, so no more than this.
_PROBES_AT_ONCE = 2
_CLOSED = frozenset({"str", "bytes", "int", "float", "bool", "list", "dict", "set", "frozenset", "NoneType"})


def address(scope: Scope) -> str:
    return f"{scope.module.name}:{scope.qualname}"


def _instance(real: Real) -> Instance | None:
    real = real.of if isinstance(real, ClassObject) else real
    return real if isinstance(real, Instance) else None


class Confirmer:
    def __init__(self, api: Binder, import_seconds: float) -> None:
        self._api, self._seconds = api, import_seconds
        self._library = cache(self._search)
        self._dependents = cache(partial(dependents, api.sources))
        self.is_repeatable = True

    def _search(self, top: str) -> Search:
        return Search(self._api.sources, self._api.sources.package_files(top))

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

    def may_have(self, found: Absent, producer: Member | None = None) -> str:
        """Say how the real could have a member that its class does not declare."""
        searches = self._searches(found.holder, producer)
        return _may_be_subclass(found) or self._set_elsewhere(found.holder, found.name, searches)

    def about_absence(self, found: Absent) -> list[ProbeQuery]:
        """Return what to ask the imported library about a member that its source lacks."""
        instance = _instance(found.holder)
        if found.certain or (instance and instance.cls.find(found.name)):
            return []
        is_understood = bool(instance and any("__getattr__" in cls.scope.index.names for cls in instance.cls.mro))
        exact = instance is None or instance.exact or instance.cls.module.is_project
        return [("lacks", (owner, found.name, exact, is_understood)) for owner in self.owners(found.holder)]

    def in_source(self, binding: Binding, use: Use, violation: Violation) -> str:
        """Return what else in the source could make the use work."""
        found, subject = use.found, violation.subject
        instance = _instance(use.real)
        if isinstance(found, Absent) and not found.certain:
            if use.op is Op.WRITE and not use.is_augmented:
                is_read = not found.refuses_writes and self.is_read(found, use.producer)
                return _may_be_subclass(found) or (
                    f"the library reads {found.name}" if is_read else _custom_setter(instance, found)
                )
            if reason := self.may_have(found, use.producer) if binding.member else _may_be_subclass(found):
                return reason
        if (
            isinstance(use.real, Record)
            and use.real.proof is Proof.TYPED_DICT
            and violation.rule == invented_key.RULE.name
        ):
            assert use.real.scope and use.key
            declared = Instance(self._api.class_at(use.real.scope))
            searches = self._searches(declared, use.producer)
            if wider := [each for search in searches for each in self._api.overriding(declared, use.key, search)]:
                return f"it may also be {wider[0].cls.name}, which has the key {use.key!r}"
        if isinstance(subject, Member) and subject is use.producer:
            others = (self._api.member(each, subject.name) for each in self.subclasses(subject.holder, subject.name))
            if not all(isinstance(other, Member) and self._is_alike(other, subject) for other in others):
                return f"a subclass overrides {subject.name}"
        if isinstance(subject, Member) and subject.kind is MemberKind.METHOD and violation.rule == bad_call.RULE.name:
            keyword = violation.culprit and violation.culprit.name
            decorators = getattr(subject.node, "decorator_list", ())
            if keyword and any(keyword in ast.unparse(decorator) for decorator in decorators):
                return f"a decorator of {subject.name} names {keyword!r}"
        return ""

    def _is_alike(self, override: Member, original: Member) -> bool:
        """Tell whether an override gives the same kind of thing as the member that it replaces."""
        new, old = override.value(), original.value()
        if isinstance(new, Function) and isinstance(old, Function):
            new, old = (self._api.result(function, UNKNOWN_ARGUMENTS) for function in (new, old))
        classes = {arm.cls for arm in solid(old) if isinstance(arm, Instance)}
        return is_settled(new) and all(isinstance(arm, Instance) and classes & {*arm.cls.mro} for arm in solid(new))

    def _set_elsewhere(self, real: Real, name: str, searches: list[Search]) -> str:
        instance = _instance(real)
        if instance and instance.cls.module.name == "builtins" and (instance.exact or instance.cls.name in _CLOSED):
            return ""
        kin = [cls.name for cls in instance.cls.mro[:-1]] if instance else []
        for search in searches + self._extensions(real):
            if search.sets_by_name(name):
                return f"other code sets an attribute called {name}"
            for store in search.stores(name):
                self._api.steps = 0
                owners = solid(self._api.infer(store.target.value, Frame(store.scope)))
                module, variable = store.scope.module, last_name(store.target.value).lower().strip("_")
                is_near = module.is_project or any(k in module.text or variable in k.lower() for k in kin)
                if any(may_be(owner, real) for owner in owners) or (not owners and is_near):
                    return f"{self._api.evidence(module, store.target.lineno).place} sets {name}"
        return ""

    def questions(self, binding: Binding, use: Use, violation: Violation) -> list[ProbeQuery]:
        """Return what to ask the imported library. The project's own code is never imported."""
        found, subject, answer = use.found, violation.subject, use.acceptance
        asked = self.about_absence(found) if isinstance(found, Absent) else []
        if isinstance(subject, Member) and subject.scope and not subject.scope.module.is_project and subject.node:
            kind = "sync" if use.op is Op.AWAIT else "method" if subject.kind is MemberKind.METHOD else "value"
            owner = address(subject.scope)
            if violation.rule == invented_setter.RULE.name and subject.kind is MemberKind.PROPERTY:
                asked += [("is_read_only", (own, subject.name)) for own in self.owners(subject.holder)[:1]]
            elif (
                violation.rule in (kind_mismatch.RULE.name, async_mismatch.RULE.name) and not subject.scope.is_function
            ):
                asked.append(("has_kind", (owner, subject.name, kind)))
        if answer and answer.refuser and not answer.refuser.scope.module.is_project:
            asked.append(self._refusal(binding, use, answer.refuser))
        elif use.misfit and use.misfit.strength is not Strength.CHECKED and not (answer and answer.problem):
            scope = answer and answer.signature and answer.signature.scope
            wanted = [
                address(a.cls.scope)
                for a in arms(use.misfit.wanted)
                if isinstance(a, Instance) and not a.cls.module.is_project
            ]
            given = use.misfit.given
            if (
                scope
                and scope.parent
                and not scope.module.is_project
                and isinstance(given, Instance)
                and not given.cls.module.is_project
            ):
                asked.append(("rejects", (address(scope.parent), scope.name, address(given.cls.scope), tuple(wanted))))
        return asked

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
        if culprit and "has no parameter" in use.acceptance.problem:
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

    def ask(self, questions: Iterable[ProbeQuery]) -> dict[ProbeQuery, str]:
        """Put the questions about each library to a process of its own, so that one bad import spoils no other."""
        sources = self._api.sources
        groups: dict[str, list[ProbeQuery]] = {}
        for question in dict.fromkeys(questions):
            top = question[1][0].partition(":")[0].partition(".")[0]
            groups.setdefault("the standard library" if sources.is_stdlib(top) else top, []).append(question)
        if not groups:
            return {}
        probe = partial(self._probe, [*sources.production, *sources.files.tests()])
        with ThreadPoolExecutor(_PROBES_AT_ONCE) as pool:
            answers = dict(zip(chain(*groups.values()), chain(*pool.map(probe, groups, groups.values())), strict=True))
        self.is_repeatable &= not any("could not be imported" in answer for answer in answers.values())
        return answers

    def _probe(self, project: list[str], library: str, questions: list[ProbeQuery]) -> list[str]:
        environment = self._api.sources.environment
        # typeguard comes from our own environment, where the library's has none.
        path = [*environment.path, *(entry for entry in sys.path if entry.endswith("-packages"))]
        with TemporaryDirectory() as scratch:
            answers = Path(scratch, "answers.json")
            request = {"path": path, "project": project, "questions": questions, "answers": str(answers)}
            try:
                subprocess.run(
                    [environment.python, "-P", Path(__file__).with_name("probe.py")],
                    input=json.dumps(request).encode(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd=scratch,
                    timeout=self._seconds,
                )
                found: list[str] = json.loads(answers.read_bytes())
            except subprocess.TimeoutExpired:
                found = [f"{library} could not be imported for a second look in {self._seconds:g} s"] * len(questions)
            except (OSError, ValueError):
                found = [f"{library} could not be imported for a second look: it crashed"] * len(questions)
        return found


def _may_be_subclass(found: Absent) -> str:
    instance = _instance(found.holder)
    return _is_extensible(instance, found.name) if instance and not instance.exact else ""


def _is_extensible(instance: Instance, name: str) -> str:
    """Say why a class is there to be subclassed, by code that we cannot search."""
    cls = instance.cls
    if cls.module.is_project:
        return f"{cls.name} is a protocol, and its implementations may have more" if cls.is_protocol else ""
    is_abstract = any("abstractmethod" in method.decorators for method in cls.methods)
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


def _custom_setter(instance: Instance | None, found: Absent) -> str:
    owner = instance and instance.cls.find("__setattr__")
    is_custom = owner and owner[0].module.name != "builtins" and not found.refuses_writes
    return f"{owner[0].name} defines __setattr__" if owner and is_custom else ""
