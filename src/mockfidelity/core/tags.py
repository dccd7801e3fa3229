"""The `type` by which a member of a tagged union, such as a stream's event, says which one it is."""

from __future__ import annotations

from zlib import crc32

ATTRIBUTE = "type"


def checksum(tag: object) -> int:
    """Return what a recording holds in place of a tag, since it holds no value. It is 0 for what is no tag."""
    return crc32(tag.encode()) if type(tag) is str and tag.isascii() else 0
