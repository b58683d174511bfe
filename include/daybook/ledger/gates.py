"""What a failure keeps back.

A failure at a model keeps back every model that reads at least the same sources. One in a dbt group keeps back only
that group and what descends from it. So whatever passes descends only from what passes.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from daybook.ledger.builds import Model, source_of
from daybook.ledger.findings import EVERYWHERE, Finding


@dataclass(frozen=True)
class Gates:
    """One build's models, by name, and the findings that shut a gate."""

    models: dict[str, Model]
    sources: Collection[str]
    findings: list[Finding]

    @cached_property
    def kept_back(self) -> dict[str, list[Finding]]:
        """Each model that may not be published, and why."""
        kept: dict[str, list[Finding]] = {}
        for finding in self.findings:
            for name in self._kept_by(finding):
                kept.setdefault(name, []).append(finding)
        return kept

    @cached_property
    def shut_sources(self) -> set[str]:
        """Those of which nothing may be published."""
        failed = [sources for finding in self.findings for sources in self._failed_sources(finding)]
        return {source for source in self.sources if any(each <= {source} for each in failed)}

    def about(self, source: str | None) -> list[Finding]:
        """The findings that a run of this source answers for. A run of no source answers for all."""
        return [each for each in self.findings if not source or source in self.sources_of(each)]

    def sources_of(self, finding: Finding) -> set[str]:
        """Those that the failing model reads. If it reads none, it is every source's concern."""
        read = {source for place in self._places(finding) for source in self._read_at(place)}
        return read.intersection(self.sources) or set(self.sources)

    def descendants(self, names: Iterable[str]) -> set[str]:
        found = set(names)
        while more := {name for name, model in self.models.items() if found.intersection(model.parents)} - found:
            found |= more
        return found

    def _kept_by(self, finding: Finding) -> set[str]:
        failed = self._failed_sources(finding)
        kept = {name for name, model in self.models.items() if any(each <= model.sources for each in failed)}
        own = self._places(finding) & self.models.keys()
        groups = {self.models[name].group for name in own} - {None}
        return kept | self.descendants(own | {name for name, model in self.models.items() if model.group in groups})

    def _failed_sources(self, finding: Finding) -> list[set[str]]:
        """Whatever reads all the sources of one of these sets is kept back."""
        places = self._places(finding)
        if EVERYWHERE in places:
            return [set()]
        ungrouped = [place for place in places if not (place in self.models and self.models[place].group)]
        return [read for place in ungrouped if (read := self._read_at(place))]

    def _places(self, finding: Finding) -> set[str]:
        """A model that reads no source, such as a calendar, fails in each model that is made from it."""
        places = set(finding.at or [f"raw_{finding.source}.{finding.table_name}"])
        models = [self.models[place] for place in places & self.models.keys()]
        return places | self.descendants(model.name for model in models if not (model.sources or model.group))

    def _read_at(self, place: str) -> set[str]:
        return self.models[place].sources if place in self.models else {source_of(place)}
