"""Whatever production did to a double is checked, counted as unverified, or named as unwatched."""

import os

import pytest

MAIL = """
    import smtplib
    def send(client: smtplib.SMTP):
        assert client is not None
        return client.hang_up()
"""


def places(result, rule="invented-attribute"):
    return sorted(finding["used_at"] for finding in result.findings if finding["rule"] == rule)


def test_production_that_something_else_compiles_is_watched(project):
    explained = MAIL + "    def check(client: smtplib.SMTP):\n        assert client.port == 25\n"
    project.write(
        {
            "conftest.py": "import pytest\npytest.register_assert_rewrite('explained')",
            "explained.py": explained,
            "typed.py": MAIL.replace("def send", "import typeguard\n    @typeguard.typechecked\n    def send"),
            "script.py": MAIL,
            "shop/ab_tests/mail.py": MAIL,
        }
    )
    test = """
        import runpy, types, pytest
        from unittest.mock import Mock
        import explained, typed, shop.ab_tests.mail
        def test_all():
            for send in (explained.send, typed.send, runpy.run_path(__file__[:-11] + "script.py")["send"]):
                send(Mock())
            shop.ab_tests.mail.send(Mock())
        def test_messages_are_pytests_own():
            with pytest.raises(AssertionError, match=r"assert 1 == 25\\n \\+  where 1 = namespace\\(port=1\\).port$"):
                explained.check(types.SimpleNamespace(port=1))
    """
    result = project.run("--mockfidelity-level=warning", test=test)
    result.run.assert_outcomes(passed=2)
    assert places(result) == [
        "explained.py:4",
        "explained.py:6",
        "script.py:4",
        "shop/ab_tests/mail.py:4",
        "typed.py:6",
    ]
    assert result.report["notes"] == []


def test_what_is_not_watched_is_named_with_its_cause(project, monkeypatch):
    app = """
        import inspect, os, sibling
        from shop import pay_stubs
        def recompiled(function):
            names = {}
            exec(compile(inspect.getsource(function).partition("\\n")[2], __file__, "exec"), names)
            return names[function.__name__]
        @recompiled
        def send(client): client.quit()
    """
    test = """
        import os, app, fakes
        from unittest.mock import Mock
        def test_doubled():
            app.send(Mock())
    """
    files = {"app.py": app, "test_app.py": test, "shop/pay_stubs.py": MAIL, "fakes.py": ""}
    project.write({f"service/{name}": text for name, text in files.items()} | {"shared/sibling.py": MAIL})
    project.write({"service/pytest.ini": "[pytest]\npythonpath = . ../shared"})
    project.path /= "service"
    monkeypatch.chdir(project.path)
    result = project.run()
    named = {note.partition(" is not watched: ")[0] for note in result.report["notes"]}
    assert named == {"../shared/sibling.py", "app.py:send", "shop/pay_stubs.py"}
    assert result.code == 1


@pytest.mark.parametrize(("sign", "code"), [("../.git/HEAD", 1), ("../shared/pyproject.toml", 0)])
def test_a_folder_beside_the_root_is_the_projects_unless_it_has_a_project_of_its_own(project, monkeypatch, sign, code):
    project.write({".git/HEAD": "", "shared/sibling.py": MAIL, "service/app.py": "import sibling"})
    project.path /= "service"
    project.write({"pytest.ini": "[pytest]\npythonpath = . ../shared", sign: ""})
    monkeypatch.chdir(project.path)
    result = project.run(test="import app\ndef test_nothing(): assert app")
    assert "../shared/sibling.py is not watched" in result.output
    assert result.code == code


LOADERS = {
    "relative": ("runpy.run_path('relative.py')", True),
    "by_spec": ("loaded(util.spec_from_file_location('by_spec', 'by_spec.py'))", True),
    "bin/tool": ("loaded(util.spec_from_loader('tool', machinery.SourceFileLoader('tool', 'bin/tool')))", True),
    "compiled": ("run(compile(Path('compiled.py').read_text(), 'compiled.py', 'exec'))", False),
    "as_text": ("run(Path('as_text.py').read_text())", False),
    "as_bytes": ("run(Path('as_bytes.py').read_bytes())", False),
}


def test_each_file_that_ran_is_watched_or_named_however_it_was_loaded(project):
    test = """
        import runpy
        from importlib import machinery, util
        from pathlib import Path
        from unittest.mock import Mock
        def loaded(spec):
            spec.loader.exec_module(module := util.module_from_spec(spec))
            return vars(module)
        def run(code):
            exec(code, names := {})
            return names
        def test_all():
            run(Path("constants.py").read_text())
    """
    test += "".join(f"        {load}['send'](Mock())\n    " for load, _ in LOADERS.values())
    files = {name if "/" in name else f"{name}.py": is_watched for name, (_, is_watched) in LOADERS.items()}
    project.write({name: f"{MAIL}    # {name}" for name in files} | {"constants.py": "VERSION = 1"})
    result = project.run(test=test)
    assert places(result) == sorted(f"{name}:4" for name in files if files[name])
    (gap,) = result.report["gaps"]
    assert gap["text"].startswith("as_bytes.py, as_text.py, compiled.py are not watched")


@pytest.mark.parametrize("folder", ["packages/post/src", "services/post", "python"])
def test_an_installed_copy_is_watched_from_wherever_in_the_project_it_came(project, folder):
    source = {"post/__init__.py": "", "post/mail.py": MAIL}
    project.write({f"{home}/{name}": source[name] for home in (folder, "env/site-packages") for name in source})
    project.write({"pytest.ini": "[pytest]\npythonpath = env/site-packages", "packages/post/pyproject.toml": ""})
    result = project.run(test="import post.mail, unittest.mock\ndef test_send(): post.mail.send(unittest.mock.Mock())")
    assert places(result) == [f"{folder}/post/mail.py:4"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("depth", [1, 2])
def test_what_a_tests_own_fork_does_to_a_double_is_checked_or_is_a_gap(project, depth):
    test = f"""
        import os, app
        from unittest.mock import Mock
        def in_fork(depth):
            if not depth:
                app.send(Mock())
            elif child := os.fork():
                os.waitpid(child, 0)
            else:
                in_fork(depth - 1)
                os._exit(0)
        def test_send():
            in_fork({depth})
    """
    result = project.run(app=MAIL, test=test)
    assert result.code == 1
    assert places(result) == (["app.py:4"] if depth == 1 else [])
    assert result.report["is_complete"] == (depth == 1)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_test_that_runs_in_a_fork_is_checked(project):
    # As pytest-forked does, which does not run on pytest 9.
    conftest = """
        import os, pickle
        from _pytest.runner import runtestprotocol
        def pytest_runtest_protocol(item):
            out, into = os.pipe()
            if os.fork() == 0:
                with open(into, "wb") as pipe:
                    pickle.dump(runtestprotocol(item, log=False), pipe)
                os._exit(0)
            os.close(into)
            with open(out, "rb") as pipe:
                for report in pickle.load(pipe):
                    item.ihook.pytest_runtest_logreport(report=report)
            return True
    """
    project.write({"conftest.py": conftest})
    test = "import app, unittest.mock\ndef test_send(): app.send(unittest.mock.Mock())"
    result = project.run(app=MAIL, test=test)
    assert (places(result), result.report["notes"]) == (["app.py:4"], [])


def test_doctests_and_shared_fixtures_bring_doubles_too(project):
    app = """
        import smtplib
        def documented(client: smtplib.SMTP):
            '''
            >>> class Line: pass
            >>> line = Line(); line.busy = True
            >>> documented(line)
            True
            '''
            return client.busy
        def dial(client: smtplib.SMTP): client.dial()
        def hang_up(client: smtplib.SMTP): client.hang_up()
        def legacy(client: smtplib.SMTP): client.legacy()
    """
    test = """
        import app, pytest
        from unittest.mock import Mock
        @pytest.fixture(scope="module")
        def line():
            yield app.dial(Mock())
            app.hang_up(Mock())
        @pytest.mark.mockfidelity(level="off")
        def test_first(line): app.legacy(Mock())
        def test_checked(line): pass
        @pytest.mark.mockfidelity(level="off")
        def test_last(line): app.legacy(Mock())
    """
    result = project.run("--doctest-modules", app=app, test=test)
    assert {finding["member"]: finding["tests"] for finding in result.findings} == {
        "busy": ["app.py::app.documented"],
        "dial": ["test_app.py::test_checked"],
        "hang_up": ["test_app.py::test_checked"],
    }


def test_a_double_that_comes_late_to_a_hot_site_is_checked_or_counted(project):
    app = """
        import io
        def flush(files: list[io.StringIO]): return [file.flush() for file in files]
        def close(files: list[io.StringIO]): return [file.close() for file in files]
        def tell(files: list[io.StringIO]): return [file.tell() for file in files]
        def read(files: list[io.StringIO]): return [file.read() for file in files]
    """
    test = """
        import io, app
        from unittest.mock import Mock
        class Pipe:
            def flush(self): pass
            def tell(self): return 0
        def test_fake(): app.flush([io.StringIO()] * 3000 + [Pipe()])
        def test_bare_mock(): app.close([io.StringIO()] * 30_000 + [Mock()])
        def test_too_late(): app.tell([io.StringIO()] * 300_000 + [Pipe()])
        def test_no_double(): app.read([io.StringIO()] * 300_000)
    """
    uses = project.run(app=app, test=test).report["uses"]
    verdicts = {use["used_at"]: use["verdict"] for use in uses}
    assert verdicts == {"app.py:2": "faithful", "app.py:3": "faithful", "app.py:4": "unverified"}


def test_stubbed_exchanges_are_counted_by_host_and_real_ones_are_not(project):
    app = """
        import asyncio, aiohttp, httpx, requests
        def by_requests(url): return requests.get(url, proxies={"http": ""}).status_code
        def by_httpx(url, **options): return httpx.Client(trust_env=False, **options).get(url).status_code
        async def gathered(url, **options): await asyncio.gather(httpx.AsyncClient(trust_env=False, **options).get(url))
        async def by_aiohttp(url):
            async with aiohttp.ClientSession() as session:
                (await session.get(url)).release()
    """
    test = """
        import asyncio, http.server, inspect, threading
        from unittest.mock import Mock
        import aiohttp, httpx, requests, responses, respx, yarl
        import app
        PATH = "/planted?token=planted"
        TRANSPORT = httpx.MockTransport(lambda request: httpx.Response(200))
        @responses.activate
        def test_responses():
            responses.get(f"http://ann:planted@a.test{PATH}"), responses.get("http://tests-own.test")
            app.by_requests(f"http://ann:planted@a.test{PATH}"), requests.get("http://tests-own.test")
        @respx.mock
        def test_respx():
            respx.get("http://b.test")
            app.by_httpx(f"http://b.test")
        def test_transport():
            app.by_httpx(f"http://c.test{PATH}", transport=TRANSPORT)
            asyncio.run(app.gathered(f"http://d.test{PATH}", transport=TRANSPORT))
        def test_aiohttp(monkeypatch):
            async def request(session, method, url, **_):
                names = inspect.signature(aiohttp.ClientResponse).parameters.keys() - {"method", "url"}
                return aiohttp.ClientResponse(method, yarl.URL(url), **{name: Mock() for name in names})
            monkeypatch.setattr(aiohttp.ClientSession, "_request", request)
            asyncio.run(app.by_aiohttp(f"http://e.test{PATH}"))
        def test_real():
            with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
                threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
                url = f"http://127.0.0.1:{server.server_port}"
                app.by_requests(url), app.by_httpx(url)
                asyncio.run(app.gathered(url)), asyncio.run(app.by_aiohttp(url))
                server.shutdown()
    """
    result = project.run(app=app, test=test)
    result.run.assert_outcomes(passed=5)
    counted = [(use["used_at"], use["site"]["member"], use["verdict"]) for use in result.report["uses"]]
    lines = {"a": 2, "b": 3, "c": 3, "d": 4, "e": 7}
    assert counted == [(f"app.py:{line}", f"{host}.test", "unverified") for host, line in lines.items()]
    assert "planted" not in (project.path / "report.json").read_text()
