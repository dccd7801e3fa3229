"""Keep other versions in a folder of their own, which goes before the user's environment on the analysis's path."""

from __future__ import annotations

import json
import shutil
import sysconfig
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from mockfidelity.core.cache import Cache, digest
from mockfidelity.core.request import Environment
from mockfidelity.core.settings import SettingError
from mockfidelity.features.upgrade.environment import distributions
from mockfidelity.features.upgrade.installers import Installer
from mockfidelity.features.upgrade.wanted import Wanted


class Versions:
    def __init__(
        self, base: Environment, installer: Installer, folder: Path, cache: Cache, say: Callable[[str], None]
    ) -> None:
        self._base, self._installer, self._folder, self._cache, self._say = base, installer, folder, cache, say
        self._installed = distributions(base.path)
        self._setting = json.dumps(
            [base.version, base.python, sysconfig.get_platform(), repr(installer.origins)]
        ).encode()

    def fetched(self, wanted: Sequence[Wanted]) -> list[str]:
        """Return the folders to put first on the path: none, if the environment already has what is wanted."""
        self._require_indexed(each.name for each in wanted)
        pins = [self._pinned(each) for each in wanted]
        plan = self._plan(pins)
        self._require_indexed(plan)
        result = self._installed | plan
        for pin in pins:
            version = result.get(canonicalize_name(pin.name))
            # An override in the user's settings wins over the command line, and the installer says nothing.
            if version is None or not pin.specifier.contains(version, prereleases=True):
                raise SettingError(f"{self._installer.name} gives {version or 'no release'} where {pin} was asked for")
        return [self._unpacked(plan).as_posix()] if plan else []

    def _require_indexed(self, names: Iterable[str]) -> None:
        for name in names:
            if cause := self._installer.origins.unindexed.get(name):
                raise SettingError(
                    f"an index's {name} may be another package, since {cause}."
                    " Install the version to try in another environment, and name that with --python"
                )

    def _pinned(self, wanted: Wanted) -> Requirement:
        pin = Requirement(str(wanted.requirement))
        if not any(clause.operator in ("==", "===") and "*" not in clause.version for clause in pin.specifier):
            installed = self._installed.get(wanted.name)
            which = "lowest" if wanted.lowest else "newest"
            self._say(f"asking {self._installer.name} for the {which} release of {pin}")
            pin.specifier = SpecifierSet(f"=={self._installer.pick(wanted.requirement, wanted.lowest, installed)}")
        return pin

    def _plan(self, pins: Sequence[Requirement]) -> dict[str, str]:
        texts = sorted(map(str, pins))
        slot, key = f"plan {texts}", self._setting + json.dumps([self._installer.name, self._installed]).encode()
        if stored := self._cache.get(slot, key):
            return dict(json.loads(stored))
        self._say(f"resolving {', '.join(texts)} with {self._installer.name}")
        plan = self._installer.plan(texts)
        self._cache.put(slot, key, json.dumps(plan).encode())
        return plan

    def _unpacked(self, plan: dict[str, str]) -> Path:
        pins = sorted(f"{name}=={version}" for name, version in plan.items())
        home = self._folder / digest(self._setting, *(pin.encode() for pin in pins))
        # Reports spell the paths below a folder of this name relative to it, and never take them for production.
        packages = home / "site-packages"
        if distributions([str(packages)]).keys() != plan.keys():
            self._say(f"downloading {', '.join(pins)}")
            home.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=home) as scratch:
                unpacked = Path(scratch, "new")
                self._installer.install(pins, unpacked)
                if lacking := plan.keys() - distributions([str(unpacked)]).keys():
                    raise SettingError(f"{self._installer.name} did not unpack {', '.join(sorted(lacking))}")
                # Another check may have got there first, and be reading it.
                if distributions([str(packages)]).keys() != plan.keys():
                    shutil.rmtree(packages, ignore_errors=True)
                    unpacked.rename(packages)
        return packages
