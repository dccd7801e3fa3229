"""Ask pip or uv for wheels. They run in the project's root, so that the user's own index settings hold.

Those settings may also name files to write and how much to print, so each answer goes to a file that we name.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from mockfidelity.core.settings import SettingError
from mockfidelity.features.upgrade.origins import Origins, PackageIndex

_SECONDS = 1800
_SHOWN_LINES = 12
# Building a source distribution would run its code.
_WHEELS_ONLY = ("--only-binary", ":all:")
# These would colour an answer, add requirements to ours, or unpack them elsewhere.
_DROPPED = ("FORCE_COLOR", "PIP_REQUIREMENT", "PIP_EDITABLE", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_USER")
# A variable overrides pip's configuration files too, where a flag would only add to them.
_PLAIN = {"NO_COLOR": "1", "PIP_QUIET": "0", "PIP_VERBOSE": "0", "PIP_JSON": "0", "PIP_DRY_RUN": "0"}


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="mockfidelity-") as folder:
        yield Path(folder)


def _flags(options: Sequence[tuple[str, str]]) -> list[str]:
    """Both installers take one default index, and uv refuses a second."""
    single = {flag: value for flag, value in reversed(options) if flag in ("--index-url", "--no-index")}
    kept = [*single.items(), *(option for option in options if option[0] not in single)]
    return [f"{flag}={value}" if value else flag for flag, value in kept]


def _names(pins: Sequence[str]) -> list[str]:
    return [canonicalize_name(Requirement(pin).name) for pin in pins]


class Installer(ABC):
    """Every method raises SettingError, with the installer's own words, where a version cannot be had."""

    name: str

    def __init__(self, command: Sequence[str], root: Path, origins: Origins) -> None:
        self._command, self._root, self.origins = command, root, origins

    @abstractmethod
    def pick(self, wanted: Requirement, lowest: bool, installed: str | None) -> str:
        """Return the newest or the lowest version that fits, whatever is installed."""

    @abstractmethod
    def plan(self, pins: Sequence[str]) -> dict[str, str]:
        """Return the versions that installing these would add to the environment, or replace in it."""

    @abstractmethod
    def install(self, pins: Sequence[str], folder: Path) -> None:
        """Unpack exactly these into a folder."""

    def _run(
        self, wanted: Sequence[str], *arguments: str, variables: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        inherited = {name: value for name, value in os.environ.items() if name not in _DROPPED}
        failure = f"{self.name} could not get {', '.join(wanted)} as {'a wheel' if len(wanted) == 1 else 'wheels'}"
        try:
            done = subprocess.run(
                [*self._command, *arguments],
                cwd=self._root,
                env={**inherited, **_PLAIN, **(variables or {})},
                stdin=subprocess.DEVNULL,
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

    @property
    def _options(self) -> list[tuple[str, str]]:
        return [*self.origins.options, *self.origins.uv_indexes]

    def _require_no_own_index(self, names: Sequence[str]) -> None:
        for name in (name for name in names if name in self.origins.indexes):
            raise SettingError(
                f"the project takes {name} from an index of its own, and pip cannot tie a package to one index."
                " Install uv, and pass --installer uv"
            )

    @cached_property
    def _extra_indexes(self) -> list[str]:
        said = self._run(["its settings"], "config", "list").stdout
        configured = re.findall(r"^(?:global|install|:env:)\.extra-index-url='(.*)'$", said, re.M)
        named = [url for flag, url in self._options if flag == "--extra-index-url"]
        return [*dict.fromkeys([*named, *" ".join(configured).replace("\\n", " ").split()])]

    def _offered(self, wanted: Requirement, only: str = "") -> list[str]:
        """Return the releases on every index, or on `only` one."""
        options = [option for option in self._options if not (only and option[0].endswith("index-url"))]
        flags = [*_flags(options), *_WHEELS_ONLY, *["--pre"] * bool(wanted.specifier.prereleases)]
        variables = {"PIP_INDEX_URL": only, "PIP_EXTRA_INDEX_URL": only} if only else {}
        said = self._run([str(wanted)], "index", "versions", wanted.name, *flags, variables=variables).stdout
        return re.findall(r"[^,\s]+", "".join(re.findall(r"^Available versions:(.*)", said, re.M)))

    def _offered_first(self, wanted: Requirement, installed: str | None) -> list[str]:
        """Stop at the first index that has the package, as uv does. pip would let a namesake outbid it."""
        for url in self._extra_indexes:
            with suppress(SettingError):
                return self._offered(wanted, url)
        offered = self._offered(wanted)
        # To pip, an index that is down looks like one that lacks the package.
        if self._extra_indexes and installed and Version(installed).base_version not in offered:
            raise SettingError(
                f"no index that pip can reach has the installed {wanted.name} {installed}, so what it finds may be"
                " another package of that name. Name an exact version in --with"
            )
        return offered

    def pick(self, wanted: Requirement, lowest: bool, installed: str | None) -> str:
        self._require_no_own_index(_names([str(wanted)]))
        offered = self._offered_first(wanted, installed)
        fitting = sorted(map(str, wanted.specifier.filter(offered)), key=Version, reverse=not lowest)
        if not fitting:
            raise SettingError(f"pip finds no wheel for {wanted}. It finds {', '.join(offered[:10]) or 'none'}")
        try:
            self._planned([f"{wanted.name}=={fitting[0]}"], "--no-deps")
        except SettingError as error:
            # An older `pip index` lists source releases too, whatever it is told. The refusal lists the wheels.
            wheels = "".join(re.findall(r"\(from versions: (.*)\)", str(error))).split(", ")
            return next((version for version in fitting if version in wheels), fitting[0])
        return fitting[0]

    def _install(self, pins: Sequence[str], *arguments: str) -> None:
        self._require_no_own_index(_names(pins))
        self._run(pins, "install", *arguments, *_flags(self._options), *_WHEELS_ONLY, *pins)

    def plan(self, pins: Sequence[str]) -> dict[str, str]:
        return self._planned(pins)

    def _planned(self, pins: Sequence[str], *arguments: str) -> dict[str, str]:
        with _scratch() as folder:
            self._install(pins, *arguments, "--dry-run", "--report", str(folder / "plan.json"))
            planned = [item["metadata"] for item in json.loads((folder / "plan.json").read_bytes())["install"]]
        return {canonicalize_name(each["name"]): each["version"] for each in planned}

    def install(self, pins: Sequence[str], folder: Path) -> None:
        places = ("--target", str(folder), "--root", folder.anchor, "--report", str(folder.with_name("report.json")))
        self._install(pins, "--no-deps", "--no-compile", "--no-user", *places)


class Uv(Installer):
    name = "uv"

    def __init__(self, command: Sequence[str], root: Path, origins: Origins, python: str) -> None:
        super().__init__([*command, "--color", "never", "pip"], root, origins)
        self._shared = ("--python", python, *_flags(origins.options), *_WHEELS_ONLY)

    def _project(self, pins: Sequence[str], folder: Path) -> str:
        """Write the requirements as a project, the only input in which uv ties a package to an index."""
        tied = {name: self.origins.indexes[name] for name in _names(pins) if name in self.origins.indexes}
        labels: dict[PackageIndex, str] = {}
        for index in tied.values():
            # uv finds an index's credentials by its name.
            labels.setdefault(index, re.sub(r"[^\w.-]", "-", index.name) or f"index-{len(labels)}")
        lines = ["[project]", 'name = "mockfidelity-check"', 'version = "0"', f"dependencies = {_toml([*pins])}"]
        lines += ["[tool.uv.sources]", *(f"{name} = {{ index = {_toml(labels[i])} }}" for name, i in tied.items())]
        for index, label in labels.items():
            lines += ["[[tool.uv.index]]", f"name = {_toml(label)}", f"url = {_toml(index.url)}", "explicit = true"]
            lines += ['format = "flat"'] * index.is_flat
        (folder / "pyproject.toml").write_text("\n".join(lines), encoding="utf-8")
        return str(folder / "pyproject.toml")

    def pick(self, wanted: Requirement, lowest: bool, installed: str | None) -> str:
        with _scratch() as folder:
            pins, answer = [str(wanted)], folder / "picked.txt"
            flags = ("--no-deps", "--resolution", "lowest" if lowest else "highest", "--output-file", str(answer))
            self._run(pins, "compile", self._project(pins, folder), *flags, *self._shared)
            if found := re.search(r"^[\w.-]+(?:\[.*\])?==([^\s;]+)", answer.read_text(encoding="utf-8"), re.M):
                return found[1]
        raise SettingError(f"uv finds no release of {wanted}")

    def _install(self, pins: Sequence[str], *arguments: str) -> str:
        with _scratch() as folder:
            return self._run(pins, "install", "-r", self._project(pins, folder), *arguments, *self._shared).stderr

    def plan(self, pins: Sequence[str]) -> dict[str, str]:
        planned = dict(re.findall(r"^ \+ ([\w.-]+)==(\S+)", self._install(pins, "--dry-run"), re.M))
        # Only a direct requirement is tied to its index, so one that came in behind another is made direct.
        untied = (planned.keys() & self.origins.indexes.keys()) - set(_names(pins))
        return self.plan([*pins, *sorted(untied)]) if untied else planned

    def install(self, pins: Sequence[str], folder: Path) -> None:
        self._install(pins, "--no-deps", "--target", str(folder))


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def chosen(name: str | None, root: Path, python: str, origins: Origins) -> Installer:
    """Prefer the tool that the project uses, since neither reads the other's index settings."""
    found: dict[str, Installer] = {}
    pip = [sys.executable, "-P", "-m", "pip"] if find_spec("pip") else list(filter(None, [shutil.which("pip")]))
    if pip:
        other = ["--python", python] * (pip[0] != python)
        found["pip"] = Pip([*pip, *other, "--no-input", "--disable-pip-version-check"], root, origins)
    if uv := shutil.which("uv") or shutil.which("uv", path=Path(sys.executable).parent):
        found["uv"] = Uv([uv], root, origins, python)
    order = [name] if name else ["uv", "pip"] if origins.indexes or _uses_uv(root, python) else ["pip", "uv"]
    for each in order:
        if each in found:
            return found[each]
    raise SettingError(f"other versions come through {' or '.join(order)}, which is not installed")


def _uses_uv(root: Path, python: str) -> bool:
    config = Path(python).parents[1] / "pyvenv.cfg"
    made_it = config.is_file() and b"\nuv = " in config.read_bytes()
    return made_it or any((root / name).is_file() for name in ("uv.lock", "uv.toml"))
