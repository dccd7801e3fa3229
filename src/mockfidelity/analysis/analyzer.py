"""Take all that a run saw through binding, the rules and confirmation."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from mockfidelity.adapters import loading
from mockfidelity.analysis import targets, use_check
from mockfidelity.analysis.confirm import Confirmer
from mockfidelity.analysis.doubles.diff import DoubleDiff
from mockfidelity.analysis.finding_builder import FindingBuilder, once_each, one_per_cause, place_of
from mockfidelity.analysis.prober import Prober
from mockfidelity.analysis.use_check import UseCheck, UseChecker
from mockfidelity.api.reals import solid
from mockfidelity.api.scopes import Module, Scope
from mockfidelity.api.sources import Sources
from mockfidelity.binding import syntax
from mockfidelity.binding.binder import Binder, Project, WeakEvidence
from mockfidelity.binding.bound_use import Binding
from mockfidelity.binding.learned import Learned
from mockfidelity.binding.seen_sites import claimed_node, seen_sites
from mockfidelity.core import learned_shapes
from mockfidelity.core.cache import Cache
from mockfidelity.core.findings import CheckedUse, Finding, Verdict
from mockfidelity.core.gaps import Gap, GapKind, gap_from
from mockfidelity.core.layout import Files
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.request import AnalysisRequest, AnalysisResult
from mockfidelity.core.sightings import DoubleKind, Root, Sighting, Site
from mockfidelity.inference.engine import Library
from mockfidelity.rules import leaked_patch, missed_patch, registry


class Analyzer:
    """Analyses one request. `imported` is as `Sources` takes it.

    `checkpoint` is called between steps, where it is safe to end the analysis by raising a `BaseException`.
    """

    def __init__(
        self,
        request: AnalysisRequest,
        kept: Cache | None = None,
        imported: tuple[str, ...] | None = (),
        checkpoint: Callable[[], object] = tuple,
    ) -> None:
        self._request, self._checkpoint = request, checkpoint
        self.sources = Sources(Files(request.layout), request.environment, kept, imported)
        library = Library(self.sources, loading.load(request.adapters, self.sources))
        self._project = Project(library, Learned(self._learned_shapes(), self.sources))
        self.api = self._project.plain
        self._guessing = Binder(self._project, admits=WeakEvidence.SEEN_REALS)
        self._locate = cache(self._find)
        self._binders: dict[Root, Binder] = {}

    def _learned_shapes(self) -> tuple[learned_shapes.LearnedShape, ...]:
        path = Path(self.sources.files.absolute(self._request.shapes))
        if not self._request.shapes or not path.exists():
            return ()
        self.sources.inputs.read(str(path))
        return learned_shapes.read(path)

    def analyze(self) -> AnalysisResult:
        request, gaps = self._request, self.sources.inputs.gaps
        self._project.sites = seen_sites(request.observed, self._locate)
        confirmer = Confirmer(self.api, Prober(self.sources, request.import_seconds))
        builder = FindingBuilder(self.api, request.observed)
        checker = UseChecker(self._project, confirmer, dict(request.observed.passed))
        checks: dict[int, UseCheck] = {}
        uses: list[CheckedUse] = []
        findings: list[Finding] = []

        @contextmanager
        def contained(index: int) -> Iterator[None]:
            """A fault of ours on one sighting leaves that use unverified, and no other."""
            self._checkpoint()
            try:
                yield
            except Exception as error:
                place = place_of(request.observed.observations[index].sighting.site)
                gaps.add(gap := gap_from(error, f"{place} was not checked"))
                uses.extend(builder.unchecked(index, Doubt(Reason.INTERNAL_FAULT, gap.text)))

        for index, observation in enumerate(request.observed.observations):
            with contained(index):
                outcome = self._check(observation.sighting, checker)
                if isinstance(outcome, UseCheck):
                    checks[index] = outcome
                elif outcome:
                    uses += builder.unchecked(index, outcome)
        answers = confirmer.ask(question for each in checks.values() for question in each.questions)
        for index, each in checks.items():
            with contained(index):
                each.settle(answers)
                if each.counts:
                    drift = registry.remarks_on(each.use) if each.use and each.verdict is Verdict.FAITHFUL else ()
                    findings += [builder.finding(index, each, o) for o in filter(None, (each.violation, *drift))]
                    uses.append(builder.checked(index, each))
        uses = once_each(uses)
        diff = DoubleDiff(self.api, confirmer, request, checks, self._checkpoint)
        in_tests, doubles = diff.run(f for f in findings if registry.is_on(f.rule))
        findings += in_tests
        explained = {finding.used.place for finding in findings if finding.used}
        unexplained = (use for use in uses if use.verdict is Verdict.UNVERIFIED and use.used.place not in explained)
        findings += [*map(builder.unverified, unexplained), *builder.never_real(uses)]
        findings += map(missed_patch.check, request.observed.missed_patches)
        findings += leaked_patch.check(request.observed.leaked_patches)
        unknown_targets = tuple(filter(None, (targets.problem(self.api, path) for path in request.targets)))
        owners = tuple((real, self.sources.dependency(real.rpartition(".")[0])) for real in request.owners_wanted)
        return AnalysisResult(
            uses=tuple(uses),
            findings=one_per_cause(findings),
            doubles=doubles,
            cleared=diff.cleared,
            notes=tuple(self._project.learned.stale),
            unknown_targets=unknown_targets,
            dependencies=owners,
            gaps=tuple(sorted(gaps)),
        )

    def _find(self, site: Site) -> tuple[Any, Scope] | str:
        module = self.sources.at(self.sources.files.absolute(site.file))
        if not isinstance(module, Module):
            return module.reason
        node, scope = syntax.locate(module, site)
        return f"{site.file} has changed since it ran" if node is None else (node, scope)

    def _assuming(self, root: Root) -> Binder:
        if root not in self._binders:
            claimed = claimed_node(root, self._locate)
            self._binders[root] = Binder(self._project, claimed and (claimed[0], root))
        return self._binders[root]

    def _check(self, sighting: Sighting, checker: UseChecker) -> UseCheck | Doubt | None:
        """Return the check, why there can be none, or None if the sighting is no use."""
        if sighting.why_unchecked:
            code = Reason.STUBBED_HTTP if sighting.kind is DoubleKind.TRANSPORT else Reason.UNWATCHED
            return Doubt(code, sighting.why_unchecked)
        found = self._locate(sighting.site)
        if isinstance(found, str):
            is_read = isinstance(self.sources.at(self.sources.files.absolute(sighting.site.file)), Module)
            self.sources.inputs.gaps.add(Gap(GapKind.EDITED if is_read else GapKind.UNWATCHED, found))
            return Doubt(Reason.EDITED if is_read else Reason.UNREADABLE, found)
        binding = Binding(self.api, sighting, *found)
        if sighting.root and binding.may_yield_to(sighting.root.claim):
            binding = Binding(self._assuming(sighting.root), sighting, *found)
        if not solid(binding.real) and WeakEvidence.SEEN_REALS in binding.provenance.turning_points:
            guessed = Binding(self._guessing, sighting, *found)
            binding = guessed if solid(guessed.real) else binding
        return checker.check(binding) if use_check.is_use(binding) else None
