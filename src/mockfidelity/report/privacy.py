"""The one filter that a report passes through on its way to any file. `core.privacy` says why."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from mockfidelity.core.layout import ABSENT
from mockfidelity.core.privacy import HIDDEN, Spelling, replace_words, texts_in, with_texts_changed

T = TypeVar("T")

# Short numbers, and the words that Python, contract tests and anyio supply.
_HARMLESS = re.compile(r"[\d.]{0,3}|True|False|None|fake|real|asyncio|trio")


def function_of(test: str) -> str:
    """Return a test's id without its parameters."""
    file, separator, rest = test.partition("::")
    return file + separator + rest.partition("[")[0]


class Privacy:
    """Hides each word that came from the run and that no source spells.

    pytest spells a parameter's value in its test's id. Such an id must still name one test, so the second case becomes
    `test_x[#2]`. `files` lists the project's sources, relative to `root`, and `tests` every test's id.
    """

    def __init__(self, root: Path, files: Callable[[], list[str]], tests: Callable[[], list[str]]) -> None:
        self._root, self._project_files, self._tests = root, files, tests
        self.other_files: set[str] = set()
        self.spelling = Spelling(root, self._files)
        self._unsorted: list[object] = []
        self._suspects: set[str] = set()
        self._source = cache(self._read)

    def _files(self) -> list[str]:
        tests = {test.partition("::")[0] for test in self._tests()}
        return list(dict.fromkeys([*self._project_files(), *sorted(tests | self.other_files)]))

    def came_from_run(self, value: object) -> None:
        """Take note of a structure whose strings may be a test's data. It is looked at only when a file is written."""
        self._unsorted.append(value)

    def secrets(self) -> set[str]:
        while self._unsorted:
            self._suspects |= self.spelling.unspelled(texts_in(self._unsorted.pop()))
        return self.spelling.unspelled(self._suspects)

    def with_secrets_hidden(self, value: T) -> T:
        """Hide the secrets in a structure, but leave the ids of tests whole, since pytest still needs them."""
        hidden = dict.fromkeys(self.secrets() | self._secrets_in_names, HIDDEN)
        if not hidden:
            return value
        return with_texts_changed(value, lambda text: text if text in self._numbers else replace_words(text, hidden))

    def for_a_file(self, value: T) -> T:
        """Return a structure as a file may hold it."""
        hidden = dict.fromkeys(self.secrets() | self._secrets_in_names, HIDDEN)
        numbered = self._numbered_ids
        if not hidden and not numbered:
            return value

        def public(text: str) -> str:
            text = numbered.get(text, text)
            return replace_words(text, hidden) if hidden else text

        return with_texts_changed(value, public)

    @cached_property
    def _secrets_in_names(self) -> set[str]:
        """A test's name may be made from its data too, as `test_login_0_alice` is by the library parameterized."""
        words = self.spelling.unspelled({function_of(test).partition("::")[2] for test in self._numbers})
        return {word for word in words if not all(self._is_spelled(part, "") for part in word.split("_"))}

    @cached_property
    def _numbers(self) -> dict[str, int]:
        """Return which case of its function each test is."""
        counts: Counter[str] = Counter()
        numbers = {}
        for test in self._tests():
            counts[function_of(test)] += 1
            numbers[test] = counts[function_of(test)]
        return numbers

    @cached_property
    def _numbered_ids(self) -> dict[str, str]:
        """Return a replacement for each id that has a parameter which no source spells."""
        cases = Counter(map(function_of, self._numbers))
        is_public = cache(lambda part, function: self._is_public(part, function, cases[function]))
        replacements = {}
        for test, number in self._numbers.items():
            function = function_of(test)
            if not all(is_public(part, function) for part in test[len(function) :].strip("[]").split("-")):
                replacements[test] = f"{function}[#{number}]"
        return replacements

    def _is_public(self, part: str, function: str, cases: int) -> bool:
        file = function.partition("::")[0]
        # pytest names a value that has no spelling by its argument and its position, as in "kwargs0".
        numbered = re.fullmatch(r"(\w+?)_?(\d{1,6})", part)
        if numbered and int(numbered[2]) < cases and numbered[1].encode() in self._source(file):
            return True
        return self._is_spelled(part, file)

    def _is_spelled(self, part: str, likely_file: str) -> bool:
        spelt = part.encode(errors="backslashreplace")
        return bool(_HARMLESS.fullmatch(part)) or spelt in self._source(likely_file) or spelt in self._all_source

    def _read(self, name: str) -> bytes:
        with suppress(*ABSENT, PermissionError, ValueError):
            return (self._root / name).read_bytes()
        return b""

    @cached_property
    def _all_source(self) -> bytes:
        return b"\0".join(map(self._read, self._files()))
