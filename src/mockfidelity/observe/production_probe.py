"""Tell whether a test that has doubles runs any production at all.

A function with nothing to watch leaves no trace in a recording, so this uses the profiler's hook, up to the first
production call.
"""

from __future__ import annotations

import re
import threading
from sys import getprofile, setprofile
from types import FrameType

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.sightings import FAKE_NAME

_MOCK_MODULES = ("unittest.mock", "mock.mock")
_is_fakes_method = re.compile(rf"(.*\.)?{FAKE_NAME}\.").match


class ProductionProbe:
    """One test's probe. It stays out of the way of a profiler, and then knows nothing."""

    def __init__(self, files: Files) -> None:
        self._files, self._hook = files, self._on_event
        self._has_doubles = False
        self._is_over = getprofile() is not None or threading.getprofile() is not None
        if not self._is_over:
            threading.setprofile(self._hook)
            setprofile(self._hook)

    def _on_event(self, frame: FrameType, event: str, argument: object) -> None:
        if self._is_over:
            setprofile(None)
        elif event == "call":
            role = self._files.role(frame.f_code.co_filename)
            self._is_over = role is FileRole.PRODUCTION
            is_fake = role is FileRole.TEST and _is_fakes_method(frame.f_code.co_qualname)
            self._has_doubles |= bool(is_fake) or frame.f_globals.get("__name__") in _MOCK_MODULES

    def stop(self) -> bool:
        """Return whether the test had doubles, and ran no production."""
        is_ours = getprofile() is self._hook
        is_idle, self._is_over = is_ours and self._has_doubles and not self._is_over, True
        if threading.getprofile() is self._hook:
            threading.setprofile(None)
        if getprofile() is self._hook:
            setprofile(None)
        return is_idle
