"""Which of a module's names are meant for others, as opposed to those that it only uses."""

from __future__ import annotations

import ast
from functools import cache

from mockfidelity.api.scopes import Definition, Module, Source, dotted, visible
from mockfidelity.api.sources import Sources

_MAX_STARS = 4


@cache
def _all(module: Module) -> frozenset[str] | None:
    """Return what `__all__` lists, unless the module has none or computes it."""
    definitions = [d for d in visible(module.scope.index.definitions("__all__")) if d.node]
    added = [d.node.value for d in definitions if isinstance(d.node, ast.AugAssign)]
    assigned = [d.node for d in definitions if not isinstance(d.node, ast.AugAssign)]
    # griffe passes over what it cannot read, such as `__all__.extend(...)`, and the list would then be too short.
    if len(assigned) != 1 or not all(map(_is_written_out, assigned + added)):
        return None
    if any(dotted(node.value) == "__all__" for node in module.scope.nodes(ast.Attribute, "__all__.")):
        return None
    return frozenset(map(str, getattr(module.scope.declared, "exports", None) or ()))


def _is_written_out(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_written_out(node.left) and _is_written_out(node.right)
    return isinstance(node, ast.List | ast.Tuple | ast.Set) and all(isinstance(e, ast.Constant) for e in node.elts)


def is_left_by_star(module: Module, name: str) -> bool:
    """Tell whether `from module import *` surely does not bring a name."""
    if (listed := _all(module)) is not None:
        return name not in listed
    if visible(module.scope.index.definitions("__all__")):
        return False
    # What a stub imports for its own annotations is not in the real module.
    own = module.scope.index.definitions(name) if module.is_stub else []
    is_borrowed = bool(own) and all(d.source is Source.IMPORT and d.target.asname != d.target.name for d in own)
    return is_borrowed or name.startswith("_")


def exports(sources: Sources, home: str, name: str, strictly: bool = False, depth: int = _MAX_STARS) -> bool:
    """Tell whether a module means to offer a name. A type checker, `strictly`, counts no sibling's plain import."""
    module = sources.module(home)
    if not isinstance(module, Module):
        return False
    index, listed = module.scope.index, _all(module)

    def is_meant(definition: Definition) -> bool:
        if definition.source is not Source.IMPORT or definition.target.asname == definition.target.name:
            return True
        if strictly or listed is not None or module.is_stub or not isinstance(definition.node, ast.ImportFrom):
            return False
        # `_package` is where `package` keeps its implementation.
        return module.imported(definition.node).partition(".")[0].lstrip("_") == home.partition(".")[0].lstrip("_")

    def hands_on(star: ast.ImportFrom) -> bool:
        source = sources.module(module.imported(star))
        if not isinstance(source, Module):
            return False
        return (
            name in offered if (offered := _all(source)) else exports(sources, source.name, name, strictly, depth - 1)
        )

    if name in (listed or ()) or any(map(is_meant, visible(index.definitions(name)))):
        return True
    return listed is None and depth > 0 and any(map(hands_on, reversed(index.stars)))
