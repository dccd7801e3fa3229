import json
import os
import shutil
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from mockfidelity.cli import main
from mockfidelity.features.upgrade import wanted

CHAT = "class Chat:\n    def send(self, text{}) -> str:\n        return text\n"
WARM, COLD = CHAT.format(", temperature=1"), CHAT.format("")
RELEASES = {
    "chatkit-0.5": {"chatkit/__init__.py": COLD},
    "chatkit-0.9": {"chatkit/__init__.py": CHAT.format(", heat=1")},
    "chatkit-1.0": {"chatkit/__init__.py": WARM},
    "chatkit-1.1": {"chatkit/__init__.py": CHAT.format(", temperature=1, seed=0")},
    "chatkit-1.2": {"chatkit/__init__.py": "class Chat:\n    def __getattr__(self, name): ...\n"},
    "chatkit-1.3": {"chatkit2/__init__.py": WARM},
    "chatkit-2.0": {"chatkit/__init__.py": f"import wirekit\n{COLD}"},
    "wirekit-1.0": {"wirekit.py": ""},
    "types_chatkit-1.0": {"chatkit-stubs/__init__.pyi": WARM},
}
APP = """
    import chatkit

    def ask(text):
        return chatkit.Chat().send(
            text,
            temperature=0,
        )
"""
TEST = """
    from pathlib import Path
    from unittest.mock import patch
    import app

    def test_ask():
        Path("ran").touch()
        with patch("chatkit.Chat"):
            app.ask("hello")
"""
HAS_UV = shutil.which("uv") or shutil.which("uv", path=Path(sys.executable).parent)
INSTALLERS = ["pip", pytest.param("uv", marks=pytest.mark.skipif(not HAS_UV, reason="uv is not installed"))]


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    for release, sources in RELEASES.items():
        name, version = release.split("-")
        needs = "Requires-Dist: wirekit\n" * (release == "chatkit-2.0")
        files = sources | {
            f"{release}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
            f"{release}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        record = f"{release}.dist-info/RECORD"
        with zipfile.ZipFile(folder / f"{release}-py3-none-any.whl", "w") as wheel:
            for path, text in (files | {record: "".join(f"{path},,\n" for path in (*files, record))}).items():
                wheel.writestr(path, text)
    (folder / "setup.py").write_text(f"open({str(folder / 'built')!r}, 'w')")
    with tarfile.open(folder / "chatkit-3.0.tar.gz", "w:gz") as source:
        source.add(folder / "setup.py", "chatkit-3.0/setup.py")
    return folder


class Upgrade:
    """A project whose only index is a folder of wheels."""

    def __init__(self, project, wheels, packages, capsys):
        self.project, self.wheels, self.packages, self.capsys = project, wheels, packages, capsys

    def install(self, release, folder=None):
        shutil.unpack_archive(self.wheels / f"{release}-py3-none-any.whl", folder or self.packages, "zip")

    def run_tests(self, *args, release="chatkit-1.0", app=APP):
        self.install(release)
        result = self.project.run(*args, app=app, test=TEST)
        (self.project.path / "ran").unlink()
        return result

    def check(self, *args):
        self.capsys.readouterr()
        code = main(["check", "report.json", *map(str, args)])
        return code, "".join(self.capsys.readouterr())


@pytest.fixture
def upgrade(project, wheels, tmp_path_factory, monkeypatch, capsys):
    packages = tmp_path_factory.mktemp("environment") / "site-packages"
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    settings = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels, "PYTHONPATH": packages}
    settings |= {"UV_CONFIG_FILE": project.path / "uv.toml", "UV_OFFLINE": 1, "UV_NO_CACHE": 1}
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    project.write({"uv.toml": f"no-index = true\nfind-links = ['{wheels}']"})
    return Upgrade(project, wheels, packages, capsys)


@pytest.mark.parametrize("installer", INSTALLERS)
def test_an_upgrade_that_breaks_and_one_that_does_not(upgrade, project, installer):
    assert upgrade.run_tests().rules == []
    installed = sorted(upgrade.packages.rglob("*"))
    code, output = upgrade.check("--with", "ChatKit==2.0", "--installer", installer)
    assert code == 1, output
    assert "downloading chatkit==2.0, wirekit==1.0" in output
    assert "error: bad-call: chatkit.Chat.send has no parameter 'temperature' (chatkit 2.0)" in output
    assert "used    app.py:6" in output
    assert "was     chatkit/__init__.py:2 (chatkit 1.0)   def send(self, text, temperature=" in output
    assert "now     chatkit/__init__.py:3 (chatkit 2.0)   def send(self, text) -> str" in output
    code, output = upgrade.check("--with", "chatkit==1.1", "--installer", installer)
    assert (code, "app.py" in output, "compared chatkit 1.0 -> 1.1" in output) == (0, False, True)
    assert sorted(upgrade.packages.rglob("*")) == installed
    assert not (project.path / "ran").exists()


@pytest.mark.parametrize("installer", INSTALLERS)
def test_latest_and_lowest_take_only_wheels(upgrade, project, wheels, installer):
    project.write({"pyproject.toml": '[project]\nname = "desk"\nversion = "1"\ndependencies = ["chatkit>0.5,<2"]'})
    upgrade.run_tests()
    for flag, version in (("--latest", "2.0"), ("--lowest", "0.9")):
        code, output = upgrade.check(flag, "--installer", installer)
        assert (code, f"compared chatkit 1.0 -> {version}" in output) == (1, True), output
    code, output = upgrade.check("--with", "chatkit==3.0", "--installer", installer)
    assert (code, f"{installer} could not get chatkit==3.0 as a wheel" in output) == (2, True)
    assert not (wheels / "built").exists()


@pytest.mark.parametrize("installer", INSTALLERS)
def test_without_an_index_only_a_cached_version_can_be_had(upgrade, project, monkeypatch, installer):
    upgrade.run_tests()
    _, cold = upgrade.check("--with", "chatkit==2.0", "--installer", installer)
    monkeypatch.delenv("PIP_FIND_LINKS")
    project.write({"uv.toml": "no-index = true"})
    code, warm = upgrade.check("--with", "chatkit==2.0", "--installer", installer)
    assert (code, cold.startswith(warm), "downloading" in warm) == (1, True, False)
    assert upgrade.check("--latest", "--installer", installer)[0] == 2


def index_of(folder, wheels, *releases):
    """Make an index in a folder, and return its URL."""
    for release in releases:
        page = folder / release.partition("-")[0] / "index.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        with page.open("a") as links:
            name = f"{release}-py3-none-any.whl"
            links.write(f'<a href="{(wheels / name).as_uri()}">{name}</a>')
    return folder.as_uri()


PRIVATE = {
    "uv": (
        "pyproject.toml",
        "[tool.uv.sources]\nChatKit = {index = 'own'}\n[[tool.uv.index]]\nname = 'own'\nurl = 'URL'\nexplicit = true",
    ),
    "poetry": (
        "pyproject.toml",
        "[tool.poetry.dependencies]\nchatkit = {version = '*', source = 'own'}\n"
        "[[tool.poetry.source]]\nname = 'own'\nurl = 'URL'\npriority = 'explicit'",
    ),
    "index": ("requirements.txt", "-i URL\nchatkit==1.0"),
    "extra index": ("requirements.txt", "--extra-index-url=URL\nchatkit==1.0"),
}


@pytest.mark.parametrize("installer", INSTALLERS)
@pytest.mark.parametrize("way", PRIVATE)
def test_a_public_namesake_is_never_taken(upgrade, project, wheels, tmp_path, monkeypatch, installer, way):
    upgrade.run_tests()
    public = index_of(tmp_path / "public", wheels, "chatkit-2.0", "wirekit-1.0")
    name, text = PRIVATE[way]
    text = text.replace("URL", index_of(tmp_path / "private", wheels, "chatkit-1.0", "chatkit-1.1"))
    project.write({name: text, "uv.toml": f"index-url = '{public}'"})
    monkeypatch.setenv("PIP_INDEX_URL", public)
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.delenv("PIP_FIND_LINKS")
    code, output = upgrade.check("--latest", "--installer", installer)
    if installer == "pip" and name == "pyproject.toml":
        assert (code, "pass --installer uv" in output) == (2, True), output
    else:
        assert (code, "compared chatkit 1.0 -> 1.1" in output) == (0, True), output


def test_no_index_is_asked_for_a_package_from_a_repository(upgrade, project):
    upgrade.run_tests()
    project.write({"requirements.txt": "chatkit @ git+file:///srv/chatkit"})
    for arguments in (["--latest"], ["--with", "chatkit==2.0"]):
        code, output = upgrade.check(*arguments)
        assert (code, "requirements.txt takes it from a URL" in output, "asking" in output) == (2, True, False), output


@pytest.mark.parametrize("installer", INSTALLERS)
@pytest.mark.fresh
def test_the_installers_own_output_settings_change_nothing(upgrade, project, monkeypatch, installer):
    upgrade.run_tests(app=APP.replace("=0,", "=0,  # \N{RIGHTWARDS ARROW}"))
    settings = (project.path / "uv.toml").read_text() + "\n[pip]\noutput-file = 'kept.txt'"
    project.write({"uv.toml": settings, "kept.txt": "chatkit==1.0\n"})
    variables = {"FORCE_COLOR": "1", "PIP_QUIET": "1", "PIP_REPORT": "kept.txt", "PIP_ROOT": "elsewhere"}
    for name, value in (variables | {"PYTHONIOENCODING": "cp1252"}).items():
        monkeypatch.setenv(name, value)
    result = project.command("check", "report.json", "--latest", "--installer", installer)
    assert (result.code, "temperature=0,  # \\u2192" in result.output) == (1, True), result.output
    assert (project.path / "kept.txt").read_text() == "chatkit==1.0\n"
    assert not (project.path / "elsewhere").exists()


def test_what_can_no_longer_be_verified_or_imported(upgrade):
    upgrade.run_tests()
    code, output = upgrade.check("--with", "chatkit==1.2")
    assert (code, "can no longer be verified" in output, "1 no longer verified" in output) == (0, True, True), output
    code, output = upgrade.check("--with", "chatkit==1.3")
    assert (code, "chatkit.Chat is no longer shipped (chatkit 1.3)" in output) == (1, True), output


def test_stubs_of_the_old_version_vouch_for_nothing(upgrade):
    upgrade.install("types_chatkit-1.0")
    upgrade.run_tests()
    assert "chatkit-stubs still describes the old version" in upgrade.check("--with", "chatkit==2.0")[1]


def test_an_error_that_the_report_had_is_not_new(upgrade):
    assert upgrade.run_tests(release="chatkit-0.5").rules == ["bad-call"]
    code, output = upgrade.check("--with", "chatkit==2.0")
    assert (code, "app.py" in output) == (0, False)
    assert "no longer an error at app.py:6" in upgrade.check("--with", "chatkit==1.0")[1]
    upgrade.run_tests("--mockfidelity-update-baseline", release="chatkit-0.5")
    assert upgrade.check("--with", "chatkit==2.0")[0] == 0


@pytest.mark.parametrize(
    ("args", "comment"),
    [(["-o", "mockfidelity_ignore=chatkit.Chat.send"], ""), ([], "  # mockfidelity: ignore[bad-call]")],
)
def test_the_projects_silences_hold(upgrade, args, comment):
    upgrade.run_tests(*args, app=APP.replace("=0,", f"=0,{comment}"))
    code, output = upgrade.check("--with", "chatkit==2.0", "--report", "new.json")
    assert code == 0, output
    assert [finding["rule"] for finding in json.loads(Path("new.json").read_text())["silenced"]] == ["bad-call"]


def test_another_environment_and_every_format(upgrade, project, tmp_path_factory, monkeypatch):
    upgrade.run_tests()
    monkeypatch.delenv("PYTHONPATH")
    other = tmp_path_factory.mktemp("other")
    venv.create(other, symlinks=os.name != "nt")
    code, output = upgrade.check("--python", other)
    assert (code, "has no chatkit" in output) == (2, True)
    for release in ("chatkit-2.0", "wirekit-1.0"):
        upgrade.install(release, sysconfig.get_path("purelib", "venv", {"base": str(other)}))
    names = ["out/new.json", "out/new.sarif", "out/new.md", "out/new.html"]
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = project.command("check", "report.json", "--python", other, *(f"--report={name}" for name in names))
    assert (result.code, "::error file=app.py,line=6" in result.output) == (1, True)
    for text in ((project.path / name).read_text(encoding="utf-8") for name in names):
        assert ("bad-call" in text, "it was" in text, str(other) in text) == (True, True, False)
    (finding,) = json.loads((project.path / names[0]).read_text())["findings"]
    assert (finding["used_at"], finding["tests"]) == ("app.py:6", ["test_app.py::test_ask"])


def test_a_package_that_was_only_stubbed_can_be_tried(upgrade, project):
    stubbing = "import sys, unittest.mock\nsys.modules['chatkit'] = unittest.mock.MagicMock()\n"
    project.run(app=APP, test=f"{stubbing}import app\ndef test_ask():\n    app.ask('hello')")
    code, output = upgrade.check("--with", "chatkit==0.5", "--with", "wirekit==1.0")
    assert (code, "compared chatkit absent -> 0.5" in output) == (1, True), output
    assert "no double stands for wirekit" in output


def test_refusals(upgrade, project):
    upgrade.run_tests()
    for args, message in (
        (["--with", "chatkit=2.0"], "is not a name and a version"),
        (["--with", "chatkit==1.1", "--with", "ChatKit==2.0"], "named twice"),
        (["--lowest"], "declares no range for chatkit"),
        (["--python", "nowhere"], "neither a Python interpreter nor a virtual environment"),
        (["--root", "elsewhere"], "the report names app.py, which cannot be read"),
        (["--report", "report.json"], "is the report that is being checked"),
        (["--report", "new.pdf"], "unknown report extension"),
    ):
        code, output = upgrade.check(*args)
        assert (code, message in output) == (2, True), output
    app = project.path / "app.py"
    source = app.read_text()
    app.write_bytes(source.replace("\n", "\r\n").encode())
    assert upgrade.check()[0] == 0
    for edited, place in ((f"\n{source}", "app.py:4"), (source.replace("temperature", "seed"), "app.py")):
        app.write_text(edited)
        code, output = upgrade.check()
        assert (code, f"{place} has changed since the report was written" in output) == (2, True)


def test_the_lowest_range_is_that_of_what_ships(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[project]\ndependencies = ["a>=1"]\n'
        '[project.optional-dependencies]\nx = ["a>=1.5", "b>=1,<2"]\ny = ["b>=2"]\n'
        '[dependency-groups]\ndev = ["a>=3"]\n'
    )
    found = wanted.lowest(tmp_path, [], {"a": "3.0", "b": "2.5", "transitive": "1.0"})
    assert [str(each.requirement) for each in found] == ["a>=1,>=1.5", "b>=2"]
