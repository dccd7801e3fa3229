"""Production reads a key that the double supplies and the real never has."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.reals import (
    Absent,
    Proof,
    Record,
)
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.outline import looks_like_field
from mockfidelity.core.sightings import Supply
from mockfidelity.rules.rule import Rule, Violation


def _used(use: Use) -> Iterator[Violation]:
    record = use.real
    if not isinstance(record, Record) or record.proof is Proof.NOBODY or use.key is None:
        return
    if record.has_data_keys and not looks_like_field(use.key):
        return
    if use.key not in record.fields() and use.sighting.supply is not Supply.NOTHING:
        certainty = Certainty.LIKELY if record.proof is Proof.LEARNED else Certainty.PROVEN
        yield Violation(
            Absent(record, use.key, certain=True),
            f"is no key of the {record.proof.value}",
            "KeyError",
            certainty,
        )


RULE = Rule("invented-key", "Production reads a key that only the double supplies.", on_use=_used)
