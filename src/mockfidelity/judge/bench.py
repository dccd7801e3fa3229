"""Run a whole case through binding, the rules and the second look."""

from __future__ import annotations

import traceback
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from mockfidelity.adapters import loading
from mockfidelity.api import members
from mockfidelity.api.inference import Library
from mockfidelity.api.reals import Absent, Member, arms, solid
from mockfidelity.api.scopes import Module, Scope, dotted, last_name
from mockfidelity.api.sources import Missing, Sources
from mockfidelity.binding import syntax
from mockfidelity.binding.binder import Binder, Leeway, Project
from mockfidelity.binding.bound import Binding, operand_of
from mockfidelity.binding.learned import Learned
from mockfidelity.judge import fakes, hearing, wording
from mockfidelity.judge.hearing import Hearing
from mockfidelity.judge.second_look import SecondLook
from mockfidelity.layout import Files
from mockfidelity.learning import store
from mockfidelity.model import (
    INCIDENTAL,
    PROJECT,
    STDLIB,
    Case,
    Evidence,
    Finding,
    Hint,
    Judged,
    Judgement,
    Kind,
    Observation,
    Op,
    Place,
    Root,
    Rule,
    Severity,
    Site,
    Supply,
    Verdict,
)
from mockfidelity.rules.calls import signature_drift
from mockfidelity.rules.objection import Objection

_WORST_FIRST = (Verdict.UNFAITHFUL, Verdict.UNVERIFIED, Verdict.FAITHFUL)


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
        self._look = SecondLook(self.api, case.import_seconds)
        self._locate = cache(self._find)
        self._binder = cache(self._assuming)
        self._reals = dict(case.observed.reals)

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
        observations = self._case.observed.observations
        self._survey(observations)
        thorough = Binder(self._project, leeway=Leeway.CALLERS)
        heard: list[tuple[int, Hearing]] = []
        uses: list[Judged] = []
        for index, observation in enumerate(observations):
            try:
                outcome = self._hear(observation, thorough)
            except Exception as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                outcome = f"judging it failed with {type(error).__name__} in {frame.name}, line {frame.lineno}"
                self._faults.append(f"{_place(observation.sighting.site)} is unverified: {outcome}")
            if isinstance(outcome, Hearing):
                heard.append((index, outcome))
            elif (
                outcome
                and observation.sighting.kind is not Kind.VALUE
                and observation.sighting.site.op not in INCIDENTAL
            ):
                site = observation.sighting.site
                uses.append(
                    Judged(
                        site,
                        Evidence(_place(site), ""),
                        f"{site.file}:",
                        Verdict.UNVERIFIED,
                        reason=outcome,
                        observations=(index,),
                    )
                )
        answers = self._look.ask(question for _, each in heard for question in each.questions)
        findings = []
        for index, each in heard:
            hearing.settle(each, answers)
            if hearing.counts(each):
                uses.append(self._judged(index, each))
                drift = signature_drift(each.use) if each.use and each.verdict is Verdict.FAITHFUL else ()
                findings += [self._finding(index, each, found) for found in filter(None, (each.objection, *drift))]
        uses = _once_each(uses)
        explained = {(finding.used and finding.used.place) for finding in findings}
        findings += [
            self._unverified(use)
            for use in uses
            if use.verdict is Verdict.UNVERIFIED and use.used.place not in explained
        ]
        findings += self._never_real(uses)
        findings += fakes.differences(self.api, self._look, self._case)
        owners = {real: self.sources.dependency(real.rpartition(".")[0]) for real in self._case.owners_wanted}
        faults = tuple(dict.fromkeys(self._faults))
        return Judgement(tuple(uses), _one_per_cause(findings), faults, self._unknown_targets(), owners)

    def _find(self, site: Site) -> tuple[Any, Scope] | str:
        module = self.sources.at(self.sources.files.absolute(site.file))
        if not isinstance(module, Module):
            return module.reason
        node, scope = syntax.locate(module, site)
        return f"{site.file} has changed since it ran" if node is None else (node, scope)

    def _survey(self, observations: tuple[Observation, ...]) -> None:
        """Tell the binder where doubles and reals were seen."""
        spans: dict[str, set[tuple[int, int]]] = {}
        for sighting in (observation.sighting for observation in observations):
            if not isinstance(found := self._locate(sighting.site), str):
                if found[1].is_function:
                    spans.setdefault(sighting.site.file, set()).add((found[1].node.lineno, found[1].node.end_lineno))
                if sighting.root and (node := self._claimed_node(sighting.root)):
                    self._project.claimed.add(node)
                if sighting.kind is not Kind.VALUE:
                    self._project.doubled.add(found[0])
        for site, paths in self._reals.items():
            is_near = any(first <= site.line <= last for first, last in spans.get(site.file, ()))
            if is_near and not isinstance(found := self._locate(site), str):
                name = dotted(operand_of(site, found[0])) if site.member or site.op is not Op.CALL else ""
                if name:
                    self._project.seen.setdefault((found[1], name), set()).update(filter(None, paths))

    def _claimed_node(self, root: Root) -> Any:
        found = self._locate(root.site)
        if isinstance(found, str):
            return None
        return operand_of(root.site, found[0]) if root.on_receiver else found[0]

    def _assuming(self, root: Root) -> Binder:
        return Binder(self._project, (self._claimed_node(root), root))

    def _hear(self, observation: Observation, thorough: Binder) -> Hearing | str:
        """Return the hearing, why there can be none, or nothing if the sighting is no use."""
        sighting = observation.sighting
        found = self._locate(sighting.site)
        if isinstance(found, str):
            return found
        binding = Binding(self.api, sighting, *found)
        if sighting.root and binding.may_yield_to(sighting.root.claim):
            binding = Binding(self._binder(sighting.root), sighting, *found)
        if not solid(binding.real) and Leeway.SEEN_REALS in binding.trail.turning_points:
            guessed = Binding(self._guessing, sighting, *found)
            binding = guessed if solid(guessed.real) else binding
        return hearing.hear(binding, self._look, thorough) if hearing.is_use(binding) else ""

    def _bound(self, index: int, binding: Binding) -> Evidence | None:
        by_test = self._case.observed.observations[index].bound
        root = binding.sighting.root
        is_agreed = binding.trail.claimed or (root is not None and root.claim.how == "patch target")
        return by_test if by_test and is_agreed else binding.trail.evidence or by_test

    def _met_real(self, binding: Binding) -> bool:
        name = binding.member or last_name(binding.node)
        learned = self._project.learned
        is_learned = learned.at(binding.scope, name) or learned.at(binding.scope, f"{name}()")
        is_downstream = binding.sighting.kind is Kind.VALUE or not binding.member
        return (
            binding.site in self._reals
            or bool(is_learned)
            or (is_downstream and learned.function(binding.scope) in learned.functions)
        )

    def _never_real(self, uses: list[Judged]) -> list[Finding]:
        """Report each dependency that production only ever met as a double."""
        real = {self.sources.dependency(package).name for package in self._case.observed.called if package}
        real |= {PROJECT, STDLIB, *self._project.learned.dependencies}
        real |= {use.dependency.name for use in uses if use.dependency and use.met_real}
        doubled = {use.dependency: None for use in uses if use.dependency and use.dependency.name not in real}
        findings = []
        for dependency in doubled:
            own = [use for use in uses if use.dependency == dependency]
            finding = Finding(
                Rule.NEVER_REAL,
                Severity.WARNING,
                own[0].real.partition(".")[0],
                "",
                f"production only ever met {dependency.name} as a double",
                own[0].used,
                own[0].function,
                hint=Hint("keep one test on the real integration, or commit what --mockfidelity-learn saves from one"),
                dependency=dependency,
                observations=tuple(index for use in own for index in use.observations),
            )
            findings.append(finding)
        return findings

    def _judged(self, index: int, each: Hearing) -> Judged:
        binding, use = each.binding, each.use
        judged = Judged(
            binding.site,
            self.api.evidence(binding.scope.module, _line(binding)),
            f"{binding.site.file}:{binding.scope.qualname}",
            each.verdict,
            member=binding.member,
            reason=each.reason,
            remedy=each.remedy,
            met_real=self._met_real(binding),
            missing_module=next((arm.module for arm in arms(binding.real) if isinstance(arm, Missing)), ""),
            observations=(index,),
        )
        if use is None:
            return judged
        about = (
            use.found
            if isinstance(use.found, Member | Absent)
            else Absent(use.real, binding.member)
            if binding.member
            else use.real
        )
        subject = wording.subject(self.api, about)
        bound = self._bound(index, binding)
        return replace(
            judged,
            real=subject.real,
            member=subject.member,
            dependency=subject.dependency,
            definition=subject.definition,
            bound=bound,
        )

    def _finding(self, index: int, each: Hearing, objection: Objection) -> Finding:
        binding, observation = each.binding, self._case.observed.observations[index]
        assert each.use
        subject = wording.subject(self.api, objection.subject)
        culprit = objection.culprit and objection.culprit.node
        doubt = f"; a warning, since {each.reason}" if each.reason else ""
        return Finding(
            objection.rule,
            objection.severity,
            subject.real,
            subject.member,
            f"{subject.title} {objection.text}{doubt}",
            self.api.evidence(binding.scope.module, culprit.lineno if culprit else _line(binding)),
            f"{binding.site.file}:{binding.scope.qualname}",
            _double(observation),
            subject.definition,
            self._bound(index, binding),
            wording.hint(self.api, each.use, objection),
            subject.dependency,
            subject.aliases,
            (index,),
        )

    def _unverified(self, use: Judged) -> Finding:
        return Finding(
            Rule.UNVERIFIED_DOUBLE,
            Severity.WARNING,
            use.real,
            use.member or use.site.op.value,
            f"this use of a double could not be checked: {use.reason}",
            use.used,
            use.function,
            _double(self._case.observed.observations[use.observations[0]]),
            hint=Hint(use.remedy) if use.remedy else None,
            dependency=use.dependency,
            observations=use.observations,
        )

    def _unknown_targets(self) -> tuple[str, ...]:
        return tuple(filter(None, map(self._unknown_target, self._case.targets)))

    def _unknown_target(self, path: str) -> str:
        parts = path.split(".")
        if not self.sources.exists(parts[0]):
            folders = self.sources.environment.path
            names = sorted({name.partition(".")[0] for folder in folders for name in self.sources.listing(folder)})
            nearest = wording.nearest(parts[0], names)[0]
            return f"{path!r}: no module {parts[0]!r} is installed. The nearest is {nearest!r}"
        for i in range(1, len(parts)):
            home = ".".join(parts[:i])
            holders = solid(self.api.resolve(home))
            if holders and all(isinstance(self.api.member(holder, parts[i]), Absent) for holder in holders):
                close = wording.nearest(parts[i], members.listed(self.api, holders[0]))
                return f"{path!r}: {home} has no {parts[i]!r}" + "".join(
                    f". The nearest is '{home}.{name}'" for name in close[:1]
                )
        return ""


def _place(site: Site) -> Place:
    return Place(site.file, site.end_line if site.member else site.line)


def _line(binding: Binding) -> int:
    return _place(binding.site).line


def _double(observation: Observation) -> Evidence:
    sighting, (place, name) = observation.sighting, observation.double
    if sighting.value:
        return Evidence(place, f"{name} hands out {sighting.value.type.rpartition('.')[2]}")
    if sighting.supply is Supply.FORCED:
        return Evidence(place, f"{name} is patched in where nothing was")
    if sighting.supply is not Supply.ANY:
        return Evidence(place, f"{name} {sighting.supply.value}")
    return Evidence(place, f"{name} allows it")


def _once_each(uses: list[Judged]) -> list[Judged]:
    """Give each site the worst of its verdicts."""
    by_site: dict[Site, list[Judged]] = {}
    for use in uses:
        by_site.setdefault(use.site, []).append(use)
    merged = []
    for _, group in sorted(by_site.items()):
        worst = min(group, key=lambda use: _WORST_FIRST.index(use.verdict))
        alike = [index for use in group if use.verdict is worst.verdict for index in use.observations]
        merged.append(replace(worst, observations=tuple(alike)))
    return merged


def _one_per_cause(findings: list[Finding]) -> tuple[Finding, ...]:
    causes: dict[tuple[object, ...], Finding] = {}
    for finding in sorted(findings, key=lambda finding: finding.severity is not Severity.ERROR):
        place = (finding.used or finding.double or Evidence(None, "")).place or Place("", 0)
        cause = (place, finding.rule, finding.real, finding.member)
        first = causes.get(cause)
        causes[cause] = replace(first, observations=first.observations + finding.observations) if first else finding
    return tuple(causes[cause] for cause in sorted(causes))
