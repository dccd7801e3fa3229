"""What a rule is, and what it says when an assumption does not hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from mockfidelity.core.certainty import Certainty, Exposure
from mockfidelity.core.findings import Dependency, Finding, Hint
from mockfidelity.core.places import Evidence
from mockfidelity.core.reasons import Doubt

if TYPE_CHECKING:
    from mockfidelity.api.reals import Absent, Argument, Member, Real
    from mockfidelity.binding.library_questions import Question

Case = TypeVar("Case")
Fact = TypeVar("Fact")


class Subject(NamedTuple):
    """What a finding is about. Its message starts with the `title`, such as `httpx.Response.ok`."""

    real: str
    member: str
    title: str
    dependency: Dependency | None = None
    definition: Evidence | None = None
    # Other names of the real, which `mockfidelity_ignore` may use.
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Violation:
    """How a real refuses. `text` completes a sentence that starts with the subject's name."""

    subject: Member | Absent | Real | Subject
    text: str
    # The exception that the real would raise, which a handler may guard against.
    raises: str = ""
    # How sure the refusal is, given that this is the real.
    certainty: Certainty = Certainty.PROVEN
    # The argument at fault.
    culprit: Argument | None = None
    # The edit that mends it, where that is plain from the refusal alone.
    advice: str = ""
    # Set where less depends on it than on the assumption as such, as with a probe that merely finds nothing.
    exposure: Exposure | None = None
    # Set where nothing at all depends on it, which leaves it to the strict level.
    is_minor: bool = False


def _no_excuse(case: object, violation: Violation) -> Doubt | None:
    return None


def _no_questions(case: object, violation: Violation) -> list[Question]:
    return []


def _advice(case: object, violation: Violation) -> Hint | None:
    return Hint(violation.advice) if violation.advice else None


@dataclass(frozen=True)
class Check(Generic[Case]):
    """What a rule does with one `kind` of case, which is an assumption beside one real, such as a `Use`.

    Only `violation` is asked about every case. The rest are asked about a violation that may become a finding.
    """

    kind: type[Case]
    violation: Callable[[Case], Violation | None]
    # Why the violation may be no fault after all, which leaves the assumption unverified.
    excuse: Callable[[Case, Violation], Doubt | None] = _no_excuse
    # What the imported library must confirm.
    questions: Callable[[Case, Violation], list[Question]] = _no_questions
    hint: Callable[[Case, Violation], Hint | None] = _advice
    # A remark is about an assumption that holds, and leaves it faithful.
    is_remark: bool = False


@dataclass(frozen=True)
class Review(Generic[Fact]):
    """What a rule makes of one `kind` of fact, such as a patch that missed. A fact needs no real, and no weighing."""

    kind: type[Fact]
    findings: Callable[[Fact], Iterable[Finding]]


@dataclass(frozen=True)
class Rule:
    name: str
    description: str
    checks: tuple[Check[Any], ...] = ()
    reviews: tuple[Review[Any], ...] = ()
