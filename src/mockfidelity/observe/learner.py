"""Outline what real dependencies give to production."""

from __future__ import annotations

from collections.abc import Callable, Container
from itertools import islice
from sys import modules, stdlib_module_names
from types import FrameType
from typing import Any

from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.learned_shapes import LearnedShape
from mockfidelity.core.outline import Outline, looks_like_field, merged
from mockfidelity.core.sightings import Site
from mockfidelity.observe import private_builtins
from mockfidelity.observe.inspection import class_path, own_dict
from mockfidelity.observe.patches import Patch, Patches

__builtins__ = private_builtins()

MAX_DEPTH = 8
MAX_ITEMS = 200
MAX_KEYS = 200
# Of the standard library, only what reads from outside the process has anything to teach.
_STDLIB_CLIENTS = frozenset(
    {"json", "http", "urllib", "sqlite3", "smtplib", "imaplib", "poplib", "ftplib", "xmlrpc", "subprocess", "socket"}
)
_NOTHING = Outline(())


class Learner:
    """Once a test has `met_made_up_reply`, whatever a client gives it may come from that reply."""

    def __init__(self, files: Files, patches: Patches, is_double: Callable[[object], bool]) -> None:
        self._files, self._patches, self._is_double = files, patches, is_double
        self._shapes: dict[tuple[str, str, str, str], Outline] = {}
        self.start(None)

    def start(self, test: str | None) -> None:
        self._test, self.met_made_up_reply = (test or "").partition("[")[0], False

    def is_dependency(self, path: str) -> bool:
        top = path.partition(".")[0]
        if top in stdlib_module_names:
            return top in _STDLIB_CLIENTS
        names = (name for name in (path.rpartition(".")[0], top) if name in modules)
        file = next(filter(None, (own_dict(modules[name]).get("__file__") for name in names)), None)
        return type(file) is str and self._files.role(file) is FileRole.FOREIGN

    def learn(self, site: Site, member: str, real: str, frame: FrameType, value: object, words: Container[str]) -> None:
        if self.met_made_up_reply or any(map(self._may_fake_a_transport, list(self._patches.installed.values()))):
            return
        names = [name for name in frame.f_code.co_qualname.split(".") if name[0] != "<"]
        key = (f"{site.file}:{'.'.join(names)}", member, real, self._test)
        found = outline(value, words, self._is_double)
        self._shapes[key] = merged([self._shapes.get(key), found]) or _NOTHING

    def _may_fake_a_transport(self, patch: Patch) -> bool:
        """A patch inside a library may do so. pytest and its plugins also patch their own objects, around a test."""
        claim = patch.claim
        if claim is None or claim.real.startswith(("_pytest.", "pytest.")):
            return False
        return (patch.is_global or patch.evidence.place is not None) and self.is_dependency(claim.real)

    def learned_shapes(self) -> tuple[LearnedShape, ...]:
        return tuple(LearnedShape(*key[:3], shape, test=key[3]) for key, shape in list(self._shapes.items()))


def outline(value: object, words: Container[str], is_double: Callable[[object], bool] = lambda _: False) -> Outline:
    """`words` are those of production's source. A key among them is a field, whatever it looks like."""
    return _Walk(words, is_double).outline(value, MAX_DEPTH)


class _Walk:
    def __init__(self, words: Container[str], is_double: Callable[[object], bool]) -> None:
        self._words, self._is_double = words, is_double

    def outline(self, value: Any, depth: int) -> Outline:
        kind = type(value)
        if self._is_double(value):
            return _NOTHING
        types = (class_path(kind),)
        if kind is dict:
            return self._dict(value, depth) if depth else Outline(types, others=Outline(("builtins.object",)))
        if depth and any(kind is each for each in (list, tuple, set, frozenset)):
            return Outline(types, items=merged(self.outline(item, depth - 1) for item in [*islice(value, MAX_ITEMS)]))
        return Outline(types)

    def _dict(self, value: dict[Any, Any], depth: int) -> Outline:
        pairs = [(key, item, self.outline(item, depth - 1)) for key, item in [*islice(value.items(), MAX_KEYS)]]
        named = {key for key, _, _ in pairs if type(key) is str and key in self._words}
        fields = {
            key for key, item, _ in pairs if type(key) is str and looks_like_field(key) and not _repeats(key, item)
        }
        shapes = {shape for _, _, shape in pairs}
        # Like values under keys that production never names are a table, and a table's keys are data.
        is_table = len(shapes) == 1 and not named and shapes != {Outline(("builtins.str",))}
        if is_table or len(value) > MAX_KEYS or 2 * len(fields | named) <= len(pairs):
            fields = set()
        kept = fields | named
        return Outline(
            ("builtins.dict",),
            tuple(sorted((key, shape) for key, _, shape in pairs if type(key) is str and key in kept)),
            others=merged(shape for key, _, shape in pairs if type(key) is not str or key not in kept),
        )


def _repeats(key: str, item: object) -> bool:
    """Tell whether a record is filed under one of its own values, such as its name."""
    return type(item) is dict and any(
        type(inner) is str and inner == key for inner in [*islice(item.values(), MAX_KEYS)]
    )
