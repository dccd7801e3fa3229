"""What a docstring plainly says that a function returns."""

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
    r"\(?(?:(?:an?|the)(?: new| open| underlying)? )?(?P<list>list of |list\[|list\()?(?P<name>[\w.]*\w)"
    r"(?: (?:\w+ )?(?:object|instance)s?)?[\])]?(?:[.:,]?$|[.:] | for | representing |,? or None)",
    re.IGNORECASE,
)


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
    with api.aside():
        if "." in name:
            candidates = [api.resolve(name)]
        else:
            candidates = [names.resolve(api, name, END, Frame(scope)), api.attribute(ModuleObject(top), name)]
    for real in candidates:
        if isinstance(real, ClassObject) and isinstance(real.of, Instance) and real.of.cls.path.startswith(f"{top}."):
            return Instance(real.of.cls)
    return None
