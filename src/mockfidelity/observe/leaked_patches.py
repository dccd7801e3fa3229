"""Notice when production meets a double that an earlier test left in place."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from sys import modules
from types import CodeType, FunctionType, ModuleType
from typing import NamedTuple
from weakref import ref

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import LeakedPatch, Site
from mockfidelity.observe import private_builtins
from mockfidelity.observe.bytecode import assigned_attributes
from mockfidelity.observe.doubles import Doubles
from mockfidelity.observe.inspection import is_a, own_dict, path_of, weak_offset
from mockfidelity.observe.patches import Patch, Patches

__builtins__ = private_builtins()


class _Slot(NamedTuple):
    """An attribute that test code replaces: by `patch`, or else by assigning over the value whose id is `before`."""

    owner: Callable[[], object]
    name: str
    evidence: Evidence
    function: str
    patch: Patch | None = None
    before: int = 0

    def value(self) -> object:
        return own_dict(self.owner()).get(self.name)

    def leak(self, left_by: str) -> LeakedPatch:
        # A test's parameters may be secrets.
        return LeakedPatch(
            self.evidence, self.function, path_of(self.owner()), self.name, None, left_by.partition("[")[0]
        )


class LeakedPatches:
    """`lifetime` names the test, or the fixture of wider scope, that should undo what is patched now.

    `left` has each double that outlived its lifetime, by its id. `found` has the tests behind each leak. A leak is
    there whether or not a later test meets it, since that depends on the order of the tests.
    """

    def __init__(self, files: Files, patches: Patches, doubles: Doubles) -> None:
        self._files, self._patches, self._doubles = files, patches, doubles
        self._slots: dict[str, list[_Slot]] = {}
        self._assigned: dict[CodeType, dict[str, int]] = {}
        self.lifetime: str | None = None
        self.left: dict[int, tuple[_Slot, str]] = {}
        self.found: dict[LeakedPatch, set[str]] = {}

    def patched(self, patch: Patch, owner: object) -> None:
        # What a module patches as it is imported is meant to stay, even if a test is the first to import it.
        if self.lifetime and patch.code and patch.code.co_name != "<module>" and weak_offset(type(owner)):
            slot = _Slot(ref(owner), patch.key[1], patch.evidence, patch.function, patch)
            self._slots.setdefault(self.lifetime, []).append(slot)

    def will_run(self, function: FunctionType) -> None:
        """Note the shared attributes that a test or a fixture may assign to, as in `app.client = Mock()`."""
        code = function.__code__
        if code not in self._assigned:
            is_test = self._files.role(code.co_filename) is FileRole.TEST
            self._assigned[code] = assigned_attributes(code) if is_test else {}
        assigned = self._assigned[code]
        if not assigned or not self.lifetime:
            return
        file = self._files.name(code.co_filename)
        for owner in self._shared(function):
            held = own_dict(owner)
            for name in filter(held.__contains__, assigned):
                evidence = Evidence(Place(file, assigned[name]), f"{path_of(owner)}.{name} = ...")
                slot = _Slot(ref(owner), name, evidence, f"{file}:{code.co_qualname}", before=id(held[name]))
                self._slots.setdefault(self.lifetime, []).append(slot)

    def _shared(self, function: FunctionType) -> Iterator[object]:
        """Yield the modules, and the classes and objects in them, that a function names."""
        names, seen = function.__code__.co_names, set()
        waiting = [function.__globals__.get(name, modules.get(name)) for name in names]
        while waiting:
            owner = waiting.pop()
            if owner is None or id(owner) in seen:
                continue
            seen.add(id(owner))
            if is_a(owner, ModuleType):
                waiting += map(own_dict(owner).get, names)
            if weak_offset(type(owner)) and not self._doubles.is_double(owner):
                yield owner

    def end(self, lifetime: str) -> None:
        for slot in self._slots.pop(lifetime, ()):
            value = slot.value()
            is_left = slot.patch.is_live if slot.patch else id(value) != slot.before or id(value) in self.left
            if is_left and self._is_from(slot, value) and self._doubles.is_double(value):
                self.left[id(value)] = (slot, lifetime)
                self.found.setdefault(slot.leak(lifetime), set()).add(lifetime)

    def _is_from(self, slot: _Slot, value: object) -> bool:
        """Tell whether a value is in place through this slot's doing, and not through some other patch."""
        return self._patches.installed.get(id(value)) is slot.patch

    def met(self, site: Site, value: object, test: str) -> None:
        slot, left_by = self.left[id(value)]
        if slot.value() is not value or not self._is_from(slot, value):
            return
        # A test that puts the same double there again owes nothing to the earlier one.
        slots = (each for group in [*self._slots.values()] for each in group)
        if not any(each.name == slot.name and each.owner() is slot.owner() for each in slots):
            leaked = slot.leak(left_by)._replace(used=Place(site.file, site.line), met_in=test.partition("[")[0])
            self.found.setdefault(leaked, set()).add(test)
