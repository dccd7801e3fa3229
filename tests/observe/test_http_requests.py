import ast

import httpx
import pytest
import requests

from mockfidelity.core.sightings import NO_BODY, Op, Site
from mockfidelity.observe.http_requests import ClientCall, as_sent

SITE = Site("app.py", 1, 0, 1, 0, Op.CALL, "")
URL = "https://ann:planted@Shop.test:443/orders?key=planted#planted"


def read_request(**given):
    request = httpx.Request(**given)
    request.read()
    return request


def names(shape):
    return shape and shape != NO_BODY and {name: inner.type for name, inner in shape.fields}


@pytest.mark.parametrize("build", [lambda **given: requests.Request(**given).prepare(), read_request])
@pytest.mark.parametrize(
    ("given", "body", "is_form"),
    [
        ({}, False, False),
        ({"json": {"count": 2.0, "note": "planted"}}, {"count": "integer", "note": "string"}, False),
        ({"data": {"count": "3", "note": "planted"}}, {"count": "integer", "note": "string"}, True),
        ({"files": {"scan": b"planted"}, "data": {"dry": "true"}}, {"scan": "string", "dry": "boolean"}, True),
    ],
)
def test_a_request_is_described_without_its_values(build, given, body, is_form):
    sent = as_sent(SITE, build(method="post", url=URL, headers={"X-Key": "planted"}, **given))
    assert (sent.method, sent.address, names(sent.query)) == ("POST", "shop.test/orders", {"key": "string"})
    assert (names(sent.body), sent.is_form, "x-key" in names(sent.headers)) == (body, is_form, True)
    assert "planted" not in repr(sent)


def test_a_calls_constants_and_spread_keywords_both_count():
    node = ast.parse("request('put', url, **options)", mode="eval").body
    call = ClientCall(SITE, "request", node, is_whole=True)
    call.given(1, URL)
    call.given(2, {"json": {"count": 1}, "params": {"page": 1, "unset": None}})
    sent = call.exchange
    assert sent.method == "PUT"
    assert names(sent.query) == {"key": "string", "page": "integer"}
    assert names(sent.body) == {"count": "integer"}


@pytest.mark.parametrize(
    ("keywords", "media", "body"),
    [
        (
            {"files": {"scan": object()}, "data": {"page": 1}},
            "multipart/form-data",
            {"scan": "string", "page": "integer"},
        ),
        ({"json": {"a": 1}, "headers": {"Content-Type": "a/b+json; v=1"}}, "a/b+json", {"a": "integer"}),
        ({"data": '{"a": 1}', "headers": {"content-type": "image/png"}}, "image/png", None),
        ({"data": '{"a": 1}', "headers": object()}, "", None),
        ({"data": {}, "json": {"a": 1}}, "application/json", {"a": "integer"}),
    ],
)
def test_a_calls_media_type_decides_how_its_body_is_read(keywords, media, body):
    call = ClientCall(SITE, "post", ast.parse("post(url, **options)", mode="eval").body, is_whole=True)
    call.given(1, keywords)
    assert call.exchange.media == media
    assert names(call.exchange.body) == body
