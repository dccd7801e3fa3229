"""Count the tests that ran, and find what the run left out of the suite that a bare `pytest` runs."""

from __future__ import annotations

import glob
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatch
from traceback import walk_stack
from typing import Any

import pytest

from mockfidelity.core.project_files import relative
from mockfidelity.report.model import Receipt

_SENT = "mockfidelity-selection"
# A test's outcome is the last of these that any of its phases or subtests had.
_OUTCOMES = ("passed", "xfailed", "skipped", "failed")
_FILTERS = {"keyword": "-k", "markexpr": "-m", "deselect": "--deselect"}
_IGNORES = {"ignore": "--ignore", "ignore_glob": "--ignore-glob"}
_SUITE_KEYS = ("testpaths", "python_", "norecursedirs", "addopts")


def _file(test: str) -> str:
    return test.partition("::")[0]


def _is_below(name: str, tops: Iterable[str]) -> bool:
    return any(top == "." or f"{name}/".startswith(f"{top}/") for top in tops)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


class SelectionTracker:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._items: list[pytest.Item] = []
        self._filtered: set[pytest.Item] = set()
        self._suite: list[str] = []
        self._set_aside: list[str] = []
        self._outcomes: dict[str, str] = {}
        self._saw_start = self._has_gap = False

    def pytest_sessionstart(self) -> None:
        self._saw_start = True

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._items.append(item)

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        # The project's own `addopts = -m "not slow"` defines its suite. A sharding plugin calls this hook too.
        callers = (frame.f_code.co_name for frame, _ in walk_stack(None))
        if not self._given(_FILTERS) and {"deselect_by_keyword", "deselect_by_mark"}.intersection(callers):
            self._filtered.update(items)

    def pytest_collection_finish(self) -> None:
        self._suite = [item.nodeid for item in self._items if item not in self._filtered]
        self._set_aside = [item.nodeid for item in self._filtered]
        if hasattr(self._config, "workeroutput") and self._saw_start:
            self._config.workeroutput[_SENT] = (self._suite, self._set_aside)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        sent = getattr(node, "workeroutput", {}).get(_SENT)
        self._has_gap |= sent is None
        self._suite, self._set_aside = sent or (self._suite, self._set_aside)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._has_gap |= report.failed
        if not report.passed:
            self._outcomes[report.nodeid] = report.outcome

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        outcome = "xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome
        is_result = outcome in _OUTCOMES and (report.when == "call" or not report.passed)
        if is_result:
            self._outcomes[report.nodeid] = max(
                outcome, self._outcomes.get(report.nodeid, outcome), key=_OUTCOMES.index
            )

    def _given(self, options: dict[str, str]) -> list[tuple[str, str]]:
        """Return the flags and values of these options, but for those that the project's own `addopts` sets."""
        own = set(self._config.getini("addopts"))
        values = {flag: self._config.getoption(name) or [] for name, flag in options.items()}
        pairs = [(flag, v) for flag, value in values.items() for v in ([value] if isinstance(value, str) else value)]
        return [(flag, value) for flag, value in pairs if not own & {value, flag + value, f"{flag}={value}"}]

    def _name(self, argument: str) -> str:
        path, separator, rest = argument.partition("::")
        return relative(self._config.invocation_params.dir / path, self._config.rootpath) + separator + rest

    def _test_files(self, names: Iterable[str]) -> Iterator[str]:
        ini, root = self._config.getini, self._config.rootpath
        found = (top for path in ini("testpaths") for top in glob.glob(path, root_dir=root, recursive=True))
        tops = [relative(root / top, root) for top in found] or ["."]
        own = [self._name(path) for path in self._config.getoption("ignore") or ()]
        own = [name for name in own if name not in {self._name(path) for _, path in self._given(_IGNORES)}]
        patterns, unvisited = [f"*/{p}" for p in ini("python_files")], [f"*/{p}/*" for p in ini("norecursedirs")]
        named = (name for name in names if _is_below(name, tops) and _matches(f"/{name}", patterns))
        return (name for name in named if not _is_below(name, own) and not _matches(f"/{name}", unvisited))

    def _uncollected(self, names: Callable[[], list[str]]) -> list[str]:
        """Return the suite's test files that pytest was not asked to collect in full."""
        config = self._config
        ignored = [self._name(value) for _, value in self._given(_IGNORES)]
        overrides = config.getoption("override_ini") or ()
        if config.getoption("lf", False) or any(text.startswith(_SUITE_KEYS) for text in overrides):
            return ["."]
        is_bare = config.args_source is not pytest.Config.ArgsSource.ARGS and self._name(".") == "."
        if is_bare and not ignored:
            return []
        asked = ["."] if is_bare else [self._name(argument) for argument in config.args]
        ignored += [f"{top}/*" for top in ignored]
        return [*self._test_files(name for name in names() if not _is_below(name, asked) or _matches(name, ignored))]

    def _selection(self) -> tuple[str, ...]:
        config = self._config
        paths = map(self._name, config.args) if config.args_source is pytest.Config.ArgsSource.ARGS else ()
        switches = {"lf": "--last-failed", "maxfail": "--maxfail", "collectonly": "--collect-only"}
        return (
            *paths,
            *(f"{flag} {value}" for flag, value in self._given(_FILTERS)),
            *(f"{flag} {self._name(value)}" for flag, value in self._given(_IGNORES)),
            *(flag for name, flag in switches.items() if config.getoption(name, False)),
        )

    def receipt(self, names: Callable[[], list[str]]) -> Receipt:
        """`names` lists the project's Python files."""
        unrun = [test for test in self._suite if test not in self._outcomes]
        counts = Counter(self._outcomes.values())
        unpassed = (test for test, outcome in self._outcomes.items() if outcome != "passed")
        is_known = self._saw_start and not self._has_gap and bool(self._suite)
        return Receipt(
            {outcome: counts[outcome] for outcome in _OUTCOMES},
            self._selection(),
            (*self._uncollected(names), *unrun) if is_known else (".",),
            tuple(sorted(set(map(_file, (*unpassed, *self._set_aside))))),
        )

    @property
    def collected(self) -> list[str]:
        """Return every test's id, selected or not."""
        return [*self._suite, *self._set_aside]

    def positions(self, tests: set[str]) -> dict[str, int]:
        """Return where each of these tests comes in its file."""
        counts: Counter[str] = Counter()
        positions = {}
        for test in self._suite if tests else ():
            counts[_file(test)] += 1
            if test in tests:
                positions[test] = counts[_file(test)]
        return positions
