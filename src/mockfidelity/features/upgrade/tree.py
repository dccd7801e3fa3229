"""Make sure that a report still describes the project's files."""

from __future__ import annotations

from functools import cache
from hashlib import sha256
from importlib.util import decode_source
from pathlib import Path

from mockfidelity.core.settings import SettingError
from mockfidelity.report.model import UNSETTLED, Report


def stale(what: str) -> SettingError:
    return SettingError(f"{what} has changed since the report was written. Run the tests again for a new report")


def require_unchanged(report: Report, root: Path) -> None:
    """Raise SettingError unless every production file that used a double is as the run had it."""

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

    places = {use.used.place: use.used.text for use in report.uses if use.used.place and use.used.text}
    for (file, line), text in places.items():
        if lines(file)[line - 1 : line] != [text]:
            raise stale(f"{file}:{line}")
    # A use quotes one line, and its arguments may be on others.
    for file in sorted({place.file for place in places}):
        recorded = report.receipt.files.get(file, UNSETTLED) if report.receipt else UNSETTLED
        if recorded != UNSETTLED and recorded not in _hashes((root / file).read_bytes()):
            raise stale(file)


def _hashes(content: bytes) -> set[str]:
    """Git may check a file out with other line endings than the run had."""
    unix = content.replace(b"\r\n", b"\n")
    return {sha256(form).hexdigest() for form in (content, unix, unix.replace(b"\n", b"\r\n"))}
