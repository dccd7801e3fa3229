"""Guess which members the running test's doubles have, to know which hot sites one of them may still reach."""

from __future__ import annotations

from collections.abc import Iterator
from sys import _getframe
from types import CodeType, FunctionType, SimpleNamespace

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.observe import private_builtins
from mockfidelity.observe.bytecode import assigned_attributes, nested, unwrapped
from mockfidelity.observe.doubles import Doubles
from mockfidelity.observe.inspection import class_dict, is_a, mro
from mockfidelity.observe.patches import MOCK_MODULES
from mockfidelity.observe.watchpoint import WatchedSite, Watchpoint

__builtins__ = private_builtins()

_IS_FUNCTION = 0x01


class Offered:
    """`sources` are the test's functions, fixtures and parameters. They are read only once some site is hot."""

    def __init__(self, files: Files, doubles: Doubles) -> None:
        self._files, self._doubles = files, doubles
        self._names: set[str] = set()
        self._read: set[int] = set()
        self._of_code: dict[CodeType, tuple[set[str], set[str], set[str]]] = {}
        self.sources: list[object] = []

    def clear(self) -> None:
        self._names, self._read, self.sources = set(), set(), []

    def add(self, name: str) -> None:
        self._names.add(name)

    def names(self) -> set[str]:
        sources, self.sources = self.sources, []
        while sources:
            source = sources.pop()
            if id(source) not in self._read:
                self._read.add(id(source))
                sources += self._of(source)
        return self._names

    def exposed(self, watchpoint: Watchpoint, test: str) -> list[WatchedSite]:
        """Return the sites that name a double's member, and that have met no double in this test."""
        names = self.names()
        return [s for s in watchpoint.spots if s.site.member in names and not s.is_own and s.doubled_in is not test]

    def _of(self, source: object) -> Iterator[object]:
        """Note the members that one object gives to doubles, and yield the objects that it refers to."""
        cls = source if is_a(source, type) else type(source)
        for base in filter(self._doubles.is_fake, mro(cls)):
            self._names.update(class_dict(base))
            yield from class_dict(base).values()
        for function in unwrapped(source):
            if self._files.role(function.__code__.co_filename) is FileRole.TEST:
                yield from self._of_function(function)

    def _of_function(self, function: FunctionType) -> list[object]:
        code = function.__code__
        if code not in self._of_code:
            self._of_code[code] = _summary(code)
        members, keywords, mentioned = self._of_code[code]
        referred = [function.__globals__.get(name) for name in mentioned]
        self._names |= members
        is_named = any(name.endswith(("Mock", "SimpleNamespace")) for name in mentioned)
        if is_named or any(each is SimpleNamespace for each in referred):
            self._names |= keywords
        return referred


def shut_sites_reading(name: str) -> list[WatchedSite]:
    """Return the sites, no longer watched, at which production may now be asking a mock for a member."""
    frame = _getframe(1)
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(("mockfidelity.", *MOCK_MODULES)):
        frame = frame.f_back
    shut = (each for each in frame.f_code.co_consts if type(each) is Watchpoint and each.isascii)
    named = (spot for each in shut for spot in each.spots if spot.site.member == name)
    return [spot for spot in named if spot.site.line <= frame.f_lineno <= spot.site.end_line]


def _summary(function: CodeType) -> tuple[set[str], set[str], set[str]]:
    """Return the members that a function defines, the keywords that it passes, and all the names that it mentions."""
    codes = [*nested(function)]
    members = {name for code in codes for name in assigned_attributes(code)}
    members |= {name for code in codes if not code.co_flags & _IS_FUNCTION for name in code.co_names}
    tuples = (constant for code in codes for constant in code.co_consts if type(constant) is tuple)
    keywords = {name for names in tuples for name in names if type(name) is str}
    return members, keywords, {name for code in codes for name in code.co_names}
