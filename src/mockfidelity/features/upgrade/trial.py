"""Analyse a report's sightings in another environment."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from mockfidelity.analysis.client import Client
from mockfidelity.core.cache import Cache
from mockfidelity.core.gaps import NotCheckedError
from mockfidelity.core.reasons import Reason
from mockfidelity.core.request import AnalysisRequest, AnalysisResult, Environment
from mockfidelity.core.settings import SettingError
from mockfidelity.features.upgrade import tree
from mockfidelity.features.upgrade.changes import TrialVersions
from mockfidelity.features.upgrade.environment import distributions
from mockfidelity.report.dependencies import doubled
from mockfidelity.report.model import Report


def tried(
    report: Report, root: Path, base: Environment, fetched: Sequence[str], cache: Cache
) -> tuple[AnalysisResult, TrialVersions]:
    """`fetched` are folders of other versions, which hide those of `base`. Raises SettingError or NotCheckedError."""
    versions = distributions([*fetched, *base.path])
    if absent := [name for name in doubled(report.uses) if name not in versions]:
        raise SettingError(
            f"{base.python} has no {', '.join(absent)}, which the report's doubles stand for."
            " Install the project's dependencies there, or name another environment with --python"
        )
    setup = report.setup
    # The project's own code goes first, as it did in the run.
    path = (*((root / folder).as_posix() for folder in setup.import_roots), *fetched, *base.path)
    request = AnalysisRequest(
        setup.layout._replace(root=root.as_posix()),
        base._replace(path=tuple(dict.fromkeys(path))),
        report.observed,
        adapters=setup.adapters,
        shapes=setup.shapes,
    )
    analysed = Client(cache).analyze(request)
    # An edit can move a use within its line, and leave the quoted text as it was.
    had = {(use.site, use.reason) for use in report.uses}
    for use in analysed.uses:
        if use.code is Reason.EDITED and (use.site, use.reason) not in had:
            raise tree.stale(str(use.used.place))
    if analysed.gaps:
        raise NotCheckedError(analysed.gaps[0])
    kept_stubs = _stubs(base.path) - _stubs(fetched) if fetched else set()
    return analysed, TrialVersions(versions, frozenset(distributions(fetched)), frozenset(kept_stubs))


def _stubs(folders: Sequence[str]) -> set[str]:
    return {stubs.name for folder in folders for stubs in Path(folder).glob("*-stubs")}
