"""Record what production does to doubles, as plain data.

This code runs inside tests, so it never evaluates a double, keeps no object alive whose death a test could notice,
and calls nothing that a test may have patched. To that end each module takes a private copy of the builtins.
"""

import builtins
from typing import Any


def private_builtins() -> Any:
    return dict(vars(builtins))
