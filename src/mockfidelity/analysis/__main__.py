"""The analysis process. It is given the paths of a question and of its answer, or else it takes early messages."""

import marshal
import os
import sys
from pathlib import Path

from mockfidelity.analysis import job
from mockfidelity.core.cache import Cache
from mockfidelity.core.confinement import end_with_parent

job.prepare_process()
if sys.argv[1] == "early":
    from mockfidelity.analysis.warm_up import serve

    serve(*sys.argv[2:])
else:
    end_with_parent()
    question, imported, folder = marshal.loads(Path(sys.argv[1]).read_bytes())
    request, cache = job.request_in(question), Cache(folder)
    Path(sys.argv[2]).write_bytes(job.answer(question, request, job.analyzed(request, cache, imported), cache))
os._exit(0)
