"""The part of the plugin that every pytest run loads. It imports the rest only when asked to check.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from mockfidelity.plugin.run import Run

NAME = "mockfidelity"
_RUN: pytest.StashKey[Run] = pytest.StashKey()
_SWITCHES = {
    "update-baseline": "Record the current findings as known.",
    "learn": "Save the shapes of what real dependencies return.",
    "real": "Run the real half of contract tests.",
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
}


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
    parser.addini("mockfidelity_import_timeout", "Seconds that a library may take to import.", default="60")
    for name, text in _LISTS.items():
        parser.addini(f"mockfidelity_{name}", text, type="linelist")


def _names_us(specs: object) -> bool:
    names = specs.split(",") if isinstance(specs, str) else specs if isinstance(specs, list | tuple) else ()
    return any(str(name).strip() == NAME for name in names)


def _start(config: pytest.Config, requested: bool) -> Run:
    if _RUN not in config.stash:
        # pytest would rewrite the assertions of every module in this distribution, which takes longer than a run.
        finders = sys.meta_path[:]
        sys.meta_path[:] = [finder for finder in finders if type(finder).__name__ != "AssertionRewritingHook"]
        try:
            from mockfidelity.plugin.run import Run

            config.stash[_RUN] = Run(config)
        finally:
            sys.meta_path[:] = finders
        config.pluginmanager.register(config.stash[_RUN], "mockfidelity-run")
    config.stash[_RUN].requested |= requested
    return config.stash[_RUN]


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    options = early_config.known_args_namespace
    requested = _names_us(options.plugins) or _names_us(os.environ.get("PYTEST_PLUGINS"))
    levels = (getattr(options, "mockfidelity_level", None), early_config.getini("mockfidelity_level"))
    level = str(levels[0] or levels[1] or "off").strip().lower()
    requested |= any(
        getattr(options, f"mockfidelity_{name}", None) for name in ("report", "update_baseline", "learn", "real")
    )
    if level != "off" or (requested and not levels[0]):
        _start(early_config, requested)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "mockfidelity(level='error'): check the doubles of these tests.")
    config.addinivalue_line("markers", "mockfidelity_ignore(*rules, reason=''): silence rules for these tests.")
    plugins = config.pluginmanager.get_plugins()
    if not _is_off(config) and any(_names_us(getattr(plugin, "pytest_plugins", None)) for plugin in plugins):
        _start(config, requested=True)


def _is_off(config: pytest.Config) -> bool:
    return (config.getoption("mockfidelity_level") or "").strip().lower() == "off"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    if _is_off(session.config):
        return
    modules = {item.module for item in session.items if isinstance(item, pytest.Function)}
    requested = any(_names_us(getattr(module, "pytest_plugins", None)) for module in modules)
    if requested or _RUN in session.config.stash or any(item.get_closest_marker(NAME) for item in session.items):
        _start(session.config, requested).collected(session)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: object, error: object) -> None:
    """Under xdist only the workers see markers, so their word may be the first that the controller hears of us."""
    config, output = node.config, getattr(node, "workeroutput", {})  # type: ignore[attr-defined]
    if NAME in output or _RUN in config.stash:
        _start(config, requested=False).worker_done(output.get(NAME), str(node.gateway.id))  # type: ignore[attr-defined]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    try:
        return (yield)
    finally:
        if _RUN in session.config.stash:
            session.config.stash[_RUN].conclude(session)
