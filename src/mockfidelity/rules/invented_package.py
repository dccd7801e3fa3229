"""Only a stub supplies a package that production imports."""

from __future__ import annotations

from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.rules.rule import Rule

RULE = Rule(
    "invented-package",
    "A stub module stands for a package that is neither installed nor declared.",
)


def check(module: str) -> Finding:
    return Finding(
        RULE.name,
        Severity.WARNING,
        module,
        "",
        f"only a stub supplies {module}, which is not installed, declared, the project's own or in the stdlib",
        hint=Hint(
            f"check that it exists before you declare it; if a host supplies it, add {module} to mockfidelity_ignore"
        ),
    )
