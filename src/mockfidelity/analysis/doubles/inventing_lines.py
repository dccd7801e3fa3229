"""Find the line of a test that gives a mock the member which a finding is about."""

from __future__ import annotations

from dataclasses import replace

from mockfidelity.core.findings import Finding
from mockfidelity.core.places import Evidence
from mockfidelity.core.sightings import Act, DoubleKind, Observed, SeenDouble, Site

_CONFIGURING = (Act.ASSIGN, Act.RETURN, Act.EFFECT)


class InventingLines:
    def __init__(self, observed: Observed) -> None:
        self._observations = observed.observations
        self._at: dict[Site, list[SeenDouble]] = {}
        self._children: dict[tuple[str, str], list[SeenDouble]] = {}
        for double in (each for each in observed.doubles if each.kind is DoubleKind.MOCK):
            for appearance in double.appearances:
                self._at.setdefault(appearance.site, []).append(double)
            for holder in double.holders:
                self._children.setdefault(holder, []).append(double)

    def named_in(self, finding: Finding) -> Finding:
        """Return the finding with that line as its `double`, where it would have the line that makes the mock."""
        sightings = (self._observations[number].sighting for number in finding.observations)
        # A stub function that the mock holds is the double itself.
        sites = (each.site for each in sightings if not each.parameters)
        lines = [line for site in sites for mock in self._at.get(site, ()) for line in self._lines(mock, site.member)]
        return replace(finding, double=min(lines)) if lines and not finding.is_in_test else finding

    def _lines(self, mock: SeenDouble, member: str) -> list[Evidence]:
        places = [each.place for each in mock.touches if each.act is Act.ASSIGN and each.name == member != ""]
        # `mock.member.return_value.size = 1` gives it the member too.
        below = [*self._children.get((mock.key, member), ())] if not places else []
        for child in below:
            places += [each.place for each in child.touches if each.act in _CONFIGURING]
            below += [each for each in self._children.get((child.key, "()"), ()) if each not in below]
        return [Evidence(place, f"{mock.name} is given {member}") for place in places]
