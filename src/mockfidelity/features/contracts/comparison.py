"""Compare the halves of contract tests, and find what the contracts leave uncovered."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from mockfidelity.core.findings import Finding, Hint, Rule, Severity
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import PROTOCOLS, Op
from mockfidelity.report.model import Contract, Report
from mockfidelity.rules.levels import TestSettings


class Outcome(StrEnum):
    NOT_RUN = "not run"
    PASSED = "passed"
    FAILED = "failed"


@dataclass(frozen=True)
class Half:
    """What one test did on one side of a contract. Both halves have the same `pair`.

    `made` is the class that the factory made, and `members` are those that the test's own body uses on it. `error`
    names an exception's class, and never holds its message, which may be a secret.
    """

    contract: str
    pair: str
    is_real: bool
    test: str
    title: str
    place: Place
    terms: TestSettings
    made: str = ""
    members: tuple[str, ...] = ()
    outcome: Outcome = Outcome.NOT_RUN
    error: str = ""
    failed_at: Place | None = None
    is_expected: bool = False

    @property
    def did(self) -> str:
        return "passed" if self.outcome is Outcome.PASSED else f"failed with {self.error}"

    @property
    def class_name(self) -> str:
        return self.made.rpartition(".")[2] or self.contract


def _pairs(halves: Iterable[Half]) -> Iterator[tuple[Half | None, Half | None]]:
    sides: dict[tuple[str, str], dict[bool, Half]] = {}
    for half in halves:
        sides.setdefault((half.contract, half.pair), {})[half.is_real] = half
    return ((both.get(False), both.get(True)) for _, both in sorted(sides.items()))


def _ran(half: Half | None) -> bool:
    return half is not None and half.outcome is not Outcome.NOT_RUN


def divergences(halves: Iterable[Half]) -> Iterator[Finding]:
    """The same test ends one way on the fake, and another way on the real."""
    causes: dict[tuple[object, ...], list[tuple[Half, Half]]] = {}
    for fake, real in _pairs(halves):
        if fake and real and _ran(fake) and _ran(real) and (fake.did, fake.failed_at) != (real.did, real.failed_at):
            cause = (fake.contract, fake.place, fake.did, fake.failed_at, real.did, real.failed_at)
            causes.setdefault(cause, []).append((fake, real))
    for alike in causes.values():
        fake, real = alike[0]
        failing = [each if each.outcome is Outcome.FAILED else other for other, each in alike]
        elsewhere = " at another line" * (fake.did == real.did)
        yield Finding(
            Rule.CONTRACT_DIVERGENCE,
            Severity.WARNING if all(half.is_expected for half in failing) else Severity.ERROR,
            real.made,
            fake.title,
            f"{fake.title} {fake.did} on the fake {fake.class_name}, and {real.did}{elsewhere} on the real {real.made}",
            Evidence(fake.place, f"{fake.title}({fake.contract})"),
            f"{fake.place.file}:{fake.title}",
            Evidence(fake.failed_at, f"{fake.class_name} {fake.did}"),
            Evidence(real.failed_at, f"{real.class_name} {real.did}"),
            hint=Hint(_advice(fake, real)),
            tests=tuple(half.test for half in failing),
        )


def _advice(fake: Half, real: Half) -> str:
    if fake.outcome is Outcome.PASSED:
        return f"make {fake.class_name} fail as the real does, then mend what relied on it"
    return f"make {fake.class_name} do what the real does"


def coverage(halves: Iterable[Half], report: Report) -> tuple[Contract, ...]:
    """Say, for each fake, which tests hold it to the real, and which of production's uses they miss."""
    pairs = list(_pairs(halves))
    # A half whose factory never ran does not know the fake's class, though another test of that contract may.
    classes = {fake.contract: fake.class_name for fake, _ in pairs if fake and fake.made}
    by_fake: dict[str, list[tuple[Half | None, Half | None]]] = {}
    for fake, real in pairs:
        half = fake or real
        assert half
        name = fake.class_name if fake and fake.made else classes.get(half.contract, half.contract)
        by_fake.setdefault(name, []).append((fake, real))
    return tuple(_contract(name, own, report) for name, own in sorted(by_fake.items()))


def _contract(name: str, pairs: list[tuple[Half | None, Half | None]], report: Report) -> Contract:
    ran = {fake.test: fake.members for fake, _ in pairs if fake and _ran(fake)}
    used, covered = set(), {member for members in ran.values() for member in members}
    for observation, tests in zip(report.observed.observations, report.reached_by, strict=True):
        site = observation.sighting.site
        if observation.sighting.fake == name and (member := site.member or PROTOCOLS.get(site.op, ("",))[0]):
            used.add(member)
            if not ran.keys().isdisjoint(tests):
                covered.add(member)
    tests = tuple(half.test for fake, real in pairs if (half := fake or real))
    unverified = tuple(half.test for fake, real in pairs if (half := real or fake) and not (_ran(fake) and _ran(real)))
    return Contract(name, tests, unverified, tuple(sorted(used - covered)))


def members_used(test: ast.AST, fixture: str) -> tuple[str, ...]:
    """Return the members that a test's own body uses on a fixture. Only production is watched as it runs."""
    names, found = {fixture}, set()
    for node in ast.walk(test):
        for operand, member in _operations(node):
            if isinstance(operand, ast.Name) and operand.id in names:
                found.add(member if not isinstance(member, Op) else PROTOCOLS[member][0])
        for item in node.items if isinstance(node, ast.With | ast.AsyncWith) else ():
            if getattr(item.context_expr, "id", None) in names and isinstance(item.optional_vars, ast.Name):
                names.add(item.optional_vars.id)
    return tuple(sorted(found))


def _operations(node: ast.AST) -> list[tuple[ast.expr, str | Op]]:
    match node:
        case ast.Attribute():
            return [(node.value, node.attr)]
        case ast.With() | ast.AsyncWith():
            return [(item.context_expr, Op.ENTER if type(node) is ast.With else Op.ASYNC_ENTER) for item in node.items]
        case ast.AsyncFor() | ast.comprehension(is_async=1):
            return [(node.iter, Op.ASYNC_ITERATE)]
        case ast.For() | ast.comprehension():
            return [(node.iter, Op.ITERATE)]
        case ast.Subscript():
            return [(node.value, Op.STORE if isinstance(node.ctx, ast.Store) else Op.SUBSCRIPT)]
        case ast.Await():
            return [(node.value, Op.AWAIT)]
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            return [(node.comparators[0], Op.CONTAINS)]
        case ast.Call(func=ast.Name(id="len"), args=[operand]):
            return [(operand, Op.LENGTH)]
        case ast.Call(func=ast.Name(id="list" | "tuple" | "set" | "sorted" | "iter"), args=[operand]):
            return [(operand, Op.ITERATE)]
    return []
