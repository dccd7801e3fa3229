"""The part of the plugin that every pytest run loads. It imports the rest only when asked to check.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from mockfidelity.plugin.run import Run

NAME = "mockfidelity"
_RUN: pytest.StashKey[Run] = pytest.StashKey()
_CRASHED: pytest.StashKey[list[str]] = pytest.StashKey()
_REFUSAL = "mockfidelity-refusal"
_SWITCHES = {
    "update-baseline": "Record the current findings as known.",
    "learn": "Save the shapes of what real dependencies return.",
    "unverified": "List the unverified uses by reason, with the edit that would verify each.",
    "real": "Run the real half of contract tests.",
    "raise": "Raise the real's own exception at each line that the last run proved wrong.",
}
_FILES = {
    "baseline": "The file of known findings.",
    "shapes": "The file of learned shapes.",
}
_LISTS = {
    "pins": "The lock or requirements files that say which versions ship.",
    "rules": "Lines of 'rule = off|warning|error'.",
    "ignore": "Reals to report nothing about, such as 'pkg.Class.member' or 'pkg.*'.",
    "bindings": "Lines of 'FakeChat = chatkit.Chat'.",
    "source": "The files and folders that are production, where the default is wrong.",
    "omit": "Files and folders that are not production.",
    "adapters": "Modules or files that implement mockfidelity_adapt.",
    "openapi": "Services' OpenAPI documents, as 'PATH' or 'BASE_URL = PATH'.",
}
_INI_KEYS = [f"{NAME}_{name}" for name in ("level", "import_timeout", *_FILES, *_LISTS)]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup(NAME, "checking doubles against the real thing")
    group.addoption("--mockfidelity-level", metavar="LEVEL", help="off, warning, error or strict.")
    group.addoption(
        "--mockfidelity-report",
        action="append",
        default=[],
        metavar="PATH",
        help="Write a report, in the format that the extension names. May be repeated.",
    )
    for name, text in _SWITCHES.items():
        group.addoption(f"--mockfidelity-{name}", action="store_true", help=text)
    for name, text in _FILES.items():
        parser.addini(f"mockfidelity_{name}", text)
    parser.addini("mockfidelity_level", "Check every test: off, warning, error or strict.")
    number: Any = "float" if pytest.version_tuple >= (8, 4) else "string"
    parser.addini("mockfidelity_import_timeout", "Seconds that a library may take to import.", type=number, default=60)
    for name, text in _LISTS.items():
        parser.addini(f"mockfidelity_{name}", text, type="linelist")


def _names_us(specs: object) -> bool:
    names = specs.split(",") if isinstance(specs, str) else specs if isinstance(specs, list | tuple) else ()
    return any(str(name).strip() == NAME for name in names)


@contextmanager
def _importing_ourselves() -> Iterator[None]:
    """pytest would rewrite the assertions of every module in this distribution, which takes longer than a run."""
    finders = sys.meta_path[:]
    sys.meta_path[:] = [finder for finder in finders if type(finder).__name__ != "AssertionRewritingHook"]
    try:
        yield
    finally:
        sys.meta_path[:] = finders


def _check_types(config: pytest.Config) -> None:
    """pytest raises on a value of the wrong type only once it is asked for, and then with a traceback."""
    for key in _INI_KEYS:
        try:
            config.getini(key)
        except (TypeError, ValueError, pytest.UsageError) as error:
            raise pytest.UsageError(f"{NAME}: {key}: {error}") from None


def _start(config: pytest.Config, requested: bool) -> Run:
    if _RUN not in config.stash:
        _check_types(config)
        # pytest reads the early options before it loads the plugins that a conftest names.
        for name, value in vars(config.option).items():
            if name.startswith(NAME):
                vars(config.known_args_namespace).setdefault(name, value)
        with _importing_ourselves():
            from mockfidelity.core.gc_pause import CollectorPaused

            with CollectorPaused():
                from mockfidelity.plugin.run import Run

                try:
                    config.stash[_RUN] = Run(config)
                except (OSError, MemoryError) as error:
                    from mockfidelity.core.gaps import gap_from

                    raise pytest.UsageError(f"{NAME}: {gap_from(error, 'the check could not start')}") from None
        config.pluginmanager.register(config.stash[_RUN], "mockfidelity-run")
    config.stash[_RUN].requested |= requested
    return config.stash[_RUN]


def _is_off(level: object) -> bool:
    return str(level).partition("#")[0].strip().strip("\"'").lower() == "off"


def _start_if_asked(config: pytest.Config, options: object, named: bool) -> None:
    flag = getattr(options, "mockfidelity_level", None)
    try:
        is_ini_on = not _is_off(config.getini("mockfidelity_level") or "off")
    except TypeError as error:
        raise pytest.UsageError(f"{NAME}: {error}") from None
    flags = ("report", *(name.replace("-", "_") for name in _SWITCHES))
    requested = named or any(getattr(options, f"mockfidelity_{name}", None) for name in flags)
    if not _is_off(flag) and (requested or is_ini_on or flag is not None):
        _start(config, requested)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    options = early_config.known_args_namespace
    _start_if_asked(early_config, options, _names_us(options.plugins) or _names_us(os.environ.get("PYTEST_PLUGINS")))
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "mockfidelity(level='error'): check the doubles of these tests.")
    config.addinivalue_line("markers", "mockfidelity_ignore(*rules, reason=''): silence rules for these tests.")
    plugins = config.pluginmanager.get_plugins()
    _start_if_asked(config, config.option, any(_names_us(getattr(each, "pytest_plugins", None)) for each in plugins))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    if _is_off(config.getoption("mockfidelity_level", None)):
        return
    # One test speaks for all that share its parent, which keeps this quick on a large suite that never opts in.
    samples = {id(item.parent): item for item in session.items}.values()
    modules = [item.module for item in samples if isinstance(item, pytest.Function)]
    requested = any(_names_us(getattr(module, "pytest_plugins", None)) for module in modules)
    is_marked = any(mark.name == NAME for item in session.items for mark in item.own_markers)
    if requested or is_marked or _RUN in config.stash or any(item.get_closest_marker(NAME) for item in samples):
        try:
            _start(config, requested).collected(session)
        except pytest.UsageError as error:
            if not hasattr(config, "workeroutput"):
                raise
            # xdist takes an error in a worker for a crash, so the controller raises it instead.
            config.workeroutput[_REFUSAL] = str(error)
            session.items.clear()


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """Under xdist only the workers see markers, so their output may be what starts the controller's run."""
    config, output = node.config, getattr(node, "workeroutput", {})
    if _REFUSAL in output:
        raise pytest.UsageError(output[_REFUSAL])
    crashed = config.stash.setdefault(_CRASHED, [])
    if NAME in output:
        _start(config, requested=False).worker_done(output[NAME], node.gateway.id)
    else:
        crashed.append(node.gateway.id)
    while crashed and _RUN in config.stash:
        config.stash[_RUN].worker_done(None, crashed.pop(0))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    try:
        return (yield)
    finally:
        if _RUN in session.config.stash:
            with _importing_ourselves():
                run = session.config.stash[_RUN]
                if hasattr(session.config, "workeroutput"):
                    session.config.workeroutput[NAME] = run.conclude_worker()
                else:
                    run.conclude(session)
