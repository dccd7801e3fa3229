"""Where a project says that its packages come from."""

import pytest

from mockfidelity.core.pin_files.pin import PinError
from mockfidelity.features.upgrade import origins

OWN = "https://own.example/simple"


def read(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text.replace("OWN", OWN))
    return origins.read(root, [str(root / "site-packages")])


@pytest.mark.parametrize(
    "files",
    [
        {
            "Pipfile": "[[source]]\nname='pypi'\nurl='https://pypi.org/simple'\n[[source]]\nname='own'\nurl='OWN'\n"
            "[packages]\nChat_Kit = {index='own'}"
        },
        {"poetry.lock": "[metadata]\n[[package]]\nname='chat-kit'\nversion='1'\nsource={type='legacy',url='OWN'}"},
        {
            "pylock.toml": "lock-version='1.0'\n[[packages]]\nname='chat-kit'\nversion='1'\nindex='OWN'\n"
            "[[packages]]\nname='six'\nversion='1'\nindex='https://pypi.org/simple'"
        },
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_package_with_an_index_of_its_own(tmp_path, files):
    found = read(tmp_path, files)
    assert ({name: index.url for name, index in found.indexes.items()}, found.options) == ({"chat-kit": OWN}, [])


@pytest.mark.parametrize(
    ("files", "flag"),
    [
        ({"requirements.txt": "-r more/base.txt", "more/base.txt": "-i ${INDEX}  # ours"}, "--index-url"),
        ({"pyproject.toml": "[[tool.poetry.source]]\nname='own'\nurl='OWN'"}, "--index-url"),
        ({"pyproject.toml": "[[tool.pdm.source]]\nname='own'\nurl='OWN'"}, "--extra-index-url"),
    ],
)
def test_an_index_for_every_package(tmp_path, monkeypatch, files, flag):
    monkeypatch.setenv("INDEX", OWN)
    assert read(tmp_path, files).options == [(flag, OWN)]


def test_packages_that_no_index_supplies(tmp_path):
    files = {
        "uv.lock": 'version = 1\n[[package]]\nname = "api"\nsource = { editable = "api" }',
        "pyproject.toml": "[tool.uv.sources]\nforked = {git = 'https://git.example/forked'}",
        "api/site-packages/Built_Here-1.0.dist-info/direct_url.json": "{}",
    }
    read(tmp_path, files)
    assert set(read(tmp_path / "api", {}).unindexed) == {"api", "forked", "built-here"}


@pytest.mark.parametrize(
    "text", ["[tool.poetry.dependencies]\nkit = {source = 'own'}", "[tool.uv.sources]\nkit = {index = 'own'}"]
)
def test_an_index_that_is_named_and_not_defined_is_refused(tmp_path, text):
    with pytest.raises(PinError, match="its package sources lack 'own'"):
        read(tmp_path, {"pyproject.toml": text})
