"""Find what contract tests leave uncovered."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from mockfidelity.core.contract_runs import ContractRun, has_run, pairs_of
from mockfidelity.core.sightings import PROTOCOLS, Op
from mockfidelity.report.model import Contract, Report


def coverage(halves: Iterable[ContractRun], report: Report) -> tuple[Contract, ...]:
    """Say, for each fake, which tests hold it to the real, and which of production's uses they miss."""
    pairs = list(pairs_of(halves))
    # A half whose factory never ran does not know the fake's class, though another test of that contract may.
    classes = {fake.contract: fake.class_name for fake, _ in pairs if fake and fake.made}
    by_fake: dict[str, list[tuple[ContractRun | None, ContractRun | None]]] = {}
    for fake, real in pairs:
        half = fake or real
        assert half
        name = fake.class_name if fake and fake.made else classes.get(half.contract, half.contract)
        by_fake.setdefault(name, []).append((fake, real))
    return tuple(_contract(name, own, report) for name, own in sorted(by_fake.items()))


def _contract(name: str, pairs: list[tuple[ContractRun | None, ContractRun | None]], report: Report) -> Contract:
    ran = {fake.test: fake.members for fake, _ in pairs if fake and has_run(fake)}
    used, covered = set(), {member for members in ran.values() for member in members}
    for observation, tests in zip(report.observed.observations, report.reached_by, strict=True):
        site = observation.sighting.site
        if observation.sighting.fake == name and (member := site.member or PROTOCOLS.get(site.op, ("",))[0]):
            used.add(member)
            if not ran.keys().isdisjoint(tests):
                covered.add(member)
    tests = tuple(half.test for fake, real in pairs if (half := fake or real))
    unverified = tuple(
        half.test for fake, real in pairs if (half := real or fake) and not (has_run(fake) and has_run(real))
    )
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
