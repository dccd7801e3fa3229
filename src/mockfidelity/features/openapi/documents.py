"""Read a document's files, follow its references, and find the line of any part of it. Nothing is ever fetched."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from importlib import import_module
from operator import getitem
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from mockfidelity.core.inputs import Inputs
from mockfidelity.core.settings import SettingError
from mockfidelity.features.openapi.redaction import has_word

MAX_BYTES = 50_000_000
_MAX_REFERENCES = 32
_SPACE = re.compile(r"[\s,:]*")
_PLAIN_SCALARS = {"true": True, "false": False}


def require_yaml(path: Path) -> Any:
    try:
        return import_module("yaml")
    except ImportError:
        raise SettingError(f"{path.name} is YAML, which needs PyYAML: install pytest-mockfidelity[openapi]") from None


def read_text(path: Path, inputs: Inputs) -> str:
    """Raises SettingError, naming the file and the cause."""
    try:
        if not path.is_file():
            raise SettingError(f"there is no file {path}")
        if path.stat().st_size > MAX_BYTES:
            raise SettingError(f"{path.name} is over {MAX_BYTES:,} bytes")
        content = inputs.read(str(path))
        return content.decode(json.detect_encoding(content))
    except (OSError, UnicodeError) as error:
        raise SettingError(f"{path.name} cannot be read: {getattr(error, 'strerror', 'it is not UTF-8')}") from None


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() not in (".yaml", ".yml") and text[:1000].lstrip().startswith(("{", "["))


class ApiDocument:
    """One file. `is_whole` turns false once a file that it refers to could not be read."""

    def __init__(self, path: Path, inputs: Inputs, siblings: dict[Path, ApiDocument | None] | None = None) -> None:
        self.path, self._inputs = path, inputs
        self._siblings = {} if siblings is None else siblings
        self._text = read_text(path, inputs)
        self._lines: dict[int, int] | None = None
        try:
            self.root = Node(self, (), json.loads(self._text) if is_json(path, self._text) else self._yaml())
        except (ValueError, RecursionError) as error:
            raise SettingError(f"{path.name} is damaged: {error}") from None
        self._siblings[path] = self

    @property
    def is_whole(self) -> bool:
        return None not in self._siblings.values()

    @cached_property
    def is_json_schema(self) -> bool:
        """Tell whether schemas mean what JSON Schema says, as they do from OpenAPI 3.1 on. The first file decides."""
        first = next(filter(None, self._siblings.values()))
        return first.root["openapi"].value is not None and not str(first.root["openapi"].value).startswith("3.0")

    def _yaml(self) -> object:
        """Build from events. That is several times quicker than `load`, and keeps keys such as 200 and `on` as text."""
        yaml = require_yaml(self.path)
        lines = self._lines = {}
        top: list[Any] = []
        stack: list[Any] = [top]
        anchors: dict[str, Any] = {}
        key, key_line = None, 0
        try:
            for event in iter(getattr(yaml, "CBaseLoader", yaml.BaseLoader)(self._text).get_event, None):
                kind, holder = type(event), stack[-1]
                if kind is yaml.ScalarEvent:
                    if key is None and type(holder) is dict:
                        key, key_line = event.value, event.start_mark.line
                        continue
                    value = event.value if event.style else _PLAIN_SCALARS.get(event.value.lower(), event.value)
                elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                    value = {} if kind is yaml.MappingStartEvent else []
                    lines[id(value)] = 1 + (event.start_mark.line if key is None else key_line)
                    stack.append(value)
                elif kind is yaml.AliasEvent:
                    value = anchors.get(event.anchor)
                else:
                    if kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                        _merge(stack.pop())
                    continue
                if event.anchor:
                    anchors[event.anchor] = value
                if type(holder) is dict:
                    holder[key], key = value, None
                else:
                    holder.append(value)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            raise ValueError(f"{error.problem}: line {mark.line + 1}" if mark else "it is not YAML") from None
        return top[0] if top else None

    def has_word(self, word: str) -> bool:
        """Tell whether this file, or one that has been read through it, has a word, in any letter case."""
        return any(has_word(each._lower_case, word.lower()) for each in self._siblings.values() if each)

    @cached_property
    def _lower_case(self) -> str:
        return self._text.lower()

    def line(self, steps: tuple[str | int, ...]) -> int:
        if self._lines is not None:
            return self._lines.get(id(reduce(getitem, steps, self.root.value)), 1)
        at, skip = self._after(0), json.JSONDecoder().raw_decode
        for step in steps:
            at, index = self._after(at + 1), 0
            while True:
                name: str | int = index
                if isinstance(step, str):
                    name, end = skip(self._text, at)
                    at = self._after(end)
                if name == step:
                    break
                at, index = self._after(skip(self._text, at)[1]), index + 1
        return self._text.count("\n", 0, at) + 1

    def _after(self, at: int) -> int:
        gap = _SPACE.match(self._text, at)
        return gap.end() if gap else at

    def referred(self, reference: str) -> Node | None:
        file, _, pointer = reference.partition("#")
        document = self._sibling(file) if file else self
        if document is None or pointer[:1] not in ("", "/"):
            return None
        node = document.root
        for step in unquote(pointer).split("/")[1:]:
            is_index = isinstance(node.value, list) and step.isdecimal()
            node = node[int(step) if is_index else step.replace("~1", "/").replace("~0", "~")]
        return None if node.value is None else node

    def _sibling(self, name: str) -> ApiDocument | None:
        if name.startswith("//") or urlsplit(name.replace("[", "")).scheme:
            return None
        path = (self.path.parent / unquote(name)).resolve()
        if path not in self._siblings:
            try:
                ApiDocument(path, self._inputs, self._siblings)
            except SettingError:
                self._siblings[path] = None
        return self._siblings[path]


def _merge(ended: Any) -> None:
    """Apply YAML's `<<`."""
    merged = ended.pop("<<", ()) if type(ended) is dict else ()
    for other in merged if isinstance(merged, list | tuple) else [merged]:
        if isinstance(other, dict):
            ended.update({key: value for key, value in other.items() if key not in ended})


@dataclass(frozen=True, eq=False)
class Node:
    """A part of a document. Asking for what is not there gives a node whose `value` is None, so flaws do no harm."""

    document: ApiDocument
    steps: tuple[str | int, ...]
    value: Any

    def __getitem__(self, step: str | int) -> Node:
        value = self.value
        is_there = step in value if isinstance(value, dict) else isinstance(value, list) and step in range(len(value))
        return Node(self.document, (*self.steps, step), value[step] if is_there else None)

    def __iter__(self) -> Iterator[Node]:
        return (self[index] for index in range(len(self.value) if isinstance(self.value, list) else 0))

    def items(self) -> list[tuple[str, Node]]:
        return [(key, self[key]) for key in self.value if isinstance(key, str)] if isinstance(self.value, dict) else []

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    def resolved(self) -> Node:
        """Follow `$ref`. A reference that leads nowhere stays in the result."""
        node = self
        for _ in range(_MAX_REFERENCES):
            target = node.document.referred(node["$ref"].text) if node["$ref"].text else None
            if target is None:
                break
            node = target
        return node
