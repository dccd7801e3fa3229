"""Where a run's tests showed doubles and reals, in terms of production's syntax."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mockfidelity.api.scopes import Scope, dotted
from mockfidelity.binding.syntax import operand_of
from mockfidelity.core.sightings import DoubleKind, Observed, Op, Root, Site

# Finds a site's node and scope, or says why it cannot.
Locate = Callable[[Site], tuple[Any, Scope] | str]


@dataclass
class SeenSites:
    """`doubled` are the nodes at which a test supplied a double, and `claimed` those at which it said what for.

    `seen` has the classes of the reals that each variable held.
    """

    doubled: dict[ast.expr, Scope] = field(default_factory=dict)
    claimed: dict[ast.expr, Scope] = field(default_factory=dict)
    seen: dict[tuple[Scope, str], set[str]] = field(default_factory=dict)


def claimed_node(root: Root, locate: Locate) -> tuple[Any, Scope] | None:
    found = locate(root.site)
    if isinstance(found, str):
        return None
    return operand_of(root.site, found[0]) if root.on_receiver else found[0], found[1]


def seen_sites(observed: Observed, locate: Locate) -> SeenSites:
    sites = SeenSites()
    # A real matters only in a function that met a double too.
    near: dict[str, set[int]] = defaultdict(set)
    for site, kind, root in {(each.site, each.kind, each.root) for each, _, _ in observed.observations}:
        if not isinstance(found := locate(site), str):
            node, scope = found
            if scope.is_function:
                near[site.file].update(range(scope.node.lineno, scope.node.end_lineno + 1))
            if root and (claimed := claimed_node(root, locate)):
                sites.claimed.update([claimed])
            if kind is not DoubleKind.VALUE:
                sites.doubled[node] = scope
    for site, paths in observed.reals:
        if site.line in near[site.file] and not isinstance(found := locate(site), str):
            name = dotted(operand_of(site, found[0])) if site.member or site.op is not Op.CALL else ""
            if name:
                sites.seen.setdefault((found[1], name), set()).update(filter(None, paths))
    return sites
