"""The analysis process. It is given the paths of a question and of its answer, or else it takes early messages."""

import gc
import marshal
import os
import sys
import warnings
from pathlib import Path


def _answer_one(asked: str, answered: str) -> None:
    from mockfidelity.analysis import job
    from mockfidelity.analysis.analyzer import Analyzer
    from mockfidelity.core.cache import Cache
    from mockfidelity.core.confinement import end_with_parent

    end_with_parent()
    question, imported, folder = marshal.loads(Path(asked).read_bytes())
    request, cache = job.request_in(question), Cache(folder)
    done = job.analyzed(Analyzer(request, cache), request, imported)
    Path(answered).write_bytes(job.answer(question, request, done, cache))


# Nearly everything that an analysis builds or imports stays in use until the process ends.
gc.disable()
sys.setrecursionlimit(20_000)
warnings.simplefilter("ignore")
if sys.argv[1] == "early":
    from mockfidelity.analysis.warm_up import serve

    serve(*sys.argv[2:])
else:
    _answer_one(*sys.argv[1:])
os._exit(0)
