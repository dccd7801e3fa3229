"""Follow each stubbed HTTP reply through production, to note which of its keys are read.

This runs only where there is a document or a recording to hold them against.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice
from typing import Any, NamedTuple

from mockfidelity.core.sightings import ANY_KEY, HTTP_CLIENTS, ITEMS, Exchange, Op, Origin, ReplyRead, Site
from mockfidelity.observe import http_requests, id_of, private_builtins, replies, shapes
from mockfidelity.observe.http_requests import VERBS, ClientCall, json_type
from mockfidelity.observe.inspection import class_path, own_dict
from mockfidelity.observe.original_code import compiled
from mockfidelity.observe.watchpoint import WatchedModule, WatchedSite

__builtins__ = private_builtins()

_REFUSED = 400
_CHANGING = ("update", "setdefault", "__setitem__")
_MAX_CHANGED = 10_000


class _Stage(Enum):
    REPLY = auto()
    TEXT = auto()
    BODY = auto()


_NEXT = {(_Stage.REPLY, name): _Stage.TEXT for name in replies.BODY}
_NEXT |= {(_Stage.REPLY, "json"): _Stage.BODY, (_Stage.TEXT, "decode"): _Stage.TEXT}


class _Live:
    """An exchange whose status may show only once production has the reply in hand."""

    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange

    def answered(self, reply: object) -> None:
        fields = own_dict(reply)
        status = next((each for each in map(fields.get, ("status_code", "status")) if type(each) is int), 0)
        children = fields.get("_mock_children")
        raiser = own_dict(children.get("raise_for_status") if type(children) is dict else None)
        if fields.get("ok") is False or raiser.get("_mock_side_effect") is not None:
            self.exchange = self.exchange._replace(status=status or _REFUSED, is_accepted=False)
        elif status:
            self.exchange = self.exchange._replace(status=status, is_accepted=status < _REFUSED)


class _Tag(NamedTuple):
    """What an object is of which replies. In a body, each reply comes with the steps that lead to the object."""

    stage: _Stage
    origins: frozenset[tuple[_Live, tuple[str, ...]]]
    fingerprint: tuple[int, ...] = ()


@dataclass
class _AsHanded:
    """A dict of a reply as the stub handed it over, since production may go on to change it."""

    # The type and the id of each key's value.
    values: dict[object, tuple[str, int]]
    # The keys that production has tested for. It has seen them all once it has gone through the dict.
    asked: set[str] = field(default_factory=set)
    has_seen_keys: bool = False

    def unchanged_keys(self, value: dict[Any, Any]) -> list[Any]:
        return [key for key, item in [*value.items()] if self.values.get(key) == (json_type(item), id_of(item))]


class HttpLog:
    """`mark` asks to be shown the object with an id, wherever production uses it. Both logs have their tests."""

    def __init__(self, mark: Callable[[int], None], is_double: Callable[[object], bool]) -> None:
        self._mark, self._is_double = mark, is_double
        self._nodes: dict[WatchedModule, dict[tuple[int | None, ...], ast.Call]] = {}
        self._test: str | None = None
        self._calls: dict[tuple[WatchedSite, int], tuple[ClientCall, bool]] = {}
        self._asked: dict[tuple[str, str], Exchange] = {}
        self._tags: dict[int, _Tag] = {}
        self._dicts: dict[int, _AsHanded] = {}
        # A mock hands out the same dict again, even to a later test. These are the first types of those that
        # production has written to.
        self._changed: dict[int, dict[object, str]] = {}
        self._operands: dict[WatchedSite, _Tag] = {}
        self._last_argument: _Tag | None = None
        self._live: list[_Live] = []
        self._reads: set[tuple[ReplyRead, _Tag]] = set()
        self.exchanges: dict[Exchange, set[str]] = {}
        self.reads: dict[ReplyRead, set[str]] = {}

    def start(self, test: str | None) -> None:
        ended, self._test = self._test, test
        live, reads, self._live, self._reads = self._live, self._reads, [], set()
        self._calls, self._asked, self._tags, self._operands, self._last_argument = {}, {}, {}, {}, None
        self._dicts = {}
        if ended is None:
            return
        for each in live:
            if each.exchange.address and each.exchange.method:
                self.exchanges.setdefault(each.exchange, set()).add(ended)
        for read, tag in reads:
            origins = {Origin(*each.exchange[1:4], steps) for each, steps in tag.origins}
            self.reads.setdefault(read._replace(origins=tuple(sorted(origins))), set()).add(ended)

    def transported(self, site: Site, reply: object, request: object) -> None:
        """Hear of a reply that was made up below a real client. aiohttp's has only a method and a URL to show."""
        if type(request) is tuple:
            method, address = str(request[0]).upper(), http_requests.address_of(request[1])[0]
            asked = self._asked.get((method, address), Exchange(site, method, address))
            exchange = asked._replace(site=site, is_accepted=False, is_on_transport=True)
        else:
            exchange = http_requests.as_sent(site, request)
        self._replied(exchange, reply, is_new=True)

    def _replied(self, exchange: Exchange, reply: object, is_new: bool) -> None:
        live = _Live(exchange)
        self._live.append(live)
        self._tag(reply, _Tag(_Stage.REPLY, frozenset({(live, ())})), is_new)

    def calling(self, watched: WatchedSite, frame: int, verb: str, receiver: str, is_real: bool) -> bool:
        """Tell whether a call may be a request, in which case its arguments are wanted."""
        module = watched.watchpoint.module
        if verb not in VERBS:
            return False
        if module not in self._nodes:
            calls = (
                n for n in ast.walk(compiled(module.source, module.file, ast.PyCF_ONLY_AST)) if type(n) is ast.Call
            )
            self._nodes[module] = {
                (n.func.lineno, n.func.col_offset, n.func.end_lineno, n.func.end_col_offset): n for n in calls
            }
        node = self._nodes[module].get(watched.site[1:5])
        if node is not None:
            self._calls[watched, frame] = ClientCall(watched.site, verb, node, receiver in HTTP_CLIENTS), is_real
        return node is not None

    def argument(self, watched: WatchedSite, frame: int, position: int, value: object) -> None:
        if (watched, frame) in self._calls:
            self._calls[watched, frame][0].given(position, value)

    def operand(self, watched: WatchedSite, value: Any) -> None:
        tag, op = self._tag_of(value), watched.site.op
        # What a `with` takes from a reply passes through no watchpoint.
        if tag is None and watched.feeder and watched.feeder.site.op in (Op.ENTER, Op.ASYNC_ENTER):
            tag = self._operands.get(watched.feeder)
        if op is Op.PASS:
            self._last_argument = tag
            self.handed_on(watched, value)
        elif tag is None:
            self._operands.pop(watched, None)
        else:
            self._operands[watched] = tag
            if tag.stage is _Stage.REPLY and len(tag.origins) == 1:
                next(iter(tag.origins))[0].answered(value)
            elif tag.stage is _Stage.BODY and type(value) is dict and id_of(value) in self._dicts:
                self._used(watched, value, tag)

    def _used(self, watched: WatchedSite, value: dict[Any, Any], tag: _Tag) -> None:
        """Note what production does with a dict of a reply."""
        handed, key, op, member = self._dicts[id_of(value)], watched.key, watched.site.op, watched.site.member
        if op is Op.STORE or member in _CHANGING:
            if len(self._changed) > _MAX_CHANGED:
                self._changed.clear()
            if not all(live.exchange.is_on_transport for live, _ in tag.origins):
                self._changed.setdefault(id_of(value), {name: kind for name, (kind, _) in handed.values.items()})
        # With no literal key, `name in body` or `body.get(name)` may be about any.
        is_test = op in (Op.CONTAINS, Op.ITERATE) or member in ("get", "keys", "items", "setdefault")
        if key is None:
            handed.has_seen_keys |= is_test
            return
        if key in value and handed.values.get(key) == (json_type(value[key]), id_of(value[key])):
            beside = {each.key for each in watched.watchpoint.sites if each.key and each.key != key}
            kind = "" if op is Op.CONTAINS else json_type(value[key])
            is_guarded = not is_test and (handed.has_seen_keys or key in handed.asked)
            read = ReplyRead(watched.site, key, kind, op is not Op.SUBSCRIPT, tuple(sorted(beside)), (), is_guarded)
            self._reads.add((read, tag))
        if is_test:
            handed.asked.add(key)

    def handed_on(self, watched: WatchedSite, value: object) -> None:
        """Hear of an argument, which may be a reply or a part of one. For `f(**value)`, the site is the call's."""
        if tag := self._tag_of(value):
            self._took_whole(watched, value, tag, is_handed_on=True)

    def _took_whole(self, watched: WatchedSite, value: object, tag: _Tag, is_handed_on: bool) -> None:
        shape = http_requests.decoded(value) if tag.stage is _Stage.TEXT else None
        if tag.stage is _Stage.BODY:
            shape = http_requests.shape_of(value, self._stubs_keys)
        if shape and shape.type in ("object", "array"):
            read = ReplyRead(watched.site, "", shape.type, False, (), (), value=shape, is_handed_on=is_handed_on)
            self._reads.add((read, tag))

    def _stubs_keys(self, value: dict[Any, Any]) -> list[Any]:
        """Return the keys of a dict that are the stub's doing, and not production's."""
        handed = self._dicts.get(id_of(value))
        return handed.unchanged_keys(value) if handed else []

    def result(self, watched: WatchedSite, frame: int, value: object) -> None:
        call, is_real = self._calls.pop((watched, frame), (None, False))
        tag = self._operands.get(watched)
        if call is not None and is_real:
            self._asked[call.exchange.method, call.exchange.address] = call.exchange
            # A patch of the client's `send` or `request` hands its reply straight back.
            if self._is_double(value) or (replies.is_made_up(value) and self._tag_of(value) is None):
                self._replied(call.exchange, value, is_new=False)
        elif call is not None and (tag is None or tag.stage is not _Stage.BODY) and not json_type(value):
            self._replied(call.exchange, value, is_new=False)
        elif tag is not None:
            stage = tag.stage if watched.site.op is Op.AWAIT else _NEXT.get((tag.stage, watched.site.member))
            if stage is not None:
                # A real reply decodes its body anew, whereas a mock hands out the same one again.
                is_new = all(each.exchange.is_on_transport for each, _ in tag.origins)
                self._tag(value, _Tag(stage, tag.origins), is_new)
                self._took_whole(watched, value, self._tags[id_of(value)], is_handed_on=False)

    def decoded(self, value: object) -> None:
        tag, self._last_argument = self._last_argument, None
        if tag is not None and tag.stage is _Stage.TEXT:
            self._tag(value, _Tag(_Stage.BODY, tag.origins), is_new=True)

    def _tag_of(self, value: object) -> _Tag | None:
        tag = self._tags.get(id_of(value))
        if tag is None:
            return None
        if tag.fingerprint != shapes.fingerprint(value):
            # A dict that production has changed is known by the values that it still has.
            is_same = type(value) is dict and tag.stage is _Stage.BODY and len(self._stubs_keys(value)) > 1
            return tag if is_same else None
        return None if class_path(type(value)) in replies.IS_REAL and not replies.is_made_up(value) else tag

    def _tag(self, top: object, tag: _Tag, is_new: bool) -> None:
        if tag.stage is _Stage.REPLY:
            for live, _ in tag.origins:
                live.answered(top)
        waiting: list[tuple[Any, tuple[str, ...]]] = [(top, ())]
        for value, steps in islice(waiting, shapes.MAX_PARTS):
            earlier = None if is_new else self._tag_of(value)
            origins = frozenset((live, steps) for live, _ in tag.origins).union(earlier.origins if earlier else ())
            self._tags[id_of(value)] = _Tag(tag.stage, origins, shapes.fingerprint(value))
            self._mark(id_of(value))
            if tag.stage is _Stage.BODY and (type(value) is dict or type(value) is list):
                pairs = self._handed(value, is_new) if type(value) is dict else ((ITEMS, item) for item in value)
                waiting += [
                    (item, (*steps, key if type(key) is str else ANY_KEY))
                    for key, item in [*islice(pairs, shapes.MAX_PARTS)]
                    if type(item) is dict or type(item) is list
                ]

    def _handed(self, value: dict[Any, Any], is_new: bool) -> list[tuple[Any, Any]]:
        """Note a dict as it is handed over, and return those of its entries that production did not put there."""
        pairs = [*value.items()]
        first = None if is_new else self._changed.get(id_of(value))
        if first is not None and not first.keys().isdisjoint(value):
            pairs = [(key, item) for key, item in pairs if first.get(key) == json_type(item)]
        self._dicts[id_of(value)] = _AsHanded({key: (json_type(item), id_of(item)) for key, item in pairs})
        return pairs
