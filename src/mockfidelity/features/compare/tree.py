"""Tell whether code that the old run checked still exists. A report holds only what ran, so this reads the checkout."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from mockfidelity.core import functions
from mockfidelity.core.findings import CheckedUse
from mockfidelity.core.places import Place
from mockfidelity.core.settings import SettingError
from mockfidelity.report.model import Receipt


class Tree:
    """The files that the `new` run met, each taken from the first of `roots` that has it."""

    def __init__(self, roots: Sequence[Path], old: Receipt, new: Receipt) -> None:
        self._roots, self._old, self._new = roots, old.files, new.files
        self._parsed = cache(self._parse)

    def is_unchanged(self, file: str) -> bool:
        return file in self._old and self._old[file] == self._new.get(file)

    def _parse(self, file: str) -> ast.Module:
        contents = ((root / file).read_bytes() for root in self._roots if (root / file).is_file())
        content = next((each for each in contents if sha256(each).hexdigest() == self._new[file]), None)
        if content is None:
            raise SettingError(
                f"the change no longer checks some code, and only {file} can show whether that code is gone."
                " That file is not here as the new run met it. Name the change's checkout with --root"
            )
        try:
            return ast.parse(content)
        except (SyntaxError, ValueError):
            return ast.Module([], [])

    def _homes(self, use: CheckedUse) -> list[tuple[str, ast.AST]]:
        """Return the use's function as it is now, with its file. It may have moved to another file that has changed."""
        file, _, name = use.function.rpartition(":")
        own = [(file, each) for each in functions.definitions(self._parsed(file), name)] if file in self._new else []
        if own or not name:
            return own
        changed = (each for each in self._new if each.endswith(".py") and not self.is_unchanged(each))
        return [(other, each) for other in changed for each in functions.definitions(self._parsed(other), name)]

    def unreached(self, use: CheckedUse, lines_run: dict[str, tuple[int, ...]]) -> Place | None:
        """Return where an old use now stands, if it still exists and the new run did not see that code run."""
        place = use.used.place
        if place and self.is_unchanged(place.file):
            return None if place.line in lines_run.get(place.file, ()) else place
        for file, function in self._homes(use):
            ran = set(lines_run.get(file, ()))
            naming = functions.lines_naming(function, use.site.member) if use.site.member else set()
            if naming and not naming & ran:
                return Place(file, min(naming))
            # The member may have been renamed, or its function rewritten, and then the function as a whole must run.
            body = [node for statement in getattr(function, "body", ()) for node in ast.walk(statement)]
            members = {node.end_lineno or 0 for node in body if isinstance(node, ast.Attribute)}
            if members and not any(node.lineno in ran for node in body if isinstance(node, ast.expr)):
                return Place(file, min(members))
        return None
