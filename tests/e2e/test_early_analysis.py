"""The analysis process starts before the tests, where no test notices it, and changes no verdict."""

import os
import subprocess
import sys

import pytest

from mockfidelity.analysis import early_process

pytestmark = [
    pytest.mark.fresh,
    pytest.mark.skipif(not early_process.is_worthwhile(), reason="needs a second core, and a POSIX shell"),
]

APP = "import mailer\ndef run():\n    mailer.Client().ring()\n"
TEST = "from unittest.mock import patch\nimport app\ndef test_run():\n    with patch('mailer.Client'): app.run()\n"
MAILER = "class Client:\n    def ping(self): pass\n"
# Each analyzer loads the adapter anew, which logs how its process was started.
ADAPTER = """
import sys
with open({log!r}, "a") as log:
    print("early" if sys.argv[1:] else "late", file=log)
"""
AFTER_AN_ANALYSIS = """
import pathlib, time
def test_wait():
    while not pathlib.Path("analyses.log").read_text():
        time.sleep(0.05)
"""


@pytest.fixture
def analyses(project):
    """Write a project, and return a function that runs it and also gives the analyses that this took."""
    log = project.path / "analyses.log"
    project.write({"app.py": APP, "test_app.py": TEST, "site-packages/mailer.py": MAILER})
    project.write({"tests/adapter.py": ADAPTER.format(log=str(log)), "analyses.log": ""})
    project.write({"pytest.ini": "[pytest]\npythonpath = site-packages\nmockfidelity_adapters = tests/adapter.py"})

    def run():
        log.write_text("")
        return project.run(), log.read_text().split()

    return run


def test_a_cold_run_starts_early_and_a_warm_one_not_at_all(analyses):
    (cold, started), (warm, again) = analyses(), analyses()
    assert (cold.rules, set(started), again) == (["invented-attribute"], {"early"}, [])
    assert warm.report == cold.report


def test_an_edit_starts_it_early_again(project, analyses):
    analyses()
    project.write({"app.py": APP.replace("def run", "def other():\n    pass\ndef run")})
    edited, started = analyses()
    assert [each["used_at"] for each in edited.findings] == ["app.py:5"]
    assert set(started) == {"early"}


def test_a_test_finds_nothing_of_ours_in_the_temporary_folder(project, analyses, monkeypatch):
    (temporary := project.path.parent / f"{project.path.name}-tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    looking = "    import os, tempfile\n    time.sleep(0.5)\n    assert os.listdir(tempfile.gettempdir()) == []\n"
    project.write({"test_wait.py": AFTER_AN_ANALYSIS + looking})
    analyses()[0].run.assert_outcomes(passed=1, failed=1)


def test_a_file_that_changes_after_it_was_read_ahead_is_read_again(project, analyses):
    mend = "    time.sleep(1)\n    path = pathlib.Path('site-packages/mailer.py')\n    path.write_text({!r})\n"
    project.write({"test_later.py": AFTER_AN_ANALYSIS + mend.format(MAILER.replace("ping", "ring"))})
    assert analyses()[0].rules == []
    project.write({"site-packages/mailer.py": MAILER, "app.py": f"{APP}# Edited."})
    assert analyses()[0].rules == []


def test_a_relative_python_path_brings_none_of_the_project_into_the_analysis(project, analyses, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ".")
    project.write({"griffe.py": "open(__file__ + '.ran', 'w')"})
    # pytester would add the project's absolute path.
    done = subprocess.run([sys.executable, "-m", "pytest", "-p", "mockfidelity"], capture_output=True, text=True)
    assert "ring does not exist" in done.stdout
    assert not (project.path / "griffe.py.ran").exists()


def test_a_test_finds_no_child_process(project, analyses):
    test = "def test_alone():\n    import os, pytest\n    with pytest.raises(ChildProcessError):\n        os.wait()"
    project.write({"test_later.py": AFTER_AN_ANALYSIS + test})
    result, started = analyses()
    assert (result.run.parseoutcomes()["passed"], set(started)) == (2, {"early"})


@pytest.mark.skipif(not os.path.exists("/proc/self/fd"), reason="needs Linux")
def test_a_test_may_take_our_descriptors_for_its_own_files(project, analyses):
    test = """
    import os
    def test_take():
        own = os.open("own.txt", os.O_CREAT | os.O_RDWR)
        sockets = [int(n) for n in os.listdir("/proc/self/fd") if "socket" in os.path.realpath(f"/proc/self/fd/{n}")]
        # The file of messages was opened just before the socket.
        for number in (max(sockets), max(sockets) - 1):
            os.dup2(own, number)
    """
    project.write({"test_later.py": test})
    result, started = analyses()
    assert (result.rules, started[-1]) == (["invented-attribute"], "late")
    assert (project.path / "own.txt").read_bytes() == b""


def test_a_library_is_not_imported_again_after_an_edit(project, analyses):
    # Only the probe's import has a home folder that is named for us.
    slow = "import os, time\nif 'mockfidelity-' in os.environ.get('HOME', ''):\n    time.sleep(1.5)\n"
    project.write({"site-packages/mailer.py": slow + MAILER})
    assert analyses()[0].rules == ["invented-attribute"]
    project.write({"app.py": f"{APP}# Edited."})
    assert project.run("-omockfidelity_import_timeout=1").rules == ["invented-attribute"]
    assert project.run("-omockfidelity_import_timeout=1", "--cache-clear").rules == []


LOADER = """
def load():
    return {"name": "x"}
def show(row):
    return row["title"]
def main():
    show(load())
def greet(a, b, c, d):
    a.ring(), b.ring(), c.ring(), d.ring()
"""
FIRST_HALF = """
from unittest.mock import MagicMock
import app
def test_show():
    app.show(MagicMock()), app.greet(*[MagicMock()] * 4)
def test_pause():
    import time
    time.sleep(2)
"""
SECOND_HALF = """
from unittest.mock import patch
import app
def test_main():
    with patch("app.load", return_value={"title": "x"}):
        app.main()
"""


def test_what_a_later_test_shows_replaces_what_was_inferred_ahead(project, analyses):
    project.write({"app.py": LOADER, "test_app.py": FIRST_HALF})
    assert analyses()[0].rules == []
    project.write({"test_later.py": SECOND_HALF})
    read_ahead, started = analyses()
    assert read_ahead.rules == ["invented-key"]
    assert set(started) == {"early"}
    cold = project.run("--cache-clear")
    at_once = project.run("--cache-clear", "-p", "xdist", "-n1")
    for part in ("findings", "uses", "doubles"):
        assert read_ahead.report[part] == cold.report[part] == at_once.report[part]


RACING = """
import os
from unittest.mock import patch
import app
def test_run():
    with patch("mailer.Client"):
        getattr(app, os.environ["WINNER"])()
"""


def test_a_suite_that_once_recorded_something_else_goes_on_starting_early(project, analyses, monkeypatch):
    functions = (f"def {name}():\n    mailer.Client().{name}()\n" for name in ("ping", "ring", "sing"))
    project.write({"app.py": "import mailer\n" + "".join(functions), "test_app.py": RACING})
    started = []
    for winner in ("ping", "ring", "ring", "sing"):
        monkeypatch.setenv("WINNER", winner)
        started.append(set(analyses()[1]))
    assert (started[1], started[3]) == ({"late"}, {"early"})
