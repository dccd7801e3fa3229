"""The other side of `asking`: a script for the Python that has the library, which loads only our confinement."""

from __future__ import annotations

import json
import os
import runpy
import sys


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        request = json.load(file)
    limits = runpy.run_path(request["confinement"])
    limits["end_with_parent"]()
    sys.path[:] = request["path"]
    confinement = limits["Confinement"](os.getcwd(), may_spawn=False)
    sys.addaudithook(confinement)
    try:
        answer = runpy.run_path(request["script"])["answer"](*request["arguments"])
        modules = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
        files = {path.replace(os.sep, "/") for path in (*modules, *confinement.read) if path}
        text = json.dumps({"answer": answer, "files": sorted(path for path in files if not path.endswith(".pyc"))})
    except Exception as error:
        text = json.dumps({"failure": type(error).__name__})
    with open(sys.argv[2], "w", encoding="utf-8") as file:
        file.write(text)
    # The library may have started threads, or registered slow exit handlers.
    os._exit(0)


if __name__ == "__main__":
    main()
