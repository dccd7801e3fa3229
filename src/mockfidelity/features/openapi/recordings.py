"""Learn the shapes of replies from VCR cassettes and HAR files, and hold reads against those shapes."""

from __future__ import annotations

import json
import zlib
from base64 import b64decode
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from mockfidelity.core.certainty import Certainty
from mockfidelity.core.inputs import Inputs
from mockfidelity.core.learned_shapes import LearnedShape, endpoint_shape
from mockfidelity.core.outline import Outline, checksum, merged, redacted
from mockfidelity.core.privacy import HIDDEN
from mockfidelity.core.service_answers import Problem
from mockfidelity.core.settings import SettingError
from mockfidelity.core.sightings import ANY_KEY, ITEMS, Origin, ReplyRead, Shape
from mockfidelity.features.openapi import documents
from mockfidelity.features.openapi.conformance import Objection
from mockfidelity.features.openapi.redaction import masked_address
from mockfidelity.observe.http_requests import address_of
from mockfidelity.observe.learner import outline

_GZIP_OR_ZLIB, _BARE_DEFLATE = 47, -15
# A client asks for these only where their package is installed.
_CODECS = {"br": "brotli", "zstd": "zstandard"}
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")


class Learned(NamedTuple):
    """The shape of each JSON reply in a recording, and for each other reply its endpoint and why it was skipped."""

    shapes: list[LearnedShape]
    skipped: list[str]


class _Recorded(NamedTuple):
    """`encoding` is the reply's Content-Encoding. Some recorders undo that and keep the header."""

    method: str
    url: str
    status: int
    body: object
    encoding: str = ""


class _NotJsonError(Exception):
    """Its message says why a reply has no shape."""


def learned_from(path: Path, name: str, public: Container[str]) -> Learned:
    """Raises SettingError, which never quotes the file."""
    text, learned = documents.read_text(path, Inputs()), Learned([], [])
    yaml = None if documents.is_json(path, text) else documents.require_yaml(path)
    damage = (ValueError, KeyError, TypeError, AttributeError, RecursionError, yaml.YAMLError if yaml else ValueError)
    try:
        content = yaml.load(text, _loader(yaml)) if yaml else json.loads(text)
        for recorded in _of_har(content) if "log" in content else _of_cassette(content):
            method, address = recorded.method.upper(), masked_address(address_of(recorded.url)[0], public)
            try:
                shape = redacted(outline(_json_of(recorded), public), public)
            except _NotJsonError as why:
                learned.skipped.append(f"{method if method in _METHODS else HIDDEN} {address}: {why}")
                continue
            learned.shapes.append(endpoint_shape(method, address, int(recorded.status), shape, name))
    except OverflowError:
        raise SettingError(f"{path.name} is damaged: a reply's status is Infinity") from None
    except damage:
        raise SettingError(f"{path.name} is no VCR cassette or HAR file, or is damaged") from None
    return learned


def _loader(yaml: Any) -> Any:
    """Return a safe loader that passes over Python objects, such as the `BytesIO` that vcrpy writes for an upload."""
    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})

    def text_or_nothing(reader: Any, tag: str, node: Any) -> object:
        return node.value if tag in ("unicode", "str") else None

    loader.add_multi_constructor("tag:yaml.org,2002:python/", text_or_nothing)
    return loader


def _of_har(content: Any) -> Iterator[_Recorded]:
    for entry in content["log"]["entries"]:
        request, reply = entry["request"], entry["response"]
        text = reply["content"].get("text") or ""
        body = b64decode(text) if reply["content"].get("encoding") == "base64" else text
        yield _Recorded(request["method"], request["url"], reply["status"], body)


def _of_cassette(content: Any) -> Iterator[_Recorded]:
    for entry in content["interactions"]:
        request, reply = entry["request"], entry["response"]
        # vcrpy once wrote httpx's replies in a form of their own.
        is_old = "status_code" in reply
        status, body = (reply["status_code"], reply["content"]) if is_old else (reply["status"]["code"], reply["body"])
        headers = {name.lower(): value for name, value in (reply.get("headers") or {}).items()}
        encoding = headers.get("content-encoding") or ""
        encoding = ",".join(encoding) if isinstance(encoding, list) else encoding
        body = body.get("string") if isinstance(body, dict) else body
        yield _Recorded(request["method"], request["uri"], status, body, encoding.lower())


def _json_of(recorded: _Recorded) -> object:
    if not address_of(recorded.url)[0]:
        raise _NotJsonError("its URL has no host")
    if not isinstance(recorded.body, str | bytes) or not recorded.body:
        raise _NotJsonError("its reply has no body")
    # vcrpy writes as text whatever happens to be UTF-8. Given bytes, `json` also skips a byte order mark.
    body = recorded.body.encode(errors="surrogatepass") if isinstance(recorded.body, str) else recorded.body
    reply = _parsed(body)
    if reply is None:
        reply = _parsed(_decompressed(body, recorded.encoding))
    if not isinstance(reply, dict | list):
        raise _NotJsonError("its reply is no JSON object or array")
    return reply


def _parsed(body: bytes) -> object:
    with suppress(ValueError):
        return json.loads(body)
    return None


def _decompressed(body: bytes, encoding: str) -> bytes:
    """Return no more than the limit of a file, or nothing if the body is not compressed as it says."""
    for coding in reversed(encoding.split(",")):
        name = _CODECS.get(coding.strip(), "zlib")
        try:
            codec = import_module(name)
        except ImportError:
            raise _NotJsonError(f"its reply is compressed: install {name} to read it") from None
        try:
            if name == "brotli":
                body = codec.Decompressor().process(body, output_buffer_limit=documents.MAX_BYTES)
            elif name == "zstandard":
                body = codec.ZstdDecompressor().stream_reader(body).read(documents.MAX_BYTES)
            else:
                # Servers send `deflate` both with and without zlib's header.
                is_bare = coding.strip() == "deflate" and not body.startswith(b"x")
                body = zlib.decompressobj(_BARE_DEFLATE if is_bare else _GZIP_OR_ZLIB).decompress(
                    body, documents.MAX_BYTES
                )
        except TypeError:
            raise _NotJsonError(f"its reply is compressed: upgrade {name} to read it") from None
        except Exception:
            # Each codec has an exception of its own.
            return b""
    return body


def to_read(read: ReplyRead, origin: Origin, learned: Iterable[LearnedShape], unknown: Objection) -> list[Objection]:
    """Hold a read against recorded replies, which never prove a key absent. `unknown` says that they cannot tell."""
    own = [each for each in learned if each.real == f"{origin.method} {origin.address}"]
    if not origin.status and not any(each.member.startswith("2") for each in own):
        return [unknown]
    is_success = origin.status // 100 == 2
    alike = (e for e in own if origin.status in (0, int(e.member)) or (is_success and e.member.startswith("2")))
    shape = merged(each.shape for each in alike)
    for step in origin.steps:
        shape = shape and _inner(shape, step)
    if shape is None:
        return [unknown]
    if read.value:
        return [*_unrecorded_in(read.value, shape, ())]
    names = dict(shape.keys)
    if read.key in names:
        return []
    absence = _unrecorded(read.key, shape, ())
    has_fallback = read.is_guarded or (read.is_optional and not set(read.beside).isdisjoint(names))
    return [unknown if absence is None or has_fallback else absence]


def _inner(shape: Outline, step: str) -> Outline | None:
    return shape.items if step == ITEMS else dict(shape.keys).get(step, shape.others)


def _unrecorded_in(value: Shape, shape: Outline, steps: tuple[str, ...]) -> Iterator[Objection]:
    for step, part in [*value.fields, *((ITEMS, item) for item in value.items)]:
        if inner := _inner(shape, step):
            yield from _unrecorded_in(part, inner, (*steps, step))
        elif step not in (ITEMS, ANY_KEY) and (absence := _unrecorded(step, shape, (*steps, step))):
            yield absence


def _unrecorded(key: str, shape: Outline, steps: tuple[str, ...]) -> Objection | None:
    names = tuple(name for name, _ in shape.keys)
    if key in names or checksum(key) in shape.unnamed or shape.others is not None or not (names or shape.unnamed):
        return None
    text = f"was never recorded giving the key {key!r}, which the stub supplies"
    return Objection(Problem.NO_KEY, Certainty.LIKELY, key, text, None, names, steps)
