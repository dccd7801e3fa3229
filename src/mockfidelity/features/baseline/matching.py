"""Hold a report against the baseline, and bring the baseline up to date."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from mockfidelity.core.findings import Finding, Verdict
from mockfidelity.core.settings import SettingError
from mockfidelity.features.baseline import file, fixes
from mockfidelity.report.model import BaselineEntry, Key, Known, Report, key
from mockfidelity.report.terminal import counted
from mockfidelity.rules import registry


def _entry(finding: Finding) -> BaselineEntry:
    entry = BaselineEntry(*key(finding), tests=tuple(test.partition("::")[0] for test in finding.tests))
    if finding.used is None or registry.is_about_package(finding.rule):
        return entry
    return entry._replace(code=(finding.used.text,), faults=(finding.message,))


def _excused_by(entry: BaselineEntry, findings: list[Finding]) -> list[Finding]:
    """Return those of an entry's findings that are the fault which it recorded.

    The line vouches for a fault when a release rewords its message, and the message does when the line is edited.
    """
    if not entry.code:
        return findings
    on_known_lines = [each for each in findings if each.used and each.used.text in entry.code]
    faults = {*entry.faults, *(each.message for each in on_known_lines)}
    if not entry.faults:
        # An older entry knows only its lines, so each that is gone may have been edited into one of the others.
        gone = set(entry.code) - {each.used.text for each in on_known_lines if each.used}
        others = dict.fromkeys(each.message for each in findings if each.message not in faults)
        faults.update(list(others)[: len(gone)])
    return [each for each in findings if each.message in faults]


def _saw_all_of(entry: BaselineEntry, report: Report) -> bool:
    if not (report.is_complete and report.receipt and fixes.all_ran(entry, report.receipt)):
        return False
    unverified = (use for use in report.uses if use.verdict is Verdict.UNVERIFIED and use.function == entry.function)
    shown = {finding.used for finding in report.findings if key(finding) == key(entry)}
    return not any(use.used.text in entry.code and use.used not in shown for use in unverified)


def _updated(entries: dict[Key, BaselineEntry], report: Report) -> dict[Key, BaselineEntry]:
    """Add the report's findings and drop its fixed entries. Only a run that saw all of an entry may forget a part."""
    found = file.joined(map(_entry, report.findings))
    kept = [
        BaselineEntry(*name, entry.reason) if name in found and _saw_all_of(entry, report) else entry
        for name, entry in entries.items()
        if entry not in report.fixed
    ]
    return file.joined([*kept, *found.values()])


def _compared(report: Report, entries: dict[Key, BaselineEntry], root: Path) -> Report:
    seen = set(map(key, report.under_every_rule))
    unseen = tuple(entry for name, entry in entries.items() if name not in seen)
    return fixes.with_fixes(replace(report, unseen=unseen, cleared=fixes.evidence_about(unseen, report.cleared)), root)


def _excused(report: Report, entries: dict[Key, BaselineEntry]) -> Report:
    by_key: dict[Key, list[Finding]] = {}
    for finding in report.findings:
        by_key.setdefault(key(finding), []).append(finding)
    excused = {id(each) for name in by_key.keys() & entries.keys() for each in _excused_by(entries[name], by_key[name])}
    known = [
        Known(**vars(replace(finding, fails_under=None)), reason=entries[key(finding)].reason)
        for finding in report.findings
        if id(finding) in excused
    ]
    return replace(report, findings=tuple(f for f in report.findings if id(f) not in excused), known=tuple(known))


def apply(report: Report, entries: dict[Key, BaselineEntry], root: Path) -> Report:
    return fixes.failing_fixes(_excused(_compared(report, entries, root), entries))


def update(report: Report, path: Path, root: Path) -> Report:
    try:
        # Read afresh, as a reason may have been typed in while the tests ran.
        old = file.read(path)
        report = _compared(report, old, root)
        new = _updated(old, report)
        if new != old or not path.exists():
            file.write(path, new.values())
    except (SettingError, OSError) as error:
        return replace(report, failures=(*report.failures, f"the baseline was not updated: {error}"))
    added = set(map(key, _excused(report, old).findings))
    changes = f"{len(added)} added, {len(old.keys() - new.keys())} dropped"
    note = f"the baseline {path.name} holds {counted(len(new), 'finding')}: {changes}"
    if report.unseen:
        note += f", {len(report.unseen)} kept that this run neither saw nor showed to be fixed"
    return replace(_excused(report, new), notes=(*report.notes, note))
