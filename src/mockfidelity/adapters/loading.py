"""Register the built-in adapters, those of installed packages, and those that the project names."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pluggy

from mockfidelity.api.sources import Sources
from mockfidelity.core.gaps import Gap, GapKind
from mockfidelity.core.inputs import ALL_VARIABLES
from mockfidelity.core.layout import ABSENT
from mockfidelity.inference import questions

ENTRY_POINTS = "mockfidelity.adapters"
# Each built-in adapter, with the package that it is about. Every question goes to every adapter that is registered.
_BUILT_IN = {
    "stdlib": "",
    "argparse": "",
    "records": "",
    "proto": "proto",
    "pydantic": "pydantic",
    "redis": "redis",
    "boto": "",
    "injection": "",
    "remedies": "",
}
# In one of these frameworks' own tests, its source is what is checked, and says more than an adapter does.
_FRAMEWORKS = ("celery", "django", "fastapi", "flask", "litellm", "sqlalchemy", "stripe")


def load(names: Sequence[str], sources: Sources) -> pluggy.PluginManager:
    """Later adapters are asked first, so users' own come before the built-in ones."""
    adapters = pluggy.PluginManager("mockfidelity")
    adapters.add_hookspecs(questions)
    wanted = [name for name, package in _BUILT_IN.items() if not package or any(sources.locate(package))]
    wanted += [name for name in _FRAMEWORKS if any(sources.locate(name)) and not sources.is_project(name)]
    for name in wanted:
        adapters.register(importlib.import_module(f"mockfidelity.adapters.builtin.{name}"))
    has_installed = _any_installed(sources)
    with _as_gap("an installed adapter", sources):
        if has_installed:
            adapters.load_setuptools_entrypoints(ENTRY_POINTS)
    for name in names:
        with _as_gap(f"the adapter {name}", sources):
            adapters.register(_module(name, sources))
    if has_installed or names:
        _depend_on_outside_code(sources)
    return adapters


@contextmanager
def _as_gap(adapter: str, sources: Sources) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        sources.inputs.gaps.add(Gap(GapKind.BAD_INPUT, f"{adapter} could not be loaded: {error!r}"))


def _depend_on_outside_code(sources: Sources) -> None:
    """An outside adapter runs in this process, and may have imported any module and read any variable."""
    sources.inputs.note("variable", ALL_VARIABLES)
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__file__", None)
        if isinstance(file, str) and name.partition(".")[0] not in (*sys.stdlib_module_names, "mockfidelity"):
            sources.inputs.depend_on(file)


def _any_installed(sources: Sources) -> bool:
    """Spare importing `importlib.metadata` and parsing every distribution, when none has an adapter."""
    for folder in sources.environment.path:
        for name in sources.listing(folder):
            with suppress(*ABSENT):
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
