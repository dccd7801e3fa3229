"""What openapi-core accepts is no finding, and what it refuses for a name or a type is never called faithful.

Set FULL_ORACLES=1 for 200 services, and add `-s` to see the counts. Otherwise a few are tried.
"""

import os
from collections import Counter

from exchanges import compare

# The last two have an anyOf under unevaluatedProperties, which few seeds do.
SEEDS = range(200) if os.environ.get("FULL_ORACLES") else (*range(6), 124, 155)


def test_verdicts_agree_with_a_validator(tmp_path):
    counts, faults = Counter(), []
    for seed in SEEDS:
        more, wrong = compare(seed, tmp_path)
        counts += more
        faults += wrong
    print(
        *(f"{' '.join(key)}: {count}" for key, count in sorted(counts.items())), f"in all: {counts.total()}", sep="\n"
    )
    assert faults == []
    # Calling everything unverified would agree too.
    for what in ("request", "reply"):
        assert counts[what, "accepted", "faithful"] > 3 * counts[what, "accepted", "unverified"]
        assert counts[what, "refused", "error"] > 0
