"""A stub accepts a request that the service's document refuses."""

from __future__ import annotations

from mockfidelity.core.service_answers import Problem
from mockfidelity.rules.hints import exchanges
from mockfidelity.rules.rule import Rule

RULE = Rule(
    "bad-request",
    "A stub accepts a request that the service's document refuses.",
    (exchanges.check_for(Problem.REFUSED_REQUEST),),
)
