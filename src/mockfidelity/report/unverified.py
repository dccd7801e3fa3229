"""Group a report's unverified uses by reason, each group with the edit that would verify it."""

from __future__ import annotations

from typing import NamedTuple

from mockfidelity.core.findings import CheckedUse, Verdict
from mockfidelity.core.reasons import Reason
from mockfidelity.core.remedies import remedy
from mockfidelity.report.model import Report

_MAX_EDITS = 2
# One plain edit settles each of these.
_WORTH_OFFERING = (Reason.NOT_INSTALLED, Reason.UNBOUND, Reason.UNTYPED, Reason.TOO_COMPLEX, Reason.WEAK_BINDING)


class Group(NamedTuple):
    reason: str
    remedy: str
    uses: list[CheckedUse]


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
