"""The Markdown report. Users' text appears only as code, where no markup, link or mention takes effect."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from mockfidelity.report import terminal
from mockfidelity.report.dependencies import tallies
from mockfidelity.report.model import Report


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: object) -> str:
    shown = terminal.visible(str(text))
    return f"{_fence(shown, 1)} {shown} {_fence(shown, 1)}" if "`" in shown or not shown else f"`{shown}`"


def listed(title: str, items: Iterable[object], folded: bool = False) -> Iterator[str]:
    lines = [f"- {_code(item)}" for item in items]
    if lines and folded:
        yield "\n".join([f"<details><summary>{title} ({len(lines)})</summary>", "", *lines, "", "</details>"])
    elif lines:
        yield "\n".join([f"### {title}", "", *lines])


def _table(report: Report) -> Iterator[str]:
    rows: list[Sequence[object]] = [
        [_code(tally.title).replace("|", "\\|"), *tally.counts.values(), len(tally.only_doubled) or ""]
        for tally in tallies(report)
    ]
    if rows:
        head = [["Dependency", "Faithful", "Unfaithful", "Unverified", "Only met a double"], ["---", *["--:"] * 4]]
        yield "\n".join(f"| {' | '.join(map(str, row))} |" for row in (*head, *rows))


def blocks(report: Report) -> Iterator[str]:
    """Yield the report in pieces that each stand alone, the most pressing first."""
    yield "## mockfidelity"
    yield f"{terminal.totals(report)}. The level is {report.level.value}."
    if report.doubles and not report.uses:
        yield f"{terminal.double_totals(report)}."
    if not report.is_complete:
        yield "**This check is incomplete.** The notes say why."
    yield from listed("Failures", report.failures)
    yield from listed("Notes", report.notes)
    yield from listed("Taken out of the check", terminal.exemptions(report))
    yield from _table(report)
    for finding in sorted(report.findings, key=lambda finding: finding.fails_under is None):
        place, text = report.place_of(finding), terminal.finding_text(finding)
        yield f"### {finding.severity.value.title()}: {finding.rule}" + f" at {_code(place)}" * bool(place)
        yield f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"
    yield from listed("Fixed since the baseline", report.fixed)
    yield from listed("Contract tests", map(terminal.contract_text, report.contracts))
    skipped = (test for contract in report.contracts for test in contract.unverified)
    yield from listed("Contract tests whose real half was skipped", skipped, folded=True)
    known = (
        f"{report.place_of(each) or ''} {terminal.headline(each)}" + f", because {each.reason}" * bool(each.reason)
        for each in report.known
    )
    yield from listed("Known findings", known, folded=True)
    alone = (terminal.use_text(use) for tally in tallies(report) for use in tally.only_doubled)
    yield from listed("Touchpoints that only ever met a double", alone, folded=True)


def render(report: Report) -> str:
    return "\n\n".join(blocks(report)) + "\n"
