"""A folder of disposable entries, which may be missing, read-only, damaged or shared with another run."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from io import FileIO
from pathlib import Path
from tempfile import NamedTemporaryFile
from zlib import crc32

from mockfidelity.core.layout import python_files

_CHECKSUM_BYTES = 16
_SLOTS = 16


def digest(*parts: bytes) -> str:
    return blake2b(b"\0".join(parts), digest_size=_CHECKSUM_BYTES).hexdigest()


def slot_among(kind: str, key: str) -> str:
    """Choose one of a few slots by a digest, which bounds the cache however many keys there are."""
    return f"{kind} {int(key, 16) % _SLOTS}"


def read_bytes(path: str) -> bytes:
    """Read a file without `open`, which tests patch."""
    with FileIO(path) as file:
        return file.readall()


@cache
def own_version() -> bytes:
    """Identify this build by its source, so that no other build trusts what it cached."""
    return digest(*map(read_bytes, sorted(python_files(str(Path(__file__).parents[1]))))).encode()


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file so that a reader, or a crash, sees all of the old content or all of the new."""
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
        try:
            file.write(content)
            file.close()
            mask = os.umask(0o022)
            os.umask(mask)
            os.chmod(file.name, 0o666 & ~mask)
            os.replace(file.name, path)
        except BaseException:
            os.unlink(file.name)
            raise


class Cache:
    """Entries are written only by `flush`, so that no test ever sees us write."""

    def __init__(self, folder: str | None) -> None:
        self.folder = folder
        self.unsaved: dict[str, bytes] = {}
        self._version = own_version()

    def _file(self, slot: str) -> str:
        return f"{self.folder}/{digest(slot.encode(errors='surrogatepass'))}"

    def has(self, slot: str) -> bool:
        """Tell whether `slot` holds anything, under any key."""
        return slot in self.unsaved or bool(self.folder and os.path.exists(self._file(slot)))

    def get(self, slot: str, key: bytes) -> bytes | None:
        """Return what `slot` holds, if it was stored under this key and is intact."""
        stored = self.unsaved.get(slot)
        if stored is None and self.folder:
            with suppress(OSError, MemoryError):
                stored = read_bytes(self._file(slot))
        if stored is None:
            return None
        seal, content = stored[: 2 * _CHECKSUM_BYTES], stored[2 * _CHECKSUM_BYTES :]
        return content if seal == self._seal(key, content) else None

    def _seal(self, key: bytes, content: bytes) -> bytes:
        # The content only has to be told from a damaged copy, which a far quicker sum does.
        return digest(self._version, key, b"%d %d" % (len(content), crc32(content))).encode()

    def put(self, slot: str, key: bytes, content: bytes) -> None:
        self.unsaved[slot] = self._seal(key, content) + content

    def flush(self) -> None:
        """Save new entries. Raises OSError if the folder cannot be written."""
        unsaved, self.unsaved = self.unsaved, {}
        if self.folder and unsaved:
            Path(self.folder).mkdir(parents=True, exist_ok=True)
            for slot, stored in unsaved.items():
                write_atomically(Path(self._file(slot)), stored)
