"""Verdicts that must not depend on names or on company: `python tests/oracles/invariance.py FOLDER...`.

Each folder is a small project whose tests pass. They run as they are, so give it only projects that you trust.

- Renaming the project's own variables, functions and classes changes no verdict.
- Another order, `-k`, the cache and an unrelated test take no error away, and make nothing faithful.
"""

import ast
import builtins
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

import forking

# Names that a careless match by text would take for something else.
MISLEADING = ("mac", "win", "origin", "realtime", "version_of", "next", "fixture", "mixin_of")
REVERSED = "def pytest_collection_modifyitems(items):\n    items.reverse()\n"


def run(folder, *arguments):
    """Return the report of a run, or None if a test failed."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "GITHUB_"))}
    ours = ["-p", "mockfidelity", "--mockfidelity-level=warning", "--mockfidelity-report=r.json"]
    done = forking.run("pytest", *ours, *arguments, cwd=folder, env=variables)
    return json.loads((folder / "r.json").read_bytes()) if done.returncode == 0 else None


def verdicts(report):
    uses = sorted((use["used_at"], use["site"]["op"], use["verdict"]) for use in report["uses"])
    return uses, sorted((each["used_at"] or "", each["rule"], each["severity"]) for each in report["findings"])


def own_names(folder):
    """Return the names that production defines, and that nothing uses as a member, a keyword, a key or an import."""
    defined, kept = set(), {*dir(builtins), "self", "cls"}
    modules = {path.stem for path in folder.rglob("*.py")} | {path.name for path in folder.iterdir() if path.is_dir()}
    for path in folder.rglob("*.py"):
        is_test = path.name.startswith(("test_", "conftest"))
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.ClassDef():
                    members = (
                        each for statement in node.body for each in [statement, *ast.iter_child_nodes(statement)]
                    )
                    kept.update(getattr(each, "name", None) or getattr(each, "id", "") for each in members)
                    (kept if is_test else defined).add(node.name)
                    kept.update(re.findall(r"(?:Fake|Stub|Mock|Dummy)(\w+)", node.name))
                case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.arg(arg=name):
                    (kept if is_test else defined).add(name)
                case ast.Name(id=name, ctx=ast.Store()) if not is_test:
                    defined.add(name)
                case ast.Attribute(attr=name) if getattr(node.value, "id", "") not in modules:
                    kept.add(name)
                case ast.keyword(arg=str() as name):
                    kept.add(name)
                case ast.Constant(value=str() as text) if text.partition(".")[0] not in modules:
                    kept.update(re.findall(r"\w+", text))
                case ast.Import() | ast.ImportFrom() if getattr(node, "module", "") not in modules:
                    kept.update(re.findall(r"\w+", ast.unparse(node)))
    others = (path for path in folder.rglob("*") if path.suffix in (".ini", ".toml", ".json", ".yaml", ".html"))
    kept.update(word for path in others for word in re.findall(r"\w+", path.read_text(encoding="utf-8")))
    # Django makes `line_set` and `line__sku` from the name of the class `Line`.
    parts = {part for word in kept for part in word.split("_")}
    kept.update(name for name in defined if name[:1].isupper() and name.lower() in parts)
    # One letter may be a string's prefix.
    return sorted(name for name in defined - kept - modules if len(name) > 1 and not name.startswith("__"))


def rename(folder):
    """Give each of the project's own names another, with the same letter case and leading underscores."""
    new = {}
    for number, name in enumerate(own_names(folder)):
        stem, word = name.lstrip("_"), f"{MISLEADING[number % len(MISLEADING)]}_{number}"
        word = word.upper() if stem.isupper() else word.title().replace("_", "") if stem[:1].isupper() else word
        new[name] = name.removesuffix(stem) + word
    for path in folder.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        path.write_text(re.sub(r"\w+", lambda word: new.get(word[0], word[0]), text), encoding="utf-8")
    return len(new)


def unrelated_test(folder):
    """Return a test file that uses, on an object of its own, every member that the project names."""
    trees = [ast.parse(path.read_bytes()) for path in folder.rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Attribute | ast.FunctionDef)]
    names = sorted({getattr(node, "attr", None) or node.name for node in nodes})
    reads = "".join(f"    thing.{name}\n" for name in names if not name.startswith(("_", "assert")))
    return (
        f"import argparse\n\ndef test_unrelated(): pass\n\ndef never_run():\n    thing = argparse.Namespace()\n{reads}"
    )


def lost_in_company(alone, together):
    """Yield what a run of fewer tests says, and a run of more takes back."""

    def errors(report):
        return {(each["used_at"], each["rule"]) for each in report["findings"] if each["severity"] == "error"}

    yield from (f"the error {rule} at {at} is gone" for at, rule in errors(alone) - errors(together))
    for part, key in (("uses", "site"), ("doubles", "place")):
        before = {(str(each[key]), each.get("name")): each for each in alone[part]}
        for each in together[part]:
            earlier = before.get((str(each[key]), each.get("name")), each)
            # A shared double is judged against all its reals, so another test's real may explain one of its members.
            has_same_reals = earlier.get("reals") == each.get("reals")
            if each["verdict"] == "faithful" and earlier["verdict"] != "faithful" and has_same_reals:
                yield f"{each.get('used_at') or each['name']} becomes faithful"


def faults(source):
    """Return how many names were changed in a project, and what changed a verdict."""
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        folder, renamed = (shutil.copytree(source, Path(scratch, name)) for name in ("same", "renamed"))
        whole = run(folder)
        assert whole, f"the tests of {source} fail"
        if not (again := run(folder)):
            return 0, ["a second run fails"]
        if verdicts(again) != verdicts(whole):
            found.append("the cache changes a verdict")
        tests = [f"{file}::{name}" for file, names in whole["receipt"]["functions"].items() for name in names]
        for test in tests if len(tests) > 1 else ():
            if alone := run(folder, test):
                found += [f"beside the other tests of {test}, {what}" for what in lost_in_company(alone, whole)]
        (folder / "test_unrelated.py").write_text(unrelated_test(folder), encoding="utf-8")
        (folder / "tests_reversed.py").write_text(REVERSED, encoding="utf-8")
        if other := run(folder, "-p", "tests_reversed") or run(folder):
            found += [f"in reverse and with an unrelated test, {what}" for what in lost_in_company(whole, other)]
        count, after = rename(renamed), run(renamed)
    if after and verdicts(after) != verdicts(whole):
        changed = [set(old) ^ set(new) for old, new in zip(verdicts(whole), verdicts(after), strict=True)]
        found.append(f"renaming changes {sorted(changed[0] | changed[1])}")
    # A framework may go by a name, and then the renamed tests fail.
    return count if after else 0, found


def main(folders):
    renamed = failing = 0
    for folder in folders:
        count, found = faults(Path(folder))
        renamed, failing = renamed + bool(count), failing + bool(found)
        for fault in found:
            print(f"{folder}: {fault}", flush=True)
    print(f"{len(folders)} projects, {renamed} of them renamed, {failing} with a fault of ours")
    return 1 if failing else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
