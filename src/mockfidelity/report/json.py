"""The JSON report."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from mockfidelity.core.findings import CheckedUse, Finding, Severity, Verdict
from mockfidelity.core.places import Evidence
from mockfidelity.core.plain import from_plain, packed, to_plain
from mockfidelity.core.settings import SettingError
from mockfidelity.report.causes import scattered
from mockfidelity.report.dependencies import Tally, tallies
from mockfidelity.report.model import Report
from mockfidelity.rules import registry

SCHEMA = 1
# Version 1 had no such key, and held each record as a list of its fields. `from_plain` reads both.
OBSERVED_VERSION = 2
_LOCATED = ("findings", "known", "silenced", "uses")
# These are long, and the encoder takes them as they are.
_SIMPLE = ("reached_by", "positions")


def _at(evidence: Evidence | None) -> str | None:
    return str(evidence.place) if evidence and evidence.place else None


def _entry(item: Finding | CheckedUse) -> dict[str, Any]:
    entry = {"used_at": _at(item.used), **to_plain(item)}
    if isinstance(item, Finding):
        entry["others"] = [_entry(other) for other in item.others]
    return entry


def _dependency(tally: Tally) -> dict[str, Any]:
    only_doubled = dict.fromkeys(_at(use.used) for use in tally.only_doubled)
    return {**to_plain(tally.dependency), **tally.counts, "only_doubled": list(only_doubled)}


def render(report: Report) -> str:
    summary: dict[str, Any] = {
        "uses": len(report.uses),
        **{verdict.value: report.count(verdict) for verdict in Verdict},
    }
    summary |= {name: len(getattr(report, name)) for name in ("silenced", "known", "fixed")}
    summary["doubles"] = {verdict.value: report.count_doubles(verdict) for verdict in Verdict}
    summary["opted_out"] = len(report.opt_outs)
    document = {"schema": SCHEMA, "summary": summary}
    document |= {name: [_entry(item) for item in getattr(report, name)] for name in _LOCATED}
    document["dependencies"] = [_dependency(tally) for tally in tallies(report)]
    for name, value in vars(report).items():
        if name not in (*_LOCATED, "observed", "excerpts", "switched_off"):
            document[name] = value if name in _SIMPLE else to_plain(value)
    document["observed"] = {"version": OBSERVED_VERSION, **to_plain(report.observed, with_defaults=False)}
    return packed(document) + "\n"


def read(path: Path) -> Report:
    """Read a report back. Raises SettingError, naming the cause, if the file is not one."""
    try:
        document = json.loads(path.read_bytes())
        if document["schema"] != SCHEMA:
            raise SettingError(f"{path} has report format {document['schema']!r}, and this release reads {SCHEMA}")
        if (version := document.get("observed", {}).get("version", 1)) not in range(1, OBSERVED_VERSION + 1):
            raise SettingError(
                f"{path} has observations of format {version!r}, and this release reads {OBSERVED_VERSION}"
            )
        report = scattered(from_plain(Report, document))
        for section in (report.findings, report.known, report.silenced, report.fixed, report.unseen):
            for item in section:
                registry.chosen(item.rule, str(path))
        for rule, severity in report.setup.rules.items():
            if rule not in registry.NAMES or severity not in ("off", *Severity):
                raise ValueError(f"it has the setting '{rule} = {severity}'")
        if any(index >= len(report.observed.observations) for use in report.uses for index in use.observations):
            raise ValueError("its uses and its observations do not agree")
        return report
    except OSError as error:
        raise SettingError(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise SettingError(f"{path} is not a mockfidelity JSON report: {error}") from None
