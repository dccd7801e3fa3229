import inspect
import json
from contextlib import chdir
from importlib.metadata import version

import httpx
import pytest

from mockfidelity.core.settings import SettingError
from mockfidelity.features.generate import display
from mockfidelity.features.generate.target import find, open_api


@pytest.fixture(scope="module")
def describe(tmp_path_factory):
    # In the checkout, our own source would be taken for the project.
    with chdir(tmp_path_factory.mktemp("empty")):
        api = open_api()
    return lambda name: display.document(api, find(api, name))


def members(document):
    return {member["name"]: member for member in document["members"]}


def test_text_shows_the_version_and_source_lines(project):
    result = project.command("api", "httpx.Response")
    lines = [" ".join(line.split()) for line in result.run.outlines]
    assert lines[0] == f"httpx.Response (httpx {version('httpx')})"
    line = inspect.getsourcelines(httpx.Response.aclose)[1]
    assert f"httpx/_models.py:{line} async def aclose() -> None" in lines
    assert any(line.endswith(" is_success: bool # read-only property") for line in lines)


def test_json_of_the_projects_own_class(project):
    project.write({"src/shop.py": "class Cart:\n    def add(self, item: str, /, *, note='\\x1b[2J') -> int: ...\n"})
    document = json.loads(str(project.command("api", "shop.Cart.add", "--json").run.stdout))
    assert (document["kind"], document["type"], document["defined_at"]) == ("method", "int", "src/shop.py:2")
    assert document["parameters"] == [
        {"name": "item", "passing": "positional", "required": True, "type": "str"},
        {"name": "note", "passing": "keyword", "required": False, "type": "Any"},
    ]


def test_a_class_lists_what_a_real_instance_has(describe):
    listed = members(describe("httpx.Response"))
    assert {name for name in listed if name[0] != "_"} == {name for name in dir(httpx.Response(200)) if name[0] != "_"}
    assert (listed["url"]["read_only"], listed["encoding"]["read_only"]) == (True, False)


def test_a_module_lists_its_exports_and_not_its_imports(describe):
    assert set(members(describe("httpx"))) >= {"get", "Client", "codes"}
    assert not set(members(describe("httpx"))) & {"typing", "Any", "UseClientDefault"}
    assert "Message" not in members(describe("smtplib"))


@pytest.mark.parametrize(
    ("name", "declaration"),
    [
        ("shlex.quote", "def quote(s: str) -> str"),
        (" httpx:Response.status_code ", "status_code: int"),
        ("httpx.Client.close()", "def close() -> None"),
        ("redis.Redis.get", "def get("),
        ("redis.asyncio.Redis.get", "async def get("),
        ("aiobotocore:sqs.purge_queue", "async def purge_queue(*, QueueUrl: str)"),
    ],
)
def test_functions_and_members(describe, name, declaration):
    assert describe(name)["declaration"].startswith(declaration)


@pytest.mark.parametrize("client", ["boto3:s3", 'boto3.client("s3")', "boto3.client(S3)", "botocore.client.S3"])
def test_a_boto3_operation_shows_its_parameters_and_keys(describe, client):
    document = describe(f"{client}.get_object")
    assert [p["name"] for p in document["parameters"] if p["required"]] == ["Bucket", "Key"]
    assert members(document)["Body"]["type"] == "StreamingBody"
    assert document["dependency"] == {"name": "botocore", "version": version("botocore")}


def test_a_list_that_may_be_incomplete_says_so(describe):
    assert "__getattr__" in describe("argparse.Namespace")["doubt"]
    assert describe("httpx.Response")["doubt"] == ""


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("htpx.Client", "The nearest is httpx$"),
        ("httpx.response", "The nearest is httpx.Response$"),
        ("httpx.Response.statuscode", "The nearest is httpx.Response.status_code$"),
        ("email.mim", "The nearest is email.mime$"),
        ("boto3:dynamo", "The nearest is boto3:dynamodb$"),
        ("boto3:s3.get_objects", "The nearest is boto3:s3.get_object$"),
        ("httpx..Client", "neither a dotted name"),
        ("", "neither a dotted name"),
        ("a." * 200, "up to 300 characters"),
    ],
)
def test_an_unknown_name(describe, name, message):
    with pytest.raises(SettingError, match=message):
        describe(name)


def test_an_error_exits_with_2(project):
    result = project.command("api", "httpx.Respons")
    assert (result.code, result.run.outlines) == (2, [])
    assert result.run.errlines == ["mockfidelity api: httpx has no 'Respons'. The nearest is httpx.Response"]
