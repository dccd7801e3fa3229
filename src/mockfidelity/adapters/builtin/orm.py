"""What the adapters of Django's and SQLAlchemy's models share."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from mockfidelity import adapters as a


def dynamic(reason: str) -> a.Unknown:
    return a.Unknown(reason, code=a.Reason.DYNAMIC)


def derived(holder: a.Real, name: str, value: Callable[[], a.Real] | None = None) -> a.Member:
    """Return a member that the library adds to a class. With no `value`, nothing is known of what it holds."""
    instance = holder.of if isinstance(holder, a.ClassObject) else holder
    scope = instance.cls.scope if isinstance(instance, a.Instance) else None
    return a.Member(holder, name, a.MemberKind.ATTRIBUTE, value or a.known(dynamic(f"{name} is generated")), scope)


def configured(real: a.Real, **settings: object) -> a.Real:
    return a.each(real, lambda arm: arm.with_settings(**settings) if isinstance(arm, a.Instance) else arm)


def declaration(lineage: Iterable[a.ClassView], name: str) -> a.Declaration | None:
    """Return the assignment or annotation that Python finds first for a name, unless a method comes before it."""
    owner = next((each for each in lineage if each.defines(name)), None)
    return owner.attribute(name) if owner else None


def missing(api: a.Api, absent: a.Absent) -> a.Lookup:
    """A model is an ordinary object too, so production may give it an attribute of its own."""
    is_set = any(each.is_text and each.parent.name == "setattr" for each in a.mentions(api, absent.name))
    if is_set or any(each.holder.name != "self" for each in a.assignments(api, absent.name)):
        # The usual search then weighs that assignment.
        return absent
    return a.Absent(absent.holder, absent.name, certain=True)


def keywords(
    arguments: a.Arguments,
    check: Callable[[str], bool | a.Unknown],
    offered: Iterable[str],
    leading: tuple[a.Parameter, ...] = (),
) -> a.Signature | a.Unknown:
    """Return a signature that takes the keywords which pass `check`, and names the `offered` ones for hints."""
    own = {parameter.name for parameter in leading if not parameter.passing.is_variadic}
    answers = {each.name: check(each.name) for each in arguments.given if each.name and each.name not in own}
    doubts = [answer for answer in answers.values() if isinstance(answer, a.Unknown)]
    if doubts and False not in answers.values():
        return doubts[0]
    names = (name for name in dict.fromkeys([*offered, *answers]) if answers.get(name, True) and name not in own)
    return a.Signature((*leading, *(a.Parameter(name, a.Passing.KEYWORD) for name in names)), a.known(a.ANY))
