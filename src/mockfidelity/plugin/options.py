"""Read pytest's options, ini keys and markers into plain settings."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from os.path import expandvars
from pathlib import Path

import pytest

from mockfidelity.core import settings
from mockfidelity.core.cache import Cache
from mockfidelity.core.findings import Level
from mockfidelity.core.layout import Layout
from mockfidelity.core.project_files import relative, source_files
from mockfidelity.core.settings import SettingError, Settings, TestSettings
from mockfidelity.report import formats
from mockfidelity.report.privacy import Privacy
from mockfidelity.rules import registry

_MARKERS = ("mockfidelity", "mockfidelity_ignore")


@contextmanager
def as_usage_error() -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise pytest.UsageError(f"mockfidelity: {error}") from None


class Options:
    """`tests` gives the id of every test that has been collected."""

    def __init__(self, config: pytest.Config, tests: Callable[[], list[str]]) -> None:
        self._config = config
        # Taken now, since tests leave them changed.
        self.variables = dict(os.environ)
        given = config.known_args_namespace
        flag, ini = getattr(given, "mockfidelity_level", None), config.getini("mockfidelity_level")
        self._flag = None if flag is None else settings.level(flag, "--mockfidelity-level")
        self._ini = settings.level(ini, "mockfidelity_level") if ini else Level.OFF
        self.settings = Settings(
            registry.severities(self._lines("rules")),
            settings.ignored_reals(self._lines("ignore")),
            settings.bindings(self._lines("bindings")),
        )
        source, omit = settings.paths(self._lines("source")), settings.paths(self._lines("omit"))
        self.layout = Layout(
            config.rootpath.as_posix(), tuple(map(self._source, source)), omit, tuple(config.getini("python_files"))
        )
        self.source_files = lru_cache(partial(source_files, self.layout))
        self.privacy = Privacy(config.rootpath, self.source_files, tests)
        self.privacy.other_files.update([relative(config.inipath, config.rootpath)] if config.inipath else [])
        self.learns = bool(getattr(given, "mockfidelity_learn", False))
        self.raises = bool(getattr(given, "mockfidelity_raise", False))
        self.adapters = settings.paths(self._lines("adapters"))
        self.import_seconds = settings.seconds(
            config.getini("mockfidelity_import_timeout"), "mockfidelity_import_timeout"
        )
        paths = [
            config.invocation_params.dir / Path(path.strip()).expanduser()
            for path in getattr(given, "mockfidelity_report", ())
        ]
        self.reports = [(path, formats.renderer(path, "--mockfidelity-report")) for path in paths]
        self._require_apart(paths)

    def _require_apart(self, reports: list[Path]) -> None:
        """A file that the run is about to write has no content yet to be known by."""
        taken = {path.resolve(): "--mockfidelity-report" for path in reports}
        for key in ("mockfidelity_baseline", "mockfidelity_shapes"):
            for name in settings.paths([str(self._config.getini(key))]):
                other = taken.setdefault((self._config.rootpath / Path(name).expanduser()).resolve(), key)
                if other != key:
                    raise SettingError(f"{other} and {key} both name {name}, and one would replace the other")

    @property
    def selection(self) -> str:
        """Return a text that is the same for runs which are likely to run the same tests."""
        given = self._config.known_args_namespace
        names = ("file_or_dir", "keyword", "markexpr", "deselect", "ignore", "collectonly", "lf")
        return repr([self._config.invocation_params.dir, *(getattr(given, name, None) for name in names)])

    def writes(self, report_format: str) -> bool:
        return any(formats.format_of(path) == report_format for path, _ in self.reports)

    @property
    def lowered_level(self) -> Level | None:
        """Return the flag's level, if that is below the project's."""
        return self._flag if self._flag and settings.is_below(self._flag, self._ini) else None

    def _lines(self, name: str) -> list[str]:
        return [str(line) for line in self._config.getini(f"mockfidelity_{name}")]

    def _source(self, entry: str) -> str:
        """Take a path, a glob, or the name of a package."""
        root = self._config.rootpath
        for form in (entry, f"src/{entry}", entry.replace(".", "/"), f"src/{entry.replace('.', '/')}", f"{entry}.py"):
            if glob.glob(form, root_dir=root, recursive=True):
                return form
        names = [path.relative_to(root).as_posix() for top in (root, root / "src") for path in top.glob("[!.]*")]
        choices = {name.lower(): name for name in sorted(names)} or {".": "."}
        return settings.choose(entry, choices, "file or folder", "mockfidelity_source")

    @cached_property
    def cache(self) -> Cache:
        """Return the one cache of a run and its steps, which the run saves when it concludes."""
        return Cache(self._cache_folder)

    @property
    def _cache_folder(self) -> str | None:
        if not self._config.pluginmanager.has_plugin("cacheprovider"):
            return None
        folder = Path(expandvars(self._config.getini("cache_dir"))).expanduser()
        return str(self._config.rootpath / folder / "d" / "mockfidelity")

    def level(self, requested: bool) -> Level:
        """Return the level of a test that has no marker."""
        if self._flag is not None:
            return self._flag
        return Level.ERROR if self._ini is Level.OFF and requested else self._ini

    def of_test(self, item: pytest.Item, requested: bool) -> TestSettings:
        level = self.level(requested)
        ours = [mark for mark in item.iter_markers() if mark.name in _MARKERS]
        if not ours:
            return TestSettings(level)
        marks = [mark for mark in ours if mark.name == "mockfidelity"]
        levels = [_marker_level(mark, f"@pytest.mark.mockfidelity on {item.nodeid}") for mark in marks]
        if marks and self._flag is not Level.OFF:
            level = next(filter(None, levels), self.level(requested=True))
        ignored = []
        for mark in (mark for mark in ours if mark.name == "mockfidelity_ignore"):
            where = f"@pytest.mark.mockfidelity_ignore on {item.nodeid}"
            for keyword in mark.kwargs:
                settings.choose(keyword, {"reason": None}, "argument", where)
            if not mark.args:
                raise SettingError(f"{where}: name at least one rule, as in mockfidelity_ignore('bad-call')")
            given = (each for arg in mark.args for each in (arg if isinstance(arg, list | tuple) else [arg]))
            ignored += [registry.chosen(name, where) for name in settings.entries(map(str, given))]
        return TestSettings(level, tuple(ignored))


def _marker_level(mark: pytest.Mark, where: str) -> Level | None:
    for keyword in mark.kwargs:
        settings.choose(keyword, {"level": None}, "argument", where)
    given = [*mark.args, *mark.kwargs.values()]
    if len(given) > 1:
        raise SettingError(f"{where}: it takes one level, as in mockfidelity(level='strict')")
    return settings.level(given[0], where) if given else None
