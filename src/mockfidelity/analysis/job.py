"""One analysis, as a process of ours runs it: from the request to the answer."""

from __future__ import annotations

import gc
import json
import marshal
import os
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mockfidelity.analysis.analyzer import Analyzer
from mockfidelity.analysis.process import ANALYSIS_SECONDS, OUT_OF_TIME
from mockfidelity.analysis.stored import Answer
from mockfidelity.core.cache import Cache
from mockfidelity.core.gaps import gap_from
from mockfidelity.core.plain import from_plain
from mockfidelity.core.request import AnalysisRequest


@contextmanager
def _time_limit() -> Iterator[None]:
    timer = threading.Timer(ANALYSIS_SECONDS, os._exit, [OUT_OF_TIME])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def prepare_process() -> None:
    """Set up a process that does nothing but analyse."""
    # Nearly everything that an analysis builds stays in use until the process ends.
    gc.disable()
    sys.setrecursionlimit(20_000)
    warnings.simplefilter("ignore")


def answer_or_gap(message: bytes) -> bytes:
    """Return a pickled `Answer` to what `client.Client` sends, or else the `Gap` that kept us from one."""
    try:
        question, imported, cache_folder = marshal.loads(message)
        return answer(request_in(question), imported, Cache(cache_folder))
    except Exception as error:
        return pickle.dumps(gap_from(error, "the analysis failed"))


def request_in(question: bytes) -> AnalysisRequest:
    return from_plain(AnalysisRequest, json.loads(question))


def answer(
    request: AnalysisRequest, imported: tuple[str, ...] | None, cache: Cache, checkpoint: Callable[[], object] = tuple
) -> bytes:
    """Return a pickled `Answer`. `imported` is as `Sources` takes it, and `checkpoint` as `Analyzer` does."""
    with _time_limit():
        analyzer = Analyzer(request, cache, imported, checkpoint)
        result = analyzer.analyze()
    inputs = analyzer.sources.inputs
    is_lasting = inputs.is_repeatable and not result.gaps
    return pickle.dumps(Answer(result, sorted(inputs.read_so_far) if is_lasting else None, cache.unsaved))


# CPython maps and unmaps a block of its stack whenever a call crosses a block's end, as deep inference often does.
# One huge frame gets a block with room for all the frames above it.
answer.__code__ = answer.__code__.replace(co_stacksize=1 << 18)
