"""When something cannot be checked, the run says why, and its tests are left alone."""

import sys
from textwrap import dedent

import pytest

from mockfidelity.api import sources
from mockfidelity.observe.importing import MAX_SOURCE_BYTES

LIBRARY = "class Client:\n    def close(self): pass\n"
APP = """
    def run():
        import {name}
        {name}.Client().hang_up()
"""
TEST = """
    from unittest.mock import MagicMock, patch
    import app

    def test_run():
        with patch.dict("sys.modules", {name}=MagicMock()):
            app.run()
"""
SMTP_APP = "import smtplib\ndef run(): smtplib.SMTP().hang_up()"
SMTP_TEST = "from unittest.mock import patch\nimport app\ndef test_run():\n    with patch('smtplib.SMTP'): app.run()\n"


def use_libraries(project, libraries):
    """Write libraries that the tests replace, and so never import."""
    for name, text in libraries.items():
        test = TEST.format(name=name).replace("import app", f"import app_{name} as app")
        project.write({f"site-packages/{name}.py": text, f"app_{name}.py": APP.format(name=name)})
        project.write({f"test_{name}.py": test})
    project.write({"pytest.ini": "[pytest]\npythonpath = site-packages"})


def test_libraries_that_misbehave_are_unverified_and_spoil_no_other(project):
    libraries = {
        "prints": "import os; print('{noise'); os.write(2, b'\\xffnoise')\n" + LIBRARY,
        "raises": LIBRARY + "raise RuntimeError",
        "exits": LIBRARY + "raise SystemExit",
        "unparsable": LIBRARY + "def (",
        "huge": LIBRARY + "#" * sources.MAX_SOURCE_BYTES,
    }
    use_libraries(project, libraries)
    result = project.run()
    assert [found["used_at"] for found in result.findings if found["severity"] == "error"] == ["app_prints.py:3"]
    assert "noise" not in result.output
    reasons = {"raises": "RuntimeError", "exits": "SystemExit", "unparsable": "cannot be parsed"}
    for name, reason in (reasons | {"huge": "over 16,000,000 bytes"}).items():
        uses = [use for use in result.report["uses"] if use["used_at"] == f"app_{name}.py:3"]
        assert any(use["verdict"] == "unverified" and reason in use["reason"] for use in uses), name
    result.run.assert_outcomes(passed=len(libraries) - 1, failed=1)


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("import time; time.sleep(600)", "time-limit"),
        ("import os; os._exit(9)", "process-died"),
        ("raise ImportError from MemoryError()", "out-of-memory"),
        ("raise OSError(28, 'No space left on device')", "system-error"),
    ],
)
def test_an_import_that_the_machine_cuts_short_is_a_gap_unless_the_library_is_ignored(project, statement, kind):
    use_libraries(project, {"heavy": LIBRARY + statement})
    limit = f"-omockfidelity_import_timeout={0.5 if kind == 'time-limit' else 60}"
    result = project.run(limit)
    assert [gap["kind"] for gap in result.report["gaps"]] == [kind]
    result.run.assert_outcomes(passed=1, errors=1)
    assert project.command("verify", "report.json", "--allow-overrides").code == 1
    assert project.run(limit, "-omockfidelity_ignore=heavy").code == 0


@pytest.mark.parametrize(
    "edit",
    [
        "Path('app.py').write_text('\\n' + Path('app.py').read_text())",
        "Path('app.py').write_text(Path('app.py').read_text().replace('hang_up', 'getsock'))",
        "Path('app.py').unlink()",
        "Path('test_app.py').write_text('')",
    ],
)
def test_a_file_that_is_saved_while_the_tests_run_is_a_gap(project, edit):
    project.write({"test_z.py": f"from pathlib import Path\ndef test_save(): {edit}"})
    result = project.run(app=SMTP_APP, test=SMTP_TEST)
    assert "edited" in [gap["kind"] for gap in result.report["gaps"]]
    assert result.code == 1


def test_a_file_that_is_only_touched_or_that_tests_make_and_delete_is_no_gap(project):
    test = """
        from pathlib import Path
        import app
        def test_files():
            Path("app.py").write_text(Path("app.py").read_text())
            Path("made.py").write_text("VALUE = 1")
            __import__("importlib").invalidate_caches()
            import made
            Path("made.py").unlink()
    """
    assert project.run(app=SMTP_APP, test=test).code == 0


def test_a_run_whose_report_cannot_be_written_fails_and_its_other_reports_say_so(project):
    project.write({"conftest.py": "def pytest_sessionstart():\n    import os; os.mkdir('taken.md')"})
    result = project.run("--mockfidelity-report=taken.md", app=SMTP_APP.replace("hang_up", "quit"), test=SMTP_TEST)
    result.run.assert_outcomes(passed=1, errors=1)
    assert [gap["text"] for gap in result.report["gaps"]] == ["taken.md could not be written: Is a directory"]
    assert result.report["receipt"]["exit_code"] == 1


def test_production_that_cannot_be_rewritten_runs_as_it_is(project):
    test = """
        import pytest
        def test_run():
            import deep, huge
            assert (deep.total(1), huge.ok) == (600, True)
            with pytest.raises(SyntaxError):
                import broken
    """
    deep = "def total(n): return " + " + ".join(["n.real"] * 600)
    project.write({"deep.py": deep, "huge.py": "ok = True\n" + "#" * MAX_SOURCE_BYTES, "broken.py": "def ("})
    result = project.run(test=test)
    result.run.assert_outcomes(passed=1, errors=1)
    assert [gap["text"] for gap in result.report["gaps"]] == [
        "deep.py is not watched: rewriting it failed with RecursionError",
        "huge.py is not watched: it is over 4,000,000 bytes",
    ]


def test_an_expression_that_first_runs_at_the_recursion_limit_is_no_fault(project):
    app = """
        def note(depth): ...
        def descend(depth):
            try:
                descend(depth + 1)
            except RecursionError:
                note(depth)
    """
    result = project.run(app=app, test="import app\ndef test_run(): app.descend(0)")
    assert (result.code, result.report["notes"]) == (0, [])


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(
    ("level", "marker", "code"), [("warning", "", 0), ("error", "", 1), ("warning", "mockfidelity('strict')", 1)]
)
@pytest.mark.fresh
def test_a_killed_analysis_is_reported_and_fails_at_a_failing_level(project, level, marker, code):
    project.write({"fatal.py": "import signal\nsignal.raise_signal(signal.SIGKILL)"})
    test = SMTP_TEST + f"import pytest; pytestmark = pytest.mark.{marker}" * bool(marker)
    result = project.run("-omockfidelity_adapters=fatal.py", f"--mockfidelity-level={level}", app=SMTP_APP, test=test)
    assert "nothing was checked, because the analysis process was killed by signal 9" in result.output
    assert (result.code, result.report["is_complete"]) == (code, False)
    result.run.assert_outcomes(passed=1, errors=code)


def test_a_report_that_cannot_be_written_or_a_plugin_that_raises_hides_no_finding(project):
    conftest = "def pytest_runtest_logreport(report):\n    assert not report.failed"
    project.write({"conftest.py": conftest + "\ndef pytest_sessionstart():\n    import os; os.mkdir('taken.json')"})
    result = project.run("--mockfidelity-report=taken.json", app=SMTP_APP, test=SMTP_TEST)
    assert (result.rules, result.code) == (["invented-attribute"], 1)
    assert "taken.json could not be written" in result.output
    assert "another plugin raised AssertionError on this failure: invented-attribute" in result.output


SECRET_APP = """
    import os, smtplib

    def run(secret, client):
        server = smtplib.SMTP(secret, source_address={secret: [secret, {secret}]})
        server.login(secret, password=secret.encode(), token=(secret, int(secret, 36)))
        server.host = secret
        client.send(secret).get(secret)
        return server.noop().title(), server.docmd(secret)[secret], os.getcwd().wave
"""
SECRET_TEST = """
    import contextlib, os
    from types import SimpleNamespace
    from unittest.mock import Mock, patch
    import app

    def test_run(monkeypatch):
        secret = "hunter2secret"
        monkeypatch.setattr(app, "KEY", "hunter2secret", raising=False)
        server = Mock(name=secret, **{"noop.return_value": secret, "docmd.return_value": {secret: int(secret, 36)}})
        with patch("smtplib.SMTP", return_value=server), patch("os.getcwd", lambda: "hunter2secret"):
            with contextlib.suppress(AttributeError):
                app.run(secret, SimpleNamespace(send=lambda text: {"hunter2secret": text}))
"""


def test_no_report_or_cache_holds_a_value_nor_a_report_an_absolute_path(project):
    names = ["out.json", "out.html", "out.md", "out.sarif"]
    reports = (f"--mockfidelity-report={name}" for name in names)
    result = project.run("-v", "--mockfidelity-level=strict", *reports, app=SECRET_APP, test=SECRET_TEST)
    assert "bad-call" in result.rules
    written = [(project.path / name).read_bytes() for name in names]
    cached = [path.read_bytes() for path in project.path.glob(".pytest_cache/d/mockfidelity/*")]
    assert cached
    for content in (result.output.encode(), *written, *cached):
        assert b"hunter2" not in content
        assert str(int("hunter2secret", 36)).encode() not in content
    for content in written:
        assert not any(folder.encode() in content for folder in (str(project.path), sys.prefix, sys.base_prefix))


@pytest.mark.parametrize(("optimize", "rules"), [(-1, ["invented-attribute"]), (2, [])])
def test_another_tools_loader_hides_only_the_modules_that_it_changes(project, optimize, rules):
    conftest = f"""
        import importlib.machinery as machinery, sys
        class Loader(machinery.SourceFileLoader):
            def source_to_code(self, data, path, *rest, **more):
                return super().source_to_code(data, path, _optimize={optimize})
        sys.path_hooks.insert(0, machinery.FileFinder.path_hook(
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES), (Loader, [".py"])))
        sys.path_importer_cache.pop(__file__.rpartition("conftest")[0][:-1])
        sys.dont_write_bytecode = True
    """
    project.write({"conftest.py": conftest})
    result = project.run(app=f'"""Mail."""\n{dedent(SMTP_APP)}', test=SMTP_TEST)
    assert result.rules == rules
    assert ("app.py is not watched: Loader compiles it in a way of its own" in result.output) == (not rules)
