"""Read the dependencies, extras and groups of pyproject.toml, and Poetry's own tables there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from packaging.version import Version

from mockfidelity.core.pin_files.document import Document
from mockfidelity.core.pin_files.pin import Pin


def read(document: Document) -> Iterator[Pin]:
    content = document.toml()
    project, poetry = content.get("project", {}), content.get("tool", {}).get("poetry", {})
    yield from _listed(document, [project.get("dependencies", []), *project.get("optional-dependencies", {}).values()])
    yield from _tabled(document, [poetry.get("dependencies", {})])
    groups = [
        poetry.get("dev-dependencies", {}),
        *(g.get("dependencies", {}) for g in poetry.get("group", {}).values()),
    ]
    for pin in (*_listed(document, content.get("dependency-groups", {}).values()), *_tabled(document, groups)):
        yield pin._replace(is_shipped=False)


def _listed(document: Document, lists: Iterable[Any]) -> Iterator[Pin]:
    for entries in lists:
        if not isinstance(entries, list):
            document.seek(re.escape(str(entries)))
            raise ValueError("requirements must be in a list")
        # A table only includes another group, which is read in its own turn.
        for text in (entry for entry in entries if not isinstance(entry, dict)):
            document.seek("[\"']" + re.escape(str(text).partition('"')[0]))
            # Hatch and PDM expand these into a path.
            name, _, url = text.partition("@")
            yield document.pin(name, "", is_direct=True) if "{" in url else document.requirement(text)


def _tabled(document: Document, tables: Iterable[Any]) -> Iterator[Pin]:
    for name, given in (item for table in tables for item in table.items() if item[0] != "python"):
        document.seek(rf"\n\s*[\"']?{re.escape(name)}[\"']?\s*=")
        for entry in given if isinstance(given, list) else [given]:
            entry = entry if isinstance(entry, dict) else {"version": entry}
            is_direct = bool({"git", "path", "url", "file"} & entry.keys())
            for alternative in re.split(r"\|+", entry.get("version", "*")):
                clauses = re.findall(r"([\^~<>=!]*)\s*([\w*][^\s,]*)", alternative)
                specifier = ",".join(_standard(*clause) for clause in clauses if clause[1] != "*")
                yield document.pin(name, specifier, entry.get("markers", ""), is_direct)


def _standard(operator: str, version: str) -> str:
    """Spell one clause of Poetry's as the packaging standards do."""
    if operator not in ("", "=", "==", "!="):
        # Poetry takes ">=1.0.*" for ">=1.0", where the standards allow a wildcard only in an equality.
        version = re.sub(r"(\.[*xX])+$", "", version)
    elif wildcard := re.fullmatch(r"(.*?)(\.[*xX])+", version):
        version = f"{wildcard[1]}.*"
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    release = Version(version).release
    first_nonzero = next((index for index, part in enumerate(release) if part), len(release) - 1)
    raised = first_nonzero if operator == "^" else min(1, len(release) - 1)
    return f">={version},<{'.'.join(map(str, (*release[:raised], release[raised] + 1)))}"
