"""Look at objects without running any of their code."""

from __future__ import annotations

from collections.abc import Mapping
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

from mockfidelity.observe import private_builtins

__builtins__ = private_builtins()

MISSING: Any = object()

_TYPE = vars(type)
mro = _TYPE["__mro__"].__get__
class_dict = _TYPE["__dict__"].__get__
class_name = _TYPE["__name__"].__get__
weak_offset = _TYPE["__weakrefoffset__"].__get__
_qualified_name = _TYPE["__qualname__"].__get__
_module_name = _TYPE["__module__"].__get__
_VARARGS, _VARKEYWORDS = 0x04, 0x08


def is_a(value: object, base: type) -> bool:
    """Like isinstance, which would ask the value for its `__class__`."""
    return type.__subclasscheck__(base, type(value))


def module_of(cls: type) -> str:
    try:
        name = _module_name(cls)
    except AttributeError:
        return ""
    return name if type(name) is str else ""


def class_path(cls: type) -> str:
    return f"{module_of(cls)}.{_qualified_name(cls)}"


def find_in_class(cls: type, name: str) -> tuple[type | None, Any]:
    """Return the class that defines a name, and the definition."""
    for base in mro(cls):
        if name in class_dict(base):
            return base, class_dict(base)[name]
    return None, MISSING


def own_dict(value: object) -> Mapping[str, Any]:
    if type(value) is ModuleType:
        return value.__dict__
    if is_a(value, type):
        return class_dict(value)  # type: ignore[no-any-return]
    descriptor = find_in_class(type(value), "__dict__")[1]
    if type(descriptor) in (GetSetDescriptorType, MemberDescriptorType):
        try:
            found = descriptor.__get__(value)
        except AttributeError:
            return {}  # A compiled proxy asks the object behind it, which may have none.
        if type(found) is dict:
            return found
    return {}


def mock_fields(mock: object) -> Mapping[str, Any]:
    """Do as `own_dict` does, but faster. A mock's own code reads its `__dict__` all the time, so that is harmless."""
    return object.__getattribute__(mock, "__dict__")  # type: ignore[no-any-return]


def path_of(value: Any) -> str:
    """Return the dotted name of a module, class or function, or else of the value's class."""
    if type(value) is ModuleType or is_a(value, ModuleType):
        name = own_dict(value).get("__name__")
        return name if type(name) is str else ""
    if is_a(value, type):
        return class_path(value)
    if type(value) is FunctionType or type(value) is type(len):
        return f"{value.__module__}.{value.__qualname__}"
    return class_path(type(value))


def parameters(function: FunctionType, bound: bool) -> tuple[str, ...]:
    """Return the names of a function's parameters, with "*" and "**" for those that take the rest."""
    code = function.__code__
    names = code.co_varnames[bound : code.co_argcount + code.co_kwonlyargcount]
    return names + ("*",) * bool(code.co_flags & _VARARGS) + ("**",) * bool(code.co_flags & _VARKEYWORDS)
