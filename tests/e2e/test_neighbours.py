"""Beside other plugins, libraries and flags, tests keep their outcomes and the lie is still found."""

import importlib.util
import json
import multiprocessing
import re
import sys
from textwrap import dedent

import pytest

APP = '''
    import smtplib
    from typing import TYPE_CHECKING

    if TYPE_CHECKING:
        from decimal import Decimal

    def lie():
        return smtplib.SMTP("mail.example.com").hang_up()

    def honest():
        return smtplib.SMTP("mail.example.com").quit()

    def shout(text: str, price: "Decimal | None" = None) -> str:
        """
        >>> shout("a b")
        'A B'
        """
        return " ".join(word.upper() for word in text.split())

    def shouter():
        return lambda text: text.upper() + str(len(text))

    def total(values):
        result = 0
        for i in range(len(values)):
            result += values[i] * values.size
        return result
'''
HEAD = """
import pytest
from unittest.mock import patch
import app

def send():
    with patch("smtplib.SMTP"):
        app.honest()
        app.lie()
"""
PLAIN = "def test_it(): send()"

# The module that must be installed, pytest's arguments, and a test that passes.
NEIGHBOURS = {
    "asyncio": (
        "pytest_asyncio",
        "-p asyncio -o asyncio_default_fixture_loop_scope=function",
        "@pytest.mark.asyncio\nasync def test_it(): send()",
    ),
    "anyio": (
        "anyio",
        "-p anyio",
        """
        @pytest.mark.anyio
        @pytest.mark.parametrize("anyio_backend", ["asyncio"])
        async def test_it(anyio_backend):
            import anyio
            await anyio.to_thread.run_sync(send)
        """,
    ),
    "pytest-mock": (
        "pytest_mock",
        "-p pytest_mock",
        """
        def test_it(mocker):
            mocker.patch("smtplib.SMTP")
            spy = mocker.spy(app, "honest")
            app.honest(), app.lie()
            spy.assert_called_once_with()
        """,
    ),
    "rerunfailures": (
        "pytest_rerunfailures",
        "-p rerunfailures --reruns 2",
        "tries = []\ndef test_it():\n    send()\n    tries.append(1)\n    assert len(tries) == 2",
    ),
    "subtests": (
        "_pytest.subtests" if pytest.version_tuple >= (9,) else "pytest_subtests",
        "" if pytest.version_tuple >= (9,) else "-p subtests",
        "def test_it(subtests):\n    for i in range(2):\n        with subtests.test(i=i): send()",
    ),
    "pyfakefs": (
        "pyfakefs",
        "-p fakefs",
        """
        def test_it(fs):
            import os, under_fakefs
            with patch("smtplib.SMTP"):
                under_fakefs.lie()
            assert not os.path.exists(__file__)
        """,
    ),
    "freezegun": (
        "freezegun",
        "",
        "import freezegun\ndef test_it():\n    with freezegun.freeze_time('2001-01-01'): send()",
    ),
    "hypothesis": (
        "hypothesis",
        "-p hypothesispytest",
        """
        from hypothesis import given, settings, strategies
        @settings(deadline=None, max_examples=10, derandomize=True)
        @given(strategies.text())
        def test_it(text):
            app.shout(text), send()
        """,
    ),
    "typeguard": (
        "typeguard",
        "-p typeguard --typeguard-packages=app",
        """
        def test_it():
            import typeguard
            send()
            assert app.shout("a", 1) == "A"
            with pytest.raises(typeguard.TypeCheckError):
                app.shout(1)
        """,
    ),
    "responses": (
        "responses",
        "",
        """
        import late, requests, responses
        @responses.activate
        def test_it():
            responses.get("http://example.com/", json=[1])
            assert late.fetch(requests) == [1]
            send()
        """,
    ),
    "respx": (
        "respx",
        "",
        """
        import httpx, late, respx
        @respx.mock
        def test_it():
            respx.get("http://example.com/").respond(json=[1])
            assert late.fetch(httpx) == [1]
            send()
        """,
    ),
    "moto": (
        "moto",
        "",
        """
        import boto3, late, moto
        @moto.mock_aws
        def test_it():
            assert late.buckets(boto3.client("s3", region_name="us-east-1")) == ["reports"]
            send()
        """,
    ),
    "cloudpickle": (
        "cloudpickle",
        "",
        """
        import cloudpickle, subprocess, sys
        def test_it():
            pickled = cloudpickle.dumps(app.shouter())
            script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)('a'))"
            assert subprocess.check_output([sys.executable, "-c", script], input=pickled).strip() == b"A1"
            assert b"mockfidelity" not in pickled.replace(app.__file__.encode(), b"")
            send()
        """,
    ),
    "multiprocessing": (
        "multiprocessing",
        "",
        f"""
        import multiprocessing
        def test_it():
            for method in {multiprocessing.get_all_start_methods()}:
                with multiprocessing.get_context(method).Pool(1) as pool:
                    assert pool.map(app.shout, ["a"]) == ["A"]
            send()
        """,
    ),
    "numba": (
        "numba",
        "",
        "import numba, numpy\ndef test_it():\n    assert numba.njit(app.total)(numpy.arange(3)) == 9\n    send()",
    ),
    "flags": ("pytest", "-W error -x -p no:cacheprovider --import-mode=importlib -o pythonpath=.", PLAIN),
}
LATE = """
    import app

    def fetch(http):
        return http.get("http://example.com/").json()

    def buckets(s3):
        s3.create_bucket(Bucket="reports")
        return [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]
"""


def needs(module):
    if not importlib.util.find_spec(module):
        pytest.skip(f"{module} is not installed")


def assert_only_the_lie(result, tests):
    assert [(found["member"], found["used_at"]) for found in result.findings] == [("hang_up", "app.py:8")]
    assert (result.summary["unfaithful"], result.report["notes"], result.code) == (1, [], 1)
    outcomes = result.run.parseoutcomes()
    assert (outcomes["failed"], outcomes.get("passed", 0)) == (1, tests - 1)


# A run takes seconds, so neighbours share one, each with a test file of its own.
@pytest.mark.parametrize("names", [sorted(NEIGHBOURS.keys() - {"typeguard", "flags"}), ["typeguard"], ["flags"]])
def test_beside(project, names):
    names = [name for name in names if importlib.util.find_spec(NEIGHBOURS[name][0])]
    if not names:
        pytest.skip("not installed")
    files = {f"test_{name.replace('-', '_')}.py": HEAD + dedent(NEIGHBOURS[name][2]) for name in names}
    project.write(files | {"late.py": LATE, "under_fakefs.py": "import app\ndef lie(): app.lie()"})
    result = project.run(*(argument for name in names for argument in NEIGHBOURS[name][1].split()), app=APP)
    assert_only_the_lie(result, tests=len(names))
    assert {test.partition("::")[0] for test in result.findings[0]["tests"]} == set(files)


def test_doctests(project):
    project.write({"test_mail.txt": ">>> import test_app\n>>> test_app.send()\n"})
    result = project.run("--doctest-modules", app=APP, test=HEAD)
    assert_only_the_lie(result, tests=2)
    assert result.findings[0]["tests"] == ["test_mail.txt::test_mail.txt"]


MANY = HEAD + "@pytest.mark.parametrize('n', range(6))\ndef test_it(n): send()\n"


def test_xdist_and_random_order_find_what_a_serial_run_does(project):
    needs("xdist"), needs("random_order")
    serial = project.run(app=APP, test=MANY)
    spread = project.run("-p", "xdist", "-n", "2")
    assert_only_the_lie(spread, tests=6)
    assert spread.report == serial.report
    shuffled = project.run("-p", "random_order", "--random-order-seed=1")
    assert_only_the_lie(shuffled, tests=6)
    assert shuffled.report["uses"] == serial.report["uses"]
    assert sorted(shuffled.findings[0]["tests"]) == serial.findings[0]["tests"]


@pytest.mark.parametrize("arguments", [["-p", "mockfidelity"], ["-p", "mockfidelity.plugin"]], ids=["flag", "marker"])
def test_a_crashed_worker_is_reported(project, arguments):
    needs("xdist")
    test = HEAD + "pytestmark = pytest.mark.mockfidelity\ndef test_crash(): import os; os._exit(1)\n" + PLAIN
    project.write({"app.py": APP, "test_app.py": test})
    result = project.pytest(*arguments, "-p", "xdist", "-n", "1")
    assert "the worker gw0 crashed" in result.output
    assert "invented-attribute" in result.output


BRANCHES = """
    import contextlib
    from os import (
        sep,
    )

    def route(box, items):
        if box.ready and (
            box.size > 2 or not box.name
        ):
            return box.name
        for item in items:
            if item.real: continue
            while box.parts.pop():
                box.size += 1
            else:
                break
        else:
            box.size = 0
        with contextlib.suppress(KeyError), contextlib.nullcontext(box.name) as name:
            box.table[name]
            return None
        match box.size:
            case 0 if box.ready:
                return (box.name
                        .upper()
                        .lower())
            case 1:
                later = lambda: box.name.title()
        return [part.real
                for part in box.parts
                if part.imag] if box.ready else sep.join(box.name)

    def last(box):
        if box.ready:
            box.parts.clear()

    def half(box):
        while box.parts:
            box.parts.pop()
            return
        assert box.name, box.size

    def never(box):
        if box.ready:
            return box.name
"""
COVERING = """
    from types import SimpleNamespace
    import app

    def box(**given):
        return SimpleNamespace(**dict(ready=True, size=0, name="a", parts=[0, 1], table={}) | given)

    def test_it():
        for _ in range(1200):
            app.route(box(), [1]), app.last(box()), app.half(box())
        app.route(box(), [0]), app.route(box(ready=False), [])
"""


@pytest.mark.parametrize("core", ["ctrace", "pytrace", *["sysmon"] * (sys.version_info >= (3, 14))])
def test_coverage_gives_the_same_figures(project, monkeypatch, core):
    needs("pytest_cov")
    monkeypatch.setenv("COVERAGE_CORE", core)
    project.write({"app.py": BRANCHES, "test_app.py": COVERING})

    def measure(run):
        result = run("-p", "pytest_cov", "--cov=app", "--cov-branch", "--cov-report=json")
        assert result.code == 0
        return json.loads((project.path / "coverage.json").read_bytes())["files"], result

    (plain, _), (watched, result) = measure(project.pytest), measure(project.run)
    assert watched == plain
    assert plain["app.py"]["missing_branches"]
    assert result.summary["uses"]


STEPPING = """
def test_it(monkeypatch):
    with patch("smtplib.SMTP"):
        breakpoint()
        app.shout("a"), monkeypatch.setattr(app, "total", None)
        app.lie()
"""


def test_stepping_visits_the_same_lines(project):
    project.write({"app.py": APP, "test_app.py": HEAD + STEPPING})

    def stops(*arguments):
        command = [sys.executable, "-m", "pytest", *arguments]
        run = project.pytester.run(*command, stdin=b"step\n" * 150 + b"continue\n", timeout=300)
        places = re.findall(r"> (\S+\(\d+\)\S+?)\(\)", str(run.stdout))
        return list(dict.fromkeys(places)), run

    (plain, _), (watched, run) = stops(), stops("-p", "mockfidelity")
    assert any(place.endswith("app.py(8)lie") for place in plain)
    assert watched == plain
    assert "invented-attribute" in str(run.stdout)


def test_post_mortem_opens_in_production(project):
    project.write({"app.py": APP, "test_app.py": HEAD + PLAIN + "\ndef test_fails(): app.shout(None)"})
    command = [sys.executable, "-m", "pytest", "-p", "mockfidelity", "--pdb"]
    run = project.pytester.run(*command, stdin=b"continue\n", timeout=300)
    assert re.findall(r"^> \S+?(\w+\.py\(\d+\))", str(run.stdout), re.MULTILINE) == ["app.py(18)"]
    run.assert_outcomes(failed=2)


@pytest.mark.parametrize(
    ("stop", "code"),
    [("assert 0", 1), ("signal.raise_signal(signal.SIGINT)", 2), ("pytest.exit('enough')", 2)],
)
def test_a_run_that_stops_early_is_still_checked(project, stop, code):
    test = f"""{HEAD}{PLAIN}
def test_stop():
    import signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    {stop}
def test_never(): pass
"""
    result = project.run("-x", app=APP, test=test)
    assert (result.rules, result.code) == (["invented-attribute"], code)


def test_other_tools_agree_with_the_exit_code(project):
    test = """
        import pytest, app
        from unittest.mock import Mock
        def test_passes(): app.first(Mock())
        def test_fails(): assert not app.second(Mock())
        def test_skips(): pytest.skip(str(app.third(Mock())))
        def test_other(): pass
    """
    app = "import smtplib\n" + "".join(
        f"def {n}(s: smtplib.SMTP): return s.{n}\n" for n in ("first", "second", "third")
    )
    html = ["-ppytest_html.plugin", "-ppytest_html.fixtures", "-ppytest_metadata.plugin", "--html=page.html"]
    project.run(*html, app=app, test=test).run.assert_outcomes(passed=1, failed=3)
    page = (project.path / "page.html").read_text()
    assert re.findall(r"(\d+) (?:Failed|Passed|Skipped)", page) == ["3", "1", "0"]


@pytest.mark.parametrize(
    "hook", ["pytest_sessionfinish(session): session.exitstatus = 1", "pytest_sessionfinish(): pass"]
)
def test_verify_agrees_with_the_exit_code(project, hook):
    project.write({"conftest.py": f"def {hook}"})
    result = project.run(app="VALUE = 1", test="import app\ndef test_value(): assert app.VALUE")
    assert result.code == ("exitstatus" in hook)
    assert project.command("verify", "report.json").code == result.code
