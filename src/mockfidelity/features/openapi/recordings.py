"""Learn the shapes of replies from VCR cassettes and HAR files, and hold reads against those shapes."""

from __future__ import annotations

import json
import zlib
from base64 import b64decode
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mockfidelity.core.certainty import Certainty
from mockfidelity.core.inputs import Inputs
from mockfidelity.core.learned_shapes import LearnedShape, endpoint_shape
from mockfidelity.core.outline import checksum, merged, redacted
from mockfidelity.core.service_answers import Problem
from mockfidelity.core.settings import SettingError
from mockfidelity.core.sightings import ITEMS, Origin, ReplyRead
from mockfidelity.features.openapi import documents
from mockfidelity.features.openapi.discrepancies import Objection
from mockfidelity.features.openapi.redaction import masked_address
from mockfidelity.observe.http_requests import address_of
from mockfidelity.observe.learner import outline

_GZIP_OR_ZLIB = 47


def learned_from(path: Path, name: str, public: Container[str]) -> list[LearnedShape]:
    """Return the shape of each JSON reply in a recording. Raises SettingError, which never quotes the file."""
    text, shapes = documents.read_text(path, Inputs()), []
    yaml = None if documents.is_json(path, text) else documents.require_yaml(path)
    damage = (ValueError, KeyError, TypeError, AttributeError, RecursionError, yaml.YAMLError if yaml else ValueError)
    try:
        content = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) if yaml else json.loads(text)
        for method, url, status, body in _of_har(content) if "log" in content else _of_cassette(content):
            address, reply = masked_address(address_of(url)[0], public), _decoded(body)
            if address and isinstance(reply, dict | list):
                shape = redacted(outline(reply, public), public)
                shapes.append(endpoint_shape(method.upper(), address, int(status), shape, name))
    except damage:
        raise SettingError(f"{path.name} is no VCR cassette or HAR file, or is damaged") from None
    return shapes


def _of_har(content: Any) -> Iterator[tuple[str, str, int, object]]:
    for entry in content["log"]["entries"]:
        request, reply = entry["request"], entry["response"]
        text = reply["content"].get("text") or ""
        body = b64decode(text) if reply["content"].get("encoding") == "base64" else text
        yield request["method"], request["url"], reply["status"], body


def _of_cassette(content: Any) -> Iterator[tuple[str, str, int, object]]:
    for entry in content["interactions"]:
        request, reply = entry["request"], entry["response"]
        # vcrpy once wrote httpx's replies in a form of their own.
        is_old = "status_code" in reply
        status, body = (reply["status_code"], reply["content"]) if is_old else (reply["status"]["code"], reply["body"])
        yield request["method"], request["uri"], status, body.get("string") if isinstance(body, dict) else body


def _decoded(body: Any) -> object:
    if isinstance(body, bytes):
        with suppress(zlib.error):
            body = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(body, documents.MAX_BYTES)
    with suppress(ValueError, TypeError):
        return json.loads(body)
    return None


def to_read(read: ReplyRead, origin: Origin, learned: Iterable[LearnedShape]) -> Objection | bool:
    """Return a discrepancy, or else whether the recordings bear the read out. They never prove a key absent."""
    own = [each for each in learned if each.real == f"{origin.method} {origin.address}"]
    if not origin.status and not any(each.member.startswith("2") for each in own):
        return False
    is_success = origin.status // 100 == 2
    alike = (e for e in own if origin.status in (0, int(e.member)) or (is_success and e.member.startswith("2")))
    shape = merged(each.shape for each in alike)
    for step in origin.steps:
        shape = shape and (shape.items if step == ITEMS else dict(shape.keys).get(step, shape.others))
    names = tuple(name for name, _ in shape.keys) if shape else ()
    if shape is None or read.key in names:
        return shape is not None
    is_doubtful = checksum(read.key) in shape.unnamed or shape.others is not None or not (names or shape.unnamed)
    if is_doubtful or (read.is_optional and not set(read.beside).isdisjoint(names)):
        return False
    text = f"was never recorded giving the key {read.key!r}, which the stub supplies"
    return Objection(Problem.NO_KEY, Certainty.LIKELY, read.key, text, None, names)
