"""The parts of a hint, and the phrases that hints share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from mockfidelity.api.reals import Member, MemberKind, Real
from mockfidelity.core.likeness import alike, ranked
from mockfidelity.inference.engine import Api

MAX_GUESSES = 3
# So few names can be shown whole, and a whole list misleads nobody.
MAX_LISTED = 6


class Mend(NamedTuple):
    """What to change in production, and in the double. `names` are what the real offers for the job."""

    production: str
    double: str = ""
    names: tuple[str, ...] = ()


def either(words: Iterable[str], last: str = "or") -> str:
    *most, final = words
    return f"{', '.join(most)} {last} {final}" if most else final


def member_of(api: Api, holder: Real, name: str) -> Member | None:
    """Return a member that the real surely has. A `__getattr__` would answer to any name."""
    found = api.member(holder, name)
    return found if isinstance(found, Member) and found.kind is not MemberKind.DYNAMIC else None


def renaming(name: str, names: Iterable[str], spelt: Callable[[str], str] = str) -> Mend | None:
    """Offer the names that are like a wrong one, and say so where they are only a guess."""
    likeness, close = alike(name, names)
    if not 0 < len(close) <= MAX_GUESSES:
        return None
    return Mend(
        f"use {either(map(spelt, close))}" + ", if that is what was meant" * (not likeness.is_sure), "", (*close,)
    )


def guessing(name: str, described: Mapping[str, str], spelt: Callable[[str], str] = str) -> Mend | None:
    """Offer the likeliest of some candidates that all fit by type, each of which comes with its documentation."""
    best = ranked(name, described)[:MAX_GUESSES]
    return Mend(f"use {either(map(spelt, best))}, if that is what was meant", "", (*best,)) if best else None


def not_known(wrong: str, where: str = "") -> Mend:
    """Dropping what is wrong would turn the run green, and leave undone whatever it was for."""
    look = f" (`mockfidelity api {where}` lists what there is)" if where else ""
    return Mend(f"we do not know what the real has for {wrong}{look}: find that, and do not just drop it")
