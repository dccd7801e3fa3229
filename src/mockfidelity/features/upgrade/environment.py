"""Describe an existing Python environment, without importing anything from it."""

from __future__ import annotations

import ast
import os
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from mockfidelity.core.request import Environment
from mockfidelity.core.settings import SettingError

_OLDEST = (3, 11)
_SECONDS = 60
_DESCRIBE = """
import sys
finders = [vars(module) for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
editable = sorted(item for finder in finders for item in finder.get("MAPPING", {}).items())
print("\\n" + ascii((tuple(sys.version_info[:3]), [entry for entry in sys.path if entry], editable)))
"""


def described(python: str) -> Environment:
    """Take an interpreter's path or name, or a virtual environment's folder. Raises SettingError."""
    given = Path(python).expanduser()
    forms = (given / "bin" / "python", given / "Scripts" / "python.exe", os.path.expanduser(python))
    found = next(filter(None, (shutil.which(str(form)) for form in forms)), None)
    if found is None:
        raise SettingError(f"--python: {python} is neither a Python interpreter nor a virtual environment")
    try:
        done = subprocess.run(
            [found, "-B", "-c", _DESCRIBE], stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=True
        )
        version, path, editable = ast.literal_eval(done.stdout.splitlines()[-1].decode())
    except (OSError, subprocess.SubprocessError, ValueError, SyntaxError, IndexError, TypeError):
        raise SettingError(f"--python: {python} does not run as a Python interpreter") from None
    if version < _OLDEST:
        raise SettingError(f"--python: {python} is Python {version[0]}.{version[1]}, and 3.11 is the oldest supported")
    return Environment(
        os.path.abspath(found),
        version,
        tuple(dict.fromkeys(Path(entry).absolute().as_posix() for entry in path)),
        tuple((name, Path(folder).as_posix()) for name, folder in editable),
    )


def distributions(folders: Iterable[str]) -> dict[str, str]:
    """Return the version of each distribution that an import would find in these folders."""
    found: dict[str, str] = {}
    for folder in folders:
        with suppress(OSError):
            for record in sorted(name for name in os.listdir(folder) if name.endswith(".dist-info")):
                name, _, version = record.removesuffix(".dist-info").partition("-")
                found.setdefault(canonicalize_name(name), version)
    return found
