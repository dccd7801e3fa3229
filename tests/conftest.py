import os
import sys
import tempfile
from dataclasses import dataclass
from textwrap import dedent

import forking
import pytest
from report_schema import valid_report


@dataclass
class Result:
    """A real pytest run, with its JSON report if it wrote one."""

    run: pytest.RunResult
    report: dict | None

    @property
    def code(self):
        return self.run.ret

    @property
    def output(self):
        return f"{self.run.stdout}\n{self.run.stderr}"

    @property
    def findings(self):
        assert self.report, self.output
        return self.report["findings"]

    @property
    def rules(self):
        return [finding["rule"] for finding in self.findings]

    @property
    def summary(self):
        return self.report["summary"]


class Project:
    """A small project on disk, which tests run as its users would."""

    def __init__(self, pytester, is_fresh):
        self.pytester, self.path, self._is_fresh = pytester, pytester.path, is_fresh

    def _python(self, module, *args):
        if self._is_fresh:
            return Result(self.pytester.run(sys.executable, "-m", module, *args, timeout=300), None)
        variables = os.environ | {"PYTHONPATH": os.pathsep.join([os.getcwd(), os.environ.get("PYTHONPATH", "")])}
        done = forking.run(module, *args, cwd=os.getcwd(), env=variables)
        print(done.stdout, done.stderr)
        return Result(pytest.RunResult(done.returncode, done.stdout.splitlines(), done.stderr.splitlines(), 0), None)

    def write(self, files):
        for name, text in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")

    def pytest(self, *args):
        """Run pytest with only these arguments. Installed plugins load only if `-p` names them."""
        return self._python("pytest", f"--basetemp={tempfile.mkdtemp(prefix='runpytest-', dir=self.path)}", *args)

    def run(self, *args, app=None, test=None):
        """Run pytest under mockfidelity, which writes report.json."""
        self.write({name: text for name, text in {"app.py": app, "test_app.py": test}.items() if text})
        report = self.path / "report.json"
        report.unlink(missing_ok=True)
        run = self.pytest("-p", "mockfidelity", "--mockfidelity-report=report.json", *args).run
        return Result(run, valid_report(report) if report.exists() else None)

    def command(self, *args):
        """Run the `mockfidelity` command."""
        return self._python("mockfidelity", *args)


@pytest.fixture
def project(pytester, monkeypatch, request):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "PYTEST_PLUGINS", "PYTEST_XDIST_WORKER", "CI"):
        monkeypatch.delenv(name, raising=False)
    return Project(pytester, is_fresh=bool(request.node.get_closest_marker("fresh")) or not hasattr(os, "fork"))
