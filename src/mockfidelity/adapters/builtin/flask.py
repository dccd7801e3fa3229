"""Flask's request body, and what production keeps in `g`. Its other globals follow from their annotations."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity import adapters as a

_REQUEST = "werkzeug.wrappers.request.Request"
_GLOBALS = "flask.ctx._AppCtxGlobals"


@a.hookimpl
def mockfidelity_adapt(question: a.Question, api: a.Api) -> a.Real | a.Lookup | None:
    match question:
        case a.ResultQuestion(path=path) if path in (f"{_REQUEST}.json", f"{_REQUEST}.get_json"):
            return a.Data()
        case a.MemberQuestion(holder=holder, name=name) if a.is_of(holder, _GLOBALS):
            found = question.default()
            is_kept = isinstance(found, a.Member) and found.kind is a.MemberKind.DYNAMIC
            return _kept(api, found, name) if isinstance(found, a.Member) and is_kept else found
    return None


def _kept(api: a.Api, found: a.Member, name: str) -> a.Member:
    """An extension may keep something in `g` too, so a name that production never sets is left to `__getattr__`."""
    targets = [each for each in a.assignments(api, name) if a.is_of(each.holder.real(), _GLOBALS)]
    if not targets:
        return found
    unread = a.Unknown(f"g.{name} is set in a way that is not followed", code=a.Reason.NOT_FOLLOWED)

    def value() -> a.Real:
        return a.union(target.assigned.real() if target.assigned else unread for target in targets)

    return replace(found, kind=a.MemberKind.ATTRIBUTE, value=value, scope=targets[0].frame.scope, node=targets[0].node)
