"""With any one of our own steps made to fail, a gating run is not green, and no stored file is the worse for it.

Set FULL_ORACLES=1 to fail every step in both ways. Otherwise a seeded sample of the steps fails.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

IS_FULL = bool(os.environ.get("FULL_ORACLES"))
SAMPLE = 6
FILES = {
    "pytest.ini": "[pytest]\npythonpath = . ../site-packages\nmockfidelity_level = error\n",
    "requirements.txt": "depot==1.0\n",
    "../site-packages/depot.py": "class Crate:\n    def weigh(self): ...\n",
    "../site-packages/depot-1.0.dist-info/RECORD": "depot.py,,\n",
    "app.py": "import depot\n\ndef old(crate: depot.Crate):\n    return crate.tare()\n",
    "test_app.py": "from unittest.mock import Mock\nimport app\n\ndef test_old():\n    app.old(Mock())\n",
}
NEW_ERROR = {
    "app.py": "\ndef new(crate: depot.Crate):\n    return crate.volume()\n",
    "test_app.py": "\ndef test_new():\n    app.new(Mock())\n",
}
DEATHS = ["die mockfidelity.analysis", "die confined.py"]
REASON = "Until the depot answers"


class Shop:
    """A project with one error, and one other that its baseline holds."""

    def __init__(self, folder):
        self.root, self._log, self._site = folder / "shop", folder / "log", folder / "site"
        for name, text in FILES.items():
            (self.root / name).resolve().parent.mkdir(parents=True, exist_ok=True)
            self.root.mkdir(exist_ok=True)
            (self.root / name).write_text(text)
        self._site.mkdir()
        shutil.copy(Path(__file__).with_name("sabotage.py"), self._site / "sitecustomize.py")
        self.baseline = self.root / "mockfidelity-baseline.json"
        assert self.run("--mockfidelity-update-baseline").returncode == 0
        self.baseline.write_text(self.baseline.read_text().replace('"reason": ""', f'"reason": "{REASON}"'))
        self._accepted = self.baseline.read_text()
        for name, text in NEW_ERROR.items():
            (self.root / name).write_text(FILES[name] + text)

    def reset(self):
        shutil.rmtree(self.root / ".pytest_cache", ignore_errors=True)
        self.baseline.write_text(self._accepted)

    def run(self, *args, step=None, how=""):
        self._log.write_text("")
        variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(self._site)}
        variables |= {"SABOTAGE_LOG": str(self._log), "SABOTAGE_HOW": how} | ({"SABOTAGE_STEP": step} if step else {})
        command = [sys.executable, "-m", "pytest", "-p", "mockfidelity", "--mockfidelity-report=../r.json", *args]
        return subprocess.run(command, cwd=self.root, env=variables, capture_output=True, text=True, timeout=120)

    @property
    def steps(self):
        return set(self._log.read_text().splitlines())

    @property
    def verdicts(self):
        report = json.loads((self.root.parent / "r.json").read_bytes())
        return {key: report[key] for key in ("findings", "known", "uses", "doubles", "fixed", "unseen", "gaps")}


def test_no_failure_of_ours_passes_the_gate_or_spoils_a_file(tmp_path):
    shop = Shop(tmp_path)
    shop.reset()
    assert shop.run().returncode == 1
    cold, in_any_run = shop.verdicts, shop.steps
    assert [finding["member"] for finding in cold["findings"]] == ["volume"]
    shop.reset()
    shop.run("--mockfidelity-update-baseline")
    steps = sorted(in_any_run | shop.steps)
    assert len(steps) > 25

    trials = [(step, how) for step in steps for how in ("disk", "memory")]
    if not IS_FULL:
        trials = random.Random(25).sample(trials, SAMPLE)
    problems = []
    for step, how in [*trials, *((death, "") for death in DEATHS)]:
        if step in in_any_run or step in DEATHS:
            shop.reset()
            failed = shop.run(step=step, how=how)
            ended = f"{failed.stdout}{failed.stderr}".strip().splitlines()[-1]
            # A report or a baseline that cannot be used is refused before any test runs.
            is_refused = failed.returncode == pytest.ExitCode.USAGE_ERROR
            has_failed = failed.returncode == pytest.ExitCode.TESTS_FAILED and " passed" in ended
            if not (is_refused or has_failed) or "Traceback" in failed.stderr:
                problems.append(f"{step} ({how}): exit {failed.returncode}, {ended}")
            if shop.run().returncode != 1 or shop.verdicts != cold:
                problems.append(f"{step} ({how}): the next run differs from a cold one")
        if IS_FULL or step not in in_any_run:
            shop.reset()
            shop.run("--mockfidelity-update-baseline", step=step, how=how)
            if REASON not in shop.baseline.read_text():
                problems.append(f"{step} ({how}): the baseline lost its entry")
    assert not problems, "\n".join(problems)
