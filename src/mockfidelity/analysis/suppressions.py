"""Why a use that its real refuses may still be no fault. Any one of `SUPPRESSIONS` leaves the use unverified.

So does one of `RIVALS`, unless the rest of production's use of the value bears the known class out.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace

from mockfidelity.analysis.confirm import Confirmer
from mockfidelity.api.describe import describe
from mockfidelity.api.reals import (
    Absent,
    ClassObject,
    Frame,
    Instance,
    Member,
    MemberKind,
    Real,
    Record,
    Routine,
    Unknown,
    arms,
    doubts,
    is_of,
    solid,
    union,
)
from mockfidelity.api.scopes import Scope, dotted
from mockfidelity.binding import guards, keys, relays
from mockfidelity.binding.binder import ONLY_DOCUMENTED, ONLY_FITS, SEEN_ELSEWHERE, Binder, may_be
from mockfidelity.binding.bound_use import Binding
from mockfidelity.binding.defaults import as_default
from mockfidelity.binding.flags import definitions_of
from mockfidelity.binding.learned import ONLY_LEARNED
from mockfidelity.binding.syntax import origins, refers_to, spells
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Exposure
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import DoubleKind, How, Op, Supply
from mockfidelity.inference.containers import FILLED_BY_CALLEE
from mockfidelity.inference.members import is_special
from mockfidelity.inference.naming import scope_of
from mockfidelity.rules import bad_call, invented_key, invented_setter, kind_mismatch, registry, wrong_argument_type
from mockfidelity.rules.rule import Rule, Violation


@dataclass(frozen=True)
class Suspect:
    """A use that breaks a rule. `thorough` follows callers even past an annotation.

    `passed` are the classes of the reals that went through the same site in some test.
    """

    binding: Binding
    use: Use
    violation: Violation
    confirmer: Confirmer
    thorough: Binder
    passed: tuple[str, ...] = ()

    def breaks(self, *rules: Rule) -> bool:
        return any(self.violation.rule == rule.name for rule in rules)

    @property
    def home(self) -> Scope | None:
        """Return where the real is defined."""
        return scope_of(self.binding.api, self.use.real)

    @property
    def is_on_self(self) -> bool:
        operand = self.binding.operand
        return operand is not None and dotted(operand) == self.binding.scope.receiver_name != ""

    @property
    def is_open(self) -> bool:
        """Tell whether the operand may also be something that production does not show."""
        return any(isinstance(arm, Unknown) and arm != ONLY_LEARNED for arm in arms(self.binding.real))


Reasons = tuple[tuple[Reason, Callable[[Suspect], str]], ...]


def suppression(suspect: Suspect) -> Doubt | None:
    """Return the first reason, if any, to let a suspect go."""
    return _first(SUPPRESSIONS, suspect)


def rival(suspect: Suspect) -> Doubt | None:
    """Say why the operand may be some other thing, which cannot be followed."""
    return _first(RIVALS, suspect)


def _first(reasons: Reasons, suspect: Suspect) -> Doubt | None:
    return next((Doubt(code, text) for code, says in reasons if (text := says(suspect))), None)


def is_own(real: Real) -> bool:
    return isinstance(real, Instance) and real.cls.module.is_project


def _duck_typing(it: Suspect) -> str:
    """Probing one's own objects, plain values, special methods or whatever a user passes is no dead feature."""
    if it.use.op is not Op.PROBE:
        return ""
    is_dependency = it.home and not it.home.module.is_project and it.home.module.name != "builtins"
    is_closed = not any(isinstance(arm, Unknown) for arm in arms(it.binding.real))
    is_closed &= not (isinstance(it.use.found, Absent) and it.use.found.doubt)
    return "" if is_dependency and is_closed and it.binding.member[0] != "_" else "production probes for it first"


def _guarded(it: Suspect) -> str:
    binding = it.binding
    if it.use.op is Op.PROBE:
        return ""
    guard = guards.guard(binding.api, binding.node, binding.operand, binding.scope, it.violation.raises)
    return guard and f"the real refuses this, but {guard} guards it"


def _guarded_keyword(it: Suspect) -> str:
    binding, culprit = it.binding, it.violation.culprit
    if not (it.breaks(bad_call.RULE, wrong_argument_type.RULE) and binding.call and culprit and culprit.node):
        return ""
    guard = guards.keyword_guard(binding.api, binding.call, culprit.name, culprit.node, binding.scope)
    return guard and f"the real refuses {culprit.name!r}, but {guard} guards it"


def _key_with_a_fallback(it: Suspect) -> str:
    record, key, operand = it.use.real, it.use.key, it.binding.operand
    if not (it.breaks(invented_key.RULE) and isinstance(record, Record) and key and operand):
        return ""
    has_another = record.fields().keys() & keys.alternatives(operand, key, it.binding.scope)
    return f"the real lacks the key {key!r}, but production also tries one that it has" if has_another else ""


def _relayed_arguments(it: Suspect) -> str:
    call = it.binding.call
    is_relayed = it.breaks(bad_call.RULE) and call and relays.is_relayed(it.binding, call, it.violation.culprit)
    return "the real refuses these arguments, but production only passes them on from the test" if is_relayed else ""


def _garbage_on_purpose(it: Suspect) -> str:
    has_raised = it.breaks(wrong_argument_type.RULE) and it.binding.sighting.result is None
    return "the double raised, so the test may be passing garbage on purpose" if has_raised else ""


def _another_callers_callee(it: Suspect) -> str:
    call = it.binding.call
    if not (it.breaks(bad_call.RULE, wrong_argument_type.RULE) and call):
        return ""
    is_paired = relays.is_paired_by_callers(it.binding, call, it.violation.culprit)
    return f"{describe(it.use.real)} may be what another caller passes, with other arguments" if is_paired else ""


def _another_callers_object(it: Suspect) -> str:
    """A real that tests showed in some other function may have been on its way to another caller or subclass."""
    binding, scope = it.binding, it.binding.scope
    if SEEN_ELSEWHERE not in arms(binding.real) or binding.operand is None:
        return ""
    spellings = set(origins(binding.operand, scope))
    is_near = any(
        name in spellings and (there is scope or (there.parent is scope.parent and name.startswith("self.")))
        for there, name in binding.api.project.sites.seen
    )
    return "" if is_near else f"tests showed {describe(it.use.real)} only elsewhere, and it may not come this way"


def _value_from_a_sibling(it: Suspect) -> str:
    """A base class's constructor keeps what any subclass is given, and most of those calls cannot be found."""
    binding, scope, use = it.binding, it.binding.scope, it.use
    if binding.provenance.claimed or not (scope.receiver_name and scope.parent and binding.operand):
        return ""
    value = use.found.value() if it.is_on_self and isinstance(use.found, Member) else binding.real
    made = [arm.of if isinstance(arm, ClassObject) else arm for arm in solid(value)]
    if not all(map(is_own, made)) or not any(isinstance(arm, Unknown) for arm in arms(value)):
        return ""
    cls = binding.api.class_at(scope.parent)
    for spelling in origins(binding.node, scope):
        name = spelling.removeprefix(f"{scope.receiver_name}.")
        stores = [] if name == spelling or cls.stores(name) else [s for base in cls.mro for s in base.stores(name)]
        if stores and all(store.scope.name == "__init__" and isinstance(store.node, ast.Name) for store in stores):
            return f"{name} is set by a base class, from what other subclasses may be given"
    return ""


def _configured_class(it: Suspect) -> str:
    """After `made = self.factory()`, the class is whichever the object was set up with, here or by a subclass."""
    binding, scope = it.binding, it.binding.scope
    if binding.provenance.claimed or not (is_own(it.use.real) and it.is_open and binding.operand):
        return ""
    for value in [binding.operand, *(each.node for each in scope.index.definitions(dotted(binding.operand)))]:
        match value:
            case ast.Call(func=ast.Attribute(value=ast.Name(id=scope.receiver_name), attr=name) as factory):
                if any(isinstance(arm, ClassObject) for arm in arms(binding.api.infer(factory, binding.frame))):
                    return f"{name} may be set to another class than {describe(it.use.real)}"
    return ""


def _real_passed(it: Suspect) -> str:
    """What ran outranks what is declared, where the very kind of real that we say refuses went through this site."""
    binding, real = it.binding, it.use.real
    # Another caller may give other values or spreads, and `get` or a coroutine that is dropped passes in silence.
    is_about_arguments = it.use.misfit or (it.breaks(bad_call.RULE) and not binding.has_fixed_arguments)
    is_silent = not it.violation.raises or it.use.key is not None or (binding.call and it.use.op is not Op.CALL)
    if is_about_arguments or is_silent:
        return ""
    for path in it.passed:
        if isinstance(real, Instance):
            ran = [arm for arm in solid(binding.api.instance(path)) if is_of(arm, real.cls.path)]
        else:
            ran = [arm for arm in solid(binding.api.resolve(path)) if type(arm) is type(real) and may_be(arm, real)]
        if ran:
            return f"the real {describe(ran[0])} passed this very line in another test"
    return ""


def _own_new_attribute(it: Suspect) -> str:
    is_unread = it.breaks(invented_setter.RULE) and it.violation.exposure is Exposure.DEAD_PROBE
    is_plain = is_unread and it.home and it.home.module.is_project and it.binding.sighting.supply is not Supply.SETTER
    if is_unread and is_of(it.use.real, "builtins.BaseException"):
        return "production gives an exception an attribute, for whoever catches it"
    return "production gives its own object a new attribute" if is_plain else ""


def _placeholder(it: Suspect) -> str:
    """`{}`, `""`, `False` or a promise may only hold the place, until production is given the real thing."""
    binding, real = it.binding, it.use.real
    if not isinstance(real, Instance):
        return ""
    if is_own(real):
        holds_place = it.is_open and _is_tested_for(real.cls.name, binding.scope.module.scope)
    else:
        is_blank = real.literal in ("", 0) or real.cls.name == "bool"
        is_written = is_blank and binding.provenance.double in (None, binding.node)
        holds_place = real.cls.module.name == "builtins" and real.exact and (is_written or it.is_open)
    return f"production's own {describe(real)} here may be only a default or a placeholder" if holds_place else ""


def _is_tested_for(name: str, scope: Scope) -> bool:
    tests = (call for call in scope.nodes(ast.Call, "isinstance") if dotted(call.func) == "isinstance")
    inner = (scope.child(node) for node in scope.index.nested)
    return any(refers_to(test, name) for test in tests) or any(_is_tested_for(name, each) for each in inner)


def _unfollowed_arm(it: Suspect) -> str:
    """Where production's own or a plain type refuses, the arm that cannot be followed is the one that it means."""
    binding, real = it.binding, it.use.real
    is_plain = isinstance(real, Instance) and (real.cls.module.name == "builtins" or is_of(real, "typing.Coroutine"))
    if binding.provenance.claimed or not (is_plain or isinstance(real, Record) or is_own(real)):
        return ""
    others = [*doubts(binding.real), *[FILLED_BY_CALLEE] * (FILLED_BY_CALLEE in arms(binding.real))]
    reasons = [arm.reason for arm in others if arm not in (SEEN_ELSEWHERE, ONLY_LEARNED, ONLY_FITS, ONLY_DOCUMENTED)]
    return f"it may be something other than {describe(real)}: {reasons[0]}" if reasons else ""


def _own_mixin(it: Suspect) -> str:
    """A mixin that the project ships for its users has no host in production, so only its name tells."""
    real, found = it.use.real, it.use.found
    is_mixin = it.is_on_self and isinstance(real, Instance) and real.cls.name.lower().endswith("mixin")
    if not (is_mixin and isinstance(found, Absent)):
        return ""
    return f"the class that mixes in {describe(real)} may supply {found.name}"


def _own_propertys_annotation(it: Suspect) -> str:
    """A class's own property may hand on something that cannot be followed, and the double stands for that."""
    found = it.use.found
    if not (it.breaks(kind_mismatch.RULE) and it.is_on_self and isinstance(found, Member)):
        return ""
    is_own_property = found.kind is MemberKind.PROPERTY and found.scope and found.scope.module.is_project
    if not (is_own_property and found.scope and isinstance(found.node, ast.FunctionDef)):
        return ""
    getter = found.scope.child(found.node)
    values = [it.binding.api.infer(node.value, Frame(getter)) for node in getter.index.returns if node.value]
    is_unfollowed = any(isinstance(arm, Unknown) for value in values for arm in arms(value))
    return f"only its annotation says that {found.name} cannot be called" if is_unfollowed else ""


def _callbacks_annotation(it: Suspect) -> str:
    """The project knows the callee only as a `Callable`, and those that it is given may well be async."""
    binding = it.binding
    if it.use.op is not Op.AWAIT or not isinstance(binding.operand, ast.Call):
        return ""
    with binding.api.query() as provenance:
        callees = solid(binding.api.infer(binding.operand.func, binding.frame))
    home = provenance.producer and provenance.producer.scope
    is_callback = any(isinstance(arm, Routine) and arm.path == "Callable" for arm in callees)
    is_ours = not isinstance(home, Scope) or home.module.is_project
    return "only its annotation says that the callback's result cannot be awaited" if is_callback and is_ours else ""


def _other_real(it: Suspect) -> str:
    """The operand can also be a real that accepts the use."""
    binding = it.binding
    for other in dict.fromkeys(_other_reals(it)):
        if other not in solid(binding.real) and registry.violation_of(binding.use(other)) is None:
            return f"it may also be {describe(other)}, which does not refuse this"
    return ""


def _other_reals(it: Suspect) -> list[Real]:
    binding, use, root, is_claimed = it.binding, it.use, it.binding.sighting.root, it.binding.provenance.claimed
    if binding.operand is None:
        return []
    # A test derives from whichever class is handiest, and adds what another kind that production takes would have.
    is_derived = is_claimed and root is not None and root.claim.how is How.BASE
    expected = solid(it.thorough.infer(binding.operand, binding.frame)) if is_derived or not is_claimed else []
    if use.op is Op.CALL and not binding.member:
        expected = solid(as_default(binding.api, union(expected), binding.node, binding.scope))
    others = [*binding.api.seen(binding.operand, binding.scope), *expected]
    ran = it.passed
    others += [] if is_claimed else [real for path in ran for real in solid(binding.api.instance(path))]
    if name := binding.member or getattr(use.found, "name", ""):
        bases = binding.candidates() + expected * is_derived
        # Users who are free to replace production's own default may well do so with one of its subclasses.
        bases = [replace(r, exact=False) if isinstance(r, Instance) and is_own(r) and it.is_open else r for r in bases]
        others += [subclass for real in bases for subclass in it.confirmer.subclasses(real, name, use.producer)]
    if isinstance(use.found, Absent):
        if isinstance(use.real, Instance) and is_own(use.real) and not use.real.exact:
            others += binding.api.hosts(use.real)
        # A claim names a class, and is taken to mean its instances.
        if is_claimed and binding.member and (binding.sighting.kind is DoubleKind.CLASS or is_special(binding.member)):
            others += [ClassObject(real) for real in binding.candidates() if isinstance(real, Instance)]
    return others


def _added_key(it: Suspect) -> str:
    """Production itself puts the missing key into such data."""
    record, key, thorough = it.use.real, it.use.key, it.thorough
    if not isinstance(record, Record) or key is None or key in record.fields():
        return ""
    operand = it.binding.operand
    for each in (
        definitions_of(thorough, operand, it.binding.scope) if isinstance(operand, ast.Name | ast.Attribute) else ()
    ):
        if isinstance(each.node, ast.Dict) and any(name and spells(name, key) for name in each.node.keys):
            return f"{thorough.evidence(each.scope.module, each.node.lineno).place} writes out the key {key!r}"
    for holder, scope in thorough.project.search.given_key(key):
        if record in arms(thorough.infer(holder, Frame(scope))):
            return f"{thorough.evidence(scope.module, holder.lineno).place} adds the key {key!r}"
    return ""


# Each returns its words, or nothing if it does not apply. Those that search the project come last.
SUPPRESSIONS: Reasons = (
    (Reason.GUARDED, _duck_typing),
    (Reason.GUARDED, _guarded),
    (Reason.GUARDED, _guarded_keyword),
    (Reason.GUARDED, _key_with_a_fallback),
    (Reason.REAL_PASSED, _real_passed),
    (Reason.TEST_INPUT, _relayed_arguments),
    (Reason.TEST_INPUT, _garbage_on_purpose),
    (Reason.AMBIGUOUS, _another_callers_callee),
    (Reason.SET_ELSEWHERE, _own_new_attribute),
    (Reason.OPEN_TYPE, _own_mixin),
    (Reason.ANNOTATION_ONLY, _own_propertys_annotation),
    (Reason.ANNOTATION_ONLY, _callbacks_annotation),
    (Reason.AMBIGUOUS, _other_real),
    (Reason.SET_ELSEWHERE, _added_key),
)
RIVALS: Reasons = (
    (Reason.WEAK_BINDING, _another_callers_object),
    (Reason.WEAK_BINDING, _value_from_a_sibling),
    (Reason.WEAK_BINDING, _configured_class),
    (Reason.AMBIGUOUS, _placeholder),
    (Reason.AMBIGUOUS, _unfollowed_arm),
)
