"""Compare a run's traffic with its documents, which are slow to read, unless an earlier answer still holds."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from mockfidelity.core.cache import Cache, digest, slot_among
from mockfidelity.core.gc_pause import CollectorPaused
from mockfidelity.core.inputs import Inputs, unchanged
from mockfidelity.core.layout import Files
from mockfidelity.core.learned_shapes import LearnedShape
from mockfidelity.core.plain import packed
from mockfidelity.core.service_answers import ComparedTraffic
from mockfidelity.features.openapi import redaction, services
from mockfidelity.features.openapi.comparison import Comparison
from mockfidelity.features.openapi.redaction import SourceWords, Traffic

T = TypeVar("T")


class Documents:
    def __init__(self, entries: tuple[str, ...], learned: tuple[LearnedShape, ...], files: Files, cache: Cache) -> None:
        self._entries, self._learned, self._files, self._cache = entries, learned, files, cache
        self._inputs = Inputs()

    @cached_property
    def _services(self) -> list[services.Service]:
        with CollectorPaused():
            return services.load(self._entries, Path(self._files.root), self._inputs, "mockfidelity_openapi")

    def require_usable(self) -> None:
        """Raises SettingError, naming the file and the cause."""
        self._remembered(None, lambda: len(self._services))

    def compared(self, traffic: Traffic) -> tuple[Traffic, list[ComparedTraffic]]:
        """Return the traffic as it may be stored, and what the documents say of it."""
        words = SourceWords(self._files)
        in_source = {word for word in redaction.keys_in(traffic) | redaction.segments_in(traffic) if word in words}

        def compare() -> tuple[Traffic, list[ComparedTraffic]]:
            comparison = Comparison(self._services, self._learned, self._files)
            stored = comparison.redacted(traffic, in_source)
            return stored, comparison.compared(stored)

        return self._remembered([traffic, sorted(in_source), self._learned], compare)

    def _remembered(self, question: object, answer: Callable[[], T]) -> T:
        key = digest(packed([self._entries, self._files.root, question]).encode())
        slot = slot_among("openapi traffic" if question else "openapi", key)
        if stored := self._cache.get(slot, key.encode()):
            result: T
            inputs, result = pickle.loads(stored)
            if unchanged(inputs, self._files):
                return result
        result = answer()
        if all(service.document.is_whole for service in self._services):
            self._cache.put(slot, key.encode(), pickle.dumps((sorted(self._inputs.read_so_far), result)))
        return result
