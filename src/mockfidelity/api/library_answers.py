"""Keep what an imported library said for as long as the files that the import read stay as they are."""

from __future__ import annotations

import json
import marshal
from collections.abc import Callable
from typing import Any

from mockfidelity.api.sources import Sources
from mockfidelity.core.cache import digest, slot_among
from mockfidelity.core.inputs import Inputs, unchanged
from mockfidelity.core.layout import FileRole


def remembered(sources: Sources, library: str, question: object, ask: Callable[[Inputs], tuple[Any, bool]]) -> Any:
    """`ask` notes what its answer rests on. It returns that answer, as plain data, and whether it is one to keep."""
    environment = sources.environment
    installed = [entry for entry in environment.path if sources.files.role(f"{entry}/module.py") is FileRole.FOREIGN]
    key = digest(json.dumps([environment.python, environment.version, installed, question]).encode())
    entry = slot_among(f"answers of {library}", key), key.encode()
    content = sources.cache.get(*entry)
    answer, read = marshal.loads(content) if content else (None, None)
    if read is None or not unchanged(read, sources.files):
        inputs = Inputs()
        answer, is_lasting = ask(inputs)
        read = inputs.read_so_far
        if is_lasting:
            sources.cache.put(*entry, marshal.dumps((answer, read)))
    sources.inputs.read_so_far.update(read)
    return answer
