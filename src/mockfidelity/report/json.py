"""The JSON report."""

from __future__ import annotations

import json
from typing import Any

from mockfidelity.model import Evidence, Finding, Judged, Report, Verdict
from mockfidelity.plain import to_plain

SCHEMA = 1


def _at(evidence: Evidence | None) -> str | None:
    return str(evidence.place) if evidence and evidence.place else None


def _entry(item: Finding | Judged) -> dict[str, Any]:
    return {"used_at": _at(item.used), **to_plain(item)}


def render(report: Report) -> str:
    summary = {"uses": len(report.uses), **{verdict.value: report.count(verdict) for verdict in Verdict}}
    document = {"schema": SCHEMA, "summary": summary | {"silenced": len(report.silenced)}, **to_plain(report)}
    document |= {name: [_entry(item) for item in getattr(report, name)] for name in ("findings", "silenced", "uses")}
    return json.dumps(document) + "\n"
