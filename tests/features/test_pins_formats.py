import codecs
import re
from pathlib import Path
from textwrap import dedent

import pytest

from mockfidelity.core.pin_files import discovery, reading
from mockfidelity.core.pin_files.pin import PinError
from mockfidelity.features.pins import declared

LOCKS = Path(__file__).with_name("locks")
WRITTEN = sorted(path.name for path in LOCKS.iterdir() if path.name not in ("README.md", "helpdesk.pyproject.toml"))
SHIPPED = {"chatkit": "1.16.0", "acme-storage": "2.1", "forked": "2.0", "speech": "0.9", "speedups": "0.3"}
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "spelling": lambda text: text.replace("acme-storage", "Acme_Storage").replace("chatkit", "ChatKit").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


def read(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(dedent(text).lstrip("\n"))
    return reading.read(root, next(iter(files)))


@pytest.mark.parametrize("name", WRITTEN)
def test_each_format_as_its_tool_writes_it(name):
    pins, lines = reading.read(LOCKS, name), (LOCKS / name).read_text().splitlines()
    for package, version in SHIPPED.items():
        entries = reading.entries(pins, package)
        assert {reading.exact(pin) for pin in entries} == {version}
        assert all(re.search(package.replace("-", "."), lines[pin.line - 1], re.I) for pin in entries)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", [*WRITTEN, "helpdesk.pyproject.toml"])
def test_files_as_people_save_them(tmp_path, name, saved):
    (tmp_path / name).write_bytes(SAVED[saved]((LOCKS / name).read_text()))
    assert reading.read(tmp_path, name) == reading.read(LOCKS, name) != []


def test_pyproject_has_dependencies_extras_and_groups():
    pins = reading.read(LOCKS, "helpdesk.pyproject.toml")
    found = {n: [(p.specifier, p.line) for p in reading.entries(pins, n)] for n in {pin.name for pin in pins}}
    assert found == {
        "chatkit": [("<2,>=1.2", 6)],
        "acme-storage": [(">=2", 7)],
        "forked": [(">=2", 9)],
        "winonly": [("", 10)],
        "speech": [(">=0.5", 14)],
        "devtool": [("", 17)],
    }


@pytest.mark.parametrize(
    ("given", "specifier"),
    [
        ('"^1.2.3"', "<2,>=1.2.3"),
        ('"^0.2.3"', "<0.3,>=0.2.3"),
        ('"^0.0"', "<0.1,>=0.0"),
        ('"~1.2.3"', "<1.3,>=1.2.3"),
        ('"~1"', "<2,>=1"),
        ('"1.2.*"', "==1.2.*"),
        ('">= 1.2, < 1.5"', "<1.5,>=1.2"),
        ('{ version = "1.2", extras = ["fast"] }', "==1.2"),
        ('"*"', ""),
    ],
)
def test_poetrys_own_constraints(tmp_path, given, specifier):
    pins = read(tmp_path, {"pyproject.toml": f'[tool.poetry.dependencies]\npython = "^3.11"\nchatkit = {given}'})
    assert [(pin.name, pin.specifier, pin.line) for pin in pins] == [("chatkit", specifier, 3)]


def test_a_requirements_file_with_all_that_pip_allows(tmp_path):
    main = """
        # A comment
        --index-url https://index.example/simple
        -r more/base.txt  # shared
        --constraint=constraints.txt
        -e .
        -e ./libs/own[fast]
        -e git+https://git.example/tool.git@v1#egg=Tool_Kit
        ./wheels/vendored-3.1-py3-none-any.whl
        https://files.example/nameless.tar.gz
        direct @ https://files.example/direct.zip#sha256=00 ; python_version >= "3"
        wheeled @ https://files.example/wheeled-2.0%2Bcpu-py3-none-any.whl
        Chat.Kit [fast] == 1.16.0 ; os_name != "java" \\
            --hash=sha256:00  # via nothing
    """
    files = {
        "requirements.txt": main,
        "more/base.txt": "-r ../requirements.txt\nbase>=1",
        "constraints.txt": "base==1.5",
    }
    assert [(p.name, p.specifier, p.is_direct, f"{p.file}:{p.line}") for p in read(tmp_path, files)] == [
        ("base", ">=1", False, "more/base.txt:2"),
        ("base", "==1.5", False, "constraints.txt:1"),
        ("tool-kit", "", True, "requirements.txt:7"),
        ("vendored", "==3.1", False, "requirements.txt:8"),
        ("direct", "", True, "requirements.txt:10"),
        ("wheeled", "==2.0+cpu", False, "requirements.txt:11"),
        ("chat-kit", "==1.16.0", False, "requirements.txt:12"),
    ]


def test_any_extra_or_group_may_be_installed(tmp_path):
    entry = '[[packages]]\nname = "a"\nversion = "{}"\nmarker = "{}"\n'
    markers = ["'dev' in dependency_groups", "'x' not in extras and python_version < '3'", "extra == 'y'"]
    text = 'lock-version = "1.0"\n' + "".join(entry.format(*each) for each in enumerate(markers))
    assert [reading.exact(pin) for pin in reading.entries(read(tmp_path, {"pylock.toml": text}), "a")] == ["0", "2"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"uv.lock": "version = 1\n\n<<<<<<< HEAD\n"}, "uv.lock:3 cannot be read"),
        ({"uv.lock": 'version = 1\n[[package]]\nname = "a'}, "uv.lock:3 cannot be read"),
        ({"uv.lock": "version = 2"}, "uv.lock:1 cannot be read: it has uv format 2"),
        ({"uv.lock": "version = 1\npackage = 3"}, "uv.lock:1 cannot be read: a value has the wrong type"),
        ({"poetry.lock": ""}, "poetry.lock:1 cannot be read: the key 'metadata' is missing"),
        ({"pdm.lock": '[metadata]\n[[package]]\nname="a"\n[[package]]\n'}, "pdm.lock:4 cannot be read: the key 'name'"),
        ({"Pipfile.lock": '{\n"_meta": {},\n}'}, r"Pipfile.lock:[23] cannot be read"),
        ({"pyproject.toml": '[project]\ndependencies = [\n"a",\n"b=1",\n]'}, "pyproject.toml:4 cannot be read"),
        ({"r.txt": "a==1\n\nb=2"}, "r.txt:3 cannot be read"),
        ({"r.txt": "a\n-r s.txt", "s.txt": "\n#\nb c"}, "s.txt:2 cannot be read"),
        ({"r.txt": "a\n-r gone.txt"}, "r.txt:2 cannot be read: gone.txt cannot be read"),
        ({"r.txt": "-c https://files.example/c.txt"}, "r.txt:1 cannot be read: it includes a URL"),
    ],
)
def test_a_faulty_file_is_named_with_its_line(tmp_path, files, message):
    with pytest.raises(PinError, match=f"^{message}") as raised:
        read(tmp_path, files)
    assert "\n" not in str(raised.value)


def test_a_huge_file_is_refused(tmp_path):
    with open(tmp_path / "uv.lock", "wb") as file:
        file.truncate(64_000_001)
    with pytest.raises(PinError, match="over 64,000,000 bytes"):
        reading.read(tmp_path, "uv.lock")


def test_the_order_in_which_files_are_found(tmp_path):
    order = ["pylock.toml", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"]
    for name in (*order, "requirements.txt", "constraints.txt", "pyproject.toml"):
        (tmp_path / name).touch()
    for name in order:
        assert discovery.pin_files(tmp_path) == [name, "pyproject.toml"]
        (tmp_path / name).unlink()
    assert discovery.pin_files(tmp_path) == ["requirements.txt", "constraints.txt", "pyproject.toml"]


@pytest.mark.parametrize(("member", "files"), [("packages/api", ["../../uv.lock"]), ("examples/demo", [])])
def test_only_a_member_takes_its_workspaces_lock(tmp_path, member, files):
    (tmp_path / "uv.lock").write_text('source = { editable = "packages/api" }')
    assert discovery.pin_files(tmp_path / member) == files


@pytest.mark.parametrize(
    ("text", "module", "is_declared"),
    [
        ("PyYAML>=6", "yaml", True),
        ('install_requires=["python-telegram-bot[all]"]', "telegram", True),
        ("install_requires = psycopg2-binary", "psycopg2", True),
        ("dependencies:\n  - opencv-python=4", "cv2", True),
        ('google-cloud-storage = "*"', "google", True),
        ("llama-cpp-python ; os_name == 'posix'", "llama_cpp", True),
        ("pywin32", "win32api", True),
        ("", "winreg", True),
        ("", "distutils", True),
        ("", "annotationlib", True),
        ("openai", "openai_magic", False),
        ("# acmesdk", "acmesdk", False),
        ('description = "A client for acmesdk and others"', "acmesdk", False),
    ],
)
def test_what_accounts_for_a_module_that_is_not_installed(text, module, is_declared):
    assert declared.undeclared([module], declared.names_in(text)) == (() if is_declared else (module,))


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ('post @ git+https://git.test/post.git@v1; python_version >= "3"', "post"),
        ('post@https://files.test/post-1.0-py3-none-any.whl;os_name=="posix"', "post==1.0"),
        ("post @ https://files.test/latest.whl", "post"),
        ("post @ https://${TOKEN}@git.test/post.git", "post"),
        ("post==${POST_VERSION}", "post==2.0"),
        ("post==${NOT_SET}", "post"),
        ("post==1.0;", "post==1.0"),
        ("--pre -r more.txt --no-index", "more==3"),
        ("--requirem more.txt", "more==3"),
        ("post-1.0.tar.bz2", ""),
    ],
)
def test_lines_that_pip_takes_and_the_standard_does_not(tmp_path, monkeypatch, line, read):
    monkeypatch.setenv("POST_VERSION", "2.0")
    (tmp_path / "more.txt").write_text("more==3")
    (tmp_path / "requirements.txt").write_text(line)
    assert "".join(pin.name + pin.specifier for pin in reading.read(tmp_path, "requirements.txt")) == read
