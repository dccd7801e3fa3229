"""Read and check what users configure."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

from mockfidelity.core.findings import Level, Severity

T = TypeVar("T")

MAX_SECONDS = 1800

_LEVELS = {level.value: level for level in Level} | {"warn": Level.WARNING}
_SEVERITIES = {"off": None, "warning": Severity.WARNING, "error": Severity.ERROR, "warn": Severity.WARNING}
_COMMENT = re.compile(r"(^|\s)[#;].*")


class SettingError(Exception):
    """A setting that cannot be used. The message names the cause, and is meant for the user."""


class Settings(NamedTuple):
    """`rules` maps a rule to its severity, or to None where it is off."""

    rules: Mapping[str, Severity | None]
    ignore: tuple[str, ...] = ()
    bindings: tuple[tuple[str, str], ...] = ()


class TestSettings(NamedTuple):
    """How one test is checked."""

    level: Level
    ignored: tuple[str, ...] = ()


def is_below(level: Level, other: Level) -> bool:
    return list(Level).index(level) < list(Level).index(other)


def loosened(old: TestSettings, new: TestSettings) -> list[str]:
    """Name each way in which `new` checks less than `old`."""
    lowered = [f"level={new.level}"] * is_below(new.level, old.level)
    return lowered + [f"ignores {rule}" for rule in sorted(set(new.ignored) - set(old.ignored))]


def choose(text: object, choices: Mapping[str, T], what: str, where: str) -> T:
    """Return the choice that `text` names, whatever its letter case and spacing."""
    wanted = _COMMENT.sub("", str(text)).strip().strip("\"'").lower()
    for spelling in (wanted, wanted.replace("_", "-")):
        if spelling in choices:
            return choices[spelling]
    from difflib import get_close_matches

    nearest = get_close_matches(wanted, choices, n=1, cutoff=0)[0]
    raise SettingError(
        f"{where}: unknown {what} {str(text).strip()!r}. The nearest is {nearest!r}; choose from {', '.join(choices)}"
    )


def level(text: object, where: str) -> Level:
    return choose(text, _LEVELS, "level", where)


def severity(text: object, where: str) -> Severity | None:
    return choose(text, _SEVERITIES, "severity", where)


def entries(lines: Iterable[str]) -> tuple[str, ...]:
    """Split an ini value on lines and commas, without blanks and comments."""
    parts = (part for text in lines for line in text.splitlines() for part in _COMMENT.sub("", line).split(","))
    return tuple(filter(None, (part.strip().strip("\"'") for part in parts)))


def paths(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(entry.replace("\\", "/").rstrip("/") or "/" for entry in entries(lines))


def pairs(lines: Iterable[str], where: str, form: str) -> list[tuple[str, str]]:
    found = []
    for entry in entries(lines):
        parts = [part.strip() for part in re.split(r"=|:\s", entry, maxsplit=1)]
        if len(parts) != 2 or not all(parts):
            raise SettingError(f"{where}: {entry!r} is not of the form {form!r}")
        found.append((parts[0], parts[1]))
    return found


def bindings(lines: Iterable[str]) -> tuple[tuple[str, str], ...]:
    where = "mockfidelity_bindings"
    found = pairs(lines, where, "FakeChat = chatkit.Chat")
    for name in (name for pair in found for name in pair):
        if not all(map(str.isidentifier, name.split("."))):
            raise SettingError(f"{where}: {name!r} is not a dotted name, such as 'chatkit.Chat'")
    return tuple(found)


def ignored_reals(lines: Iterable[str]) -> tuple[str, ...]:
    patterns = entries(lines)
    for pattern in patterns:
        if not re.fullmatch(r"[\w.*?]+", pattern):
            raise SettingError(
                f"mockfidelity_ignore: {pattern!r} is not a real's name, such as 'pkg.Class.member' or 'pkg.*'."
                " To turn a rule off, use mockfidelity_rules"
            )
    return patterns


def seconds(given: float | str, where: str) -> float:
    try:
        number = float(given)
    except ValueError:
        raise SettingError(f"{where}: {given!r} is not a number of seconds") from None
    if not 0 < number <= MAX_SECONDS:
        raise SettingError(f"{where}: {number:g} is not a number of seconds above 0 and up to {MAX_SECONDS}")
    return number
