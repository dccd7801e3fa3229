"""Run many small scenarios in one real pytest run.

A scenario is production, a line of dashes, and a test. Production marks what it expects on each line with
`# rule`, `# rule?` for a warning, or `# unverified`. Every other use must be faithful.
"""

import json
import os
import re
from textwrap import dedent, indent

import forking
import pytest

PRELUDE = """\
import asyncio, io, sys
from types import ModuleType, SimpleNamespace as NS
from unittest.mock import AsyncMock, MagicMock, Mock, create_autospec, patch
import pytest
import mockfidelity
"""
MARK = re.compile(r"# ([a-z]+(?:-[a-z]+)+\??|unverified)$")


def _run(folder, scenarios, extra_files):
    files = dict(extra_files)
    for name, text in scenarios.items():
        app, test = dedent(text).split("\n---\n")
        body = indent(test.replace("APP", name), "    ")
        files[f"{name}.py"] = app + "\n"
        files[f"test_{name}.py"] = f"{PRELUDE}import {name} as app\ndef test_it(monkeypatch):\n{body}"
    return report_of(folder, files)


def report_of(folder, files):
    """Run a project whose tests all pass, at a level that fails nothing, and return its report."""
    for name, text in {"pytest.ini": "[pytest]\npythonpath = . lib/site-packages\n", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
    command = ["pytest", "-p", "mockfidelity", "--mockfidelity-level=warning"]
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = forking.run(*command, "--mockfidelity-report=r.json", cwd=folder, env=variables)
    assert done.returncode == 0, done.stdout
    report = json.loads((folder / "r.json").read_bytes())
    assert report["notes"] == []
    return report


def scenario_test(scenarios, extra_files=None):
    """Return a test of each scenario, and the fixture that runs them all."""

    @pytest.fixture(scope="module")
    def report(tmp_path_factory):
        return _run(tmp_path_factory.mktemp("scenarios"), scenarios, extra_files or {})

    @pytest.mark.parametrize("name", scenarios)
    def test_scenario(report, name):
        lines = dedent(scenarios[name]).split("\n---\n")[0].split("\n")
        expected = {f"{name}.py:{n}": found[1] for n, line in enumerate(lines, 1) if (found := MARK.search(line))}
        uses = [use for use in report["uses"] if use["used_at"].startswith(f"{name}.py:")]
        findings = [f for f in report["findings"] if (f["used_at"] or "").startswith(f"{name}.py:")]
        actual = {use["used_at"]: "unverified" for use in uses if use["verdict"] == "unverified"}
        actual |= {f["used_at"]: f["rule"] + "?" * (f["severity"] == "warning") for f in findings}
        said = {use["used_at"]: use["reason"] for use in uses if use["reason"]}
        said |= {f["used_at"]: f["message"] for f in findings}
        assert uses, "no use of a double was seen"
        wrong = [
            f"{at} {lines[int(at.rpartition(':')[2]) - 1].strip()} => {actual.get(at, 'faithful')}: {said.get(at)}"
            for at in sorted({*actual, *expected})
            if actual.get(at) != expected.get(at)
        ]
        assert not wrong, "\n".join(wrong)

    return test_scenario, report
