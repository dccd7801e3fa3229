"""The hook through which adapters describe what source cannot show."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pluggy

from mockfidelity.api.reals import Arguments, Function, Instance, Lookup, Real
from mockfidelity.inference.engine import Api
from mockfidelity.inference.views import Expression

hookspec = pluggy.HookspecMarker("mockfidelity")
hookimpl = pluggy.HookimplMarker("mockfidelity")


@dataclass(frozen=True)
class MemberQuestion:
    """What is `holder.name`? Answer with a Member, an Absent or an Unknown."""

    holder: Real
    name: str
    default: Callable[[], Lookup]


@dataclass(frozen=True)
class NamesQuestion:
    """Which members does `holder` have? Answer with a list of names."""

    holder: Real
    default: Callable[[], list[str]]


@dataclass(frozen=True)
class ConstructorQuestion:
    """What does making `instance` accept? Answer with a Signature or an Unknown."""

    instance: Instance


@dataclass(frozen=True)
class ResultQuestion:
    """What does this call return? `path` is where the callee is defined. Answer with a Real."""

    path: str
    callee: Real
    arguments: Arguments
    default: Callable[[], Real]


@dataclass(frozen=True)
class CallQuestion:
    """What does `callee` accept in this very call? Answer with a Signature or an Unknown."""

    path: str
    callee: Real
    arguments: Arguments


@dataclass(frozen=True)
class RaisesQuestion:
    """Why does this call never raise this exception? Answer with a clause, or with None if it may.

    `exception` is the class that production's handler names, if that can be followed, and `name` its last name there.
    """

    path: str
    callee: Real
    arguments: Arguments
    exception: Instance | None
    name: str


@dataclass(frozen=True)
class ParameterQuestion:
    """What does a framework give one of the project's functions for a parameter? Answer with a Real."""

    function: Function
    name: str
    default: Callable[[], Real]


@dataclass(frozen=True)
class DecoratorQuestion:
    """What does `decorator` make of `function`? Answer with a Real."""

    decorator: Expression
    function: Function


@dataclass(frozen=True)
class ConversionQuestion:
    """Which plain value do libraries often take in place of `instance`? Answer with a Real."""

    instance: Instance


@dataclass(frozen=True)
class ParsingQuestion:
    """Which keys does this call read from the decoded JSON that it is given? Answer with a Record, or a list of one.

    `result` is what the call gives, such as the model that it builds.
    """

    path: str
    callee: Real
    result: Real


@dataclass(frozen=True)
class UsageQuestion:
    """Which object that no source declares has these `members`, all or all but one? Answer with a Real.

    It is asked about a value that production uses so, and whose origin cannot be followed. The answer is a guess.
    """

    members: frozenset[str]


@dataclass(frozen=True)
class GeneratedClass:
    """A class that no dotted name leads to, because `package` makes it at run time.

    `name` is how to ask for it, and `rest` holds the names of members that were typed after that.
    """

    name: str
    instance: Real
    package: str
    rest: tuple[str, ...] = ()


@dataclass(frozen=True)
class CommandLineQuestion:
    """What does `text` name, as typed after `api` or `generate`? Answer with a GeneratedClass or an Unknown."""

    text: str


@dataclass(frozen=True)
class Remedy:
    """What to change in production, and in the double if that is not plain. `names` are what the real offers."""

    production: str
    names: tuple[str, ...] = ()
    double: str = ""


@dataclass(frozen=True)
class RemedyQuestion:
    """How is this finding mended? Answer with a Remedy.

    `path` is what the finding is about, as its message spells it. `real` is what production used, and `name` the
    member, argument or exception at fault, if there is one.
    """

    rule: str
    path: str
    real: Real
    name: str


Question = (
    MemberQuestion
    | NamesQuestion
    | ConstructorQuestion
    | ResultQuestion
    | CallQuestion
    | RaisesQuestion
    | ParameterQuestion
    | DecoratorQuestion
    | ConversionQuestion
    | ParsingQuestion
    | UsageQuestion
    | CommandLineQuestion
    | RemedyQuestion
)


@hookspec(firstresult=True)
def mockfidelity_adapt(question: Question, api: Api) -> Any:
    """Answer a question about a real, or return None to leave it to other adapters and to the source."""
