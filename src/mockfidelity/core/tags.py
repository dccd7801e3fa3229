"""The `type` by which a member of a tagged union, such as a stream's event, says which one it is."""

from __future__ import annotations

from re import compile as regex
from zlib import crc32

ATTRIBUTE = "type"
# No library declares a tag with a UUID in it, and one would make each run's recording differ from the last.
_HAS_ID = regex(r"[0-9a-f]{12}").search


def checksum(tag: object) -> int:
    """Return what a recording holds in place of a tag, since it holds no value. It is 0 for what is no tag."""
    return crc32(tag.encode()) if type(tag) is str and tag.isascii() and not _HAS_ID(tag) else 0
