"""Register the built-in adapters, those of installed packages, and those that the project names."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pluggy

from mockfidelity.api.sources import Sources
from mockfidelity.inference import questions

ENTRY_POINTS = "mockfidelity.adapters"
# Each built-in adapter, with the package that it is about. Every question goes to every adapter that is registered.
_BUILT_IN = {
    "stdlib": "",
    "records": "",
    "pydantic": "pydantic",
    "redis": "redis",
    "boto": "",
    "injection": "",
    "remedies": "",
}
# In one of these frameworks' own tests, its source is what is checked, and says more than an adapter does.
_FRAMEWORKS = ("celery", "django", "fastapi", "flask", "litellm", "sqlalchemy", "stripe")


def load(names: Iterable[str], sources: Sources, faults: list[str]) -> pluggy.PluginManager:
    """Later adapters are asked first, so users' own come before the built-in ones."""
    adapters = pluggy.PluginManager("mockfidelity")
    adapters.add_hookspecs(questions)
    wanted = [name for name, package in _BUILT_IN.items() if not package or any(sources.locate(package))]
    wanted += [name for name in _FRAMEWORKS if any(sources.locate(name)) and not sources.is_project(name)]
    for name in wanted:
        adapters.register(importlib.import_module(f"mockfidelity.adapters.builtin.{name}"))
    try:
        if _any_installed(sources):
            adapters.load_setuptools_entrypoints(ENTRY_POINTS)
    except Exception as error:
        faults.append(f"an installed adapter could not be loaded: {error!r}")
    for name in names:
        try:
            adapters.register(_module(name, sources))
        except Exception as error:
            faults.append(f"the adapter {name} could not be loaded: {error!r}")
    return adapters


def _any_installed(sources: Sources) -> bool:
    """Spare importing `importlib.metadata` and parsing every distribution, when none has an adapter."""
    for folder in sources.environment.path:
        for name in sources.listing(folder):
            with suppress(OSError):
                if (
                    name.endswith("-info")
                    and ENTRY_POINTS.encode() in Path(folder, name, "entry_points.txt").read_bytes()
                ):
                    return True
    return False


def _module(name: str, sources: Sources) -> object:
    """Run an adapter's one file, without the package around it, which is the project's own code."""
    path = sources.files.absolute(name) if name.endswith(".py") else next(iter(sources.locate(name)[0][-1:]), "")
    spec = importlib.util.spec_from_file_location(Path(path).stem, path)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError(name)
    sources.inputs.read(path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
