"""Hold each proven binding against the classes that really came: `python -m proven_bindings REPORT CLASSES`.

`reals_as_doubles` wrote both files. Only objects that production made or got for itself count. A test may hand it
anything, such as a str where the annotation says int, and that shows no fault in what we say of production.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import stored_run

from mockfidelity.analysis.analyzer import Analyzer
from mockfidelity.api.describe import describe
from mockfidelity.api.reals import Instance, Routine, solid, widened
from mockfidelity.binding.confidence import is_left_open
from mockfidelity.binding.operand import Operand
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.plain import from_plain
from mockfidelity.core.sightings import Site
from mockfidelity.inference.fit import fits


def excludes(api, reals, ancestry):
    """Tell whether no real can be of the class that has this `ancestry`, as dotted names."""
    # The stubs also have a `builtins.function`, which is a stand-in for type checkers alone.
    came = api.instance("types.FunctionType" if ancestry[0] == "builtins.function" else ancestry[0], exact=True)
    if not isinstance(came, Instance) or any(None in cls.bases for cls in came.cls.mro):
        return False
    for real in map(widened, reals):
        # An interface, such as `IO` or `Callable`, says what the object can do and not which class it has.
        if isinstance(real, Routine) or (
            isinstance(real, Instance) and (real.cls.is_interface or real.cls.is_abstract)
        ):
            return False
        wanted = Instance(real.cls) if isinstance(real, Instance) else real
        if fits(api, came, wanted) is not False or (isinstance(real, Instance) and real.cls.path in ancestry):
            return False
    return True


def main(report_file, classes_file):
    _, request = stored_run.read(report_file)
    analyzer = Analyzer(request)
    came = {from_plain(Site, site): classes for site, classes in json.loads(Path(classes_file).read_bytes())}
    counts, faults = Counter(), []
    for sighting in {each.sighting.site: each.sighting for each in request.observed.observations}.values():
        site = sighting.site
        operand = analyzer.operand(sighting) if site in came and site.member else None
        if not isinstance(operand, Operand) or not operand.member or not (reals := solid(operand.inferred)):
            continue
        if not any(Use(operand, real).confidence.certainty is Certainty.PROVEN for real in reals):
            continue
        counts["proven bindings"] += 1
        if not any(excludes(analyzer.api, reals, ancestry) for ancestry in came[site]):
            continue
        # The judge looks past annotations before it reports an error, so the binding includes what it finds there.
        reals += solid(analyzer.api.project.thorough.infer(operand.expression, operand.frame))
        excluded = [ancestry[0] for ancestry in came[site] if excludes(analyzer.api, reals, ancestry)]
        if excluded and is_left_open(operand.inferred):
            counts["of which leave room for another class that came"] += 1
        elif excluded:
            bound = " | ".join(dict.fromkeys(map(describe, reals)))
            faults.append(f"{site.file}:{site.line} .{site.member} is bound to {bound}, and met {excluded[0]}")
    print(json.dumps([counts, faults]))


if __name__ == "__main__":
    main(*sys.argv[1:])
