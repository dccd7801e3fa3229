"""Predict what an earlier run would have recorded, had production's lines stood where they stand now."""

from __future__ import annotations

from difflib import SequenceMatcher
from typing import Any

from mockfidelity.analysis.stored import line_sums
from mockfidelity.core.inputs import Inputs
from mockfidelity.core.layout import Files
from mockfidelity.core.places import Place
from mockfidelity.core.request import AnalysisRequest
from mockfidelity.core.sightings import Site


def moved(request: AnalysisRequest, lines: dict[str, list[int]]) -> AnalysisRequest:
    """`lines` are the sums of the files' lines at the time of the request. A line that was rewritten stays put."""
    files, moves = Files(request.layout), dict[tuple[str, int], int]()
    for name, old in lines.items():
        new = line_sums(Inputs().text(files.absolute(name)))
        blocks = SequenceMatcher(None, old, new).get_matching_blocks() if new != old else []
        moves |= {(name, was + i): now + i for was, now, size in blocks for i in range(1, size + 1) if was != now}

    def shifted(value: Any) -> Any:
        if not isinstance(value, tuple):
            return value
        if isinstance(value, Site):
            value = value._replace(end_line=moves.get((value.file, value.end_line), value.end_line))
        if isinstance(value, Site | Place):
            return value._replace(line=moves.get((value.file, value.line), value.line))
        return tuple.__new__(type(value), map(shifted, value))

    return request._replace(observed=shifted(request.observed)) if moves else request
