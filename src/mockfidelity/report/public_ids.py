"""Keep values out of the test ids that a report holds.

pytest spells a parameter's value in its test's id, and that value may come from the environment or a file of secrets.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from mockfidelity.core.findings import Finding
from mockfidelity.report.model import Receipt, Report

F = TypeVar("F", bound=Finding)

# Short numbers, and the words that Python, contract tests and anyio supply.
_HARMLESS = re.compile(r"[\d.]{0,3}|True|False|None|fake|real|asyncio|trio")


def function_of(test: str) -> str:
    """Return a test's id without its parameters."""
    file, separator, rest = test.partition("::")
    return file + separator + rest.partition("[")[0]


class PublicIds:
    """Parameters stay in an id where the project's source spells them. Else the second case is `test_x[#2]`."""

    def __init__(self, root: Path, source_files: Callable[[], list[str]], collected: Iterable[str]) -> None:
        self._root, self._source_files = root, source_files
        self._cases: Counter[str] = Counter()
        self._numbers = {}
        for test in collected:
            self._cases[function_of(test)] += 1
            self._numbers[test] = self._cases[function_of(test)]
        self._source = cache(self._read)
        self._is_anywhere = cache(lambda part: part in self._all_source)
        self.of = cache(self._of)

    def _read(self, name: str) -> bytes:
        with suppress(OSError, ValueError):
            return (self._root / name).read_bytes()
        return b""

    @cached_property
    def _all_source(self) -> bytes:
        return b"\0".join(map(self._read, self._source_files()))

    def _is_public(self, part: str, function: str) -> bool:
        own = self._source(function.partition("::")[0])
        spelt = part.encode(errors="backslashreplace")
        # pytest names a value that has no spelling by its argument and its position, as in "kwargs0".
        numbered = re.fullmatch(rb"(\w+?)_?(\d{1,6})", spelt)
        is_numbered = numbered and numbered[1] in own and int(numbered[2]) < self._cases[function]
        return bool(_HARMLESS.fullmatch(part) or is_numbered or spelt in own or self._is_anywhere(spelt))

    def _of(self, test: str) -> str:
        function = function_of(test)
        parts = test[len(function) :].strip("[]").split("-")
        if all(self._is_public(part, function) for part in parts):
            return test
        if test not in self._numbers:
            self._cases[function] += 1
        return f"{function}[#{self._numbers.get(test, self._cases[function])}]"

    def _each(self, tests: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.of, tests))

    def _findings(self, findings: Iterable[F]) -> tuple[F, ...]:
        return tuple(
            replace(
                each,
                tests=self._each(each.tests),
                fails_under=each.fails_under and self.of(each.fails_under),
                others=self._findings(each.others),
            )
            for each in findings
        )

    def _receipt(self, receipt: Receipt) -> Receipt:
        return receipt._replace(
            selection=self._each(receipt.selection),
            left_out=self._each(receipt.left_out),
            marked={self.of(test): own for test, own in receipt.marked.items()},
        )

    def applied(self, report: Report) -> Report:
        return replace(
            report,
            findings=self._findings(report.findings),
            known=self._findings(report.known),
            silenced=self._findings(report.silenced),
            reached_by=tuple(map(self._each, report.reached_by)),
            contracts=tuple(
                each._replace(tests=self._each(each.tests), unverified=self._each(each.unverified))
                for each in report.contracts
            ),
            tests_without_production=self._each(report.tests_without_production),
            positions={self.of(test): position for test, position in report.positions.items()},
            receipt=report.receipt and self._receipt(report.receipt),
        )
