"""Say how the uses and doubles on one line were bound, and why each got its verdict."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.findings import CheckedDouble, CheckedUse, Finding, Verdict
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.remedies import remedy
from mockfidelity.report.model import Report, subject
from mockfidelity.report.terminal import finding_text, printable


def _row(label: str, side: Evidence | None) -> list[str]:
    return [f"  {label:<9}{side.place or ''}   {side.text}"] if side else []


def _use(use: CheckedUse) -> Iterator[str]:
    what = f"{use.site.op.value} {subject(use) or use.site.member}".strip()
    yield f"{use.verdict.value}: {what}" + f" ({use.dependency})" * bool(use.dependency)
    yield from (*_row("used", use.used), *_row("bound", use.bound), *_row("real", use.definition))
    if use.verdict is Verdict.UNVERIFIED:
        yield f"  because  {use.reason}" + f" [{use.code}]" * bool(use.code)
        yield f"  verify   {remedy(use) or 'we know of no edit that would'}"
    elif use.verdict is Verdict.FAITHFUL:
        yield "  because  the real allows it" + ", and this line also ran on a real" * use.met_real
    else:
        yield "  because  the real refuses it"


def _double(double: CheckedDouble) -> Iterator[str]:
    yield f"{double.verdict.value}: the double {double.name}"
    if double.reals:
        yield f"  real     {', '.join(double.reals)}"
    if double.reason:
        yield f"  because  {double.reason}"


def _is_at(finding: Finding, place: Place, uses: list[CheckedUse]) -> bool:
    # A finding about an argument is on the argument's line, which may be below the call's.
    is_behind = any(not set(use.observations).isdisjoint(finding.observations) for use in uses)
    return is_behind or any(side and side.place == place for side in (finding.used, finding.double))


def blocks(report: Report, place: Place) -> Iterator[str]:
    uses = [use for use in report.uses if use.used.place == place]
    doubles = (double for double in report.doubles if double.place == place)
    for rows in (*map(_use, uses), *map(_double, doubles)):
        yield "\n".join(map(printable, rows))
    for status, findings in (("", report.findings), ("known ", report.known), ("silenced ", report.silenced)):
        for finding in findings:
            if _is_at(finding, place, uses):
                yield f"{status}{finding.severity.value}: {finding_text(finding)}"


def lines_in(report: Report, file: str) -> list[int]:
    """Return the lines of a file that there is something to say about."""
    places = (*(use.used.place for use in report.uses), *(double.place for double in report.doubles))
    return sorted({place.line for place in places if place and place.file == file})
