"""The judge's process: reads a case, and writes its judgement with the inputs on which that rests.

It is given the paths of those two files, or the two descriptors of a rehearsal.
"""

import gc
import json
import os
import pickle
import sys
import warnings
from pathlib import Path

# The process is short-lived and nearly everything that it builds stays in use.
gc.disable()
sys.setrecursionlimit(20_000)
warnings.simplefilter("ignore")

from mockfidelity.judge.bench import Bench  # noqa: E402
from mockfidelity.model import Case  # noqa: E402
from mockfidelity.plain import from_plain  # noqa: E402


def _answer(question: bytes, rehearsed: Bench | None = None) -> bytes:
    case = from_plain(Case, json.loads(question))
    bench = rehearsed if rehearsed and rehearsed.takes_over(case) else Bench(case)
    judgement = bench.judge()
    return pickle.dumps((sorted(bench.sources.inputs.read_so_far) if bench.is_repeatable else None, judgement))


if sys.argv[1].isdigit():
    from mockfidelity.judge import rehearsing

    rehearsing.serve(int(sys.argv[1]), int(sys.argv[2]), _answer)
else:
    Path(sys.argv[2]).write_bytes(_answer(Path(sys.argv[1]).read_bytes()))
os._exit(0)
