"""Ask the analysis process about a run, unless an earlier answer still holds."""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import cast

from mockfidelity.analysis import process
from mockfidelity.core.cache import Cache, digest, slot_among
from mockfidelity.core.inputs import unchanged
from mockfidelity.core.layout import Files
from mockfidelity.core.plain import packed
from mockfidelity.core.request import AnalysisRequest, AnalysisResult, Environment

# Taken now, since tests leave it changed.
_FIRST_FOLDER = Path.cwd()


def current_environment() -> Environment:
    """Describe this Python, as it stands now."""
    folders = ((_FIRST_FOLDER / entry).as_posix() for entry in sys.path if isinstance(entry, str))
    # setuptools' editable installs put a finder, not a folder, on the path.
    finders = [vars(module) for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
    mapped = {name: Path(path).as_posix() for finder in finders for name, path in finder.get("MAPPING", {}).items()}
    return Environment(
        process.PYTHON, tuple(sys.version_info[:3]), tuple(dict.fromkeys(folders)), tuple(sorted(mapped.items()))
    )


def _imported() -> tuple[str, ...]:
    """Name the libraries that this process has really imported, and not stubbed."""
    modules = ((name, module) for name, module in list(sys.modules.items()) if type(module) is ModuleType)
    return tuple(name for name, module in modules if "." not in name and vars(module).get("__spec__") is not None)


def analyze(request: AnalysisRequest, cache: Cache, variables: Mapping[str, str] = os.environ) -> AnalysisResult:
    """Return the analysis of a run. `variables` are the environment variables that this process started with."""
    question = packed(request).encode()
    key = digest(question)
    slot = slot_among("targets" if request.targets else "analysis", key)
    if stored := cache.get(slot, key.encode()):
        # The cache holds bytecode too, so it is trusted as far as a pickle must be.
        inputs, analysed = pickle.loads(stored)
        if unchanged(inputs, Files(request.layout)):
            return cast(AnalysisResult, analysed)
    answer = process.run(packed(request._replace(imported=_imported())).encode(), variables)
    inputs, analysed = pickle.loads(answer)
    if inputs is not None:
        cache.put(slot, key.encode(), answer)
    return cast(AnalysisResult, analysed)
