"""What the cache holds of earlier analyses. It holds bytecode too, so it is trusted as far as a pickle must be."""

from __future__ import annotations

import marshal
import pickle
from typing import NamedTuple, cast
from zlib import crc32

from mockfidelity.core.cache import Cache, digest, slot_among
from mockfidelity.core.inputs import Input, unchanged
from mockfidelity.core.layout import Files
from mockfidelity.core.request import AnalysisRequest, AnalysisResult


class LastRun(NamedTuple):
    """`lines` has a sum of each line of the files with uses, which shows later where those lines have moved."""

    question: bytes
    lines: dict[str, list[int]]


def line_sums(text: str) -> list[int]:
    return [crc32(line.encode(errors="replace")) for line in text.split("\n")]


def _entry(kind: str, key: str) -> tuple[str, bytes]:
    return slot_among(kind, key), key.encode()


def _kind(request: AnalysisRequest) -> str:
    return "targets" if request.targets else "analysis"


def keep(
    cache: Cache,
    question: bytes,
    request: AnalysisRequest,
    result: AnalysisResult,
    inputs: list[Input],
    lines: dict[str, list[int]],
) -> None:
    key = digest(question)
    cache.put(*_entry(_kind(request), key), pickle.dumps((inputs, result)))
    if not request.targets:
        # An edit, or an installation, shows among these few. The libraries' own files may be thousands.
        likely = [each for each in inputs if "-packages/" not in each[1] and "/lib/python" not in each[1]]
        likely += [each for each in inputs if each[1] in request.environment.path]
        cache.put(*_entry("likely inputs", key), marshal.dumps([each for each in likely if each[1]]))
        cache.put(*_entry("question", key), marshal.dumps((question, lines)))


def result_of(cache: Cache, key: str, request: AnalysisRequest) -> AnalysisResult | None:
    """Return an earlier result for the question with this digest, if all that it rests on is as it was."""
    if content := cache.get(*_entry(_kind(request), key)):
        inputs, result = pickle.loads(content)
        if unchanged(inputs, Files(request.layout)):
            return cast(AnalysisResult, result)
    return None


def seems_current(cache: Cache, key: str, files: Files) -> bool:
    """Tell at a glance whether `result_of` is likely to have an answer."""
    content = cache.get(*_entry("likely inputs", key))
    return content is not None and unchanged(marshal.loads(content), files)


def last_run(cache: Cache, key: str) -> LastRun | None:
    content = cache.get(*_entry("question", key)) if key else None
    return LastRun(*marshal.loads(content)) if content else None
