"""Misspell each faithful use of a report, and expect a finding: `python -m wrong_twins REPORT`.

The judge tries a wrong twin of its own, in place. This one is independent of that: it edits the source that the
analysis reads, and the recording to match, as if the tests had shared the mistake. No file is changed.
"""

import ast
import gc
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import stored_run

from mockfidelity.analysis.analyzer import Analyzer
from mockfidelity.core import inputs
from mockfidelity.core.findings import Verdict
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import DoubleKind, Op, Site


class Twin(NamedTuple):
    """The name `old` starts at a `line` and a `column`. It is the `site`'s member, or else one of its keywords."""

    site: Site
    line: int
    column: int
    old: str
    is_member: bool

    @property
    def new(self):
        """Return a name of the same length, so that nothing else moves."""
        letters = iter("zqxj" * len(self.old))
        return "".join(c if c == "_" else next(letters).upper() if c.isupper() else next(letters) for c in self.old)


def twins_of(site):
    nodes = list(ast.walk(ast.parse(Path(site.file).read_bytes())))
    span = (site.line, site.column, site.end_line, site.end_column)

    def is_at_site(node):
        return (node.lineno, node.col_offset, node.end_lineno, node.end_col_offset) == span

    is_attribute = any(
        isinstance(node, ast.Attribute) and node.attr == site.member and is_at_site(node) for node in nodes
    )
    if is_attribute and len(site.member) > 2:
        yield Twin(site, site.end_line, site.end_column - len(site.member), site.member, True)
    calls = (
        [node for node in nodes if isinstance(node, ast.Call) and is_at_site(node.func)] if site.op is Op.CALL else []
    )
    for keyword in [each for call in calls for each in call.keywords if each.arg and len(each.arg) > 2][:1]:
        yield Twin(site, keyword.lineno, keyword.col_offset, keyword.arg, False)


class OnlyAt(Analyzer):
    """Binds with the whole run in view, and spares judging the uses at other sites."""

    def __init__(self, sites, request):
        super().__init__(request)
        self.sites = sites

    def operand(self, sighting):
        return super().operand(sighting) if sighting.site in self.sites else Doubt(Reason.OTHER, "it is no twin")


def survivors(request, twins):
    """Analyse the run with all these twins in it, and return those that are no finding."""
    edited, sites = {}, {}
    for twin in twins:
        lines = edited.setdefault(Path(twin.site.file).resolve(), Path(twin.site.file).read_bytes().split(b"\n"))
        line = lines[twin.line - 1]
        lines[twin.line - 1] = line[: twin.column] + twin.new.encode() + line[twin.column + len(twin.old) :]
        sites[twin.site] = twin.site._replace(member=twin.new) if twin.is_member else twin.site
    read = inputs.read_bytes

    def moved(observation):
        sighting = observation.sighting
        root = sighting.root and sighting.root._replace(site=sites.get(sighting.root.site, sighting.root.site))
        return observation._replace(sighting=sighting._replace(site=sites.get(sighting.site, sighting.site), root=root))

    observed = request.observed._replace(
        observations=tuple(map(moved, request.observed.observations)),
        passed=tuple(each for each in request.observed.passed if each[0] not in sites),
        doubles=(),
        test_modules=(),
    )
    with patch.object(inputs, "read_bytes", lambda path: b"\n".join(edited.get(Path(path), [])) or read(path)):
        result = OnlyAt({*sites.values()}, request._replace(observed=observed)).analyze()
    gc.collect()
    real = [each for each in result.findings if each.rule not in ("unverified-double", "never-real", "signature-drift")]
    found = {observed.observations[number].sighting.site for each in real for number in each.observations}
    # A real that takes any keyword, and drops it, is not refusing the twin.
    accepted = {use.site for use in result.uses if use.verdict is Verdict.FAITHFUL}
    return [each for each in twins if sites[each.site] not in found and (each.is_member or each.site not in accepted)]


def main(report_file):
    report, request = stored_run.read(report_file)
    by_function = defaultdict(list)
    for use in report.uses:
        # A plain value would refuse the twin itself, and so fail the test. So would a real that came to the same site.
        kinds = {report.observed.observations[number].sighting.kind for number in use.observations}
        if use.verdict is Verdict.FAITHFUL and kinds - {DoubleKind.VALUE, DoubleKind.TRANSPORT} and not use.met_real:
            by_function[use.function] += twins_of(use.site)
    rounds = range(max(map(len, by_function.values()), default=0))
    suspects = [each for n in rounds for each in survivors(request, [t[n] for t in by_function.values() if t[n:]])]
    # One twin can hide another that gets its value from it, so each suspect is tried alone.
    passing = [twin for twin in suspects if survivors(request, [twin])]
    faults = [f"{twin.site.file}:{twin.line} passes with {twin.old} misspelt" for twin in passing]
    print(json.dumps([{"twins": sum(map(len, by_function.values()))}, faults]))


if __name__ == "__main__":
    main(*sys.argv[1:])
