"""How a real is named and shown to people."""

from __future__ import annotations

import ast
from functools import cache

from mockfidelity.api.describe import spell
from mockfidelity.api.exports import exports
from mockfidelity.api.reals import (
    ClassObject,
    Data,
    Function,
    Instance,
    Member,
    ModuleObject,
    Partial,
    Proof,
    Real,
    Record,
    Routine,
    Signature,
    Super,
    arms,
)
from mockfidelity.api.scopes import Def, Module, Scope
from mockfidelity.core.findings import Dependency
from mockfidelity.core.places import Evidence, Place
from mockfidelity.inference import names
from mockfidelity.inference.engine import Api
from mockfidelity.inference.signatures import written


def scope_of(api: Api, real: Real) -> Scope | None:
    match real:
        case Instance():
            return real.cls.scope
        case ClassObject():
            return scope_of(api, real.of)
        case Super():
            return scope_of(api, real.receiver)
        case Partial():
            return scope_of(api, real.callee)
        case Function() | Record():
            return real.scope
        case ModuleObject() if isinstance(module := api.sources.module(real.name), Module):
            return module.scope
    return None


def _is_learned(real: Real) -> bool:
    """A learned record's scope is the production function that received it, not its definition."""
    is_in_function = isinstance(real, Record) and real.scope is not None and real.scope.is_function
    return is_in_function and getattr(real, "proof", None) is not Proof.LITERALS


def public_path(api: Api, real: Real) -> str:
    """Return the shortest name under which users import a real, which survives moves between private modules."""
    if isinstance(real, Instance) and real.setting("path"):
        return str(real.setting("path"))
    scope = None if _is_learned(real) else scope_of(api, real)
    if isinstance(real, ModuleObject):
        return real.name
    if scope is None:
        return real.path if isinstance(real, Record | Routine) else "JSON" if isinstance(real, Data) else ""
    parts, top = scope.module.name.split("."), scope.qualname.partition(".")[0]
    homes = [".".join(parts[:i]) for i in range(1, len(parts))] + [parts[0].lstrip("_")] * parts[0].startswith("_")
    for home in homes if not scope.module.is_project else ():
        module = api.sources.module(home)
        if not isinstance(module, Module) or not exports(api.sources, home, top):
            continue
        with api.query():
            found = names.in_module(api, module, top)
        inner = [scope_of(api, arm) for arm in arms(found)] if found else []
        if any(each and each.module is scope.module and each.qualname == top for each in inner):
            return f"{home}.{scope.qualname}"
    return scope.path


def dependency(api: Api, real: Real) -> Dependency | None:
    if isinstance(real, Record) and _is_learned(real):
        return api.sources.dependency(real.path.partition("[")[0].rpartition(".")[0])
    scope = scope_of(api, real)
    name = real.name if isinstance(real, ModuleObject) else scope.module.name if scope else getattr(real, "path", "")
    return api.sources.dependency(name) if name and api.sources.exists(name.partition(".")[0]) else None


@cache
def heading(node: ast.AST, module: Module) -> str:
    """Return a definition on one line."""
    if not isinstance(node, Def):
        line = module.lines[getattr(node, "lineno", 1) - 1].strip()
        return line.partition("  #")[0]
    decorators = "".join(f"@{ast.unparse(each)} " for each in node.decorator_list if not isinstance(each, ast.Call))
    keyword = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    taken = ast.unparse(node.args)
    if len(taken) > 100:
        taken = spell("", Signature(written(Scope(node, module, None)), Real))[1:-1]
    return f"{decorators}{keyword} {node.name}({taken}){returns}"


def definition(api: Api, found: Member | Real | Scope) -> Evidence | None:
    """Return where a member, class, function or module is defined."""
    scope = found.scope if isinstance(found, Member) else found if isinstance(found, Scope) else scope_of(api, found)
    if scope is None:
        return None
    node = found.node if isinstance(found, Member) and found.node else scope.node
    text = heading(node, scope.module) if hasattr(node, "lineno") else f"module {scope.module.name}"
    return Evidence(Place(_file_name(api, scope.module), getattr(node, "lineno", 1)), text)


def _file_name(api: Api, module: Module) -> str:
    name = api.sources.files.name(module.path)
    if name != module.path:
        return name.removeprefix("typeshed_client/")
    depth = module.name.count(".") + 1 + ("/__init__." in module.path)
    return "/".join(module.path.split("/")[-depth:])
