"""Which files count as production, wherever a project keeps them."""

import json
import site
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from mockfidelity.core.layout import FileRole, Files, Layout

APP = """
    import smtplib

    def send():
        return smtplib.SMTP("mail.example.com").{member}()
"""
TEST = """
    from unittest.mock import patch
    import {module} as app

    def test_send():
        with patch("smtplib.SMTP"):
            app.send()
"""
LIE = APP.format(member="hang_up")


def found(report):
    return [(finding["rule"], finding["used_at"]) for finding in report["findings"]]


@pytest.mark.parametrize(
    ("file", "test", "module", "ini"),
    [
        ("app.py", "test_app.py", "app", ""),
        ("src/pkg/app.py", "tests/test_app.py", "pkg.app", "pythonpath = src"),
        ("src/acme/mail/app.py", "tests/test_app.py", "acme.mail.app", "pythonpath = src"),
        ("pkg/app.py", "pkg/tests/test_app.py", "pkg.app", "pythonpath = ."),
        ("pkg/app.py", "tests/mail.py", "pkg.app", "pythonpath = .\npython_files = *.py\ntestpaths = tests"),
        ("testing/app.py", "test_app.py", "testing.app", "mockfidelity_source = testing"),
        ("libs/a/src/app.py", "test_app.py", "app", "pythonpath = libs/a/src\nmockfidelity_source = libs/*/src"),
    ],
)
def test_production_is_found(project, file, test, module, ini):
    project.write({file: LIE, test: TEST.format(module=module), "pytest.ini": f"[pytest]\n{ini}"})
    assert found(project.run().report) == [("invented-attribute", f"{file}:4")]


def test_a_root_with_spaces_and_accents(project, monkeypatch):
    root = "test_été (1)/my-packages/ça va"
    ini = "[pytest]\npythonpath = là\nmockfidelity_source = là\nmockfidelity_omit = là/old.py"
    test = TEST.format(module="app") + "            import old; old.send()"
    project.write({f"{root}/là/app.py": LIE, f"{root}/là/old.py": LIE})
    project.write({f"{root}/test_app.py": test, f"{root}/pytest.ini": ini})
    project.path /= root
    monkeypatch.chdir(project.path)
    assert found(project.run().report) == [("invented-attribute", "là/app.py:4")]


def test_a_module_imported_under_two_names_gives_one_finding(project):
    project.write({"pkg/app.py": LIE, "pytest.ini": "[pytest]\npythonpath = . pkg"})
    project.write({"test_a.py": TEST.format(module="app"), "test_b.py": TEST.format(module="pkg.app")})
    (finding,) = project.run().findings
    assert finding["tests"] == ["test_a.py::test_send", "test_b.py::test_send"]


def test_source_outside_the_root_is_asked_for_and_then_checked(project):
    ini = "[pytest]\npythonpath = ../src\n"
    project.write({"src/app.py": LIE, "checks/test_app.py": TEST.format(module="app"), "checks/pytest.ini": ini})
    result = project.run("checks")
    assert result.code == 1
    assert "../src/app.py is not watched" in result.output
    assert "no production code was imported" in result.output
    assert "mockfidelity_source" in result.output
    project.write({"checks/pytest.ini": ini + "mockfidelity_source = ../src"})
    result = project.run("checks")
    assert found(result.report) == [("invented-attribute", "../src/app.py:4")]
    assert "no production code" not in result.output


FINDER = """
    import importlib.util, sys
    MAPPING = {{"pkg": {folder!r}}}

    class Finder:
        @staticmethod
        def find_spec(name, path=None, target=None):
            if name in MAPPING:
                return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")

    sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize(
    ("folder", "install", "source"),
    [
        ("venv", "copy", "src"),
        (".tox/py", "copy", "src"),
        (".tox/py", "copy", "python"),
        ("venv", "path", "src"),
        ("env", "finder", "src"),
    ],
)
def test_installs_in_an_environment_inside_the_root(project, folder, install, source):
    home = project.path / folder
    venv.create(home, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": str(home), "platbase": str(home)})
    packages = Path(paths["purelib"]).relative_to(project.path)
    package = {"pkg/__init__.py": "", "pkg/app.py": LIE}
    installed = {
        "copy": package,
        "path": {"pkg.pth": str(project.path / source)},
        "finder": {
            "__editable___pkg_finder.py": FINDER.format(folder=(project.path / source / "pkg").as_posix()),
            "pkg.pth": "import __editable___pkg_finder",
        },
    }[install]
    outer = "\n".join(f"import site; site.addsitedir({entry!r})" for entry in site.getsitepackages())
    test = TEST.format(module="pkg.app") + "            import library; library.send()"
    project.write({f"{packages}/{n}": text for n, text in (installed | {"library.py": LIE, "z.pth": outer}).items()})
    project.write({f"{source}/{name}": text for name, text in package.items()} | {"tests/test_app.py": test})
    project.write({"pytest.ini": "[pytest]\n" + "mockfidelity_source = python/pkg" * (source == "python")})
    python = Path(paths["scripts"], "python")
    project.pytester.run(python, "-m", "pytest", "-p", "mockfidelity", "--mockfidelity-report=report.json")
    report = json.loads((project.path / "report.json").read_bytes())
    assert found(report) == [("invented-attribute", f"{source}/pkg/app.py:4")]


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("pkg/contest.py", FileRole.PRODUCTION),
        ("pkg/latest/app.py", FileRole.PRODUCTION),
        ("tests/../pkg/app.py", FileRole.PRODUCTION),
        ("pkg/conftest.py", FileRole.TEST),
        ("pkg/app_test.py", FileRole.TEST),
        ("Tests/support.py", FileRole.TEST),
        ("pkg/fakes.py", FileRole.TEST),
        ("venv/lib/python3.11/site-packages/lib.py", FileRole.FOREIGN),
        (".hidden/app.py", FileRole.FOREIGN),
        ("../other/app.py", FileRole.FOREIGN),
    ],
)
def test_roles(tmp_path, name, role):
    root = (tmp_path / "test_project").as_posix()
    assert Files(Layout(root)).role(f"{root}/{name}") is role
