"""How each half of a contract test ended."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from mockfidelity.core.places import Place


class Outcome(StrEnum):
    NOT_RUN = "not run"
    PASSED = "passed"
    FAILED = "failed"


@dataclass(frozen=True)
class ContractRun:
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
    made: str = ""
    members: tuple[str, ...] = ()
    outcome: Outcome = Outcome.NOT_RUN
    error: str = ""
    failed_at: Place | None = None
    is_expected: bool = False
    error_module: str = ""

    @property
    def did(self) -> str:
        return "passed" if self.outcome is Outcome.PASSED else f"failed with {self.error}"

    @property
    def class_name(self) -> str:
        return self.made.rpartition(".")[2] or self.contract


def pairs_of(halves: Iterable[ContractRun]) -> Iterator[tuple[ContractRun | None, ContractRun | None]]:
    sides: dict[tuple[str, str], dict[bool, ContractRun]] = {}
    for half in halves:
        sides.setdefault((half.contract, half.pair), {})[half.is_real] = half
    return ((both.get(False), both.get(True)) for _, both in sorted(sides.items()))


def has_run(half: ContractRun | None) -> bool:
    return half is not None and half.outcome is not Outcome.NOT_RUN
