"""The edit that would verify an unverified use."""

from __future__ import annotations

from mockfidelity.core.findings import CheckedUse
from mockfidelity.core.reasons import Reason

_DECLARE = "annotate the value in production with its real class"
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


def remedy(use: CheckedUse) -> str:
    return use.remedy or _REMEDIES.get(use.code or Reason.OTHER, "")
