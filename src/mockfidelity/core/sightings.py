"""What tests and production did to doubles. Nothing here holds an argument's or a result's value.

Stored reports hold these records by their fields' names, and leave out what has its default. Older ones hold them by
position, so a new field goes last, with a default.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from enum import StrEnum
from typing import NamedTuple

from mockfidelity.core.places import Evidence, Place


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
    items: tuple[Shape, ...] = ()
    fields: tuple[tuple[str, Shape], ...] = ()
    complete: bool = False


_DATA = frozenset(
    f"builtins.{name}" for name in ("str", "bytes", "int", "float", "bool", "list", "dict", "tuple", "set")
)


def is_data(shape: Shape | None) -> bool:
    """Tell whether a value is text, a number or a builtin container."""
    return shape is not None and shape.type in _DATA


class DoubleKind(StrEnum):
    MOCK = "mock"
    FAKE = "fake"
    CLASS = "fake class"
    NAMESPACE = "namespace"
    FUNCTION = "function"
    MODULE = "module"
    OBJECT = "object"
    VALUE = "value"
    TRANSPORT = "transport"
    UNSEEN = "unseen"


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
SCAFFOLDING = (
    "builtins",
    "abc",
    "typing",
    "typing_extensions",
    "enum",
    "collections",
    "types",
    "io",
    "_io",
    "pydantic",
    "unittest",
)


def imitates_its_base(own_methods: Iterable[str], inherited: Container[str]) -> bool:
    """Tell whether a test's subclass of a real class is a double. The run and the source both ask this.

    `class UserSchema(Schema): name = String()` overrides no method. It uses its base as anyone would, so it is a real.
    """
    return any(name in inherited for name in own_methods)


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
    # A real object has it, and its class does not. Only the tests' source can tell whether a test put it there.
    ADDED = "is given by the test"
    NOTHING = "lacks"


class Sighting(NamedTuple):
    """Production ran a site on a double. `result` is None if the operation raised, or has no result.

    `fake` is the name of the class, where the double is a fake or an instance of one.
    For a `TRANSPORT` the site is a whole line, and its member is the host.
    """

    site: Site
    kind: DoubleKind
    value: Shape | None = None
    supply: Supply = Supply.ANY
    root: Root | None = None
    arguments: tuple[tuple[int, Shape], ...] = ()
    parameters: tuple[str, ...] | None = None
    result: Shape | None = None
    fake: str = ""
    # The checksum of the double's own `type`, which says which arm of a tagged union it plays.
    tag: int = 0

    @property
    def why_unchecked(self) -> str:
        """Return the reason, where this only counts a use that there is nothing to check against."""
        if self.kind is DoubleKind.TRANSPORT:
            host = self.site.member
            return f"the test made up a reply from {host}, and no document in mockfidelity_openapi describes it"
        if self.kind is DoubleKind.UNSEEN:
            return "a double may have come here, and this line ran too often in one test to be watched throughout"
        return ""

    def answered(self, result: Shape | None) -> Sighting:
        """Do as `_replace(result=result)` does, in a third of the time."""
        return tuple.__new__(Sighting, (*self[:7], result, *self[8:]))

    def given(self, position: int, argument: Shape) -> Sighting:
        """Add an argument, as quickly."""
        return tuple.__new__(Sighting, (*self[:5], (*self.arguments, (position, argument)), *self[6:]))


class Observation(NamedTuple):
    """A sighting, with the double's name and line, and the patch or claim that put it there."""

    sighting: Sighting
    double: Evidence
    bound: Evidence | None = None


class Act(StrEnum):
    """What a test does to a mock."""

    ASSIGN = "assign"
    RETURN = "return_value"
    EFFECT = "side_effect"
    FIND_UNCALLED = "find uncalled"
    REACH = "reach"


class Touch(NamedTuple):
    """One line of a test, acting on a mock. `name` is the member that it assigns or reaches, or the record it reads.

    For `m.a.return_value = 1` the mock is `m.a`, and for `m.a = 1` it is `m`.
    """

    place: Place
    act: Act
    name: str = ""
    value: Shape | None = None


class Appearance(NamedTuple):
    """A site at which production had a double as its operand, or else as the thing that it called."""

    site: Site
    root: Root | None = None
    is_callee: bool = False


class SeenDouble(NamedTuple):
    """All the doubles that one piece of test code made, over the whole run.

    `holders` are the keys of the mocks that hand it out, each with the member's name or "()".
    `names` are a namespace's members, or the parameters of a function as production called it.
    One that `is_automatic` was made by its holder, on first access.
    """

    key: str
    kind: DoubleKind
    name: str
    place: Place | None
    is_automatic: bool = False
    is_async: bool = False
    names: tuple[str, ...] = ()
    holders: tuple[tuple[str, str], ...] = ()
    claims: tuple[Claim, ...] = ()
    appearances: tuple[Appearance, ...] = ()
    touches: tuple[Touch, ...] = ()


class Capture(StrEnum):
    """How production came to hold an original that a patch was meant to replace."""

    GLOBAL = "global"
    OTHER = "other"
    INSTANCE = "instance"
    SECOND_MODULE = "second module"


class MissedPatch(NamedTuple):
    """Nothing used the patch of `owner`.`name` in the test code `function`, and production used the original.

    `holder` is the dotted name by which production reached the original, where it has one.
    """

    patch: Evidence
    function: str
    owner: str
    name: str
    used: Place
    capture: Capture
    holder: str = ""


class LeakedPatch(NamedTuple):
    """A double that the test `left_by` put at `owner`.`name`. Production may have met it at `used` in `met_in`."""

    patch: Evidence
    function: str
    owner: str
    name: str
    used: Place | None
    left_by: str
    met_in: str = ""


HTTP_CLIENTS = frozenset({"requests", "httpx", "httpx2", "aiohttp"})
NO_BODY = Shape("nothing")
# The step into a list's elements, and the step through a key that may not be stored.
ITEMS, ANY_KEY = "[]", "*"
# Stands for the type of a path parameter's value that has slashes.
SEVERAL_SEGMENTS = "several segments"
JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"


def essence(media: str) -> str:
    """Return a media type without its parameters, such as the charset."""
    return media.partition(";")[0].strip().lower()


def is_json(media: str) -> bool:
    return media.endswith(("/json", "+json"))


class Exchange(NamedTuple):
    """`address` is a host and a path. A part that is None, or a `status` of 0, was not seen.

    It `is_on_transport` if a real client built the request. Otherwise it is read from the arguments to a double.
    Its shapes have JSON Schema's names for types. A parameter or a form's field is text, and has the type that its
    text looks like. As recorded it has the whole path and every key, and so do the reads of its reply:
    `features.openapi.redaction` must see both before they are stored.
    """

    site: Site
    method: str
    address: str
    status: int = 0
    is_accepted: bool = True
    is_on_transport: bool = False
    query: Shape | None = None
    headers: Shape | None = None
    body: Shape | None = None
    is_form: bool = False
    # The body's media type, and the parameters of the path once it has been matched with a template.
    media: str = ""
    path: Shape | None = None


class Origin(NamedTuple):
    """An object in a reply. `steps` lead to it from the top."""

    method: str
    address: str
    status: int
    steps: tuple[str, ...]


class ReplyRead(NamedTuple):
    """Production looked up a key that a stubbed reply has. One stub may serve several requests, hence `origins`.

    `beside` are the other keys that the same expression looks up. It `is_guarded` if production had already asked
    whether the key is there.

    With a `value` in place of a key, production took a whole object, as the stub handed it over. It got that from the
    reply, or else it `is_handed_on` to a call, which may read any of it.
    """

    site: Site
    key: str
    type: str
    is_optional: bool
    beside: tuple[str, ...]
    origins: tuple[Origin, ...]
    is_guarded: bool = False
    value: Shape | None = None
    is_handed_on: bool = False


class Observed(NamedTuple):
    """All that a run saw. `reals` lists the classes of the real objects that each site met.

    `called` are the packages whose real functions or methods production called. `test_modules` are the files of
    tests and test support that collection loaded. `passed` is like `reals`, for the reals on which a read, a call, a
    subscript or an `await` did not raise. There a function, module or class goes by its own name.
    """

    observations: tuple[Observation, ...] = ()
    reals: tuple[tuple[Site, tuple[str, ...]], ...] = ()
    called: tuple[str, ...] = ()
    doubles: tuple[SeenDouble, ...] = ()
    test_modules: tuple[str, ...] = ()
    missed_patches: tuple[MissedPatch, ...] = ()
    leaked_patches: tuple[LeakedPatch, ...] = ()
    passed: tuple[tuple[Site, tuple[str, ...]], ...] = ()
    exchanges: tuple[Exchange, ...] = ()
    reply_reads: tuple[ReplyRead, ...] = ()
