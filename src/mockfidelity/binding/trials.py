"""What source only lets us suspect, and the installed library is made to try. `trial_runs` does the trying."""

from __future__ import annotations

import ast
from pathlib import Path

from mockfidelity.adapters import ask_library
from mockfidelity.api.classes import Class
from mockfidelity.api.reals import Instance, Member, ModuleObject, Real
from mockfidelity.api.scopes import Module, Scope
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.library_questions import address

_SCRIPT = str(Path(__file__).with_name("trial_runs.py"))
# As in `import package.name` and `import_module("package.name")`.
_IMPORTED_OR_TEXT = r"""(import +|from +|['"])WORD\b"""
# Their adapters know when these refuse a write.
_MODELLED = ("builtins.", "pydantic.", "dataclasses.", "attr.", "attrs.", "typing.", "sqlalchemy.", "django.", "enum.")


def freezer(api: Binder, real: Real, name: str, exists: bool) -> str:
    """Name the class whose `__setattr__` refuses a write, once the object has been made."""
    if not isinstance(real, Instance) or name.startswith("_"):
        return ""
    cls = real.cls
    owner = next((each for each in cls.mro if each.own("__setattr__") and not each.path.startswith(_MODELLED)), None)
    setter = owner and owner.method("__setattr__")
    if cls.module.is_project:
        return owner.name if owner and setter and _always_refuses(api, owner, setter) else ""
    is_decorated = any(not path.startswith(_MODELLED) for each in cls.mro for path, _ in each.decorations)
    if not is_decorated and not (setter and setter.nodes(ast.Raise, "raise")):
        return ""
    package = cls.module.name.partition(".")[0]
    refuses = ask_library(api, package, _SCRIPT, "refuses_write", address(cls.scope), name, "yes" if exists else "")
    return cls.name if refuses is True else ""


def _always_refuses(api: Binder, owner: Class, setter: Scope) -> bool:
    """Tell whether a `__setattr__` only raises, or does so under a flag that `__init__` sets for good."""
    if setter.only_raises and len(setter.statements) == 1:
        return True
    match setter.statements[:1]:
        case [
            ast.If(
                test=ast.Attribute(value=ast.Name(), attr=flag)
                | ast.Call(func=ast.Name(id="getattr"), args=[_, ast.Constant(value=str() as flag), _]),
                body=[ast.Raise()],
            )
        ]:
            stores = [*owner.stores(flag), *api.project.search.stores(flag)]
            is_set = [
                each.scope.name == "__init__" and each.block is None and getattr(each.node, "value", None) is True
                for each in stores
            ]
            return is_set == [True]
    return False


def is_unimported(api: Binder, member: Member) -> bool:
    """Tell whether `package.name` is a submodule that neither the package nor any import of production's loads."""
    holder, name, search = member.holder, member.name, api.project.search
    if not isinstance(holder, ModuleObject) or member.scope is not None or api.sources.is_project(holder.name):
        return False
    package = api.sources.module(holder.name)
    if not isinstance(package, Module) or not api.sources.exists(f"{holder.name}.{name}"):
        return False
    path = f"{holder.name}.{name}"
    if search.files(path, _IMPORTED_OR_TEXT):
        return False
    if any(f"{each}.".startswith(f"{path}.") for each in _imports_of(package)):
        return False
    imported = search.imported_modules
    if any(f"{each}.".startswith(f"{path}.") for each in imported):
        return False
    libraries = sorted(each for each in imported if not api.sources.is_project(each.partition(".")[0]))
    top = holder.name.partition(".")[0]
    return ask_library(api, top, _SCRIPT, "lacks_submodule", holder.name, name, *libraries) is True


def _imports_of(module: Module) -> list[str]:
    return [module.imported(node) for node in ast.walk(module.tree) if isinstance(node, ast.ImportFrom)]
