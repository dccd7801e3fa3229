"""Notice when production uses an original while a patch of it lies unused."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from sys import modules, stdlib_module_names
from types import FrameType, FunctionType, MethodType, ModuleType
from typing import Any
from weakref import ref

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.places import Place
from mockfidelity.core.sightings import Capture, MissedPatch, Op
from mockfidelity.observe import id_of, private_builtins
from mockfidelity.observe.bytecode import nested, unwrapped
from mockfidelity.observe.doubles import Doubles
from mockfidelity.observe.inspection import MISSING, find_in_class, is_a, mock_fields, mro, own_dict, path_of
from mockfidelity.observe.patches import Patch, is_data
from mockfidelity.observe.watchpoint import WatchedSite

__builtins__ = private_builtins()

_CHECKS_FOR_NO_CALL = frozenset({"assert_not_called", "called", "call_count"})


class _Attempt:
    """A live patch. `originals` has what production should no longer use, by id, with its class's id and its name."""

    def __init__(self, patch: Patch, owner: str, mock: Callable[[], object] | None) -> None:
        self.patch, self.owner, self.mock = patch, owner, mock
        self.originals: dict[int, tuple[int, Capture, str]] = {}
        self.is_used = False
        # The one file that the patch is meant for, if it is not for all.
        self.only_in = ""
        self.misses: set[tuple[Place, Capture, str]] = set()
        self.tests: set[str] = set()


class MissedPatches:
    """`live` has the attempts that each object takes part in, by its id. `found` has the tests of each miss.

    `module_names` are the names under which each file was imported.
    """

    def __init__(self, files: Files, doubles: Doubles) -> None:
        self._files, self._doubles = files, doubles
        self._built: dict[str, set[tuple[str, int, int]]] = {}
        self._built_in: dict[int, set[str]] = {}
        self.module_names: dict[str, set[str]] = {}
        self.live: dict[int, tuple[_Attempt, ...]] = {}
        self.found: dict[MissedPatch, set[str]] = {}

    def built(self, makers: tuple[str, ...], value: object, frame: FrameType) -> None:
        """Note what a call gave at the top level of a production module."""
        module = frame.f_globals.get("__name__")
        if type(module) is str and not is_data(type(value)) and not self._doubles.class_info(type(value)).varies:
            self._built_in.setdefault(id_of(value), set()).add(module)
            for maker in makers:
                self._built.setdefault(maker, set()).add((module, id_of(value), id_of(type(value))))

    def patched(self, patch: Patch, owner: object, value: object, original: object) -> list[int]:
        """Return the ids of the objects to look out for."""
        is_shared = type(owner) is ModuleType or is_a(owner, type)
        if patch.code is None or not is_shared or original is MISSING or original is value:
            return []
        if is_data(type(value)) or is_data(type(original)) or is_a(original, ModuleType):
            return []
        if self._doubles.is_double(original):
            # A later patch takes the place of an earlier one, which then has had no chance to take effect.
            for earlier in self.live.get(id_of(original), ()):
                earlier.is_used = True
            return []
        mock = own_dict(value).get("mock") if type(value) is FunctionType else value
        attempt = _Attempt(patch, path_of(owner), ref(mock) if self._doubles.class_info(type(mock)).is_mock else None)
        if type(owner) is ModuleType:
            originals = [*self._originals(patch, owner, original)]
            if not self._is_for_everyone(owner, patch.key[1], original):
                attempt.only_in = self._files.name(own_dict(owner).get("__file__") or "")
        elif _is_inherited(owner, patch.key[1], original):
            return []  # The base's other instances are meant to keep it.
        else:
            # What was bound before the patch still leads to the class's own function.
            originals = [(function, Capture.OTHER, "") for function in islice(unwrapped(original), 1)]
        for each, capture, holder in originals:
            attempt.originals[id_of(each)] = (id_of(type(each)), capture, holder)
        keys = [id_of(value), *attempt.originals] if attempt.originals else []
        for key in keys:
            self.live[key] = (*self.live.get(key, ()), attempt)
        return keys

    def _originals(self, patch: Patch, owner: ModuleType, original: object) -> Iterator[tuple[object, Capture, str]]:
        home, name = path_of(owner), patch.key[1]
        file = own_dict(owner).get("__file__")
        is_production = type(file) is str and self._files.role(file) is FileRole.PRODUCTION
        if is_production or self._is_home(home, is_production, original):
            yield original, Capture.OTHER, ""
        # A test that expects no new instance is content with the old one.
        if patch.code and _CHECKS_FOR_NO_CALL.isdisjoint(patch.code.co_names) and callable(original):
            for module, key, kind in [*self._built.get(path_of(original), ())]:
                if module == home or self._is_home(home, is_production, original):
                    for variable, held in [*own_dict(modules.get(module)).items()]:
                        if id_of(held) == key and id_of(type(held)) == kind:
                            yield held, Capture.INSTANCE, f"{module}.{variable}"
        if type(file) is str and is_production:
            for other in self.module_names.get(self._files.name(file), set()) - {home}:
                copy = own_dict(modules.get(other)).get(name, original)
                if copy is not original and not self._doubles.is_double(copy):
                    yield copy, Capture.SECOND_MODULE, f"{other}.{name}"

    def _is_for_everyone(self, owner: ModuleType, name: str, original: object) -> bool:
        """A patch of a name that a module imported is for that module alone, unless the module only passes it on."""
        file = own_dict(owner).get("__file__")
        if type(file) is not str or self._files.role(file) is not FileRole.PRODUCTION:
            return True
        return self._is_home(path_of(owner), True, original) or not _has_code_that_names(owner, name)

    def _is_home(self, module: str, is_production: bool, original: Any) -> bool:
        """Tell whether a module is where something is defined or made."""
        package = module.partition(".")[0]
        path = path_of(original.__func__ if type(original) is MethodType else original)
        if is_production:
            return path.startswith(f"{module}.") or module in self._built_in.get(id_of(original), ())
        return package in stdlib_module_names or path.partition(".")[0] == package

    def met(self, watched: WatchedSite, value: object, frame: FrameType, test: str, is_callee: bool) -> None:
        site = watched.site
        for attempt in self.live.get(id_of(value), ()):
            kind, capture, holder = attempt.originals.get(id_of(value), (0, Capture.OTHER, ""))
            if id_of(value) == attempt.patch.value_id:
                attempt.is_used = True
            elif kind == id_of(type(value)) and (is_callee or (site.op in (Op.CALL, Op.READ) and not watched.is_own)):
                if capture is Capture.OTHER and attempt.only_in not in ("", site.file):
                    continue
                is_member = is_callee and site.member != ""
                name = site.member if is_member else watched.variable
                if capture is Capture.OTHER and _is_kept_on_purpose(name, attempt.patch.key[1], is_member):
                    continue
                if capture is Capture.OTHER and not is_member and frame.f_globals.get(watched.variable) is value:
                    capture, holder = Capture.GLOBAL, f"{frame.f_globals.get('__name__')}.{watched.variable}"
                attempt.misses.add((Place(site.file, site.line), capture, holder))
                attempt.tests.add(test)

    def undone(self, patch: Patch) -> None:
        attempt = next((each for each in self.live.get(patch.value_id, ()) if each.patch is patch), None)
        if attempt is None:
            return
        for key in (patch.value_id, *attempt.originals):
            others = tuple(each for each in self.live.pop(key, ()) if each is not attempt)
            if others:
                self.live[key] = others
        mock = attempt.mock and attempt.mock()
        is_called = mock is not None and len(mock_fields(mock).get("_mock_mock_calls", ())) > 0
        if attempt.misses and not attempt.is_used and not is_called:
            missed = MissedPatch(patch.evidence, patch.function, attempt.owner, patch.key[1], *min(attempt.misses))
            self.found.setdefault(missed, set()).update(attempt.tests)


def _is_inherited(cls: Any, name: str, original: object) -> bool:
    functions = [*islice(unwrapped(original), 1)]
    return any([*islice(unwrapped(find_in_class(base, name)[1]), 1)] == functions for base in mro(cls)[1:])


def _has_code_that_names(module: ModuleType, name: str) -> bool:
    names = own_dict(module)
    members = [*names.values()]
    members += [each for cls in members if is_a(cls, type) for each in own_dict(cls).values()]
    functions = (function for each in members for function in unwrapped(each) if function.__globals__ is names)
    return any(name in code.co_names for function in functions for code in nested(function.__code__))


def _is_kept_on_purpose(name: str, patched: str, is_member: bool) -> bool:
    """Tell whether production has given the original a new name to get past patches.

    So it has with `_clock = time.time` and `real_open = open`. `self._sleep` is only private.
    """
    added_words = set(name.lower().split("_")) - set(patched.lower().split("_"))
    is_hidden = name.startswith("_") and not patched.startswith("_") and not is_member
    return is_hidden or not added_words.isdisjoint(("real", "orig", "original"))
