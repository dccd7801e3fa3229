"""Find all the assumptions of a run, have each judged, and gather the result."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from mockfidelity.adapters import loading
from mockfidelity.analysis import accounts, targets
from mockfidelity.analysis.doubles.diff import DoubleDiff
from mockfidelity.analysis.doubles.inventing_lines import InventingLines
from mockfidelity.analysis.exchanges import ExchangeAssumption, entry_for, with_exchanges
from mockfidelity.analysis.judge import Judgement, confirmed, judge
from mockfidelity.analysis.judge import findings as findings_of
from mockfidelity.analysis.uses import UseAssumption, double_of, is_use, place_of
from mockfidelity.api.reals import Frame, solid
from mockfidelity.api.scopes import Module, Scope
from mockfidelity.api.sources import Sources
from mockfidelity.binding import syntax
from mockfidelity.binding.binder import Binder, Mode, Project
from mockfidelity.binding.confidence import is_left_open
from mockfidelity.binding.learned import Learned
from mockfidelity.binding.operand import Operand
from mockfidelity.binding.seen_sites import claimed_node, seen_sites
from mockfidelity.core import learned_shapes
from mockfidelity.core.cache import Cache
from mockfidelity.core.facts import Accounts
from mockfidelity.core.findings import PROJECT, STDLIB, CheckedUse, Finding
from mockfidelity.core.gaps import Gap, GapKind, gap_from
from mockfidelity.core.layout import Files
from mockfidelity.core.places import Evidence
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.request import AnalysisRequest, AnalysisResult
from mockfidelity.core.service_answers import ComparedTraffic
from mockfidelity.core.sightings import INCIDENTAL, DoubleKind, How, Root, Sighting, Site
from mockfidelity.inference.engine import Library
from mockfidelity.rules import registry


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
        self._locate = cache(self._find)
        self._project.sites = seen_sites(request.observed, self._locate)
        self._binders: dict[Root, Binder] = {}

    def _learned_shapes(self) -> tuple[learned_shapes.LearnedShape, ...]:
        path = Path(self.sources.files.absolute(self._request.shapes))
        if not self._request.shapes or not path.exists():
            return ()
        self.sources.inputs.read(str(path))
        return learned_shapes.read(path)

    def analyze(self) -> AnalysisResult:
        request, observed = self._request, self._request.observed
        judgements, uses, findings = self._uses()
        uses, about_traffic = self._traffic(uses)
        # A document says more exactly what a learned shape says too.
        said = {_cause(finding) for _, finding in about_traffic}
        findings = [finding for finding in findings if _cause(finding) not in said]
        if findings:
            findings = [*map(InventingLines(observed).named_in, findings)]

        diff = DoubleDiff(self.api, request, judgements, self._contained)
        in_tests, doubles = diff.run(finding for finding in findings if registry.is_on(finding.rule))
        findings += in_tests

        met = {self.sources.dependency(package).name for package in observed.called if package}
        counted = Accounts(
            uses=[(use, self._double_behind(use)) for use in uses],
            explained={each.used.place for each in (*findings, *(f for _, f in about_traffic)) if each.used},
            met_elsewhere={*met, PROJECT, STDLIB, *self._project.learned.dependencies},
        )
        findings += [*registry.findings_about(counted), *registry.findings_about(observed)]
        return AnalysisResult(
            uses=tuple(uses),
            findings=accounts.one_per_cause(findings),
            about_traffic=tuple(about_traffic),
            doubles=doubles,
            cleared=diff.cleared,
            notes=tuple(self._project.learned.stale),
            unknown_targets=tuple(filter(None, (targets.problem(self.api, path) for path in request.targets))),
            dependencies=tuple(
                (real, self.sources.dependency(real.rpartition(".")[0])) for real in request.owners_wanted
            ),
            gaps=tuple(sorted(self.sources.inputs.gaps)),
        )

    def _double_behind(self, use: CheckedUse) -> Evidence:
        seen = (self._request.observed.observations[number] for number in use.observations)
        return next(map(double_of, seen), Evidence(None, "a stubbed reply"))

    @contextmanager
    def _contained(self, what: str) -> Iterator[list[Doubt]]:
        """Keep a fault of ours from spreading beyond `what`. If there is one, the list then has it as a doubt."""
        self._checkpoint()
        faults: list[Doubt] = []
        try:
            yield faults
        except Exception as error:
            gap = gap_from(error, f"{what} not checked")
            self.sources.inputs.gaps.add(gap)
            faults.append(Doubt(Reason.INTERNAL_FAULT, gap.text))

    def _uses(self) -> tuple[dict[int, Judgement], list[CheckedUse], list[Finding]]:
        """Judge what production did. The judgements are by the number of their observation."""
        observed = self._request.observed
        passed, met_reals = dict(observed.passed), dict(observed.reals)
        judgements: dict[int, Judgement] = {}
        uses: list[CheckedUse] = []
        findings: list[Finding] = []
        for number, observation in enumerate(observed.observations):
            sighting = observation.sighting
            with self._contained(f"{place_of(sighting.site)} was") as doubts:
                operand = self.operand(sighting)
                if isinstance(operand, Doubt):
                    doubts.append(operand)
                elif is_use(operand):
                    judgements[number] = judge(
                        UseAssumption(operand, observation, number, passed.get(sighting.site, ()))
                    )
            uses += [entry for doubt in doubts for entry in accounts.unchecked(sighting, number, doubt)]

        settled = confirmed([*judgements.values()], self.sources, self._request.import_seconds)
        judgements = dict(zip(judgements, settled, strict=True))
        for number, judgement in judgements.items():
            sighting = observed.observations[number].sighting
            with self._contained(f"{place_of(sighting.site)} was") as doubts:
                if judgement.breach or sighting.site.op not in INCIDENTAL:
                    findings += findings_of(self.api, judgement)
                    uses.append(accounts.checked(judgement, met_reals))
            uses += [entry for doubt in doubts for entry in accounts.unchecked(sighting, number, doubt)]
        return judgements, accounts.once_each(uses), findings

    def _traffic(self, uses: list[CheckedUse]) -> tuple[list[CheckedUse], list[tuple[int, Finding]]]:
        """Judge the stubbed HTTP traffic. Each finding comes with the number of the traffic that it is about."""
        entries = {use.site: use for use in uses}
        judged: dict[Site, list[tuple[ComparedTraffic, list[Judgement]]]] = {}
        findings: list[tuple[int, Finding]] = []
        for number, traffic in enumerate(self._request.traffic):
            with self._contained(f"the request at {place_of(traffic.site)} was"):
                entry = entries.get(traffic.site)
                each = [
                    judge(ExchangeAssumption(self.api, traffic, one, entry, self._locate)) for one in traffic.answers
                ]
                judged.setdefault(traffic.site, []).append((traffic, each))
                findings += [(number, finding) for one in each for finding in findings_of(self.api, one)]
        uses = [with_exchanges(use, judged.get(use.site, [])) for use in uses]
        uses += filter(None, (entry_for(there) for site, there in judged.items() if site not in entries))
        return sorted(uses, key=lambda use: use.site), findings

    def _find(self, site: Site) -> tuple[Any, Scope] | str:
        module = self.sources.at(self.sources.files.absolute(site.file))
        if not isinstance(module, Module):
            return module.reason
        node, scope = syntax.locate(module, site)
        return f"{site.file} has changed since it ran" if node is None else (node, scope)

    def _assuming(self, root: Root) -> Binder:
        """Return the binder that applies one test's claim."""
        if root not in self._binders:
            claimed = claimed_node(root, self._locate)
            self._binders[root] = Binder(self._project, claimed[0], root) if claimed else self.api
        return self._binders[root]

    def _is_known_only_by(self, root: Root) -> bool:
        """Tell whether a patch names what production leaves open. It may then show an annotation to be wrong."""
        claimed = claimed_node(root, self._locate) if root.claim.how is How.PATCH else None
        with self.api.query():
            return claimed is not None and is_left_open(self.api.infer(claimed[0], Frame(claimed[1])))

    def operand(self, sighting: Sighting) -> Operand | Doubt:
        """Bind a sighting: by production's source, then by what its test claims, and last by a guess."""
        if sighting.why_unchecked:
            code = Reason.STUBBED_HTTP if sighting.kind is DoubleKind.TRANSPORT else Reason.UNWATCHED
            return Doubt(code, sighting.why_unchecked)
        found = self._locate(sighting.site)
        if isinstance(found, str):
            is_read = isinstance(self.sources.at(self.sources.files.absolute(sighting.site.file)), Module)
            self.sources.inputs.gaps.add(Gap(GapKind.EDITED if is_read else GapKind.UNWATCHED, found))
            return Doubt(Reason.EDITED if is_read else Reason.UNREADABLE, found)
        operand = Operand(self.api, sighting, *found)
        if sighting.root and (operand.may_yield_to(sighting.root.claim) or self._is_known_only_by(sighting.root)):
            operand = Operand(self._assuming(sighting.root), sighting, *found)
        if not solid(operand.inferred) and Mode.GUESSING in operand.provenance.differs_in:
            guessed = Operand(self._project.guessing, sighting, *found)
            if solid(guessed.inferred):
                return guessed
        return operand


def _cause(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.member, finding.used and finding.used.place
