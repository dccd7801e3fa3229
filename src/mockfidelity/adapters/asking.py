"""Put a question to an installed library itself, in a process of its own.

The analysis may be about another environment than the one that it runs in, so it cannot just import the library.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from tempfile import TemporaryDirectory
from typing import Any

from mockfidelity.api import library_answers
from mockfidelity.api.reals import Unknown
from mockfidelity.api.sources import Sources
from mockfidelity.core.inputs import Inputs
from mockfidelity.core.layout import FileRole
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.engine import Api

_SECONDS = 120
_ANSWERING = str(Path(__file__).with_name("answering.py"))
_CONFINEMENT = str(Path(__file__).parents[1] / "core" / "confinement.py")
# What Python needs to start. The user's settings and credentials stay behind.
_KEPT = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE")


def ask_library(api: Api, package: str, script: str, *arguments: str) -> Any:
    """Return what `answer(*arguments)` in the file `script` returns, as JSON, or else an Unknown.

    It runs where `package` is installed, with no network, an empty home, and none of the project on its path.
    """
    return _asked(api.sources, package, script, arguments)


@cache
def _asked(sources: Sources, package: str, script: str, arguments: tuple[str, ...]) -> Any:
    if sources.is_project(package):
        return Unknown(f"{package} is the project's own code, which is never imported", code=Reason.DYNAMIC)
    if not sources.exists(package):
        return Unknown(f"{package} is not installed", code=Reason.NOT_INSTALLED)

    def ask(inputs: Inputs) -> tuple[dict[str, Any], bool]:
        try:
            reply = _run(sources, script, arguments)
        except (OSError, ValueError, TimeoutExpired) as error:
            reply = {"failure": type(error).__name__}
        homes = tuple(f"{folder}/" for folder in sources.locate(package)[1])
        for path in (script, *(path for path in reply.pop("files", ()) if path.startswith(homes))):
            with suppress(OSError):
                inputs.depend_on(path)
        # What the answer was made from may belong to another package, whose version shows here.
        for folder in sources.environment.path:
            if folder.endswith("-packages"):
                inputs.listing(folder)
        return reply, "failure" not in reply

    reply = library_answers.remembered(sources, package, [script, arguments], ask)
    if "failure" in reply:
        return Unknown(f"{package} could not be asked ({reply['failure']})", code=Reason.IMPORT_FAILED)
    return reply["answer"]


def _run(sources: Sources, script: str, arguments: tuple[str, ...]) -> dict[str, Any]:
    environment = sources.environment
    path = [entry for entry in environment.path if sources.files.role(f"{entry}/module.py") is FileRole.FOREIGN]
    request = {"path": path, "script": script, "arguments": arguments, "confinement": _CONFINEMENT}
    with TemporaryDirectory(prefix="mockfidelity-", ignore_cleanup_errors=True) as scratch:
        asked, answered = Path(scratch, "request.json"), Path(scratch, "reply.json")
        asked.write_text(json.dumps(request), encoding="utf-8")
        variables = {name: os.environ[name] for name in _KEPT if name in os.environ}
        variables |= {"HOME": scratch, "USERPROFILE": scratch}
        # Without `site`, no `.pth` file runs, so none can put the project back on the path.
        command = [environment.python, "-P", "-S", _ANSWERING, str(asked), str(answered)]
        # It ends when its standard input closes, as it does however this process ends.
        with Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, cwd=scratch, env=variables) as child:
            try:
                child.wait(_SECONDS)
            finally:
                child.kill()
        return dict(json.loads(answered.read_bytes()))
