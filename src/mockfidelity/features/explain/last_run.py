"""Keep the last run's verdicts in pytest's cache, so that `explain` needs no report."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from mockfidelity.core.cache import Cache
from mockfidelity.core.findings import Finding
from mockfidelity.core.plain import from_plain, packed
from mockfidelity.report.model import Report

F = TypeVar("F", bound=Finding)

_SLOT = "last run"


def _untested(findings: tuple[F, ...]) -> tuple[F, ...]:
    """A test's id may hold a value."""
    return tuple(replace(each, tests=(), fails_under=None) for each in findings)


def save(report: Report, cache: Cache) -> None:
    findings, silenced, known = _untested(report.findings), _untested(report.silenced), _untested(report.known)
    content = packed(Report(report.level, report.uses, findings, silenced, known=known, doubles=report.doubles))
    if cache.get(_SLOT, b"") != content.encode():
        cache.put(_SLOT, b"", content.encode())


def load(root: Path) -> Report | None:
    content = Cache(str(root / ".pytest_cache" / "d" / "mockfidelity")).get(_SLOT, b"")
    return from_plain(Report, json.loads(content)) if content else None
