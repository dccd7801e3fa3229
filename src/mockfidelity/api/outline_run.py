"""Write a stub for a module that has no source to read. This runs in the confined process, and imports nothing of ours.

It says only what the imported module shows: names, kinds, and the signatures that Python can find.
"""

from __future__ import annotations

import importlib
import inspect
import keyword
from collections.abc import Iterator
from typing import Any

_OF_EVERY_CLASS = frozenset({*vars(object), "__dict__", "__module__", "__weakref__", "__annotations__"})
_TEXT, _MESSAGE = 9, 11


def answer(name: str) -> str:
    module = importlib.import_module(name)
    lines = ["from typing import Any as _Any"]
    for member, value in vars(module).items():
        if _is_name(member) and not member.startswith("__"):
            lines += _class(member, value, module) if isinstance(value, type) else [_member(member, value, False)]
    return "\n".join(lines) + "\n"


def _is_name(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)


def _class(name: str, cls: type, module: Any) -> Iterator[str]:
    if any(base.__module__ == "builtins" for base in cls.__mro__[1:-1]):
        # Exceptions and subclasses of builtins are known by their bases, which a flat stub would lose.
        yield f"{name}: _Any"
        return
    yield f"class {name}:"
    members = {key: value for base in reversed(cls.__mro__[:-1]) for key, value in vars(base).items()}
    fields = getattr(members.get("DESCRIPTOR"), "fields", None)
    if fields is not None:
        yield from _message(fields, module)
        members = {key: value for key, value in members.items() if key not in {each.name for each in fields}}
    else:
        yield "    def __init__(self, *args, **kwargs) -> None: ..."
        # An instance with a dict or a lookup of its own may have anything.
        if cls.__dictoffset__ or "__getattribute__" in members or "__getattr__" in members:
            yield "    def __getattr__(self, name: str) -> _Any: ..."
    for key, value in members.items():
        if _is_name(key) and key not in _OF_EVERY_CLASS and key != "__getattr__":
            yield f"    {_member(key, value, True)}"


def _message(fields: Any, module: Any) -> Iterator[str]:
    """A protobuf message has the fields of its descriptor, which its class does not show."""
    named = [each for each in fields if _is_name(each.name)]
    taken = ["self", *(f"{each.name}=..." for each in named)]
    if len(named) < len(fields):
        taken.append("**more")
    yield f"    def __init__({', '.join(taken)}) -> None: ..."
    for each in named:
        is_repeated = each.is_repeated if hasattr(each, "is_repeated") else each.label == each.LABEL_REPEATED
        is_own = (
            each.type == _MESSAGE
            and getattr(getattr(module, each.message_type.name, None), "DESCRIPTOR", None) is each.message_type
        )
        kind = each.message_type.name if is_own else "str" if each.type == _TEXT else "_Any"
        yield f"    {each.name}: {'_Any' if is_repeated else kind}"


def _member(name: str, value: Any, is_method: bool) -> str:
    if not (inspect.isroutine(value) or inspect.isroutine(getattr(value, "__func__", None))):
        return f"{name}: _Any"
    parameters = "*args, **kwargs"
    is_plain = (
        not is_method
        or inspect.isfunction(value)
        or type(value).__name__ in ("method_descriptor", "cython_function_or_method")
    )
    try:
        signature = inspect.signature(value)
    except (TypeError, ValueError):
        is_plain = False
    if is_plain:
        blank = (
            each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else None)
            for each in signature.parameters.values()
        )
        parameters = str(inspect.Signature([*blank]))[1:-1]
    return f"{'async ' if inspect.iscoroutinefunction(value) else ''}def {name}({parameters}) -> _Any: ..."
