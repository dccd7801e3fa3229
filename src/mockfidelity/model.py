"""The plain data that passes between stages. Nothing here holds an argument's or a result's value.

Stored reports hold an `Observation` and its parts by position, so a new field goes last, with a default.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Rule(StrEnum):
    INVENTED_ATTRIBUTE = "invented-attribute"
    INVENTED_SETTER = "invented-setter"
    INVENTED_PROTOCOL = "invented-protocol"
    INVENTED_TARGET = "invented-target"
    INVENTED_KEY = "invented-key"
    BAD_CALL = "bad-call"
    KIND_MISMATCH = "kind-mismatch"
    ASYNC_MISMATCH = "async-mismatch"
    WRONG_ARGUMENT_TYPE = "wrong-argument-type"
    WRONG_VALUE_TYPE = "wrong-value-type"
    SIGNATURE_DRIFT = "signature-drift"
    UNVERIFIED_DOUBLE = "unverified-double"
    PIN_MISMATCH = "pin-mismatch"
    UNPINNED_DEPENDENCY = "unpinned-dependency"
    INVENTED_PACKAGE = "invented-package"
    NEVER_REAL = "never-real"
    CONTRACT_DIVERGENCE = "contract-divergence"


OFF_BY_DEFAULT = frozenset({Rule.SIGNATURE_DRIFT, Rule.UNVERIFIED_DOUBLE, Rule.UNPINNED_DEPENDENCY, Rule.NEVER_REAL})


class Level(StrEnum):
    OFF = "off"
    WARNING = "warning"
    ERROR = "error"
    STRICT = "strict"


class Severity(StrEnum):
    WARNING = "warning"
    ERROR = "error"


class Verdict(StrEnum):
    FAITHFUL = "faithful"
    UNVERIFIED = "unverified"
    UNFAITHFUL = "unfaithful"


class Op(StrEnum):
    """What production does to an operand."""

    READ = "read"
    WRITE = "write"
    CALL = "call"
    PROBE = "probe"
    IMPORT = "import"
    AWAIT = "await"
    ENTER = "with"
    ASYNC_ENTER = "async with"
    ITERATE = "iterate"
    ASYNC_ITERATE = "async iterate"
    NEXT = "next"
    SUBSCRIPT = "subscript"
    STORE = "store item"
    CONTAINS = "contains"
    LENGTH = "len"
    TRUTH = "test for truth"
    OPERATE = "operate"
    PASS = "pass"


# The special methods that can serve each operation, best first.
PROTOCOLS = {
    Op.AWAIT: ("__await__",),
    Op.ENTER: ("__enter__",),
    Op.ASYNC_ENTER: ("__aenter__",),
    Op.ITERATE: ("__iter__", "__getitem__"),
    Op.ASYNC_ITERATE: ("__aiter__",),
    Op.NEXT: ("__next__",),
    Op.SUBSCRIPT: ("__getitem__",),
    Op.STORE: ("__setitem__",),
    Op.CONTAINS: ("__contains__", "__iter__", "__getitem__"),
    Op.LENGTH: ("__len__",),
}

# Nearly every object allows these, so they count as uses only where they go wrong.
INCIDENTAL = frozenset({Op.TRUTH, Op.OPERATE, Op.PASS})


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Evidence(NamedTuple):
    place: Place | None
    text: str


class Site(NamedTuple):
    """One operation in production. The span is the attribute's where there is a member, else the operand's."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    op: Op
    member: str


class Shape(NamedTuple):
    """A value's type and structure. An empty `type` is a double, which could stand for anything."""

    type: str
    truth: bool | None = None
    items: tuple["Shape", ...] = ()
    fields: tuple[tuple[str, "Shape"], ...] = ()
    complete: bool = False


class Kind(StrEnum):
    MOCK = "mock"
    FAKE = "fake"
    CLASS = "fake class"
    NAMESPACE = "namespace"
    FUNCTION = "function"
    MODULE = "module"
    OBJECT = "object"
    VALUE = "value"


class How(StrEnum):
    """The ways in which a test itself says what a double stands for."""

    DECLARED = "declaration"
    SPEC = "spec"
    PATCH = "patch target"
    BASE = "base class"
    NAME = "name"
    REPLACED = "replaced member"


FAKE_NAME = r"_*(?:Fake|Stub|Mock|Dummy)([A-Z]\w*)"
# A fake derives from these packages' classes for convenience, not because it stands for them.
SCAFFOLDING = ("builtins", "abc", "typing", "typing_extensions", "enum", "collections", "types", "pydantic", "unittest")


class Claim(NamedTuple):
    """What a test says that a double stands for: `real`, then attributes and calls ("()") down from it."""

    how: How
    real: str
    steps: tuple[str, ...] = ()
    members: tuple[str, ...] = ()


class Root(NamedTuple):
    """A claim about the operand at a site, which also binds whatever production then gets from that operand."""

    site: Site
    claim: Claim
    on_receiver: bool


class Supply(StrEnum):
    """How a double provides the member that production asked for."""

    ANY = "supplies"
    METHOD = "defines a method"
    PROPERTY = "defines a property"
    SETTER = "defines a setter"
    ATTRIBUTE = "has an attribute"
    FORCED = "is patched in as"
    NOTHING = "lacks"


class Sighting(NamedTuple):
    """Production ran a site on a double. `result` is None if the operation raised, or has no result.

    `fake` is the name of the class, where the double is a fake or an instance of one.
    """

    site: Site
    kind: Kind
    value: Shape | None = None
    supply: Supply = Supply.ANY
    root: Root | None = None
    arguments: tuple[tuple[int, Shape], ...] = ()
    parameters: tuple[str, ...] | None = None
    result: Shape | None = None
    fake: str = ""

    def answered(self, result: Shape | None) -> "Sighting":
        """Do as `_replace(result=result)` does, in a third of the time."""
        return tuple.__new__(Sighting, (*self[:7], result, *self[8:]))

    def given(self, position: int, argument: Shape) -> "Sighting":
        """Add an argument, as quickly."""
        return tuple.__new__(Sighting, (*self[:5], (*self.arguments, (position, argument)), *self[6:]))


class Observation(NamedTuple):
    """A sighting, with the double's name and line, and the patch or claim that put it there."""

    sighting: Sighting
    double: Evidence
    bound: Evidence | None = None


class Observed(NamedTuple):
    """All that a run saw. `reals` lists the classes of the real objects that each site met.

    `called` are the packages whose real functions or methods production called.
    """

    observations: tuple[Observation, ...] = ()
    reals: tuple[tuple[Site, tuple[str, ...]], ...] = ()
    called: tuple[str, ...] = ()


class Dependency(NamedTuple):
    """Where a real comes from: a distribution, "stdlib" or "project". `pinned` is set where the pin differs."""

    name: str
    version: str = ""
    pinned: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip() + f", pinned to {self.pinned}" * bool(self.pinned)


PROJECT = "project"
STDLIB = "stdlib"


class Hint(NamedTuple):
    text: str
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finding:
    """One cause at one place. `function` is the production function, as "file:qualified.name".

    `others` are what the same cause does to other dependencies.
    """

    rule: Rule
    severity: Severity
    real: str
    member: str
    message: str
    used: Evidence | None = None
    function: str = ""
    double: Evidence | None = None
    definition: Evidence | None = None
    bound: Evidence | None = None
    hint: Hint | None = None
    dependency: Dependency | None = None
    aliases: tuple[str, ...] = ()
    observations: tuple[int, ...] = ()
    tests: tuple[str, ...] = ()
    fails_under: str | None = None
    others: tuple["Finding", ...] = ()


@dataclass(frozen=True)
class Judged:
    """The verdict on one use. An unverified one has a `reason`, and a `remedy` if something would bind it.

    `missing_module` is the module that the double stands for, where no such module is installed.
    """

    site: Site
    used: Evidence
    function: str
    verdict: Verdict
    real: str = ""
    member: str = ""
    dependency: Dependency | None = None
    definition: Evidence | None = None
    bound: Evidence | None = None
    reason: str = ""
    remedy: str = ""
    met_real: bool = False
    missing_module: str = ""
    observations: tuple[int, ...] = ()


class Judgement(NamedTuple):
    """What the judge makes of a run, under every rule. `observations` index `Observed.observations`."""

    uses: tuple[Judged, ...] = ()
    findings: tuple[Finding, ...] = ()
    faults: tuple[str, ...] = ()
    unknown_targets: tuple[str, ...] = ()
    dependencies: tuple[tuple[str, Dependency], ...] = ()


class Layout(NamedTuple):
    """Where a project's files are. See `mockfidelity.layout` for what counts as production."""

    root: str
    source: tuple[str, ...] = ()
    omit: tuple[str, ...] = ()
    test_files: tuple[str, ...] = ("test_*.py", "*_test.py")


class Environment(NamedTuple):
    """The Python whose installed packages are the reals."""

    python: str
    version: tuple[int, ...]
    path: tuple[str, ...]
    editable: tuple[tuple[str, str], ...] = ()


class Case(NamedTuple):
    """What the judge is asked: a run's uses, the fakes in some test files, and whether some names exist.

    `shapes` names the file of learned shapes. `owners_wanted` are the reals whose dependency is asked for.
    """

    layout: Layout
    environment: Environment
    observed: Observed = Observed()
    fake_files: tuple[str, ...] = ()
    bindings: tuple[tuple[str, str], ...] = ()
    targets: tuple[str, ...] = ()
    adapters: tuple[str, ...] = ()
    import_seconds: float = 60.0
    shapes: str = ""
    owners_wanted: tuple[str, ...] = ()
