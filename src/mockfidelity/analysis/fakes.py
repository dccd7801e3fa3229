"""The collection pass: compare fake classes with their reals, from source alone."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from mockfidelity.analysis import wording
from mockfidelity.analysis.confirm import Confirmer
from mockfidelity.api.reals import (
    UNKNOWN_ARGUMENTS,
    Absent,
    Frame,
    Instance,
    Member,
    MemberKind,
    Real,
    arms,
    is_of,
    solid,
)
from mockfidelity.api.scopes import Module, Scope, last_name
from mockfidelity.binding import claims
from mockfidelity.binding.binder import Binder
from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.core.layout import Role
from mockfidelity.core.places import Evidence
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.core.sightings import FAKE_NAME, SCAFFOLDING
from mockfidelity.inference import decorators, members
from mockfidelity.inference.classes import Class
from mockfidelity.rules import async_mismatch, invented_attribute, invented_setter, kind_mismatch


def differences(api: Binder, confirmer: Confirmer, request: AnalysisRequest) -> list[Finding]:
    modules = [
        module
        for name in request.observed.test_modules
        if not request.observed.observations
        if isinstance(module := api.sources.at(api.sources.files.absolute(name)), Module)
    ]
    scopes = [scope for module in modules for scope in _scopes(module.scope)]
    patched = dict(pair for scope in scopes for pair in _patches(api, scope))
    findings = []
    for fake in (api.class_at(scope) for scope in scopes if scope.is_class):
        api.steps = 0
        real, bound = _real_for(api, fake, dict(request.bindings), patched)
        if isinstance(real, Instance):
            findings += [
                _finding(api, fake, method, found, rule, text, bound)
                for method in fake.methods
                for rule, found, text in _compare(api, confirmer, method, real)
            ]
    return findings


def _scopes(scope: Scope) -> Iterator[Scope]:
    yield scope
    for node in scope.index.nested:
        yield from _scopes(scope.child(node))


def _patches(api: Binder, scope: Scope) -> Iterator[tuple[Class, tuple[Real, Evidence]]]:
    """Yield each class that a patch puts in a real's place, itself or as an instance."""
    decorations = [
        node for nested in scope.index.nested for node in nested.decorator_list if isinstance(node, ast.Call)
    ]
    for call in (*scope.nodes(ast.Call, "patch"), *scope.nodes(ast.Call, "setattr"), *decorations):
        given = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg in ("new", "value"))]
        if last_name(call) not in ("patch", "object", "setattr") or len(given) not in (2, 3):
            continue
        name = given[-2].value if isinstance(given[-2], ast.Constant) else None
        api.steps = 0
        fake = claims.as_instance(api.infer(given[-1], Frame(scope)))
        if (
            isinstance(name, str)
            and isinstance(fake, Instance)
            and api.sources.files.role(fake.cls.module.path) is Role.TEST
        ):
            real = api.resolve(name) if len(given) == 2 else api.attribute(api.infer(given[0], Frame(scope)), name)
            yield (
                fake.cls,
                (real, Evidence(api.evidence(scope.module, call.lineno).place, f"{fake.cls.name} replaces {name}")),
            )


def _real_for(
    api: Binder, fake: Class, bindings: dict[str, str], patched: dict[Class, tuple[Real, Evidence]]
) -> tuple[Real | None, Evidence | None]:
    place = api.evidence(fake.module, fake.scope.node.lineno).place
    declared = [
        node.args[0] for node in fake.scope.node.decorator_list if last_name(node) == "stands_for" and node.args
    ]
    configured = [real for name, real in bindings.items() if f".{fake.path}".endswith(f".{name}")]
    is_real = [
        api.sources.files.role(cls.module.path) is not Role.TEST
        and cls.module.name.partition(".")[0] not in SCAFFOLDING
        for cls in fake.mro
    ]
    bound = Evidence(place, f"{fake.name} is declared to stand for it")
    if declared and not isinstance(declared[0], ast.Constant):
        real = api.infer(declared[0], fake.outer)
    elif declared or configured:
        real = api.resolve(str(declared[0].value).strip() if declared else configured[0])
    elif fake in patched:
        real, bound = patched[fake]
    elif any(is_real):
        base = fake.mro[is_real.index(True)]
        real, bound = Instance(base), Evidence(place, f"class {fake.name}({base.name})")
    elif named := re.fullmatch(FAKE_NAME, fake.name):
        shown = tuple(sorted({method.name for method in fake.methods if method.name[0] != "_"}))
        real, bound = claims.by_name(api, named[1], shown), Evidence(place, f"{fake.name}, by its name alone")
    else:
        return None, None
    return (claims.as_instance(found[0]) if len(found := solid(real)) == 1 else None), bound


def _compare(
    api: Binder, confirmer: Confirmer, method: Scope, real: Instance
) -> Iterator[tuple[str, Member | Absent, str]]:
    name, found = method.name, api.member(real, method.name)
    if name[0] == "_" or not isinstance(found, Member | Absent) or confirmer.subclasses(real, name):
        return
    if "setter" in method.decorators:
        if found.refuses_writes:
            yield invented_setter.RULE.name, found, found.refuses_writes
    elif isinstance(found, Absent):
        # A member that production never names is the test's own helper.
        if api.project.search.reads(name):
            yield invented_attribute.RULE.name, found, "does not exist"
    elif decorators.property_decorator(method):
        if found.kind is MemberKind.METHOD:
            yield kind_mismatch.RULE.name, found, "is a method, not a property"
    elif found.kind is MemberKind.PROPERTY and "deleter" not in method.decorators:
        if all(
            isinstance(arm, Instance) and isinstance(api.member(arm, "__call__"), Absent) for arm in arms(found.value())
        ):
            yield kind_mismatch.RULE.name, found, "is a property, not a method"
    elif found.kind is MemberKind.METHOD and not method.decorators - {"staticmethod", "classmethod"}:
        results = arms(api.result(found.value(), UNKNOWN_ARGUMENTS))
        is_async = isinstance(method.node, ast.AsyncFunctionDef) and not method.nodes(ast.Yield, "yield")
        if not is_async and results and all(is_of(arm, "typing.Coroutine") for arm in results):
            yield async_mismatch.RULE.name, found, "is a coroutine function, and the fake's is not"
        elif is_async and results and all(isinstance(api.member(arm, "__await__"), Absent) for arm in results):
            yield async_mismatch.RULE.name, found, "is not a coroutine function, and the fake's is"


def _finding(
    api: Binder, fake: Class, method: Scope, found: Member | Absent, rule: str, text: str, bound: Evidence | None
) -> Finding:
    subject = wording.subject(api, found)
    what = "a setter" if "setter" in method.decorators else method.name
    close = (
        wording.nearest(found.name, members.listed(api, found.holder))
        if rule in (invented_setter.RULE.name, invented_attribute.RULE.name)
        else []
    )
    return Finding(
        rule,
        Severity.WARNING,
        subject.real,
        subject.member,
        f"{subject.title} {text}",
        double=Evidence(api.evidence(fake.module, method.node.lineno).place, f"{fake.name} defines {what}"),
        definition=subject.definition,
        bound=bound,
        hint=Hint(f"{subject.real.rpartition('.')[2]} has {', '.join(close)}", tuple(close)) if close else None,
        dependency=subject.dependency,
        aliases=subject.aliases,
    )
