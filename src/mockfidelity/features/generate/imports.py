"""The names that a generated file uses, and the imports that give them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby


def unused(name: str, taken: Iterable[str]) -> str:
    taken = set(taken)
    while name in taken:
        name += "_"
    return name


class Imports:
    """A member called `set`, or a parameter called `locals`, hides that name, so another is chosen."""

    def __init__(self, members: Iterable[str], parameters: Iterable[str]) -> None:
        self._taken, self._parameters = set(members), set(parameters)
        self._local: dict[tuple[str, str], str] = {}
        self._at_run_time: set[tuple[str, str]] = set()

    def for_types(self, module: str, qualified: str) -> str:
        """Return the spelling of a name that only annotations use, so that the fake never imports its real."""
        name, dot, rest = qualified.partition(".")
        if (module, name) not in self._local:
            self._local[module, name] = unused(name, self._taken)
            self._taken.add(self._local[module, name])
        return self._local[module, name] + dot + rest

    def for_code(self, module: str, name: str) -> str:
        self._at_run_time.add((module, name.partition(".")[0]))
        self._taken |= self._parameters & {name}
        return self.for_types(module, name)

    def lines(self, width: int) -> list[str]:
        needed = {(m, name) for (m, name), local in self._local.items() if m != "builtins" or local != name}
        later = needed - self._at_run_time
        guard = self.for_code("typing", "TYPE_CHECKING") if later else ""
        now = {*(needed - later), *[("typing", "TYPE_CHECKING")] * bool(later)}
        guarded = ["", f"if {guard}:", *(f"    {line}" for line in self._statements(later, width - 4))]
        return [*self._statements(now, width), *guarded * bool(later)]

    def _statements(self, wanted: set[tuple[str, str]], width: int) -> Iterator[str]:
        for module, group in groupby(sorted(wanted), key=lambda each: each[0]):
            names = [
                name if (local := self._local[module, name]) == name else f"{name} as {local}" for _, name in group
            ]
            line = f"from {module} import {', '.join(names)}"
            if len(line) <= width:
                yield line
            else:
                yield from (f"from {module} import (", *(f"    {name}," for name in names), ")")
