"""Generate services and exchanges, and set our verdict on each beside that of openapi-core.

An exchange is made from its schemas. Half of them are then spoilt in one place, by a name or a type.
"""

import json
import random
from collections import Counter
from urllib.parse import unquote

import requests
from openapi_core import Config, OpenAPI
from openapi_core.contrib.requests import RequestsOpenAPIRequest, RequestsOpenAPIResponse
from openapi_core.exceptions import OpenAPIError

from mockfidelity.analysis.exchanges import ExchangeAssumption
from mockfidelity.analysis.judge import judge
from mockfidelity.core.inputs import Inputs
from mockfidelity.core.layout import Files, Layout
from mockfidelity.core.sightings import ITEMS, Op, Origin, ReplyRead, Site
from mockfidelity.features.openapi import redaction, services
from mockfidelity.features.openapi.comparison import Comparison
from mockfidelity.observe.http_requests import as_sent, json_type, shape_of

SITE = Site("app.py", 1, 0, 1, 0, Op.CALL, "")
SCALARS = {"string": "text", "integer": 7, "number": 1.5, "boolean": True}
NAMES = ["id", "name", "size", "tags", "owner", "kind", "note", "price", "größe"]
JSON_TYPES = ["application/json", "application/json", "application/vnd.shop+json"]
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


class Maker:
    """Makes schemas. Each comes with a function that gives a value for it, in a request or in a reply."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.version = self.random.choice(["3.0.3", "3.1.0"])
        self.components, self.kinds = {}, [*SCALARS]

    def maybe(self, chance=0.5):
        return self.random.random() < chance

    def scalar(self):
        kind = self.random.choice(self.kinds)
        return {"type": kind}, lambda is_reply: SCALARS[kind]

    def schema(self, depth):
        kinds = [
            self.record,
            self.array,
            self.mapping,
            self.all_of,
            self.one_of,
            self.any_of,
            self.nullable,
            self.referred,
        ]
        return self.random.choice(kinds)(depth - 1) if depth > 0 and self.maybe(0.6) else self.scalar()

    def record(self, depth, names=None, may_close=True, has_flags=True):
        names = names or self.random.sample(NAMES, self.random.randint(1, 4))
        parts = {name: self.schema(depth) for name in names}
        required = [name for name in names if name == names[0] or self.maybe()]
        flags = {
            name: self.random.choice(["readOnly", "writeOnly"]) for name in names[1:] if has_flags and self.maybe(0.2)
        }
        properties = {
            name: schema | ({flags[name]: True} if name in flags else {}) for name, (schema, _) in parts.items()
        }
        schema = {"type": "object", "properties": properties, "required": required}
        if may_close and self.maybe():
            schema["additionalProperties"] = False

        def value(is_reply):
            sent = [name for name in names if flags.get(name) != ("writeOnly" if is_reply else "readOnly")]
            return {name: parts[name][1](is_reply) for name in sent if name in required or self.maybe()}

        return schema, value

    def array(self, depth):
        items, item = self.schema(depth)
        return {"type": "array", "items": items}, lambda is_reply: [
            item(is_reply) for _ in range(self.random.randint(0, 2))
        ]

    def mapping(self, depth):
        others, item = self.schema(depth)
        keyword = {"patternProperties": {"^x": others}} if self.version > "3.1" and self.maybe(0.3) else None
        return {"type": "object"} | (keyword or {"additionalProperties": others}), lambda is_reply: {
            "x1": item(is_reply)
        }

    def _two_records(self, depth, may_close):
        names = self.random.sample(NAMES, 4)
        return [self.record(depth, part, may_close, has_flags=False) for part in (names[:2], names[2:])]

    def _sealed(self, schema):
        return schema | {"unevaluatedProperties": False} if self.version > "3.1" and self.maybe() else schema

    def all_of(self, depth):
        (one, first), (other, second) = self._two_records(depth, may_close=self.maybe(0.1))
        return self._sealed({"allOf": [one, other]}), lambda is_reply: first(is_reply) | second(is_reply)

    def one_of(self, depth):
        parts = self._two_records(depth, may_close=True) if self.maybe() else [self.scalar(), self.array(depth)]
        return {"oneOf": [schema for schema, _ in parts]}, lambda is_reply: self.random.choice(parts)[1](is_reply)

    def any_of(self, depth):
        (one, first), (other, second) = self._two_records(depth, may_close=False)
        schema = self._sealed({"anyOf": [one, other]})
        return schema, lambda is_reply: first(is_reply) | (second(is_reply) if self.maybe() else {})

    def nullable(self, depth):
        schema, value = self.schema(depth)
        if self.version < "3.1" or self.maybe(0.1):
            schema = schema | {"nullable": True}
        elif isinstance(schema.get("type"), str):
            schema = schema | {"type": [schema["type"], "null"]}
        else:
            schema = {"anyOf": [schema, {"type": "null"}]}
        return schema, lambda is_reply: None if self.maybe() else value(is_reply)

    def referred(self, depth):
        schema, value = self.schema(depth)
        name = f"Part{len(self.components)}"
        self.components[name] = schema
        beside = {"description": "A part."} if self.maybe() else {}
        return {"$ref": f"#/components/schemas/{name}"} | beside, value

    def spoilt(self, value):
        """Return a value with one key dropped, added or misspelt, or with one part of another type."""
        places = [*value] if isinstance(value, dict) else [*range(len(value))] if isinstance(value, list) else []
        if not places or self.maybe(0.1):
            return self.random.choice(
                [each for each in (*SCALARS.values(), None, [], {}) if type(each) is not type(value)]
            )
        place, copy = self.random.choice(places), value.copy()
        if isinstance(value, list) or self.maybe():
            copy[place] = self.spoilt(value[place])
            return copy
        kept = copy.pop(place) if self.maybe(0.6) else 1
        return copy | {self.random.choice([*NAMES, "invented"]): kept} if self.maybe(0.7) else copy


class Endpoint:
    def __init__(self, maker, number):
        self.maker, choose = maker, maker.random.choice
        self.path = f"/{choose(['items', 'café', 'a b'])}{number}/{{id}}"
        self.method = choose(["post", "put", "patch"])
        self.server = choose([None, None, "https://shop.test/beta", "https://files.shop.test"])
        self.key = maker.scalar()
        self.parameters = {(place, name): (maker.scalar(), maker.maybe()) for place, name in self._places()}
        self.media = choose([*JSON_TYPES, *JSON_TYPES, FORM, MULTIPART])
        names = maker.random.sample(["name", "size", "ids[]", "user[name]"], 2)
        composed = choose([maker.record, maker.all_of, maker.one_of, maker.any_of, maker.array])
        # openapi-core takes every part of a multipart body for a string.
        maker.kinds = ["string"] if self.media == MULTIPART else [*SCALARS]
        self.body = composed(2) if "json" in self.media else maker.record(0, names, has_flags=False)
        maker.kinds = [*SCALARS]
        self.reply = choose([maker.record, maker.all_of, maker.any_of, maker.array])(2)

    def _places(self):
        every = [("query", "page"), ("query", "sort[by]"), ("header", "X-Trace"), ("cookie", "visit")]
        return [each for each in every if self.maker.maybe(0.05 if each[0] == "cookie" else 0.4)]

    def described(self):
        parameters = [{"name": "id", "in": "path", "required": True, "schema": self.key[0]}]
        for (place, name), ((schema, _), is_required) in self.parameters.items():
            parameters.append({"name": name, "in": place, "required": is_required, "schema": schema})
        # Another media type comes first, with a schema of its own.
        content = {"application/json-patch+json": {"schema": {"type": "array"}}, self.media: {"schema": self.body[0]}}
        operation = {
            "parameters": parameters,
            "requestBody": {"required": True, "content": content},
            "responses": {"200": {"description": "", "content": {"application/json": {"schema": self.reply[0]}}}},
        }
        return {self.method: operation} | ({"servers": [{"url": self.server}]} if self.server else {})

    def request(self, is_spoilt):
        maker = self.maker
        parts = {
            "path": {"id": self.key[1](False)},
            "query": {},
            "header": {},
            "cookie": {},
            "body": self.body[1](False),
        }
        for (place, name), ((_, value), is_required) in self.parameters.items():
            if is_required or maker.maybe():
                parts[place][name] = value(False)
        if is_spoilt:
            place = maker.random.choice(["body", "body", "body", "query", "header", "path"])
            spoilt = maker.spoilt(parts[place])
            is_usable = place == "body" and "json" in self.media
            if is_usable or (isinstance(spoilt, dict) and (place != "path" or "id" in spoilt)):
                parts[place] = spoilt
        texts = {place: _as_text(part) for place, part in parts.items() if isinstance(part, dict)}
        url = (self.server or "https://shop.test/v1") + self.path.format(id=texts["path"].get("id", "none"))
        given = {"params": texts["query"], "headers": texts["header"], "cookies": texts["cookie"]}
        if self.media == MULTIPART:
            given["files"] = {name: (None, text) for name, text in texts["body"].items()}
        elif self.media == FORM:
            given["data"] = texts["body"]
        else:
            given |= {"data": json.dumps(parts["body"]), "headers": texts["header"] | {"Content-Type": self.media}}
        return requests.Request(self.method, url, **given).prepare()


def _as_text(part):
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in part.items()}


def _reads(value, origin):
    """Yield what production would have recorded, had it taken a reply and read every key of it."""
    if isinstance(value, dict | list) and not origin.steps:
        yield ReplyRead(SITE, "", "", False, (), (origin,), value=shape_of(value))
    for step, part in value.items() if isinstance(value, dict) else ((ITEMS, each) for each in value):
        if step != ITEMS:
            yield ReplyRead(SITE, step, json_type(part), False, (), (origin,))
        if isinstance(part, dict | list):
            yield from _reads(part, origin._replace(steps=(*origin.steps, step)))


def _ours(comparison, traffic):
    """Return the worst that the judge says of some traffic and why, once it has been redacted as a run would."""
    stored = comparison.redacted(traffic, redaction.keys_in(traffic) - {"x1"})
    words = {}
    for compared in comparison.compared(stored):
        for answers in compared.answers:
            each = judge(ExchangeAssumption(None, compared, answers, None, lambda site: ""))
            words[str(each.severity if each.breach else each.verdict)] = each.breach and each.breach.violation.text
    worst = next((word for word in ("error", "warning", "unverified", "faithful") if word in words), "unverified")
    return worst, words.get(worst) or ""


class _Decoded(RequestsOpenAPIRequest):
    """A server decodes a path before the validator sees it."""

    @property
    def path(self):
        return unquote(super().path)


def _refusal(validate, *arguments):
    try:
        validate(*arguments)
    except OpenAPIError as error:
        return f"{error!r}: {error.__cause__!r}"
    return ""


def _partial(schema):
    """A stub may leave out any key, so for a spoilt reply the validator is told that none is required."""
    if isinstance(schema, list):
        return [*map(_partial, schema)]
    if not isinstance(schema, dict):
        return schema
    kept = {key: _partial(part) for key, part in schema.items() if key != "required" or part is True or part is False}
    return {"anyOf" if key == "oneOf" else key: part for key, part in kept.items()}


def compare(seed, folder, rounds=10):
    """Try one service. Return how often each pair of verdicts came, and the exchanges on which we are wrong."""
    maker = Maker(seed)
    endpoints = [Endpoint(maker, number) for number in range(5)]
    document = {
        "openapi": maker.version,
        "info": {"title": "Shop", "version": "1"},
        "servers": [{"url": "https://shop.test/{version}", "variables": {"version": {"default": "v1"}}}],
        "paths": {each.path: each.described() for each in endpoints},
        "components": {"schemas": maker.components},
    }
    (folder / "api.json").write_text(json.dumps(document), encoding="utf-8")
    comparison = Comparison(services.load(["api.json"], folder, Inputs(), "key"), (), Files(Layout(folder.as_posix())))
    config = Config(spec_validator_cls=None, extra_media_type_deserializers={JSON_TYPES[-1]: json.loads})
    strict, lenient = (OpenAPI.from_dict(each, config) for each in (document, _partial(document)))
    counts, faults = Counter(), []

    def note(what, ours, is_accepted, is_refused, is_spoilt, detail):
        counts[what, "accepted" if is_accepted else "refused", ours] += 1
        # A name that the document does not mention is a warning, though a validator lets it pass.
        is_alarm = is_accepted and (ours == "error" or (ours == "warning" and not is_spoilt))
        if is_alarm or (is_refused and ours == "faithful"):
            faults.append(f"seed {seed}: {what} is called {ours}: {detail}")

    for endpoint in endpoints * rounds:
        is_spoilt = maker.maybe()
        request = endpoint.request(is_spoilt)
        asked, exchange = _Decoded(request), as_sent(SITE, request)
        refusal = _refusal(strict.validate_request, asked)
        ours, why = _ours(comparison, redaction.Traffic((exchange,), ()))
        note("request", ours, not refusal, refusal, is_spoilt, f"{why} {request.url} {request.body!r} {refusal}")

        is_spoilt, body = maker.maybe(), endpoint.reply[1](True)
        body = maker.spoilt(body) if is_spoilt else body
        if not isinstance(body, dict | list) or not body:
            continue
        reply = requests.Response()
        reply.status_code, reply._content, reply.headers = (
            200,
            json.dumps(body).encode(),
            {"Content-Type": JSON_TYPES[0]},
        )
        refusals = [
            _refusal(each.validate_response, asked, RequestsOpenAPIResponse(reply)) for each in (strict, lenient)
        ]
        reads = tuple(_reads(body, Origin(exchange.method, exchange.address, 200, ())))
        ours, why = _ours(comparison, redaction.Traffic((), reads))
        note("reply", ours, not refusals[0], all(refusals), is_spoilt, f"{why} {request.url} {body} {refusals[1]}")
    return counts, faults
