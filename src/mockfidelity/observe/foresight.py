"""Tell from a test's code whether it can make a double, so that one which cannot need not be watched everywhere.

Mocks and patches announce themselves as they are made. Fakes and namespaces do not, so they are looked for by name.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from gc import get_objects
from itertools import compress
from opcode import opmap
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.sightings import PROTOCOLS, Op
from mockfidelity.observe import private_builtins
from mockfidelity.observe.bytecode import nested, unwrapped
from mockfidelity.observe.doubles import MAKERS, Doubles
from mockfidelity.observe.inspection import class_dict, is_a, module_of, mro, own_dict, path_of
from mockfidelity.observe.shapes import SCALARS, is_container, parts
from mockfidelity.observe.unwatched import loaded_modules
from mockfidelity.observe.watchpoint import Watchpoint

__builtins__ = private_builtins()

# Going through every object takes tens of milliseconds, which only this many tests without doubles repay.
LEAST_TESTS, _LEAST_SHARE = 100, 0.3
# A class statement makes a fake, and an assignment may put a function in a method's place.
_TELLING_OPERATIONS = {opmap["LOAD_BUILD_CLASS"], opmap["STORE_ATTR"]}
_TELLING_NAMES = frozenset(
    {"SimpleNamespace", "ModuleType", "type", "new_class", "namedtuple", "NamedTuple", "make_dataclass", "create_model"}
    | {"Mock", "MagicMock", "AsyncMock", "NonCallableMock", "NonCallableMagicMock", "create_autospec", "mock_open"}
    | {"patch", "setattr", "__setattr__", "__dict__", "vars", "modules", "exec", "eval", "getattr", "globals"}
    | {maker.partition(".")[0] for maker in MAKERS} - {"unittest"}
)


class Foresight:
    """`is_blind` holds until `survey`, and where a double that could be anywhere exists before any test.

    It `is_stale` once more test code has been imported.
    """

    def __init__(self, files: Files, doubles: Doubles) -> None:
        self._files, self._doubles = files, doubles
        self.is_blind, self.is_stale = True, False
        self._telling = set(_TELLING_NAMES)
        self._helpers: dict[str, list[CodeType]] = {}
        self._answers: dict[int, tuple[bool, CodeType]] = {}
        # The modules that have been read, by path, and the classes, by id.
        self._known: set[str | int] = set()
        # The members of the doubles that exist already. Production may hold these, where no test need name them.
        self._lasting: set[str] = set()

    def _catch_up(self) -> None:
        self.is_stale, self._answers = False, {}
        for _, path, names in loaded_modules():
            if path not in self._known and self._files.role(path) is FileRole.TEST:
                self._known.add(path)
                self._read(names)

    def survey(self, sample: Sequence[object], count: int) -> None:
        """Look at the test code that collection has loaded, and at the doubles which that has made.

        `sample` has the functions of some of the `count` tests.
        """
        self.is_stale = True
        if count < LEAST_TESTS:
            return
        share = sum(not self.may_make_double(functions) for functions in sample) / len(sample)
        if share < _LEAST_SHARE or share * count < LEAST_TESTS:
            return
        everything = get_objects()
        # A class is known by its id, since a metaclass may have a `__hash__` of its own.
        classes = dict(zip(map(id, map(type, everything)), map(type, everything), strict=True))
        wanted = {key for key, cls in classes.items() if self._is_maker(cls)}
        for double in compress(everything, map(wanted.__contains__, map(id, map(type, everything)))):
            self._lasting.update(own_dict(double))
        for key in wanted:
            self._lasting.update(self._members(classes[key]))
        is_mock_alive = any(self._doubles.class_info(classes[key]).is_mock for key in wanted)
        self.is_blind = is_mock_alive or not self._lasting.isdisjoint(("__getattr__", "__getattribute__"))

    def _is_maker(self, cls: type) -> bool:
        """Tell whether a class's instances are doubles."""
        if module_of(cls) in MAKERS:
            # `unittest.mock` has its patchers and sentinels too.
            return not module_of(cls).endswith("mock") or self._doubles.class_info(cls).is_mock
        return cls is SimpleNamespace or self._doubles.is_fake(cls)

    def _members(self, cls: type) -> list[str]:
        return [name for base in mro(cls) if self._doubles.is_fake(base) for name in class_dict(base)]

    def _read(self, names: Mapping[str, object]) -> None:
        given = (each for each in [*names.items()] if each[0] != "__builtins__" and each[0] != "pytestmark")
        for name, value in ((name, part) for name, whole in given for part in _within(whole)):
            if self._is_telling_name(value):
                self._telling.add(name)
            if not is_a(value, type):
                codes = (function.__code__ for function in unwrapped(value))
                own = (code for code in codes if self._files.role(code.co_filename) is FileRole.TEST)
                self._helpers.setdefault(name, []).extend(own)
            elif id(value) not in self._known and self._doubles.is_fake(value):
                self._known.add(id(value))
                # Production may have been given the class itself.
                self._lasting.update(member for member in self._members(value) if not member.startswith("__"))
                self._read(class_dict(value))

    def _is_telling_name(self, value: Any) -> bool:
        """Tell whether a value is a fake or a namespace, or something that doubles are made with."""
        if self._doubles.class_info(value if is_a(value, type) else type(value)).double:
            return True
        is_named = type(value) is FunctionType or type(value) is ModuleType or is_a(value, type)
        return is_named and not _TELLING_NAMES.isdisjoint(path_of(value).split("."))

    def may_make_double(self, source: object) -> bool:
        """Look at a test, a fixture or a parameter, and at every helper that has a name which it mentions."""
        if self.is_stale:
            self._catch_up()
        return any(
            any(map(self._may_call_for_one, unwrapped(part))) or self._is_telling_name(part) for part in _within(source)
        )

    def _may_call_for_one(self, function: FunctionType) -> bool:
        code = function.__code__
        if "patchings" in function.__dict__:
            return True
        if id(code) not in self._answers:
            is_own = self._files.role(code.co_filename) is FileRole.TEST
            # Keeping the code keeps its id its own.
            self._answers[id(code)] = self._is_telling(code) if is_own else _names_mock(code), code
        return self._answers[id(code)][0]

    def _is_telling(self, function: CodeType) -> bool:
        waiting, followed = [function], set[str]()
        while waiting:
            for code in nested(waiting.pop()):
                if self._telling.intersection(code.co_names) or _TELLING_OPERATIONS.intersection(code.co_code[::2]):
                    return True
                new = (self._helpers.keys() & code.co_names) - followed
                followed |= new
                waiting += [helper for name in new for helper in self._helpers[name]]
        return False

    def may_meet_lasting_double(self, watchpoint: Watchpoint) -> bool:
        wanted = ((spot.site.member, *PROTOCOLS.get(spot.site.op, ())) for spot in watchpoint.spots)
        imports = any(spot.site.op is Op.IMPORT for spot in watchpoint.spots)
        return imports or any(not self._lasting.isdisjoint(names) for names in wanted)


def _names_mock(code: CodeType) -> bool:
    """Another plugin's fixture may hand out mocks and namespaces, but its classes are no fakes."""
    return any(
        name.endswith(("Mock", "SimpleNamespace", "autospec")) for each in nested(code) for name in each.co_names
    )


def _within(value: object, depth: int = 2) -> list[Any]:
    """Return a value, or what a plain container holds, but for plain data."""
    if is_container(value):
        return [inner for part in parts(value) for inner in _within(part, depth - 1)] if depth else []
    return [] if id(type(value)) in SCALARS else [value]
