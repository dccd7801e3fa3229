"""Make sure that a report still describes the project's files."""

from __future__ import annotations

from functools import cache
from importlib.util import decode_source
from pathlib import Path

from mockfidelity.report.model import Report
from mockfidelity.settings import SettingError


def stale(what: str) -> SettingError:
    return SettingError(f"{what} has changed since the report was written. Run the tests again for a new report")


def require_unchanged(report: Report, root: Path) -> None:
    """Raise SettingError unless every line that the report quotes from production is still there."""

    @cache
    def lines(file: str) -> list[str]:
        try:
            return [line.strip() for line in decode_source((root / file).read_bytes()).split("\n")]
        except OSError as error:
            raise SettingError(
                f"the report names {file}, which cannot be read from {root}: {error.strerror}."
                " Run this in the project's root, or name that with --root"
            ) from None
        except (SyntaxError, UnicodeError):
            raise stale(file) from None

    findings = (*report.findings, *report.silenced)
    for used in (*(use.used for use in report.uses), *(finding.used for finding in findings)):
        if used and used.place and used.text:
            file, line = used.place
            if lines(file)[line - 1 : line] != [used.text]:
                raise stale(f"{file}:{line}")
