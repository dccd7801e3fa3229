"""The one way to say "this was not checked, and here is why".

A gap is a failure of ours, or of the machine, and no verdict on the user's code. A run that has one does not pass a
gate, gets no good receipt and shows no baseline entry to be fixed. An analysis that has one is never cached.
"""

from __future__ import annotations

import errno
from enum import StrEnum
from typing import NamedTuple


class GapKind(StrEnum):
    """Reports hold these values, so they never change."""

    PROCESS_DIED = "process-died"
    OUT_OF_MEMORY = "out-of-memory"
    SYSTEM_ERROR = "system-error"
    TIME_LIMIT = "time-limit"
    INTERNAL_FAULT = "internal-fault"
    BAD_INPUT = "bad-input"
    EDITED = "edited"
    UNWATCHED = "unwatched"


_REMEDIES = {
    GapKind.PROCESS_DIED: "Run again, and see whether the system ends processes for want of memory",
    GapKind.OUT_OF_MEMORY: "Run again with more memory",
    GapKind.SYSTEM_ERROR: "See that the disk and the temporary folder have room and can be used, and run again",
    GapKind.TIME_LIMIT: "Run again on a machine that is less busy, or in shards",
    GapKind.INTERNAL_FAULT: "This is a fault in mockfidelity, so please report it",
    GapKind.BAD_INPUT: "Mend that file, and run again",
    GapKind.EDITED: "Run again. If the tests themselves write that file, list it in mockfidelity_omit",
    GapKind.UNWATCHED: "To leave it out of the check, list it in mockfidelity_omit",
}


class Gap(NamedTuple):
    """Something that a run did not check.

    `text` says what and why. `advice` replaces the usual remedy for the kind. `library` is set where only findings
    about that library are missing.
    """

    kind: GapKind
    text: str
    advice: str = ""
    library: str = ""

    def __str__(self) -> str:
        return f"{self.text}. {self.advice or _REMEDIES[self.kind]}"


class NotCheckedError(Exception):
    """Raised where a gap leaves nothing to go on with."""

    def __init__(self, gap: Gap) -> None:
        super().__init__(str(gap))
        self.gap = gap


def gap_from(error: BaseException, what: str) -> Gap:
    """Return the gap that an exception leaves. `what` is a clause, such as "app.py:3 was not checked".

    The exception's own message is left out, since it may quote a value from a test.
    """
    if isinstance(error, NotCheckedError):
        return error.gap._replace(text=f"{what}, because {error.gap.text}")
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return Gap(GapKind.OUT_OF_MEMORY, f"{what}, because of a MemoryError")
    if isinstance(error, OSError):
        return Gap(GapKind.SYSTEM_ERROR, f"{what}: {error.strerror or type(error).__name__}")
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    where = f" in {trace.tb_frame.f_code.co_name}, line {trace.tb_lineno}" if trace else ""
    return Gap(GapKind.INTERNAL_FAULT, f"{what}, because of {type(error).__name__}{where}")
