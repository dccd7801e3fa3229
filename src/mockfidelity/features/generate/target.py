"""Find the real that a name on the command line refers to."""

from __future__ import annotations

import re
import sys
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from mockfidelity.adapters import loading
from mockfidelity.analysis.client import current_environment
from mockfidelity.api.reals import Absent, ClassObject, Instance, Member, ModuleObject, Real, Unknown, arms, solid
from mockfidelity.api.sources import Sources
from mockfidelity.core.findings import STDLIB, Dependency
from mockfidelity.core.layout import Files, Layout
from mockfidelity.core.settings import SettingError
from mockfidelity.inference import members, naming
from mockfidelity.inference.engine import Api, Library
from mockfidelity.inference.questions import CommandLineQuestion, GeneratedClass
from mockfidelity.inference.reader import Reader
from mockfidelity.rules.wording import nearest

_MAX_NAME = 300


@dataclass(frozen=True)
class NamedReal:
    """`real` is an instance where the name is a class's, and `member` says where the name was found."""

    name: str
    real: Real
    dependency: Dependency
    member: Member | None = None
    is_class: bool = False
    is_generated: bool = False

    @property
    def version(self) -> str:
        if self.dependency.name == STDLIB:
            return f"Python {'.'.join(self.dependency.version.split('.')[:2])}"
        return str(self.dependency)


def open_api(adapters: Sequence[str] = ()) -> Api:
    """Read the reals of this Python, and of the project in the current folder."""
    sys.setrecursionlimit(20_000)
    # Parsing a library repeats its syntax warnings.
    warnings.simplefilter("ignore")
    root, environment = Path.cwd().as_posix(), current_environment()
    path = tuple(dict.fromkeys([root, f"{root}/src", *environment.path]))
    sources = Sources(Files(Layout(root)), environment._replace(path=path))
    api = Reader(Library(sources, loading.load(adapters, sources)))
    if sources.inputs.gaps:
        raise SettingError(min(sources.inputs.gaps).text)
    return api


def find(api: Api, typed: str) -> NamedReal:
    """Raises SettingError, with the nearest name, if there is no such real."""
    typed = typed.strip()
    if len(typed) > _MAX_NAME:
        raise SettingError(f"a name may have up to {_MAX_NAME} characters, and this has {len(typed):,}")
    made: GeneratedClass | Unknown | None = api.ask(CommandLineQuestion(typed))
    if isinstance(made, Unknown):
        raise SettingError(made.reason)
    parts = list(made.rest) if made else re.split("[.:]", typed.removesuffix("()"))
    if not all(part.isidentifier() for part in parts):
        raise SettingError(f"{typed!r} is neither a dotted name, such as httpx.Response, nor a client, as in boto3:s3")
    if made:
        dependency = api.sources.dependency(made.package)
        target = NamedReal(made.name, made.instance, dependency, is_class=True, is_generated=True)
    else:
        target = _top(api, parts.pop(0))
    for part in parts:
        target = _inside(api, target, part)
    return target


def _unknown(problem: str, name: str, names: Iterable[str], prefix: str = "") -> NoReturn:
    # Of equally near names, the one that starts alike is the likelier.
    names = sorted(names, key=lambda other: (other[:1] != name[:1], other))
    close = [other for other in names if other.lower() == name.lower()] or nearest(name, names)
    raise SettingError(problem + "".join(f". The nearest is {prefix}{other}" for other in close[:1]))


def _top(api: Api, name: str) -> NamedReal:
    sources = api.sources
    if not sources.exists(name):
        installed = (each for folder in sources.environment.path for each in _modules(sources, folder))
        _unknown(f"no module {name!r} is installed", name, {*installed, *sys.stdlib_module_names})
    return NamedReal(name, ModuleObject(name), sources.dependency(name))


def _modules(sources: Sources, folder: str) -> list[str]:
    stems = (entry.removesuffix(".py") for entry in sources.listing(folder))
    return [stem for stem in stems if stem.isidentifier() and not members.is_special(stem)]


def _inside(api: Api, outer: NamedReal, name: str) -> NamedReal:
    holders, path = solid(outer.real), f"{outer.name}.{name}"
    is_in_module = isinstance(outer.real, ModuleObject)
    if is_in_module and api.sources.exists(path):
        return NamedReal(path, ModuleObject(path), api.sources.dependency(path))
    if not holders:
        reasons = (arm.reason for arm in arms(outer.real) if isinstance(arm, Unknown))
        raise SettingError(f"{outer.name} cannot be read: {next(reasons, 'it is only ever None')}")
    answers = [api.member(holder, name) for holder in holders]
    found = next((answer for answer in answers if isinstance(answer, Member)), answers[0])
    if not isinstance(found, Member):
        folders = api.sources.locate(outer.name)[1] if is_in_module else ()
        names = [*members.listed(api, holders[0]), *(m for folder in folders for m in _modules(api.sources, folder))]
        problem = f"has no {name!r}" if isinstance(found, Absent) else f"shows no {name!r} ({found.reason})"
        _unknown(f"{outer.name} {problem}", name, names, f"{outer.name}.")
    real = found.value()
    own = naming.dependency(api, real) if is_in_module and isinstance(real, ModuleObject | ClassObject) else None
    if isinstance(real, ClassObject) and isinstance(real.of, Instance):
        return NamedReal(path, real.of, own or outer.dependency, found, is_class=True)
    return NamedReal(path, real, own or outer.dependency, found)
