"""Why a call never raises an exception."""

import ast

import pytest
from reading import read, scope_at

from mockfidelity import adapters as a
from mockfidelity.api.reals import Frame
from mockfidelity.inference import call_arguments, symbols

S3 = 'boto3.client("s3")'
CALLS = [
    ("subprocess.run([])", "subprocess.CalledProcessError", "only with check=True"),
    ("subprocess.run([], check=True)", "subprocess.CalledProcessError", None),
    ("subprocess.run([], **options)", "subprocess.CalledProcessError", None),
    ("subprocess.call([])", "subprocess.CalledProcessError", "only reports the exit code"),
    ("subprocess.check_output([])", "subprocess.CalledProcessError", None),
    ("subprocess.check_output([])", "subprocess.TimeoutExpired", "given a timeout"),
    ("subprocess.Popen([]).wait(5)", "subprocess.TimeoutExpired", None),
    ('os.environ.get("HOME")', "KeyError", "for a missing key"),
    ('redis.Redis().hget("k", "f")', "KeyError", "a missing key"),
    ('redis.Redis().hget("k", "f")', "redis.ConnectionError", None),
    (f"{S3}.head_object()", f"{S3}.exceptions.NoSuchKey", "no body"),
    (f"{S3}.head_object()", f"{S3}.exceptions.ClientError", None),
    (f"{S3}.put_object()", f"{S3}.exceptions.NoSuchBucket", None),
    (f"{S3}.get_object()", "FileNotFoundError", "with a ClientError"),
]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    functions = (f"def f{n}(options):\n    return {call}, {caught}\n" for n, (call, caught, _) in enumerate(CALLS))
    return read(tmp_path_factory.mktemp("raises"), "import boto3, os, redis, subprocess\n" + "".join(functions))


@pytest.mark.parametrize(("number", "clause"), [(n, row[2]) for n, row in enumerate(CALLS)])
def test_an_adapter_says_why_not_or_nothing(api, number, clause):
    frame = Frame(scope_at(api, f"app.f{number}"))
    call, caught = frame.scope.node.body[0].value.elts
    with api.query():
        callee, exception = api.infer(call.func, frame), api.as_type(api.infer(caught, frame))
        name, arguments = ast.unparse(caught).rpartition(".")[2], call_arguments.of(api, call, frame)
        answer = api.ask(a.RaisesQuestion(symbols.path_of(callee), callee, arguments, exception, name))
    assert answer is None if clause is None else clause in answer
