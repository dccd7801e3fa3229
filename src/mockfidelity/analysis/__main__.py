"""The analysis process. It answers the question on its standard input, or else it reads ahead while the tests run."""

import gc
import marshal
import os
import pickle
import sys

from mockfidelity.core.gaps import gap_from


def _answer_one() -> None:
    """Write the answer, or else the gap that kept us from one."""
    with open(os.dup(1), "wb") as output:
        # An adapter may print.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        try:
            question = marshal.dumps(marshal.load(sys.stdin.buffer))
            from mockfidelity.analysis import job
            from mockfidelity.api.confined import end_with_parent

            end_with_parent()
            job.prepare_process()
            answer = job.answer_or_gap(question)
        except Exception as error:
            answer = pickle.dumps(gap_from(error, "the analysis could not start"))
        output.write(answer)


# Nearly everything that an analysis imports stays in use until the process ends.
gc.disable()
if sys.argv[1:]:
    from mockfidelity.analysis.warm_up import serve

    serve(*sys.argv[1:])
else:
    _answer_one()
os._exit(0)
