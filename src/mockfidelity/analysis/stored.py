"""What the cache holds of earlier analyses. It holds bytecode too, so it is trusted as far as a pickle must be."""

from __future__ import annotations

import marshal
import pickle
from collections.abc import Mapping
from typing import NamedTuple, cast

from mockfidelity.core import privacy
from mockfidelity.core.cache import Cache, digest, slot_among
from mockfidelity.core.inputs import Input, unchanged
from mockfidelity.core.layout import Files
from mockfidelity.core.request import AnalysisRequest, AnalysisResult


class Answer(NamedTuple):
    """What the analysis process sends back. `inputs` is None if the result must not be kept."""

    result: AnalysisResult
    inputs: list[Input] | None
    cache_entries: dict[str, bytes]


def _entry(kind: str, key: str) -> tuple[str, bytes]:
    return slot_among(kind, key), key.encode()


def _kind(request: AnalysisRequest) -> str:
    return "targets" if request.targets else "analysis"


def _stand_ins(request: AnalysisRequest) -> dict[str, str]:
    """Number a question's words. Only a run that asks the same question again can turn a number back into its word."""
    words = privacy.words_in(" ".join(privacy.texts_in(request)))
    return {word: f"_unspelled_{number}" for number, word in enumerate(sorted(words))}


def keep(cache: Cache, question: str, request: AnalysisRequest, answer: Answer, secrets: set[str]) -> None:
    """Remember a result. `secrets` are the words of the question that no file of ours may hold."""
    if answer.inputs is None:
        return
    key, result = digest(question.encode()), answer.result
    if secrets:
        stand_ins = _stand_ins(request)
        result = privacy.with_words_replaced(result, {word: stand_ins[word] for word in secrets})
    cache.put(*_entry(_kind(request), key), pickle.dumps((answer.inputs, result, result != answer.result)))
    if not request.targets:
        # An edit, or an installation, shows among these few. The libraries' own files may be thousands.
        files = [each for each in answer.inputs if each[0] in ("file", "folder")]
        likely = [each for each in files if "-packages/" not in each[1] and "/lib/python" not in each[1]]
        likely += [each for each in files if each[1] in request.environment.path]
        cache.put(*_entry("likely inputs", key), marshal.dumps(likely))


def result_of(
    cache: Cache, question: str, request: AnalysisRequest, variables: Mapping[str, str]
) -> AnalysisResult | None:
    """Return an earlier result for the same question, if all that it rests on is as it was."""
    content = cache.get(*_entry(_kind(request), digest(question.encode())))
    if content is None:
        return None
    inputs, result, has_stand_ins = cast("tuple[list[Input], AnalysisResult, bool]", pickle.loads(content))
    if not unchanged(inputs, Files(request.layout), variables):
        return None
    if has_stand_ins:
        return privacy.with_words_replaced(result, {number: word for word, number in _stand_ins(request).items()})
    return result


def seems_current(cache: Cache, key: str, files: Files) -> bool:
    """Tell at a glance whether `result_of` is likely to have an answer to the question with this digest."""
    content = cache.get(*_entry("likely inputs", key))
    return content is not None and unchanged(marshal.loads(content), files)
