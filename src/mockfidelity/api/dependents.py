"""Which installed libraries build on which others."""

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

    def required(self, with_extras: bool) -> set[str]:
        lines = self.requires or ()
        return {_name(line) for line in lines if with_extras or "extra" not in line.partition(";")[2]}

    def packages(self) -> set[str]:
        modules = {".".join(file.with_suffix("").parts) for file in self.files or () if file.suffix == ".py"}
        return {self._sources.package(module) for module in modules if not module.startswith(".")}


def _name(requirement: str) -> str:
    try:
        return canonicalize_name(Requirement(requirement).name)
    except InvalidRequirement:
        return ""


def _installed(sources: Sources) -> dict[str, _Installed]:
    """An earlier folder of the path hides a later one's distribution of the same name."""
    records = (Path(folder, name) for folder in reversed(sources.environment.path) for name in sources.listing(folder))
    found = (record for record in records if record.suffix == ".dist-info")
    return {canonicalize_name(record.name.partition("-")[0]): _Installed(sources, record) for record in found}


def depends_on(sources: Sources, distribution: str, other: str) -> bool:
    """Follow all of a distribution's own extras, since any may be in use, and below those what is always required."""
    installed, found, waiting = _installed(sources), {distribution}, [distribution]
    while waiting and other not in found:
        name = waiting.pop()
        new = installed[name].required(with_extras=name == distribution) - found if name in installed else set()
        found |= new
        waiting += new
    return other in found


def dependents(sources: Sources, distribution: str) -> list[str]:
    """Return the packages that production names, and whose own distribution requires this one."""
    installed = _installed(sources).values()
    packages = {package for each in installed if each.needs(distribution) for package in each.packages()}
    return sorted(p for p in packages if sources.in_production(p.rpartition(".")[2]) and not sources.is_project(p))
