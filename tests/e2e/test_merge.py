import json

import pytest
from report_schema import valid_report

from mockfidelity.core.findings import Level
from mockfidelity.report import shards
from mockfidelity.report.model import Contract, Report

APP = """
import httpx

def up(client: httpx.Client):
    return client.get("/").ok

def stop(client: httpx.Client):
    client.shut()

def tidy(client: httpx.Client):
    client.close()
"""
FIRST = """
from unittest.mock import MagicMock, Mock
import app

def test_z_up():
    app.up(Mock())

def test_a_up():
    app.up(MagicMock())

def test_tidy():
    app.tidy(Mock())
"""
SECOND = """
from unittest.mock import Mock
import httpx
import app

def test_up():
    app.up(Mock())

def test_stop():
    app.stop(Mock())

def test_really():
    app.tidy(httpx.Client())
"""


@pytest.fixture(autouse=True)
def suite(project):
    project.write({"app.py": APP, "test_a.py": FIRST, "test_b.py": SECOND, "requirements.txt": "httpx==0.1.0"})


def shard(project, name, *arguments):
    result = project.run(*arguments)
    (project.path / "report.json").rename(project.path / name)
    return result.report


def merged(project, *arguments):
    result = project.command("merge", *arguments, "-o", "all.json")
    assert result.code == 0, result.output
    return valid_report(project.path / "all.json")


@pytest.mark.parametrize(
    "halves", [(["test_b.py"], ["test_a.py"]), (["-k", "a_up or really"], ["-k", "z_ or t_up or stop or tidy"])]
)
def test_two_shards_equal_one_whole_run(project, halves):
    project.write({"pytest.ini": "[pytest]\nmockfidelity_rules = never-real = warning"})
    whole = project.run().report
    parts = [shard(project, f"{number}.json", *half) for number, half in enumerate(halves)]
    assert "never-real" in [finding["rule"] for finding in parts[1]["findings"]]
    joined = merged(project, "0.json", "1.json", "0.json", "-o", "all.html", "-o", "all.md", "-o", "all.sarif")
    del whole["receipt"]["selection"], joined["receipt"]["selection"]
    assert [finding["member"] for finding in whole["findings"]] == ["ok", "shut", ""]
    for name in ("findings", "uses", "summary", "dependencies", "receipt"):
        assert joined[name] == whole[name]
    assert "class Response" in (project.path / "all.html").read_text(encoding="utf-8")


def test_only_all_shards_together_verify_and_close_entries(project):
    project.run("--mockfidelity-update-baseline")
    project.write({"app.py": APP.replace(".ok", ".is_success")})
    assert [shard(project, f"{name}.json", f"test_{name}.py")["fixed"] for name in "ab"] == [[], []]
    assert merged(project, "a.json")["fixed"] == []
    assert "left out test_b.py" in project.command("verify", "all.json").output
    joined = merged(project, "a.json", "b.json")
    assert [[each["member"] for each in joined[name]] for name in ("fixed", "known")] == [["ok"], ["shut", ""]]
    verified = project.command("verify", "all.json")
    assert (verified.code, "2 known findings" in verified.output) == (0, True)


def test_shards_that_do_not_belong_together(project):
    first = shard(project, "a.json", "test_a.py")
    first["receipt"]["packages"]["httpx"] = "0.2"
    project.write({"other.json": json.dumps(first), "strict.json": json.dumps(first | {"level": "strict"})})
    mixed = merged(project, "a.json", "other.json")
    assert not mixed["is_complete"]
    assert "and is 0.2" in mixed["notes"][-1]
    project.write({"app.py": APP + "\n"})
    shard(project, "b.json", "test_b.py")
    for name, cause in [
        ("b.json", "app.py has changed"),
        ("strict.json", "levels differ"),
        ("c.json", "cannot be read"),
    ]:
        result = project.command("merge", "a.json", name, "-o", "refused.json")
        assert (result.code, cause in result.output) == (2, True)
    assert "one of the reports to join" in project.command("merge", "a.json", "-o", "a.json").output
    assert not (project.path / "refused.json").exists()


def test_contracts_join_by_fake_and_keep_what_a_shard_left_unverified():
    contracts = [
        Contract("FakeChat", ("a[fake]", "b[fake]"), ("a[real]", "b[real]"), ("reset",)),
        Contract("FakeChat", ("a[fake]",)),
    ]
    joined = shards.join([Report(Level.ERROR, contracts=(contract,)) for contract in contracts])
    assert joined.contracts == (Contract("FakeChat", ("a[fake]", "b[fake]"), ("a[real]", "b[real]"), ("reset",)),)
