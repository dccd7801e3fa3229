"""Whether production protects a use from a real that refuses it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from mockfidelity.api.reals import ClassObject, Frame, ModuleObject, solid
from mockfidelity.api.scopes import Scope, Source, dotted, last_name
from mockfidelity.binding.narrowing import class_tests
from mockfidelity.binding.syntax import always_exits, ancestry, conditions, earlier
from mockfidelity.inference import names

if TYPE_CHECKING:
    from mockfidelity.binding.binder import Binder

_PROBES = re.compile(
    r"hasattr|getattr|isinstance|issubclass|callable|type|dir|vars|signature|is(coroutine|awaitable|async|future|function|method)\w*"
)
_ENVIRONMENT = re.compile(
    r"__version__|version_info|VERSION|[vV]ersion\w*\(|\b(sys\.|)platform\b[.)\s]|os\.name|sys\.implementation"
    r"|[vV]ersion\w*\S*\s*[<>]|\bPY\d|\b_?(IS|ON)_[A-Z\d]|\b_?(WINDOWS|WIN|WIN32|POSIX|LINUX|MACOS|DARWIN|PYPY)\b"
    r"|(?i:\b_?(is|on)_?(windows|win32|posix|linux|macos|mac|darwin|pypy)\b)"
    # A stored record says which version of its format it has.
    r"|'(v|ver|rev|revision|schema|format)'[\])]\s*[<>]"
)
_ALSO_CAUGHT = {"ImportError": ("ModuleNotFoundError",), "KeyError": ("LookupError",)}
_IMPORT_THAT_WORKS = "a test for an optional import"
_MAX_HOPS = 3


def guard(api: Binder, node: ast.AST, operand: ast.expr | None, scope: Scope, raises: str) -> str:
    """Name what guards a use, if anything does."""
    if found := _local_guard(api, node, operand, scope, raises):
        return found
    callers = api.callers(scope) if scope.is_function else None
    guards = [_local_guard(api, call, _first_argument(call), caller, raises) for call, caller, _ in callers or ()]
    return f"{guards[0]} in its callers" if guards and all(guards) else ""


def _first_argument(call: ast.Call) -> ast.expr | None:
    return next(iter(call.args), None)


def _local_guard(api: Binder, node: ast.AST, operand: ast.expr | None, scope: Scope, raises: str) -> str:
    if _is_handled(node, scope, {raises, *_ALSO_CAUGHT.get(raises, ())}):
        return f"a handler for {raises}"
    related = set(_origins(operand, scope, _MAX_HOPS)) if operand else set()
    # A test of the member itself, such as `callable(self.hook)`, guards calling it.
    related |= {ast.unparse(node)} if isinstance(node, ast.Attribute) else set()
    followed = {test for test, _, _ in class_tests(operand, scope)} if operand else set()
    for test, outcome in conditions(node, scope):
        found = "" if test in followed else _probe_in(api, test, scope, related, _MAX_HOPS)
        # The flag of an import that works here is true here, so what it lets through really runs.
        if found and not (found == _IMPORT_THAT_WORKS and outcome and dotted(test)):
            return found
    for child, parent in ancestry(node, scope):
        is_case = isinstance(child, ast.match_case) and child.pattern not in followed
        if is_case and (dotted(parent.subject) in related or _ENVIRONMENT.search(ast.unparse(parent.subject) + " ")):
            return "a match statement"
    # A function that is defined under a test runs only where that test passed.
    return _local_guard(api, scope.node, operand, scope.parent, "") if scope.parent else ""


def _catches(node: ast.AST | None, exceptions: set[str]) -> bool:
    return node is not None and any(last_name(part) in exceptions - {""} for part in ast.walk(node))


def _is_handled(node: ast.AST, scope: Scope, exceptions: set[str]) -> bool:
    for child, parent in ancestry(node, scope):
        if isinstance(parent, ast.Try | ast.TryStar) and child not in parent.finalbody:
            # A handler holds the fallback for another version, which this one may never run.
            handlers = [child] if isinstance(child, ast.ExceptHandler) else parent.handlers
            also = {"AttributeError", "ImportError", "TypeError"} if child not in parent.body else set()
            if any(_catches(handler.type, exceptions | also) for handler in handlers):
                return True
        if isinstance(parent, ast.With) and child in parent.body:
            contexts = [item.context_expr for item in parent.items]
            if any(last_name(context) == "suppress" and _catches(context, exceptions) for context in contexts):
                return True
        for before in earlier(child, parent):
            is_attempt = isinstance(before, ast.Try) and always_exits(before.orelse or before.body)
            if is_attempt and any(_catches(handler.type, exceptions) for handler in before.handlers):
                return True
    return False


def _origins(node: ast.AST, scope: Scope, hops: int) -> Iterator[str]:
    """Yield the variables and attribute chains that a value is, or was got from."""
    while isinstance(node, ast.Attribute | ast.Call | ast.Subscript | ast.Await):
        yield ast.unparse(node)
        node = node.func if isinstance(node, ast.Call) else node.value
    if isinstance(node, ast.Name) and node.id != scope.receiver_name:
        yield node.id
        for definition in scope.index.definitions(node.id) if hops else ():
            if isinstance(definition.node, ast.expr):
                yield from _origins(definition.node, scope, hops - 1)


def _probe_in(api: Binder, test: ast.AST, scope: Scope, related: set[str], hops: int) -> str:
    if _ENVIRONMENT.search(ast.unparse(test) + " "):
        return "a version or platform test"
    for node in ast.walk(test):
        if isinstance(node, ast.Call) and node.args and _PROBES.fullmatch(last_name(node)):
            subject = node.args[0]
            # The class of one attribute says nothing about its owner, but a member's presence can tell a version.
            origins = set(_origins(subject, scope, 1))
            is_alias = isinstance(subject, ast.Name) and any(
                dotted(d.node) in related for d in scope.index.definitions(subject.id)
            )
            is_subject = ast.unparse(subject) in related or is_alias
            is_related = hops < _MAX_HOPS or is_subject or (last_name(node) != "isinstance" and origins & related)
            if is_related or (last_name(node) == "hasattr" and _is_global(api, subject, scope)):
                return f"{last_name(node)}()"
        elif isinstance(node, ast.Attribute) and node.attr == "__class__" and ast.unparse(node.value) in related:
            return "a test of its class"
        elif isinstance(node, ast.Name | ast.Attribute) and hops and ast.unparse(node) not in related:
            for source, home in _sources_of(api, node, scope):
                if found := _attempt(api, source, home) or _probe_in(api, source, home, related, hops - 1):
                    return found
    return ""


def _attempt(api: Binder, node: ast.AST, scope: Scope) -> str:
    """Name the trial, if a flag is set by whether an import or an attribute works."""
    for _, parent in ancestry(node, scope):
        if isinstance(parent, ast.Try) and any(
            _catches(h.type, {"ImportError", "ModuleNotFoundError", "AttributeError"}) for h in parent.handlers
        ):
            imports = [
                d
                for each in scope.index.names.values()
                for d in each
                if d.source is Source.IMPORT and d.node in parent.body
            ]
            works = imports and all(solid(names.value(api, definition, Frame(scope))) for definition in imports)
            return _IMPORT_THAT_WORKS if works else "a feature test"
    return ""


def _is_global(api: Binder, node: ast.expr, scope: Scope) -> bool:
    return any(isinstance(arm, ModuleObject | ClassObject) for arm in solid(api.infer(node, Frame(scope))))


def _sources_of(api: Binder, node: ast.Name | ast.Attribute, scope: Scope) -> Iterator[tuple[ast.AST, Scope]]:
    """Yield what decides a flag: the values assigned to it, the tests around those, or a predicate's results."""
    name, home = last_name(node), scope
    if isinstance(node, ast.Name):
        while home.parent and not home.index.definitions(name):
            home = home.parent
        definitions = home.index.definitions(name)
    else:
        while home.parent and not home.is_class:
            home = home.parent
        is_own = home.is_class and dotted(node.value) in ("self", "cls")
        definitions = (
            [d for cls in api.class_at(home).mro for d in (*cls.own(name), *cls.stores(name))] if is_own else []
        )
    for definition in definitions:
        if definition.source is Source.IMPORT and isinstance(definition.node, ast.ImportFrom):
            module = api.sources.module(definition.scope.module.imported(definition.node))
            if getattr(module, "is_project", False):
                definitions = [*definitions, *module.scope.index.definitions(definition.target.name)]  # type: ignore[union-attr]
    for definition in definitions:
        if definition.source is Source.DEF and definition.scope.module.is_project:
            inner = definition.scope.child(definition.node)
            yield from (
                (each.value, inner) for each in inner.index.returns if each.value and len(inner.statements) <= 3
            )
        elif definition.source is Source.VALUE and _is_flag(definition.node):
            yield definition.node, definition.scope
            yield from ((test, definition.scope) for test, _ in conditions(definition.node, definition.scope))


def _is_flag(node: ast.expr) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, bool)
    is_probe = isinstance(node, ast.Call) and _PROBES.fullmatch(last_name(node))
    return bool(
        is_probe or isinstance(node, ast.Compare | ast.BoolOp | ast.UnaryOp) or _ENVIRONMENT.search(ast.unparse(node))
    )


def lacks_fallback(probe: ast.AST, scope: Scope) -> bool:
    """Tell whether nothing at all happens when a `hasattr` or `getattr` probe finds nothing."""
    test = probe
    while isinstance(parent := scope.parents.get(test), ast.BoolOp) and isinstance(parent.op, ast.And):
        test = parent
    if not isinstance(parent, ast.If) or parent.test is not test:
        return False
    is_last_resort = isinstance(outer := scope.parents.get(parent), ast.If) and parent in outer.orelse
    return not parent.orelse and not always_exits(parent.body) and not is_last_resort


def keyword_guard(api: Binder, keyword: str | None, argument: ast.AST, scope: Scope) -> str:
    """Name what guards the line that puts an argument into the `*args` or `**kwargs` of a call."""
    spread = scope.parents.get(argument)
    is_spread = isinstance(argument, ast.Starred) or (isinstance(spread, ast.keyword) and spread.arg is None)
    name = dotted(argument.value if isinstance(argument, ast.Starred) else argument)
    mentions = [node for node in scope.nodes(ast.Name, name) if node.id == name] if is_spread and name else []
    for mention in mentions:
        statement = next(child for child, _ in ancestry(mention, scope) if isinstance(child, ast.stmt))
        if keyword is None or keyword in ast.unparse(statement):
            for test, _ in conditions(statement, scope):
                if found := _probe_in(api, test, scope, set(), _MAX_HOPS - 1):
                    return found
    return ""
