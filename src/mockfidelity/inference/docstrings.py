"""What a docstring plainly says that a function takes and returns."""

from __future__ import annotations

import ast
import re

import griffe

from mockfidelity.api.reals import ClassObject, Frame, Instance, ModuleObject, Real
from mockfidelity.api.scopes import END, Scope
from mockfidelity.inference import names
from mockfidelity.inference.engine import Api

_SECTION = re.compile(r"(:rtype:|:returns?:|Returns:|Returns\n\s*-+).{0,80}?[A-Z][a-z]", re.DOTALL)
_MARKUP = re.compile(r"(?:(?::py)?:class:)?`+[~.]*([\w.]+)`+")
_ONE_CLASS = re.compile(
    r"\(?(?:(?:an?|the)(?: new| open| underlying)? )?(?:instance of )?"
    r"(?P<list>list of |list\[|list\()?(?P<name>[\w.]*\w)"
    r"(?: (?:\w+ )?(?:object|instance)s?)?[\])]?(?:[.:,]?$|[.:] | for | representing |,? or None)",
    re.IGNORECASE,
)
_OPTIONAL_CLASS = re.compile(r"~?(?P<name>[\w.]*\w)(?:,? or None|, optional| \| None)?")


def returned(api: Api, scope: Scope) -> Real | None:
    """Return the library's own class that a docstring names. Words such as "dict" are used too loosely to trust."""
    text = ast.get_docstring(scope.node)
    if not text or not _SECTION.search(text):
        return None
    for claim in _claims(_MARKUP.sub(r"\1", text)):
        found = _ONE_CLASS.match(" ".join(claim.split()))
        if found and (instance := _instance(api, found["name"], scope)):
            return api.builtin("list", instance) if found["list"] else instance
    return None


def taken(api: Api, scope: Scope, name: str) -> Instance | None:
    """Return the class, other than a builtin, that a docstring gives a parameter. A class's speaks for `__init__`."""
    for holder in (scope, scope.parent) if scope.name == "__init__" and scope.parent else (scope,):
        text = _MARKUP.sub(r"\1", ast.get_docstring(holder.node) or "")
        if name not in text:
            continue
        # griffe reads `:type name:` only beside a `:param name:`.
        text += f"\n:param {name}:" * (f":type {name}:" in text and f":param {name}:" not in text)
        style: griffe.DocstringStyle = "sphinx" if ":param " in text else "numpy" if "\n---" in text else "google"
        sections = griffe.parse(griffe.Docstring(f"Summary.\n\n{text}"), style, warnings=False)
        entries = (entry for s in sections if isinstance(s, griffe.DocstringSectionParameters) for entry in s.value)
        claim = next((str(entry.annotation) for entry in entries if entry.name == name and entry.annotation), "")
        if found := _OPTIONAL_CLASS.fullmatch(claim):
            return next(
                (each for each in _named(api, found["name"], scope) if each.cls.module.name != "builtins"), None
            )
    return None


def _claims(text: str) -> list[str]:
    # griffe reads `:rtype:` only beside a `:return:`.
    text += "\n:return:" * (":rtype:" in text and ":return" not in text)
    style: griffe.DocstringStyle = (
        "sphinx" if re.search(":rtype:|:returns?:", text) else "google" if "Returns:" in text else "numpy"
    )
    options = {"returns_multiple_items": False, "returns_named_value": False} if style == "google" else {}
    sections = griffe.parse(griffe.Docstring(text), style, warnings=False, **options)
    entries = [entry for s in sections if isinstance(s, griffe.DocstringSectionReturns) for entry in s.value]
    return [str(part) for part in (entries[0].annotation, entries[0].description) if part] if len(entries) == 1 else []


def _instance(api: Api, name: str, scope: Scope) -> Instance | None:
    top = scope.module.name.partition(".")[0]
    return next((each for each in _named(api, name, scope) if each.cls.path.startswith(f"{top}.")), None)


def _named(api: Api, name: str, scope: Scope) -> list[Instance]:
    top = ModuleObject(scope.module.name.partition(".")[0])
    with api.aside():
        if "." in name:
            found = [api.resolve(name)]
        else:
            found = [names.resolve(api, name, END, Frame(scope)), api.attribute(top, name)]
    return [Instance(real.of.cls) for real in found if isinstance(real, ClassObject) and isinstance(real.of, Instance)]
