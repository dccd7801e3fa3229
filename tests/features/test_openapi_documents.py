"""What documents of each version allow, however they are written."""

import json
import sys
from textwrap import dedent

import pytest

from mockfidelity.analysis.exchanges import ExchangeAssumption
from mockfidelity.analysis.judge import judge
from mockfidelity.core.inputs import Inputs
from mockfidelity.core.layout import Files, Layout
from mockfidelity.core.settings import SettingError
from mockfidelity.core.sightings import NO_BODY, Exchange, Op, Origin, ReplyRead, Shape, Site
from mockfidelity.features.openapi import documents, services
from mockfidelity.features.openapi.comparison import Comparison

SITE = Site("app.py", 1, 0, 1, 0, Op.CALL, "")
FILES = {
    "three.yaml": """
        openapi: 3.1.0
        servers:
          - url: https://{region}.pets.test:443/{version}/
            variables: {region: {default: eu}, version: {default: v1, enum: [v1, v2]}}
        x-json: &json
          content: {application/vnd.pets+json: {schema: {$ref: "parts/pet.json#/defs/a~1pet"}}}
        paths:
          /pets/{id}:
            get: {responses: {2XX: {<<: *json}, 404: {description: none}}}
            put:
              parameters: [{name: dry, in: query, required: true}]
              requestBody: {<<: *json, required: true}
          /pets/mine:
            get: {responses: {200: {content: {application/json: {schema: {type: array}}}}}}
          /files/{path}: {get: {responses: {200: {$ref: "https://pets.test/elsewhere.json"}}}}
          /flawed: {get: {responses: [1], parameters: [7]}}
          /trees/{name}/log: {get: {parameters: [{name: name, in: path, x-multi-segment: true}]}}
          /{kind}/newest: {get: {}}
          /rooms/{id}: {get: {}, put: {servers: [{url: "https://upload.test:{port}"}]}}
          /uploads: {post: {requestBody: {content: {"*/*": {schema: {type: string, format: binary}}}}}}
          /lost: {$ref: missing.yaml}
    """,
    "parts/pet.json": json.dumps(
        {
            "defs": {
                "a/pet": {"oneOf": [{"$ref": "#/defs/cat"}, {"$ref": "#/defs/dog"}]},
                "base": {
                    "required": ["id", "name"],
                    "properties": {"id": {"readOnly": True}, "name": {"type": "string"}},
                },
                "cat": {"allOf": [{"$ref": "#/defs/base"}, {"properties": {"lives": {"type": ["integer", "null"]}}}]},
                "dog": {"allOf": [{"$ref": "#/defs/a~1pet"}], "properties": {"pal": {"$ref": "#/defs/cat"}}},
            }
        }
    ),
    "two.yaml": """
        swagger: 2.0
        host: old.test
        basePath: /api
        paths:
          /jobs:
            post:
              parameters: [{in: body, name: job, required: true, schema: {$ref: "#/definitions/Job"}}]
              responses: {201: {schema: {$ref: "#/definitions/Job"}}}
        definitions:
          Job:
            type: object
            additionalProperties: false
            properties:
              on: {type: number, x-nullable: true}
              log: {$ref: "#/definitions/Gone"}
              token: {type: string, writeOnly: true}
              port: {type: string, format: int-or-string}
              size: {$ref: "#/definitions/Size", type: object}
          Size: {type: string}
    """,
}
PET = "us.pets.test/v2/pets/7"


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    root = tmp_path_factory.mktemp("documents")
    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(dedent(text), encoding="utf-16" if name == "two.yaml" else "utf-8-sig", newline="\r\n")
    loaded = services.load(["three.yaml", "two.yaml"], root, Inputs(), "key")
    return Comparison(loaded, (), Files(Layout(root.as_posix())))


def said(traffic):
    """Spell the judge's verdict on each thing that some traffic assumes."""
    words = []
    for answers in traffic.answers:
        exchange = ExchangeAssumption(None, traffic._replace(is_from_arguments=False), answers, None, lambda site: "")
        each = judge(exchange)
        words.append(f"{each.breach.rule}{'?' * (each.severity == 'warning')}" if each.breach else each.verdict)
    return " ".join(words) or "unverified"


@pytest.mark.parametrize(
    ("request_", "status", "path", "kind", "expected"),
    [
        (f"GET {PET}", 200, "lives", "null", "faithful"),
        (f"GET {PET}", 200, "pal.name", "string", "faithful"),
        (f"GET {PET}", 200, "pal.name", "integer", "wrong-value-type?"),
        (f"GET {PET}", 200, "name", "integer", "wrong-value-type?"),
        (f"GET {PET}", 200, "pal.name", "null", "wrong-value-type?"),
        (f"GET {PET}", 0, "pal.age", "integer", "invented-key?"),
        (f"GET {PET}", 404, "why", "string", "unverified"),
        ("GET us.pets.test/v2/pets/mine/", 200, "name", "string", "wrong-value-type"),
        ("GET us.pets.test/v3/pets/7", 200, "age", "string", "unverified"),
        ("GET us.pets.test/v1/files/a/b", 200, "age", "string", "unverified"),
        ("GET us.pets.test/v1/flawed", 200, "age", "string", "unverified"),
        ("POST old.test/api/jobs", 200, "on", "integer", "faithful"),
        ("POST old.test/api/jobs", 201, "on", "null", "faithful"),
        ("POST old.test/api/jobs", 201, "on", "string", "wrong-value-type"),
        ("POST old.test/api/jobs", 201, "token", "string", "invented-key"),
        ("POST old.test/api/jobs", 201, "log.line", "string", "unverified"),
        ("POST old.test/api/jobs", 201, "off", "string", "invented-key"),
    ],
)
def test_reads(comparison, request_, status, path, kind, expected):
    *steps, key = path.split(".")
    origin = Origin(*request_.split(), status, tuple(steps))
    assert said(comparison.of_read(ReplyRead(SITE, key, kind, False, (), (origin,)))) == expected


def sent(**fields):
    return Shape("object", fields=tuple((name, Shape(kind)) for name, kind in fields.items()), complete=True)


@pytest.mark.parametrize(
    ("request_", "parts", "expected"),
    [
        (f"PUT {PET}", {"query": sent(dry=""), "body": sent(name="string", lives="null")}, "unverified"),
        (f"PUT {PET}", {"query": sent(), "body": NO_BODY}, "bad-request bad-request"),
        (f"PUT {PET}", {"query": sent(), "body": NO_BODY, "is_accepted": False}, "faithful"),
        (f"HEAD {PET}", {}, "faithful"),
        (f"DELETE {PET}", {}, "invented-endpoint?"),
        (f"DELETE {PET}", {"is_accepted": False}, "unverified"),
        ("GET us.pets.test/v1/files/a/b", {}, "faithful"),
        ("GET us.pets.test/v1/lost", {}, "unverified"),
        ("GET us.pets.test/v1/flawed", {}, "unverified"),
        ("GET us.pets.test/v1/trees/a/b/log", {}, "faithful"),
        ("GET us.pets.test/v1/r%6Foms/a%2Fb", {}, "faithful"),
        ("GET us.pets.test/v1/rooms/a/b", {}, "invented-endpoint?"),
        ("GET us.pets.test/v1/rooms/newest", {}, "unverified"),
        ("PUT upload.test/rooms/1", {}, "faithful"),
        ("PUT upload.test:8443/rooms/1", {}, "faithful"),
        ("PUT us.pets.test/v1/rooms/1", {}, "invented-endpoint?"),
        ("POST us.pets.test/v1/uploads", {"body": sent(a="string"), "media": "application/json"}, "faithful"),
        ("POST old.test/api/jobs", {"body": Shape("array"), "media": "application/json-patch+json"}, "unverified"),
        ("POST old.test/api/jobs", {"body": Shape("array"), "media": "application/json"}, "bad-request"),
        ("POST old.test/api/jobs", {"body": sent(port="null"), "media": "application/merge-patch+json"}, "unverified"),
        ("POST old.test/api/jobs", {"body": sent(port="integer")}, "unverified"),
        ("POST old.test/api/jobs", {"body": sent(port="boolean")}, "bad-request"),
        ("POST old.test/api/jobs", {"body": sent(size="string")}, "faithful"),
        ("POST old.test/api/jobs", {"body": sent(size="object")}, "unverified"),
        ("POST old.test/api/jobs", {"body": sent(on="string")}, "bad-request"),
        ("POST old.test/api/jobs", {"body": sent(on="number"), "query": sent(page="")}, "bad-request?"),
        ("POST old.test/apiary", {}, "unverified"),
    ],
)
def test_requests(comparison, request_, parts, expected):
    assert said(comparison.of_exchange(Exchange(SITE, *request_.split(), **parts))) == expected


def test_an_operation_has_its_line(comparison):
    assert (
        str(comparison.of_exchange(Exchange(SITE, "PUT", PET, is_accepted=False)).answers[0][0].definition.place)
        == "three.yaml:11"
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{"openapi": ', "a.json is damaged: Expecting value: line 1"),
        ("a.yaml", b"openapi: 3.0.0\npaths: [", "a.yaml is damaged: .*line"),
        ("a.yaml", b"\x80\x81abc", "a.yaml cannot be read"),
        ("a.yaml", b"", "a.yaml is no OpenAPI"),
        ("a.json", b"[]", "a.json is no OpenAPI"),
        ("a.json", b'{"openapi": "3.0.0", "paths": {}}', "a.json names no host"),
        ("a.json", b" " * 101, "a.json is over 100 bytes"),
        ("https://pets.test/a.json", None, "nothing is fetched"),
    ],
)
def test_a_document_that_cannot_be_used_is_named_with_the_cause(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(documents, "MAX_BYTES", 100)
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SettingError, match=f"^key: {cause}"):
        services.load([name], tmp_path, Inputs(), "key")


def test_yaml_names_the_extra_that_it_needs(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "yaml", None)
    (tmp_path / "a.yaml").write_text("openapi: 3.0.0")
    with pytest.raises(SettingError, match=r"pytest-mockfidelity\[openapi\]"):
        services.load(["a.yaml"], tmp_path, Inputs(), "key")
