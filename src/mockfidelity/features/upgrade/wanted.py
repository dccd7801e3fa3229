"""Work out which versions the user asks for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from mockfidelity.core.pin_files import discovery, reading
from mockfidelity.core.settings import SettingError


class Wanted(NamedTuple):
    """The newest version that fits a requirement, or the lowest."""

    requirement: Requirement
    lowest: bool = False

    @property
    def name(self) -> str:
        return canonicalize_name(self.requirement.name)


def named(texts: Iterable[str]) -> list[Wanted]:
    found: dict[str, Wanted] = {}
    for text in texts:
        try:
            wanted = Wanted(Requirement(text.strip().strip("\"'")))
        except InvalidRequirement:
            wanted = None
        if wanted is None or wanted.requirement.url or wanted.requirement.marker or wanted.name.endswith("-whl"):
            raise SettingError(f"--with: {text!r} is not a name and a version, such as 'anthropic==2.25.0'")
        if found.setdefault(wanted.name, wanted) != wanted:
            raise SettingError(f"--with: {wanted.name} is named twice, and one check takes one version of it")
    return list(found.values())


def latest(names: Iterable[str]) -> list[Wanted]:
    return [Wanted(Requirement(name)) for name in names]


def lowest(root: Path, files: Sequence[str], installed: Mapping[str, str]) -> list[Wanted]:
    """Leave out the distributions that the project does not declare, whose range is some other package's affair."""
    by_file = [reading.read(root, name) for name in files or discovery.range_files(root)]
    found = []
    for name, version in installed.items():
        entries = next(filter(None, (reading.entries(pins, name) for pins in by_file)), [])
        # Ranges that exclude each other belong to extras that are never installed together.
        entries = [pin for pin in entries if reading.allows(pin, version)] or entries
        if entries and not any(pin.is_direct for pin in entries):
            specifier = ",".join(pin.specifier for pin in entries if pin.specifier)
            found.append(Wanted(Requirement(name + specifier), lowest=True))
    return found
