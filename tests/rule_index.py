"""Write the table at the top of docs/rules.md from the registry."""

import re
from pathlib import Path

from mockfidelity.rules import registry


def table():
    rules = map(registry.named, sorted(registry.NAMES))
    rows = [f"| [{r.name}](#{r.name}) | {'on' if registry.is_on(r.name) else 'off'} | {r.description} |" for r in rules]
    return "\n".join(["| Rule | Default | When |", "|---|---|---|", *rows, ""])


if __name__ == "__main__":
    page = Path(__file__).parents[1] / "docs/rules.md"
    page.write_text(re.sub(r"(?m)^\| Rule \| Default.*\n(\|.*\n)+", lambda _: table(), page.read_text()))
