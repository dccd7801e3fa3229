"""Bind one sighting: find its operand's possible reals, and describe the use against each."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from mockfidelity.api.reals import (
    Absent,
    Arguments,
    Frame,
    Function,
    Instance,
    Member,
    MemberKind,
    ModuleObject,
    Proof,
    Real,
    Record,
    Routine,
    arms,
    is_none,
    is_of,
    is_settled,
    solid,
)
from mockfidelity.api.scopes import Scope
from mockfidelity.binding import arguments, forwarding, narrowing, reliance, usage
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.dead_features import lacks_fallback
from mockfidelity.binding.defaults import as_default
from mockfidelity.binding.played_arms import played
from mockfidelity.binding.syntax import contexts, operand_of
from mockfidelity.binding.use import Use
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import PROTOCOLS, Claim, DoubleKind, How, Op, Sighting, Supply
from mockfidelity.inference import acceptance, names, protocols
from mockfidelity.inference.fit import fits
from mockfidelity.inference.members import is_special
from mockfidelity.inference.provenance import Provenance
from mockfidelity.inference.typehints import is_vague


@dataclass
class Binding:
    """A sighting, with what its operand really is."""

    api: Binder
    sighting: Sighting
    node: Any
    scope: Scope

    def __post_init__(self) -> None:
        self.site, self.frame = self.sighting.site, Frame(self.scope)
        self.operand = operand_of(self.site, self.node)
        self.parent = self.scope.parents[self.node]
        self.member = self.site.member
        self.provenance = Provenance()
        self.real = self._import() if self.site.op is Op.IMPORT else self._infer(self.operand)
        self.dead_test = self._dead_test() if self.real == narrowing.UNREACHED else ""
        if self.site.op is Op.CALL and not self.member:
            self.real = as_default(self.api, self.real, self.node, self.scope)
        # Where the receiver is unknown, a test may still have said what the callee is.
        is_lost = self.site.op is Op.CALL and self.member and not solid(self.real)
        if is_lost and solid(callee := self._infer(self.node)):
            self.real, self.member = callee, ""

    def _infer(self, node: ast.expr) -> Real:
        with self.api.query() as self.provenance:
            real = self.api.infer(node, self.frame)
        if isinstance(real, names.Undefined) and self.sighting.supply is Supply.FORCED and isinstance(node, ast.Name):
            self.member = node.id
            return ModuleObject(self.scope.module.name)
        return real

    def _dead_test(self) -> str:
        """Where an `isinstance` keeps a library's real from the only branch, bind the operand as it is tested."""
        for test, classes, outcome in narrowing.class_tests(self.operand, self.scope):
            if outcome and isinstance(test, ast.Call) and lacks_fallback(test, self.scope):
                tested = self._infer(test.args[0])
                kinds = [arm for arm in arms(tested) if not is_none(arm)]
                if kinds and all(isinstance(arm, Instance) and _is_concrete_library_class(arm) for arm in kinds):
                    self.real = tested
                    return ast.unparse(classes)
        return ""

    def _import(self) -> Real:
        """Return the deepest module that exists, and make the next name the member."""
        module = self.scope.module.imported(self.parent) if self.member else self.node.name
        self.operand = None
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
        return claim.how not in (How.PATCH, How.NAME) or not is_settled(self.real) or is_vague(self.real)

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
        plain = [Instance(arm.cls) if isinstance(arm, Instance) else arm for arm in solid(self.real)]
        return any(fits(self.api, value, arm) for arm in plain if not isinstance(arm, Function | Routine))

    def bears_out(self, real: Real) -> bool:
        """Tell whether nothing defines the member, and a real has all else that production uses on the operand."""
        project = self.api.project
        variable = usage.variable_of(self.operand, self.scope) if self.operand and self.member else None
        if variable is None or not isinstance(real, Instance):
            return False
        return project.fitting.explains(real.cls, usage.usage_of(project.shallow, [variable]), self.member)

    def candidates(self) -> list[Real]:
        found = played(self.api, solid(self.real), self.sighting.tag)
        # None is a placeholder in a variable, but as a call's only result it is what production would await.
        is_direct = self.site.op in (Op.AWAIT, Op.ENTER, Op.ASYNC_ENTER) and isinstance(self.operand, ast.Call)
        return found or ([self.real] if is_direct and is_none(self.real) else [])

    @cached_property
    def call(self) -> ast.Call | None:
        """Return the call that this use makes, itself or through `to_thread` or the like."""
        if self.site.op is Op.CALL:
            return self.parent if isinstance(self.parent, ast.Call) else None
        is_value = self.site.op is Op.PASS or (self.site.op is Op.READ and self.operand is not self.node)
        return forwarding.forwarded_call(self.api, self.node, self.scope) if is_value else None

    @cached_property
    def arguments(self) -> Arguments:
        assert self.call
        return arguments.observed(self.api, self.call, self.frame, dict(self.sighting.arguments))

    @property
    def has_fixed_arguments(self) -> bool:
        """Tell whether the call has the same form whoever runs it."""
        call = self.call
        return bool(call and all(k.arg for k in call.keywords) and not any(type(a) is ast.Starred for a in call.args))

    def use(self, real: Real) -> Use:
        api, op = self.api, self.site.op
        if (
            isinstance(real, Record)
            and real.proof is Proof.LEARNED
            and not api.project.learned.applies(api, real, self.scope, self.key)
        ):
            real = replace(real, proof=Proof.NOBODY)
        use = Use(self.sighting, real, producer=self.provenance.producer, key=self.key)
        use.stand_in = None if self.is_genuine else self.value
        if self.dead_test:
            return replace(use, dead_test=self.dead_test)
        use.in_coroutine = isinstance(self.scope.node, ast.AsyncFunctionDef)
        if self.member:
            use.found = api.member(real, self.member)
        elif op in PROTOCOLS:
            use.found = protocols.support(api, real, op)
        match op:
            case Op.CALL:
                self._call(use)
                use.clash = reliance.key_clash(api, real) if use.key is not None else None
            case Op.READ | Op.PASS if self.sighting.kind is not DoubleKind.VALUE and self.call:
                self._call(use)
            case Op.READ if isinstance(use.found, Member) and use.found.kind is MemberKind.METHOD:
                use.contexts = contexts(self.node, self.scope)
            case Op.WRITE if isinstance(use.found, Absent):
                use.is_augmented = isinstance(self.parent, ast.AugAssign)
                # Python itself reads the special names.
                use.is_read_back = is_special(self.member) or api.project.search.reads(self.member)
            case Op.WRITE if (
                isinstance(use.found, Member) and use.found.kind is MemberKind.METHOD and _is_slotted(real)
            ):
                use.found = replace(use.found, refuses_writes="is a method of a class with __slots__")
            case Op.PROBE:
                use.lacks_fallback = lacks_fallback(self.parent, self.scope)
            case Op.TRUTH if isinstance(real, Function):
                # `if self.callback:` asks whether there is one, but a yes-or-no method was meant to be called.
                is_method = (
                    use.producer is not None and use.producer.kind is MemberKind.METHOD and real.receiver is not None
                )
                is_bare = is_method and not acceptance.accepts(api, real, Arguments()).problem
                use.is_predicate = is_bare and all(
                    is_of(arm, "builtins.bool") for arm in arms(api.result(real, Arguments()))
                )
            case Op.TRUTH:
                found = api.member(real, "__bool__")
                use.found = (
                    Absent(real, "__bool__", certain=True)
                    if isinstance(found, Member) and protocols.is_disabled(found)
                    else None
                )
            case Op.SUBSCRIPT:
                use.clash = reliance.subscript_clash(api, real, self.parent.slice)
            case Op.CONTAINS:
                use.clash = reliance.membership_clash(real, self.parent.left)
                use.clash = use.clash or (reliance.key_clash(api, real) if use.key is not None else None)
            case Op.OPERATE | Op.PASS if isinstance(use.stand_in, Instance):
                check = reliance.operator_clash if op is Op.OPERATE else reliance.onward_clash
                use.clash = check(api, real, use.stand_in, self.node, self.frame)
        return use

    @property
    def key(self) -> str | None:
        """Return the literal key that the use looks up."""
        match self.parent:
            case ast.Subscript(slice=ast.Constant(value=str() as key)) if self.site.op is Op.SUBSCRIPT:
                return key
            case ast.Compare(left=ast.Constant(value=str() as key)) if self.site.op is Op.CONTAINS:
                return key
            case ast.Call(args=[ast.Constant(value=str() as key), *_]) if self.member in ("get", "pop"):
                return key if self.site.op is Op.CALL else None
        return None

    def _call(self, use: Use) -> None:
        if self.member and not isinstance(use.found, Member):
            return
        api = self.api
        callee = (
            as_default(api, use.found.value(), self.node, self.scope) if isinstance(use.found, Member) else use.real
        )
        answers = [(arm, acceptance.accepts(api, arm, self.arguments)) for arm in arms(callee) if not is_none(arm)]
        answers = [(arm, answer) for arm, answer in answers if not getattr(arm, "injected", False)] or answers
        if not answers:
            use.acceptance = acceptance.Acceptance(
                doubt="production only ever sets it to None", doubt_code=Reason.UNBOUND
            )
            return
        use.callee, use.acceptance = min(answers, key=lambda each: _rank(each[1]))
        if use.acceptance.is_callable and not use.acceptance.problem and not (self.is_genuine and self.value):
            use.misfit = arguments.misfit(api, use.acceptance)
        if use.op is not Op.CALL:
            return
        use.contexts = contexts(self.parent, self.scope)
        if any(map(_may_be_async, arms(callee))):
            use.result = api.result(callee, self.arguments)


def _is_concrete_library_class(real: Instance) -> bool:
    cls = real.cls
    is_open = cls.is_interface or cls.is_protocol or cls.module.name in ("builtins", "typing")
    return not (cls.module.is_project or is_open)


def _is_slotted(real: Real) -> bool:
    """Tell whether a library's instances have no `__dict__`, although those of a test's subclass do."""
    if not isinstance(real, Instance) or real.cls.module.is_project or real.cls.is_interface:
        return False
    slots = [cls.slots for cls in real.cls.mro[:-1] if not cls.is_interface]
    return any(slots) and all("__dict__" not in (own or ()) for own in slots)


def _rank(answer: acceptance.Acceptance) -> tuple[bool, bool, bool]:
    return not answer.is_callable, bool(answer.problem), bool(answer.doubt)


def _may_be_async(callee: Real) -> bool:
    """Spare following the body of every project function, only to learn that it returns no coroutine."""
    if not isinstance(callee, Function):
        return isinstance(callee, Routine)
    return isinstance(callee.scope.node, ast.AsyncFunctionDef) or not callee.scope.module.is_project
