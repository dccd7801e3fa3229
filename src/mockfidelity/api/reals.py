"""What we know a real to be."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import TYPE_CHECKING, Any

from mockfidelity.core.reasons import Reason

if TYPE_CHECKING:
    from mockfidelity.api.classes import Class
    from mockfidelity.api.scopes import Scope
    from mockfidelity.core.sightings import Shape

MAX_ARMS = 128
MAX_PARTS = 120
NO_LITERAL: Any = ...


class Real:
    """One of the classes below."""

    __slots__ = ()


Lazy = Callable[[], Real]


@dataclass(frozen=True)
class Unknown(Real):
    """Something that inference could not follow. In a union, it says that the other types are not all.

    An `injected` one is no failure of ours: production leaves the choice to code outside the project, as a public
    function does with its parameters. It casts no doubt on what production itself supplies.
    """

    reason: str
    injected: bool = False
    code: Reason = field(default=Reason.OTHER, kw_only=True)


class Basis(Enum):
    """What types rest on, where that is less than production's own code and the libraries' annotations."""

    MEMBERS = "the members that production uses on the value"
    DOCSTRING = "a docstring"
    OTHER_TEST = "the real objects that other tests passed"
    TEST_CLAIM = "what a test says that its double stands for"
    LEARNED = "what a run against the real service gave"
    UNCHECKED_ANNOTATION = "an annotation of the project's, over code that does not bear it out"


@dataclass(frozen=True)
class WeakBasis(Unknown):
    """In a union, this says what the other types rest on.

    As a member of the union it comes through every later step, so whatever is got from a guess is a guess too.
    `binding.confidence` decides what each basis is worth.
    """

    basis: Basis = field(kw_only=True)


@dataclass(frozen=True)
class OtherEntry(Unknown):
    """Among a container's contents, this is an entry that is not known. It may be the very one that is read.

    In `{"files": link, "mail": SMTP()}`, the SMTP says nothing about what is under "files".
    """


def contents(entries: Iterable[Real]) -> Real:
    """Return what a container holds, in which each entry has a key or a place of its own."""
    given = list(entries)
    if not any(map(solid, given)):
        return union(given)
    return union(entry if solid(entry) else union(map(_as_other_entry, arms(entry))) for entry in given)


def _as_other_entry(arm: Real) -> Real:
    return OtherEntry(arm.reason, code=arm.code) if isinstance(arm, Unknown) and arm not in (CYCLE, RECURRING) else arm


def resting_on(real: Real, basis: Basis, reason: str) -> Real:
    """Return the same types, on a weak basis. `reason` completes "a warning, since ..."."""
    # An annotation goes on serving as the declared type, for overloads and the like.
    is_annotation = basis is Basis.UNCHECKED_ANNOTATION
    code = Reason.ANNOTATION_ONLY if is_annotation else Reason.WEAK_BINDING
    return union([real, WeakBasis(reason, injected=is_annotation, code=code, basis=basis)])


def bases_of(real: Real) -> set[Basis]:
    return {arm.basis for arm in arms(real) if isinstance(arm, WeakBasis)}


ANY = Unknown("the real is annotated Any", code=Reason.UNTYPED)
CYCLE = Unknown("its value depends on itself", code=Reason.TOO_COMPLEX)
SENTINEL = Unknown("production only ever sets it to None or a sentinel", injected=True, code=Reason.UNBOUND)
RECURRING = Unknown("it is computed from itself", code=Reason.TOO_COMPLEX)


@dataclass(frozen=True)
class Data(Real):
    """Whatever JSON can hold."""


@dataclass(frozen=True)
class Union(Real):
    arms: tuple[Real, ...]


NEVER = Union(())


@dataclass(frozen=True)
class ModuleObject(Real):
    name: str


@dataclass(frozen=True)
class Instance(Real):
    """An `exact` one is of no subclass. `items` are a tuple's. `settings` are an adapter's own notes."""

    cls: Class
    args: tuple[Real, ...] = ()
    exact: bool = False
    literal: Any = NO_LITERAL
    items: tuple[Real, ...] | None = None
    settings: tuple[tuple[str, Any], ...] = ()

    def __hash__(self) -> int:
        """Leave out what the instance holds, which may be a deep structure."""
        return hash((self.cls, self.exact, self.literal, len(self.args)))

    def setting(self, name: str) -> Any:
        return dict(self.settings).get(name)

    def with_settings(self, **settings: Any) -> Instance:
        return replace(self, settings=tuple((dict(self.settings) | settings).items()))


@dataclass(frozen=True)
class ClassObject(Real):
    of: Real


@dataclass(frozen=True)
class Super(Real):
    after: Class
    receiver: Real


@dataclass(frozen=True)
class Variable(Real):
    """A type variable. `bound` is what it may be, and `default` what it is when nothing decides."""

    name: str
    bound: Lazy | None = field(default=None, compare=False)
    default: Lazy | None = field(default=None, compare=False)


SELF = Variable("Self")


@dataclass(frozen=True)
class Special(Real):
    """One of `typing`'s forms, such as Optional."""

    name: str


@dataclass(frozen=True)
class Form(Real):
    """A type expression that is used as a value, as on the right of an alias."""

    meaning: Real


class Proof(Enum):
    """Who says that a record has no other keys."""

    TYPED_DICT = "TypedDict"
    MODEL = "service model"
    LEARNED = "learned shape"
    LITERALS = "dict that the real builds"
    NOBODY = "nobody"


@dataclass(frozen=True)
class Field:
    value: Lazy
    required: bool = False


@dataclass(frozen=True)
class Record(Real):
    """A dict with known keys. It may also have keys that are data, such as ids."""

    path: str
    proof: Proof
    fields: Callable[[], Mapping[str, Field]] = field(compare=False)
    scope: Scope | None = field(default=None, compare=False)
    has_data_keys: bool = False


class Passing(Enum):
    POSITIONAL = "positional"
    EITHER = "positional or keyword"
    KEYWORD = "keyword"
    REST = "*"
    KEYWORDS = "**"

    @property
    def is_variadic(self) -> bool:
        return self in (Passing.REST, Passing.KEYWORDS)


@dataclass(frozen=True)
class Parameter:
    name: str
    passing: Passing = Passing.EITHER
    required: bool = False
    accepts: Lazy = lambda: ANY
    annotation: ast.expr | None = None
    default: ast.expr | None = None


@dataclass(frozen=True)
class Signature:
    """`scope` is the function's own, where source defines it. `enforced` says that the real checks argument types."""

    parameters: tuple[Parameter, ...]
    returns: Lazy
    scope: Scope | None = None
    enforced: bool = False


@dataclass(frozen=True)
class Routine(Real):
    """A callable that is known by its signature alone: from a Callable annotation, or from an adapter."""

    path: str
    signature: Signature


class Wrapping(Enum):
    NONE = "none"
    CACHED = "cached"
    CONTEXT = "contextlib._GeneratorContextManager"
    ASYNC_CONTEXT = "contextlib._AsyncGeneratorContextManager"


@dataclass(frozen=True)
class Function(Real):
    """A `def`. It is bound if it has a `receiver`. `decorated` means that it runs behind a transparent decorator.

    A `wrapper` hands the arguments on, but makes the result itself. It `takes_more_keywords` if it keeps those.
    """

    scope: Scope
    overloads: tuple[Scope, ...] = ()
    receiver: Real | None = None
    closure: Frame | None = None
    wrapping: Wrapping = Wrapping.NONE
    decorated: bool = False
    wrapper: Function | None = None
    takes_more_keywords: bool = False

    def __hash__(self) -> int:
        return hash((self.scope, getattr(self.receiver, "cls", None)))

    @property
    def path(self) -> str:
        return self.scope.path


@dataclass(frozen=True, eq=False)
class Argument:
    """`real` is what production's source says it is, and `shape` what a test saw.

    `scope` holds the `node`, and `within` is as in `Arguments`.
    """

    name: str | None
    real: Lazy
    node: ast.expr | None = None
    shape: Shape | None = None
    scope: Scope | None = None
    within: tuple[Scope, ...] = ()


@dataclass(frozen=True, eq=False)
class Arguments:
    """`more_positional` and `more_keywords` stand for a `*` or `**` whose content is unknown.

    `within` are the functions that inference has entered, each with its arguments, to get to this call.
    `spread` is what any one of the arguments from the first `*` on can be.
    """

    given: tuple[Argument, ...] = ()
    more_positional: bool = False
    more_keywords: bool = False
    within: tuple[Scope, ...] = ()
    spread: Lazy | None = None

    @classmethod
    def of(cls, *reals: Real) -> Arguments:
        return cls(tuple(Argument(None, known(real)) for real in reals))

    @property
    def entered(self) -> tuple[Scope, ...]:
        return max([self.within, *(argument.within for argument in self.given)], key=len)

    @property
    def positional(self) -> list[Argument]:
        return [argument for argument in self.given if argument.name is None]

    def find(self, name: str, position: int | None = None) -> Argument | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return next((argument for argument in self.given if argument.name == name), None)

    def literal(self, name: str, position: int | None = None) -> Any:
        """Return an argument's value if it is one known constant, else NO_LITERAL."""
        argument = self.find(name, position)
        real = argument and argument.real()
        return real.literal if isinstance(real, Instance) else NO_LITERAL


UNKNOWN_ARGUMENTS = Arguments((), more_positional=True, more_keywords=True)
# A body is read with these, to learn whether its result depends on its arguments at all.
ANY_ARGUMENTS = Arguments((), more_positional=True, more_keywords=True)


@dataclass(frozen=True)
class Partial(Real):
    callee: Real
    arguments: Arguments


@dataclass(frozen=True)
class Frame:
    """A scope, with what is known of the call that entered it."""

    scope: Scope
    receiver: Real | None = None
    arguments: Arguments | None = None
    outer: Frame | None = None

    @property
    def entered(self) -> tuple[Scope, ...]:
        """Return the `within` of a call that is made in this frame."""
        around = self.outer.entered if self.outer else ()
        if self.arguments is None:
            return around
        return max(around, (*self.arguments.entered, self.scope), key=len)

    def __hash__(self) -> int:
        """Every answer is looked up by its frame, whose receiver may be a deep structure."""
        return hash((self.scope, self.arguments, getattr(self.receiver, "cls", None)))


class MemberKind(Enum):
    METHOD = "method"
    PROPERTY = "property"
    ATTRIBUTE = "attribute"
    DYNAMIC = "dynamic attribute"


@dataclass(frozen=True)
class Member:
    """Something that `holder` offers. `refuses_writes` is the reason, if it cannot be assigned.

    Two lookups of one member are equal, although each makes a `value` function of its own.
    """

    holder: Real
    name: str
    kind: MemberKind
    value: Lazy = field(compare=False)
    scope: Scope | None = None
    node: ast.AST | None = None
    refuses_writes: str = ""
    # Whether a `__getattr__` gives it that has such a member for every name, as a database has collections.
    is_for_any_name: bool = False


@dataclass(frozen=True)
class Absent:
    """Something that `holder` lacks. An adapter that is `certain` spares the look at the imported library."""

    holder: Real
    name: str
    refuses_writes: str = ""
    certain: bool = False
    # Why it is only likely to be absent, as a field is that an open model does not declare.
    doubt: str = ""


Lookup = Member | Absent | Unknown


def known(real: Real) -> Lazy:
    return lambda: real


def arms(real: Real) -> tuple[Real, ...]:
    """Return the members of a union, or else the real alone."""
    return real.arms if isinstance(real, Union) else (real,)


def union(reals: Iterable[Real]) -> Real:
    given = list(reals)
    if len(given) == 1:
        return given[0]
    found = tuple(dict.fromkeys([arm for real in given for arm in arms(real)]))
    if len(found) > MAX_ARMS and len(set(map(widened, found))) > MAX_ARMS:
        return Unknown(f"it can be any of more than {MAX_ARMS} types", code=Reason.TOO_COMPLEX)
    return found[0] if len(found) == 1 else Union(found)


def widened(real: Real) -> Real:
    """Forget which constant a value is."""
    return (
        Instance(real.cls, exact=real.exact) if isinstance(real, Instance) and real.literal is not NO_LITERAL else real
    )


def _is_too_large(real: Real) -> bool:
    """Tell whether what the arms hold, at all depths, comes to more than the limit."""
    if not isinstance(real, Union | Function) and not (isinstance(real, Instance) and (real.args or real.items)):
        return False
    waiting, left = list(arms(real)), MAX_PARTS + len(arms(real))
    while waiting and left:
        part, left = waiting.pop(), left - 1
        if isinstance(part, Instance):
            waiting += (*part.args, *(part.items or ()))
        elif isinstance(part, Union):
            waiting += part.arms
        elif isinstance(part, Function) and part.receiver:
            waiting.append(part.receiver)
    return bool(waiting)


def bounded(real: Real) -> Real:
    """Forget what a very large type's containers hold. One that is put into itself would double at every step."""
    if not _is_too_large(real):
        return real
    unknown = Unknown(f"its type has more than {MAX_PARTS} parts", code=Reason.TOO_COMPLEX)

    def emptied(arm: Real) -> Real:
        if isinstance(arm, Function) and arm.receiver:
            return replace(arm, receiver=emptied(arm.receiver))
        return replace(arm, args=(unknown,) * len(arm.args), items=None) if isinstance(arm, Instance) else arm

    return union(map(emptied, arms(real)))


def is_of(real: Real, *paths: str) -> bool:
    """Tell whether a real is an instance of a class that is defined at one of these paths, or of a subclass."""
    return isinstance(real, Instance) and real.cls.derives_from(*paths)


def is_none(real: Real) -> bool:
    return isinstance(real, Instance) and real.cls.path == "types.NoneType"


def is_plain(real: Real) -> bool:
    """Tell whether a real is of a builtin type, such as a str or a dict, or is only known by one of `typing`'s."""
    return isinstance(real, Instance) and real.cls.module.name in ("builtins", "typing")


def is_own(real: Real) -> bool:
    """Tell whether a real is an instance of one of the project's classes."""
    return isinstance(real, Instance) and real.cls.module.is_project


def is_placeholder(real: Real) -> bool:
    """None and `object()` hold a place until the real arrives, and say nothing about it."""
    if not isinstance(real, Instance):
        return False
    return is_none(real) or (real.exact and real.cls.path in ("builtins.object", "types.EllipsisType"))


def solid(real: Real) -> list[Real]:
    """Return the known types that a value can have: `Client | None | Unknown` gives the Client."""
    return [arm for arm in arms(real) if not isinstance(arm, Unknown) and not is_placeholder(arm)]


def doubts(real: Real) -> list[Unknown]:
    """Return the members of a union that could not be followed, which leave its known types in doubt."""
    return [arm for arm in arms(real) if isinstance(arm, Unknown) and not arm.injected and arm != CYCLE]


def is_settled(real: Real) -> bool:
    """Tell whether a value has known types, and nothing casts doubt on them."""
    return bool(solid(real)) and not doubts(real)


def each(real: Real, step: Callable[[Real], Real]) -> Real:
    """Take a step from every arm. A step from None would fail, so it yields nothing."""
    results: list[Real] = []
    for arm in arms(real):
        if isinstance(arm, Unknown):
            results.append(RECURRING if arm == CYCLE else arm)
        elif not is_placeholder(arm):
            results.append(step(arm))
    return union(results) if results else SENTINEL


def substitute(real: Real, lookup: Callable[[Variable], Real]) -> Real:
    match real:
        case Variable():
            return lookup(real)
        case Union():
            return union(substitute(arm, lookup) for arm in real.arms)
        case Instance() if real.args:
            items = real.items and tuple(substitute(item, lookup) for item in real.items)
            return replace(real, args=tuple(substitute(arg, lookup) for arg in real.args), items=items)
        case ClassObject():
            return each(substitute(real.of, lookup), ClassObject)
        case Routine():

            def later(lazy: Lazy) -> Lazy:
                return lambda: substitute(lazy(), lookup)

            taken = tuple(replace(each, accepts=later(each.accepts)) for each in real.signature.parameters)
            return replace(
                real, signature=replace(real.signature, parameters=taken, returns=later(real.signature.returns))
            )
    return real


def variables(real: Real) -> list[Variable]:
    found: list[Variable] = []

    def note(variable: Variable) -> Real:
        found.append(variable)
        return variable

    substitute(real.signature.returns() if isinstance(real, Routine) else real, note)
    return list(dict.fromkeys(found))
