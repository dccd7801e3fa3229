"""What a real offers in place of a member, an import or a key that it lacks."""

from __future__ import annotations

import ast
from collections.abc import Callable

from mockfidelity.api.describe import describe
from mockfidelity.api.exports import exports
from mockfidelity.api.reals import (
    NEVER,
    Absent,
    Arguments,
    Instance,
    Member,
    MemberKind,
    ModuleObject,
    Real,
    Record,
    arms,
    is_none,
    solid,
)
from mockfidelity.binding import usage
from mockfidelity.binding.operand import Operand
from mockfidelity.binding.use import Use
from mockfidelity.core.likeness import alike, is_one_of_a_family, ranked
from mockfidelity.core.sightings import Op
from mockfidelity.inference import acceptance, members, naming
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import Remedy, RemedyQuestion
from mockfidelity.rules import wording
from mockfidelity.rules.hints.mend import MAX_LISTED, Mend, either, guessing, member_of, not_known, renaming

# Following a member can mean reading another module, so a very large class is not searched.
_MAX_FOLLOWED = 60
_MAX_DESCRIBED, _MAX_TRIED = 1000, 12


def public_names(api: Api, holder: Real) -> list[str]:
    names = [name for name in members.listed(api, holder) if name[0] != "_"]
    if isinstance(holder, ModuleObject) and not api.sources.is_project(holder.name):
        return [name for name in names if exports(api.sources, holder.name, name)]
    return names


def spelt(api: Api, holder: Real, name: str) -> str:
    found = member_of(api, holder, name)
    return name + "()" * bool(found and found.kind is MemberKind.METHOD)


def for_member(api: Api, absent: Absent, serves: Callable[[Member], bool] = lambda member: True) -> Mend:
    """Try the surest way first. `serves` tells whether a member could do what production does with the wrong one."""
    holder, name = absent.holder, absent.name
    if isinstance(holder, Record) and name in holder.fields():
        return Mend(f"read it as the key [{name!r}]", "have the double give a dict", (name,))
    names = public_names(api, holder)

    def fitting(some: list[str]) -> list[str]:
        return [each for each in some if (found := member_of(api, holder, each)) and serves(found)]

    def spell(each: str) -> str:
        return spelt(api, holder, each)

    likeness, close = alike(name, names)
    if likeness.is_sure and (mend := renaming(name, fitting(close) or close, spell)):
        return mend
    if route := _one_step_away(api, holder, name, names):
        where = f", where {spell(route)} is not None" if any(map(is_none, arms(_given_by(api, holder, route)))) else ""
        return Mend(
            f"use {spell(route)}.{name}{where}", f"move the double's {name} to what its {spell(route)} gives", (route,)
        )
    if mend := renaming(name, fitting(close), spell):
        return mend
    described = {each: _summary(holder, each) for each in names} if len(names) <= _MAX_DESCRIBED else {}
    candidates = fitting(ranked(name, described)[:_MAX_TRIED])
    if not is_one_of_a_family(name, names) and (mend := guessing(name, {c: described[c] for c in candidates}, spell)):
        return mend
    able = fitting(names) if len(names) <= 2 * MAX_LISTED else []
    if 0 < len(able) <= MAX_LISTED:
        return Mend(f"nothing has a like name, and all that fits here is {either(map(spell, able))}", "", (*able,))
    return not_known(name, naming.public_path(api, holder))


def _summary(holder: Real, name: str) -> str:
    """Return the first line of a member's docstring."""
    found = holder.cls.find(name) if isinstance(holder, Instance) else None
    node = found[1][-1].node if found else None
    is_documented = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    return (ast.get_docstring(node) or "").partition("\n")[0] if node and is_documented else ""


def _one_step_away(api: Api, holder: Real, name: str, names: list[str]) -> str:
    """Return the one attribute or getter whose value has the member, as a response's `request` has `method`."""
    routes = []
    for each in names if isinstance(holder, Instance) and len(names) <= _MAX_FOLLOWED else ():
        # Any string has a `count`, and any mapping a `get`.
        parts = (member_of(api, arm, name) for arm in solid(_given_by(api, holder, each)) if isinstance(arm, Instance))
        if any(part and part.scope and part.scope.module.name not in ("builtins", "typing") for part in parts):
            routes.append(each)
    return routes[0] if len(routes) == 1 else ""


def _given_by(api: Api, holder: Real, name: str) -> Real:
    """Return the value of an attribute, or the result of a getter."""
    found = member_of(api, holder, name)
    if found is None or (found.kind is MemberKind.METHOD and not name.startswith("get_")):
        return NEVER
    return api.result(found.value(), Arguments()) if found.kind is MemberKind.METHOD else found.value()


def serves(operand: Operand, member: Member) -> bool:
    """Tell whether a member takes production's arguments, and gives something with what production then uses."""
    api, value = operand.api, member.value()
    if operand.site.op is Op.CALL and operand.call:
        answers = [acceptance.accepts(api, arm, operand.arguments) for arm in solid(value) or arms(value)]
        is_known = member.kind is MemberKind.METHOD or bool(solid(value))
        if not is_known or not any(answer.is_callable and not answer.problem for answer in answers):
            return False
        value = api.result(value, operand.arguments)
    elif operand.site.op is Op.READ and member.kind is MemberKind.METHOD:
        return False
    given = solid(value)
    needed = _used_on(operand, operand.call or operand.node)
    return not given or any(all(_has(api, arm, *each) for each in needed.items()) for arm in given)


def _has(api: Api, real: Real, name: str, is_looked_into: bool) -> bool:
    found = api.member(real, name)
    is_method = isinstance(found, Member) and found.kind is MemberKind.METHOD
    return not isinstance(found, Absent) and not (is_method and is_looked_into)


def _used_on(operand: Operand, node: ast.expr) -> dict[str, bool]:
    """Return the members that production needs on a value, and whether it looks into each, as in `x.images.list`."""
    api, scope = operand.api, operand.scope
    parent = scope.parents.get(node)
    if isinstance(parent, ast.Attribute):
        return {parent.attr: isinstance(scope.parents[parent], ast.Attribute)}
    variables = (
        [each for each in usage.destinations(api, node, scope) if each] if isinstance(parent, ast.Assign) else []
    )
    members_read = ((home.parents[read], home) for each in variables for read, home in usage.reads(api, each))
    looked_into = {
        each.attr
        for each, home in members_read
        if isinstance(each, ast.Attribute) and isinstance(home.parents[each], ast.Attribute)
    }
    return {name: name in looked_into for name in usage.usage_of(api, variables).needed}


def for_other_arms(operand: Operand, absent: Absent) -> Mend | None:
    """The value may be one of several classes, of which the double plays one that lacks the member."""
    having = [describe(arm) for arm in solid(operand.inferred) if member_of(operand.api, arm, absent.name)]
    if not having or len(having) > MAX_LISTED:
        return None
    first = f"first test that it is a {either(having)}"
    return Mend(first, f"give each double its spec=, and take {absent.name} off that of {describe(absent.holder)}")


def for_import(operand: Operand, absent: Absent) -> Mend:
    """A module that is gone has often left its names to its package."""
    api, statement = operand.api, operand.parent
    wanted = [alias.name for alias in statement.names] if isinstance(statement, ast.ImportFrom) else []
    if wanted and absent.name not in wanted and all(member_of(api, absent.holder, name) for name in wanted):
        home = naming.public_path(api, absent.holder)
        return Mend(f"import {either(wanted, 'and')} from {home}", f"drop the stub of {home}.{absent.name}", (*wanted,))
    return for_member(api, absent)


def for_missing(use: Use, about: object) -> Mend | None:
    """Say what production might use in place of the member, or the module, that a violation is `about`."""
    if not isinstance(about, Absent | Member):
        return None
    operand, absent = use.operand, Absent(about.holder, about.name)
    if use.op is Op.IMPORT:
        return for_import(operand, absent)
    return for_other_arms(operand, absent) or for_member(use.api, absent, lambda member: serves(operand, member))


def meant_by(api: Api, rule: str, absent: Absent) -> tuple[str, ...]:
    """Return the members that a double's invented one may stand for."""
    path = wording.subject(api, absent).title
    remedy: Remedy | None = api.ask(RemedyQuestion(rule, path, absent.holder, absent.name))
    mend = remedy or renaming(absent.name, public_names(api, absent.holder))
    return mend.names if mend else ()


def for_key(record: Record, key: str) -> Mend:
    fields = record.fields()
    likeness, _ = alike(key, fields)
    if not likeness.is_sure:
        inner = {name: solid(field.value()) for name, field in fields.items()} if len(fields) <= _MAX_FOLLOWED else {}
        homes = [
            name for name, value in inner.items() if any(isinstance(a, Record) and key in a.fields() for a in value)
        ]
        if len(homes) == 1:
            return Mend(f"use [{homes[0]!r}][{key!r}], one level down", "", (homes[0],))
    if mend := renaming(key, fields, repr):
        return mend
    if 0 < len(fields) <= MAX_LISTED:
        return Mend(
            f"no key has a like name, and all that it has is {either(map(repr, fields), 'and')}", "", (*fields,)
        )
    return guessing(key, dict.fromkeys(fields, ""), repr) or not_known(repr(key))
