"""Join the reports of several shards into the one that a whole run would have written."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from mockfidelity.core.findings import WORST_FIRST, CheckedUse, Finding, Severity, worst_of_each
from mockfidelity.core.places import Place
from mockfidelity.core.run_recording import RunRecording, combined, evidence_order
from mockfidelity.core.sightings import Observed, Sighting
from mockfidelity.report.dependencies import dependency_name
from mockfidelity.report.model import Contract, Known, Receipt, Report, reading_order
from mockfidelity.rules import never_real, registry, unverified_double

T = TypeVar("T")
F = TypeVar("F", bound=Finding)
_NO_TESTS = 5


def _union(groups: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> Iterable[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups.values()


def _cause(finding: Finding) -> tuple[Place, str, str, str]:
    is_about_package, place, *_ = reading_order(finding)
    return Place("", 0) if is_about_package else place, finding.rule, finding.real, finding.member


class _Joiner:
    """Numbers every shard's observations afresh, and picks each finding's evidence as the analysis would."""

    def __init__(self, shards: Sequence[Report]) -> None:
        self._shards = shards
        self.positions = {test: position for shard in shards for test, position in shard.positions.items()}
        recording = combined(
            [
                RunRecording(
                    tuple(zip(s.observed.observations, s.reached_by, strict=True)),
                    s.observed.reals,
                    doubles=s.observed.doubles,
                    test_modules=s.observed.test_modules,
                    missed_patches=s.observed.missed_patches,
                    leaked_patches=s.observed.leaked_patches,
                    passed=s.observed.passed,
                    exchanges=tuple((each, ()) for each in s.observed.exchanges),
                    reply_reads=tuple((each, ()) for each in s.observed.reply_reads),
                )
                for s in shards
            ]
        )
        self.observed = recording.observed._replace(
            reals=recording.reals,
            passed=recording.passed,
            exchanges=tuple(each for each, _ in recording.exchanges),
            reply_reads=tuple(each for each, _ in recording.reply_reads),
            called=tuple(sorted(_union(s.observed.called for s in shards))),
        )
        self.reached_by = tuple(self._in_order(tests) for _, tests in recording.sightings)
        self._numbers: dict[Sighting, int] = {}
        for number, observation in enumerate(self.observed.observations):
            self._numbers[observation.sighting] = number
            self._numbers.setdefault(observation.sighting.answered(None), number)

    def _in_order(self, tests: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(set(tests), key=lambda t: (t.partition("::")[0].split("/"), self.positions.get(t, 0), t)))

    def _renumbered(self, group: Iterable[tuple[Report, Finding | CheckedUse]]) -> tuple[int, ...]:
        seen = (shard.observed.observations[index] for shard, item in group for index in item.observations)
        return tuple(sorted({self._numbers[observation.sighting] for observation in seen}))

    def _rank(self, shard: Report, item: Finding | CheckedUse) -> list[object]:
        seen = [shard.observed.observations[index] for index in item.observations[:1]]
        return [(self._numbers[observation.sighting], evidence_order(observation)) for observation in seen]

    def uses(self) -> tuple[CheckedUse, ...]:
        uses, met_real = [], {site for site, _ in self.observed.reals}
        for group in _grouped(((s, use) for s in self._shards for use in s.uses), lambda each: each[1].site):
            _, worst = min(group, key=lambda each: (WORST_FIRST.index(each[1].verdict), self._rank(*each)))
            alike = self._renumbered(each for each in group if each[1].verdict is worst.verdict)
            is_met = worst.site in met_real or any(use.met_real for _, use in group)
            uses.append(replace(worst, observations=alike, met_real=is_met))
        return tuple(sorted(uses, key=lambda use: use.site))

    def findings(self, listed: Callable[[Report], Iterable[F]]) -> list[F]:
        findings = []
        for group in _grouped(((s, each) for s in self._shards for each in listed(s)), lambda each: _cause(each[1])):
            _, first = min(group, key=lambda each: (each[1].severity is not Severity.ERROR, self._rank(*each)))
            # The pin rules list their tests by name.
            in_order = (
                sorted
                if registry.is_about_package(first.rule) and first.rule != never_real.RULE.name
                else self._in_order
            )
            failing = in_order({each.fails_under for _, each in group if each.fails_under is not None})
            tests = tuple(in_order({test for _, each in group for test in each.tests}))
            numbers = self._renumbered(group)
            findings.append(replace(first, observations=numbers, tests=tests, fails_under=next(iter(failing), None)))
        return sorted(findings, key=reading_order)


def _still_true(
    findings: list[F], uses: Sequence[CheckedUse], observed: Observed, everything: Sequence[Finding]
) -> tuple[F, ...]:
    """Drop what was true of one shard alone."""
    met_real = {dependency_name(use) for use in uses if use.met_real}
    explained = {_cause(each)[0] for each in everything if each.rule != unverified_double.RULE.name}
    return tuple(
        finding
        for finding in findings
        if not (
            finding.rule == never_real.RULE.name
            and (dependency_name(finding) in met_real or finding.real in observed.called)
        )
        and not (finding.rule == unverified_double.RULE.name and _cause(finding)[0] in explained)
    )


def _contract(group: list[Contract]) -> Contract:
    tests = _union(each.tests for each in group)
    uncovered = tuple(sorted(_union(each.uncovered for each in group)))
    return Contract(group[0].fake, tests, _union(each.unverified for each in group), uncovered)


def _lines_run(receipts: Sequence[Receipt]) -> dict[str, tuple[int, ...]] | None:
    known = [receipt.lines_run for receipt in receipts if receipt.lines_run is not None]
    if len(known) < len(receipts):
        return None
    return {file: tuple(sorted(_union(each.get(file, ()) for each in known))) for file in sorted(_union(known))}


def _receipt(receipts: Sequence[Receipt]) -> Receipt:
    counts: Counter[str] = Counter()
    for receipt in receipts:
        counts.update(receipt.tests)
    gaps = [set(receipt.left_out) for receipt in receipts]
    left_out = [
        name
        for name in _union(receipt.left_out for receipt in receipts)
        if all(gap & {".", name, name.partition("::")[0]} for gap in gaps)
    ]
    return receipts[0]._replace(
        tests=dict(counts),
        selection=_union(receipt.selection for receipt in receipts),
        left_out=tuple(left_out),
        unfinished=tuple(sorted(_union(receipt.unfinished for receipt in receipts))),
        files={name: content for receipt in reversed(receipts) for name, content in receipt.files.items()},
        overrides=_union(receipt.overrides for receipt in receipts),
        marked={test: own for receipt in receipts for test, own in receipt.marked.items()},
        functions={
            file: tuple(sorted(_union(receipt.functions.get(file, ()) for receipt in receipts)))
            for file in sorted(_union(receipt.functions for receipt in receipts))
        },
        watched_production=any(receipt.watched_production for receipt in receipts),
        outputs=tuple(sorted(_union(receipt.outputs for receipt in receipts))),
        # A shard may well be left with no test.
        exit_code=next((receipt.exit_code for receipt in receipts if receipt.exit_code not in (0, _NO_TESTS)), 0),
        lines_run=_lines_run(receipts),
    )


def join(shards: Sequence[Report]) -> Report:
    joiner = _Joiner(shards)
    uses = joiner.uses()
    findings: list[Finding] = joiner.findings(lambda shard: shard.findings)
    known: list[Known] = joiner.findings(lambda shard: shard.known)
    shown = {_cause(finding) for finding in (*findings, *known)}
    silenced = [each for each in joiner.findings(lambda shard: shard.silenced) if _cause(each) not in shown]
    everything = (*findings, *known, *silenced)
    receipts = [shard.receipt for shard in shards if shard.receipt]
    unmatched = [shard.unseen + shard.fixed for shard in shards]
    return replace(
        shards[0],
        uses=uses,
        doubles=worst_of_each(double for shard in shards for double in shard.doubles),
        findings=_still_true(findings, uses, joiner.observed, everything),
        known=_still_true(known, uses, joiner.observed, everything),
        silenced=_still_true(silenced, uses, joiner.observed, everything),
        notes=_union(shard.notes for shard in shards),
        failures=_union(shard.failures for shard in shards),
        gaps=_union(shard.gaps for shard in shards),
        cleared=_union(shard.cleared for shard in shards),
        is_complete=all(shard.is_complete for shard in shards),
        contracts=tuple(map(_contract, _grouped((c for s in shards for c in s.contracts), lambda each: each.fake))),
        observed=joiner.observed,
        reached_by=joiner.reached_by,
        tests_without_production=_union(shard.tests_without_production for shard in shards),
        fixed=(),
        unseen=tuple(entry for entry in unmatched[0] if all(entry in others for others in unmatched)),
        receipt=_receipt(receipts) if len(receipts) == len(shards) else None,
        positions=joiner.positions,
    )
