"""Group a report's unverified uses by reason, each group with the edit that would verify it."""

from __future__ import annotations

from typing import NamedTuple

from mockfidelity.core.findings import CheckedUse, Verdict
from mockfidelity.core.reasons import Reason
from mockfidelity.report.model import Report

_DECLARE = "annotate the value in production with its real class"
_LEARN = "run it once against the real with --mockfidelity-learn, or annotate the value in production"
_CONTRACT = "only a run can tell, so cover it with a contract test"
# For a use whose analysis names no remedy of its own.
_REMEDIES = {
    Reason.NOT_INSTALLED: "install the real package where the tests run",
    Reason.UNREADABLE: "install the package's type stubs",
    Reason.UNTYPED: _LEARN,
    Reason.UNBOUND: _DECLARE,
    Reason.NOT_FOLLOWED: _DECLARE,
    Reason.TOO_COMPLEX: _DECLARE,
    Reason.UNREACHED: "mend the finding that comes before it",
    Reason.DYNAMIC: "describe the real in an adapter, or cover it with a contract test",
    Reason.OPEN_TYPE: "annotate the value in production with the class that has this member",
    Reason.SET_ELSEWHERE: "declare the member on its class",
    Reason.OTHER_PLATFORM: "run the check on the platform that has it",
    Reason.WEAK_BINDING: "give the mock a spec=, or declare the fake with @mockfidelity.stands_for",
    Reason.AMBIGUOUS: "narrow the value to one class in production",
    Reason.ANNOTATION_ONLY: "pass what the real's annotation asks for",
    Reason.GUARDED: "remove the guard, if the pinned version is the only one that you support",
    Reason.TEST_INPUT: "have the test pass a value that the real accepts",
    Reason.REAL_PASSED: "correct the annotation, which names another class than the one that ran",
    Reason.IMPORT_FAILED: "make the library importable where the tests run",
    Reason.EDITED: "run the tests again",
    Reason.INTERNAL_FAULT: "do as the note on the run's gap says",
}


class Group(NamedTuple):
    reason: str
    remedy: str
    uses: list[CheckedUse]


def remedy(use: CheckedUse) -> str:
    return use.remedy or _REMEDIES.get(use.code or Reason.OTHER, _CONTRACT)


def groups(report: Report) -> list[Group]:
    """Return the groups, those with the most uses first."""
    found: dict[tuple[str, str], list[CheckedUse]] = {}
    for use in report.uses:
        if use.verdict is Verdict.UNVERIFIED:
            found.setdefault((use.reason, remedy(use)), []).append(use)
    return sorted((Group(*why, uses) for why, uses in found.items()), key=lambda group: -len(group.uses))
