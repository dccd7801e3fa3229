"""Recognise doubles, and read what they claim to stand for."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from re import compile as regex
from sys import modules
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple
from weakref import ref

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import FAKE_NAME, SCAFFOLDING, Claim, DoubleKind, How, Supply, imitates_its_base
from mockfidelity.observe import id_of, inspection, private_builtins
from mockfidelity.observe.bytecode import nested, unwrapped
from mockfidelity.observe.declared import DECLARED
from mockfidelity.observe.inspection import (
    MISSING,
    class_dict,
    class_name,
    class_path,
    is_a,
    mock_fields,
    module_of,
    mro,
    own_dict,
)
from mockfidelity.observe.patches import MOCK_MODULES, Patches, is_automatic, is_data

__builtins__ = private_builtins()

MAKERS = (*MOCK_MODULES, "pretend", "flexmock._api", "mockito.mocking")
_FAKE_NAME = regex(FAKE_NAME).fullmatch
_MAX_STEPS = 12
_FIELD_TABLES = ("__annotations__", "__pydantic_fields__", "model_fields", "__fields__")
_DOCTEST = "<doctest "


class Recognised(NamedTuple):
    kind: DoubleKind
    evidence: Evidence
    claim: Claim | None = None
    bound: Evidence | None = None


def _is_mock(cls: type) -> bool:
    names = [*map(class_name, mro(cls))]
    return "NonCallableMock" in names and module_of(mro(cls)[names.index("NonCallableMock")]) in MOCK_MODULES


class ClassInfo:
    """What is known of a class: `double` describes its instances, unless it `varies` from one to the next.

    A test's subclass that overrides nothing has no `double`. Its instances are the `extension` only where production
    uses one of the members that it `adds`, or where a patch puts one in a real's place.
    """

    __slots__ = ("_names", "adds", "double", "extension", "is_mock", "path", "varies", "watch")

    def __init__(self, cls: type, forget: Any) -> None:
        self.path = class_path(cls)
        self.watch = ref(cls, forget)
        self.is_mock = _is_mock(cls)
        self.varies = cls is FunctionType or cls is MethodType or cls is ModuleType
        self.varies |= self.is_mock or type.__subclasscheck__(type, cls)
        self.double: Recognised | None = None
        self.extension: Recognised | None = None
        self.adds: frozenset[str] = frozenset()
        self._names: set[str] | None = None

    def names_in_code(self, cls: type) -> set[str]:
        """Return every name that the class has, declares or spells in its methods."""
        if self._names is None:
            members = [each for base in mro(cls) for each in class_dict(base).items()]
            functions = (function for _, value in members for function in unwrapped(value))
            names = {name for function in functions for code in nested(function.__code__) for name in code.co_names}
            tables = (value for name, value in members if name in _FIELD_TABLES and type(value) is dict)
            self._names = names.union(dict(members), *tables)
        return self._names


class Doctest(NamedTuple):
    place: Place
    names: dict[str, object]


class Doubles:
    """`doctest` is set while one runs, since what it defines lies in no file."""

    def __init__(self, files: Files, patches: Patches, bindings: Iterable[tuple[str, str]]) -> None:
        self._files, self._patches = files, patches
        self._bindings = dict(bindings)
        self.classes: dict[int, ClassInfo] = {}
        self.own_classes: set[str] = set()
        self.doctest: Doctest | None = None

    def class_info(self, cls: type) -> ClassInfo:
        info = self.classes.get(id_of(cls))
        if info is None:
            info = ClassInfo(cls, partial(self.classes.pop, id_of(cls)))
            if not info.is_mock:
                info.double = self._instances(cls, info.path)
            if info.double and info.double.claim and info.double.claim.how is How.BASE:
                self._note_extension(cls, info)
            self.classes[id_of(cls)] = info
        return info

    def _note_extension(self, cls: type, info: ClassInfo) -> None:
        own = [each for base in mro(cls) if self.is_fake(base) for each in class_dict(base).items()]
        inherited = {name for base in self._real_bases(cls) for name in class_dict(base)}
        # What a metaclass or a decorator put there is no method of the test's.
        methods = (name for name, value in own if any(map(self._is_test_code, unwrapped(value))))
        if not imitates_its_base(methods, inherited):
            info.double, info.extension = None, info.double
            info.adds = frozenset(name for name, _ in own if name not in inherited and not name.startswith("__"))

    def _real_bases(self, cls: type) -> list[type]:
        return [b for b in mro(cls) if not self.is_fake(b) and module_of(b).partition(".")[0] not in SCAFFOLDING]

    def _instances(self, cls: type, path: str) -> Recognised | None:
        if cls is SimpleNamespace or module_of(cls) in MAKERS:
            return Recognised(DoubleKind.NAMESPACE, Evidence(None, class_name(cls)))
        if self.is_fake(cls):
            return self._fake(cls)
        if self._role(modules.get(module_of(cls))) is FileRole.PRODUCTION:
            self.own_classes.add(path)
        return None

    def is_double(self, value: object) -> bool:
        info = self.class_info(type(value))
        return info.is_mock or self.identify(value, info) is not None

    def identify(self, value: Any, info: ClassInfo, member: str | None = "") -> Recognised | None:
        """Describe a value if it is a double, given which `member` production uses. None stands for any."""
        patch = self._patches.installed.get(id_of(value))
        if patch is not None and not patch.holds(value):
            patch = None
        double = self._each(value, info) if info.varies else info.double
        if double is None:
            double = self._as_extension(value, info, None if patch else member)
        if patch is None:
            return double
        double = double or Recognised(DoubleKind.OBJECT, Evidence(None, class_name(type(value))))
        claim = double.claim if double.claim and double.claim.how in (How.DECLARED, How.SPEC) else patch.claim
        evidence = Evidence(double.evidence.place or patch.evidence.place, double.evidence.text)
        return Recognised(double.kind, evidence, claim, patch.evidence)

    def _as_extension(self, value: Any, info: ClassInfo, member: str | None) -> Recognised | None:
        is_class = info.varies and is_a(value, type)
        if is_class:
            info = self.class_info(value)
        if info.extension is None or (member is not None and member not in info.adds):
            return None
        return info.extension._replace(kind=DoubleKind.CLASS) if is_class else info.extension

    def _each(self, value: Any, info: ClassInfo) -> Recognised | None:
        kind = type(value)
        if kind is MethodType:
            value = value.__func__
            kind = type(value)
        if kind is FunctionType:
            return self._function(value)
        if kind is ModuleType:
            return self._module(value)
        if info.is_mock:
            return self._mock(value)
        if is_a(value, type):
            instance = self.class_info(value).double
            return (
                Recognised(DoubleKind.CLASS, *instance[1:]) if instance and instance.kind is DoubleKind.FAKE else None
            )
        return None

    def _role(self, module: object) -> FileRole:
        file = own_dict(module).get("__file__")
        return self._files.role(file) if type(file) is str else FileRole.FOREIGN

    def is_fake(self, cls: type) -> bool:
        return (
            id_of(cls) in DECLARED
            or self._role(modules.get(module_of(cls))) is FileRole.TEST
            or self._is_from_doctest(cls)
        )

    def _is_from_doctest(self, cls: type) -> bool:
        """A doctest runs in a copy of its module's namespace, and so gives that module's name to its classes."""
        if self.doctest is None:
            return False
        names, name, module = self.doctest.names, class_name(cls), module_of(cls)
        is_there = names.get(name) is cls and names.get("__name__") == module
        return is_there and own_dict(modules.get(module)).get(name) is not cls

    def _is_test_code(self, function: FunctionType) -> bool:
        file = function.__code__.co_filename
        return self._files.role(file) is FileRole.TEST or (self.doctest is not None and file.startswith(_DOCTEST))

    def place(self, function: FunctionType) -> Place:
        if self.doctest and function.__code__.co_filename.startswith(_DOCTEST):
            return self.doctest.place
        return Place(self._files.name(function.__code__.co_filename), function.__code__.co_firstlineno)

    def _declaration(self, double: object) -> str | None:
        if id_of(double) in DECLARED:
            return DECLARED[id_of(double)][0]
        if not self._bindings:
            return None
        path = "." + inspection.path_of(double).replace(".<locals>", "")
        return next((real for name, real in self._bindings.items() if path.endswith("." + name)), None)

    def _function(self, function: FunctionType) -> Recognised | None:
        if self._is_test_code(function):
            evidence = Evidence(self.place(function), function.__name__)
            real = self._declaration(function)
            if real is None:
                return Recognised(DoubleKind.FUNCTION, evidence)
            return Recognised(
                DoubleKind.FUNCTION, evidence, Claim(How.DECLARED, real), Evidence(evidence.place, f"as {real}")
            )
        # Autospec turns a function into a function, which hands its calls to a mock.
        mock = function.__dict__.get("mock")
        if mock is not None and self.class_info(type(mock)).is_mock:
            return self._mock(mock)
        if function.__globals__.get("__name__") == "pretend":
            return Recognised(DoubleKind.FUNCTION, Evidence(None, function.__name__))
        return None

    def _module(self, module: ModuleType) -> Recognised | None:
        names = own_dict(module)
        if (names.get("__spec__") is None and "__file__" not in names) or self._role(module) is FileRole.TEST:
            return Recognised(DoubleKind.MODULE, Evidence(None, f"stub module {inspection.path_of(module)}"))
        return None

    def _made_at(self, mock: object) -> Place | None:
        """Return the line that made a mock, or that made the nearest of its ancestors to be made by hand."""
        for _ in range(_MAX_STEPS):
            fields = mock_fields(mock)
            if not is_automatic(fields) or id_of(mock) in self._patches.installed:
                break
            mock = fields["_mock_new_parent"]
        origin = self._patches.origins.get(id_of(type(mock)))
        return origin.place if origin else None

    def _mock(self, mock: object) -> Recognised:
        evidence = Evidence(self._made_at(mock), class_name(type(mock)))
        steps: list[str] = []
        while mock is not None and len(steps) < _MAX_STEPS:
            origin, patch = self._patches.origins.get(id_of(type(mock))), self._patches.installed.get(id_of(mock))
            fields = mock_fields(mock)
            spec: Any = fields.get("_spec_class")
            is_real_class = is_a(spec, type) and not is_data(spec) and not self.is_fake(spec)
            real = (origin and origin.spec) or (is_real_class and class_path(spec))
            if real:
                bound = Evidence((origin and origin.place) or self._made_at(mock), f"spec={real}")
                return Recognised(DoubleKind.MOCK, evidence, Claim(How.SPEC, real, tuple(steps)), bound)
            if patch is not None and patch.claim is not None and patch.holds(mock):
                claim = patch.claim._replace(steps=(*patch.claim.steps, *steps))
                return Recognised(DoubleKind.MOCK, evidence, claim, patch.evidence)
            steps.insert(0, fields.get("_mock_new_name") or "")
            mock = fields.get("_mock_new_parent")
        return Recognised(DoubleKind.MOCK, evidence)

    def _fake(self, cls: type) -> Recognised:
        name, own = class_name(cls), class_dict(cls)
        written = (f for f in own.values() if type(f) is FunctionType)
        lines = [self.place(f) for f in written if self._is_test_code(f)]
        evidence = Evidence(
            min(lines, default=self.doctest.place if self.doctest and self._is_from_doctest(cls) else None), name
        )
        claim, text = None, ""
        fakes = [base for base in mro(cls) if self.is_fake(base)]
        reals = self._real_bases(cls)
        if real := next(filter(None, map(self._declaration, fakes)), None):
            claim, text = Claim(How.DECLARED, real), f"{name} is declared to stand for {real}"
        elif reals:
            claim, text = Claim(How.BASE, class_path(reals[0])), f"class {name}({class_name(reals[0])})"
        elif named := _FAKE_NAME(name):
            members = sorted({member for base in fakes for member in class_dict(base) if member[0] != "_"})
            claim, text = Claim(How.NAME, named[1], members=tuple(members)), f"{name}, by its name alone"
        return Recognised(DoubleKind.FAKE, evidence, claim, claim and Evidence(evidence.place, text))

    def supply(self, value: Any, member: str, is_write: bool) -> tuple[Supply | None, Place | None]:
        """Say how a fake provides a member, or None if it inherits the member from a real class."""
        if is_a(value, type) and member in class_dict(type):
            return None, None  # Every class has such members as `__mro__`, and has them from Python.
        owner, found = inspection.find_in_class(value if is_a(value, type) else type(value), member)
        if type(found) is not property and member in own_dict(value) and not is_a(value, type):
            return Supply.ATTRIBUTE, None
        if owner is None:
            return Supply.ANY, None
        if not self.is_fake(owner):
            return None, None
        supply = Supply.METHOD
        if type(found) is property:
            supply, found = (Supply.SETTER, found.fset) if is_write else (Supply.PROPERTY, found.fget)
        elif type(found) is staticmethod or type(found) is classmethod:
            found = found.__func__
        if found is None and supply is Supply.SETTER:
            return Supply.NOTHING, None
        if found is MISSING or type(found) is not FunctionType:
            return Supply.ATTRIBUTE, None
        return supply, self.place(found)
