"""Import one library, and try to disprove what its source suggested.

This runs in the confined process, under the Python that has the library, and so imports nothing of ours.
`binding.library_questions` has the questions. Each answer is the disproof, or "" if the library agrees with its source.
"""

from __future__ import annotations

import dis
import importlib
import inspect
import sys
import types
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

_SAMPLES = {
    "str": "",
    "bytes": b"",
    "int": 0,
    "float": 0.5,
    "bool": True,
    "list": [],
    "dict": {},
    "tuple": (),
    "set": set(),
}


def find(path: str) -> Any:
    module, _, qualname = path.partition(":")
    found = importlib.import_module(module)
    for name in filter(None, qualname.split(".")):
        found = getattr(found, name)
    return found


def family(cls: type, exact: bool) -> Iterator[type]:
    """Yield a class, and the subclasses that its own library has."""
    yield cls
    if not exact and cls.__module__ != "builtins":
        subclasses: list[type] = type.__subclasses__(cls)
        for subclass in subclasses:
            if subclass.__module__.partition(".")[0] == cls.__module__.partition(".")[0]:
                yield from family(subclass, exact)


def _stores(cls: type, name: str) -> bool:
    for member in vars(cls).values():
        code = getattr(member, "__code__", None) if isinstance(member, types.FunctionType) else None
        if code and name in code.co_names:
            steps = list(dis.get_instructions(code))
            for before, step in pairwise(steps):
                if step.opname == "STORE_ATTR" and step.argval == name and "self" in str(before.argval):
                    return True
    return False


def lacks(owner: str, name: str, exact: bool, has_read_getattr: bool) -> str:
    holder = find(owner)
    if not isinstance(holder, type):
        if hasattr(holder, name):
            return f"the imported library does have {name}"
        return (
            f"the imported library has a module {name}"
            if f"{getattr(holder, '__name__', '')}.{name}" in sys.modules
            else ""
        )
    is_special = name.startswith("__")
    for cls in (ancestor for member in family(holder, exact) for ancestor in member.__mro__):
        if vars(cls).get(name) is not None or _stores(cls, name) or (name in vars(cls) and not is_special):
            return f"the imported {cls.__name__} does have {name}"
        if "__getattr__" in vars(cls) and not is_special and not has_read_getattr:
            return f"the imported {cls.__name__} defines __getattr__"
    return f"the imported {holder.__name__} does have {name}" if not is_special and hasattr(holder, name) else ""


def is_read_only(owner: str, name: str) -> str:
    found = inspect.getattr_static(find(owner), name, None)
    if isinstance(found, property):
        return f"the imported property {name} has a setter" if found.fset else ""
    return "" if hasattr(type(found), "__set__") else f"{name} is no property of the imported class"


def has_no_dict(owner: str) -> str:
    cls = find(owner)
    takes_any = cls.__dictoffset__ or inspect.isfunction(cls.__setattr__)
    return f"instances of the imported {cls.__name__} take new attributes" if takes_any else ""


def _callable(owner: str, name: str) -> Any:
    return getattr(find(owner), name) if name else find(owner)


def has_kind(owner: str, name: str, kind: str) -> str:
    found = inspect.getattr_static(find(owner), name, None)
    found = getattr(found, "__func__", found)
    is_async = inspect.iscoroutinefunction(found)
    if kind == "sync":
        return f"the imported {name} is a coroutine function" if is_async else ""
    if kind == "value":
        return f"the imported {name} is a method" if inspect.isfunction(found) or inspect.isbuiltin(found) else ""
    return f"the imported {name} is a property" if isinstance(found, property) else ""


def _mentions(value: object, word: str, depth: int = 4) -> bool:
    """Tell whether a wrapper knows a keyword, as one that renames or deprecates it does."""
    if isinstance(value, str):
        return value == word
    if isinstance(value, types.FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or () if cell != types.CellType()]
        value = [*(cell for cell in cells if not callable(cell)), *value.__code__.co_consts]
    is_container = isinstance(value, dict | list | tuple | set | frozenset)
    return depth > 0 and is_container and any(_mentions(item, word, depth - 1) for item in value)  # type: ignore[attr-defined]


def _signature(function: Any) -> inspect.Signature:
    """From Python 3.14 on, a signature would evaluate annotations, whose names may exist only for type checkers."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.STRING)
    return inspect.signature(function)


def refuses(
    owner: str, name: str, keywords: list[str], positional: int, is_bound: bool, has_more: bool, is_listed: bool
) -> str:
    function = _callable(owner, name)
    wrapper = getattr(function, "__func__", function)
    while hasattr(wrapper, "__wrapped__"):
        if has_more and len(keywords) == 1 and _mentions(wrapper, keywords[0]):
            return f"a decorator on the imported function knows {keywords[0]!r}"
        wrapper = wrapper.__wrapped__
    try:
        signature = _signature(function)
    except (TypeError, ValueError):
        return ""
    if is_listed:
        signature = signature.replace(
            parameters=[p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        )
    takes_self = (
        is_bound
        and not inspect.ismethod(function)
        and not isinstance(function, type)
        and not inspect.isbuiltin(function)
    )
    try:
        (signature.bind_partial if has_more else signature.bind)(
            *[None] * (positional + takes_self), **dict.fromkeys(keywords)
        )
    except TypeError:
        return ""
    # A compiled or generated function may show only (*args, **kwargs), which says nothing.
    is_blank = all(
        p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) or p.name == "self" for p in signature.parameters.values()
    )
    return "" if is_blank and not inspect.isfunction(wrapper) else "the imported function accepts these arguments"


def rejects(owner: str, given: str, wanted: list[str]) -> str:
    """Ask typeguard, which knows of registered and structural subtypes."""
    kind = find(given)
    for path in wanted:
        try:
            cls = find(path)
        except (ImportError, AttributeError):
            continue
        if _is_instance(kind, cls):
            return f"the imported {cls.__name__} takes in {kind.__name__}"
    return ""


def is_compiled(owner: str, name: str, parameter: str) -> str:
    function = _callable(owner, name)
    is_c = inspect.isbuiltin(function) or inspect.ismethoddescriptor(function)
    return "" if is_c else f"only the real's annotation refuses the type given for {parameter!r}"


def _is_instance(kind: type, cls: type) -> bool:
    if kind.__module__ != "builtins" or kind.__name__ not in _SAMPLES:
        return cls in kind.__mro__ or (not getattr(cls, "_is_protocol", False) and issubclass(kind, cls))
    import typeguard

    try:
        typeguard.check_type(_SAMPLES[kind.__name__], cls)
    except typeguard.TypeCheckError:
        return False
    return True


def _sample(kind: str, items: list[Any]) -> Any:
    sample: Any = _SAMPLES[kind]
    return type(sample)(_sample(*item) for item in items) if items else sample


def never_returns(owner: str, name: str, value: list[Any]) -> str:
    """Ask typeguard about a plain value, given as its type's name and its items."""
    import typing

    import typeguard

    def fits(sample: object) -> bool:
        try:
            typeguard.check_type(sample, hint, collection_check_strategy=typeguard.CollectionCheckStrategy.ALL_ITEMS)
        except typeguard.TypeCheckError:
            return False
        return True

    function = _callable(owner, name)
    try:
        hint = typing.get_type_hints(function)["return"]
    except (NameError, KeyError, TypeError):
        return ""
    # An annotation that takes anything says nothing.
    return f"the imported {name} may return such a value" if fits(_sample(*value)) and not fits(object()) else ""


def answer(question: str, arguments: dict[str, Any]) -> tuple[str, str]:
    """Return the value of a `Reason`, and the disproof."""
    return "annotation-only" if question == "is_compiled" else "library-differs", globals()[question](**arguments)
