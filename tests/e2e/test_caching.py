"""A remembered verdict is used only while it holds, and a cache that is no good costs only time."""

import os
import shutil
import subprocess
import sys

import pytest

from mockfidelity.core import cache
from mockfidelity.core.cache import Cache

APP = "import mailer\ndef run(): mailer.Client().ring()\n"
TEST = "from unittest.mock import patch\nimport app\ndef test_run():\n    with patch('mailer.Client'): app.run()\n"
LIBRARY = "class Client:\n    def {}(self): pass\n"


@pytest.fixture
def mailer(project, monkeypatch):
    # Python's own bytecode goes by size and time, which these tests keep the same on purpose.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    project.write({"app.py": APP, "test_app.py": TEST, "pytest.ini": "[pytest]\npythonpath = site-packages"})
    project.write({"site-packages/mailer.py": LIBRARY.format("ping")})
    project.write({"site-packages/mailer-1.0.dist-info/RECORD": "mailer.py,,"})
    return project


def edit_quietly(path, old, new):
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def entries(project):
    return {path: path.stat().st_ino for path in project.path.glob(".pytest_cache/d/mockfidelity/*")}


def test_an_edit_or_an_upgrade_gets_a_new_verdict(mailer):
    def verdict():
        return [(found["member"], found["dependency"]["version"]) for found in mailer.run().findings]

    packages = mailer.path / "site-packages"
    assert verdict() == [("ring", "1.0")]
    saved = entries(mailer)
    # With no report, since a receipt caches file hashes whenever the files have grown old enough.
    assert "ring does not exist (mailer 1.0)" in mailer.pytest("-p", "mockfidelity").output
    assert entries(mailer) == saved != {}
    (packages / "mailer-1.0.dist-info").rename(packages / "mailer-2.0.dist-info")
    assert verdict() == [("ring", "2.0")]
    edit_quietly(packages / "mailer.py", "ping", "ring")
    assert verdict() == []
    edit_quietly(mailer.path / "app.py", "ring", "sing")
    assert verdict() == [("sing", "2.0")]
    mailer.write({"extras.py": "import mailer\nmailer.Client.sing = print"})
    assert verdict() == []


def test_a_damaged_or_unwritable_cache_changes_no_verdict(mailer):
    first = mailer.run()
    for path in entries(mailer):
        path.write_bytes(path.read_bytes()[:-9])
    assert mailer.run().report == first.report
    folder = mailer.path / ".pytest_cache" / "d" / "mockfidelity"
    shutil.rmtree(folder)
    # Permissions would not stop root, whom CI often runs as.
    folder.write_text("in the way")
    blocked = mailer.run()
    assert blocked.findings == first.findings != []
    assert "the cache could not be saved" in blocked.output


def test_runs_can_share_a_cache(mailer):
    command = [sys.executable, "-m", "pytest", "-p", "mockfidelity"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    for output in [run.communicate()[0] for run in runs]:
        assert "1 failed in" in output
        assert "note:" not in output


def test_an_entry_needs_its_own_key_and_our_own_build(tmp_path, monkeypatch):
    writer = Cache(str(tmp_path))
    writer.put("slot \udcff", b"key", b"content")
    writer.flush()
    assert Cache(str(tmp_path)).get("slot \udcff", b"key") == b"content"
    assert Cache(str(tmp_path)).get("slot \udcff", b"other") is None
    monkeypatch.setattr(cache, "own_version", lambda: b"another build")
    assert Cache(str(tmp_path)).get("slot \udcff", b"key") is None


def test_the_cache_outlasts_a_new_checkout_and_environment(mailer):
    first = mailer.run()
    for path in [*mailer.path.glob("*.py"), *mailer.path.glob("site-packages/*.py")]:
        content = path.read_bytes()
        path.unlink()
        path.write_bytes(content)
    saved = entries(mailer)
    assert "ring does not exist" in mailer.pytest("-p", "mockfidelity").output
    assert entries(mailer) == saved and first.rules == ["invented-attribute"]


@pytest.mark.parametrize(
    "condition",
    [
        "os.getenv('MAILER_BETA')",
        "b'MAILER_BETA' in os.environb",
        "any(name.endswith('_BETA') for name in os.environ)",
        "os.path.exists(ROOT + '/flags/beta')",
        "glob.glob(ROOT + '/flags/b*')",
    ],
)
def test_a_verdict_does_not_outlive_what_the_library_looked_at(mailer, monkeypatch, condition):
    beta = f"import glob, os\nROOT = {str(mailer.path)!r}\nif {condition}:\n    import mailer_beta"
    mailer.write({"site-packages/mailer.py": LIBRARY.format("ping") + beta, "flags/alpha": ""})
    mailer.write({"site-packages/mailer_beta.py": "import mailer\nmailer.Client.ring = print"})
    assert mailer.run().rules == ["invented-attribute"]
    monkeypatch.setenv("MAILER_BETA", "1")
    mailer.write({"flags/beta": ""})
    assert mailer.run().rules == []
