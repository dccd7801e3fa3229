"""The file of learned shapes: small, sorted and versioned."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mockfidelity.core.cache import write_atomically
from mockfidelity.core.outline import Outline, merged
from mockfidelity.core.settings import SettingError

DEFAULT_NAME = "mockfidelity-shapes.json"
FORMAT = 2
MAX_BYTES = 20_000_000
_NAMES = ("dependency", "version", "function", "member", "real")


class LearnedShape(NamedTuple):
    """What `real` gave in one production function. `member` is the name by which that function reached it.

    `test` is the id of the test that saw it, without parameters, which may be secrets.
    One that `is_of_endpoint` came from the recording that `test` names. Its `real` is a method and an address, and its
    `member` is the status.
    """

    function: str
    member: str
    real: str
    shape: Outline
    dependency: str = ""
    version: str = ""
    test: str = ""

    @property
    def is_of_endpoint(self) -> bool:
        return not self.function


def _touchpoint(learned: LearnedShape) -> tuple[str, ...]:
    return learned.dependency, learned.function, learned.member, learned.real, learned.version


def combined(learned_shapes: Iterable[LearnedShape]) -> tuple[LearnedShape, ...]:
    groups: dict[tuple[str, ...], list[LearnedShape]] = {}
    for learned in learned_shapes:
        groups.setdefault((*_touchpoint(learned), learned.test), []).append(learned)
    return tuple(
        groups[key][0]._replace(shape=merged(learned.shape for learned in groups[key]) or Outline(()))
        for key in sorted(groups)
    )


def _written(outline: Outline) -> Any:
    types = " | ".join(kind.removeprefix("builtins.") for kind in outline.types)
    keys = {name + "?" * (name in outline.optional): _written(inner) for name, inner in outline.keys}
    parts = {
        "keys": keys,
        "unnamed": " ".join(outline.unnamed),
        "items": outline.items and _written(outline.items),
        "others": outline.others and _written(outline.others),
    }
    given = {name: part for name, part in parts.items() if part}
    return {"type": types, **given} if given else types


def _parsed(written: Any) -> Outline:
    parts: dict[str, Any] = {"type": written} if isinstance(written, str) else written
    types = (kind.strip() for kind in parts["type"].split("|") if kind.strip())
    keys = parts.get("keys", {})
    return Outline(
        tuple(kind if "." in kind else f"builtins.{kind}" for kind in types),
        tuple((name.removesuffix("?"), _parsed(inner)) for name, inner in keys.items()),
        tuple(name[:-1] for name in keys if name.endswith("?")),
        _parsed(parts["items"]) if "items" in parts else None,
        _parsed(parts["others"]) if "others" in parts else None,
        tuple(parts.get("unnamed", "").split()),
    )


def read(path: Path) -> tuple[LearnedShape, ...]:
    """Return what a file holds, or nothing if there is none. Raises SettingError if it cannot be trusted."""
    if not path.exists():
        return ()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SettingError(f"{path.name} is over {MAX_BYTES:,} bytes")
        content = path.read_bytes()
        if b"\n<<<<<<< " in b"\n" + content:
            raise SettingError(
                f"{path.name} holds merge-conflict markers. Resolve them, or take one side and learn again"
            )
        document = json.loads(content)
        if document["format"] not in (1, FORMAT):
            raise SettingError(f"{path.name} has format {document['format']!r}, and this release reads {FORMAT}")
        return tuple(
            LearnedShape(shape=_parsed(entry["shape"]), test=str(test), **{name: str(entry[name]) for name in _NAMES})
            for entry in document["shapes"]
            for test in entry.get("tests", [""])
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise SettingError(f"{path.name} is not a file of learned shapes: {type(error).__name__}: {error}") from None


def endpoint_shape(method: str, address: str, status: int, shape: Outline, recording: str) -> LearnedShape:
    return LearnedShape("", str(status), f"{method} {address}", shape, test=recording)


def updated(stored: Iterable[LearnedShape], learned: Iterable[LearnedShape]) -> tuple[LearnedShape, ...]:
    """Replace what a test saw at a touchpoint with what it sees there now, and keep what other tests saw."""
    fresh = combined(learned)
    again = {(_touchpoint(each), each.test) for each in fresh}
    # Format 1 does not say which test saw a shape, so any test replaces it.
    again |= {(touchpoint, "") for touchpoint, _ in again}
    return combined([*(each for each in stored if (_touchpoint(each), each.test) not in again), *fresh])


def write(path: Path, learned_shapes: Iterable[LearnedShape]) -> None:
    tests: dict[LearnedShape, list[str]] = {}
    for learned in combined(learned_shapes):
        tests.setdefault(learned._replace(test=""), []).append(learned.test)
    entries = [
        {name: getattr(learned, name) for name in _NAMES} | {"tests": names, "shape": _written(learned.shape)}
        for learned, names in tests.items()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, json.dumps({"format": FORMAT, "shapes": entries}, indent=1).encode() + b"\n")
