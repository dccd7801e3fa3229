"""The docs' examples, run as a reader would run them."""

import re
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
import rule_index

from mockfidelity.core.reasons import Reason
from mockfidelity.rules import registry

ROOT = Path(__file__).parents[2]
RULES = dict(
    re.findall(
        r"^## (\S+)\n(.*?)(?=^##? |\Z)",
        re.sub(r"(?m)^# (?=\w+\.\w+$)", "#: ", (ROOT / "docs/rules.md").read_text()),
        re.M | re.S,
    )
)


def files_in(text):
    text = text.replace("0.29.0", version("httpx"))
    return dict(re.findall(r"```\w+\n#:? (\w+\.\w+)\n(.*?)```", text, re.S))


def test_every_rule_has_a_section():
    assert sorted(RULES) == sorted(registry.NAMES)


def test_the_index_of_rules_is_the_registrys():
    assert rule_index.table() in (ROOT / "docs/rules.md").read_text(), "run python tests/rule_index.py"


def test_every_reason_code_is_explained():
    assert [code for code in Reason if f"`{code}`" not in (ROOT / "docs/rules.md").read_text()] == []


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_fails_its_example_and_passes_the_mended_one(project, rule):
    files = files_in(RULES[rule])
    options = ("-o", f"mockfidelity_rules={rule} = error", "--mockfidelity-real")
    project.write(files)
    assert project.pytest().code == 0
    failing = project.run(*options)
    assert (failing.rules, failing.code) == ([rule], 1)
    for old, new in re.findall(r"^-(.*)\n\+(.*)$", RULES[rule].replace("0.29.0", version("httpx")), re.M):
        (name,) = [name for name, text in files.items() if f"{old}\n" in text]
        files[name] = files[name].replace(f"{old}\n", f"{new}\n")
    project.write(files)
    for stale in project.path.glob("__pycache__"):
        shutil.rmtree(stale)
    mended = project.run(*options)
    assert (mended.rules, mended.code) == ([], 0)


def test_the_example_prints_what_the_readme_shows(project):
    shutil.copytree(ROOT / "docs/example", project.path, dirs_exist_ok=True)
    (shown,) = re.findall(r"```\n(invented-setter.*?)```", (ROOT / "README.md").read_text(), re.S)
    assert project.pytest().code == 0
    result = project.run()
    assert result.code == 1
    assert shown in result.output


def test_the_adapter_example(project):
    project.write(files_in((ROOT / "docs/adapters.md").read_text()))
    project.write({"rpc.py": "class Client:\n    def __getattr__(self, name): ..."})
    project.write(
        {
            "app.py": "import rpc\ndef run(c: rpc.Client):\n    c.ping().upper()\n    c.restart()\n    c.halt()",
            "test_app.py": "import app, unittest.mock\ndef test_run():\n    app.run(unittest.mock.Mock())",
        }
    )
    assert project.run().rules == []
    assert project.run("-o", "mockfidelity_adapters=rpc_adapter").rules == ["bad-call", "invented-attribute"]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text(encoding="utf-8")):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target if target else page).read_text(encoding="utf-8"))
        assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
