"""Look up what the documents say of each stubbed exchange, and of each key that was read from a reply."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from mockfidelity.core.certainty import Certainty
from mockfidelity.core.layout import Files
from mockfidelity.core.learned_shapes import LearnedShape
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.service_answers import ComparedTraffic, Discrepancy, Problem, ServiceAnswer
from mockfidelity.core.sightings import SEVERAL_SEGMENTS, Exchange, Origin, ReplyRead, Shape
from mockfidelity.features.openapi import recordings, redaction, replies, requests
from mockfidelity.features.openapi.conformance import Objection, doubt, weight
from mockfidelity.features.openapi.documents import ApiDocument, Node
from mockfidelity.features.openapi.redaction import Traffic
from mockfidelity.features.openapi.services import Operation, Service, address_for
from mockfidelity.observe.http_requests import looks_like

_OUTAGE = 500
_NO_SCHEMA = doubt("has no schema for this reply")


class Comparison:
    def __init__(self, services: Sequence[Service], learned: Sequence[LearnedShape], files: Files) -> None:
        self._services, self._learned, self._files = services, learned, files
        self._operations = cache(self._find)
        self._place = cache(self._place_of)

    def _find(self, method: str, address: str) -> list[tuple[Service, Operation]]:
        """Return the operations that a request may mean, all of the first document that has any."""
        found = ([(service, each) for each in service.operations(method, address)] for service in self._services)
        return next(filter(None, found), [])

    def _host_of(self, address: str) -> tuple[Service, str, str] | None:
        return next(((service, *place) for service in self._services if (place := service.place(address))), None)

    def redacted(self, traffic: Traffic, in_source: set[str]) -> Traffic:
        """Return the same traffic, in the same order, as it may be stored. `in_source` are production's words."""
        # A file that a document refers to is read only when it is needed, and its words must be known by then.
        self.compared(traffic)
        keys = redaction.keys_in(traffic) - in_source
        public = in_source | {key for key in keys if any(each.document.has_word(key) for each in self._services)}

        def address(method: str, whole: str) -> str:
            if found := self._operations(method, whole):
                return address_for([operation for _, operation in found])
            if host := self._host_of(whole):
                return host[1] + redaction.masked(host[2], in_source)
            return redaction.masked_address(whole, in_source)

        exchanges = (each._replace(path=self._path_of(each)) for each in traffic.exchanges)
        return Traffic(
            tuple(redaction.of_exchange(each, address, public) for each in exchanges),
            tuple(redaction.of_read(each, address, public) for each in traffic.reads),
        )

    def _path_of(self, exchange: Exchange) -> Shape | None:
        """Describe the parameters of a path, whose values go when it is replaced by its template."""
        match self._operations(exchange.method, exchange.address):
            case [(_, operation)] if values := operation.values:
                kinds = {name: SEVERAL_SEGMENTS if "/" in text else looks_like(text) for name, text in values.items()}
                return Shape("object", fields=tuple((name, Shape(kind)) for name, kind in kinds.items()))
        return None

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
        found = self._operations(exchange.method, exchange.address)
        if not found:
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
        service, operation = found[0]
        if len(found) > 1:
            return [self._answer(operation.name, _ambiguous(found))]
        against = requests.to_request(exchange, operation, service.credentials()) if exchange.is_accepted else ()
        definition = self._at(operation.node, operation.name)
        holding = ServiceAnswer(operation.name, is_described=definition is not None, definition=definition)
        return [self._answer(operation.name, each) for each in dict.fromkeys(against)] or [holding]

    def of_read(self, read: ReplyRead) -> ComparedTraffic:
        """A stub that served several requests is wrong only if it is wrong for each of them."""
        said = [self._of_origin(read, origin) for origin in read.origins]
        if not said:
            return ComparedTraffic(read.site, ())
        if not read.value:
            answers = (
                self._answer(real, against[0]) if against else ServiceAnswer(real, True) for real, against in said
            )
            return ComparedTraffic(read.site, (tuple(answers),))
        real, against = min(said, key=lambda each: weight(each[1]))
        if read.is_handed_on:
            # Only a key that the real lacks is sure to matter to a callee. A model converts many types.
            in_common = set.intersection(*({each.steps for each in objections} for _, objections in said))
            against = [each for each in against if each.problem is Problem.NO_KEY and each.steps in in_common]
        else:
            # Which parts of a reply production goes on to use is not all seen, as with `dict(body)`.
            against = [doubt(each.text) for each in against if each is not _NO_SCHEMA][:1]
        answers_by_key = tuple((self._answer(real, each),) for each in against)
        return ComparedTraffic(read.site, answers_by_key, is_handed_on=read.is_handed_on)

    def _of_origin(self, read: ReplyRead, origin: Origin) -> tuple[str, list[Objection]]:
        found = self._operations(origin.method, origin.address)
        real = found[0][1].name if found else f"{origin.method} {origin.address}"
        if origin.status >= _OUTAGE:
            return real, [_NO_SCHEMA]
        if not found:
            return real, recordings.to_read(read, origin, self._learned, _NO_SCHEMA)
        if len(found) > 1:
            return real, [_ambiguous(found)]
        by_media = [replies.to_read(read, origin.steps, each) for each in found[0][1].replies(origin.status)]
        if any(by_media) and not all(by_media):
            return real, [doubt("gives that under only some of its media types")]
        return real, min(by_media, key=weight, default=[_NO_SCHEMA])

    def _answer(self, real: str, objection: Objection) -> ServiceAnswer:
        problem, certainty, member, text, node, names, steps = objection
        if certainty is Certainty.UNKNOWN:
            return ServiceAnswer(real, doubt="" if objection is _NO_SCHEMA else text)
        found = Discrepancy(problem, certainty, member, text, names, steps)
        return ServiceAnswer(real, discrepancy=found, definition=self._at(node, real))

    def _at(self, node: Node | None, text: str) -> Evidence | None:
        if node is None or node.value is None:
            return None
        return Evidence(self._place(node.document, node.steps), text)

    def _place_of(self, document: ApiDocument, steps: tuple[str | int, ...]) -> Place:
        return Place(self._files.name(document.path.as_posix()), document.line(steps))


def _ambiguous(found: list[tuple[Service, Operation]]) -> Objection:
    return doubt(f"may be what the request means, and so may {found[1][1].name}")
