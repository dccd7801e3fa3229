import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
from report_schema import valid_report

HTTPX = version("httpx")
APP = """
    import httpx

    def is_up(url):
        return httpx.get(url).is_success
"""
TEST = """
    from unittest.mock import patch
    import app

    def test_up():
        with patch("httpx.get"):
            assert app.is_up("https://service.example")
"""
STUBBING = """
    import sys
    from unittest.mock import MagicMock

    sys.modules["{0}"] = MagicMock()
    import app

    def test_send():
        app.send()
"""
UNPINNED = ("-o", "mockfidelity_rules=unpinned-dependency=warning")


def test_a_mismatch_is_a_warning_and_every_finding_names_the_pin(project):
    project.write({"requirements.txt": "requests==0.1\nHTTPX==0.1"})
    result = project.run(app=APP.replace("is_success", "ok"), test=TEST)
    assert result.rules == ["invented-attribute", "pin-mismatch"]
    mismatch = result.findings[1]
    assert (mismatch["severity"], mismatch["tests"]) == ("warning", ["test_app.py::test_up"])
    assert mismatch["definition"]["place"] == {"file": "requirements.txt", "line": 2}
    assert {item["dependency"]["pinned"] for item in (*result.findings, *result.report["uses"])} == {"0.1"}
    assert f"httpx.Response.ok does not exist (httpx {HTTPX}, pinned to 0.1)" in result.output
    assert f"\nhttpx {HTTPX}, pinned to 0.1: " in result.output


@pytest.fixture
def two_dependencies(project):
    project.write(
        {
            "requirements.txt": "httpx==0.1\nrequests==0.2",
            "app.py": APP,
            "test_app.py": TEST,
            "old.py": APP.replace("httpx", "requests").replace("is_success", "ok"),
            "test_old.py": TEST.replace("httpx", "requests").replace("app", "old"),
        }
    )


def mismatched(findings):
    return [[each["real"] for each in (finding, *finding["others"])] for finding in findings]


def test_dependencies_that_differ_from_one_file_share_one_warning(project, two_dependencies):
    result = project.run()
    assert mismatched(result.findings) == [["httpx", "requests"]]
    assert f"(httpx {HTTPX}, pinned to 0.1; likewise requests {version('requests')}, pinned to 0.2)" in result.output
    project.write({"requirements.txt": "httpx==0.1", "constraints.txt": "requests==0.2"})
    assert mismatched(project.run().findings) == [["httpx"], ["requests"]]


def test_a_shared_warning_is_silenced_and_recorded_by_dependency(project, two_dependencies):
    assert mismatched(project.run("-o", "mockfidelity_ignore=httpx").findings) == [["requests"]]
    project.run("test_app.py", "--mockfidelity-update-baseline")
    report = project.run().report
    assert (mismatched(report["known"]), mismatched(report["findings"])) == ([["httpx"]], [["requests"]])


@pytest.mark.parametrize("shards", [("test_old.py", "test_app.py"), (".", "test_old.py")])
def test_joined_shards_share_the_warning_as_a_whole_run_does(project, two_dependencies, shards):
    for number, path in enumerate(shards):
        project.run(path, f"--mockfidelity-report={number}.json")
    project.command("merge", "0.json", "1.json", "-o", "all.json")
    assert valid_report(project.path / "all.json")["findings"] == project.run().findings


@pytest.mark.parametrize(
    ("files", "rules"),
    [
        ({"requirements.txt": f"httpx=={HTTPX}.0"}, []),
        ({"requirements.txt": "httpx>=0.1", "constraints.txt": "httpx==0.1"}, ["pin-mismatch"]),
        ({"requirements.txt": "httpx==0.1", "pyproject.toml": "project.dependencies = 3"}, ["pin-mismatch"]),
        ({"requirements.txt": "httpx", "pyproject.toml": "project.dependencies = 3"}, []),
        ({"pyproject.toml": '[tool.poetry.dependencies]\nhttpx = "0.1"\nsix = ">=1.0.*, <3.x"'}, ["pin-mismatch"]),
        ({"requirements.txt": "httpx @ https://files.example/httpx.zip"}, []),
        ({"pyproject.toml": '[project]\ndependencies = ["httpx>=0.1"]'}, ["unpinned-dependency"]),
        ({"pyproject.toml": '[project]\ndependencies = ["httpx<0.1"]'}, ["pin-mismatch", "unpinned-dependency"]),
        ({"pyproject.toml": '[project.optional-dependencies]\nold = ["httpx==0.1"]\nnew = ["httpx"]'}, []),
    ],
)
def test_pins_and_ranges(project, files, rules):
    project.write(files)
    result = project.run(*UNPINNED, app=APP, test=TEST)
    assert (result.rules, result.code) == (rules, 0)


def test_unpinned_is_off_until_strict(project):
    assert project.run(app=APP, test=TEST).rules == []
    result = project.run("--mockfidelity-level=strict")
    assert ("unpinned-dependency" in result.rules, result.code) == (True, 1)


def test_named_files_replace_those_that_would_be_found(project):
    project.write({"requirements.txt": f"httpx=={HTTPX}", "deploy/live.txt": "httpx==0.1"})
    assert project.run("-o", "mockfidelity_pins=deploy\\live.txt", app=APP, test=TEST).rules == ["pin-mismatch"]
    result = project.run("-o", "mockfidelity_pins=deploy/gone.txt")
    assert (result.rules, result.output.count("deploy/gone.txt cannot be read")) == ([], 1)


def test_an_unreadable_file_gives_one_note_and_the_run_goes_on(project):
    project.write({"uv.lock": "version = 1\n<<<<<<< HEAD\n"})
    result = project.run(*UNPINNED, app=APP.replace("is_success", "ok"), test=TEST)
    assert result.rules == ["invented-attribute"]
    assert result.output.count("uv.lock") == result.output.count("pins were not checked, because uv.lock:2 ") == 1


def test_a_warm_run_parses_nothing_and_still_sees_an_edit(project):
    parser = "mockfidelity.core.pin_files.reading"
    spy = f"import sys\ndef pytest_unconfigure():\n    print('parsed:', {parser!r} in sys.modules)"
    project.write({"requirements.txt": "-r base.txt", "base.txt": "httpx==0.1", "conftest.py": spy})
    cold, warm = project.run(app=APP, test=TEST), project.run()
    assert ("parsed: True" in cold.output, "parsed: False" in warm.output) == (True, True)
    assert (warm.findings, warm.rules) == (cold.findings, ["pin-mismatch"])
    assert (project.path / ".pytest_cache/.gitignore").exists()
    project.write({"base.txt": f"httpx=={HTTPX}"})
    assert project.run().rules == []


def test_a_namespace_package_is_held_against_its_own_distribution(project, tmp_path_factory, monkeypatch):
    packages = tmp_path_factory.mktemp("environment") / "site-packages"
    for name, installed in (("storage", "2.0"), ("queue", "9.0")):
        record = packages / f"Acme.{name}-{installed}.dist-info" / "RECORD"
        for path, text in ((packages / "acme" / f"{name}.py", "def put(key): ..."), (record, f"acme/{name}.py,,")):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    monkeypatch.setenv("PYTHONPATH", str(packages))
    shutil.copy(Path(__file__).parents[1] / "features/locks" / "uv.lock", project.path)
    result = project.run(
        app="from acme import storage\ndef is_up(url):\n    return storage.put(url)",
        test=TEST.replace("httpx.get", "acme.storage.put"),
    )
    assert [f["dependency"] for f in result.findings] == [{"name": "acme-storage", "version": "2.0", "pinned": "2.1"}]


@pytest.mark.parametrize(
    ("module", "files", "rules"),
    [
        ("pagerkit", {"requirements.txt": "httpx"}, ["invented-package"]),
        ("pagerkit", {"requirements.txt": "python-pagerkit"}, []),
        ("pagerkit", {"requirements/extra.txt": "PagerKit[sms]>=2"}, []),
        ("pagerkit", {"native/src/pagerkit.pyx": ""}, []),
        ("_winapi", {}, []),
    ],
)
def test_a_stub_for_a_package_that_nothing_accounts_for(project, module, files, rules):
    project.write(files)
    app = f"import {module}\ndef send():\n    {module}.GetVersion()"
    result = project.run(app=app, test=STUBBING.format(module))
    assert (result.rules, result.code) == (rules, 0)
    assert [(f["real"], f["used_at"]) for f in result.findings] == [(module, "app.py:1")] * len(rules)


def test_a_module_that_production_supplies_is_no_invented_package(project):
    app = """
        import sys, types
        sys.modules["pagerkit"] = types.ModuleType("pagerkit")
        import pagerkit
    """
    project.write({"requirements.txt": "httpx"})
    assert project.run(app=app, test="def test_import():\n    import app").rules == []


def test_a_mock_for_an_uninstalled_type_is_no_stub_module(project):
    app = """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            import pagerkit

        def send(pager: "pagerkit.Pager"):
            pager.page()
    """
    result = project.run(
        app=app, test="import app, unittest.mock\ndef test_send():\n    app.send(unittest.mock.Mock())"
    )
    assert (result.rules, result.summary["unverified"]) == ([], 1)
