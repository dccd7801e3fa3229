"""The hook through which adapters describe what source cannot show."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pluggy

from mockfidelity.api.reals import Arguments, Instance, Lookup, Real

if TYPE_CHECKING:
    from mockfidelity.inference.engine import Api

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


Question = MemberQuestion | NamesQuestion | ConstructorQuestion | ResultQuestion


@hookspec(firstresult=True)
def mockfidelity_adapt(question: Question, api: Api) -> Any:
    """Answer a question about a real, or return None to leave it to other adapters and to the source."""
