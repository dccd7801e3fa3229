"""Whether a plain value that a double returns is of a wholly other kind than its real's result."""

from __future__ import annotations

from mockfidelity.api.reals import Absent, Instance, Real, Record, Unknown, arms, is_of, solid
from mockfidelity.core.sightings import Op
from mockfidelity.inference import protocols
from mockfidelity.inference.engine import Api

_KINDS = {
    "text": ("builtins.str", "builtins.bytes", "builtins.bytearray"),
    "number": ("builtins.int", "builtins.float", "builtins.complex"),
    "mapping": ("typing.Mapping",),
    "collection": ("typing.Collection", "typing.Iterator"),
}
_MAX_DEPTH = 3


def _kind(real: Real) -> str:
    return (
        "mapping" if isinstance(real, Record) else next((k for k, paths in _KINDS.items() if is_of(real, *paths)), "")
    )


def _has(api: Api, real: Instance, name: str) -> bool:
    return not isinstance(api.member(real, name), Absent)


def _may_pass_for(api: Api, given: Instance, wanted: Real, depth: int) -> bool:
    kind = _kind(given)
    if not kind or not isinstance(wanted, Instance | Record):
        return True
    if isinstance(wanted, Instance) and not _kind(wanted):
        # A word or a number is a token for an object, and an empty container says only that there is nothing.
        is_token = kind in ("text", "number") or (kind == "collection" and not any(map(solid, given.args)))
        return is_token or _has(api, wanted, "__getitem__" if kind == "mapping" else "__iter__")
    if kind != _kind(wanted):
        # Libraries write `dict` or `dict[str, Any]` for any JSON, which may well be a list.
        return (
            kind == "collection"
            and is_of(wanted, "builtins.dict")
            and not any(map(solid, getattr(wanted, "args", ())[1:]))
        )
    if kind != "collection" or not given.args or not depth or is_of(wanted, "builtins.tuple"):
        return True
    return not is_other_kind(api, given.args[0], protocols.outcome(api, wanted, Op.ITERATE), depth - 1)


def is_other_kind(api: Api, given: Real, wanted: Real, depth: int = _MAX_DEPTH) -> bool:
    """None is how a test says that it does not care, and a real that gives only None has no kind to compare."""
    options = solid(wanted)
    if not options or any(isinstance(arm, Unknown) for arm in arms(wanted)):
        return False
    values = [arm for arm in solid(given) if isinstance(arm, Instance)]
    return bool(values) and not any(_may_pass_for(api, value, option, depth) for value in values for option in options)
