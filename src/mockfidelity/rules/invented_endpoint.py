"""A stub answers a method and path that the service's document lacks."""

from __future__ import annotations

from mockfidelity.core.service_answers import Problem
from mockfidelity.rules.hints import exchanges
from mockfidelity.rules.rule import Rule

RULE = Rule(
    "invented-endpoint",
    "A stub answers a method and path that the service's document lacks.",
    (exchanges.check_for(Problem.NO_ENDPOINT),),
)
