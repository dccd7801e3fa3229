"""How production gets what it needs from a value of another type than it expects."""

from __future__ import annotations

import ast

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import Instance, Real, Record, is_of
from mockfidelity.binding.use import Use
from mockfidelity.core.sightings import Op
from mockfidelity.inference.engine import Api
from mockfidelity.rules.hints.mend import Mend, member_of

_STR, _BYTES = "builtins.str", "builtins.bytes"
_NUMBERS = ("builtins.int", "builtins.float")
_TO_DICT = ("to_dict", "model_dump", "_asdict")
# For an operation that the real lacks: a special method that it may have, and how production then does the same.
_OTHER_WAYS = {
    Op.ENTER: (("__aenter__", "write `async with`"), ("close", "wrap it in contextlib.closing(...)")),
    Op.ASYNC_ENTER: (("__enter__", "write a plain `with`"), ("aclose", "wrap it in contextlib.aclosing(...)")),
    Op.ITERATE: (("__aiter__", "write `async for`"),),
    Op.ASYNC_ITERATE: (("__iter__", "write a plain `for`"),),
    Op.NEXT: (("__iter__", "wrap it in iter(...)"), ("__anext__", "write `await anext(...)`")),
    Op.LENGTH: (("__iter__", "make a list of it first, with list(...)"),),
}


def conversion(api: Api, have: Real, want: Real) -> str:
    """Spell the usual way from one type to another, if there is one."""
    if not isinstance(have, Instance):
        return "json.dumps(...)" if isinstance(have, Record) and is_of(want, _STR) else ""
    if is_of(want, "builtins.bool"):
        return ""
    if is_of(have, _STR, _BYTES):
        if is_of(want, _STR, _BYTES):
            return ".decode()" if is_of(have, _BYTES) else ".encode()"
        if isinstance(want, Instance) and is_of(want, *_NUMBERS):
            return f"{want.cls.name}(...)"
        return "json.loads(...)" if is_of(want, "builtins.dict") else ""
    if is_of(want, _STR, _BYTES) and member_of(api, have, "read"):
        return ".read()"
    if is_of(want, _STR):
        is_scalar = is_of(have, *_NUMBERS) or member_of(api, have, "__fspath__")
        return "json.dumps(...)" if is_of(have, "builtins.dict") else "str(...)" if is_scalar else ""
    if is_of(want, "builtins.dict"):
        method = next((name for name in _TO_DICT if member_of(api, have, name)), "")
        return f".{method}()" if method else "dict(...)" if member_of(api, have, "keys") else ""
    is_listable = member_of(api, have, "__iter__") and not member_of(api, have, "keys")
    return "list(...)" if is_of(want, "builtins.list") and is_listable else ""


def for_value(api: Api, use: Use) -> Mend:
    """Production treats the real's value as the plain one that the double gave."""
    double = f"have the double give {describe(use.real)}"
    if use.operand.dead_test:
        return Mend(f"drop the test for {use.operand.dead_test}, and treat the value as {describe(use.real)}", double)
    if (
        use.key is not None
        and not is_of(use.real, _STR, _BYTES, "typing.Mapping")
        and member_of(api, use.real, use.key)
    ):
        return Mend(f"read attributes, as in .{use.key}, in place of keys", double, (use.key,))
    if isinstance(use.real, Record) and (name := use.sighting.site.member) in use.real.fields():
        return Mend(f"read it as the key [{name!r}]", double, (name,))
    if use.stand_in and (way := conversion(api, use.real, use.stand_in)):
        return Mend(f"convert the value with {way} first", double)
    other_way = _other_way(api, use)
    return Mend(other_way or f"treat the value as {describe(use.real)}", double)


def _other_way(api: Api, use: Use) -> str:
    return next((text for name, text in _OTHER_WAYS.get(use.op, ()) if member_of(api, use.real, name)), "")


def for_protocol(api: Api, use: Use, parent: ast.AST) -> Mend | None:
    if use.op is Op.TRUTH:
        return Mend("compare it with `is None` or `is not None`")
    if use.key is not None and member_of(api, use.real, use.key):
        return Mend(f"read attributes, as in .{use.key}, in place of keys", "", (use.key,))
    if use.op in (Op.SUBSCRIPT, Op.CONTAINS):
        wanted = api.builtin("list" if use.key is None and isinstance(parent, ast.Subscript) else "dict")
        if way := conversion(api, use.real, wanted):
            return Mend(f"convert the value with {way} first")
    return Mend(text) if (text := _other_way(api, use)) else None
