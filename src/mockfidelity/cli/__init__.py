"""The `mockfidelity` command. Each module here is one subcommand, with `add_arguments(parser)` and `run(arguments)`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from mockfidelity.core.gaps import NotCheckedError
from mockfidelity.core.settings import SettingError

_COMMANDS = {
    "api": "Print what a real offers.",
    "check": "Check a report's uses again, against other versions.",
    "compare": "Fail if a change's report lets more through than its main branch's.",
    "explain": "Describe a rule, or say how a line got its verdict.",
    "generate": "Write a typed fake from a real.",
    "learn": "Learn the shapes of replies from VCR cassettes and HAR files.",
    "merge": "Join the reports of CI shards.",
    "verify": "Check that a report passed, and still describes this tree.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 on success, 1 where the command found a fault, and 2 where it could not do its work."""
    for stream in (sys.stdout, sys.stderr):
        # We quote users' source, and a pipe on Windows is not UTF-8.
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="mockfidelity", description="Check test doubles against the real thing.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            import_module(f"{__name__}.{name}").add_arguments(command)
    arguments = parser.parse_args(words)
    try:
        code = int(import_module(f"{__name__}.{arguments.command}").run(arguments))
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would try to flush once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except (SettingError, NotCheckedError) as error:
        print(f"mockfidelity {arguments.command}: {error}", file=sys.stderr)
        return 2
    return code
