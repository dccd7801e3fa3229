"""The file of learned shapes: small, sorted, versioned, and only ever added to."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mockfidelity.core.cache import write_atomically
from mockfidelity.core.outline import Outline, merged
from mockfidelity.core.settings import SettingError

DEFAULT_NAME = "mockfidelity-shapes.json"
FORMAT = 1
MAX_BYTES = 20_000_000


class LearnedShape(NamedTuple):
    """What `real` gave in one production function. `member` is the name by which that function reached it."""

    function: str
    member: str
    real: str
    shape: Outline
    dependency: str = ""
    version: str = ""


def combined(learned_shapes: Iterable[LearnedShape]) -> tuple[LearnedShape, ...]:
    groups: dict[tuple[str, ...], list[LearnedShape]] = {}
    for learned in learned_shapes:
        key = (learned.dependency, learned.function, learned.member, learned.real, learned.version)
        groups.setdefault(key, []).append(learned)
    return tuple(
        groups[key][0]._replace(shape=merged(learned.shape for learned in groups[key]) or Outline(()))
        for key in sorted(groups)
    )


def _written(outline: Outline) -> Any:
    types = " | ".join(kind.removeprefix("builtins.") for kind in outline.types)
    keys = {name + "?" * (name in outline.optional): _written(inner) for name, inner in outline.keys}
    parts = {
        "keys": keys,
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
        *(_parsed(parts[name]) if name in parts else None for name in ("items", "others")),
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
        if document["format"] != FORMAT:
            raise SettingError(f"{path.name} has format {document['format']!r}, and this release reads {FORMAT}")
        names = ("function", "member", "real", "dependency", "version")
        return tuple(
            LearnedShape(shape=_parsed(e["shape"]), **{n: str(e[n]) for n in names}) for e in document["shapes"]
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise SettingError(f"{path.name} is not a file of learned shapes: {type(error).__name__}: {error}") from None


def add(path: Path, learned_shapes: Iterable[LearnedShape]) -> None:
    entries = [
        {name: getattr(learned, name) for name in ("dependency", "version", "function", "member", "real")}
        | {"shape": _written(learned.shape)}
        for learned in combined([*read(path), *learned_shapes])
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, json.dumps({"format": FORMAT, "shapes": entries}, indent=1).encode() + b"\n")
