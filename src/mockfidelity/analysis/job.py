"""One analysis, as a process of ours runs it: from the question to the answer and what is worth keeping."""

from __future__ import annotations

import json
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from mockfidelity.analysis import stored
from mockfidelity.analysis.analyzer import Analyzer
from mockfidelity.analysis.prober import Prober
from mockfidelity.core.cache import Cache
from mockfidelity.core.inputs import Input
from mockfidelity.core.plain import from_plain
from mockfidelity.core.request import AnalysisRequest, AnalysisResult

ANALYSIS_SECONDS = 1800


class Analyzed(NamedTuple):
    """`inputs` is None if the same inputs might give another result. `lines` are as `stored.LastRun` has them."""

    result: AnalysisResult
    inputs: list[Input] | None
    lines: dict[str, list[int]]


@contextmanager
def _time_limit() -> Iterator[None]:
    def give_up() -> None:
        print(f"it took over {ANALYSIS_SECONDS} seconds", file=sys.stderr, flush=True)
        os._exit(1)

    timer = threading.Timer(ANALYSIS_SECONDS, give_up)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def request_in(question: bytes) -> AnalysisRequest:
    return from_plain(AnalysisRequest, json.loads(question))


def analyzed(
    analyzer: Analyzer,
    request: AnalysisRequest,
    imported: tuple[str, ...] | None,
    checkpoint: Callable[[], object] = tuple,
) -> Analyzed:
    """`imported` is as `Prober` takes it, and `checkpoint` as `Analyzer.analyze` does."""
    sources = analyzer.sources
    prober = Prober(sources, request.import_seconds, imported)
    with _time_limit():
        result = analyzer.analyze(request, prober, checkpoint)
    files = {each.sighting.site.file for each in request.observed.observations}
    lines = {name: stored.line_sums(sources.text(sources.files.absolute(name))) for name in files}
    return Analyzed(result, sorted(sources.inputs.read_so_far) if prober.is_repeatable else None, lines)


# CPython maps and unmaps a block of its stack whenever a call crosses a block's end, as deep inference often does.
# One huge frame gets a block with room for all the frames above it.
analyzed.__code__ = analyzed.__code__.replace(co_stacksize=1 << 18)


def answer(question: bytes, request: AnalysisRequest, done: Analyzed, cache: Cache) -> bytes:
    """Return the result, with the entries that the asker should add to its cache."""
    if done.inputs is not None:
        stored.keep(cache, question, request, done.result, done.inputs, done.lines)
    return pickle.dumps((done.result, cache.unsaved))
