"""Reads the tests in dbt's manifest. dbt does not promise to keep its objects, so read this when upgrading it."""

import re
from dataclasses import dataclass
from typing import Any

from daybook.ledger.builds import FailedTest
from daybook.transform.manifest_internals import Project

# Such a test sees only unpublished rows, so it would pass once any model that it reads had been published.
READS_CHANGES = re.compile(r"\b(unpublished|changes)\s*\(")


@dataclass(frozen=True)
class Tests:
    """What each of a project's tests is about."""

    project: Project

    def failed(self, node_id: str, message: str) -> FailedTest:
        test = self.project.manifest.nodes[node_id]
        return FailedTest(
            name=test.name,
            message=message,
            tested=[self.project.table_of(each) for each in self._tested(test)],
            at=self.places(node_id),
            sql=test.compiled_code,
            kind=getattr(getattr(test, "test_metadata", None), "name", None),
            column=getattr(test, "column_name", None),
            where=test.config.where,
        )

    def can_block(self, node_id: str) -> bool:
        return str(self.project.manifest.nodes[node_id].config.get("severity", "error")).lower() == "error"

    def places(self, node_id: str) -> list[str]:
        """The models and raw tables at which a failure of this node counts. It need not be a test."""
        node = self.project.manifest.nodes.get(node_id)
        node_ids = self._tested(node) if node and node.resource_type == "test" else [node_id]
        models = {parsed.node_id for parsed in self.project.models}
        places = set(node_ids)
        for each in places - models - self.project.manifest.sources.keys():
            # A seed or an ephemeral model is no table of the build's.
            places |= self.project.descendants({each}) & models
        return sorted(map(self.project.table_of, places)) or [node_id]

    def _tested(self, test: Any) -> list[str]:
        """A test that compares a model with its own ancestor is about that model."""
        if getattr(test, "attached_node", None):
            return [test.attached_node]
        parents = list(test.depends_on_nodes)
        if getattr(test, "test_metadata", None):
            sources = self.project.manifest.sources
            subject = test.test_metadata.kwargs.get("model", "")
            return [each for each in parents if each in sources and f"'{sources[each].name}'" in subject] or parents
        if READS_CHANGES.search(test.raw_code):
            return parents
        above = {each for parent in parents for each in self.project.ancestors({parent}) - {parent}}
        return [parent for parent in parents if parent not in above]
