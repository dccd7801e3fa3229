"""Compare what two runs found and checked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mockfidelity.core.findings import CheckedUse, Finding, Severity, Verdict
from mockfidelity.features.compare.loosening import Loosening, Way
from mockfidelity.features.compare.pairing import paired
from mockfidelity.report.model import Report, key
from mockfidelity.report.terminal import headline
from mockfidelity.rules import contract_divergence, registry


class _Listed(NamedTuple):
    """A finding, with the `way` in which it would open the gate if it were new."""

    finding: Finding
    way: Way

    @property
    def fault(self) -> tuple[str, ...]:
        rule, real, member, _ = key(self.finding)
        # This rule's member is a test's name.
        return (rule, real) if rule == contract_divergence.RULE.name else (rule, real, member)

    @property
    def code(self) -> str:
        rule, used = self.finding.rule, self.finding.used
        is_nameless = registry.is_about_package(rule) or rule == contract_divergence.RULE.name
        return used.text if used and not is_nameless else ""


def _listed(report: Report) -> list[_Listed]:
    sections = ((report.findings, Way.FINDING), (report.known, Way.BASELINE), (report.silenced, Way.IGNORE))
    return [_Listed(finding, way) for findings, way in sections for finding in findings]


def _text(report: Report, finding: Finding) -> str:
    return f"{report.place_of(finding) or ''} {headline(finding)}".strip()


def _findings(old: Report, new: Report) -> Iterator[Loosening]:
    pairs = paired(
        _listed(old),
        _listed(new),
        lambda each: (each.way, each.fault, each.finding.function, each.code),
        lambda each: (each.way, each.fault, each.code),
        # The line was edited, or the function moved too, or the real itself is the project's and has moved.
        lambda each: (each.way, each.fault, each.finding.function, each.finding.message),
        lambda each: (each.fault, each.code),
        lambda each: (each.way, each.fault, each.finding.message),
        lambda each: (each.finding.rule, each.finding.member, each.code or each.fault),
    )
    for before, after in pairs:
        if after and (before is None or after.way not in (before.way, Way.FINDING)):
            yield Loosening(after.way, _text(new, after.finding))
        elif before and not after and _is_merely_unreached(before.finding, old, new):
            yield Loosening(Way.UNCHECKED, f"no test reaches it, and it is not mended: {_text(old, before.finding)}")


def _is_merely_unreached(finding: Finding, old: Report, new: Report) -> bool:
    """Tell whether an error went with the test that showed it, while its file stayed as it was."""
    place = finding.used and finding.used.place
    if not (place and old.receipt and new.receipt) or finding.is_in_test or finding.severity is not Severity.ERROR:
        return False
    sites = {use.site for use in old.uses if not set(use.observations).isdisjoint(finding.observations)}
    content = old.receipt.files.get(place.file)
    is_unchanged = content is not None and content == new.receipt.files.get(place.file)
    is_proven = any(use.site in sites and use.verdict is Verdict.UNFAITHFUL for use in old.uses)
    # Where the double itself was mended, the line may now run on a plain value, so the whole function is asked.
    is_reached = any(use.function == finding.function for use in new.uses)
    return is_unchanged and is_proven and not is_reached


def _idle_entries(old: Report, new: Report) -> Iterator[Loosening]:
    """Find the added baseline entries that excuse nothing yet."""
    before, after = ({*map(key, r.known), *map(key, r.unseen + r.fixed)} for r in (old, new))
    moved = Counter(name[:3] for name in before - after)
    for entry in (*new.unseen, *new.fixed):
        if key(entry) not in before:
            moved[key(entry)[:3]] -= 1
            if moved[key(entry)[:3]] < 0:
                yield Loosening(Way.BASELINE, str(entry))


def _is_checked(use: CheckedUse) -> bool:
    return use.verdict is not Verdict.UNVERIFIED


def _uses(old: Report, new: Report) -> Iterator[Loosening]:
    def act(use: CheckedUse) -> tuple[str, str]:
        return use.site.op, use.site.member

    pairs = paired(
        old.uses,
        new.uses,
        lambda use: (act(use), use.function, use.used.text, _is_checked(use)),
        lambda use: (act(use), use.function, use.used.text),
        lambda use: (act(use), use.used.text, _is_checked(use)),
        lambda use: (act(use), use.function, _is_checked(use)),
        lambda use: (act(use), use.used.text),
        lambda use: (act(use), use.function),
    )
    for before, after in pairs:
        if before and after and _is_checked(before) and not _is_checked(after):
            yield Loosening(Way.UNCHECKED, f"{after.used.place} {after.used.text} is unverified: {after.reason}")


def loosenings(old: Report, new: Report) -> Iterator[Loosening]:
    yield from _findings(old, new)
    yield from _idle_entries(old, new)
    yield from _uses(old, new)
