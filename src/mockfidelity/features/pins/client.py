"""Compare what is installed with the project's pins, unless an earlier answer still holds."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from mockfidelity.core.cache import Cache
from mockfidelity.core.gaps import NotCheckedError
from mockfidelity.core.inputs import Inputs, unchanged
from mockfidelity.core.layout import Files
from mockfidelity.core.pin_files import discovery
from mockfidelity.core.pin_files.pin import PinError
from mockfidelity.core.plain import from_plain, to_plain
from mockfidelity.features.pins.model import PinStatus

_SLOT = "pins"
_NOT_OURS = ("site-packages", "node_modules", "__pycache__")
_MODULE_FILES = (".py", ".pyi", ".pyx", ".c", ".cpp", ".rs", ".so", ".pyd", ".in", ".proto")


def pin_status(
    files: Files, named: Sequence[str], installed: Mapping[str, str], stubbed: Sequence[str], cache: Cache
) -> PinStatus:
    """`named` are the user's files of pins, if any, and `stubbed` the top-level modules that are not installed.

    Raises PinError.
    """
    root = Path(files.root)
    sources, declaring = named or discovery.pin_files(root), discovery.declaring_files(root) if stubbed else []
    if not sources and not stubbed:
        return PinStatus({})
    key = json.dumps([files.root, sources, installed, stubbed, declaring, sys.version, sys.platform]).encode()
    stored = json.loads(cache.get(_SLOT, key) or "null")
    if stored and unchanged(stored["inputs"], files):
        found = from_plain(PinStatus, stored["status"])
    else:
        # Importing `packaging` alone takes longer than the rest of a warm run's checks.
        from mockfidelity.features.pins.comparison import compare

        inputs = Inputs()

        def read(path: str) -> bytes:
            content = inputs.read(path)
            for name in re.findall(rb"\$\{(\w+)\}", content):
                inputs.note("variable", name.decode())
            return content

        found = compare(root, sources, installed, stubbed, declaring, read)
        if inputs.gaps:
            raise NotCheckedError(min(inputs.gaps))
        if not found.problem:
            cache.put(
                _SLOT, key, json.dumps({"inputs": sorted(inputs.read_so_far), "status": to_plain(found)}).encode()
            )
    own = _own_modules(root) if found.undeclared else set()
    return found._replace(undeclared=tuple(module for module in found.undeclared if module not in own))


def read_ahead(files: Files, named: Sequence[str], cache: Cache) -> None:
    """Read the files of pins, if `pin_status` will have to. A fault in one is for that to report."""
    if cache.has(_SLOT):
        return
    from mockfidelity.core.pin_files import reading
    from mockfidelity.features.pins import comparison  # noqa: F401

    with suppress(PinError):
        for name in named or discovery.pin_files(Path(files.root)):
            reading.read(Path(files.root), name)


def _own_modules(root: Path) -> set[str]:
    """Return the names of the project's folders and sources, which may be off the path, or not yet built."""
    names: set[str] = set()
    for _, folders, found in os.walk(root):
        folders[:] = [
            name for name in folders if name[0] != "." and name not in _NOT_OURS and "pyvenv.cfg" not in found
        ]
        sources = [name for name in found if name.endswith(_MODULE_FILES)]
        names.update(folders, (name.partition(".")[0] for name in sources))
        names.update(name.replace(".proto", end) for name in sources for end in ("_pb2", "_pb2_grpc"))
    return names
