"""Rewrite production so that its operands pass through identity functions.

Each whole expression becomes `watched if <point is open> else original`, where `point` is its `Watchpoint`, and
`x.name` in the watched copy becomes `point.got(point.see(x, i).name, i)`. Every operation still runs in production's
own frame, at its own position. A watchpoint appears in the tree as a marked string, which `importing` later replaces.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable
from marshal import dumps
from typing import Any, TypeVar

from mockfidelity.core.sightings import Op
from mockfidelity.observe import private_builtins

__builtins__ = private_builtins()

WATCHPOINT_MARK = "\0mockfidelity watchpoint "
# A watchpoint is open while this attribute is None. Pickled or marshalled code has plain bytes in its place, which
# have the attribute too, so that code runs unwatched in a process that has never heard of us.
SHUT = "isascii"
# Given in place of an argument's own site, for `*args` and `**kwargs`.
SPREAD = -2

# Span, operation, member, literal key, the receiver's name, last watched argument, the watchpoint of its loop or
# `with`, and its function's first line.
Row = tuple[int, int, int, int, str, str, str | None, str, int, int | None, int]
Node = TypeVar("Node", bound=ast.AST)

_CARRIERS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.Await, ast.NamedExpr)
_ITERATING = ("list", "tuple", "set", "frozenset", "sorted", "enumerate", "iter", "sum", "any", "all")
_BUILTIN_OPS = {"len": Op.LENGTH, "next": Op.NEXT, "bool": Op.TRUTH} | dict.fromkeys(_ITERATING, Op.ITERATE)
_NEVER_DOUBLED = frozenset(
    {*_BUILTIN_OPS, "super", "isinstance", "issubclass", "type", "range", "hasattr", "getattr", "setattr", "callable"}
    | {"id", "repr", "str", "dict", "zip", "min", "max", "abs", "locals", "globals", "vars"}
)
_UNEVALUATED = frozenset({"annotation", "returns", "type_params", "pattern"})
_LOAD = ast.Load()
_METHOD_CALL_ARGUMENTS = 30
# Python 3.11 gives the position of a comparison in a condition to whatever it compiles next.
_COMPARISONS_LEAK = sys.version_info < (3, 12)


def _at(node: Node, model: Any) -> Node:
    placed: Any = node
    placed.lineno, placed.col_offset = model.lineno, model.col_offset
    placed.end_lineno, placed.end_col_offset = model.end_lineno, model.end_col_offset
    return node


def _text(node: ast.expr) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _is_literal(node: ast.expr) -> bool:
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return all(map(_is_literal, node.elts))
    return isinstance(node, ast.Constant | ast.JoinedStr)


def _reads_through_a_cast(expression: ast.expr) -> bool:
    """`ctypes.cast(text(), c_char_p).value` reads freed memory, and works only if nothing is allocated in between."""
    for node in ast.walk(expression):
        match node:
            case ast.Attribute(value=ast.Call(func=ast.Name(id="cast") | ast.Attribute(attr="cast")), attr="value"):
                return True
    return False


def _shadowed_in(scope: ast.AST) -> frozenset[str]:
    """Return the builtins' names that a module or a function binds. Its lambdas and comprehensions count with it."""
    names: set[str] = set()
    waiting = [*ast.iter_child_nodes(scope)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name):
            if type(node.ctx) is ast.Store:
                names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif not isinstance(node, ast.Constant):
            waiting += ast.iter_child_nodes(node)
    return _NEVER_DOUBLED.intersection(names)


def is_hook(call: ast.Call) -> bool:
    """Tell whether a call in a rewritten tree is to a watchpoint."""
    return isinstance(call.func, ast.Attribute) and (_text(call.func.value) or "").startswith(WATCHPOINT_MARK)


def rewrite(tree: ast.Module, may_branch: bool, for_pytest: bool = False) -> tuple[list[bytes], set[str]]:
    """Rewrite a module in place. Return each watchpoint's rows, packed, and the attributes and globals it assigns.

    Without `may_branch` only the watched copies are kept, which is slower but adds no jump to the bytecode.
    That is also so inside assertions if the tree is `for_pytest`, which rewrites them in its turn.
    """
    rewriter = _Rewriter(tree, may_branch, for_pytest)
    tree.body = rewriter.block(tree.body)
    return [dumps(rows) for rows in rewriter.watchpoints], rewriter.assigned


class _Rewriter:
    def __init__(self, tree: ast.Module, may_branch: bool, for_pytest: bool) -> None:
        self._may_branch, self._for_pytest = may_branch, for_pytest
        self.watchpoints: list[list[Row]] = []
        self.assigned: set[str] = set()
        self._watchpoint, self._function = -1, 0
        self._fed: dict[str, int] = {}
        # The builtins' names that mean something else at this point of the module.
        self._shadowed = _shadowed_in(tree)
        imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        self._has_pointers = any(
            "ctypes" in (getattr(node, "module", None), *(alias.name for alias in node.names)) for node in imports
        )
        self._imported = {(alias.asname or alias.name).partition(".")[0] for node in imports for alias in node.names}

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        rewritten = []
        for statement in statements:
            rewritten.append(statement)
            if isinstance(statement, ast.Import | ast.ImportFrom):
                rewritten.extend(self._after_import(statement))
            else:
                self._statement(statement)
        return rewritten

    def _statement(self, node: ast.AST) -> None:
        match node:
            case ast.For() | ast.AsyncFor():
                op = Op.ITERATE if isinstance(node, ast.For) else Op.ASYNC_ITERATE
                node.iter = self._feeding(node.iter, op, node.target)
                node.body, node.orelse = self.block(node.body), self.block(node.orelse)
            case ast.With() | ast.AsyncWith():
                op = Op.ENTER if isinstance(node, ast.With) else Op.ASYNC_ENTER
                for item in node.items:
                    item.context_expr = self._feeding(item.context_expr, op, item.optional_vars)
                node.body = self.block(node.body)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                outer = self._fed, self._function, self._shadowed
                self._fed, self._function = dict(self._fed), node.lineno
                self._shadowed |= _shadowed_in(node)
                self._fields(node)
                self._fed, self._function, self._shadowed = outer
            case ast.Assign(targets=[ast.Tuple() | ast.List()]):
                node.value = self._root(node.value, Op.ITERATE)
                self._fields(node, skip="value")
            case ast.Global():
                self.assigned.update(node.names)
            case ast.AnnAssign(value=None) | ast.Delete():
                pass
            case ast.Assert() if self._for_pytest:
                may_branch, self._may_branch = self._may_branch, False
                self._fields(node)
                self._may_branch = may_branch
            case _ if type(node).__name__ != "TypeAlias":
                self._fields(node)

    def _fields(self, node: ast.AST, skip: str = "") -> None:
        for name in node._fields:
            value = getattr(node, name, None)
            if not value or name in _UNEVALUATED or name == skip:
                continue
            if isinstance(value, list):
                is_block = isinstance(value[0], ast.stmt)
                setattr(node, name, self.block(value) if is_block else [self._part(item, name) for item in value])
            else:
                setattr(node, name, self._part(value, name))

    def _part(self, node: Any, field: str) -> Any:
        if isinstance(node, ast.expr):
            if type(getattr(node, "ctx", None)) is ast.Store:
                return self._target(node)
            return self._root(node, Op.TRUTH if field in ("test", "guard") else None)
        if isinstance(node, ast.AST):
            self._fields(node)
        return node

    def _target(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Attribute):
            self.assigned.add(node.attr)
        match node:
            case ast.Attribute(value=ast.Name(id="self")):
                # Python builds a class's `__static_attributes__` from this very form.
                pass
            case ast.Attribute():
                node.value = self._root(node.value, Op.WRITE, node)
            case ast.Subscript():
                node.value = self._root(node.value, Op.STORE)
                if isinstance(node.slice, _CARRIERS):
                    node.slice = self._root(node.slice)
            case ast.Tuple() | ast.List():
                node.elts = [self._target(element) for element in node.elts]
        return node

    def _after_import(self, node: ast.Import | ast.ImportFrom) -> list[ast.stmt]:
        module = node.module if isinstance(node, ast.ImportFrom) else ""
        if module is None or module == "__future__" or vars(node).get("level") or node.names[0].name == "*":
            return []
        outer = self._open()
        for alias in node.names:
            self._site(alias, Op.IMPORT, alias.name if module else "", key=module or alias.name)
        check = self._close(outer, self._hook("imported", node), _at(ast.Constant(None), node))
        return [_at(ast.Expr(check), node)]

    def _open(self) -> int:
        outer, self._watchpoint = self._watchpoint, len(self.watchpoints)
        self.watchpoints.append([])
        return outer

    def _close(self, outer: int, watched: ast.expr, original: ast.expr) -> ast.expr:
        if self.watchpoints[self._watchpoint] and self._may_branch:
            shut, none = self._member(SHUT, original), _at(ast.Constant(None), original)
            is_open = ast.UnaryOp(ast.Not(), shut) if _COMPARISONS_LEAK else ast.Compare(shut, [ast.Is()], [none])
            watched = _at(ast.IfExp(_at(is_open, original), watched, original), original)
        elif not self.watchpoints[self._watchpoint] and self._watchpoint == len(self.watchpoints) - 1:
            self.watchpoints.pop()
        self._watchpoint = outer
        return watched

    def _root(self, node: ast.expr, op: Op | None = None, attribute: ast.Attribute | None = None) -> ast.expr:
        """Put a whole expression behind a watchpoint of its own."""
        if isinstance(node, ast.Constant) or (op is None and isinstance(node, ast.Name)):
            return node
        if self._has_pointers and _reads_through_a_cast(node):
            return node
        if isinstance(node, ast.Starred):
            return _at(ast.Starred(self._root(node.value), _LOAD), node)
        if op is Op.ITERATE and isinstance(node, ast.Tuple | ast.List):
            # Python never builds the display in `a, b = b, a`, which decides the order in which the old values die.
            return _at(type(node)(list(map(self._root, node.elts)), _LOAD), node)
        if op is Op.TRUTH and _COMPARISONS_LEAK and (logic := self._logic(node, self._root)):
            return logic
        outer = self._open()
        if attribute is not None and op is not None:
            watched = self._receiver(node, self._site(attribute, op, attribute.attr, operand=node))
        else:
            watched = self._operand(node, op)
        return self._close(outer, watched, node)

    def _feeding(self, node: ast.expr, op: Op, target: ast.expr | None) -> ast.expr:
        watchpoint = len(self.watchpoints)
        watched = self._root(node, op)
        if target is not None and isinstance(node, _CARRIERS):
            # An operand's own site is numbered before those inside it.
            self._fed.update({name.id: watchpoint for name in ast.walk(target) if isinstance(name, ast.Name)})
        return watched

    def _site(
        self, at: Any, op: Op, member: str = "", key: str | None = None, operand: Any = None, last: int = -1
    ) -> int:
        name = operand.id if isinstance(operand, ast.Name) else ""
        rows, span = self.watchpoints[self._watchpoint], (at.lineno, at.col_offset, at.end_lineno, at.end_col_offset)
        rows.append((*span, op._value_, member, key, name, last, self._fed.get(name), self._function))
        return len(rows) - 1

    def _member(self, name: str, at: Any) -> ast.expr:
        # On one line, since Python gives a method call the line on which the attribute ends.
        watchpoint = ast.Constant(f"{WATCHPOINT_MARK}{self._watchpoint}", lineno=at.lineno, col_offset=0)
        return ast.Attribute(watchpoint, name, _LOAD, lineno=at.lineno, col_offset=0, end_lineno=at.lineno)

    def _hook(self, name: str, at: Any, value: ast.expr | None = None, *numbers: int) -> ast.expr:
        arguments = [] if value is None else [value, *(_at(ast.Constant(number), at) for number in numbers)]
        return _at(ast.Call(self._member(name, at), arguments, []), at)

    def _receiver(self, node: ast.expr, index: int) -> ast.expr:
        watched: ast.expr = self._watch(node)
        return watched if _is_literal(node) else self._hook("see", node, watched, index)

    def _logic(self, node: ast.expr, watch: Callable[[ast.expr, Op], ast.expr]) -> ast.expr | None:
        """Watch each part of a compound condition, all of which are tested for truth."""
        match node:
            case ast.BoolOp():
                return _at(ast.BoolOp(node.op, [watch(value, Op.TRUTH) for value in node.values]), node)
            case ast.UnaryOp(op=ast.Not()):
                return _at(ast.UnaryOp(node.op, watch(node.operand, Op.TRUTH)), node)
            case ast.IfExp():
                test, body, orelse = (watch(part, Op.TRUTH) for part in (node.test, node.body, node.orelse))
                return _at(ast.IfExp(test, body, orelse), node)
        return None

    def _operand(self, node: ast.expr, op: Op | None, key: str | None = None) -> ast.expr:
        if op is Op.TRUTH and (logic := self._logic(node, self._operand)):
            return logic
        if op is None or not isinstance(node, _CARRIERS):
            watched: ast.expr = self._watch(node)
            return watched
        return self._receiver(node, self._site(node, op, key=key, operand=node))

    def _watch(self, node: Any) -> Any:
        """Return a watched copy of an expression. The original stays as it is, for the watchpoint's other branch."""
        watcher = _WATCHERS.get(type(node))
        return watcher(self, node) if watcher else self._copy(node)

    def _copy(self, node: Any, **changed: Any) -> Any:
        if not isinstance(node, ast.AST) or not node._fields:
            return node
        for name in node._fields:
            if name not in changed:
                value = getattr(node, name, None)
                changed[name] = list(map(self._watch, value)) if isinstance(value, list) else self._watch(value)
        copy = type(node)(**changed)
        return _at(copy, node) if node._attributes else copy

    def _leaf(self, node: ast.expr) -> ast.expr:
        return node

    def _attribute(self, node: ast.Attribute) -> ast.expr:
        if node.ctx.__class__ is not ast.Load:
            return node
        index = self._site(node, Op.READ, node.attr, operand=node.value)
        read = _at(ast.Attribute(self._receiver(node.value, index), node.attr, _LOAD), node)
        return self._hook("got", node, read, index)

    def _subscript(self, node: ast.Subscript) -> ast.expr:
        if node.ctx.__class__ is not ast.Load:
            return node
        index = self._site(node.value, Op.SUBSCRIPT, key=_text(node.slice), operand=node.value)
        return self._hook("got", node, self._copy(node, value=self._receiver(node.value, index)), index)

    def _await(self, node: ast.Await) -> ast.expr:
        index = self._site(node.value, Op.AWAIT, operand=node.value)
        return self._hook("got", node, self._copy(node, value=self._receiver(node.value, index)), index)

    def _call(self, node: ast.Call) -> ast.expr:
        func = node.func
        if isinstance(func, ast.Name) and func.id in _NEVER_DOUBLED and func.id not in self._shadowed:
            builtin: ast.expr = self._builtin_call(node, func.id)
            return builtin
        given = [*node.args, *(keyword.value for keyword in node.keywords)]
        last = max((i for i, value in enumerate(given) if not isinstance(value, ast.Constant)), default=-1)
        if isinstance(func, ast.Attribute):
            key = _text(node.args[0]) if node.args and func.attr in ("get", "pop") else None
            index = self._site(func, Op.CALL, func.attr, key, func.value, last)
            callee = _at(ast.Attribute(self._receiver(func.value, index), func.attr, _LOAD), func)
        else:
            index = self._site(func, Op.CALL, operand=func, last=last)
            callee = self._watch(func)
        positional = [self._argument(value, index, i) for i, value in enumerate(node.args)]
        keywords = [
            _at(ast.keyword(keyword.arg, self._argument(keyword.value, index, i, keyword.arg is None)), keyword)
            for i, keyword in enumerate(node.keywords, len(node.args))
        ]
        call = _at(ast.Call(self._hook("callee", func, callee, index), positional, keywords), node)
        if isinstance(func, ast.Attribute) and func.end_lineno != node.lineno and self._is_method_call(node, func):
            # Tracebacks blame a chained call on its method's line, which Python no longer knows to be a method's.
            call.lineno = func.end_lineno or node.lineno
            call.col_offset = max((func.end_col_offset or 0) - len(func.attr), 0)
        return self._hook("got", node, call, index)

    def _is_method_call(self, node: ast.Call, func: ast.Attribute) -> bool:
        return (
            not (isinstance(func.value, ast.Name) and func.value.id in self._imported)
            and not any(isinstance(value, ast.Starred) for value in node.args)
            and all(keyword.arg for keyword in node.keywords)
            and len(node.args) + len(node.keywords) + bool(node.keywords) < _METHOD_CALL_ARGUMENTS
        )

    def _argument(self, node: ast.expr, index: int, position: int, spread: bool = False) -> ast.expr:
        if isinstance(node, ast.Constant):
            return node
        if isinstance(node, ast.Starred):
            return _at(ast.Starred(self._argument(node.value, index, position, True), _LOAD), node)
        own = SPREAD if spread else self._site(node, Op.PASS, operand=node) if isinstance(node, _CARRIERS) else -1
        return self._hook("argument", node, self._watch(node), index, position, own)

    def _builtin_call(self, node: ast.Call, name: str) -> Any:
        if not node.args or not isinstance(node.args[0], _CARRIERS):
            return self._copy(node)
        first, *rest = node.args
        member = _text(rest[0]) if rest and name in ("getattr", "hasattr") else None
        # Given a sentinel, `iter` calls its operand.
        if name in _BUILTIN_OPS and not (name == "iter" and rest):
            index = self._site(first, _BUILTIN_OPS[name], operand=first)
        elif member:
            index = self._site(first, Op.PROBE if name == "hasattr" or rest[1:] else Op.READ, member, operand=first)
        else:
            return self._copy(node)
        call = self._copy(node, args=[self._receiver(first, index), *map(self._watch, rest)])
        return self._hook("got", node, call, index)

    def _boolean(self, node: ast.BoolOp) -> Any:
        *tested, last = node.values
        return self._copy(node, values=[*(self._operand(value, Op.TRUTH) for value in tested), self._watch(last)])

    def _unary(self, node: ast.UnaryOp) -> Any:
        return self._copy(node, operand=self._operand(node.operand, Op.TRUTH if type(node.op) is ast.Not else None))

    def _conditional(self, node: ast.IfExp) -> Any:
        return self._copy(node, test=self._operand(node.test, Op.TRUTH))

    def _beside(self, node: ast.expr, other: ast.expr) -> ast.expr:
        """Watch one side of an operator if the other is a literal, which shows what type production expects."""
        return self._operand(node, Op.OPERATE if _is_literal(other) else None)

    def _binary(self, node: ast.BinOp) -> Any:
        return self._copy(node, left=self._beside(node.left, node.right), right=self._beside(node.right, node.left))

    def _compare(self, node: ast.Compare) -> Any:
        left, right = node.left, node.comparators[0]
        if len(node.ops) > 1 or isinstance(node.ops[0], ast.Is | ast.IsNot):
            return self._copy(node)
        is_membership = isinstance(node.ops[0], ast.In | ast.NotIn)
        watched = self._operand(right, Op.CONTAINS, _text(left)) if is_membership else self._beside(right, left)
        return self._copy(node, left=self._beside(left, right), comparators=[watched])

    def _formatted(self, node: ast.FormattedValue) -> Any:
        return self._copy(node, value=self._operand(node.value, Op.OPERATE))

    def _lambda(self, node: ast.Lambda) -> Any:
        return self._copy(node, args=node.args, body=self._root(node.body))

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> Any:
        generators = []
        for loop in node.generators:
            source = self._feeding(loop.iter, Op.ASYNC_ITERATE if loop.is_async else Op.ITERATE, loop.target)
            tests = [self._root(test, Op.TRUTH) for test in loop.ifs]
            generators.append(ast.comprehension(loop.target, source, tests, loop.is_async))
        parts = {name: getattr(node, name) for name in node._fields if name != "generators"}
        return self._copy(node, generators=generators, **{name: v and self._root(v) for name, v in parts.items()})


_WATCHERS: dict[type, Any] = {
    ast.Name: _Rewriter._leaf,
    ast.Constant: _Rewriter._leaf,
    ast.Attribute: _Rewriter._attribute,
    ast.Subscript: _Rewriter._subscript,
    ast.Await: _Rewriter._await,
    ast.Call: _Rewriter._call,
    ast.BoolOp: _Rewriter._boolean,
    ast.UnaryOp: _Rewriter._unary,
    ast.IfExp: _Rewriter._conditional,
    ast.BinOp: _Rewriter._binary,
    ast.Compare: _Rewriter._compare,
    ast.FormattedValue: _Rewriter._formatted,
    ast.Lambda: _Rewriter._lambda,
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), _Rewriter._comprehension),
}
