"""Notice when production meets a double that an earlier test left in place."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterator
from sys import modules
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import ref

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import LeakedPatch, Site
from mockfidelity.observe import private_builtins
from mockfidelity.observe.bytecode import assigned_attributes
from mockfidelity.observe.doubles import Doubles
from mockfidelity.observe.inspection import is_a, module_of, own_dict, path_of, weak_offset
from mockfidelity.observe.patches import Patch, Patches, is_data

__builtins__ = private_builtins()


# Beyond this, a container is data and no registry.
_MAX_ITEMS = 5000


def _contents(value: object) -> Collection[Any]:
    """Return what a plain container holds."""
    kind: Any = type(value)
    is_container = kind is dict or kind is list or kind is set
    held: Any = value
    return () if not is_container or len(held) > _MAX_ITEMS else held.values() if kind is dict else held


class _Slot(NamedTuple):
    """An attribute that a `patch` replaced, or in which a double was found. It may be in a container there."""

    owner: Callable[[], object]
    name: str
    evidence: Evidence
    function: str
    patch: Patch | None = None

    def holds(self, value: object) -> bool:
        held = own_dict(self.owner()).get(self.name)
        return held is value or id(value) in map(id, [*_contents(held)])

    def leak(self, left_by: str) -> LeakedPatch:
        # A test's parameters may be secrets.
        return LeakedPatch(
            self.evidence, self.function, path_of(self.owner()), self.name, None, left_by.partition("[")[0]
        )


class _Snapshot(NamedTuple):
    """The ids of all that a shared object held before some test code ran."""

    owner: Callable[[], object]
    held: frozenset[int]
    code: CodeType


def _held_by(owner: object, names: Container[str]) -> Iterator[tuple[str, object]]:
    """Yield an object's attributes, and what its containers hold. Of a library's, only the `names` count."""
    for name, value in [*own_dict(owner).items()]:
        if name in names and type(name) is str and not name.startswith("__"):
            yield name, value
            yield from ((name, item) for item in [*_contents(value)])


class LeakedPatches:
    """`lifetime` names the test, or the fixture of wider scope, that should undo what is patched now.

    `left` has each double that outlived its lifetime, by its id. `found` has the tests behind each leak. A leak is
    there whether or not a later test meets it, since that depends on the order of the tests.
    """

    def __init__(self, files: Files, patches: Patches, doubles: Doubles) -> None:
        self._files, self._patches, self._doubles = files, patches, doubles
        self._slots: dict[str, list[_Slot]] = {}
        self._snapshots: dict[str, list[_Snapshot]] = {}
        self.lifetime: str | None = None
        self.left: dict[int, tuple[_Slot, str]] = {}
        self.found: dict[LeakedPatch, set[str]] = {}

    def patched(self, patch: Patch, owner: object) -> None:
        # What a module patches as it is imported is meant to stay, even if a test is the first to import it.
        if self.lifetime and patch.code and patch.code.co_name != "<module>" and weak_offset(type(owner)):
            slot = _Slot(ref(owner), patch.key[1], patch.evidence, patch.function, patch)
            self._slots.setdefault(self.lifetime, []).append(slot)

    def will_run(self, function: FunctionType) -> None:
        """Note what the shared objects hold that a test or a fixture names, since it may leave a double in any."""
        code = function.__code__
        if self.lifetime and self._files.role(code.co_filename) is FileRole.TEST:
            for owner in self._shared(function):
                held = frozenset(id(value) for _, value in self._watched(owner, code))
                self._snapshots.setdefault(self.lifetime, []).append(_Snapshot(ref(owner), held, code))

    def _watched(self, owner: object, code: CodeType) -> Iterator[tuple[str, object]]:
        """Production may store a double anywhere in its own state. A library's has one only where a test puts it."""
        cls: Any = owner if is_a(owner, type) else type(owner)
        home = owner if is_a(owner, ModuleType) else modules.get(module_of(cls))
        file = own_dict(home).get("__file__")
        is_production = type(file) is str and self._files.role(file) is FileRole.PRODUCTION
        return _held_by(owner, own_dict(owner) if is_production else {*code.co_names, *_texts(code)})

    def _shared(self, function: FunctionType) -> Iterator[object]:
        """Yield the modules, and the classes and objects in them, that a function names."""
        names, seen = function.__code__.co_names, set()
        waiting = [function.__globals__.get(name, modules.get(name)) for name in names]
        # A function such as `configure(client)` may keep what it is given in its own module.
        waiting += [
            modules.get(each.__module__) for each in waiting if type(each) is FunctionType and self._is_production(each)
        ]
        while waiting:
            owner = waiting.pop()
            if owner is None or id(owner) in seen:
                continue
            seen.add(id(owner))
            if is_a(owner, ModuleType):
                waiting += map(own_dict(owner).get, names)
            if weak_offset(type(owner)) and not self._doubles.is_double(owner):
                yield owner

    def _is_production(self, function: FunctionType) -> bool:
        return self._files.role(function.__code__.co_filename) is FileRole.PRODUCTION

    def end(self, lifetime: str) -> None:
        for slot in self._slots.pop(lifetime, ()):
            value = own_dict(slot.owner()).get(slot.name)
            if slot.patch and slot.patch.is_live and self._is_from(slot, value) and self._doubles.is_double(value):
                self._leave(slot, value, lifetime)
        # The test itself comes after its fixtures, and is the likelier to have put a double there.
        for snapshot in reversed(self._snapshots.pop(lifetime, [])):
            owner, code = snapshot.owner(), snapshot.code
            for name, value in self._watched(owner, code) if owner is not None else ():
                is_new = id(value) not in snapshot.held or self._is_put_again(snapshot, name, value)
                if is_new and self.left.get(id(value), (None, ""))[1] != lifetime and self._is_leak(value):
                    file = self._files.name(code.co_filename)
                    line = assigned_attributes(code).get(name, code.co_firstlineno)
                    evidence = Evidence(Place(file, line), f"{path_of(owner)}.{name} = ...")
                    self._leave(_Slot(snapshot.owner, name, evidence, f"{file}:{code.co_qualname}"), value, lifetime)

    def _is_put_again(self, snapshot: _Snapshot, name: str, value: object) -> bool:
        """A new double may take the address of the one that it replaces."""
        return id(value) in self.left and name in assigned_attributes(snapshot.code)

    def _is_leak(self, value: object) -> bool:
        """A patch answers for its own value. An import of test code leaves a module, which is no stub."""
        if is_data(type(value)) or id(value) in self._patches.installed or "__file__" in own_dict(value):
            return False
        return self._doubles.is_double(value)

    def _leave(self, slot: _Slot, value: object, lifetime: str) -> None:
        self.left[id(value)] = (slot, lifetime)
        self.found.setdefault(slot.leak(lifetime), set()).add(lifetime)

    def _is_from(self, slot: _Slot, value: object) -> bool:
        """Tell whether a value is in place through this slot's doing, and not through some other patch."""
        return self._patches.installed.get(id(value)) is slot.patch

    def met(self, site: Site, value: object, test: str) -> None:
        slot, left_by = self.left[id(value)]
        if not slot.holds(value) or not self._is_from(slot, value):
            return
        # A test that puts the same double there again owes nothing to the earlier one.
        slots = (each for group in [*self._slots.values()] for each in group)
        is_patched = any(each.name == slot.name and each.owner() is slot.owner() for each in slots)
        running = (each for group in [*self._snapshots.values()] for each in group if each.owner() is slot.owner())
        is_put = any(id(value) not in each.held or slot.name in assigned_attributes(each.code) for each in running)
        if not is_patched and not is_put:
            leaked = slot.leak(left_by)._replace(used=Place(site.file, site.line), met_in=test.partition("[")[0])
            self.found.setdefault(leaked, set()).add(test)


def _texts(code: CodeType) -> list[str]:
    """Return the strings of some code, such as the name in a `setattr`."""
    return [each for each in code.co_consts if type(each) is str]
