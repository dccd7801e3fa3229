"""What `stands_for` has declared. It is kept apart from the doubles, which must stay unmarked."""

from __future__ import annotations

from functools import partial
from weakref import ref

from mockfidelity.observe import id_of

DECLARED: dict[int, tuple[str, object]] = {}


def declare(double: object, real: str) -> None:
    try:
        DECLARED[id_of(double)] = (real, ref(double, partial(DECLARED.pop, id_of(double))))
    except TypeError:
        raise TypeError(f"stands_for({real!r}) goes on a class or a function, not a {type(double).__name__}") from None
