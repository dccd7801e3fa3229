"""The adapters' way to put a question to an installed library itself."""

from __future__ import annotations

from functools import cache
from typing import Any

from mockfidelity.api.asking import Inquiry, ask
from mockfidelity.api.reals import Unknown
from mockfidelity.api.sources import Sources
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.inference.engine import Api

_SECONDS = 120


def ask_library(api: Api, package: str, script: str, *arguments: str) -> Any:
    """Return what `answer(*arguments)` in the file `script` returns, as JSON, or else an Unknown.

    It runs where `package` is installed, with no network, an empty home, and none of the project on its path.
    """
    return _asked(api.sources, package, script, arguments)


@cache
def _asked(sources: Sources, package: str, script: str, arguments: tuple[str, ...]) -> Any:
    if sources.is_project(package):
        return Unknown(f"{package} is the project's own code, which is never imported", code=Reason.DYNAMIC)
    if not sources.exists(package):
        return Unknown(f"{package} is not installed", code=Reason.NOT_INSTALLED)
    (answer,) = ask(sources, Inquiry(package, script, [arguments], _SECONDS, like_the_tests=False))
    return Unknown(answer.text, code=answer.code) if isinstance(answer, Doubt) else answer
