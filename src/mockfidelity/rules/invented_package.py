"""Only a stub supplies a package that production imports."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.facts import StubbedPackage
from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.rules.rule import Review, Rule


def _findings(package: StubbedPackage) -> Iterator[Finding]:
    module = package.name
    yield Finding(
        RULE.name,
        Severity.WARNING,
        module,
        "",
        f"only a stub supplies {module}, which is not installed, declared, the project's own or in the stdlib",
        hint=Hint(
            f"check that it exists before you declare it; if a host supplies it, add {module} to mockfidelity_ignore"
        ),
    )


RULE = Rule(
    "invented-package",
    "A stub module stands for a package that is neither installed nor declared.",
    reviews=(Review(StubbedPackage, _findings),),
)
