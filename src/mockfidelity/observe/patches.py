"""Learn what `patch` and monkeypatch replace, and where each mock is made."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, wraps
from sys import _getframe, stdlib_module_names
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple, Protocol
from weakref import ref

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import Claim, How
from mockfidelity.observe import id_of, private_builtins
from mockfidelity.observe.inspection import MISSING, class_name, is_a, mock_fields, own_dict, path_of

__builtins__ = private_builtins()

MOCK_MODULES = ("unittest.mock", "mock.mock")
_DATA = frozenset(map(id_of, (str, bytes, int, float, bool, type(None), list, tuple, set, frozenset, dict)))
_MAX_FRAMES = 40
# Beyond these lie dozens of pytest's own frames.
_CALLED_BY_PYTEST = frozenset({"pytest_pyfunc_call", "call_fixture_func"})


class MockOrigin(NamedTuple):
    place: Place | None
    spec: str
    watch: object


def is_data(kind: object) -> bool:
    return id_of(kind) in _DATA


def is_automatic(fields: Mapping[str, Any]) -> bool:
    """Tell from a mock's fields whether its parent made it, as an attribute or a return value."""
    is_named = fields.get("_mock_name") is not None or fields.get("_mock_new_name") == "()"
    return is_named and fields.get("_mock_new_parent") is not None


class Patch:
    """One live replacement. `original` is kept only for the stdlib, which the patcher keeps alive anyway.

    `code` is the test code that made it, and `function` is that code's "file:qualified.name".
    """

    def __init__(self, owner: object, name: str, value: object, evidence: Evidence) -> None:
        self.key, self.value_id, self.evidence = (id_of(owner), name), id_of(value), evidence
        self.claim: Claim | None = Claim(How.PATCH, path_of(owner), (name,))
        self.original: tuple[Any, Any] | None = None
        self.shadowed: Patch | None = None
        self.code: CodeType | None = None
        self.function = ""
        self.is_live = True
        self.is_global = is_a(owner, ModuleType) or is_a(owner, type)
        self._type_id = id_of(type(value))

    def holds(self, value: object) -> bool:
        return id_of(type(value)) == self._type_id


class PatchListener(Protocol):
    def changed(self, *involved: int) -> None:
        """Hear of each new patch, with the ids that this adds to `Patches.involved`."""

    def mock_made(self) -> None: ...
    def child_made(self, parent: object, name: str, child: object) -> None: ...
    def replaced(self, patch: Patch, owner: object, value: object, original: object) -> None: ...
    def restored(self, patch: Patch) -> None: ...
    def fault(self, error: Exception) -> None: ...


class Patches:
    """The live patches. `installed` has them by their double's id, and `forced` those that replaced nothing."""

    def __init__(self, files: Files, listener: PatchListener) -> None:
        self._files, self._listener, self._on_change = files, listener, listener.changed
        self.on_patch: Callable[[object, str, object, Patch], None] | None = None
        self.installed: dict[int, Patch] = {}
        self.forced: dict[tuple[int, str], Patch] = {}
        self.origins: dict[int, MockOrigin] = {}
        self._live: dict[int, list[Patch]] = {}
        self._hooks: list[tuple[Any, str, Any]] = []

    def hook_mock(self, module: Any) -> None:
        """Hook `unittest.mock` or its backport."""

        def entered(result: Any, patcher: Any) -> None:
            value = own_dict(patcher.target).get(patcher.attribute, result)
            original = MISSING if patcher.temp_original is module.DEFAULT else patcher.temp_original
            self._note(patcher, patcher.target, patcher.attribute, value, original, "patch", original is MISSING)

        self.after(module._patch, "__enter__", entered)
        self.after(module._patch, "__exit__", self._undone)
        self.after(module.NonCallableMock, "_mock_add_spec", self._mock_made)

    def hook_monkeypatch(self, cls: type) -> None:
        def replaced(_: None, patcher: Any, *args: Any, **kwargs: Any) -> None:
            owner, name, original = patcher._setattr[-1]
            is_unset = class_name(type(original)).lower().startswith("notset")
            forced = is_unset and not kwargs.get("raising", args[3] if len(args) > 3 else True)
            value = kwargs.get("value", args[:3][-1] if args else None)
            self._note(patcher, owner, name, value, MISSING if is_unset else original, "monkeypatch.setattr", forced)

        self.after(cls, "setattr", replaced)
        self.after(cls, "undo", self._undone)

    def involved(self) -> list[int]:
        """Return the ids of the values that are patched in, and of the objects that had a member forced on them."""
        return [*self.installed, *[owner for owner, _ in [*self.forced]]]

    def any_of_tests(self) -> bool:
        """Tell whether a double is patched in. pytest patches its own classes for the whole run."""
        live = (*self.installed.values(), *self.forced.values())
        return any(patch.code or not (patch.claim and patch.claim.real.startswith("_pytest.")) for patch in live)

    def unhook(self) -> None:
        while self._hooks:
            setattr(*self._hooks.pop())

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """Put back what tests patched in the stdlib and never restored, while we use the stdlib ourselves."""
        leaked = [(*p.original, p.key[1]) for patches in self._live.values() for p in patches if p.original]
        current = [(owner, name, own_dict(owner).get(name, original)) for owner, original, name in leaked]
        for owner, original, name in reversed(leaked):
            setattr(owner, name, original)
        try:
            yield
        finally:
            for owner, name, value in current:
                setattr(owner, name, value)

    def after(self, owner: Any, name: str, note: Callable[..., None]) -> None:
        original = getattr(owner, name)

        @wraps(original)
        def hook(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            result = original(*args, **kwargs)
            try:
                note(result, *args, **kwargs)
            except Exception as error:
                self._listener.fault(error)
            return result

        self.replace(owner, name, hook)

    def replace(self, owner: Any, name: str, hook: object) -> None:
        self._hooks.append((owner, name, getattr(owner, name)))
        setattr(owner, name, hook)

    def callers(self) -> Iterator[Place]:
        """Yield the lines of test code that are running, innermost first."""
        for code, line in self._test_frames():
            yield Place(self._files.name(code.co_filename), line)

    def _test_frames(self) -> Iterator[tuple[CodeType, int]]:
        frame: FrameType | None = _getframe(2)
        role = self._files.role
        for _ in range(_MAX_FRAMES):
            if frame is None:
                break
            code = frame.f_code
            if role(code.co_filename) is FileRole.TEST:
                yield code, frame.f_lineno
            # A decorator applies its patch before the test's own frame exists.
            elif code.co_name == "patched" and type(test := frame.f_locals.get("func")) is FunctionType:
                yield test.__code__, test.__code__.co_firstlineno
            elif code.co_name in _CALLED_BY_PYTEST:
                break
            frame = frame.f_back

    def caller(self) -> Place | None:
        return next(self.callers(), None)

    def _mock_made(self, _: None, mock: object, spec: object = None, *args: object, **kwargs: object) -> None:
        key = id_of(type(mock))
        # A list of names is no real, and nor is the text in `spec="httpx.Client"`, although mock takes it for one.
        real = "" if is_data(type(spec)) else path_of(spec)
        # Walking the stack is dear, and a mock's own offspring takes its parent's line.
        fields = mock_fields(mock)
        is_child = is_automatic(fields)
        if real or not is_child or key in self.origins:
            place = None if is_child else self.caller()
            self.origins[key] = MockOrigin(place, real, ref(type(mock), partial(self.origins.pop, key)))
        if is_child and (name := fields.get("_mock_name")):
            self._listener.child_made(fields["_mock_new_parent"], name, mock)
        self._listener.mock_made()

    def _note(self, patcher: object, owner: Any, name: str, value: Any, original: Any, how: str, forced: bool) -> None:
        is_named = is_a(value, type) or type(value) is FunctionType
        double = path_of(value).rpartition(".")[2] if is_named else "..."
        # Built from names, since the line itself may hold a value that is a secret.
        text = f'{how}("{path_of(owner)}.{name}", {double})'
        code, line = next(self._test_frames(), (None, 0))
        file = self._files.name(code.co_filename) if code else ""
        patch = Patch(owner, name, value, Evidence(Place(file, line) if code else None, text))
        patch.code, patch.function = code, f"{file}:{code.co_qualname}" if code else ""
        self._listener.replaced(patch, owner, value, original)
        self._live.setdefault(id_of(patcher), []).append(patch)
        if self.on_patch:
            self.on_patch(owner, name, value, patch)
        home = path_of(owner).partition(".")[0]
        if patch.is_global and original is not MISSING and home in stdlib_module_names:
            patch.original = (owner, original)
        if forced:
            self.forced[patch.key] = patch
            self._on_change(id_of(owner))
        is_same_type = type(value) is type(original) and not callable(value) and not is_a(value, ModuleType)
        if not is_data(type(value)) and not is_same_type:
            patch.shadowed = self.installed.get(id_of(value))
            if patch.shadowed is not None and patch.shadowed.claim != patch.claim:
                # One double in two places could stand for either.
                patch.claim = None
            self.installed[id_of(value)] = patch
            self._on_change(id_of(value))
        else:
            self._on_change()

    def _undone(self, _: object, patcher: object, *args: object) -> None:
        for patch in self._live.pop(id_of(patcher), ()):
            patch.is_live = False
            remaining = self.installed.pop(patch.value_id, None)
            while remaining is not None and not remaining.is_live:
                remaining = remaining.shadowed
            if remaining is not None:
                self.installed[patch.value_id] = remaining
            self.forced.pop(patch.key, None)
            self._listener.restored(patch)
