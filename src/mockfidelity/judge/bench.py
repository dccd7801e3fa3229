"""Run a whole case through binding, the rules and the second look."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from mockfidelity.adapters import loading
from mockfidelity.api.inference import Library
from mockfidelity.api.reals import solid
from mockfidelity.api.scopes import Module, Scope
from mockfidelity.api.sources import Sources
from mockfidelity.binding import syntax
from mockfidelity.binding.binder import Binder, Leeway, Project
from mockfidelity.binding.bound import Binding
from mockfidelity.binding.learned import Learned
from mockfidelity.binding.survey import claimed_node, surveyed
from mockfidelity.judge import fakes, hearing, targets, wording
from mockfidelity.judge.hearing import Hearing
from mockfidelity.judge.second_look import SecondLook
from mockfidelity.judge.write_up import WriteUp, once_each, one_per_cause, place_of
from mockfidelity.layout import Files
from mockfidelity.learning import store
from mockfidelity.model import (
    Case,
    Finding,
    Judged,
    Judgement,
    Root,
    Sighting,
    Site,
    Verdict,
)
from mockfidelity.rules.calls import signature_drift


class Bench:
    def __init__(self, case: Case) -> None:
        self._case = case
        self.sources = Sources(Files(case.layout), case.environment)
        self._faults: list[str] = []
        library = Library(self.sources, loading.load(case.adapters, self.sources, self._faults))
        self._project = Project(library, Learned(self._lessons(), self.sources))
        self._faults += self._project.learned.stale
        self.api = Binder(self._project)
        self._guessing = Binder(self._project, leeway=Leeway.SEEN_REALS)
        self._thorough = Binder(self._project, leeway=Leeway.CALLERS)
        self._look = SecondLook(self.api, case.import_seconds)
        self._locate = cache(self._find)
        self._binders: dict[Root, Binder] = {}
        self._project.survey = surveyed(case.observed, self._locate)

    def _lessons(self) -> tuple[store.Lesson, ...]:
        path = Path(self.sources.files.absolute(self._case.shapes))
        if not self._case.shapes or not path.exists():
            return ()
        self.sources.inputs.read(str(path))
        return store.read(path)

    @property
    def is_repeatable(self) -> bool:
        """Tell whether the same inputs would give the same judgement."""
        return self._look.is_repeatable

    def judge(self) -> Judgement:
        case, write_up = self._case, WriteUp(self.api, self._case.observed)
        heard: dict[int, Hearing] = {}
        uses: list[Judged] = []
        findings: list[Finding] = []

        @contextmanager
        def contained(index: int) -> Iterator[None]:
            """A fault of ours on one sighting leaves that use unverified, and no other."""
            try:
                yield
            except Exception as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                reason = f"judging it failed with {type(error).__name__} in {frame.name}, line {frame.lineno}"
                place = place_of(case.observed.observations[index].sighting.site)
                self._faults.append(f"{place} is unverified: {reason}")
                uses.extend(write_up.unheard(index, reason))

        for index, observation in enumerate(case.observed.observations):
            with contained(index):
                outcome = self._hear(observation.sighting)
                if isinstance(outcome, Hearing):
                    heard[index] = outcome
                elif outcome:
                    uses += write_up.unheard(index, outcome)
        answers = self._look.ask(question for each in heard.values() for question in each.questions)
        for index, each in heard.items():
            with contained(index):
                hearing.settle(each, answers)
                if hearing.counts(each):
                    drift = signature_drift(each.use) if each.use and each.verdict is Verdict.FAITHFUL else ()
                    findings += [write_up.finding(index, each, o) for o in filter(None, (each.objection, *drift))]
                    uses.append(write_up.judged(index, each))
        uses = once_each(uses)
        explained = {finding.used.place for finding in findings if finding.used}
        unexplained = (use for use in uses if use.verdict is Verdict.UNVERIFIED and use.used.place not in explained)
        findings += [*map(write_up.unverified, unexplained), *write_up.never_real(uses)]
        findings += fakes.differences(self.api, self._look, case)
        return Judgement(
            tuple(uses),
            one_per_cause(findings),
            tuple(dict.fromkeys(self._faults)),
            tuple(filter(None, (targets.problem(self.api, path) for path in case.targets))),
            tuple((real, self.sources.dependency(real.rpartition(".")[0])) for real in case.owners_wanted),
        )

    def _find(self, site: Site) -> tuple[Any, Scope] | str:
        module = self.sources.at(self.sources.files.absolute(site.file))
        if not isinstance(module, Module):
            return module.reason
        node, scope = syntax.locate(module, site)
        return f"{site.file} {wording.EDITED}" if node is None else (node, scope)

    def _assuming(self, root: Root) -> Binder:
        if root not in self._binders:
            claimed = claimed_node(root, self._locate)
            self._binders[root] = Binder(self._project, claimed and (claimed[0], root))
        return self._binders[root]

    def _hear(self, sighting: Sighting) -> Hearing | str:
        """Return the hearing, why there can be none, or nothing if the sighting is no use."""
        found = self._locate(sighting.site)
        if isinstance(found, str):
            return found
        binding = Binding(self.api, sighting, *found)
        if sighting.root and binding.may_yield_to(sighting.root.claim):
            binding = Binding(self._assuming(sighting.root), sighting, *found)
        if not solid(binding.real) and Leeway.SEEN_REALS in binding.trail.turning_points:
            guessed = Binding(self._guessing, sighting, *found)
            binding = guessed if solid(guessed.real) else binding
        return hearing.hear(binding, self._look, self._thorough) if hearing.is_use(binding) else ""
