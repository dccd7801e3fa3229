"""Use the time that the tests take to read the files that the analysis will need.

It rehearses the analysis on what the tests have shown so far, and throws the result away. Only the parsed modules
stay, each of which depends on its own text alone. So the answer never depends on how far this got. Until the tests
have ended it starts no process and makes no file.
"""

from __future__ import annotations

import gc
import marshal
import os
import time
from contextlib import suppress
from typing import NamedTuple

from mockfidelity.analysis import job
from mockfidelity.analysis.early_process import LENGTH
from mockfidelity.api.confined import end_with_parent
from mockfidelity.core.cache import Cache
from mockfidelity.core.layout import Files
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.core.sightings import Observed

_PAUSE_SECONDS = 0.005


class _Superseded(BaseException):
    """The run's own question has come. This is no `Exception`, since an analysis contains those."""


class _Message(NamedTuple):
    """A part of the run, or else the whole of it, which alone says what the tests `imported`."""

    request: AnalysisRequest
    imported: tuple[str, ...] | None
    variables: dict[str, str]


class _Inbox:
    """`parts` are those not yet taken, and `end` is where the last message that was read ends."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self.end = descriptor, 0
        self.parts: list[AnalysisRequest] = []
        self.whole: _Message | None = None

    def look(self) -> None:
        while len(head := os.pread(self._descriptor, LENGTH.size, self.end)) == LENGTH.size:
            (size,) = LENGTH.unpack(head)
            if len(content := os.pread(self._descriptor, size, self.end + LENGTH.size)) < size:
                return
            self.end += LENGTH.size + size
            question, imported, variables = marshal.loads(content)
            if imported is None:
                self.parts.append(job.request_in(question))
            else:
                self.whole = _Message(job.request_in(question), imported, variables)


def _rehearse(inbox: _Inbox, cache: Cache) -> None:
    def checkpoint() -> None:
        inbox.look()
        if inbox.whole:
            raise _Superseded

    parts, inbox.parts = inbox.parts, []
    files = Files(parts[-1].layout)
    observed = Observed(
        observations=tuple(each for part in parts for each in part.observed.observations),
        test_modules=tuple(files.name(path) for part in parts for path in part.observed.test_modules),
    )
    # Whatever fails here fails again in the run's own analysis, which reports it.
    with suppress(Exception, _Superseded):
        job.answer(parts[-1]._replace(observed=observed), None, cache, checkpoint)
    if not inbox.whole:
        gc.collect(0)


def serve(descriptor: str, cache_folder: str) -> None:
    """Answer one run. If this process fails, pytest's starts another, which says why."""
    lifeline, inbox, cache = os.dup(0), _Inbox(int(descriptor)), Cache(cache_folder or None)
    os.set_inheritable(int(descriptor), False)
    end_with_parent()
    job.prepare_process()
    while not inbox.whole:
        if inbox.parts:
            _rehearse(inbox, cache)
        else:
            time.sleep(_PAUSE_SECONDS)
        inbox.look()
    os.environ.clear()
    os.environ.update(inbox.whole.variables)
    content = job.answer(inbox.whole.request, inbox.whole.imported, cache)
    if os.pwrite(int(descriptor), content, inbox.end) == len(content):
        os.write(lifeline, b".")
