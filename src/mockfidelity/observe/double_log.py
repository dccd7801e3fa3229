"""Note, for each double, what tests did to it and where production met it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import islice
from re import compile as regex
from sys import _getframe, modules
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any, Generic, TypeVar
from weakref import ref

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.places import Place
from mockfidelity.core.sightings import Act, Appearance, Claim, DoubleKind, How, SeenDouble, Shape, Touch
from mockfidelity.observe import id_of, inspection, private_builtins, shapes
from mockfidelity.observe.doubles import Doubles, Recognised
from mockfidelity.observe.inspection import class_name, is_a, mock_fields, own_dict
from mockfidelity.observe.patches import MOCK_MODULES, Patch, Patches, is_automatic, is_data

__builtins__ = private_builtins()

T = TypeVar("T")
_RECORDS = {
    "NonCallableMock": ("called", "call_count", "call_args", "call_args_list", "mock_calls"),
    "AsyncMockMixin": ("await_count", "await_args", "await_args_list"),
}
_OWN_FIELDS = frozenset({*_RECORDS["NonCallableMock"], *_RECORDS["AsyncMockMixin"], "method_calls"})
_NEGATIVE_ASSERTIONS = ("assert_not_called", "assert_not_awaited")
_MAY_ASSERT = regex("[cC]all|wait|ssert").search
_ACTS = {"return_value": Act.RETURN, "side_effect": Act.EFFECT}
# A factory's mocks are told apart by the line that called the factory, and a line's own by their order.
_ORIGIN_LINES, _MOCKS_PER_LINE = 2, 16
_MAX_STEPS = 12


class _Facts(Generic[T]):
    """One kind of fact about every double, by its key. A set for each double would take several times the memory."""

    def __init__(self) -> None:
        self._pairs: set[tuple[str, T]] = set()
        # A thousand tests' mocks appear at the same few sites.
        self._shared: dict[T, T] = {}

    def add(self, double: SeenDouble, fact: T) -> None:
        self._pairs.add((double.key, self._shared.setdefault(fact, fact)))

    def by_key(self) -> dict[str, tuple[T, ...]]:
        found: dict[str, tuple[T, ...]] = {}
        for key, fact in list(self._pairs):
            found[key] = (*found.get(key, ()), fact)
        return found


class DoubleLog:
    """Holds plain data alone, and so keeps no double alive. `touched_by` has the tests behind each act on a mock."""

    def __init__(
        self,
        files: Files,
        patches: Patches,
        doubles: Doubles,
        on_fault: Callable[[Exception], None],
        on_member: Callable[[str], None],
    ) -> None:
        self._files, self._patches, self._doubles, self._on_fault = files, patches, doubles, on_fault
        self._on_member = on_member
        self._test: str | None = None
        # Each mock has a class of its own, so that class's id names the mock, and its death ends the entry here.
        self._mocks: dict[int, tuple[SeenDouble, object]] = {}
        self._made_at: dict[str, int] = {}
        self.clear()
        patches.on_patch = self._patched

    def start(self, test: str | None) -> None:
        self._test = test
        self._made_at.clear()

    def doubles(self) -> tuple[SeenDouble, ...]:
        holders, claims, touches = self._holders.by_key(), self._claims.by_key(), self._touches.by_key()
        appearances = self._appearances.by_key()
        return tuple(
            entry._replace(
                holders=holders.get(key, ()),
                claims=claims.get(key, ()),
                appearances=appearances.get(key, ()),
                touches=touches.get(key, ()),
            )
            for key, entry in list(self._entries.items())
        )

    def clear(self) -> None:
        self._entries: dict[str, SeenDouble] = {}
        self._holders, self._claims = _Facts[tuple[str, str]](), _Facts[Claim]()
        self._appearances, self._touches = _Facts[Appearance](), _Facts[Touch]()
        self.touched_by: dict[Place, list[str]] = {}

    def hook_mock(self, module: Any) -> None:
        self._patches.after(module.NonCallableMock, "_mock_add_spec", partial(self._made, module))
        self._patches.after(module.NonCallableMock, "__setattr__", self._assigned)
        for class_named, records in _RECORDS.items():
            owner = getattr(module, class_named)
            for name in records:
                self._patches.replace(owner, name, self._watched(name, getattr(owner, name)))

    def appeared(self, value: object, double: Recognised, appearance: Appearance) -> None:
        if self._test is not None and (entry := self._entry_of(value, double)):
            self._appearances.add(entry, appearance)
            if double.kind is DoubleKind.MOCK and self._is_mock(value):
                self._note_properties(value, entry)

    def _note_properties(self, mock: object, entry: SeenDouble) -> None:
        """`type(mock).size = PropertyMock()` passes no hook, so it is found when production meets the mock."""
        for name, member in [*inspection.class_dict(type(mock)).items()]:
            if name[:2] != "__" and class_name(type(member)) == "PropertyMock":
                origin = self._patches.origins.get(id_of(type(member)))
                given = mock_fields(member).get("_mock_return_value")
                shape = shapes.shape(given, (), self._doubles.is_double) if is_data(type(given)) else shapes.DOUBLE
                if origin and origin.place:
                    self._touches.add(entry, Touch(origin.place, Act.ASSIGN, name, shape))
                    if self._test is not None and self._test not in self.touched_by.setdefault(origin.place, [])[-1:]:
                        self.touched_by[origin.place].append(self._test)

    def claimed(self, value: object, claim: Claim) -> None:
        if self._test is not None and (entry := self._entry_of(value)):
            self._claims.add(entry, claim)

    def _entry(self, key: str, kind: DoubleKind, name: str, place: Place | None, **more: Any) -> SeenDouble:
        return self._entries.get(key) or self._entries.setdefault(key, SeenDouble(key, kind, name, place, **more))

    def _is_mock(self, value: object) -> bool:
        return self._doubles.class_info(type(value)).is_mock

    def _entry_of(self, value: Any, double: Recognised | None = None) -> SeenDouble | None:
        if self._is_mock(value):
            return self._of_mock(value)
        double = double or self._doubles.identify(value, self._doubles.class_info(type(value)), member=None)
        if double is None:
            return None
        place = double.evidence.place
        if double.kind in (DoubleKind.FAKE, DoubleKind.CLASS):
            cls = value if double.kind is DoubleKind.CLASS else type(value)
            file = own_dict(modules.get(module := inspection.module_of(cls))).get("__file__")
            if type(file) is not str:
                return None
            # A class keeps no line of its own, so its first method's tells it from its namesakes.
            info = self._doubles.class_info(cls)
            own = info.double or info.extension
            place = (own and own.evidence.place) or Place(self._files.name(file), 0)
            name = inspection.class_path(cls)[len(module) + 1 :].replace(".<locals>", "")
            return self._entry(f"{place} {name}", DoubleKind.FAKE, name, place)
        function = value.__func__ if type(value) is MethodType else value
        if double.kind is DoubleKind.FUNCTION and type(function) is FunctionType:
            place, names = self._doubles.place(function), inspection.parameters(function, function is not value)
            return self._entry(f"{place} {names}", double.kind, function.__code__.co_name, place, names=names)
        if double.kind is DoubleKind.NAMESPACE:
            # Nothing notes where a namespace is made, so the analysis finds its line by its members.
            names = tuple(sorted(name for name in own_dict(value) if type(name) is str and name.isidentifier()))
            place = Place((self._test or "").partition("::")[0], 0)
            return self._entry(f"{place} {names}", double.kind, class_name(type(value)), place, names=names)
        return None

    def _of_mock(self, mock: object, depth: int = _MAX_STEPS) -> SeenDouble | None:
        """A child gets its entry only once it matters, since autospec makes hundreds that never do."""
        if known := self._mocks.get(id_of(type(mock))):
            return known[0]
        fields = mock_fields(mock)
        holder = self._of_mock(fields["_mock_new_parent"], depth - 1) if depth and is_automatic(fields) else None
        if holder is None:
            return None
        step = fields.get("_mock_new_name") or ""
        name = holder.name + (step if step == "()" else f".{step}")
        entry = self._entry(f"{holder.key} {step}", DoubleKind.MOCK, name, holder.place, is_automatic=True)
        self._holders.add(entry, (holder.key, step))
        self._keep(mock, entry)
        return entry

    def _keep(self, mock: object, entry: SeenDouble) -> None:
        key = id_of(type(mock))
        self._mocks[key] = entry, ref(type(mock), partial(self._mocks.pop, key))

    def _made(self, module: Any, _: None, mock: object, *args: object, **kwargs: object) -> None:
        if self._test is None:
            return
        fields = mock_fields(mock)
        if is_automatic(fields):
            name = fields.get("_mock_name") or ""
            if _MAY_ASSERT(name) and self._is_test(_outside_mock(_getframe(2))):
                self._touch(fields["_mock_new_parent"], Act.REACH, name)
            return
        entry = self._of_mock(mock)
        if entry is None:
            # An AsyncMock makes a mock of its own, to pass for its code.
            if fields.get("_spec_class") is CodeType:
                return
            lines = [*islice(self._patches.callers(), _ORIGIN_LINES)]
            if not lines:
                return
            name, origin = class_name(type(mock)), " ".join(map(str, lines))
            number = self._made_at[origin] = min(self._made_at.get(origin, 0) + 1, _MOCKS_PER_LINE)
            is_async = is_a(mock, module.AsyncMockMixin)
            entry = self._entry(f"{origin} {name} {number}", DoubleKind.MOCK, name, lines[0], is_async=is_async)
            self._keep(mock, entry)
        if (made := self._patches.origins.get(id_of(type(mock)))) and made.spec:
            self._claims.add(entry, Claim(How.SPEC, made.spec))
        # The constructor stores this keyword without an assignment.
        given = fields.get("_mock_return_value")
        if given is not None and given is not module.DEFAULT:
            self._configured(mock, "return_value", given)

    def _is_test(self, frame: FrameType) -> bool:
        return self._files.role(frame.f_code.co_filename) is FileRole.TEST

    def _assigned(self, _: None, mock: object, name: str, value: object) -> None:
        if name in _OWN_FIELDS or self._test is None or name.startswith("_mock_"):
            return
        frame = _getframe(2)
        # Anything else that assigns is mock's own bookkeeping, pytest-mock's, or production.
        is_keyword = frame.f_code.co_name == "configure_mock" or (name == "side_effect" and _is_mocks_own(frame))
        if (is_keyword or self._is_test(frame)) and not (name == "side_effect" and value is None):
            self._configured(mock, name, value)

    def _patched(self, owner: object, name: str, value: object, patch: Patch) -> None:
        if self._test is None:
            return
        if self._is_mock(owner):
            self._configured(owner, name, value)
        elif patch.claim and not is_data(type(value)):
            self.claimed(value, patch.claim)

    def _configured(self, mock: object, name: str, value: object) -> None:
        act = _ACTS.get(name, Act.ASSIGN)
        if act is Act.ASSIGN:
            self._on_member(name)
        found = shapes.shape(value, (), self._doubles.is_double) if act is not Act.EFFECT else _exceptions(value)
        holder = self._touch(mock, act, name if act is Act.ASSIGN else "", found)
        if holder is None:
            return
        # A side effect's items are handed out in turn. A function there decides for itself.
        handed = [value] if act is not Act.EFFECT else shapes.parts(value) if type(value) is not dict else []
        for each in handed:
            if not is_data(type(each)) and (entry := self._entry_of(each)):
                self._holders.add(entry, (holder.key, name if act is Act.ASSIGN else "()"))

    def _touch(self, mock: object, act: Act, name: str, value: Any = None) -> SeenDouble | None:
        entry, place = self._of_mock(mock), self._patches.caller()
        if entry is None or place is None or self._test is None:
            return None
        self._touches.add(entry, Touch(place, act, name, value))
        tests = self.touched_by.setdefault(place, [])
        if not tests or tests[-1] is not self._test:
            tests.append(self._test)
        return entry

    def _watched(self, name: str, record: property) -> property:
        """Return a property like mock's `call_count`, which also notes when a test finds it empty."""

        def read(mock: object) -> object:
            __tracebackhide__ = True
            value = record.__get__(mock)
            try:
                if _is_empty(value) and self._test is not None:
                    frame = _getframe(1)
                    if frame.f_code.co_name in _NEGATIVE_ASSERTIONS:
                        self._touch(mock, Act.FIND_UNCALLED, frame.f_code.co_name)
                    elif self._is_test(frame):
                        self._touch(mock, Act.FIND_UNCALLED, name)
            except Exception as error:
                self._on_fault(error)
            return value

        return property(read, record.fset)


def _exceptions(effect: object) -> Shape:
    """Return the classes of the exceptions that a side effect raises, as a shape's items."""
    classes = (each if is_a(each, type) else type(each) for each in (effect, *shapes.parts(effect)))
    paths = {inspection.path_of(cls) for cls in classes if BaseException in inspection.mro(cls)}
    return Shape("", items=tuple(map(Shape, sorted(paths))))


def _is_empty(record: Any) -> bool:
    kind = type(record)
    return (
        not record
        if kind is int or kind is bool
        else record is None or (is_a(record, list) and not list.__len__(record))
    )


def _is_mocks_own(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") in MOCK_MODULES


def _outside_mock(frame: FrameType) -> FrameType:
    while frame.f_back and (_is_mocks_own(frame) or "__tracebackhide__" in frame.f_code.co_varnames):
        frame = frame.f_back
    return frame
