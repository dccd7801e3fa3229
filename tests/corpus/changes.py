"""What the working tree says of a published suite, beside plain pytest, the stored labels, and another commit."""

import subprocess
import tomllib
from collections import Counter
from dataclasses import dataclass
from functools import cache
from xml.etree import ElementTree

from suites import CHECKOUT, HERE


@dataclass
class Result:
    """One checked run. Each field maps a line of text that names a thing to what the run said of it."""

    outcomes: dict
    findings: dict
    verdicts: dict


def key(rule, at, member):
    return f"{rule} {at} {member}"


@cache
def labels(name):
    """Return the label of each finding that `findings.toml` has for a suite: true, harmless or false."""
    entries = tomllib.loads((HERE / "findings.toml").read_text(encoding="utf-8")).get(name, [])
    return {key(entry["rule"], entry["at"], entry["member"]): entry["label"] for entry in entries}


def export(commit, work):
    """Return a folder that holds mockfidelity as it was at a commit."""
    folder = work / "commits" / _git("rev-parse", "--verify", f"{commit}^{{commit}}").decode().strip()
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=_git("archive", folder.name), check=True)
    return folder


def _git(*arguments):
    return subprocess.run(["git", "-C", CHECKOUT, *arguments], stdout=subprocess.PIPE, check=True).stdout


def _outcomes(junit):
    return {
        f"{case.get('classname')}::{case.get('name')}": next(
            (part.tag for part in case if part.tag in ("failure", "error", "skipped")), "passed"
        )
        for case in ElementTree.parse(junit).iter("testcase")
    }


def _plain(suite):
    junit = suite.report_file.with_suffix(".xml")
    junit.unlink(missing_ok=True)
    suite.run("pytest", "-q", f"--junitxml={junit}", *suite.args, PYTHONHASHSEED="0")
    return _outcomes(junit)


def _checked(suite):
    junit = suite.report_file.with_suffix(".xml")
    report = suite.checked("--cache-clear", f"--junitxml={junit}", PYTHONHASHSEED="0")
    findings = {key(each["rule"], each["used_at"], each["member"]): each["severity"] for each in report["findings"]}
    verdicts = {
        f"{use['used_at']}:{use['site']['column']} {use['site']['op']} {use['site']['member']}": use["verdict"]
        for use in report["uses"]
    }
    return Result(_outcomes(junit), findings, verdicts)


def differences(before, after):
    names = sorted(before.keys() | after.keys())
    changed = [name for name in names if before.get(name) != after.get(name)]
    return [f"{name}: {before.get(name, 'none')} -> {after.get(name, 'none')}" for name in changed]


def faults(plain, result, known):
    """Return what is wrong with a run: a changed test, a false or unread finding, or a true one that is gone."""
    found = [f"changed test {line}" for line in differences(plain, result.outcomes)]
    for name, severity in result.findings.items():
        label = known.get(name, "unlabelled")
        if label in ("false", "unlabelled"):
            found.append(f"{label} {severity}: {name}")
    return found + [f"lost: {name}" for name, label in known.items() if label == "true" and name not in result.findings]


def changes(suite, other=None):
    """No test changes, and the findings are those labelled right. With --against, say what a commit did otherwise."""
    plain, now = _plain(suite), _checked(suite)
    if other:
        suite.install(other)
        before = _checked(suite)
        for part in ("outcomes", "findings", "verdicts"):
            for line in differences(getattr(before, part), getattr(now, part)):
                print(f"{suite.name} {part}: {line}")
    known = labels(suite.name)
    counts = Counter(tests=len(plain), uses=len(now.verdicts), unverified=[*now.verdicts.values()].count("unverified"))
    counts.update(f"{known.get(name, 'unlabelled')} {severity}s" for name, severity in now.findings.items())
    return counts, faults(plain, now, known)
