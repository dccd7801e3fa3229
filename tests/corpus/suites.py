"""Fetch a published suite, give it an environment with mockfidelity, and run it where it can reach nothing."""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
# Published tests reach for outside hosts, and send signals. So each run has loopback alone, and its own processes.
# The shell stays as process 1, which ignores signals that a test expects to be killed by.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
ISOLATED += ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "-"]
_SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_UV = [sys.executable, "-m", "uv", "--quiet"]
_SECONDS = 3600


def require_isolation():
    try:
        subprocess.run([*ISOLATED, "true"], env={"PATH": _SYSTEM_PATH}, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit("Published suites run only in namespaces of their own. That needs Linux, with `unshare` and `ip`.")


@dataclass
class Suite:
    """One entry of `suites.toml`. `work` is the folder that holds all that is fetched and built."""

    name: str
    work: Path
    version: str
    args: list
    group: str = ""
    source: str = ""
    requires: list = field(default_factory=list)

    @cached_property
    def folder(self):
        """Return the unpacked source distribution."""
        folder = self.work / "suites" / f"{self.name}-{self.version}"
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.work) as scratch:
                download = ["download", "--quiet", "--no-deps", "--no-binary", self.name, "--dest", scratch]
                subprocess.run([sys.executable, "-m", "pip", *download, f"{self.name}=={self.version}"], check=True)
                with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                    archive.extractall(Path(scratch, "source"), filter="data")
                next(Path(scratch, "source").iterdir()).rename(folder)
        return folder

    @property
    def prefix(self):
        return self.work / "envs" / self.name

    def install(self, product=CHECKOUT, *more):
        """Make the environment, with the mockfidelity in the folder `product` and any `more` packages."""
        subprocess.run([*_UV, "venv", "--allow-existing", "--python", sys.executable, self.prefix], check=True)
        install = [*_UV, "pip", "install", "--python", self.prefix / "bin/python", "--compile-bytecode"]
        subprocess.run(
            [*install, "--reinstall-package=pytest-mockfidelity", product, *self.requires, *more], check=True
        )
        self._install_own(install)
        # Among the installed packages, since the checkout's folder would be taken for the suite's own source.
        for plugin in (HERE / "plugins").glob("*.py"):
            shutil.copy(plugin, next(self.prefix.glob("lib/*/site-packages")))

    def _install_own(self, install):
        subprocess.run([*install, "--no-deps", "--no-sources", "--editable", self.folder], check=True)

    def run(self, *command, **variables):
        """Run a program of the environment in the suite's folder, and return the `CompletedProcess`."""
        with tempfile.TemporaryDirectory() as scratch:
            home = self.work / "homes" / self.name
            home.mkdir(parents=True, exist_ok=True)
            variables |= {"PATH": f"{self.prefix}/bin:{_SYSTEM_PATH}", "HOME": str(home), "TMPDIR": scratch}
            variables |= {"LANG": "C.UTF-8", "AWS_EC2_METADATA_DISABLED": "true"}
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            return subprocess.run(
                [*ISOLATED, *command], cwd=self.folder, env=variables, errors="replace", timeout=_SECONDS, **streams
            )

    @property
    def report_file(self):
        return self.work / f"{self.name}.json"

    @property
    def our_options(self):
        options = ["-p", "mockfidelity", "--mockfidelity-level=warning", f"--mockfidelity-report={self.report_file}"]
        if self.source:
            options.append(f"-omockfidelity_source={self.source}")
        return options

    def checked(self, *options, **variables):
        """Run the tests under mockfidelity, and return the report. Raises NotChecked if there is no whole one."""
        self.report_file.unlink(missing_ok=True)
        log = self.report_file.with_suffix(".log")
        done = self.run("pytest", "-q", *options, *self.our_options, *self.args, **variables)
        log.write_text(done.stdout, encoding="utf-8")
        report = json.loads(self.report_file.read_bytes()) if self.report_file.exists() else None
        # Any other exit code is of a run that stopped early, in which no check could fail.
        if done.returncode not in (0, 1) or not report or not report["is_complete"]:
            raise NotChecked(f"see {log}")
        return report


class Package(Suite):
    """A published package without its tests. Its installed files stand for a project's own source."""

    @cached_property
    def folder(self):
        return self.work / "packages" / f"{self.name}-{self.version}"

    def _install_own(self, install):
        pinned = f"{self.name}=={self.version}"
        subprocess.run([*install, pinned], check=True)
        subprocess.run([*_UV, "pip", "uninstall", "--python", self.prefix / "bin/python", self.name], check=True)
        subprocess.run([*install, "--no-deps", "--target", self.folder, pinned], check=True)


class NotChecked(Exception):
    pass


def load(path, work, kind=Suite):
    entries = tomllib.loads(path.read_text(encoding="utf-8"))
    known = Suite.__dataclass_fields__.keys()
    return [kind(name, work, **{key: entry[key] for key in known & entry.keys()}) for name, entry in entries.items()]
