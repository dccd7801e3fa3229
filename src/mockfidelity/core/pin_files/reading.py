"""Read a file of any format, and pick the entries that hold on this Python."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from mockfidelity.core.cache import read_bytes
from mockfidelity.core.pin_files import locks, pyproject, requirements
from mockfidelity.core.pin_files.document import Document
from mockfidelity.core.pin_files.pin import Pin, PinError

_FORMATS: dict[str, Callable[[Document], Iterator[Pin]]] = {
    "*pylock*.toml": locks.pylock,
    "*uv.lock": locks.uv,
    "*poetry.lock": locks.poetry,
    "*pdm*.lock": locks.pdm,
    "*pipfile.lock": locks.pipenv,
    "*.toml": pyproject.read,
    "*": requirements.read,
}


def read(root: Path, name: str, read_file: Callable[[str], bytes] = read_bytes) -> list[Pin]:
    """Return a file's entries, and those of the files that it includes. Raises PinError."""
    reader = next(reader for form, reader in _FORMATS.items() if fnmatchcase(Path(name).name.lower(), form))
    document = Document(root, name, read_file)
    try:
        return list(reader(document))
    except KeyError as error:
        raise PinError(document.name, document.line, f"the key {error} is missing") from None
    except (TypeError, AttributeError) as error:
        raise PinError(document.name, document.line or 1, f"a value has the wrong type ({error})") from None
    except (ValueError, RecursionError) as error:
        raise PinError(document.name, document.line, error) from None


def may_hold(marker: str) -> bool:
    """Tell whether a marker holds here, or cannot be shown not to."""
    try:
        return not marker or Marker(marker).evaluate()
    except (ValueError, KeyError):
        return True


def entries(pins: Iterable[Pin], name: str) -> list[Pin]:
    """Return a distribution's entries for this Python and platform, or all of them if none is for these."""
    named = [pin for pin in pins if pin.name == name]
    # What only developers install says nothing of what ships.
    named = [pin for pin in named if pin.is_shipped] or named
    return [pin for pin in named if may_hold(pin.marker)] or named


def exact(pin: Pin) -> str:
    """Return the one version that an entry allows, if there is just one."""
    clauses = SpecifierSet(pin.specifier)
    return next((c.version for c in clauses if c.operator in ("==", "===") and not c.version.endswith("*")), "")


def allows(pin: Pin, version: str) -> bool:
    try:
        return SpecifierSet(pin.specifier).contains(Version(version), prereleases=True)
    except InvalidVersion:
        # A version that no standard orders cannot be shown to differ.
        return True
