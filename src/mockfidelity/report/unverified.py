"""Group a report's unverified uses by reason, each group with the edit that would verify it."""

from __future__ import annotations

from typing import NamedTuple

from mockfidelity.core.findings import CheckedUse, Verdict
from mockfidelity.core.reasons import Reason
from mockfidelity.report.model import Report

_DECLARE = "annotate the value in production with its real class"
_MAX_EDITS = 2
# For a use whose analysis names no remedy of its own. Where no edit would verify it, there is none.
_REMEDIES = {
    Reason.NOT_INSTALLED: "install the real package where the tests run",
    Reason.UNREADABLE: "install the package's type stubs",
    Reason.UNTYPED: _DECLARE,
    Reason.UNBOUND: _DECLARE,
    Reason.TOO_COMPLEX: _DECLARE,
    Reason.WEAK_BINDING: _DECLARE,
    Reason.AMBIGUOUS: _DECLARE,
    Reason.UNREACHED: "mend the finding that comes before it",
    Reason.DYNAMIC: "describe the real in an adapter",
    Reason.SET_ELSEWHERE: "declare the member on its class",
    Reason.OTHER_PLATFORM: "run the check on the platform that has it",
    Reason.ANNOTATION_ONLY: "pass what the real's annotation asks for",
    Reason.GUARDED: "use what the pinned version has, if that is the only one that you support",
    Reason.TEST_INPUT: "have the test pass a value that the real accepts",
    Reason.REAL_PASSED: "correct the annotation, which names another class than the one that ran",
    Reason.STUBBED_HTTP: "name the service's document in mockfidelity_openapi, and have the stub follow it",
    Reason.IMPORT_FAILED: "make the library importable where the tests run",
    Reason.EDITED: "run the tests again",
    Reason.INTERNAL_FAULT: "do as the note on the run's gap says",
}
# One plain edit settles each of these.
_WORTH_OFFERING = (Reason.NOT_INSTALLED, Reason.UNBOUND, Reason.UNTYPED, Reason.TOO_COMPLEX, Reason.WEAK_BINDING)


class Group(NamedTuple):
    reason: str
    remedy: str
    uses: list[CheckedUse]


def remedy(use: CheckedUse) -> str:
    return use.remedy or _REMEDIES.get(use.code or Reason.OTHER, "")


def groups(report: Report) -> list[Group]:
    """Return the groups, those with the most uses first."""
    found: dict[tuple[str, str], list[CheckedUse]] = {}
    for use in report.uses:
        if use.verdict is Verdict.UNVERIFIED:
            found.setdefault((use.reason, remedy(use)), []).append(use)
    return sorted((Group(*why, uses) for why, uses in found.items()), key=lambda group: -len(group.uses))


def best_edits(report: Report) -> list[Group]:
    """Return the one or two edits that would each verify the most uses."""
    found: dict[tuple[str, str, str], list[CheckedUse]] = {}
    for use in report.uses:
        if use.verdict is Verdict.UNVERIFIED and use.code in _WORTH_OFFERING:
            # These reasons name the parameter or the package at fault. Others are the same for many values.
            is_named = use.code is Reason.NOT_INSTALLED or "'" in use.reason
            found.setdefault((use.reason, remedy(use), "" if is_named else use.function), []).append(use)
    edits = (Group(reason, edit, uses) for (reason, edit, _), uses in found.items())
    return sorted(edits, key=lambda group: -len(group.uses))[:_MAX_EDITS]
