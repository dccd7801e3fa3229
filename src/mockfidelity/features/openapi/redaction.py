"""Take users' values out of exchanges. A word stays only if production's source or a document already has it."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from mockfidelity.core.cache import read_bytes
from mockfidelity.core.layout import Files
from mockfidelity.core.privacy import HIDDEN
from mockfidelity.core.sightings import ANY_KEY, FORM, ITEMS, JSON, MULTIPART, Exchange, ReplyRead, Shape, is_json
from mockfidelity.features.openapi import forms

_WORD = re.compile(r"[A-Za-z_][\w.-]*")
_SET_BY_CLIENTS = ("accept", "authorization", "content-type", "cookie", "user-agent")
_WELL_KNOWN_MEDIA = ("", JSON, FORM, MULTIPART, "application/json-patch+json", "application/merge-patch+json")


class Traffic(NamedTuple):
    exchanges: tuple[Exchange, ...]
    reads: tuple[ReplyRead, ...]


class SourceWords:
    """Whether production's source has a word, in any letter case. It is read when first asked."""

    def __init__(self, files: Files) -> None:
        self._source = cache(lambda: b"\n".join(_contents(files.production())).decode(errors="replace").lower())
        self._has = cache(lambda word: has_word(self._source(), word.lower()))

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._has(word)


def has_word(text: str, word: str) -> bool:
    at = text.find(word) if word else -1
    while at >= 0:
        end = at + len(word)
        if not re.search(r"[\w-]", text[max(at - 1, 0) : at] + text[end : end + 1]):
            return True
        at = text.find(word, end)
    return False


def _contents(paths: Iterable[str]) -> Iterator[bytes]:
    for path in paths:
        with suppress(OSError):
            yield read_bytes(path)


def masked(path: str, public: Container[str]) -> str:
    """Return a path with `{}` for each part that may be a value."""
    return "/".join(p if not p or (_WORD.fullmatch(p) and p in public) else "{}" for p in path.split("/"))


def masked_address(address: str, public: Container[str]) -> str:
    host, slash, path = address.rstrip("/").partition("/")
    host = host.partition(":")[0]
    return (host if host in public else HIDDEN) + slash + masked(path, public)


def segments_in(traffic: Traffic) -> set[str]:
    addresses = [each.address for each in traffic.exchanges] + [o.address for r in traffic.reads for o in r.origins]
    hosts = {re.split("[:/]", address)[0] for address in addresses}
    return hosts | {part for address in addresses for part in address.split("/")[1:] if _WORD.fullmatch(part)}


def keys_in(traffic: Traffic) -> set[str]:
    names = {step for read in traffic.reads for origin in read.origins for step in origin.steps}
    names.update(each.media for each in traffic.exchanges)
    waiting = [shape for each in traffic.exchanges for shape in (each.query, each.headers, each.body) if shape]
    waiting += [read.value for read in traffic.reads if read.value]
    for shape in waiting:
        names.update(part for name, _ in shape.fields for part in (name, *forms.parts_of(name)))
        waiting += [*shape.items, *(inner for _, inner in shape.fields)]
    return names


def _key(name: str, public: Container[str]) -> str:
    """`items[3][a-secret]` becomes `items[0][*]`."""
    if name in public:
        return name
    head, *rest = forms.parts_of(name)
    if head not in public:
        return ANY_KEY
    inner = (part and "0" if forms.is_index(part) else _key(part, public) for part in rest)
    return forms.name_of([head, *inner])


def _shape(shape: Shape, public: Container[str]) -> Shape:
    fields = dict.fromkeys((_key(name, public), _shape(inner, public)) for name, inner in shape.fields)
    items = dict.fromkeys(_shape(item, public) for item in shape.items)
    return shape._replace(items=tuple(items), fields=tuple(fields))


def _headers(shape: Shape, public: Container[str]) -> Shape:
    """A header that no document names is none that a document requires, so the list stays complete."""
    return shape._replace(
        fields=tuple(each for each in shape.fields if each[0] in public or each[0] in _SET_BY_CLIENTS)
    )


def _media(media: str, public: Container[str]) -> str:
    if media in public or media in _WELL_KNOWN_MEDIA:
        return media
    kind = media.partition("/")[0]
    if is_json(media):
        return JSON
    return f"{kind}/*" if kind in ("application", "text", "image", "audio", "video", "multipart") else HIDDEN


def of_exchange(exchange: Exchange, address: Callable[[str, str], str], public: Container[str]) -> Exchange:
    """`address` turns a method and an address into one that may be stored."""
    return exchange._replace(
        address=address(exchange.method, exchange.address),
        headers=exchange.headers and _headers(exchange.headers, public),
        query=exchange.query and _shape(exchange.query, public),
        body=exchange.body and _shape(exchange.body, public),
        media=_media(exchange.media, public),
    )


def of_read(read: ReplyRead, address: Callable[[str, str], str], public: Container[str]) -> ReplyRead:
    origins = {
        origin._replace(
            address=address(origin.method, origin.address),
            steps=tuple(step if step == ITEMS or step in public else ANY_KEY for step in origin.steps),
        )
        for origin in read.origins
    }
    return read._replace(origins=tuple(sorted(origins)), value=read.value and _shape(read.value, public))
