"""Find, in a run's report, the members of a real that production uses."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from mockfidelity.analysis.wording import nearest
from mockfidelity.api.reals import Instance, Member
from mockfidelity.core.settings import SettingError
from mockfidelity.features.generate.target import NamedReal
from mockfidelity.inference import naming
from mockfidelity.inference.engine import Api
from mockfidelity.report import json


def used(api: Api, target: NamedReal, reports: Iterable[Path]) -> set[str]:
    """Return the members that production uses on a class or its bases, less those that a double invented."""
    real, uses = target.real, [use for path in reports for use in json.read(path).uses if use.real]
    bases = real.cls.mro[1:-1] if isinstance(real, Instance) else []
    own = naming.public_path(api, real)
    paths = {target.name, own, *(naming.public_path(api, Instance(base)) for base in bases)}
    found = [use for use in uses if use.real in paths]
    if not found:
        close = nearest(own, sorted({use.real for use in uses}))
        raise SettingError(
            f"--used: the report has no use of {target.name}" + "".join(f". The nearest is {n}" for n in close[:1])
        )
    return {
        "__init__",
        *(use.member for use in found if use.member and isinstance(api.member(real, use.member), Member)),
    }
