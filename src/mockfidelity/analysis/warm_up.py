"""Use the time that the tests take: guess at the run's question, and analyse what they have shown so far.

The answer never depends on how far this got. A guess counts only if it turns out to be the very question. Otherwise
the question is analysed from the start, which is quick where `inference.traces` shows that an answer still holds.
"""

from __future__ import annotations

import gc
import marshal
import os
import time
from contextlib import suppress
from tempfile import mkdtemp
from typing import NamedTuple

from mockfidelity.analysis import job, stored
from mockfidelity.analysis.analyzer import Analyzer
from mockfidelity.analysis.early_process import LENGTH
from mockfidelity.analysis.moved_lines import moved
from mockfidelity.core.cache import Cache
from mockfidelity.core.confinement import end_with_parent
from mockfidelity.core.inputs import unchanged
from mockfidelity.core.layout import Files
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.core.sightings import Observed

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
    """It `_lacks_imports` if the last attempt had questions for a library, and was too early to import it."""

    def __init__(self, inbox: _Inbox, cache: Cache) -> None:
        self._inbox, self._cache = inbox, cache
        self._analyzer: Analyzer | None = None
        self._guess: AnalysisRequest | None = None
        self._guessed: job.Analyzed | None = None
        self._so_far, self._lacks_imports = Observed(), False

    def _attempt(self, request: AnalysisRequest, imported: tuple[str, ...] | None) -> job.Analyzed | None:
        def checkpoint() -> None:
            self._inbox.look()
            if self._inbox.whole and self._inbox.whole.request != request:
                raise _Superseded

        try:
            if not (self._analyzer and self._analyzer.serves(request)):
                self._analyzer = Analyzer(request, self._cache)
            done = job.analyzed(self._analyzer, request, imported, checkpoint)
        except _Superseded:
            return None
        except Exception:
            # Whatever fails here fails again in the run's own analysis, which reports it.
            self._analyzer = None
            return None
        self._lacks_imports = imported is None and done.inputs is None
        return done

    def guess(self, last: stored.LastRun) -> None:
        self._guess = moved(job.request_in(last.question), last.lines)
        self._so_far, self._guessed = self._guess.observed, self._attempt(self._guess, None)

    def rehearse(self) -> None:
        parts, self._inbox.parts = self._inbox.parts, []
        last, before = parts[-1], self._so_far
        self._so_far = _extended(before, [part.request.observed for part in parts], Files(last.request.layout))
        if self._so_far != before or (self._lacks_imports and last.imported is not None):
            _take_environment(last)
            self._attempt((self._guess or last.request)._replace(observed=self._so_far), last.imported)
            if not self._inbox.whole:
                gc.collect(0)

    def _analyzed(self, whole: _Message) -> job.Analyzed:
        request, guessed, analyzer = whole.request, self._guessed, self._analyzer
        files = Files(request.layout)
        if guessed and guessed.inputs is not None and request == self._guess and unchanged(guessed.inputs, files):
            return guessed
        if analyzer and analyzer.serves(request) and unchanged(analyzer.sources.inputs.read_so_far, files):
            done = job.analyzed(analyzer, request, whole.imported)
            if analyzer.is_reusable:
                return done
        return job.analyzed(Analyzer(request, self._cache), request, whole.imported)

    def answer(self, whole: _Message) -> bytes:
        _take_environment(whole)
        return job.answer(whole.question, whole.request, self._analyzed(whole), self._cache)


def _extended(observed: Observed, parts: list[Observed], files: Files) -> Observed:
    """Add what will need more inference: new test files, and new claims or sites."""
    known = {(each.sighting.site, each.sighting.root) for each in observed.observations}
    given = (each for part in parts for each in part.observations)
    new = [each for each in given if (each.sighting.site, each.sighting.root) not in known]
    modules = {*observed.test_modules, *(files.name(path) for part in parts for path in part.test_modules)}
    # In the order of the whole run, since what needs itself is inferred from wherever it is first met.
    in_order = sorted([*observed.observations, *new], key=lambda each: each.sighting.site)
    return observed._replace(observations=tuple(in_order), test_modules=tuple(sorted(modules)))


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
