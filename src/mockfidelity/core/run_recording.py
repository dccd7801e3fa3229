"""What one test process saw, and how several processes' recordings become one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from mockfidelity.core import learned_shapes
from mockfidelity.core.findings import Finding
from mockfidelity.core.gaps import Gap, GapKind
from mockfidelity.core.learned_shapes import LearnedShape
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.plain import packed
from mockfidelity.core.settings import TestSettings
from mockfidelity.core.sightings import (
    Appearance,
    Exchange,
    LeakedPatch,
    MissedPatch,
    Observation,
    Observed,
    ReplyRead,
    SeenDouble,
    Sighting,
    Site,
    Touch,
)

_UNBOUND = Evidence(None, "")
_MAX_LISTED = 5
T = TypeVar("T")


class TestInfo(NamedTuple):
    """A test that a finding may belong to. `position` is its place in the collection."""

    position: int
    settings: TestSettings
    file: str
    line: int | None
    title: str


class Unwatched(NamedTuple):
    """Code that ran unseen. `cause` completes "it is not watched: ", and `advice` is as a `Gap` has it.

    One that `is_library` is no part of this project, though it lies beside it, and so is only named.
    """

    name: str
    cause: str
    advice: str = ""
    is_library: bool = False


class RunRecording(NamedTuple):
    """`touched_by` has the tests behind each line that acted on a mock, by its "file:line".

    `loaded` has the path of each of the project's files that ran, with a digest of what it held then.
    """

    sightings: tuple[tuple[Observation, tuple[str, ...]], ...] = ()
    reals: tuple[tuple[Site, tuple[str, ...]], ...] = ()
    test_info: dict[str, TestInfo] = {}
    gaps: tuple[Gap, ...] = ()
    saw_production: bool = False
    called: tuple[str, ...] = ()
    learned_shapes: tuple[LearnedShape, ...] = ()
    doubles: tuple[SeenDouble, ...] = ()
    touched_by: dict[str, tuple[str, ...]] = {}
    test_modules: tuple[str, ...] = ()
    unwatched: tuple[Unwatched, ...] = ()
    missed_patches: tuple[MissedPatch, ...] = ()
    leaked_patches: tuple[LeakedPatch, ...] = ()
    passed: tuple[tuple[Site, tuple[str, ...]], ...] = ()
    exchanges: tuple[tuple[Exchange, tuple[str, ...]], ...] = ()
    reply_reads: tuple[tuple[ReplyRead, tuple[str, ...]], ...] = ()
    loaded: tuple[tuple[str, str], ...] = ()

    def unwatched_by_cause(self, is_library: bool) -> list[Gap]:
        names: dict[tuple[str, str], list[str]] = {}
        for each in self.unwatched:
            if each.is_library is is_library:
                names.setdefault((each.cause, each.advice), []).append(each.name)
        return [
            Gap(GapKind.UNWATCHED, f"{_listed(names[cause, advice])} not watched: {cause}", advice)
            for cause, advice in names
        ]

    @property
    def observed(self) -> Observed:
        # A real matters only beside a double, so the rest need not make this run differ from the last.
        sites = {observation.sighting.site for observation, _ in self.sightings}
        files = {site.file for site in sites}
        reals = tuple(entry for entry in self.reals if entry[0].file in files)
        return Observed(
            tuple(observation for observation, _ in self.sightings),
            reals,
            self.called,
            self.doubles,
            self.test_modules,
            self.missed_patches,
            self.leaked_patches,
            tuple(entry for entry in self.passed if entry[0] in sites),
        )

    def lines_run(self) -> dict[str, tuple[int, ...]]:
        """Return the lines of each file at which production was seen to use something, whether a real or a double."""
        sites = {site for site, _ in (*self.reals, *self.passed)} | {seen.sighting.site for seen, _ in self.sightings}
        lines: dict[str, set[int]] = {}
        for site in sites:
            lines.setdefault(site.file, set()).add(site.end_line if site.member else site.line)
        return {file: tuple(sorted(lines[file])) for file in sorted(lines)}

    def attributed(self, finding: Finding) -> Finding:
        """Give a finding its tests. A double that has no line of its own, as a namespace, takes the first test's."""
        tests = self.in_order(test for index in finding.observations for test in self.sightings[index][1])
        if finding.is_in_test and finding.used and finding.used.place:
            place = finding.used.place
            tests = self.in_order(self.touched_by.get(str(place)) or tests or self._around(place, finding.function))
        double = finding.double
        if tests and double and double.place is None:
            info = self.test_info[tests[0]]
            double = Evidence(Place(info.file.replace("\\", "/"), (info.line or 0) + 1), double.text)
        return replace(finding, tests=tests, double=double)

    def _around(self, place: Place, function: str) -> list[str]:
        """Return the test that holds a line which no run reached, or else the tests of its file."""
        names = function.rpartition(":")[2].split(".")
        in_file = [test for test in self.test_info if test.startswith(f"{place.file}::")]
        paths = {test: test.partition("[")[0].split("::")[1:] for test in in_file}
        holding = [test for test, path in paths.items() if path == names[: len(path)]]
        return holding or in_file

    def in_order(self, tests: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(set(tests), key=lambda test: (self.test_info[test].position, test)))


def _listed(names: list[str]) -> str:
    more = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + f" and {more} more" * (more > 0) + (" are" if names[1:] else " is")


def evidence_order(observation: Observation) -> tuple[object, ...]:
    """Rank the doubles behind one sighting, so that the same one is shown whatever order the tests ran in."""
    bound = observation.bound or _UNBOUND
    return (observation.double.place or ("~",), observation.double.text, bound.place or ("~",), bound.text)


def _appearance_order(seen: Appearance) -> tuple[object, ...]:
    return seen.site, seen.root or (), seen.is_callee


def _touch_order(touch: Touch) -> tuple[object, ...]:
    return *touch[:3], repr(touch.value)


def _sighting_order(sighting: Sighting) -> tuple[object, ...]:
    """Lines count as numbers, so that moving a function keeps the order."""
    return sighting.site, sighting.root or (), packed((*sighting[1:4], *sighting[5:]))


def _joined(doubles: Iterable[SeenDouble]) -> tuple[SeenDouble, ...]:
    by_key: dict[str, list[SeenDouble]] = {}
    for double in doubles:
        by_key.setdefault(double.key, []).append(double)
    return tuple(
        min(group, key=lambda each: each.name)._replace(
            holders=tuple(sorted({holder for each in group for holder in each.holders})),
            claims=tuple(sorted({claim for each in group for claim in each.claims})),
            appearances=tuple(sorted({seen for each in group for seen in each.appearances}, key=_appearance_order)),
            touches=tuple(sorted({touch for each in group for touch in each.touches}, key=_touch_order)),
        )
        for _, group in sorted(by_key.items())
    )


def _grouped(
    entries: Iterable[tuple[T, tuple[str, ...]]], order: Callable[[T], Any] = lambda each: each
) -> tuple[tuple[T, tuple[str, ...]], ...]:
    names: dict[T, set[str]] = {}
    for key, more in entries:
        names.setdefault(key, set()).update(more)
    return tuple((key, tuple(sorted(names[key]))) for key in sorted(names, key=order))


def combined(recordings: list[RunRecording]) -> RunRecording:
    """Join recordings into one that does not depend on their order, or on which process ran which test."""
    shown: dict[Sighting, Observation] = {}
    tests: dict[Sighting, list[str]] = {}
    touched_by: dict[str, tuple[str, ...]] = {}
    for part in recordings:
        for line, names in part.touched_by.items():
            touched_by[line] = touched_by.get(line, ()) + names
        for observation, reached_by in part.sightings:
            sighting = observation.sighting
            if shown.setdefault(sighting, observation) is not observation:
                shown[sighting] = min(observation, shown[sighting], key=evidence_order)
            tests.setdefault(sighting, []).extend(reached_by)
    # An operation is recorded when it starts and again when it returns, and the second says all that the first does.
    starts = {sighting: sighting.answered(None) for sighting in shown if sighting.result is not None}
    for sighting, start in starts.items():
        tests[sighting] = list(dict.fromkeys(tests[sighting] + tests.get(start, [])))
    kept = sorted(shown.keys() - starts.values(), key=_sighting_order)
    return RunRecording(
        tuple((shown[sighting], tuple(tests[sighting])) for sighting in kept),
        _grouped(entry for part in recordings for entry in part.reals),
        {test: info for part in recordings for test, info in part.test_info.items()},
        tuple(sorted({gap for part in recordings for gap in part.gaps})),
        any(part.saw_production for part in recordings),
        tuple(sorted({package for part in recordings for package in part.called})),
        learned_shapes.combined(learned for part in recordings for learned in part.learned_shapes),
        _joined(double for part in recordings for double in part.doubles),
        touched_by,
        tuple(sorted({name for part in recordings for name in part.test_modules})),
        tuple(sorted({each for part in recordings for each in part.unwatched})),
        tuple(sorted({each for part in recordings for each in part.missed_patches})),
        tuple(sorted({each for part in recordings for each in part.leaked_patches}, key=packed)),
        _grouped(entry for part in recordings for entry in part.passed),
        _grouped((entry for part in recordings for entry in part.exchanges), packed),
        _grouped((entry for part in recordings for entry in part.reply_reads), packed),
        tuple(sorted({each for part in recordings for each in part.loaded})),
    )
