"""Hold a report against the baseline, and bring the baseline up to date."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from mockfidelity.core.findings import Finding
from mockfidelity.core.settings import SettingError
from mockfidelity.features.baseline import file, fixes
from mockfidelity.report.model import BaselineEntry, Key, Known, Report, key
from mockfidelity.report.terminal import counted
from mockfidelity.rules import registry


def _entry(finding: Finding) -> BaselineEntry:
    code = (finding.used.text,) if finding.used and not registry.named(finding.rule).is_about_package else ()
    return BaselineEntry(*key(finding), code=code, tests=tuple(test.partition("::")[0] for test in finding.tests))


def _updated(entries: dict[Key, BaselineEntry], report: Report) -> dict[Key, BaselineEntry]:
    """Add the report's findings and drop its fixed entries. Only a run that saw all of an entry may forget a part."""
    found = file.joined(map(_entry, report.findings))
    kept = [
        BaselineEntry(*name, entry.reason)
        if name in found and report.receipt and fixes.all_ran(entry, report.receipt)
        else entry
        for name, entry in entries.items()
        if entry not in report.fixed
    ]
    return file.joined([*kept, *found.values()])


def _compared(report: Report, entries: dict[Key, BaselineEntry], checked: Iterable[Finding], root: Path) -> Report:
    seen = set(map(key, checked))
    return fixes.with_fixes(replace(report, unseen=tuple(e for name, e in entries.items() if name not in seen)), root)


def _excused(report: Report, entries: dict[Key, BaselineEntry]) -> Report:
    known = [
        Known(**vars(replace(finding, fails_under=None)), reason=entries[key(finding)].reason)
        for finding in report.findings
        if key(finding) in entries
    ]
    return replace(report, findings=tuple(f for f in report.findings if key(f) not in entries), known=tuple(known))


def apply(report: Report, entries: dict[Key, BaselineEntry], checked: Iterable[Finding], root: Path) -> Report:
    """`checked` are the findings under every rule: one that is silenced or switched off is not fixed."""
    return fixes.failing_fixes(_excused(_compared(report, entries, checked, root), entries))


def update(report: Report, path: Path, checked: Iterable[Finding], root: Path) -> Report:
    try:
        # Read afresh, as a reason may have been typed in while the tests ran.
        old = file.read(path)
        report = _compared(report, old, checked, root)
        new = _updated(old, report)
        if new != old or not path.exists():
            file.write(path, new.values())
    except (SettingError, OSError) as error:
        return replace(report, failures=(*report.failures, f"the baseline was not updated: {error}"))
    changes = f"{len(new.keys() - old.keys())} added, {len(old.keys() - new.keys())} dropped"
    note = f"the baseline {path.name} holds {counted(len(new), 'finding')}: {changes}"
    if report.unseen:
        note += f", {len(report.unseen)} kept that this run neither saw nor showed to be fixed"
    return replace(_excused(report, new), notes=(*report.notes, note))
