"""A stub answers a method and path that the service's document lacks. `features.openapi` checks it."""

from mockfidelity.rules.rule import Rule

RULE = Rule("invented-endpoint", "A stub answers a method and path that the service's document lacks.")
