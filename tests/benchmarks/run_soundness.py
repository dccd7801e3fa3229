"""Run the suites of `soundness.toml` under the `soundness` plugin, and fail if mockfidelity reports any error.

    python tests/benchmarks/run_soundness.py [--work FOLDER] [SUITE...]

It needs Linux, with `unshare` and `ip`: published tests run with loopback alone, and with a home of their own.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
UV = [sys.executable, "-m", "uv", "--quiet"]


def unpacked(name, version, work):
    """Return the folder of a suite's source distribution."""
    folder = work / "suites" / f"{name}-{version}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=work) as scratch:
            download = ["download", "--quiet", "--no-deps", "--no-binary", name, "--dest", scratch]
            subprocess.run([sys.executable, "-m", "pip", *download, f"{name}=={version}"], check=True)
            with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                archive.extractall(Path(scratch, "source"), filter="data")
            folder.parent.mkdir(exist_ok=True)
            next(Path(scratch, "source").iterdir()).rename(folder)
    return folder


def environment(name, folder, requirements, work):
    """Return an environment that has the suite and this checkout."""
    prefix = work / "envs" / name
    subprocess.run([*UV, "venv", "--allow-existing", "--python", sys.executable, prefix], check=True)
    install = [*UV, "pip", "install", "--python", prefix / "bin/python", "--compile-bytecode"]
    subprocess.run([*install, "--reinstall-package=pytest-mockfidelity", HERE.parents[1], *requirements], check=True)
    subprocess.run([*install, "--no-deps", "--editable", folder], check=True)
    # On the path by themselves, since the checkout's folder would be taken for the suite's own source.
    for plugin in ("soundness.py", "peak_memory.py"):
        shutil.copy(HERE / plugin, next(prefix.glob("lib/*/site-packages")))
    return prefix


def offline(prefix, home, *arguments):
    """Return the command and the environment of a pytest run that has only loopback."""
    variables = {"PATH": f"{prefix}/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": home, "LANG": "C.UTF-8"}
    return {"args": [*LOOPBACK_ONLY, "pytest", *arguments], "env": variables, "stdin": subprocess.DEVNULL}


def run(name, suite, work):
    """Return a suite's report, or None if it wrote none."""
    folder = unpacked(name, suite["version"], work)
    prefix = environment(name, folder, suite.get("requires", []), work)
    report, log = work / f"{name}.json", work / f"{name}.log"
    report.unlink(missing_ok=True)
    options = ["-q", "-p", "soundness", "--mockfidelity-level=warning", f"--mockfidelity-report={report}"]
    options.append(f"-omockfidelity_source={suite['source']}")
    with tempfile.TemporaryDirectory() as home, log.open("wb") as output:
        subprocess.run(**offline(prefix, home, *options, *suite["args"]), cwd=folder, stdout=output, stderr=output)
    return json.loads(report.read_bytes()) if report.exists() else None


def main():
    suites = tomllib.loads((HERE / "soundness.toml").read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SUITE", help=f"default: {', '.join(suites)}")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "mockfidelity-soundness"))
    options = parser.parse_args()
    if unknown := set(options.names) - suites.keys():
        parser.error(f"soundness.toml has no {', '.join(sorted(unknown))}")
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    total = Counter()
    for name in options.names or suites:
        report = run(name, suites[name], work)
        if not report or not report["is_complete"] or not report["uses"]:
            print(f"{name}: not checked; see {work / name}.log", flush=True)
            total["suites not checked"] += 1
            continue
        counts = {"uses": len(report["uses"]), "faithful": report["summary"]["faithful"], "errors": 0, "warnings": 0}
        for finding in report["findings"]:
            counts[f"{finding['severity']}s"] += 1
            if finding["severity"] == "error":
                print(f"  {finding['rule']} at {finding['used_at']}: {finding['message']}")
        print(f"{name}: {_spelt(counts)}", flush=True)
        total.update(counts)
    print(f"in all: {_spelt(total)}")
    return 1 if total["errors"] or total["suites not checked"] else 0


def _spelt(counts):
    return ", ".join(f"{count:,} {what}" for what, count in counts.items())


if __name__ == "__main__":
    sys.exit(main())
