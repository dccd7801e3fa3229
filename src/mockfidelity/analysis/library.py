"""Put questions to imported libraries. Each has a confined process to itself."""

from __future__ import annotations

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from mockfidelity.api.asking import Inquiry, ask
from mockfidelity.api.sources import Sources
from mockfidelity.binding.library_questions import Question
from mockfidelity.core.reasons import Doubt, Reason

# An import can take much memory, so no more than this.
_IMPORTS_AT_ONCE = 2
_SCRIPT = str(Path(__file__).with_name("library_answers.py"))


def objections(sources: Sources, questions: Iterable[Question], seconds: float) -> dict[Question, Doubt | None]:
    """Return what the libraries say against each question, or None where they agree with their source."""
    groups: dict[str, list[Question]] = {}
    for question in sorted(set(questions), key=repr):
        top = re.split("[:.]", question.owner)[0]
        groups.setdefault("the standard library" if sources.is_stdlib(top) else top, []).append(question)

    def said_by(library: str) -> list[Doubt | None]:
        calls = [(_function_for(question), vars(question)) for question in groups[library]]
        return [*map(_doubt, ask(sources, Inquiry(library, _SCRIPT, calls, seconds, like_the_tests=True)))]

    with ThreadPoolExecutor(_IMPORTS_AT_ONCE) as pool:
        return dict(zip(chain(*groups.values()), chain(*pool.map(said_by, groups)), strict=True))


def _function_for(question: Question) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", type(question).__name__).lower()


def _doubt(answer: Doubt | list[str]) -> Doubt | None:
    if isinstance(answer, Doubt):
        return answer
    code, text = answer
    return Doubt(Reason(code), text) if text else None
