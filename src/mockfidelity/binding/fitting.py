"""Find the one class that has the members which production uses on a value whose source cannot be followed."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import ClassObject, Frame, Instance, Real, solid
from mockfidelity.api.scopes import Scope
from mockfidelity.binding.search import Search
from mockfidelity.binding.usage import Usage
from mockfidelity.inference import acceptance, call_arguments
from mockfidelity.inference.engine import Api

# One shared member is no evidence. To say that a class lacks one of them, or is called with too few or too many
# arguments, takes more.
MIN_SHARED = 2
MIN_SHARED_IF_ONE_LACKS = 4
# Production uses these without importing them, so they can only spoil a guess.
_EVERYDAY = (
    *(f"builtins.{name}" for name in ("dict", "list", "set", "str", "bytes", "BaseException")),
    *("io.TextIOWrapper", "socket.socket", "logging.Logger", "pathlib.Path", "subprocess.Popen", "threading.Thread"),
    *("threading.Event", "threading.Condition", "queue.Queue", "datetime.datetime", "re.Match", "asyncio.Task"),
)


class Fitting:
    """The candidates are the project's classes, and those of libraries that production imports by name."""

    def __init__(self, api: Api, search: Search, library: Callable[[str], Search]) -> None:
        self._api, self._search, self._library = api, search, library
        self._by_names = cache(self._with_members)
        self._misfits = cache(self._refuses)
        self._is_unheard_of = cache(self._is_defined_nowhere)

    def best(self, usage: Usage) -> Class | None:
        """Return the one class that fits a usage."""
        cls = None if usage.is_varied else self._by_names(usage.needed)
        if cls and len(usage.needed) < MIN_SHARED_IF_ONE_LACKS and any(self._misfits(cls, *c) for c in usage.calls):
            return None
        return cls

    def is_contradicted(self, cls: Class, names: frozenset[str]) -> bool:
        """Tell whether the members that production uses speak against a class that something else suggests.

        A name that no class has is a mistake whatever the value is, and so speaks against none.
        """
        lacks = lacked(cls, names)
        against = [name for name in sorted(lacks) if not self._is_unheard_of(name)]
        allowed = 1 if len(names - lacks) >= MIN_SHARED_IF_ONE_LACKS else 0
        return len(against) > allowed

    def is_probably(self, cls: Class, names: frozenset[str]) -> bool:
        """Tell whether those members bear the class out."""
        return len(names - lacked(cls, names)) >= MIN_SHARED and not self.is_contradicted(cls, names)

    def _refuses(self, cls: Class, name: str, call: ast.Call, scope: Scope) -> bool:
        api = self._api
        with api.query():
            arguments = call_arguments.of(api, call, Frame(scope))
            answer = acceptance.accepts(api, api.attribute(Instance(cls), name), arguments)
        return bool(answer.problem) and not answer.is_unknown_keyword

    def _with_members(self, needed: frozenset[str]) -> Class | None:
        """Return the only class with all these members, or else the only one that lacks just one.

        Those that nothing defines count as one, since they speak against every class alike.
        """
        if len(needed) < MIN_SHARED:
            return None
        # A member that other code assigns need not be declared, and so cannot count against a class.
        telling = {name for name in needed if not self._search.stores(name)}
        with self._api.query():
            classes = (*self._own(needed), *self._imported, *self._everyday)
            lacking = {cls: lacked(cls, needed) for cls in classes if _may_fit(cls, needed, telling)}
        close = [lacks for lacks in lacking.values() if len(needed - lacks) >= MIN_SHARED_IF_ONE_LACKS]
        lacked_by_all = sorted(telling.intersection(*close)) if close else []
        if len(lacked_by_all) > 1 and all(map(self._is_unheard_of, lacked_by_all)):
            return self._by_names(needed.difference(lacked_by_all[1:]))
        for allowed, least in enumerate((MIN_SHARED, MIN_SHARED_IF_ONE_LACKS)):
            alike = {
                cls: len(lacks)
                for cls, lacks in lacking.items()
                if len(lacks & telling) == allowed and len(needed - lacks) >= max(least, len(needed) / 2)
            }
            if bases := _topmost(cls for cls, count in alike.items() if count == min(alike.values())):
                is_one = len(bases) == 1 and not self._is_in_family(bases[0], lacking[bases[0]] & telling)
                return bases[0] if is_one and self._is_named(bases[0]) else None
        return None

    def _is_defined_nowhere(self, name: str) -> bool:
        """Tell whether a member's name is unknown to the project's classes, and to every library that it imports."""
        if self._search.definers(name) or self._search.stores(name):
            return False
        if any(not lacked(cls, frozenset([name])) for cls in self._everyday):
            return False
        return not any(self._library(top).files(name, r"(?<!\w)WORD\b") for top in self._libraries)

    @cached_property
    def _libraries(self) -> list[str]:
        return [top for top in self._search.imported_packages() if not self._api.sources.is_project(top)]

    def _is_in_family(self, cls: Class, names: frozenset[str]) -> bool:
        """Tell whether a related class has one of these members, so that the value may be of several kinds."""
        ancestors = {each for each in cls.mro if each.module.is_project}
        definers = (self._api.class_at(scope) for name in sorted(names) for scope in self._search.definers(name))
        return any(not ancestors.isdisjoint(other.mro) for other in definers)

    def _is_named(self, cls: Class) -> bool:
        if cls.module.is_project:
            return True
        named = (real.of for real in self._api.classes_named(cls.name) if isinstance(real, ClassObject))
        return any(isinstance(real, Instance) and real.cls is cls for real in named)

    def _own(self, needed: frozenset[str]) -> list[Class]:
        """A class that lacks at most one member has one of the two that fewest classes define."""
        definers = sorted(filter(None, map(self._search.definers, sorted(needed))), key=len)
        seeds = [scope for scopes in definers[:2] for scope in scopes] + self._search.definers("__getattr__")
        heirs = (heir for scope in seeds for heir in self._search.descendants(scope.name, ""))
        return [self._api.class_at(scope) for scope in dict.fromkeys((*seeds, *heirs))]

    @cached_property
    def _imported(self) -> list[Class]:
        sources = self._api.sources
        return self._classes(
            self._search.imported_classes(lambda top: not sources.is_stdlib(top) and not sources.is_project(top))
        )

    @cached_property
    def _everyday(self) -> list[Class]:
        return self._classes(_EVERYDAY)

    def _classes(self, paths: Iterable[str]) -> list[Class]:
        found: list[Real] = []
        for path in paths:
            with self._api.query():
                found += solid(self._api.instance(path))
        return [real.cls for real in found if isinstance(real, Instance)]


def _may_fit(cls: Class, needed: frozenset[str], telling: set[str]) -> bool:
    """Tell from the text, which spares reading most classes, whether a class may have enough of the members."""
    spelt = frozenset().union(*(needed & _words(each.scope) for each in cls.mro))
    return len(telling - spelt) <= 1 or len(spelt) >= MIN_SHARED_IF_ONE_LACKS


@cache
def _words(scope: Scope) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", scope.text))


def lacked(cls: Class, names: frozenset[str]) -> frozenset[str]:
    """Return the names that a class lacks. One with `__getattr__` or `setattr` may have any that it spells."""
    lacking = frozenset(name for name in names if not any(each.own(name) or each.stores(name) for each in cls.mro))
    if not lacking or not (cls.find("__getattr__") or any(each.named_stores for each in cls.mro)):
        return lacking
    return lacking.difference(*(_constants(each.scope) for each in cls.mro if not each.module.is_stub))


@cache
def _constants(scope: Scope) -> set[object]:
    return {node.value for node in ast.walk(scope.node) if isinstance(node, ast.Constant)}


def _topmost(classes: Iterable[Class]) -> list[Class]:
    given = list(classes)
    return [cls for cls in given if not any(ancestor in given for ancestor in cls.mro[1:])]
