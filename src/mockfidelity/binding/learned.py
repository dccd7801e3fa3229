"""Bind what source cannot, from the shapes that real runs taught."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import partial

from mockfidelity.api.reals import (
    ANY,
    Basis,
    Data,
    Field,
    Proof,
    Real,
    Record,
    is_of,
    resting_on,
    solid,
    union,
)
from mockfidelity.api.scopes import Scope, last_name
from mockfidelity.api.sources import Sources
from mockfidelity.core.findings import STDLIB
from mockfidelity.core.learned_shapes import LearnedShape
from mockfidelity.core.outline import Outline, checksum, merged
from mockfidelity.inference.engine import Api


class _Fields(dict[str, Field]):
    """`unnamed` has the checksums of the keys that production did not name when they were learned."""

    unnamed: tuple[str, ...] = ()


class Learned:
    """The shapes that hold for the installed versions. `stale` says which do not."""

    def __init__(self, learned_shapes: Iterable[LearnedShape], sources: Sources) -> None:
        self._sources = sources
        self._current: dict[tuple[str, str], list[LearnedShape]] = {}
        outdated = []
        for learned in (each for each in learned_shapes if not each.is_of_endpoint):
            installed = sources.dependency(learned.real.rpartition(".")[0])
            if installed.name == STDLIB or installed.version == learned.version:
                self._current.setdefault((learned.function, learned.member), []).append(learned)
            else:
                outdated.append((learned, installed.version or "none"))
        self.functions = {function for function, _ in self._current}
        self.dependencies = {learned.dependency for group in self._current.values() for learned in group}
        self.stale = sorted(
            {
                f"the shapes learned from {learned.dependency} {learned.version} are stale and unused, as {version} is"
                " installed. Run --mockfidelity-learn again"
                for learned, version in outdated
                if (learned.function, learned.member) not in self._current
            }
        )

    def function(self, scope: Scope) -> str:
        return f"{self._sources.files.name(scope.module.path)}:{scope.qualname}"

    def at(self, scope: Scope, member: str) -> list[LearnedShape]:
        return self._current.get((self.function(scope), member), []) if self._current else []

    def refined(self, api: Api, node: ast.Call | ast.Attribute, scope: Scope, real: Real) -> Real:
        """Return what a call or attribute really gave, where source says nothing, or no more than "a dict"."""
        learned_shapes = self.at(scope, last_name(node) + "()" * isinstance(node, ast.Call))
        outline = merged(learned.shape for learned in learned_shapes)
        if outline is None or not outline.types or any(map(_is_telling, solid(real))):
            return real
        found = _real(api, outline, learned_shapes[0].real, scope)
        return api.coroutine(found) if is_of(real, "typing.Coroutine") else found

    def applies(self, api: Api, record: Record, scope: Scope, key: str | None = None) -> bool:
        """Tell whether a learned record can show that the real lacks a key."""
        fields = record.fields()
        if key is not None and isinstance(fields, _Fields) and checksum(key) in fields.unnamed:
            return False
        # One helper may serve many endpoints, and then its shape holds only for the functions that met the real.
        if record.scope is None or self.function(scope) in self.functions:
            return True
        calls = [call for call, _, _ in api.callers(record.scope) or ()]
        texts = {ast.dump(a) for call in calls for a in call.args if isinstance(a, ast.JoinedStr | ast.Constant)}
        return len(calls) < 2 or len(texts) < 2


def _is_telling(real: Real) -> bool:
    if is_of(real, "typing.Coroutine", "builtins.list"):
        return any(_is_telling(arm) for arg in getattr(real, "args", ())[-1:] for arm in solid(arg))
    return not isinstance(real, Data) and not is_of(real, "typing.Mapping")


def _real(api: Api, outline: Outline | None, path: str, scope: Scope) -> Real:
    if outline is None or not outline.types:
        return ANY

    def one(kind: str) -> Real:
        if kind == "builtins.dict" and (outline.keys or outline.unnamed):
            fields = _Fields(
                {
                    key: Field(partial(_real, api, inner, f"{path}[{key!r}]", scope), key not in outline.optional)
                    for key, inner in outline.keys
                }
            )
            fields.unnamed = outline.unnamed
            return Record(path, Proof.LEARNED, lambda: fields, scope, has_data_keys=outline.others is not None)
        if kind == "builtins.dict":
            return api.builtin("dict", ANY, _real(api, outline.others, f"{path}[...]", scope), exact=True)
        elements = [_real(api, outline.items, f"{path}[...]", scope)] * (outline.items is not None)
        return api.instance(kind, *elements, exact=kind.startswith("builtins."))

    return resting_on(union(map(one, outline.types)), Basis.LEARNED, "only learned shapes show what it is")
