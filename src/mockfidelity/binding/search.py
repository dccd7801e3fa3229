"""Find callers, subclasses and assignments in a body of source, parsing only the files whose text suggests one.

The patterns only choose what to parse, so they may match too much. Every answer comes from syntax.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from string import punctuation

from mockfidelity.api.dynamic import named_stores
from mockfidelity.api.scopes import Definition, Module, Scope, last_name
from mockfidelity.api.sources import Sources

# A use's wrong twin has this in a name, so that no source spells that name.
NOWHERE = "<?>"
_SEARCHES_BEFORE_INDEX = 25
_CLASS = re.compile(r"class\s+(\w+)\s*(?:\[.*\])?\s*\(((?:#.*|[^()]|\([^()]*\))*)")
_WORD = re.compile(r"\w+")
_IMPORTED_AS = re.compile(r"[\s,(]([A-Z_]\w*) +as +(\w+)")
_ALIASED = re.compile(r"\n *([A-Z_]\w*) *= *(?:\w+\.)*([A-Z_]\w*)(?= *[\[\n#])")
_FROM_IMPORT = re.compile(r"from +(\w[\w.]*) +import +(\([^)]*\)|.*)")
_IMPORT = re.compile(r"^ *import +(\w+)", re.MULTILINE)
_IMPORTED_TOP = re.compile(r"\n[ \t]*(?:from +(\w+)|import +(.*))")
_CLASS_NAME = re.compile(r"\b[A-Z]\w*[a-z]\w*")
_PUNCTUATION = str.maketrans(dict.fromkeys(punctuation.replace("_", ""), " "))

# Each file's path and text.
Texts = tuple[tuple[str, str], ...]


def _occurs(text: str, word: str, before: str, after: str) -> bool:
    """The word is kept out of the patterns, so that each is compiled once."""
    at = text.find(word)
    while at >= 0:
        if re.compile(after).match(text, at + len(word)) and re.search(f"(?:{before})$", text[max(at - 60, 0) : at]):
            return True
        at = text.find(word, at + 1)
    return False


@cache
def _by_word(texts: Texts) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for path, text in texts:
        for word in set(text.translate(_PUNCTUATION).split()):
            index.setdefault(word, []).append(path)
    return index


@cache
def _heirs(texts: Texts) -> dict[str, list[tuple[str, str]]]:
    """Map a name to the classes that list it among their bases, and its aliases, each with its file."""
    heirs: dict[str, list[tuple[str, str]]] = {}
    for path, text in texts:
        classes = _CLASS.findall(text)
        for name, bases in classes:
            for base in set(_WORD.findall(bases)):
                heirs.setdefault(base, []).append((name, path))
        for original, alias in _IMPORTED_AS.findall(text) if classes and " as " in text else ():
            heirs.setdefault(original, []).append((alias, path))
        for alias, original in _ALIASED.findall(text) if classes else ():
            heirs.setdefault(original, []).append((alias, path))
    return heirs


class Search:
    def __init__(self, sources: Sources, paths: list[str]) -> None:
        self._sources, self._paths = sources, paths
        self._searches = 0
        self.calls = cache(self._calls)
        self.stores = cache(self._stores)
        self.descendants = cache(self._descendants)
        self.files = cache(self._files)
        self.definers = cache(self._definers)
        self.reads = cache(self._reads)
        self.references = cache(self._references)
        self.given_key = cache(lambda key: list(self._given_key(key)))

    def _files(self, word: str, pattern: str) -> list[str]:
        """Return the files in which a pattern matches at some occurrence of a word, for which it has `WORD`."""
        if NOWHERE in word:
            return []
        self._searches += 1
        name = word.lstrip(".")
        paths = self._by_word.get(name, []) if self._searches > _SEARCHES_BEFORE_INDEX else self._paths
        paths = [path for path in paths if word in self._sources.text(path)]
        before, _, after = pattern.partition("WORD")
        return [path for path in paths if _occurs(self._sources.text(path), word, before, after)]

    @cached_property
    def _texts(self) -> Texts:
        return tuple((path, self._sources.text(path)) for path in self._paths)

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        return _by_word(self._texts)

    def _scopes(self, paths: list[str], clue: str) -> Iterator[Scope]:
        for path in paths:
            if isinstance(module := self._sources.at(path), Module):
                yield from module.scope.within(clue)

    def _calls(self, name: str, keyword: str = "") -> list[tuple[ast.Call, Scope]]:
        """Return the calls of anything by this name. A `keyword` leaves out the files that give it to nothing."""
        paths = self.files(name, r"(?<!def )(?<!\w)WORD\s*\(")
        if keyword:
            paths = [path for path in paths if path in self.files(keyword, r"(?<![\w.])WORD\s*=[^=]")]
        scopes = self._scopes(paths, name)
        return [(call, s) for s in scopes for call in s.nodes(ast.Call, name) if last_name(call.func) == name]

    def _stores(self, name: str) -> list[Definition]:
        """Return the assignments to an attribute of this name, other than a method's to its own object."""
        paths = self.files(f".{name}", r"(?<!\bself)WORD\s*(=[^=]|:.*=|[,)\]][\w.,*()\[\] ]*=\s|,[\w., ]*=)")
        found = (store for scope in self._scopes(paths, f".{name}") for store in scope.index.stores.get(name, []))
        return [store for store in found if getattr(store.target.value, "id", "") not in ("self", "cls")]

    @cached_property
    def _heirs(self) -> dict[str, list[tuple[str, str]]]:
        return _heirs(self._texts)

    def _descendants(self, ancestor: str, member: str) -> list[Scope]:
        """Return the classes that, going by names alone, descend from one and may define a member."""
        if NOWHERE in member:
            return []
        found: set[tuple[str, str]] = set()
        waiting = [ancestor]
        while waiting:
            new = set(self._heirs.get(waiting.pop(), ())) - found
            found |= new
            waiting += [name for name, _ in new]
        paths = sorted({path for _, path in found if member in self._sources.text(path)})
        names = {name for name, _ in found}
        return [scope for scope in self._scopes(paths, member) if scope.is_class and scope.name in names]

    def _definers(self, name: str) -> list[Scope]:
        """Return the classes whose own body or methods may define a member."""
        paths = self.files(name, r"def +WORD\b") + self.files(name, r"(self\.|\n[ \t]+)WORD *(=[^=]|[:,])")
        classes = (scope for scope in self._scopes(sorted(set(paths)), name) if scope.is_class)
        return [
            scope
            for scope in classes
            if name in scope.index.names or any(name in s.index.stores for s in scope.within(name))
        ]

    def imported_classes(self, is_wanted: Callable[[str], bool]) -> list[str]:
        """Return dotted names that seem to be of classes, and to be imported. This only narrows where to look."""
        found: set[str] = set()
        for _, text in self._texts:
            for module, listed in _FROM_IMPORT.findall(text):
                found.update(
                    f"{module}.{name}" for name in _CLASS_NAME.findall(listed) if is_wanted(module.partition(".")[0])
                )
            for module in filter(is_wanted, set(_IMPORT.findall(text))):
                found.update(re.findall(rf"\b{module}(?:\.[a-z_]\w*)*\.{_CLASS_NAME.pattern}", text))
        return sorted(found)

    def imported_packages(self) -> list[str]:
        """Return the top-level names that seem to be imported. This only narrows where to look."""
        lists = ("".join(found) for _, text in self._texts for found in _IMPORTED_TOP.findall(f"\n{text}"))
        return sorted({top for listed in lists for top in re.findall(r"(?:^|,) *(\w+)", listed)})

    @cached_property
    def imported_modules(self) -> set[str]:
        """Return every dotted name that is imported, anywhere in a file. `from a import b` gives "a" and "a.b"."""
        found: set[str] = set()
        for module in map(self._sources.at, self._paths):
            for node in ast.walk(module.tree) if isinstance(module, Module) else ():
                if isinstance(node, ast.Import):
                    found.update(alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                    found.update([node.module, *(f"{node.module}.{alias.name}" for alias in node.names)])
        return found

    def _references(self, name: str) -> list[tuple[ast.expr, Scope]]:
        """Return where a variable or an attribute of this name is read, and not called at once."""
        scopes = self._scopes(self.files(name, r"(?<!def )(?<!\w)WORD\b(?!\s*\()"), name)
        return [
            (node, scope)
            for scope in scopes
            for node in scope.nodes((ast.Name, ast.Attribute), name)
            if last_name(node) == name
            and isinstance(node.ctx, ast.Load)
            and getattr(scope.parents[node], "func", None) is not node
        ]

    def scopes_naming(self, name: str) -> list[Scope]:
        """Return the scopes whose text has a name. This only narrows where to look."""
        return [*self._scopes(self.files(name, r"(?<!\w)WORD\b"), name)]

    def _given_key(self, key: str) -> Iterator[tuple[ast.expr, Scope]]:
        """Yield each expression in which something stores a value under a key."""
        paths = self.files(key, r"""(\[|setdefault\()\s*['"]WORD['"]\s*(\]\s*=[^=]|,)""") if key.isidentifier() else []
        for scope in self._scopes(paths, key):
            for node in scope.nodes((ast.Subscript, ast.Call), key):
                match node:
                    case (
                        ast.Subscript(value=holder, slice=ast.Constant() as written, ctx=ast.Store())
                        | ast.Call(
                            func=ast.Attribute(value=holder, attr="setdefault"), args=[ast.Constant() as written, _]
                        )
                    ) if written.value == key:
                        yield holder, scope

    def sets_by_name(self, name: str) -> bool:
        """Tell whether anything sets an attribute of this name through `setattr` or `__dict__`."""
        scopes = self._scopes(self.files(name, r"""(setattr[\s\S]*|__dict__.*|vars.*)['"]WORD['"]"""), name)
        written = (store.name for scope in scopes for store in named_stores(scope))
        return any(isinstance(node, ast.Constant) and node.value == name for node in written)

    def _reads(self, name: str) -> list[tuple[ast.expr, Scope]]:
        """Return each expression on which an attribute of this name is read, also through `getattr` or `hasattr`."""
        paths = self.files(name, r"\.WORD\b(?!\s*=[^=])") + self.files(name, r"""attr[\s\S]*['"]WORD['"]""")
        scopes = self._scopes(sorted(set(paths)), name)
        return [(holder, scope) for scope in scopes for node in scope.expressions if (holder := _read_on(node, name))]

    def names(self, name: str) -> bool:
        """Tell whether anything reads an attribute of this name, or has the name as a string to look it up by."""
        scopes = self._scopes(self.files(name, r"""['"]WORD['"]"""), name)
        return bool(self.reads(name)) or any(node.value == name for s in scopes for node in s.nodes(ast.Constant, name))


def _read_on(node: ast.AST, name: str) -> ast.expr | None:
    match node:
        case (
            ast.Attribute(value=holder, attr=attribute, ctx=ast.Load() | ast.Del())
            | ast.AugAssign(target=ast.Attribute(value=holder, attr=attribute))
        ) if attribute == name:
            return holder
        case ast.Call(args=[holder, ast.Constant(value=text), *_]) if text == name:
            return holder if last_name(node) in ("getattr", "hasattr", "delattr") else None
    return None
