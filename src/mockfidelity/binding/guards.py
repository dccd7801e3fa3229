"""Whether production protects a use from a real that refuses it.

A guard is a handler for the very exception, a test of a version or the platform, or a question about the same object.
"""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from mockfidelity.api.reals import ClassObject, Frame, Member, MemberKind, ModuleObject, is_settled, solid
from mockfidelity.api.scopes import Definition, Scope, Source, dotted, last_name
from mockfidelity.binding import flags, versions
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.narrowing import class_tests
from mockfidelity.binding.syntax import always_exits, ancestry, conditions, earlier, origin_nodes, origins, spells
from mockfidelity.inference import names
from mockfidelity.inference.signatures import written

_BUILTIN_PROBES = frozenset({"hasattr", "getattr", "isinstance", "issubclass", "callable", "type", "dir", "vars"})
_INSPECTIONS = frozenset(
    {"signature", "getfullargspec", "isfuture", "is_dataclass", "is_async_callable"}
    | {name for name in vars(inspect) if name.startswith("is")}
)
_ALSO_CAUGHT = {"ImportError": ("ModuleNotFoundError",), "KeyError": ("LookupError",)}
_IMPORT_THAT_WORKS = "a test for an optional import"
_MAX_HOPS = 3


@dataclass(frozen=True)
class _Guarded:
    """What a guard must be about: one of the `spellings` that the object has in `scope`, or the `member` it lacks."""

    scope: Scope
    spellings: frozenset[str]
    member: str = ""

    def seen_from(self, other: Scope, call: ast.AST | None = None) -> _Guarded:
        """Spell the object as another scope does, which `call` may have entered."""
        if other is self.scope:
            return self
        kept = {each for each in self.spellings if not self.scope.index.definitions(each.partition(".")[0])}
        kept |= {each for each in self.spellings if each.startswith(f"{self.scope.receiver_name}.")}
        kept |= self.spellings if other is self.scope.parent else set()
        kept |= {name for name, node in _given(call, other) if ast.unparse(node) in self.spellings}
        # After `self.client = client`, a question about either is about both.
        stores = (store for group in other.index.stores.values() for store in group if dotted(store.target) in kept)
        kept |= {origin for store in list(stores) if store.node for origin in origins(store.node, other)}
        return replace(self, scope=other, spellings=frozenset(kept))

    def in_caller(self, caller: Scope, call: ast.Call) -> _Guarded:
        given = [node for name, node in _given(call, self.scope) if name in self.spellings]
        given += [call.func.value] if isinstance(call.func, ast.Attribute) and self.scope.receiver_name else []
        passed = {origin for node in given for origin in origins(node, caller)}
        return _Guarded(caller, self.seen_from(caller).spellings | passed, self.member)


def _given(call: ast.AST | None, function: Scope) -> Iterator[tuple[str, ast.expr]]:
    """Pair a call's arguments with the names that they have in the function."""
    if isinstance(call, ast.Call) and function.is_function:
        taken = [parameter.name for parameter in written(function)][bool(function.receiver_name) :]
        yield from zip(taken, call.args, strict=False)
        yield from ((keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg)


def _guarded(node: ast.AST, operand: ast.expr | None, scope: Scope, is_about_arguments: bool) -> _Guarded:
    spellings = set(origins(operand, scope)) if operand else set()
    if not isinstance(node, ast.Attribute):
        return _Guarded(scope, frozenset(spellings))
    # A test of the member itself, such as `callable(self.hook)`, guards calling it.
    return _Guarded(scope, frozenset({*spellings, ast.unparse(node)}), "" if is_about_arguments else node.attr)


def guard(
    api: Binder, node: ast.AST, operand: ast.expr | None, scope: Scope, raises: str, is_about_arguments: bool = False
) -> str:
    """Name what guards a use from a real that `raises`, if anything does.

    The refusal `is_about_arguments` where the real has the member, and does not take the call.
    """
    guarded = _guarded(node, operand, scope, is_about_arguments)
    # The binding has already taken these tests into account.
    followed = (
        {test for part in origin_nodes(operand, scope) for test, _, _ in class_tests(part, scope)} if operand else set()
    )
    if found := _local_guard(api, node, guarded, raises, followed):
        return found
    return _in_every_caller(api, scope, guarded, raises) or _wherever_made(api, scope)


def _in_every_caller(api: Binder, scope: Scope, guarded: _Guarded, raises: str) -> str:
    found = ""
    for call, caller, _ in (api.callers(scope) if scope.is_function else None) or ():
        if not (found := _local_guard(api, call, guarded.in_caller(caller, call), raises, set())):
            return ""
    return found and f"{found} in its callers"


def _wherever_made(api: Binder, method: Scope) -> str:
    """A class that production makes only for another version of a library never meets this one."""
    owner = method.parent if method.receiver_name else None
    for node in owner.index.nested if owner else ():
        if owner and node.name == "__init__":
            constructor = owner.child(node)
            return _in_every_caller(api, constructor, _Guarded(constructor, frozenset()), "")
    return ""


def _local_guard(api: Binder, node: ast.AST, guarded: _Guarded, raises: str, followed: set[ast.AST]) -> str:
    scope = guarded.scope
    if _is_handled(node, scope, {raises, *_ALSO_CAUGHT.get(raises, ())}):
        return f"a handler for {raises}"
    for test, outcome in conditions(node, scope):
        # A branch that is for this very platform and Python holds nothing back.
        is_moot = test in followed or (outcome is not None and scope.module.holds(test) is outcome)
        if not is_moot and (found := _guard_in(api, test, outcome, guarded, _MAX_HOPS)):
            return found
    for child, parent in ancestry(node, scope):
        is_case = isinstance(child, ast.match_case) and child.pattern not in followed
        if is_case and (
            dotted(parent.subject) in guarded.spellings or _guard_in(api, parent.subject, None, guarded, _MAX_HOPS)
        ):
            return "a match statement"
    # A function that is defined under a test runs only where that test passed.
    return _local_guard(api, scope.node, guarded.seen_from(scope.parent), "", set()) if scope.parent else ""


def _lets_the_real_through(api: Binder, probe: ast.AST, outcome: bool | None, scope: Scope) -> bool:
    """Tell whether a `hasattr` or a `getattr` is for a member that the real surely has, and so holds nothing back."""
    match probe:
        case ast.Call(
            func=ast.Name(id="hasattr" | "getattr" as how), args=[subject, ast.Constant(value=str() as name), *_]
        ):
            # A `getattr` whose outcome is open reads a value, as in `getattr(reply, "status", 0) > 400`.
            if outcome is False or (outcome is None and how == "hasattr"):
                return False
            with api.aside():
                real = api.infer(subject, Frame(scope))
                found = [api.member(arm, name) for arm in solid(real)] if is_settled(real) else []
            is_there = (isinstance(each, Member) and (how == "getattr" or _is_always_there(each)) for each in found)
            return bool(found) and all(is_there)
    return False


def _is_always_there(member: Member) -> bool:
    """An attribute that a method sets is on some objects alone, and that is what `hasattr` is often for."""
    is_declared = member.scope is not None and member.name in member.scope.index.names
    return member.kind is not MemberKind.DYNAMIC and is_declared and not isinstance(member.node, ast.AnnAssign)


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


class _Sign(NamedTuple):
    """Something in a condition that may be a guard: a `question` about some object, or else one that has a `name`.

    `flags` lead to it from the condition, each with the scope of what decides that flag.
    """

    name: str = ""
    question: ast.AST | None = None
    outcome: bool | None = None
    flags: tuple[tuple[ast.Name | ast.Attribute, Scope], ...] = ()


def _guard_in(api: Binder, test: ast.expr, outcome: bool | None, guarded: _Guarded, hops: int) -> str:
    """Name the guard in a condition, or behind the flags that it reads. `outcome` is the one that leads to the use."""
    for sign in _signs(api, test, outcome, guarded.scope, hops):
        there = guarded
        for flag, home in sign.flags:
            if dotted(flag) in there.spellings:
                break  # That is the object itself, and no flag.
            there = there.seen_from(home, there.scope.parents.get(flag))
        else:
            if found := sign.name or _asked_about(api, sign, there):
                return found
    return ""


def _asked_about(api: Binder, sign: _Sign, guarded: _Guarded) -> str:
    match sign.question:
        case ast.Call() as probe if _is_about(api, probe, guarded):
            return "" if _lets_the_real_through(api, probe, sign.outcome, guarded.scope) else f"{last_name(probe)}()"
        case ast.Attribute(value=subject) if dotted(subject) in guarded.spellings:
            return "a test of its class"
    return ""


def _signs(api: Binder, test: ast.expr, outcome: bool | None, scope: Scope, hops: int) -> list[_Sign]:
    """Return a condition's signs. They are the same for all the uses under it, so they are looked for once."""
    key = (_signs, test, outcome, hops)
    if key not in api.conclusions:
        signs = []
        for node, wanted, is_tested in flags.deciding_parts(test, outcome):
            if versions.reads_environment(api, node, scope):
                signs.append(_Sign("a version or platform test"))
            elif (isinstance(node, ast.Call) and _is_probe(node)) or getattr(node, "attr", "") == "__class__":
                signs.append(_Sign(question=node, outcome=wanted))
            if hops and isinstance(node, ast.Name | ast.Attribute):
                signs += _signs_behind(api, node, wanted, is_tested, scope, hops - 1)
        api.conclusions[key] = signs
    return cast("list[_Sign]", api.conclusions[key])


def _signs_behind(
    api: Binder, flag: ast.Name | ast.Attribute, outcome: bool | None, is_tested: bool, scope: Scope, hops: int
) -> Iterator[_Sign]:
    for definition in flags.definitions_of(api, flag, scope):
        found = _attempt(api, definition)
        # The flag of an import that works here is true here, so what it lets through really runs.
        if found and not (found == _IMPORT_THAT_WORKS and outcome):
            yield _Sign(found, flags=((flag, scope),))
        for value, home in flags.deciders(definition):
            # Any variable may be compared. Only a version, such as `MAJOR`, is then worth following.
            if is_tested or home.parent is None or versions.is_named_a_version(value):
                for sign in _signs(api, value, outcome if value is definition.node else None, home, hops):
                    yield sign._replace(flags=((flag, home), *sign.flags))


def _is_probe(call: ast.Call) -> bool:
    if dotted(call.func) == "getattr" and len(call.args) == 2:
        return False  # With no default it is a plain read.
    return bool(call.args) and (dotted(call.func) in _BUILTIN_PROBES or last_name(call) in _INSPECTIONS)


def _is_about(api: Binder, probe: ast.Call, guarded: _Guarded) -> bool:
    subject, scope, name = probe.args[0], guarded.scope, last_name(probe)
    match probe:
        case ast.Call(func=ast.Name(id="hasattr" | "getattr"), args=[_, ast.Constant(value=str() as asked), *_]):
            # The use goes through this very member, which the real has. That says nothing of what is done with it.
            if asked != guarded.member and f"{ast.unparse(subject)}.{asked}" in guarded.spellings:
                return False
    aliased = scope.index.definitions(subject.id) if isinstance(subject, ast.Name) else []
    if guarded.spellings & {ast.unparse(subject), *(dotted(each.node) for each in aliased)}:
        return True
    # The class of one attribute says nothing about its owner, but a member's presence can tell a version.
    if name == "isinstance":
        return False
    if guarded.spellings & set(origins(subject, scope, hops=1)) or any(
        spells(each, guarded.member) for each in probe.args[1:]
    ):
        return True
    return name in ("hasattr", "getattr", "dir", "signature", "getfullargspec") and _is_global(api, subject, scope)


def _attempt(api: Binder, flag: Definition) -> str:
    """Name the trial, if a flag is set by whether an import or an attribute works."""
    scope = flag.scope
    is_flag = flag.source is Source.VALUE and (flags.is_verdict(flag.node) or isinstance(flag.node, ast.Compare))
    for _, parent in ancestry(flag.node, scope) if is_flag else ():
        if isinstance(parent, ast.Try) and any(
            _catches(h.type, {"ImportError", "ModuleNotFoundError", "AttributeError"}) for h in parent.handlers
        ):
            defined = (definition for group in scope.index.names.values() for definition in group)
            imports = [each for each in defined if each.source is Source.IMPORT and each.node in parent.body]
            works = imports and all(solid(names.value(api, definition, Frame(scope))) for definition in imports)
            return _IMPORT_THAT_WORKS if works else "a feature test"
    return ""


def _is_global(api: Binder, node: ast.expr, scope: Scope) -> bool:
    """Tell whether an expression is a module or a class, or a member of one, which differ only between versions."""
    parts = [node, node.value] if isinstance(node, ast.Attribute) else [node]
    found = (arm for part in parts for arm in solid(api.infer(part, Frame(scope))))
    is_imported = bool(flags.imported_path(node, scope)) and not solid(api.infer(node, Frame(scope)))
    return is_imported or any(isinstance(arm, ModuleObject | ClassObject) for arm in found)


def keyword_guard(api: Binder, call: ast.Call, keyword: str | None, argument: ast.AST, scope: Scope) -> str:
    """Name what guards the line that puts an argument into the `*args` or `**kwargs` of a call."""
    spread = scope.parents.get(argument)
    is_spread = isinstance(argument, ast.Starred) or (isinstance(spread, ast.keyword) and spread.arg is None)
    name = dotted(argument.value if isinstance(argument, ast.Starred) else argument)
    mentions = [node for node in scope.nodes(ast.Name, name) if node.id == name] if is_spread and name else []
    guarded = _guarded(call.func, call.func, scope, is_about_arguments=True)
    for mention in mentions:
        statement = next(child for child, _ in ancestry(mention, scope) if isinstance(child, ast.stmt))
        tests = [test for loop in ast.walk(statement) if isinstance(loop, ast.comprehension) for test in loop.ifs]
        if keyword is None or spells(statement, keyword):
            tests += [test for test, _ in conditions(statement, scope)]
            tests += [choice.test for choice in ast.walk(statement) if isinstance(choice, ast.IfExp)]
        for test in tests:
            if found := _guard_in(api, test, None, guarded, _MAX_HOPS):
                return found
    return ""
