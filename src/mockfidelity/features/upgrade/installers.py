"""Ask pip or uv for wheels. They run in the project's root, so that the user's own index settings hold."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from mockfidelity.core.settings import SettingError

_SECONDS = 1800
_SHOWN_LINES = 12
# Building a source distribution would run its code.
_WHEELS_ONLY = ("--only-binary", ":all:")


class Installer(ABC):
    """Every method raises SettingError, with the installer's own words, where a version cannot be had."""

    name: str

    def __init__(self, command: Sequence[str], root: Path) -> None:
        self._command, self._root = command, root

    @abstractmethod
    def pick(self, wanted: Requirement, lowest: bool) -> str:
        """Return the newest or the lowest version that fits, whatever is installed."""

    @abstractmethod
    def plan(self, pins: Sequence[str]) -> dict[str, str]:
        """Return the versions that installing these would add to the environment, or replace in it."""

    @abstractmethod
    def install(self, pins: Sequence[str], folder: Path) -> None:
        """Unpack exactly these into a folder."""

    def _run(self, wanted: Sequence[str], *arguments: str, given: str = "") -> subprocess.CompletedProcess[str]:
        failure = f"{self.name} could not get {', '.join(wanted)} as {'a wheel' if len(wanted) == 1 else 'wheels'}"
        try:
            done = subprocess.run(
                [*self._command, *arguments, *_WHEELS_ONLY],
                cwd=self._root,
                input=given,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise SettingError(f"{failure} in {_SECONDS} seconds") from None
        except OSError as error:
            raise SettingError(f"{failure}: {error}") from None
        if done.returncode:
            said = [line for line in done.stderr.splitlines() if line.strip()][-_SHOWN_LINES:]
            raise SettingError("\n  ".join([f"{failure}:", *said]))
        return done


class Pip(Installer):
    name = "pip"

    def pick(self, wanted: Requirement, lowest: bool) -> str:
        pre = ["--pre"] * bool(wanted.specifier.prereleases)
        said = self._run([str(wanted)], "index", "versions", wanted.name, *pre).stdout
        offered = re.findall(r"[^,\s]+", "".join(re.findall(r"^Available versions:(.*)", said, re.M)))
        fitting = sorted(wanted.specifier.filter(offered), key=Version, reverse=not lowest)
        if not fitting:
            raise SettingError(f"pip finds no wheel for {wanted}. It finds {', '.join(offered[:10]) or 'none'}")
        return str(fitting[0])

    def plan(self, pins: Sequence[str]) -> dict[str, str]:
        said = self._run(pins, "install", "--dry-run", "--quiet", "--report", "-", *pins).stdout
        planned = (item["metadata"] for item in json.loads(said[said.index("{") :])["install"])
        return {canonicalize_name(each["name"]): each["version"] for each in planned}

    def install(self, pins: Sequence[str], folder: Path) -> None:
        self._run(pins, "install", "--no-deps", "--no-compile", "--no-user", "--target", str(folder), *pins)


class Uv(Installer):
    name = "uv"

    def __init__(self, command: Sequence[str], root: Path, python: str) -> None:
        super().__init__([*command, "--color", "never", "pip"], root)
        self._python = ("--python", python)

    def pick(self, wanted: Requirement, lowest: bool) -> str:
        order = ("--resolution", "lowest" if lowest else "highest")
        said = self._run([str(wanted)], "compile", "-", "--no-deps", *order, *self._python, given=str(wanted)).stdout
        if found := re.search(r"^[\w.-]+(?:\[.*\])?==([^\s;]+)", said, re.M):
            return found[1]
        raise SettingError(f"uv finds no release of {wanted}")

    def plan(self, pins: Sequence[str]) -> dict[str, str]:
        said = self._run(pins, "install", "--dry-run", *self._python, *pins).stderr
        return dict(re.findall(r"^ \+ ([\w.-]+)==(\S+)", said, re.M))

    def install(self, pins: Sequence[str], folder: Path) -> None:
        self._run(pins, "install", "--no-deps", "--target", str(folder), *self._python, *pins)


def chosen(name: str | None, root: Path, python: str) -> Installer:
    """Prefer the tool that the project uses, since neither reads the other's index settings."""
    found: dict[str, Installer] = {}
    pip = [sys.executable, "-P", "-m", "pip"] if find_spec("pip") else list(filter(None, [shutil.which("pip")]))
    if pip:
        other = ["--python", python] * (pip[0] != python)
        found["pip"] = Pip([*pip, *other, "--no-input", "--disable-pip-version-check"], root)
    if uv := shutil.which("uv") or shutil.which("uv", path=Path(sys.executable).parent):
        found["uv"] = Uv([uv], root, python)
    order = [name] if name else ["uv", "pip"] if _uses_uv(root, python) else ["pip", "uv"]
    for each in order:
        if each in found:
            return found[each]
    raise SettingError(f"other versions come through {' or '.join(order)}, which is not installed")


def _uses_uv(root: Path, python: str) -> bool:
    config = Path(python).parents[1] / "pyvenv.cfg"
    made_it = config.is_file() and b"\nuv = " in config.read_bytes()
    return made_it or any((root / name).is_file() for name in ("uv.lock", "uv.toml"))
