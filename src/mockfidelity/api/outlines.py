"""Get a stub for a library's module whose source cannot tell what it has: a compiled one, or protobuf's."""

from __future__ import annotations

from pathlib import Path

from mockfidelity.api.asking import Inquiry, ask
from mockfidelity.api.sources import Sources

_SCRIPT = str(Path(__file__).with_name("outline_run.py"))
_SECONDS = 120


def outline(sources: Sources, name: str) -> str:
    """Return the stub's text, or nothing. Importing is dear, so only a library that production names is asked."""
    package = name.partition(".")[0]
    if not sources.in_production(package.lstrip("_")):
        return ""
    (answer,) = ask(sources, Inquiry(package, _SCRIPT, [[name]], _SECONDS, like_the_tests=False))
    return answer if isinstance(answer, str) else ""
