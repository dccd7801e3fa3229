"""The judge's side of a rehearsal: parse what the sightings so far lead to, until the whole case arrives.

Only parsed source is kept, under its own text, so a verdict never depends on how far the rehearsal got.
"""

from __future__ import annotations

import json
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from threading import Thread

from mockfidelity.judge.bench import Bench
from mockfidelity.judge.process import ANSWERED, ASKED
from mockfidelity.model import Case, Observation
from mockfidelity.plain import from_plain

_PAUSE_SECONDS = 0.005


def serve(script: int, lifeline: int, answer: Callable[[bytes], bytes]) -> None:
    """`script` is a growing file of lines: a case, then lists of sightings, and last the case to answer on stdout."""
    with open(os.dup(1), "wb") as reply:
        # An adapter may print.
        os.dup2(2, 1)
        os.setsid()
        Thread(target=_end_with, args=[lifeline], daemon=True).start()
        reply.write(answer(_rehearse(script)) + ANSWERED)


def _end_with(lifeline: int) -> None:
    """We are nobody's child, so we stop ourselves, and any second look, once pytest lets go."""
    os.read(lifeline, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def _rehearse(script: int) -> bytes:
    bench: Bench | None = None
    hearings: deque[Iterator[object]] = deque()
    offset, rest = 0, b""
    while True:
        # The writer shares this file's position.
        added = os.pread(script, os.fstat(script).st_size - offset, offset)
        offset += len(added)
        *lines, rest = (rest + added).split(b"\n")
        if lines and lines[-1].startswith(ASKED):
            return lines[-1].removeprefix(ASKED)
        for line in lines:
            if bench is None:
                bench = Bench(from_plain(Case, json.loads(line)))
            else:
                hearings.append(bench.rehearse([from_plain(Observation, each) for each in json.loads(line)]))
        if not hearings:
            time.sleep(_PAUSE_SECONDS)
        elif next(hearings[0], None) is None:
            hearings.popleft()
