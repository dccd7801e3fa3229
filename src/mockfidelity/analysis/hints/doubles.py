"""The hints for faults that lie in a double or an assertion alone."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity.analysis.hints import members
from mockfidelity.analysis.hints.mend import either, renaming
from mockfidelity.api.reals import ANY, Absent, ClassObject, is_of, solid
from mockfidelity.core.findings import PROJECT, STDLIB, Finding, Hint
from mockfidelity.core.likeness import alike
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import Remedy, RemedyQuestion
from mockfidelity.rules import vacuous_assertion
from mockfidelity.rules.rule import Violation


def for_feature(api: Api, violation: Violation, path: str) -> Hint | None:
    about = violation.subject
    if not isinstance(about, Absent):
        return Hint(violation.hint) if violation.hint else None
    remedy: Remedy | None = api.ask(RemedyQuestion(violation.rule, path, about.holder, about.name))
    mend = remedy or renaming(about.name, members.public_names(api, about.holder))
    names = mend.names if mend else ()
    if violation.rule != vacuous_assertion.RULE.name:
        meant = f", or rename it if it stands for {either(names)}" if names else ""
        return Hint(f"take {about.name} off the double{meant}", names)
    if names:
        return Hint(f"assert on {either(names)}, if that is what production must not call", names)
    listing = f"`mockfidelity api {path.rpartition('.')[0]}`"
    return Hint(f"assert on the member that production would really call ({listing} lists them)")


def with_real_exception(api: Api, finding: Finding) -> Finding:
    """Name the library's own class for the failure, where an adapter knows it or one has a like name."""
    handler = finding.bound.place if finding.bound else None
    remedy: Remedy | None = api.ask(RemedyQuestion(finding.rule, finding.real, ANY, finding.member))
    if remedy:
        double = remedy.double or "have the double raise that"
        return replace(finding, hint=Hint(f"{remedy.production} at {handler}; {double}", remedy.names))
    if finding.dependency is None or finding.dependency.name in (PROJECT, STDLIB):
        return finding
    package = finding.real.partition(".")[0]
    for home in filter(api.sources.exists, (package, f"{package}.exceptions", f"{package}.errors")):
        names = members.public_names(api, api.module(home))
        likeness, close = alike(finding.member, names)
        meant = [finding.member] * (finding.member in names) + close * likeness.is_sure
        for name in meant:
            classes = solid(api.resolve(f"{home}.{name}"))
            if any(isinstance(each, ClassObject) and is_of(each.of, "builtins.Exception") for each in classes):
                text = f"catch {home}.{name} at {handler}; have the double raise that"
                return replace(finding, hint=Hint(text, (name,)))
    return finding
