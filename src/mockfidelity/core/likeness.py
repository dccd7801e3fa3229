"""Which of a real's names a wrong one may have meant. Where none is close, there is no answer."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from enum import IntEnum

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_ENDING = re.compile(r"(?<=\w{3})(?:(?<=(\w))\1?ing|(?<![su])s)$")
# These say what kind of thing a name is, and nothing of its job.
_FILLERS = frozenset({"is", "get", "has", "error", "exception"})
_SYNONYMS = {
    word: group[0]
    for group in (
        ("close", "disconnect"),
        ("delete", "remove"),
        ("status", "state"),
        ("size", "length"),
        ("message", "msg"),
        ("recipient", "to"),
        ("url", "uri"),
    )
    for word in group
}
_NEGATIONS = ("un", "dis", "de", "non", "not", "no")
_TYPO = 0.86
_FAMILY = 4
_STEM, _SHORTEST_WORD = 5, 3


class Likeness(IntEnum):
    NONE = 0
    OVERLAPPING = 1  # max_upload_mb, upload_limit_mb
    CONTAINED = 2  # reason, reason_phrase
    SYNONYMOUS = 3  # disconnect, close
    REWORDED = 4  # saved_bytes, bytes_saved
    RESPELT = 5  # copy_tree, copytree

    @property
    def is_sure(self) -> bool:
        return self >= Likeness.REWORDED


def _words(name: str) -> set[str]:
    found = {_ENDING.sub("", word.lower()) for word in _WORD.findall(name)}
    return found - _FILLERS or found


def likeness(name: str, other: str) -> Likeness:
    one, two = (each.lower().replace("_", "") for each in (name, other))
    if one == two:
        return Likeness.RESPELT
    if any(one == prefix + two or two == prefix + one for prefix in _NEGATIONS):
        return Likeness.NONE
    ours, theirs = _words(name), _words(other)
    if ours == theirs:
        return Likeness.REWORDED if ours else Likeness.NONE
    # Only the part that differs can be the typo: `get_bucket_acl` is no misspelling of `put_bucket_acl`.
    left, right = ("".join(sorted(each)) for each in (ours - theirs, theirs - ours))
    is_swap = len(left) > 3 and left[0] == right[:1] and sorted(left) == sorted(right)
    # `is_connected` asks, and `connect` acts.
    is_participle = f"{left}ed" == right or f"{right}ed" == left
    if is_swap or (SequenceMatcher(None, left, right).ratio() >= _TYPO and not is_participle):
        return Likeness.REWORDED
    ours, theirs = ({_SYNONYMS.get(word, word) for word in each} for each in (ours, theirs))
    if ours == theirs:
        return Likeness.SYNONYMOUS
    shared, different = ours & theirs, ours ^ theirs
    if shared and len(different) == 1:
        return Likeness.CONTAINED
    return Likeness.OVERLAPPING if len(shared) >= max(len(different), 2) else Likeness.NONE


def alike(name: str, names: Iterable[str]) -> tuple[Likeness, list[str]]:
    """Return the best likeness among the names, and those that have it."""
    offered = (each for each in dict.fromkeys(names) if each != name and (each[:1] != "_" or name[:1] == "_"))
    scores = {each: likeness(name, each) for each in offered}
    best = max(scores.values(), default=Likeness.NONE)
    return best, [each for each, score in scores.items() if best and score is best]


def is_one_of_a_family(name: str, names: Iterable[str]) -> bool:
    """Tell whether a class's name only ends like those of many others, each of which is for something else.

    Beside `PngReader`, `GifReader` and more, a `WebpReader` that is gone has no stand-in.
    """
    *qualifiers, kind = _WORD.findall(name) or [""]
    family = [other for other in names if other.endswith(kind) and other != kind]
    is_shared = any(word in other for word in qualifiers for other in family)
    return name[:1].isupper() and bool(qualifiers) and len(family) >= _FAMILY and not is_shared


def _stems(text: str) -> set[str]:
    """`expires` and `expiration` have the same. Short words, such as `in`, say too little."""
    return {word[:_STEM] for word in _words(text) if len(word) >= _SHORTEST_WORD}


def ranked(name: str, described: Mapping[str, str]) -> list[str]:
    """Return the names that share a stem with a wrong one, or whose description has its words, the best first."""
    wanted = _stems(name)
    scores = {
        other: 2 * len(wanted & _stems(other)) + (bool(wanted) and wanted <= _stems(description))
        for other, description in described.items()
        if other != name and not any(other == prefix + name or name == prefix + other for prefix in _NEGATIONS)
    }
    return sorted((other for other in scores if scores[other]), key=lambda other: (-scores[other], len(other)))
