"""The judge's process: reads a case, and writes its judgement with the inputs on which that rests.

It is given the paths of those two files.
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

bench = Bench(from_plain(Case, json.loads(Path(sys.argv[1]).read_bytes())))
judgement = bench.judge()
inputs = sorted(bench.sources.inputs.read_so_far) if bench.is_repeatable else None
Path(sys.argv[2]).write_bytes(pickle.dumps((inputs, judgement)))
os._exit(0)
