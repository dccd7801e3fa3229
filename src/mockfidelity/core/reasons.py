"""Why something is not proven. Code branches on the `Reason`, and only people read the text."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple


class Reason(StrEnum):
    """Reports hold these values, so they never change."""

    # What the real is could not be worked out.
    NOT_INSTALLED = "not-installed"
    UNREADABLE = "unreadable"  # Compiled with no stubs, too large, or not valid Python.
    UNTYPED = "untyped"  # `Any`, or no annotation and no body to follow.
    UNBOUND = "unbound"  # It comes from a caller, or from other code that production does not show.
    NOT_FOLLOWED = "not-followed"  # An expression or a statement that inference does not model.
    TOO_COMPLEX = "too-complex"  # A budget ran out, or the value depends on itself.
    UNREACHED = "unreached"  # The real would not get this far.

    # The real is known, but not all that it offers.
    DYNAMIC = "dynamic"  # `__getattr__`, a decorator, a metaclass or a descriptor makes it at run time.
    OPEN_TYPE = "open-type"  # A subclass, an implementation of a protocol or open data may have more.
    SET_ELSEWHERE = "set-elsewhere"  # Other code assigns or rebinds it.
    OTHER_PLATFORM = "other-platform"

    # The real seems to refuse, but that is not proof of a fault.
    WEAK_BINDING = "weak-binding"  # Only a name, a learned shape or another test's object says what the real is.
    AMBIGUOUS = "ambiguous"  # It may also be another real, which does not refuse.
    ANNOTATION_ONLY = "annotation-only"
    GUARDED = "guarded"
    TEST_INPUT = "test-input"  # Production only passes on what the test gave it.
    REAL_PASSED = "real-passed"  # A real went through the same line.
    LIBRARY_DIFFERS = "library-differs"  # The imported library allows what its source does not show.
    IMPORT_FAILED = "import-failed"

    # The check did not take place.
    UNWATCHED = "unwatched"
    STUBBED_HTTP = "stubbed-http"
    EDITED = "edited"
    INTERNAL_FAULT = "internal-fault"

    OTHER = "other"  # An outside adapter, or a report from before there were codes, gave none.


class Doubt(NamedTuple):
    """A reason, with the words for this one case."""

    code: Reason
    text: str
