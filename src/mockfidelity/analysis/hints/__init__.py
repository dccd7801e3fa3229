"""Say what to change so that a finding goes away for the right reason. No hint is better than a misleading one."""

from __future__ import annotations

from collections.abc import Callable

from mockfidelity.analysis.hints.doubles import for_feature, with_real_exception
from mockfidelity.analysis.hints.uses import for_use
from mockfidelity.core.findings import Hint
from mockfidelity.core.gaps import gap_from
from mockfidelity.inference.engine import Api

__all__ = ["contained", "for_feature", "for_use", "with_real_exception"]


def contained(api: Api, work_out: Callable[[], Hint | None]) -> Hint | None:
    """A fault of ours, or an adapter's, in the advice must not cost the finding."""
    try:
        return work_out()
    except Exception as error:
        api.sources.inputs.gaps.add(gap_from(error, "a hint could not be worked out"))
        return Hint(f"none, since working it out failed with {type(error).__name__}")
