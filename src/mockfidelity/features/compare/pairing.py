"""Recognise the same finding or use in two reports, though its code has moved."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

T = TypeVar("T")


def paired(old: Sequence[T], new: Sequence[T], *keys: Callable[[T], Hashable]) -> list[tuple[T | None, T | None]]:
    """Match each item to at most one other, by the first key that finds it one. Those left over pair with None."""
    left, right = dict(enumerate(old)), dict(enumerate(new))
    partners: dict[int, T] = {}
    for key in keys:
        waiting: dict[Hashable, list[int]] = {}
        for index, item in left.items():
            waiting.setdefault(key(item), []).append(index)
        for index, item in list(right.items()):
            if candidates := waiting.get(key(item)):
                partners[index] = left.pop(candidates.pop(0))
                del right[index]
    return [*((partners.get(index), item) for index, item in enumerate(new)), *((item, None) for item in left.values())]
