"""Record what production does to doubles, as plain data.

This code runs inside tests, so it never evaluates a double, keeps no object alive whose death a test could notice,
and calls nothing that a test may have patched. To that end each module takes a private copy of the builtins.
"""

import builtins
from collections.abc import Callable
from typing import Any

# This package's `id`. The builtin raises an audit event, which for each operand would call the hook in `executed.py`.
# The default hash is an object's address too, with its bits rotated, so the two kinds of id must never meet.
id_of: Callable[[object], int] = object.__hash__


def private_builtins() -> Any:
    return dict(vars(builtins))
