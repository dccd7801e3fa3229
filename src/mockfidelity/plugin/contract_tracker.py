"""Pair the halves of contract tests, and note how each one ends."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from textwrap import dedent
from traceback import walk_tb
from types import CodeType

import pytest

from mockfidelity.core.contract_runs import ContractRun, Outcome
from mockfidelity.core.places import Place
from mockfidelity.features.contracts.comparison import members_used
from mockfidelity.plugin.contract_fixture import MADE, parameters, sides


@cache
def _body(code: CodeType) -> ast.AST:
    try:
        return ast.parse(dedent(inspect.getsource(code)))
    except (OSError, SyntaxError):
        # Without the source, members that only the test's body uses are listed as uncovered.
        return ast.Pass()


def _code(item: pytest.Function) -> CodeType | None:
    return getattr(inspect.unwrap(item.function), "__code__", None)


class ContractTracker:
    def __init__(self, items: Iterable[pytest.Item]) -> None:
        self._blank: dict[pytest.Item, list[ContractRun]] = {}
        self._latest: dict[pytest.Item, list[ContractRun]] = {}
        self._files: dict[pytest.Item, str] = {}
        pairs: dict[object, str] = {}
        for item in sorted((item for item in items if isinstance(item, pytest.Function)), key=lambda i: i.nodeid):
            for name, side in sides(item).items():
                # An id cannot tell which part of it is ours, but both halves share their other parameters' objects.
                others = tuple(id(value) for other, value in parameters(item).items() if other != name)
                pair = pairs.setdefault((item.parent, item.originalname, name, others), item.nodeid)
                (file, line, _), code = item.location, _code(item)
                self._files[item] = code.co_filename if code else ""
                half = ContractRun(
                    name,
                    pair,
                    side.is_real,
                    item.nodeid,
                    item.originalname,
                    Place(Path(file).as_posix(), (line or 0) + 1),
                    members=members_used(_body(code), name) if code else (),
                )
                self._blank.setdefault(item, []).append(half)

    def after(self, item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport) -> list[ContractRun]:
        """Return what is known of a test once a phase has ended. An error in its setup says nothing of either side."""
        if item not in self._blank or call.when == "teardown":
            return []
        if call.when == "setup":
            made = item.stash.get(MADE, {})
            self._latest[item] = [replace(half, made=made.get(half.contract, "")) for half in self._blank[item]]
        else:
            self._latest[item] = [self._ended(half, item, call, report) for half in self._latest.get(item, [])]
        return self._latest[item]

    def _ended(
        self, half: ContractRun, item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport
    ) -> ContractRun:
        # A subtest that failed reports before the test around it, which then passes.
        if half.outcome is Outcome.FAILED:
            return half
        if call.excinfo is None:
            return replace(half, outcome=Outcome.PASSED)
        if call.excinfo.errisinstance((pytest.skip.Exception, pytest.xfail.Exception)):
            return replace(half, outcome=Outcome.NOT_RUN)
        is_expected = hasattr(report, "wasxfail")
        if report.skipped and not is_expected:
            return replace(half, outcome=Outcome.NOT_RUN)
        lines = [line for frame, line in walk_tb(call.excinfo.tb) if frame.f_code.co_filename == self._files[item]]
        failed_at = Place(half.place.file, lines[0]) if lines else None
        return replace(
            half,
            outcome=Outcome.FAILED,
            error=call.excinfo.typename,
            error_module=call.excinfo.type.__module__,
            failed_at=failed_at,
            is_expected=is_expected,
        )
