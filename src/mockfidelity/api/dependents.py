"""The installed libraries that build on another one, and so may add to its objects."""

from __future__ import annotations

import os
from importlib.metadata import PathDistribution
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from mockfidelity.api.sources import Sources


class _Installed(PathDistribution):
    """A distribution whose metadata is read through `Sources`, so that a remembered verdict rests on it."""

    def __init__(self, sources: Sources, record: Path) -> None:
        super().__init__(record)
        self._sources, self._record = sources, record

    def read_text(self, filename: str | os.PathLike[str]) -> str:
        return self._sources.text((self._record / filename).as_posix())

    def needs(self, distribution: str) -> bool:
        # Parsing every requirement of every distribution would take a second.
        stem = distribution.partition("-")[0]
        if stem not in self.read_text("METADATA").lower():
            return False
        return any(_name(line) == distribution for line in self.requires or () if stem in line.lower())

    def packages(self) -> set[str]:
        modules = {".".join(file.with_suffix("").parts) for file in self.files or () if file.suffix == ".py"}
        return {self._sources.package(module) for module in modules if not module.startswith(".")}


def _name(requirement: str) -> str:
    try:
        return canonicalize_name(Requirement(requirement).name)
    except InvalidRequirement:
        return ""


def dependents(sources: Sources, distribution: str) -> list[str]:
    """Return the packages that production names, and whose own distribution requires this one."""
    folders = sources.environment.path
    records = (Path(folder, name) for folder in folders for name in sources.listing(folder))
    installed = (_Installed(sources, record) for record in records if record.suffix == ".dist-info")
    packages = {package for each in installed if each.needs(distribution) for package in each.packages()}
    return sorted(p for p in packages if sources.in_production(p.rpartition(".")[2]) and not sources.is_project(p))
