"""Asking an installed library, in a process of its own."""

from reading import read

from mockfidelity import adapters as a

SCRIPT = """
import importlib, os
def answer(name):
    return [importlib.import_module(name).VERSION, os.environ.get("AWS_PROFILE")]
"""


def _ask(folder, package, module, **modules):
    api = read(folder, survey=SCRIPT, **modules)
    return api, a.ask_library(api, package, str(folder / "survey.py"), module)


def test_the_library_is_the_one_under_analysis_and_sees_no_settings_of_the_user(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "work")
    api, answer = _ask(tmp_path, "libsdk", "libsdk", libsdk__init="VERSION = 3")
    assert answer == [3, None]
    assert any(entry[1].endswith("libsdk/__init__.py") for entry in api.sources.inputs.read_so_far)


def test_the_project_is_never_imported(tmp_path):
    _, directly = _ask(tmp_path, "app", "app", app="VERSION = 1")
    _, through = _ask(tmp_path, "libsdk", "libsdk", libsdk__init="from app import VERSION", app="VERSION = 1")
    assert directly.reason == "app is the project's own code, which is never imported"
    assert through.reason == "libsdk could not be imported and asked (ModuleNotFoundError)"


def test_a_library_cannot_write_outside_its_scratch_folder(tmp_path):
    _, answer = _ask(tmp_path, "libsdk", "libsdk", libsdk__init=f"open({str(tmp_path / 'left')!r}, 'w')")
    assert answer.code is a.Reason.IMPORT_FAILED
    assert not (tmp_path / "left").exists()
