"""Use the time that the tests take: guess at the run's question, and read whatever its parts will need.

The answer never depends on how far this got. A guess counts only if it turns out to be the very question. Of the
parts, only parsed files and what imported libraries said are kept, and nothing that was inferred.
"""

from __future__ import annotations

import gc
import marshal
import os
import time
from contextlib import suppress
from tempfile import mkdtemp
from typing import NamedTuple

from mockfidelity.analysis import analyzer, job, stored  # noqa: F401 - importing the analyzer is much of the gain.
from mockfidelity.analysis.early_process import LENGTH
from mockfidelity.analysis.moved_lines import moved
from mockfidelity.core.cache import Cache
from mockfidelity.core.confinement import end_with_parent
from mockfidelity.core.inputs import unchanged
from mockfidelity.core.layout import Files
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.core.sightings import Observed, Site

_PAUSE_SECONDS = 0.005


class _Superseded(BaseException):
    """The run's own question has come. This is no `Exception`, since an analysis contains those."""


class _Message(NamedTuple):
    question: bytes
    request: AnalysisRequest
    imported: tuple[str, ...] | None
    variables: dict[str, str]


class _Inbox:
    """`parts` are those not yet taken, and `end` is where the last message that was read ends."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self.end = descriptor, 0
        self.parts: list[_Message] = []
        self.whole: _Message | None = None

    def look(self) -> None:
        while len(head := os.pread(self._descriptor, LENGTH.size, self.end)) == LENGTH.size:
            (size,) = LENGTH.unpack(head)
            if len(content := os.pread(self._descriptor, size, self.end + LENGTH.size)) < size:
                return
            self.end += LENGTH.size + size
            is_whole, question, imported, variables = marshal.loads(content)
            message = _Message(question, job.request_in(question), imported, variables)
            if is_whole:
                self.whole = message
            else:
                self.parts.append(message)


class _WarmUp:
    def __init__(self, inbox: _Inbox, cache: Cache) -> None:
        self._inbox, self._cache = inbox, cache
        self._guess: tuple[AnalysisRequest, job.Analyzed] | None = None
        self._covered: set[Site | str] = set()

    def _attempt(self, request: AnalysisRequest, imported: tuple[str, ...] | None) -> job.Analyzed | None:
        def checkpoint() -> None:
            self._inbox.look()
            if self._inbox.whole and self._inbox.whole.request != request:
                raise _Superseded

        # Whatever fails here fails again in the run's own analysis, which reports it.
        with suppress(_Superseded, Exception):
            return job.analyzed(request, self._cache, imported, checkpoint)
        return None

    def guess(self, last: stored.LastRun) -> None:
        request = moved(job.request_in(last.question), last.lines)
        done = self._attempt(request, None)
        if done and done.inputs is not None:
            self._guess, observed = (request, done), request.observed
            self._covered.update(map(Files(request.layout).absolute, observed.test_modules))
            self._covered.update(each.sighting.site for each in observed.observations)

    def rehearse(self) -> None:
        parts, self._inbox.parts = self._inbox.parts, []
        seen, covered = [part.request.observed for part in parts], self._covered
        observed = Observed(
            tuple(each for part in seen for each in part.observations if each.sighting.site not in covered),
            test_modules=tuple(name for part in seen for name in part.test_modules if name not in covered),
        )
        if observed != Observed():
            _take_environment(parts[-1])
            self._attempt(parts[-1].request._replace(observed=observed), parts[-1].imported)
            if not self._inbox.whole:
                gc.collect(0)

    def answer(self, whole: _Message) -> bytes:
        _take_environment(whole)
        request, done = self._guess or (None, None)
        if not (done and request == whole.request and unchanged(done.inputs or (), Files(request.layout))):
            done = job.analyzed(whole.request, self._cache, whole.imported)
        return job.answer(whole.question, whole.request, done, self._cache)


def _take_environment(message: _Message) -> None:
    if message.variables:
        os.environ.clear()
        os.environ.update(message.variables)


def serve(descriptor: str, cache_folder: str, last: str) -> None:
    """Answer one run, and then wait for it to let go."""
    lifeline, inbox, cache = os.dup(0), _Inbox(int(descriptor)), Cache(cache_folder or None)
    os.set_inheritable(int(descriptor), False)
    os.chdir(mkdtemp(prefix="mockfidelity-"))
    end_with_parent()
    try:
        warm_up = _WarmUp(inbox, cache)
        if earlier := stored.last_run(cache, last):
            warm_up.guess(earlier)
        while not inbox.whole:
            if inbox.parts:
                warm_up.rehearse()
            else:
                time.sleep(_PAUSE_SECONDS)
            inbox.look()
        content = warm_up.answer(inbox.whole)
        if os.pwrite(int(descriptor), content, inbox.end) == len(content):
            os.write(lifeline, b".")
    finally:
        with suppress(OSError):
            os.rmdir(os.getcwd())
