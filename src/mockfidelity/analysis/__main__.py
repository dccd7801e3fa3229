"""The analysis process: reads a request, and writes its result with the inputs on which that rests.

It is given the paths of those two files.
"""

import gc
import json
import os
import pickle
import sys
import threading
import warnings
from pathlib import Path

from mockfidelity.core.confinement import end_with_parent

ANALYSIS_SECONDS = 1800


def _give_up() -> None:
    print(f"it took over {ANALYSIS_SECONDS} seconds", file=sys.stderr, flush=True)
    os._exit(1)


end_with_parent()
timer = threading.Timer(ANALYSIS_SECONDS, _give_up)
timer.daemon = True
timer.start()
# The process is short-lived and nearly everything that it builds stays in use.
gc.disable()
sys.setrecursionlimit(20_000)
warnings.simplefilter("ignore")

from mockfidelity.analysis.analyzer import Analyzer  # noqa: E402
from mockfidelity.core.plain import from_plain  # noqa: E402
from mockfidelity.core.request import AnalysisRequest  # noqa: E402

analyzer = Analyzer(from_plain(AnalysisRequest, json.loads(Path(sys.argv[1]).read_bytes())))
analysed = analyzer.analyze()
inputs = sorted(analyzer.sources.inputs.read_so_far) if analyzer.is_repeatable else None
Path(sys.argv[2]).write_bytes(pickle.dumps((inputs, analysed)))
os._exit(0)
