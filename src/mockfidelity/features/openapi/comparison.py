"""Give a verdict on each stubbed exchange, and on each key that was read from a reply."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from mockfidelity.core.certainty import Certainty, Exposure, severity
from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.core.layout import Files
from mockfidelity.core.learned_shapes import LearnedShape
from mockfidelity.core.likeness import alike
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import Exchange, Origin, ReplyRead
from mockfidelity.features.openapi import discrepancies, recordings, redaction
from mockfidelity.features.openapi.discrepancies import Discrepancy
from mockfidelity.features.openapi.documents import ApiDocument, Node
from mockfidelity.features.openapi.redaction import Traffic
from mockfidelity.features.openapi.services import Operation, Service
from mockfidelity.rules import invented_endpoint

_OUTAGE = 500


class ExchangeResults(NamedTuple):
    """`real` names the operation. The findings do not yet say where production stands, or in which tests."""

    real: str
    holds: bool
    findings: tuple[Finding, ...] = ()
    definition: Evidence | None = None


class Comparison:
    def __init__(self, services: Sequence[Service], learned: Sequence[LearnedShape], files: Files) -> None:
        self._services, self._learned, self._files = services, learned, files
        self._operation = cache(self._find)
        self._place = cache(self._place_of)

    def _find(self, method: str, address: str) -> tuple[Service, Operation] | None:
        found = ((service, service.operation(method, address)) for service in self._services)
        return next(((service, operation) for service, operation in found if operation), None)

    def _host_of(self, address: str) -> tuple[Service, str, str] | None:
        return next(((service, *place) for service in self._services for place in service.places(address)), None)

    def redacted(self, traffic: Traffic, in_source: set[str]) -> Traffic:
        """Return the same traffic, in the same order, as it may be stored. `in_source` are production's words."""
        # A file that a document refers to is read only when it is needed, and its words must be known by then.
        for exchange in traffic.exchanges:
            self.of_exchange(exchange)
        for read in traffic.reads:
            self.of_read(read)
        keys = redaction.keys_in(traffic) - in_source
        public = in_source | {key for key in keys if any(each.document.has_word(key) for each in self._services)}

        def address(method: str, whole: str) -> str:
            if found := self._operation(method, whole):
                return found[1].address
            host = self._host_of(whole)
            return (
                host[1] + redaction.masked(host[2], in_source) if host else redaction.masked_address(whole, in_source)
            )

        return Traffic(
            tuple(redaction.of_exchange(each, address, public) for each in traffic.exchanges),
            tuple(redaction.of_read(each, address, public) for each in traffic.reads),
        )

    def outcomes(self, traffic: Traffic) -> list[ExchangeResults | None]:
        """Return one for each exchange, and then one for each read."""
        return [*map(self.of_exchange, traffic.exchanges), *map(self.of_read, traffic.reads)]

    def of_exchange(self, exchange: Exchange) -> ExchangeResults | None:
        """Return None where no document covers the host."""
        host = self._host_of(exchange.address)
        if host is None:
            return None
        found = self._operation(exchange.method, exchange.address)
        if found is None:
            service, _, path = host
            real = f"{exchange.method} {path or '/'}"
            # A stub that refuses a request claims nothing about it, and every service answers OPTIONS.
            if not exchange.is_accepted or exchange.method == "OPTIONS":
                return ExchangeResults(real, False)
            paths = tuple(template for template, _ in service.paths)
            text = f"is not in {service.document.path.name}, and the stub answers it"
            missing = Discrepancy(invented_endpoint.RULE.name, Certainty.LIKELY, "", text, service.root["paths"])
            return ExchangeResults(real, False, (self._finding(real, missing, _hint(path, paths)),))
        service, operation = found
        against = discrepancies.to_request(exchange, operation, service.credentials()) if exchange.is_accepted else ()
        findings = tuple(self._finding(operation.name, each) for each in against)
        is_read = operation.node.value is not None
        return ExchangeResults(
            operation.name, is_read and not findings, findings, self._at(operation.node, operation.name)
        )

    def of_read(self, read: ReplyRead) -> ExchangeResults | None:
        """A stub that served several requests is wrong only if it is wrong for each of them."""
        answers = [self._of_origin(read, origin) for origin in read.origins]
        held = next((real for real, answer in answers if answer is True), None)
        against = [(real, answer) for real, answer in answers if isinstance(answer, Discrepancy)]
        if held is not None:
            return ExchangeResults(held, True)
        if len(against) < len(answers):
            return None
        real, mildest = min(against, key=lambda each: each[1].certainty)
        return ExchangeResults(real, False, (self._finding(real, mildest),))

    def _of_origin(self, read: ReplyRead, origin: Origin) -> tuple[str, Discrepancy | bool]:
        if origin.status >= _OUTAGE:
            return "", False
        if found := self._operation(origin.method, origin.address):
            return found[1].name, discrepancies.to_read(read, origin.steps, found[1].replies(origin.status))
        return f"{origin.method} {origin.address}", recordings.to_read(read, origin, self._learned)

    def _finding(self, real: str, discrepancy: Discrepancy, hint: Hint | None = None) -> Finding:
        return Finding(
            discrepancy.rule,
            severity(Exposure.PRODUCTION, discrepancy.certainty) or Severity.WARNING,
            real,
            discrepancy.member,
            f"{real} {discrepancy.text}",
            definition=self._at(discrepancy.node, real),
            hint=hint or _hint(discrepancy.member, discrepancy.names),
        )

    def _at(self, node: Node | None, text: str) -> Evidence | None:
        if node is None or node.value is None:
            return None
        return Evidence(self._place(node.document, node.steps), text)

    def _place_of(self, document: ApiDocument, steps: tuple[str | int, ...]) -> Place:
        return Place(self._files.name(document.path.as_posix()), document.line(steps))


def _hint(wrong: str, names: tuple[str, ...]) -> Hint | None:
    if close := alike(wrong, names)[1][:3]:
        return Hint(f"use {' or '.join(close)}, if that is what was meant; change the stub to match", tuple(close))
    return Hint(f"it has only {', '.join(names)}; change the stub to match", names) if 0 < len(names) <= 6 else None
