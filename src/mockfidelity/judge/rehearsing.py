"""The judge's side of a rehearsal: hear the sightings so far, until the whole case arrives."""

from __future__ import annotations

import json
import os
import signal
import time
from collections.abc import Callable, Iterator
from itertools import chain
from threading import Thread

from mockfidelity.judge.bench import Bench
from mockfidelity.judge.process import ANSWERED, ASKED, SET
from mockfidelity.model import Case, Observed
from mockfidelity.plain import from_plain

_PAUSE_SECONDS = 0.005
# Each pass surveys the whole run so far, and a busy core slows its neighbour. So passes get rarer as the run grows.
_SIGHTINGS_PER_PAUSE = 40


def serve(script: int, lifeline: int, answer: Callable[[bytes, Bench | None], bytes]) -> None:
    """`script` is a growing file of lines: settings, what tests showed, and last the case to answer on stdout."""
    with open(os.dup(1), "wb") as reply:
        # An adapter may print.
        os.dup2(2, 1)
        os.setsid()
        Thread(target=_end_with, args=[lifeline], daemon=True).start()
        reply.write(answer(*_rehearse(script)) + ANSWERED)


def _end_with(lifeline: int) -> None:
    """We are nobody's child, so we stop ourselves, and any second look, once pytest lets go."""
    os.read(lifeline, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def _rehearse(script: int) -> tuple[bytes, Bench | None]:
    """Return the question once it is asked, and the bench that has heard what came before it."""
    setting = bench = None
    steps: Iterator[object] = iter(())
    observed, is_behind = Observed(), False
    offset, rest = 0, b""
    while True:
        # The writer shares this file's position.
        added = os.pread(script, os.fstat(script).st_size - offset, offset)
        offset += len(added)
        *lines, rest = (rest + added).split(b"\n")
        if lines and lines[-1].startswith(ASKED):
            return lines[-1].removeprefix(ASKED), bench
        for line in lines:
            if line.startswith(SET):
                setting, bench, steps = from_plain(Case, json.loads(line.removeprefix(SET))), None, iter(())
            else:
                news = from_plain(Observed, json.loads(line))
                observed = Observed(observed.observations + news.observations, observed.reals + news.reals)
            is_behind = True
        if next(steps, None) is not None:
            continue
        if setting and (bench is None or bench.is_spoiled):
            bench = Bench(setting)
        if bench and is_behind:
            pauses = (_pause() for _ in range(len(observed.observations) // _SIGHTINGS_PER_PAUSE))
            steps, is_behind = chain(bench.rehearse(observed), pauses), False
        else:
            _pause()


def _pause() -> bool:
    time.sleep(_PAUSE_SECONDS)
    return True
