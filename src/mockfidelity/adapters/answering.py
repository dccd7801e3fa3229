"""The other side of `asking`: a script for the Python that has the library, which imports nothing of ours."""

from __future__ import annotations

import json
import os
import runpy
import sys
from typing import Any

_REACHING_OUT = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto", "subprocess.Popen")


def main() -> None:
    request = json.load(sys.stdin)
    sys.path[:] = request["path"]
    opened: set[str] = set()

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _REACHING_OUT:
            raise PermissionError(f"a library that is only asked about itself may not use {event}")
        if event == "open" and isinstance(arguments[0], str) and "__pycache__" not in arguments[0]:
            opened.add(arguments[0])

    sys.addaudithook(audit)
    try:
        answer = runpy.run_path(request["script"])["answer"](*request["arguments"])
        opened.update(filter(None, (getattr(module, "__file__", None) for module in list(sys.modules.values()))))
        text = json.dumps({"answer": answer, "files": sorted(path.replace(os.sep, "/") for path in opened)})
    except Exception as error:
        text = json.dumps({"failure": type(error).__name__})
    with open(request["reply"], "w", encoding="utf-8") as file:
        file.write(text)
    # The library may have started threads, or registered slow exit handlers.
    os._exit(0)


if __name__ == "__main__":
    main()
