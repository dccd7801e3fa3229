"""Analyse a stored report again in this process, for the oracles that look inside the analysis."""

from pathlib import Path

from mockfidelity.analysis import job
from mockfidelity.analysis.client import current_environment
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.report import json


def read(path):
    """Return a report of the project in the current folder, and the request that gave it."""
    job.prepare_process()
    report, root, environment = json.read(Path(path)), Path.cwd(), current_environment()
    setup = report.setup
    roots = ((root / folder).as_posix() for folder in setup.import_roots)
    environment = environment._replace(path=tuple(dict.fromkeys([*roots, *environment.path])))
    layout = setup.layout._replace(root=root.as_posix())
    return report, AnalysisRequest(layout, environment, report.observed, setup.bindings, adapters=setup.adapters)
