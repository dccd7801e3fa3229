"""Notice when production meets a double that an earlier test left in place."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from itertools import compress
from sys import modules
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import ref

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import LeakedPatch, Site
from mockfidelity.observe import id_of, private_builtins
from mockfidelity.observe.bytecode import assigned_attributes
from mockfidelity.observe.doubles import Doubles
from mockfidelity.observe.inspection import is_a, module_of, own_dict, path_of, weak_offset
from mockfidelity.observe.patches import Patch, Patches, is_data

__builtins__ = private_builtins()


# Beyond this, a container is data and no registry.
_MAX_ITEMS = 5000
_CONTAINERS = frozenset(map(id_of, (dict, list, set)))

Attributes = dict[str, object]


def _contents(value: Any) -> Collection[Any]:
    """Return what a plain container holds."""
    if id_of(type(value)) not in _CONTAINERS or len(value) > _MAX_ITEMS:
        return ()
    contents: Collection[Any] = value.values() if type(value) is dict else value
    return contents


class _Slot(NamedTuple):
    """An attribute that a `patch` replaced, or in which a double was found. It may be in a container there."""

    owner: Callable[[], object]
    name: str
    evidence: Evidence
    function: str
    patch: Patch | None = None

    def holds(self, value: object) -> bool:
        held = own_dict(self.owner()).get(self.name)
        return held is value or id_of(value) in map(id_of, [*_contents(held)])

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


def _held_by(attributes: Attributes) -> Iterator[tuple[str, object]]:
    """Yield the attributes, and what the containers among them hold."""
    for name, value in attributes.items():
        if type(name) is str and not name.startswith("__"):
            yield name, value
            yield from ((name, item) for item in [*_contents(value)])


def _ids_in(attributes: Attributes) -> frozenset[int]:
    """Return the ids of all that `_held_by` yields. This runs twice for each test, so it leaves the loops to C."""
    values = [*attributes.values()]
    containers = compress(values, map(_CONTAINERS.__contains__, map(id_of, map(type, values))))
    for container in [*containers]:
        values += _contents(container)
    return frozenset(map(id_of, values))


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
                held = _ids_in(self._watched(owner, code))
                self._snapshots.setdefault(self.lifetime, []).append(_Snapshot(ref(owner), held, code))

    def _watched(self, owner: object, code: CodeType) -> Attributes:
        """Production may store a double anywhere in its own state. A library's has one only where a test puts it."""
        cls: Any = owner if is_a(owner, type) else type(owner)
        home = owner if is_a(owner, ModuleType) else modules.get(module_of(cls))
        file = own_dict(home).get("__file__")
        attributes = own_dict(owner)
        if type(file) is str and self._files.role(file) is FileRole.PRODUCTION:
            attributes = dict(attributes)
            attributes.pop("__builtins__", None)
            return attributes
        return {name: attributes[name] for name in (*code.co_names, *_texts(code)) if name in attributes}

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
            if owner is None or id_of(owner) in seen:
                continue
            seen.add(id_of(owner))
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
            attributes = self._watched(owner, code) if owner is not None else {}
            if not self.left and _ids_in(attributes) <= snapshot.held:
                continue
            for name, value in _held_by(attributes):
                is_new = id_of(value) not in snapshot.held or self._is_put_again(snapshot, name, value)
                if is_new and self.left.get(id_of(value), (None, ""))[1] != lifetime and self._is_leak(value):
                    file = self._files.name(code.co_filename)
                    line = assigned_attributes(code).get(name, code.co_firstlineno)
                    evidence = Evidence(Place(file, line), f"{path_of(owner)}.{name} = ...")
                    self._leave(_Slot(snapshot.owner, name, evidence, f"{file}:{code.co_qualname}"), value, lifetime)

    def _is_put_again(self, snapshot: _Snapshot, name: str, value: object) -> bool:
        """A new double may take the address of the one that it replaces."""
        return id_of(value) in self.left and name in assigned_attributes(snapshot.code)

    def _is_leak(self, value: object) -> bool:
        """A patch answers for its own value. An import of test code leaves a module, which is no stub."""
        if is_data(type(value)) or id_of(value) in self._patches.installed or "__file__" in own_dict(value):
            return False
        return self._doubles.is_double(value)

    def _leave(self, slot: _Slot, value: object, lifetime: str) -> None:
        self.left[id_of(value)] = (slot, lifetime)
        self.found.setdefault(slot.leak(lifetime), set()).add(lifetime)

    def _is_from(self, slot: _Slot, value: object) -> bool:
        """Tell whether a value is in place through this slot's doing, and not through some other patch."""
        return self._patches.installed.get(id_of(value)) is slot.patch

    def met(self, site: Site, value: object, test: str) -> None:
        slot, left_by = self.left[id_of(value)]
        if not slot.holds(value) or not self._is_from(slot, value):
            return
        # A test that puts the same double there again owes nothing to the earlier one.
        slots = (each for group in [*self._slots.values()] for each in group)
        is_patched = any(each.name == slot.name and each.owner() is slot.owner() for each in slots)
        running = (each for group in [*self._snapshots.values()] for each in group if each.owner() is slot.owner())
        is_put = any(id_of(value) not in each.held or slot.name in assigned_attributes(each.code) for each in running)
        if not is_patched and not is_put:
            leaked = slot.leak(left_by)._replace(used=Place(site.file, site.line), met_in=test.partition("[")[0])
            self.found.setdefault(leaked, set()).add(test)


def _texts(code: CodeType) -> list[str]:
    """Return the strings of some code, such as the name in a `setattr`."""
    return [each for each in code.co_consts if type(each) is str]
