"""Find what the operand of one sighting really is."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from mockfidelity.api.reals import (
    ANY,
    Argument,
    Arguments,
    Frame,
    Function,
    Instance,
    ModuleObject,
    Real,
    Record,
    Routine,
    arms,
    is_none,
    is_settled,
    known,
    solid,
)
from mockfidelity.api.scopes import Scope, dotted
from mockfidelity.binding import arguments, forwarding, narrowing, usage
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.dead_features import lacks_fallback
from mockfidelity.binding.defaults import as_default
from mockfidelity.binding.fitting import lacked
from mockfidelity.binding.played_arms import played
from mockfidelity.binding.search import NOWHERE
from mockfidelity.binding.syntax import operand_of, origins
from mockfidelity.core.sightings import PROTOCOLS, Claim, How, Op, Sighting, Supply
from mockfidelity.inference import names
from mockfidelity.inference.fit import fits
from mockfidelity.inference.memo import Provenance
from mockfidelity.inference.typehints import is_vague


@dataclass
class Operand:
    """The expression that production used a double through: `client` in `client.fetch(url)`.

    `node` is the site's own node, which there is `client.fetch`, and `scope` holds it. Making one infers the operand.
    """

    api: Binder
    sighting: Sighting
    node: Any
    scope: Scope

    def __post_init__(self) -> None:
        self.site, self.frame = self.sighting.site, Frame(self.scope)
        self.expression = operand_of(self.site, self.node)
        self.parent = self.scope.parents[self.node]
        self.written_key = self._literal_key()
        # A wrong twin has others in their place.
        self.member, self.key, self.is_twin = self.site.member, self.written_key, False
        self.provenance = Provenance()
        self.inferred = self._import() if self.site.op is Op.IMPORT else self._infer(self.expression)
        # The classes of an `isinstance` on the way here that only the double passes, as they are spelt.
        self.dead_test = self._dead_test() if self.inferred == narrowing.UNREACHED else ""
        if self.site.op is Op.CALL and not self.member:
            self.inferred = as_default(self.api, self.inferred, self.node, self.scope)
        # Where the receiver is unknown, a test may still have said what the callee is.
        is_lost = self.site.op is Op.CALL and self.member and not solid(self.inferred)
        if is_lost and solid(callee := self._infer(self.node)):
            self.inferred, self.member = callee, ""

    def _infer(self, node: ast.expr) -> Real:
        with self.api.query() as self.provenance:
            real = self.api.infer(node, self.frame)
        if isinstance(real, names.Undefined) and self.sighting.supply is Supply.FORCED and isinstance(node, ast.Name):
            self.member = node.id
            return ModuleObject(self.scope.module.name)
        return real

    def _dead_test(self) -> str:
        """Where an `isinstance` keeps a library's real from the only branch, bind the operand as it is tested."""
        for test, classes, outcome in narrowing.class_tests(self.expression, self.scope):
            if outcome and isinstance(test, ast.Call) and lacks_fallback(test, self.scope):
                tested = self._infer(test.args[0])
                kinds = [arm for arm in arms(tested) if not is_none(arm)]
                if kinds and all(isinstance(arm, Instance) and _is_concrete_library_class(arm) for arm in kinds):
                    self.inferred = tested
                    return ast.unparse(classes)
        return ""

    def _import(self) -> Real:
        """Return the deepest module that exists, and make the next name the member."""
        module = self.scope.module.imported(self.parent) if self.member else self.node.name
        self.expression = None
        parts = [*module.split("."), *filter(None, [self.member])]
        real = self.api.module(parts[0])
        for i in range(1, len(parts)):
            self.member = parts[i]
            if i == len(parts) - 1 or not self.api.sources.exists(".".join(parts[: i + 1])):
                break
            real = self.api.module(".".join(parts[: i + 1]))
        return real

    def may_yield_to(self, claim: Claim) -> bool:
        """Tell whether a test's claim could change this binding. A patch only repeats what production imports."""
        return claim.how not in (How.PATCH, How.NAME) or not is_settled(self.inferred) or is_vague(self.inferred)

    @cached_property
    def value(self) -> Instance | None:
        """Return the type of the plain value that a double handed out."""
        shape = self.sighting.value
        real = shape and self.api.instance(shape.type, exact=True)
        return real if isinstance(real, Instance) else None

    @cached_property
    def is_genuine(self) -> bool:
        """Tell whether a double handed out a value of the very type that the real gives."""
        value = self.value
        if value is None:
            return False
        plain = [Instance(arm.cls) if isinstance(arm, Instance) else arm for arm in solid(self.inferred)]
        return any(fits(self.api, value, arm) for arm in plain if not isinstance(arm, Function | Routine))

    @cached_property
    def _usage(self) -> usage.Usage | None:
        """Return the members that production uses on the operand, here and wherever else the same value goes."""
        variable = usage.variable_of(self.expression, self.scope) if self.expression and self.member else None
        if variable is None:
            return None
        found = usage.usage_of(self.api.project.shallow, [variable])
        return replace(found, used=found.used - {self.site.member} | {self.member})

    def is_probably(self, real: Real) -> bool:
        """For `x.a(); x.b(); x.typo()`: true if the real has `a` and `b`, and no class anywhere has `typo`."""
        if not isinstance(real, Instance) or self._usage is None or self._usage.is_varied:
            return False
        needed = self._usage.needed
        return self.member in lacked(real.cls, needed) and self.api.project.fitting.is_probably(real.cls, needed)

    def would_be_guessed_again(self, real: Real) -> bool:
        """Tell whether a class that was guessed from the operand's own members still would be with a twin's."""
        if not isinstance(real, Instance) or self._usage is None or NOWHERE not in self.member:
            return True
        fitting = self.api.project.fitting
        as_written = replace(self._usage, used=self._usage.used - {self.member} | {self.site.member})
        if fitting.best(as_written) is real.cls:
            return fitting.best(self._usage) is real.cls
        # The guess came from further up, or from the same parameter of other methods, which needs a member here too.
        variable = usage.variable_of(self.expression, self.scope)
        namesakes = usage.usage_of(self.api.project.shallow, usage.namesakes(variable) if variable else [])
        return fitting.best(namesakes) is not real.cls or lacked(real.cls, self._usage.needed) != self._usage.needed

    @cached_property
    def was_seen_here(self) -> bool:
        """Tell whether tests passed reals through this very variable, and not on their way to some other caller."""
        spellings = set(origins(self.expression, self.scope)) if self.expression else set()
        for scope, name in self.api.project.sites.seen:
            is_own_attribute = name.startswith("self.") and scope.parent is self.scope.parent
            if name in spellings and (scope is self.scope or is_own_attribute):
                return True
        return False

    def candidates(self) -> list[Real]:
        """Return the reals that the double may stand for here."""
        found = played(self.api, solid(self.inferred), self.sighting.tag)
        # None is a placeholder in a variable, but as a call's only result it is what production would await.
        is_direct = self.site.op in (Op.AWAIT, Op.ENTER, Op.ASYNC_ENTER) and isinstance(self.expression, ast.Call)
        return found or ([self.inferred] if is_direct and is_none(self.inferred) else [])

    @cached_property
    def call(self) -> ast.Call | None:
        """Return the call that this use makes, itself or through `to_thread` or the like."""
        if self.site.op is Op.CALL:
            return self.parent if isinstance(self.parent, ast.Call) else None
        is_value = self.site.op is Op.PASS or (self.site.op is Op.READ and self.expression is not self.node)
        return forwarding.forwarded_call(self.api, self.node, self.scope) if is_value else None

    @cached_property
    def arguments(self) -> Arguments:
        assert self.call
        return arguments.observed(self.api, self.call, self.frame, dict(self.sighting.arguments))

    @property
    def is_receiver(self) -> bool:
        """Tell whether the operand is a method's own `self`."""
        return self.expression is not None and dotted(self.expression) == self.scope.receiver_name != ""

    @property
    def has_fixed_arguments(self) -> bool:
        """Tell whether the call has the same form whoever runs it."""
        call = self.call
        return bool(call and all(k.arg for k in call.keywords) and not any(type(a) is ast.Starred for a in call.args))

    def _literal_key(self) -> str | None:
        """Return the literal key that the use looks up."""
        match self.parent:
            case ast.Subscript(slice=ast.Constant(value=str() as key)) if self.site.op is Op.SUBSCRIPT:
                return key
            case ast.Compare(left=ast.Constant(value=str() as key)) if self.site.op is Op.CONTAINS:
                return key
            case ast.Call(args=[ast.Constant(value=str() as key), *_]) if self.site.member in ("get", "pop"):
                return key if self.site.op is Op.CALL else None
        return None

    def wrong_twins(self, real: Real) -> Iterator[Operand]:
        """Yield the same use with a mistake in it: an invented member, key or keyword, or a missing protocol."""
        if self.member or self.site.op in PROTOCOLS:
            yield self._twin(member=self.member and _misspelt(self.member), key=None)
        if self.key is not None and isinstance(real, Record):
            yield self._twin(key=NOWHERE)
        written = [keyword for keyword in self.call.keywords if keyword.arg] if self.call else []
        if written:
            invented = Argument(NOWHERE, known(ANY), written[0].value)
            yield self._twin(arguments=replace(self.arguments, given=(*self.arguments.given, invented)))

    def _twin(self, **changes: object) -> Operand:
        twin = copy(self)
        vars(twin).update(changes, is_twin=True)
        vars(twin).pop("_usage", None)
        return twin


def _is_concrete_library_class(real: Instance) -> bool:
    cls = real.cls
    is_open = cls.is_interface or cls.is_abstract or cls.module.name in ("builtins", "typing")
    return not (cls.module.is_project or is_open)


def _misspelt(name: str) -> str:
    """Keep the letter case and the underscores, by which some reals tell their kinds of member apart."""
    stem = name.rstrip("_")
    return f"{stem}{NOWHERE}{name.removeprefix(stem)}"
