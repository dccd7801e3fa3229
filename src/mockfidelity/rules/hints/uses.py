"""Put together the hint for a use: the change to production, and then the change to the double."""

from __future__ import annotations

from mockfidelity.api.reals import Absent, Instance, Member, is_own
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import Hint
from mockfidelity.core.sightings import DoubleKind
from mockfidelity.inference import naming
from mockfidelity.inference.questions import Remedy, RemedyQuestion
from mockfidelity.rules import wording
from mockfidelity.rules.hints.mend import Mend
from mockfidelity.rules.rule import Violation


def hint(use: Use, violation: Violation, rule: str, mend: Mend | None, on_double: str = "") -> Hint | None:
    """`mend` is the rule's own advice, and `on_double` what it says of the double unless the mend does.

    An adapter knows its library better than any principle does, so its remedy goes first.
    """
    api, name = use.api, use.member
    if use.call and use.call.misfit:
        name = use.call.misfit.where
    elif use.call and use.call.answer.problem:
        name = (violation.culprit and violation.culprit.name) or ""
    path = wording.subject(api, violation.subject).title
    remedy: Remedy | None = api.ask(RemedyQuestion(rule, path, use.real, name))
    if remedy:
        mend = Mend(remedy.production, remedy.double, remedy.names)
    if mend is None:
        return None
    double = mend.double or on_double or _by_default(violation, mend)
    holder = getattr(violation.subject, "holder", None)
    if use.sighting.kind is DoubleKind.FAKE and isinstance(holder, Instance) and not is_own(holder):
        double += f" (`mockfidelity generate {naming.public_path(api, holder)}` writes a faithful fake)"
    return Hint("; ".join(filter(None, (mend.production, double))), mend.names)


def _by_default(violation: Violation, mend: Mend) -> str:
    if not isinstance(violation.subject, Absent | Member) or violation.subject.name.startswith("__"):
        return "have the double work as the real does"
    name = violation.subject.name
    return f"change the double's {name} to match" if mend.names else "then change the double to match"


def on_arguments(use: Use) -> str:
    """Say how the double follows a change to a call's arguments."""
    if use.sighting.kind is DoubleKind.MOCK:
        return "change what the test expects of the call to match"
    return "have the double take what the real takes"
