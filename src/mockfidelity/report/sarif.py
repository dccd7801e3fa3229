"""The SARIF 2.1.0 report."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from posixpath import join, normpath
from typing import Any
from urllib.parse import quote

from mockfidelity.core.cache import digest
from mockfidelity.core.findings import Finding
from mockfidelity.core.places import Place
from mockfidelity.core.plain import to_plain
from mockfidelity.report import terminal
from mockfidelity.report.dependencies import has_own_real
from mockfidelity.report.model import Key, Report, key
from mockfidelity.rules import registry

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# In a message, braces make a placeholder and brackets make a link.
_LITERAL = str.maketrans({"{": "{{", "}": "}}", "[": "\\[", "]": "\\]", "\\": "\\\\"})
# A column past a line's end stands for its end.
_PAST_ANY_LINE = 1000
_BASES = {
    "%SRCROOT%": {"description": {"text": "The root of the repository."}},
    "IMPORTROOT": {"description": {"text": "The folder from which the dependency is imported."}},
}


def _text(text: str) -> str:
    return terminal.visible(text).translate(_LITERAL)


def _location(place: Place, folder: str | None) -> dict[str, Any]:
    """`folder` is None for a file outside the repository."""
    uri = quote(normpath(join(folder or "", place.file)), errors="surrogateescape")
    artifact = {"uri": uri, "uriBaseId": "IMPORTROOT" if folder is None else "%SRCROOT%"}
    # GitHub requires all four. A region's end is exclusive, so this one is the whole line.
    line = max(place.line, 1)
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": _PAST_ANY_LINE}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _related(report: Report, finding: Finding) -> Iterator[tuple[str, dict[str, Any]]]:
    sides = {"double": finding.double, "real": finding.definition, "binding": finding.bound}
    for number, (label, side) in enumerate(sides.items(), 1):
        if side and side.place:
            folder = None if label == "real" and not has_own_real(finding) else report.folder
            message = {"text": f"The {label}: {_text(side.text)}"}
            yield label, {"id": number, **_location(side.place, folder), "message": message}


def _result(report: Report, finding: Finding, occurrence: int) -> dict[str, Any]:
    related = dict(_related(report, finding))
    # GitHub shows a related location only where the message links to it.
    links = ", ".join(f"[the {label}]({location['id']})" for label, location in related.items())
    hint = _text(finding.hint.text) if finding.hint else ""
    sentences = [_text(terminal.headline(finding)), hint, links and f"See {links}"]
    # GitHub refuses a result with no location.
    location = _location(report.place_of(finding) or Place(".", 1), report.folder)
    if name := finding.function.rpartition(":")[2]:
        location["logicalLocations"] = [{"fullyQualifiedName": name, "kind": "function"}]
    fingerprint = f"{digest(json.dumps(key(finding)).encode())}:{occurrence}"
    return {
        "ruleId": finding.rule,
        "level": finding.severity.value,
        "message": {"text": ". ".join(filter(None, sentences)) + "."},
        "locations": [location],
        "relatedLocations": list(related.values()),
        # GitHub reads only the first, and would otherwise hash the lines around the result.
        "partialFingerprints": {"primaryLocationLineHash": fingerprint, "mockfidelity/v1": fingerprint},
        "properties": {name: to_plain(getattr(finding, name)) for name in ("real", "member", "hint", "tests")},
    }


def _rule(name: str) -> dict[str, Any]:
    """GitHub requires all three texts."""
    description = registry.named(name).description
    return {
        "id": name,
        "shortDescription": {"text": description},
        "fullDescription": {"text": description},
        "help": {"text": f"{description} `mockfidelity explain {name}` shows an example, and how to mend it."},
    }


def render(report: Report) -> str:
    seen: Counter[Key] = Counter()
    results = []
    # Code scanning ignores suppressions, so a known finding would open an alert.
    for finding in report.findings:
        seen[key(finding)] += 1
        results.append(_result(report, finding, seen[key(finding)]))
    rules = [_rule(name) for name in sorted({found[0] for found in seen})]
    notices = [("error", text) for text in report.failures] + [("note", text) for text in report.notes]
    invocation = {
        "executionSuccessful": report.is_complete,
        "toolExecutionNotifications": [{"level": level, "message": {"text": _text(text)}} for level, text in notices],
    }
    run = {
        "tool": {"driver": {"name": "mockfidelity", "rules": rules}},
        "invocations": [invocation],
        "originalUriBaseIds": _BASES,
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"
