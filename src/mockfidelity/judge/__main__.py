"""The judge's process: reads a case from one file, and writes its judgement and inputs to another."""

import gc
import json
import os
import sys
import warnings
from pathlib import Path

# The process is short-lived and nearly everything that it builds stays in use.
gc.disable()
sys.setrecursionlimit(20_000)
warnings.simplefilter("ignore")

from mockfidelity.judge.bench import Bench  # noqa: E402
from mockfidelity.model import Case  # noqa: E402
from mockfidelity.plain import from_plain, to_plain  # noqa: E402

bench = Bench(from_plain(Case, json.loads(Path(sys.argv[1]).read_bytes())))
judgement = bench.judge()
inputs = sorted(bench.sources.inputs.read_so_far) if bench.is_repeatable else None
Path(sys.argv[2]).write_text(json.dumps({"judgement": to_plain(judgement), "inputs": inputs}), encoding="utf-8")
os._exit(0)
