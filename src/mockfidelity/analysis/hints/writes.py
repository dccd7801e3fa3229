"""How a real lets production change what it cannot assign."""

from __future__ import annotations

import ast

from mockfidelity.analysis.hints.members import public_names
from mockfidelity.analysis.hints.mend import MAX_GUESSES, Mend, either, member_of, renaming
from mockfidelity.api.reals import Absent, Instance, Member, MemberKind, Signature
from mockfidelity.api.scopes import Scope, dotted
from mockfidelity.core.likeness import alike
from mockfidelity.inference import acceptance, signatures
from mockfidelity.inference.engine import Api

_MUTATORS = frozenset({"append", "extend", "insert", "add", "update", "pop", "remove", "discard", "clear"})


def for_write(api: Api, found: Member | Absent) -> Mend:
    holder, name = found.holder, found.name
    if isinstance(found, Member) and found.kind is MemberKind.METHOD:
        return Mend(f"wrap the object in a class of your own that defines {name}()")
    if member_of(api, holder, f"set_{name}"):
        return Mend(f"call set_{name}()", "", (f"set_{name}",))
    names = public_names(api, holder)
    if isinstance(found, Absent) and alike(name, names)[0].is_sure and (mend := renaming(name, names)):
        return mend
    if not isinstance(holder, Instance):
        return Mend("drop the assignment")
    methods = {each: scope for each in names if (scope := holder.cls.method(each)) and not scope.decorators}
    if isinstance(found, Member):
        state = _read_by(holder.cls.method(name))
        changing = [each for each, scope in methods.items() if state & _changed_by(scope)]
        if 0 < len(changing) <= MAX_GUESSES:
            return Mend(f"change it through {either(f'{each}()' for each in changing)}", "", (*changing,))
    made = acceptance.constructor(api, holder)
    taken = [made] if isinstance(made, Signature) else signatures.signatures_of(api, made)
    if any(parameter.name == name for each in taken for parameter in each.parameters):
        return Mend(f"pass {name}= when the {holder.cls.name} is made")
    takers = [each for each, scope in methods.items() if any(p.name == name for p in signatures.written(scope))]
    if takers and isinstance(found, Absent):
        return Mend(f"pass {name}= with each call, as to {takers[0]}()", "", (*takers[:MAX_GUESSES],))
    return Mend("drop the assignment")


def _own(node: ast.AST, method: Scope) -> str:
    """Return `x` for `self.x`."""
    return node.attr if isinstance(node, ast.Attribute) and dotted(node.value) == method.receiver_name else ""


def _read_by(getter: Scope | None) -> set[str]:
    return {_own(node, getter) for node in ast.walk(getter.node)} - {""} if getter else set()


def _changed_by(method: Scope) -> set[str]:
    changed = set()
    for node in ast.walk(method.node):
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                changed.add(_own(node, method))
            case ast.Subscript(ctx=ast.Store() | ast.Del(), value=target):
                changed.add(_own(target, method))
            case ast.Call(func=ast.Attribute(value=target, attr=verb)) if verb in _MUTATORS:
                changed.add(_own(target, method))
    return changed
