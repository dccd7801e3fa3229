"""A stub accepts a request that the service's document refuses. `features.openapi` checks it."""

from mockfidelity.rules.rule import Rule

RULE = Rule("bad-request", "A stub accepts a request that the service's document refuses.")
