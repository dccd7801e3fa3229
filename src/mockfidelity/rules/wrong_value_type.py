"""Production relies on, or a double gives, a value of a type that the real never gives."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import (
    Absent,
    Instance,
    Member,
    MemberKind,
)
from mockfidelity.api.scopes import last_name
from mockfidelity.binding.offer import Offer
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Certainty, Exposure
from mockfidelity.core.sightings import Op
from mockfidelity.rules.rule import Rule, Violation


def _forwards(dynamic: Member) -> bool:
    """Tell whether a `__getattr__` asks another object, which may well be of the stand-in's type."""
    for node in ast.walk(dynamic.node or ast.Pass()):
        match node:
            case (
                ast.Call(func=ast.Name(id="getattr"), args=[asked, *_])
                | ast.Attribute(value=asked, attr="__getattr__" | "__getattribute__")
            ) if last_name(asked) not in ("self", "super", "object"):
                return True
    return dynamic.node is None


def _used(use: Use) -> Iterator[Violation]:
    given = f", not {describe(use.stand_in)}" if use.stand_in else ""

    def violation(text: str, raises: str, certainty: Certainty = Certainty.PROVEN) -> Violation:
        real = describe(use.real)
        return Violation(use.producer or use.real, f"gives {real}{given}, and {real} {text}", raises, certainty)

    if use.dead_test:
        text = f"gives {describe(use.real)}, which is no {use.dead_test}, so the code behind that test never runs"
        yield Violation(use.producer or use.real, text, exposure=Exposure.DEAD_PROBE)
    if use.clash:
        yield violation(use.clash.text, "TypeError", use.clash.certainty)
    if not isinstance(use.stand_in, Instance) or use.op in (Op.WRITE, Op.PROBE, Op.TRUTH):
        return
    member, misfit = use.sighting.site.member, use.misfit
    if isinstance(use.found, Absent):
        yield violation(
            f"has no {member}" if member else f"does not support `{use.op.value}`",
            "AttributeError" if member else "TypeError",
        )
    elif isinstance(use.found, Member) and use.found.kind is MemberKind.DYNAMIC:
        # The real's `__getattr__` could give anything, but hardly the very method that the stand-in's type has.
        if use.op is Op.CALL and use.stand_in.cls.module.name == "builtins" and not _forwards(use.found):
            yield violation(f"has no method {member}", "AttributeError", Certainty.LIKELY)
    elif use.acceptance and use.acceptance.problem:
        yield violation(f"has a {member}() that {use.acceptance.problem}", "TypeError")
    elif misfit and misfit.is_own and misfit.certainty is not Certainty.UNKNOWN:
        yield violation(f"has a {member}() that takes no {describe(misfit.given)}", "TypeError")


def _offered(offer: Offer) -> Iterator[Violation]:
    if offer.result:
        text = f"gives {describe(offer.result.wanted)}, and the double is set to give {describe(offer.result.given)}"
        yield Violation(offer.found, text, hint=f"have the double give {describe(offer.result.wanted)}")


RULE = Rule(
    "wrong-value-type",
    "Production relies on, or a double gives, a type that the real never returns.",
    on_use=_used,
    on_offer=_offered,
)
