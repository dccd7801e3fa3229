"""Spell types and parameter lists as Python."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from mockfidelity.api.exports import exports
from mockfidelity.api.reals import (
    NO_LITERAL,
    ClassObject,
    Form,
    Frame,
    Instance,
    ModuleObject,
    Parameter,
    Passing,
    Real,
    Record,
    Routine,
    Union,
    arms,
    is_none,
    is_of,
    union,
    variables,
    widened,
)
from mockfidelity.api.scopes import Module, Scope, Source, visible
from mockfidelity.inference import naming, symbols, typehints
from mockfidelity.inference.engine import Api

_MAX_DEPTH = 5
_MAX_IMPORTS = 8
_MAX_LITERAL = 40
_CONTEXTS = {
    "contextlib._GeneratorContextManager": "AbstractContextManager",
    "contextlib._AsyncGeneratorContextManager": "AbstractAsyncContextManager",
}
_GENERATORS = ("typing.Generator", "typing.AsyncGenerator")
_NOT_ABCS = ("IO", "TextIO", "BinaryIO", "Supports", "NamedTuple", "Type", "_")
Aliases = dict[tuple[str, str], list[str]]


class Speller:
    """`name` gives the local spelling of a module's global, such as ("httpx", "Response")."""

    def __init__(self, api: Api, name: Callable[[str, str], str]) -> None:
        self._api, self._name = api, name
        self.home = cache(self._find_home)

    def result(self, real: Real) -> str:
        """Spell a value's type. Which constant it was seen to be is no part of that."""
        return self._union(real, None, 0, self._name)

    def parameters(
        self, taken: Iterable[Parameter], scope: Scope | None, default: Callable[[Parameter], str]
    ) -> list[str]:
        words: list[str] = []
        previous = None
        for p in taken:
            words += ["/"] * (previous is Passing.POSITIONAL and p.passing is not previous)
            words += ["*"] * (p.passing is Passing.KEYWORD and previous not in (Passing.KEYWORD, Passing.REST))
            stars = p.passing.value if p.passing.is_variadic else ""
            ending = "" if p.required or stars else f" = {default(p)}"
            words.append(f"{stars}{p.name}: {self.accepted(p, scope)}{ending}")
            previous = p.passing
        return words + ["/"] * (previous is Passing.POSITIONAL)

    def accepted(self, parameter: Parameter, scope: Scope | None) -> str:
        node = parameter.annotation
        if scope and parameter.passing.is_variadic and "Unpack" in symbols.forms(self._api, node, Frame(scope)):
            return self._name("typing", "Any")
        aliases = dict(self._aliases(node, scope)) if node and scope else {}
        return self._union(parameter.accepts(), aliases, 0, self._name)

    def _aliases(self, node: ast.expr, scope: Scope) -> Iterator[tuple[tuple[str, str], list[str]]]:
        """Yield the library's own aliases that an annotation names, which read better than what they stand for."""
        for part in ast.walk(node):
            form = self._api.named(part, Frame(scope)) if isinstance(part, ast.Name) else None
            if isinstance(part, ast.Name) and isinstance(form, Form) and not variables(form.meaning):
                home = self._defined(scope.module, part.id)
                meaning = typehints.as_type(self._api, form)
                if home and isinstance(meaning, Union):
                    yield home, [self._key(arm) for arm in meaning.arms]

    def _defined(self, module: Module, name: str) -> tuple[str, str] | None:
        for _ in range(_MAX_IMPORTS):
            found = visible(module.scope.index.definitions(name))
            if len(found) != 1:
                break
            if found[0].source is not Source.IMPORT:
                return None if _is_stub_only(module, name) else (module.name, name)
            node = found[0].node
            source = self._api.sources.module(module.imported(node)) if isinstance(node, ast.ImportFrom) else None
            if not isinstance(source, Module):
                break
            module, name = source, found[0].target.name
        return None

    def _key(self, real: Real) -> str:
        return self._arm(real, {}, 0, "{}.{}".format)

    def _union(self, real: Real, aliases: Aliases | None, depth: int, name: Callable[[str, str], str]) -> str:
        left = [widened(arm) if aliases is None else arm for arm in arms(real)] if depth < _MAX_DEPTH else []
        words = []
        for home, keys in (aliases or {}).items():
            if set(keys) <= set(map(self._key, left)):
                words.append(name(*home))
                left = [arm for arm in left if self._key(arm) not in keys]
        literals = dict.fromkeys(filter(None, map(_literal, left)))
        others = sorted((arm for arm in left if not _literal(arm)), key=is_none)
        if aliases is not None and any(is_of(arm, "builtins.float") for arm in others):
            # A parameter that takes a float takes an int too, and linters say so.
            others = [arm for arm in others if self._key(arm) != "builtins.int"]
        words += [f"{name('typing', 'Literal')}[{', '.join(literals)}]"] if literals else []
        words += [self._arm(arm, aliases, depth, name) for arm in others]
        return " | ".join(dict.fromkeys(words)) or name("typing", "Any")

    def _arm(self, real: Real, aliases: Aliases | None, depth: int, name: Callable[[str, str], str]) -> str:
        def inner(part: Real) -> str:
            return self._union(part, aliases, depth + 1, name)

        match real:
            case Instance() if is_none(real):
                return "None"
            case Instance() if literal := _literal(real):
                return literal
            case Instance(cls=cls) if cls.path == "builtins.tuple":
                items = ", ".join(map(inner, real.items or ())) or f"{inner(union(real.args))}, ..."
                return f"{name('builtins', 'tuple')}[{items}]"
            case Instance(cls=cls) if cls.path in _CONTEXTS:
                return f"{name('contextlib', _CONTEXTS[cls.path])}[{inner(union(real.args[:1]))}]"
            case Instance(cls=cls) if home := self.home(Instance(cls)):
                # A ParamSpec is not among a class's known parameters, and more arguments than those betray one.
                count = max(len(cls.parameters), len(real.args) if cls.parameters else 0)
                given = [inner(union(real.args[i : i + 1])) for i in range(count)]
                while cls.path in _GENERATORS and given[1:] and given[-1] == "None":
                    given.pop()
                return name(*home) + f"[{', '.join(given)}]" * bool(given)
            case ClassObject(of=Instance() as instance) if not is_none(instance):
                return f"{name('builtins', 'type')}[{inner(instance)}]"
            case Record():
                # A plain dict is what tests write, and a TypedDict is no dict to a type checker.
                kind = ("builtins", "dict") if aliases is None else ("collections.abc", "Mapping")
                return f"{name(*kind)}[{name('builtins', 'str')}, {name('typing', 'Any')}]"
            case Routine(signature=signature):
                is_listed = all(p.passing is Passing.POSITIONAL for p in signature.parameters)
                taken = f"[{', '.join(inner(p.accepts()) for p in signature.parameters)}]" if is_listed else "..."
                return f"{name('collections.abc', 'Callable')}[{taken}, {inner(signature.returns())}]"
            case ModuleObject():
                return name("types", "ModuleType")
        return name("typing", "Any")

    def _find_home(self, instance: Instance) -> tuple[str, str] | None:
        """Return the module to import a class from, and its name there, if it can be imported."""
        cls, scope = instance.cls, instance.cls.scope
        outer = scope.parent
        while outer and outer.is_class:
            outer = outer.parent
        if (outer and outer.is_function) or _is_stub_only(cls.module, cls.name):
            return None
        module = naming.public_path(self._api, instance).removesuffix(f".{scope.qualname}")
        if not exports(self._api.sources, module, scope.qualname.partition(".")[0], strictly=True):
            module = cls.module.name
        if module == "typing" and not cls.name.startswith(_NOT_ABCS):
            return "collections.abc", "Set" if cls.name == "AbstractSet" else cls.name
        return module, scope.qualname


def _is_stub_only(module: Module, name: str) -> bool:
    """A type checker has its own release of the stubs, in which their private names may differ."""
    return module.is_stub and (name[0] == "_" or module.name.startswith("_typeshed"))


def _literal(real: Real) -> str:
    value = real.literal if isinstance(real, Instance) else NO_LITERAL
    # Lines are wrapped at spaces, so a literal holds none.
    text = ascii(value).replace(" ", r"\x20") if isinstance(value, str | bytes | int) else ""
    return text if len(text) <= _MAX_LITERAL else ""
