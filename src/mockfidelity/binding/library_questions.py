"""What the imported library is asked before a finding stands. Source can mislead, and the library has the last word.

Each question is answered by the function of `analysis.library_answers` that has its name in lower case. An `owner` is
a module, a class or a function, as "module:qualified.name". The project's own code is never imported, so nothing is
asked about it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from mockfidelity.api.reals import Absent, ClassObject, Function, Instance, Member, ModuleObject, Real
from mockfidelity.api.scopes import Scope
from mockfidelity.inference.engine import Api


@dataclass(frozen=True)
class Question:
    owner: str


@dataclass(frozen=True)
class Lacks(Question):
    """Is there really no such member? Unless `exact`, the library's own subclasses count too."""

    name: str
    exact: bool
    has_read_getattr: bool


@dataclass(frozen=True)
class IsReadOnly(Question):
    name: str


@dataclass(frozen=True)
class HasNoDict(Question):
    """Do instances of the class refuse new attributes?"""


@dataclass(frozen=True)
class HasKind(Question):
    name: str
    kind: Literal["sync", "method", "value"]


@dataclass(frozen=True)
class Refuses(Question):
    """Does the function refuse these arguments? With `has_more`, they are only some of the call's.

    `is_listed` says that a stub lists every keyword which the function's `**kwargs` can take.
    """

    name: str
    keywords: tuple[str, ...]
    positional: int = 0
    is_bound: bool = False
    has_more: bool = True
    is_listed: bool = False


@dataclass(frozen=True)
class Rejects(Question):
    """Is the class `given` none of those `wanted`, not even a registered or a structural subtype?"""

    given: str
    wanted: tuple[str, ...]


@dataclass(frozen=True)
class IsCompiled(Question):
    """Is the function compiled, so that it takes for a parameter only the types that its stub names?"""

    name: str
    parameter: str


@dataclass(frozen=True)
class NeverReturns(Question):
    """Does the function's annotation exclude a plain value? That is given as its type's name and its items."""

    name: str
    value: tuple[object, ...]


def address(scope: Scope) -> str:
    return f"{scope.module.name}:{scope.qualname}"


def library_function(scope: Scope | None) -> tuple[str, str] | None:
    """Return the owner and the name of a function, unless it is the project's."""
    if scope is None or scope.parent is None or scope.module.is_project:
        return None
    return address(scope.parent), scope.name


def instance_of(real: Real) -> Instance | None:
    """Return an instance itself, or one of a class."""
    if isinstance(real, ClassObject):
        real = real.of
    return real if isinstance(real, Instance) else None


def owners(api: Api, holder: Real) -> list[str]:
    """Return where libraries define a real. For a class of the project's, that is its bases."""
    if isinstance(holder, ModuleObject):
        return [] if api.sources.is_project(holder.name) else [f"{holder.name}:"]
    if isinstance(holder, Function):
        return [] if holder.scope.module.is_project else [address(holder.scope)]
    instance = instance_of(holder)
    if instance is None:
        return []
    if not instance.cls.module.is_project:
        return [address(instance.cls.scope)]
    bases = [base for cls in instance.cls.mro if cls.module.is_project for base in cls.bases if base]
    return [address(cls.scope) for cls in bases if not cls.module.is_project and not cls.is_interface]


def about_absence(api: Api, found: object) -> list[Question]:
    """Return what to ask if the source lacks a member."""
    if not isinstance(found, Absent) or found.certain:
        return []
    instance = instance_of(found.holder)
    if instance and instance.cls.find(found.name):
        return []  # The member is there, and only raises.
    has_read_getattr = bool(instance and any("__getattr__" in cls.scope.index.names for cls in instance.cls.mro))
    exact = instance is None or instance.exact or instance.cls.module.is_project
    return [Lacks(owner, found.name, exact, has_read_getattr) for owner in owners(api, found.holder)]


def about_kind(found: object, kind: Literal["sync", "method", "value"]) -> list[Question]:
    """Return what to ask to be sure of a member's kind. An attribute that a method sets is not on the class."""
    if not isinstance(found, Member) or not found.node or not found.scope:
        return []
    if found.scope.module.is_project or found.scope.is_function:
        return []
    return [HasKind(address(found.scope), found.name, kind)]
