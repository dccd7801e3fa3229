"""Check mockfidelity on published suites: `python tests/corpus CHECK [SUITE or GROUP ...]`.

Each check prints what it found in each suite, and fails if it found a fault of ours.
"""

import argparse
import inspect
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import changes
import oracles
import overhead
import suites

ORACLES = (oracles.reals, oracles.spies, oracles.twins, oracles.resting, oracles.models)
CHECKS = {check.__name__: check for check in (changes.changes, *ORACLES, overhead.overhead)}


def main():
    described = "\n".join(f"{name}: {inspect.getdoc(check)}" for name, check in CHECKS.items())
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, epilog=described, formatter_class=formatter)
    parser.add_argument("check", choices=CHECKS)
    parser.add_argument("names", nargs="*", metavar="SUITE or GROUP", help="default: all")
    parser.add_argument("--against", metavar="COMMIT", help="for changes")
    parser.add_argument("--suites", type=Path, help="another list of suites")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "mockfidelity-corpus"))
    parser.add_argument("--rounds", type=int, default=3, help="of timing")
    options = parser.parse_intermixed_args()
    default, kind = ("models.toml", suites.Package) if options.check == "models" else ("suites.toml", suites.Suite)
    options.suites = options.suites or suites.HERE / default
    listed = suites.load(options.suites, options.work.resolve(), kind)
    if unknown := set(options.names) - {name for suite in listed for name in (suite.name, suite.group)}:
        parser.error(f"{options.suites} has no {', '.join(sorted(unknown))}")
    chosen = [suite for suite in listed if not options.names or {suite.name, suite.group} & {*options.names}]
    suites.require_isolation()
    if options.check == "overhead":
        return overhead.overhead(chosen, options.rounds)
    check = CHECKS[options.check]
    if options.against:
        if check is not changes.changes:
            parser.error("--against goes with changes")
        check = partial(check, other=changes.export(options.against, options.work.resolve()))
    total = Counter()
    for suite in chosen:
        try:
            suite.install()
            counts, faults = check(suite)
        except suites.NotChecked as error:
            counts, faults = {}, [f"not checked: {error}"]
        counts["faults"] = len(faults)
        print(f"{suite.name}: {_spelt(counts)}", *faults, sep="\n  ", flush=True)
        total.update(counts)
    print(f"in all: {_spelt(total)}")
    return 1 if total["faults"] else 0


def _spelt(counts):
    return ", ".join(f"{count:,} {what}" for what, count in counts.items())


sys.exit(main())
