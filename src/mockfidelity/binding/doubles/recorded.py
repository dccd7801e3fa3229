"""Turn what the run recorded of each double into traits, and into the roles that patches and specs give."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache

from mockfidelity.api.reals import Member
from mockfidelity.api.scopes import Module, Scope, all_arguments, dotted
from mockfidelity.binding import claims
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.confidence import why_unknown
from mockfidelity.binding.doubles import assertions, roles
from mockfidelity.binding.doubles.model import CALL, Double, Raise, Trait
from mockfidelity.binding.doubles.written import Written, is_public
from mockfidelity.binding.offer import OfferedAs
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import Act, Claim, DoubleKind, How, SeenDouble, Touch, is_data
from mockfidelity.inference.fit import from_shape

_MAX_STEPS = 12


def scope_at(api: Binder, place: Place) -> Scope | None:
    module = api.sources.at(api.sources.files.absolute(place.file))
    if not isinstance(module, Module) or not 0 < place.line <= len(module.lines):
        return None
    line = module.lines[place.line - 1]
    return module.scope.innermost((place.line, len(line) - len(line.lstrip())))


def function_at(api: Binder, place: Place | None) -> str:
    """Name the function that holds a line, as "file:qualified.name"."""
    scope = place and scope_at(api, place)
    return f"{place.file if place else ''}:{scope.qualname if scope else ''}"


def _first_line(scope: Scope) -> int:
    return int(min(node.lineno for node in (scope.node, *scope.node.decorator_list)))


class Recorded:
    """`by_key` has the doubles of each entry of the recording. Namespaces with the same members share an entry."""

    def __init__(self, api: Binder, written: Written, seen: tuple[SeenDouble, ...]) -> None:
        self._api, self._written = api, written
        self._seen = {each.key: each for each in seen}
        self._namespaces = cache(self._namespaces_of)
        self.by_key: dict[str, list[Double]] = {}

    def _scopes(self, file: str, clue: str) -> list[Scope]:
        module = self._api.sources.at(self._api.sources.files.absolute(file))
        return module.scope.within(clue) if isinstance(module, Module) else []

    def _namespaces_of(self, file: str) -> list[tuple[ast.Call, Scope]]:
        calls = ((call, scope) for scope in self._scopes(file, "=") for call in scope.nodes(ast.Call, "="))
        return [(call, scope) for call, scope in calls if call.keywords and self._written.is_namespace(call, scope)]

    def find(self, seen: SeenDouble) -> None:
        place = seen.place or Place("", 0)
        found = [] if seen.kind is DoubleKind.MOCK else list(self._in_source(seen, place))
        self.by_key[seen.key] = found or [Double(seen.name, place, seen.kind)]
        for double in self.by_key[seen.key]:
            if seen.kind is not DoubleKind.MOCK and not found:
                double.has_second_role = True
                double.unknown.append(Doubt(Reason.NOT_FOLLOWED, "the line that makes it was not found"))

    def _in_source(self, seen: SeenDouble, place: Place) -> Iterator[Double]:
        written = self._written
        if seen.kind is DoubleKind.NAMESPACE:
            for call, scope in self._namespaces(place.file):
                if sorted(keyword.arg or "" for keyword in call.keywords) == list(seen.names):
                    yield written.of_namespace(call, scope)
            return
        for scope in self._scopes(place.file, seen.name.rpartition(".")[2].strip("<>")):
            holds = not scope.parent or _first_line(scope) <= place.line <= scope.node.end_lineno
            if seen.kind is DoubleKind.FAKE:
                if scope.is_class and scope.qualname == seen.name and (holds or not place.line):
                    yield written.of_class(self._api.class_at(scope))
            elif scope.is_function and scope.name == seen.name and _first_line(scope) == place.line:
                yield written.of_function(scope, len(all_arguments(scope.node.args)) > len(seen.names))
            elif holds and seen.name == "<lambda>":
                lambdas = [node for node in scope.nodes(ast.Lambda, "lambda") if node.lineno == place.line]
                # Two on one line cannot be told apart.
                yield from (written.of_lambda(node, scope) for node in lambdas if len(lambdas) == 1)

    def link(self, seen: SeenDouble) -> None:
        """Add what the entry says, once every entry has its doubles."""
        for double in self.by_key[seen.key]:
            for key, step in seen.holders:
                for holder in self.by_key.get(key, ()):
                    holder.hands_out.append(((step,), double))
                    if seen.is_automatic and key == self._parent_key(seen):
                        double.maker = holder.maker or holder
            for claim in seen.claims:
                self._claim(double, claim)
            if seen.kind is DoubleKind.MOCK:
                self._configure(double, seen)

    def _claim(self, double: Double, claim: Claim) -> None:
        api, target = self._api, ".".join((claim.real, *claim.steps))
        bound = Evidence(double.place, f"spec={target}" if claim.how is How.SPEC else f"it is patched in for {target}")
        with api.query():
            real = api.resolve(claim.real)
            if claim.how is How.SPEC:
                found = [role for each in (claims.as_instance(real), real) for role in roles.roles_in(api, each, bound)]
            else:
                found = roles.roles_in(api, real, bound)
            for step in claim.steps:
                members = (api.member(role.real, step) for role in found)
                found = [
                    r for m in members if isinstance(m, Member) for r in roles.roles_in(api, m.value(), bound, member=m)
                ]
        if claim.how is How.PATCH and double.kind is DoubleKind.MOCK and double.maker is None:
            double.name = f"{double.name.partition(' ')[0]} for {target}"
        roles.place(api, double, found, why_unknown(real))

    def _parent_key(self, seen: SeenDouble) -> str:
        return seen.key.rpartition(" ")[0]

    def _configure(self, double: Double, seen: SeenDouble) -> None:
        if seen.is_async and seen.place:
            double.traits.append(Trait("", OfferedAs.ANY, Evidence(seen.place, seen.name), is_async=True))
        for touch in seen.touches:
            is_assertion = touch.act is Act.FIND_UNCALLED
            if touch.act is Act.REACH or (is_assertion and not self._denies_calls(touch)):
                continue
            last = touch.name or touch.act.value
            at = Evidence(touch.place, f"{seen.name}.{last}" + " = ..." * (not is_assertion))
            if touch.act is Act.ASSIGN and is_public(last) and not self._keeps_record(touch):
                double.traits.append(Trait(last, OfferedAs.DATA if is_data(touch.value) else OfferedAs.ANY, at))
            elif touch.act is Act.RETURN and touch.value and is_data(touch.value):
                double.traits.append(Trait("", OfferedAs.ANY, at, result=from_shape(self._api, touch.value)))
            elif touch.act is Act.EFFECT and touch.value:
                self._raises(double, seen, [item.type for item in touch.value.items], at)
            self._on_the_way(seen, at, touch.act in (Act.RETURN, Act.EFFECT), is_assertion)

    def _raises(self, double: Double, seen: SeenDouble, paths: list[str], at: Evidence) -> None:
        holders = [(holder, step) for key, step in seen.holders if step != CALL for holder in self.by_key.get(key, ())]
        for owner, member in ((double, ""), *holders):
            owner.raises += [Raise(member, path.rpartition(".")[2], self._api.instance(path), at) for path in paths]

    def _on_the_way(self, seen: SeenDouble, at: Evidence, is_called: bool, is_assertion: bool) -> None:
        """`m.a.b.return_value = 1` says that `m` has an `a`, which has a `b` that can be called."""
        for _ in range(_MAX_STEPS):
            link = self._made_by(seen)
            if link is None:
                return
            holder, step = link
            # A mock that the test assigned is a trait of that line already.
            if step != CALL and is_public(step) and (seen.is_automatic or is_assertion or is_called):
                trait = Trait(step, OfferedAs.METHOD if is_called else OfferedAs.ANY, at, is_assertion=is_assertion)
                self.by_key[holder.key][0].traits.append(trait)
            seen, is_called = holder, step == CALL

    def _made_by(self, seen: SeenDouble) -> tuple[SeenDouble, str] | None:
        """Return the mock that made another, or that was given it on the very line that made it, with the step."""
        for key, step in seen.holders:
            holder = self._seen.get(key)
            if holder and seen.is_automatic and key == self._parent_key(seen):
                return holder, step
            if (
                holder
                and not seen.is_automatic
                and any(t.place == seen.place and t.name == step for t in holder.touches)
            ):
                return holder, step
        return None

    def _keeps_record(self, touch: Touch) -> bool:
        """A subclass of Mock is a fake too, and what its methods store on it is a record of their calls."""
        scope = scope_at(self._api, touch.place)
        stores = scope.index.stores.get(touch.name, []) if scope and scope.receiver_name else []
        return any(dotted(store.target.value) == store.scope.receiver_name for store in stores)

    def _denies_calls(self, touch: Touch) -> bool:
        scope = scope_at(self._api, touch.place)
        nodes = assertions.attributes_at(scope, touch.place.line, touch.name) if scope else []
        return scope is not None and bool(nodes) and all(assertions.denies_calls(node, scope) for node in nodes)
