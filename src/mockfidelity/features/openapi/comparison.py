"""Look up what the documents say of each stubbed exchange, and of each key that was read from a reply."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from mockfidelity.core.certainty import Certainty
from mockfidelity.core.layout import Files
from mockfidelity.core.learned_shapes import LearnedShape
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.service_answers import ComparedTraffic, Discrepancy, Problem, ServiceAnswer
from mockfidelity.core.sightings import Exchange, Origin, ReplyRead
from mockfidelity.features.openapi import discrepancies, recordings, redaction
from mockfidelity.features.openapi.discrepancies import Objection
from mockfidelity.features.openapi.documents import ApiDocument, Node
from mockfidelity.features.openapi.redaction import Traffic
from mockfidelity.features.openapi.services import Operation, Service

_OUTAGE = 500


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

    def compared(self, traffic: Traffic) -> list[ComparedTraffic]:
        """Return one for each exchange, and then one for each read."""
        return [*map(self.of_exchange, traffic.exchanges), *map(self.of_read, traffic.reads)]

    def of_exchange(self, exchange: Exchange) -> ComparedTraffic:
        answers = tuple((answer,) for answer in self._answers_to(exchange))
        return ComparedTraffic(exchange.site, answers, is_from_arguments=not exchange.is_on_transport)

    def _answers_to(self, exchange: Exchange) -> list[ServiceAnswer]:
        host = self._host_of(exchange.address)
        if host is None:
            return []
        found = self._operation(exchange.method, exchange.address)
        if found is None:
            service, _, path = host
            real = f"{exchange.method} {path or '/'}"
            # A stub that refuses a request claims nothing about it, and every service answers OPTIONS.
            if not exchange.is_accepted or exchange.method == "OPTIONS":
                return [ServiceAnswer(real)]
            paths = tuple(template for template, _ in service.paths)
            text = f"is not in {service.document.path.name}, and the stub answers it"
            return [
                self._answer(
                    real, Objection(Problem.NO_ENDPOINT, Certainty.LIKELY, "", text, service.root["paths"], paths)
                )
            ]
        service, operation = found
        against = discrepancies.to_request(exchange, operation, service.credentials()) if exchange.is_accepted else ()
        definition = self._at(operation.node, operation.name)
        holding = ServiceAnswer(operation.name, is_described=definition is not None, definition=definition)
        return [self._answer(operation.name, each) for each in against] or [holding]

    def of_read(self, read: ReplyRead) -> ComparedTraffic:
        """A stub that served several requests is wrong only if it is wrong for each of them."""
        answers = []
        for real, answer in (self._of_origin(read, origin) for origin in read.origins):
            answers.append(self._answer(real, answer) if isinstance(answer, Objection) else ServiceAnswer(real, answer))
        return ComparedTraffic(read.site, (tuple(answers),) if answers else ())

    def _of_origin(self, read: ReplyRead, origin: Origin) -> tuple[str, Objection | bool]:
        if origin.status >= _OUTAGE:
            return "", False
        if found := self._operation(origin.method, origin.address):
            return found[1].name, discrepancies.to_read(read, origin.steps, found[1].replies(origin.status))
        return f"{origin.method} {origin.address}", recordings.to_read(read, origin, self._learned)

    def _answer(self, real: str, objection: Objection) -> ServiceAnswer:
        problem, certainty, member, text, node, names = objection
        found = Discrepancy(problem, certainty, member, text, names)
        return ServiceAnswer(real, discrepancy=found, definition=self._at(node, real))

    def _at(self, node: Node | None, text: str) -> Evidence | None:
        if node is None or node.value is None:
            return None
        return Evidence(self._place(node.document, node.steps), text)

    def _place_of(self, document: ApiDocument, steps: tuple[str | int, ...]) -> Place:
        return Place(self._files.name(document.path.as_posix()), document.line(steps))
