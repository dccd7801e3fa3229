"""Which installed distributions another one builds on."""

from __future__ import annotations

from contextlib import suppress
from email.parser import HeaderParser

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from mockfidelity.api.sources import Sources


def _required_by(sources: Sources, distribution: str, with_extras: bool) -> set[str]:
    found: set[str] = set()
    for folder in sources.environment.path:
        for record in sources.listing(folder):
            if record.endswith(".dist-info") and canonicalize_name(record.partition("-")[0]) == distribution:
                for line in (
                    HeaderParser().parsestr(sources.text(f"{folder}/{record}/METADATA")).get_all("Requires-Dist", [])
                ):
                    with suppress(InvalidRequirement):
                        wanted = Requirement(line)
                        if with_extras or wanted.marker is None or wanted.marker.evaluate({"extra": ""}):
                            found.add(canonicalize_name(wanted.name))
    return found


def depends_on(sources: Sources, distribution: str, other: str) -> bool:
    """Follow all of a distribution's own extras, since any may be in use, and below those what is always required."""
    found = _required_by(sources, distribution, with_extras=True)
    waiting = list(found)
    while waiting and other not in found:
        new = _required_by(sources, waiting.pop(), with_extras=False) - found
        found |= new
        waiting += new
    return other in found
