"""Keep the last run's verdicts in pytest's cache, so that `explain` needs no report."""

from __future__ import annotations

import json
from pathlib import Path

from mockfidelity.core.cache import Cache, digest
from mockfidelity.core.plain import from_plain, packed
from mockfidelity.report.model import Report
from mockfidelity.report.privacy import Privacy

_SLOT = "last run"


def save(report: Report, cache: Cache, privacy: Privacy) -> None:
    kept = Report(
        report.level, report.uses, report.findings, report.silenced, known=report.known, doubles=report.doubles
    )
    # Looking for secrets takes time, which a run like the last one need not spend.
    same = digest(packed(kept).encode()).encode()
    if not (cache.get(_SLOT, b"") or b"").startswith(same):
        cache.put(_SLOT, b"", same + b"\n" + packed(privacy.for_a_file(kept)).encode())


def load(root: Path) -> Report | None:
    return load_from(Cache(str(root / ".pytest_cache" / "d" / "mockfidelity")))


def load_from(cache: Cache) -> Report | None:
    content = cache.get(_SLOT, b"")
    return from_plain(Report, json.loads(content.partition(b"\n")[2])) if content else None
