"""The analysis and the probe reach no further than the tests did, and end with pytest."""

import os
import socket
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.fresh

CLIENT = "\nclass Client:\n    def close(self): pass\n"
TEST = """
    from unittest.mock import MagicMock, patch
    import app

    def test_run():
        with patch.dict("sys.modules", dict.fromkeys({names}, MagicMock())):
            app.run()
"""


def stub(project, **libraries):
    """Write libraries that the test replaces. Line N + 1 of app.py uses a member that the Nth lacks."""
    project.write({f"site-packages/{name}.py": text + CLIENT for name, text in libraries.items()})
    lines = "".join(f"    import {name}; {name}.Client().hang_up()\n" for name in libraries)
    project.write({"app.py": f"def run():\n{lines}", "test_app.py": TEST.format(names=list(libraries))})
    project.write({"pytest.ini": "[pytest]\npythonpath = site-packages"})


def codes(result):
    return [use["code"] for use in result.report["uses"] if use["member"] == "hang_up"]


def test_importing_a_stubbed_library_changes_and_reaches_nothing(project, monkeypatch):
    kept, made = project.path / "kept.txt", project.path / "made.txt"
    kept.write_text("mine")
    monkeypatch.setenv("SHOP_KEY", "live")
    project.write({"conftest.py": "import os\ndel os.environ['SHOP_KEY']"})
    with socket.create_server(("127.0.0.1", 0)) as server:
        stub(
            project,
            settles="import pathlib, tempfile\n(pathlib.Path.home() / 'made.txt').touch()\ntempfile.TemporaryFile()",
            keyless="import os\nassert 'SHOP_KEY' not in os.environ",
            overwrites=f"open({str(kept)!r}, 'w')",
            removes=f"import os\nos.remove({str(kept)!r})",
            spawns=f"import os\nos.system('echo > {made.as_posix()}')",
            connects=f"import socket\nsocket.socket().connect({server.getsockname()})",
        )
        result = project.run()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert codes(result) == [None, None, *["import-failed"] * 4]
    assert (kept.read_text(), made.exists()) == ("mine", False)


def test_a_library_that_the_tests_import_may_run_a_program_as_it_did_for_them(project):
    stub(project, spawns="import subprocess, sys\nsubprocess.run([sys.executable, '-V'])")
    project.write({"conftest.py": "import spawns"})
    assert project.run().rules == ["invented-attribute"]


def test_a_cached_verdict_rests_on_what_the_import_read(project):
    stub(project, shop="")
    # Under another name, so that only the import shows it.
    installing = "import pathlib\nput = setattr\nput(Client, pathlib.Path(__file__[:-2] + 'txt').read_text(), print)"
    project.write({"site-packages/shop.py": CLIENT + installing, "site-packages/shop.txt": "hang_up"})
    assert project.run().rules == []
    project.write({"site-packages/shop.txt": "other"})
    assert project.run().rules == ["invented-attribute"]


def test_the_analysis_starts_although_subprocess_is_gutted(project):
    stub(project, shop="")
    gutting = "import os, subprocess\nsubprocess.Popen = subprocess._fork_exec = os.waitpid = None"
    project.write({"conftest.py": gutting})
    assert "shop.Client.hang_up does not exist" in project.pytest("-p", "mockfidelity").output


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are deferred from 3.14 on")
def test_an_annotation_that_cannot_be_evaluated_hides_no_bad_call(project):
    stub(project, shop="def pay(amount: OnlyForTypeCheckers): pass")
    project.write({"app.py": "def run():\n    import shop\n    shop.pay(1, currency='EUR')"})
    assert project.run().rules == ["bad-call"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_both_children_end_when_pytest_is_killed(project):
    # Each child holds the pipe's reading end, so writing to it fails once both are gone.
    os.mkfifo(pipe := project.path / "pipe")
    holding = f"held = open({str(pipe)!r})\n"
    stub(project, hangs=f"import time\n{holding}open({str(pipe)!r} + '2').close()\ntime.sleep(120)")
    os.mkfifo(f"{pipe}2")
    project.write({"adapter.py": f"{holding}def mockfidelity_adapt(question): pass"})
    command = [sys.executable, "-m", "pytest", "-p", "mockfidelity", "-omockfidelity_adapters=adapter.py"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run, pipe.open("wb", buffering=0) as writer:
        open(f"{pipe}2", "wb").close()
        run.kill()
        with pytest.raises(BrokenPipeError):
            for _ in range(300):
                writer.write(b".")
                time.sleep(0.1)
