"""Load production in its rewritten form, and leave everything else about importing as it is."""

from __future__ import annotations

import ast
import gc
import runpy
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce, wraps
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from marshal import dumps, loads
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from warnings import catch_warnings, simplefilter

from mockfidelity.core.cache import Cache, digest, read_bytes
from mockfidelity.core.gaps import Gap, GapKind
from mockfidelity.core.gc_pause import CollectorPaused
from mockfidelity.core.layout import ABSENT, FileRole, Files
from mockfidelity.core.run_recording import Unwatched
from mockfidelity.observe import private_builtins, stepping
from mockfidelity.observe.attention import FEW_RUNS
from mockfidelity.observe.executed import Executed, absolute
from mockfidelity.observe.inspection import own_dict
from mockfidelity.observe.original_code import READERS, compiled, paired, position, with_plain_code
from mockfidelity.observe.patches import MOCK_MODULES
from mockfidelity.observe.recorder import Recorder
from mockfidelity.observe.rewrite import rewrite
from mockfidelity.observe.unwatched import loaded_modules, unwatched
from mockfidelity.observe.watchpoint import WatchedModule

__builtins__ = private_builtins()

MAX_SOURCE_BYTES = 4_000_000

_COMPILER = f"{sys.implementation.cache_tag} {sys.flags.optimize}"
_MONITORS = 6
_NOT_IMPORTED = "it ran through exec, or through a loader that we do not see"
_IMPORT_IT = "Load it with import or runpy, or list it in mockfidelity_omit"
_STANDARD = (SourceFileLoader.get_data, SourceFileLoader.source_to_code)


# The code, and what `rewrite` returns.
_Rewritten = tuple[CodeType, list[bytes], set[str]]


class _Loaded(NamedTuple):
    """`slot` is the cache's, and is empty where the code depends on more than the source."""

    slot: str
    code: CodeType
    module: WatchedModule


# Modules outlive a run where `pytest.main` is called twice, and tests reload them.
_LOADED: dict[str, _Loaded] = {}


class _UnwatchableError(Exception):
    pass


def _may_branch() -> bool:
    """Tell whether jumps of ours are harmless.

    When coverage.py measures branches through `sys.monitoring`, it takes the line after any jump to have run.
    """
    monitoring, coverage = getattr(sys, "monitoring", None), sys.modules.get("coverage.control")
    if monitoring is None or coverage is None or "coverage.py" not in map(monitoring.get_tool, range(_MONITORS)):
        return True
    current = coverage.Coverage.current()
    return current is None or not current.get_option("run:branch")


def _transformed(loader: Any, source: bytes, path: str) -> ast.Module:
    """Return the tree that another tool's loader compiles. It must see the source as written, so it goes first."""
    trees = []

    def keep_tree(tree: Any, *args: Any, **kwargs: Any) -> Any:
        trees.append(tree)
        return compile(tree, *args, **kwargs)

    method = loader.source_to_code
    function = getattr(method, "__func__", method)
    if type(function) is FunctionType:
        names = function.__globals__ | {"compile": keep_tree}
        copy = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
        copy.__kwdefaults__ = function.__kwdefaults__
        with catch_warnings(module=warnings):
            simplefilter("ignore")
            copy(*([] if function is method else [method.__self__]), source, path)
    tree = trees[-1] if trees else None
    if isinstance(tree, bytes | str):
        tree = compiled(tree, path, ast.PyCF_ONLY_AST)
    if not isinstance(tree, ast.Module):
        raise _UnwatchableError(f"{type(loader).__name__} compiles it in a way of its own")
    return tree


class Importer:
    """Hooks the standard source loader, so that finders, specs and `__loader__` stay what they were.

    `loaded` has each production file that was met, with its rewritten code unless rewriting failed.
    `digests` has the content of each of the project's files, tests included, as it was whenever it was loaded.
    """

    def __init__(self, files: Files, recorder: Recorder, cache: Cache) -> None:
        self._files, self._recorder, self._cache = files, recorder, cache
        self.loaded: dict[str, CodeType | None] = {}
        self.digests: set[tuple[str, str]] = set()
        self._unwatched: set[Unwatched] = set()
        self._test_files: set[str] = set()
        self._executed = Executed(files, lambda code: code is self.loaded.get(code.co_filename), recorder.fault)
        self._undo: list[Callable[[], None]] = []
        self._awaited: dict[str, Callable[[Any], None]] = dict.fromkeys(MOCK_MODULES, recorder.hook_mock)
        self._awaited |= dict.fromkeys(READERS, self._hook_reader)
        # torch.compile would otherwise compile our own frames, where production that it has skipped calls them.
        self._awaited["torch._dynamo.trace_rules"] = lambda rules: rules.add(__name__.partition(".")[0])
        self._awaited["bdb"] = self._hook_debuggers
        self._awaited["typeguard._decorators"] = self._hook_typeguard
        self._awaited |= recorder.exchanges.hooks

    def install(self) -> None:
        get_code = SourceFileLoader.get_code

        @wraps(get_code)
        def get_watched_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            __tracebackhide__ = True
            # Python's own load comes first: it raises the syntax errors and warnings, and writes the usual bytecode.
            code = get_code(loader, fullname)
            if fullname in self._awaited and code is not None:
                return self._then_hook(code, fullname)
            if type(loader.path) is not str or code is None or not self.is_watched(path := absolute(loader.path)):
                return code
            self._recorder.missed.module_names.setdefault(self._files.name(path), set()).add(fullname)
            watched = self._watched(path, loader if self._is_altered(loader, path, code) else None)
            return _named(watched, loader.path) if watched and path != loader.path else watched or code

        self._replace(SourceFileLoader, "get_code", get_watched_code)
        self._hook_scripts()
        self._executed.install()
        self._undo.append(self._executed.uninstall)
        for name in self._awaited.keys() & sys.modules.keys():
            self._hook(name, sys.modules[name])
        for path, (_, code, module) in _LOADED.items():
            if self._files.role(path) is FileRole.PRODUCTION:
                self.loaded[path] = code
                module.report_to(self._recorder, self._files.name(path))
        try:
            self.catch_up()
        except Exception as error:
            self._recorder.fault(error)

    def is_watched(self, path: str) -> bool:
        """Hear that a file is being imported, and tell whether it is production."""
        try:
            role = self._files.role(path)
            if role is FileRole.TEST:
                source = read_bytes(path)
                self.digests.add((path, digest(source)))
                self._read_test_code(path, source)
        except ABSENT:
            return False  # The import itself will say so.
        except Exception as error:
            self._recorder.fault(error)
            return False
        return role is FileRole.PRODUCTION

    def _read_test_code(self, path: str, source: bytes) -> None:
        self._test_files.add(path)
        if self._recorder.attention.given.read(path, source):
            self._recorder.attention.wake(FEW_RUNS)

    def unwatched(self) -> set[Unwatched]:
        found = self._unwatched | {*unwatched(self._files, self.loaded)}
        ran = set(map(self._files.name, self._executed.unwatched)) - {each.name.partition(":")[0] for each in found}
        return found | {Unwatched(name, _NOT_IMPORTED, _IMPORT_IT) for name in ran}

    def uninstall(self) -> None:
        while self._undo:
            self._undo.pop()()

    def _hook(self, name: str, module: object) -> None:
        # A test may have put a stub in the module's place, which is not ours to touch.
        if type(module) is ModuleType and own_dict(module).get("__spec__") is not None:
            try:
                self._awaited[name](module)
            except AttributeError as error:
                text = f"this release of {name} is not understood: it has no {error.name}"
                self._recorder.gaps.add(Gap(GapKind.INTERNAL_FAULT, text))

    def _then_hook(self, code: CodeType, name: str) -> CodeType:
        """Return code that runs a module's own, and then hooks the module."""

        def run(namespace: dict[str, Any]) -> None:
            __tracebackhide__ = True
            exec(code, namespace)
            self._hook(name, sys.modules.get(name))

        stub = compile("'run'.__call__(globals())", "<frozen mockfidelity>", "exec")
        return stub.replace(co_consts=tuple(run if constant == "run" else constant for constant in stub.co_consts))

    def _replace(self, owner: Any, name: str, value: object) -> None:
        original = vars(owner).get(name)
        self._undo.append(lambda: delattr(owner, name) if original is None else setattr(owner, name, original))
        setattr(owner, name, value)

    def modules(self, role: FileRole) -> list[str]:
        """Return the files of the imported modules that have a role."""
        return sorted({path for _, path, _ in loaded_modules() if self._files.role(path) is role})

    def catch_up(self) -> None:
        """Take in the code that was imported before we were, or by a loader that we do not see."""
        for path in self.modules(FileRole.TEST):
            if path not in self._test_files:
                with suppress(*ABSENT):
                    self._read_test_code(path, read_bytes(path))
        counterparts: dict[object, tuple[CodeType, CodeType]] = {}
        for path in self.modules(FileRole.PRODUCTION):
            if path not in self.loaded and (watched := self._watched(path, None)):
                plain = self._attempt(path, partial(self._plain, path))
                counterparts.update(paired(plain, watched) if plain else {})
        for function in [found for found in gc.get_objects() if type(found) is FunctionType] if counterparts else ():
            code = function.__code__
            plain, watched = counterparts.get(position(code), (None, None))
            # Code that another tool has rewritten is not ours to replace.
            if watched is not None and plain == code:
                function.__code__ = watched

    def _plain(self, path: str) -> CodeType:
        """Return a file's code as Python compiles it. Python's own bytecode goes by times, and may be stale."""
        slot, source = f"{path} {_COMPILER} plain", read_bytes(path)
        stored = self._cache.get(slot, MAGIC_NUMBER + source)
        if stored is None:
            stored = dumps(compiled(source, path))
            self._cache.put(slot, MAGIC_NUMBER + source, stored)
        code: CodeType = loads(stored)
        return code

    def _is_altered(self, loader: SourceFileLoader, path: str, code: CodeType | None) -> bool:
        """beartype's loader serves every module once any package turns it on, but leaves most as they are."""
        if _functions(loader.get_data, loader.source_to_code) == _STANDARD:
            return False
        try:
            return code != self._plain(path)
        except Exception:
            # The loader reads something that Python cannot, and `_watched` says so if we cannot either.
            return True

    def _watched(self, path: str, loader: SourceFileLoader | None) -> CodeType | None:
        self.loaded[path] = self._attempt(path, lambda: self._load(path, loader))
        return self.loaded[path]

    def with_explained_asserts(self, path: str, explain: Callable[[ast.Module, bytes], None]) -> CodeType | None:
        """Watch a file whose assertions pytest rewrites."""

        def load() -> CodeType:
            source = self._source(path)
            tree = compiled(source, path, ast.PyCF_ONLY_AST)
            rows, assigned = rewrite(tree, _may_branch(), for_pytest=True)
            explain(tree, source)
            return self._assembled(path, "", source, (compiled(tree, path), rows, assigned))

        self.loaded[path] = self._attempt(path, load)
        return self.loaded[path]

    def _attempt(self, path: str, load: Callable[[], CodeType]) -> CodeType | None:
        try:
            with CollectorPaused():
                return load()
        except Exception as error:
            reason = error if type(error) is _UnwatchableError else f"rewriting it failed with {type(error).__name__}"
            self._unwatched.add(Unwatched(self._files.name(path), str(reason)))
            return None

    def _source(self, path: str) -> bytes:
        source = read_bytes(path)
        self.digests.add((path, digest(source)))
        if len(source) > MAX_SOURCE_BYTES:
            raise _UnwatchableError(f"it is over {MAX_SOURCE_BYTES:,} bytes")
        return source

    def _load(self, path: str, loader: SourceFileLoader | None) -> CodeType:
        source, may_branch = self._source(path), _may_branch()
        if loader is not None:
            source = loader.get_data(path)
            return self._assembled(path, "", source, _rewritten(_transformed(loader, source, path), path, may_branch))
        slot, known = f"{path} {_COMPILER} {may_branch}", _LOADED.get(path)
        if known and known.slot == slot and known.module.source == source:
            return known.code
        stored = self._cache.get(slot, MAGIC_NUMBER + source)
        if stored is None:
            stored = dumps(_rewritten(compiled(source, path, ast.PyCF_ONLY_AST), path, may_branch))
            self._cache.put(slot, MAGIC_NUMBER + source, stored)
        return self._assembled(path, slot, source, loads(stored))

    def _assembled(self, path: str, slot: str, source: bytes, rewritten: _Rewritten) -> CodeType:
        module = WatchedModule(self._files.name(path), source, self._recorder)
        _LOADED[path] = _Loaded(slot, module.part(*rewritten), module)
        return _LOADED[path].code

    def _hook_scripts(self) -> None:
        """`runpy.run_path` compiles a file with no loader."""
        read = getattr(runpy, "_get_code_from_file")  # noqa: B009

        def read_watched(*args: object) -> object:
            __tracebackhide__ = True
            found = read(*args)
            # Before Python 3.12 the file's name comes with the code.
            code = found[0] if type(found) is tuple else found
            if self.is_watched(path := absolute(code.co_filename)) and (watched := self._watched(path, None)):
                # Tracebacks name a script by the path that it was run with.
                code = _named(watched, code.co_filename) if path != code.co_filename else watched
            return (code, *found[1:]) if type(found) is tuple else code

        self._replace(runpy, "_get_code_from_file", read_watched)

    def _hook_typeguard(self, decorators: ModuleType) -> None:
        """`@typechecked` compiles its function again, from the source."""

        def compile_watched(tree: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            code = compile(tree, path, *args, **kwargs)
            if not isinstance(tree, ast.Module) or path not in _LOADED or not self.loaded.get(path):
                return code
            return (
                self._attempt(path, lambda: _LOADED[path].module.part(*_rewritten(tree, path, _may_branch()))) or code
            )

        self._replace(decorators, "compile", compile_watched)

    def _hook_debuggers(self, bdb: Any) -> None:
        self._replace(bdb.Bdb, "stop_here", stepping.past_our_frames(bdb.Bdb.stop_here))

    def _hook_reader(self, module: ModuleType) -> None:
        *path, name = READERS[module.__name__].split(".")
        owner = reduce(getattr, path, module)
        self._replace(owner, name, with_plain_code(getattr(owner, name)))


def _named(code: CodeType, file: str) -> CodeType:
    constants = tuple(_named(each, file) if type(each) is CodeType else each for each in code.co_consts)
    return code.replace(co_filename=file, co_consts=constants)


def _functions(*methods: object) -> tuple[object, ...]:
    return tuple(getattr(method, "__func__", method) for method in methods)


def _rewritten(tree: ast.Module, path: str, may_branch: bool) -> _Rewritten:
    rows, assigned = rewrite(tree, may_branch)
    return compiled(tree, path), rows, assigned
