"""Describe a rule, with its section of the manual."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from mockfidelity.core.findings import Level
from mockfidelity.rules import registry

_HERE = Path(__file__)
# A wheel carries the page, and a checkout has it among the docs.
_PAGES = (_HERE.with_name("rules.md"), _HERE.parent / "../../../../docs/rules.md")


def _section(name: str) -> str:
    page = next((path.read_text(encoding="utf-8") for path in _PAGES if path.is_file()), "")
    # A comment in an example starts like a chapter's heading, but has no blank line after it.
    return re.split(r"\n##? .*\n\n", page.partition(f"\n## {name}\n")[2])[0].strip()


def lines(name: str) -> Iterator[str]:
    rule = registry.named(name)
    yield f"{name}: {rule.description}"
    if registry.is_on(name):
        yield "It is on by default."
    elif registry.is_on_at(name, Level.STRICT):
        yield "It applies at the strict level, or if mockfidelity_rules names it."
    else:
        yield "It applies only if mockfidelity_rules names it."
    if section := _section(name):
        yield f"\n{section}"
