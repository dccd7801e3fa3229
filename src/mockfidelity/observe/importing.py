"""Load production in its rewritten form, and leave everything else about importing as it is."""

from __future__ import annotations

import ast
import gc
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from marshal import dumps, loads
from re import compile as regex
from types import CodeType, FunctionType
from typing import Any
from warnings import catch_warnings, simplefilter

from mockfidelity.cache import Cache, read_bytes
from mockfidelity.layout import Files, Role
from mockfidelity.observe import private_builtins
from mockfidelity.observe.gate import Gate, Watched
from mockfidelity.observe.inspection import own_dict
from mockfidelity.observe.patches import MOCK_MODULES
from mockfidelity.observe.recorder import Recorder
from mockfidelity.observe.rewrite import GATE_MARK, rewrite

__builtins__ = private_builtins()

MAX_SOURCE_BYTES = 4_000_000

_NUMBA = "numba.core.bytecode"
_WORDS = regex(r"[\w-]+").findall


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _nested(constant)


def _with_gates(code: CodeType, gates: list[Gate]) -> CodeType:
    def filled(constant: object) -> object:
        if type(constant) is CodeType:
            return _with_gates(constant, gates)
        if type(constant) is str and constant.startswith(GATE_MARK):
            return gates[int(constant[len(GATE_MARK) :])]
        return constant

    return code.replace(co_consts=tuple(map(filled, code.co_consts)))


def _compiled(source: bytes | ast.Module, path: str, flags: int = 0) -> Any:
    # Python has already warned about this source, when it compiled it for itself.
    with catch_warnings():
        simplefilter("ignore")
        return compile(source, path, "exec", flags, dont_inherit=True)


def _position(code: CodeType) -> tuple[str, int, tuple[str, ...]]:
    return code.co_qualname, code.co_firstlineno, code.co_freevars


class Importer:
    """Hooks the standard source loader, so that finders, specs and `__loader__` stay what they were."""

    def __init__(self, files: Files, recorder: Recorder, cache: Cache) -> None:
        self._files, self._recorder, self._cache = files, recorder, cache
        self.loaded: set[str] = set()
        self._undo: list[Callable[[], None]] = []
        self._awaited: dict[str, Callable[[Any], None]] = dict.fromkeys(MOCK_MODULES, recorder.patches.hook_mock)
        self._awaited[_NUMBA] = self._hook_numba

    def install(self) -> None:
        get_code = SourceFileLoader.get_code

        def get_watched_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            __tracebackhide__ = True
            # Python's own load comes first: it raises the syntax errors and warnings, and writes the usual bytecode.
            code = get_code(loader, name)
            if name in self._awaited and code is not None:
                return self._then_hook(code, name)
            if self._files.role(loader.path) is not Role.PRODUCTION:
                return code
            return self._watched(loader.path, loader) or code

        self._replace(SourceFileLoader, "get_code", get_watched_code)
        for name in self._awaited.keys() & sys.modules.keys():
            self._awaited[name](sys.modules[name])
        self.catch_up()

    def uninstall(self) -> None:
        while self._undo:
            self._undo.pop()()

    def _then_hook(self, code: CodeType, name: str) -> CodeType:
        """Return code that runs a module's own, and then hooks the module."""

        def run(namespace: dict[str, Any]) -> None:
            exec(code, namespace)
            self._awaited[name](sys.modules[name])

        stub = compile("'run'.__call__(globals())", code.co_filename, "exec")
        return stub.replace(co_consts=tuple(run if constant == "run" else constant for constant in stub.co_consts))

    def _replace(self, owner: Any, name: str, value: object) -> None:
        original = vars(owner).get(name)
        self._undo.append(lambda: delattr(owner, name) if original is None else setattr(owner, name, original))
        setattr(owner, name, value)

    def catch_up(self) -> None:
        """Watch production that was imported before we were, or by a loader that we do not see."""
        paths = {path for module in list(sys.modules.values()) if type(path := own_dict(module).get("__file__")) is str}
        twins: dict[tuple[str, object], tuple[CodeType, CodeType]] = {}
        for path in sorted(paths - self.loaded):
            if self._files.role(path) is Role.PRODUCTION and (watched := self._watched(path, None)):
                twins.update(self._twins(path, watched))
        for function in [found for found in gc.get_objects() if type(found) is FunctionType] if twins else ():
            code = function.__code__
            plain, watched = twins.get((code.co_filename, _position(code)), (None, None))
            # Code that another tool has rewritten is not ours to replace.
            if watched is not None and plain == code:
                function.__code__ = watched

    def _twins(self, path: str, watched: CodeType) -> dict[tuple[str, object], tuple[CodeType, CodeType]]:
        """Pair each function's plain code with its watched code. Lambdas that share a line cannot be told apart."""
        rewritten = {_position(code): code for code in _nested(watched) if code.co_name != "<lambda>"}
        plain = {_position(code): code for code in _nested(_compiled(read_bytes(path), path))}
        return {(path, position): (plain[position], rewritten[position]) for position in plain.keys() & rewritten}

    def _watched(self, path: str, loader: SourceFileLoader | None) -> CodeType | None:
        self.loaded.add(path)
        name = self._files.name(path)
        try:
            source = read_bytes(path)
            if len(source) > MAX_SOURCE_BYTES:
                self._recorder.faults.add(f"{name} is not watched: it is over {MAX_SOURCE_BYTES:,} bytes")
                return None
            code, gates, words = self._rewritten(source, path, loader)
        except Exception as error:
            self._recorder.faults.add(f"{name} is not watched: rewriting it failed with {type(error).__name__}")
            return None
        module = Watched(name, words)
        module.gates.extend(Gate(self._recorder, module, rows) for rows in gates)
        return _with_gates(code, module.gates)

    def _rewritten(self, source: bytes, path: str, loader: Any) -> Any:
        is_standard = loader is None or type(loader).source_to_code is SourceFileLoader.source_to_code
        slot, key = f"{path} {sys.implementation.cache_tag} {sys.flags.optimize}", MAGIC_NUMBER + source
        if is_standard and (stored := self._cache.get(slot, key)):
            return loads(stored)
        tree = _compiled(source, path, ast.PyCF_ONLY_AST)
        gates = rewrite(tree)
        words = frozenset(_WORDS(source.decode(errors="replace")))
        if not is_standard:
            # Another tool's loader rewrites code too. It gets a tree whose branches share no nodes.
            return loader.source_to_code(_unshared(tree), path), gates, words
        rewritten = (_compiled(tree, path), gates, words)
        self._cache.put(slot, key, dumps(rewritten))
        return rewritten

    def _hook_numba(self, bytecode: Any) -> None:
        """Give numba, which compiles from bytecode, the code that production would have had."""
        get_code_object = bytecode.get_code_object

        def get_plain_code(function: object) -> Any:
            code = get_code_object(function)
            if code is None or not any(type(c) is Gate for inner in _nested(code) for c in inner.co_consts):
                return code
            plain = _compiled(read_bytes(code.co_filename), code.co_filename)
            return next((twin for twin in _nested(plain) if _position(twin) == _position(code)), code)

        self._replace(bytecode, "get_code_object", get_plain_code)


def _unshared(node: Any) -> Any:
    if isinstance(node, list):
        return [_unshared(item) for item in node]
    if not isinstance(node, ast.AST):
        return node
    return type(node)(**{name: _unshared(value) for name, value in vars(node).items()})
