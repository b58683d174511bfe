"""Looks for a person's values once they should be gone."""

from collections.abc import Iterator

from daybook.core.postgres import Connection, joined, scalars, sql
from daybook.core.site import Site
from daybook.operations.erasure import derived
from daybook.operations.erasure.matching import byte_pattern
from daybook.operations.erasure.person import Person
from daybook.warehouse import definitions
from daybook.warehouse.schemas import Place


def search(site: Site, db: Connection, person: Person) -> list[str]:
    """A sentence for each place that has one. The lake's rows were searched as they were rewritten."""
    found = []
    for table in site.tables:
        for column in _columns(db, Place(table.versions_schema, table.name), person):
            found.append(
                f"{table.raw_name}.{column} has one of the values. List it as personal in"
                f" include/sources/{table.source}.yml, and erase those rows of {table.name} by their own keys."
            )
    with derived.every_row(db):
        for place in derived.tables(db, kinds="rm"):
            for column in _columns(db, place, person):
                remedy = "Mend its input, or blank it by hand. If it is a materialized view, refresh it."
                found.append(f"{place.name}.{column} has one of the values. {remedy}")
    reports = [f"{site.reports.url}/{path}" for path in _reports(site, person)]
    return found + [f"{url} has one of the values. Write it again, or delete it." for url in reports]


def _columns(db: Connection, table: Place, person: Person) -> list[str]:
    tests = person.tests(definitions.of(db, table.relation))
    if not tests:
        return []
    query = sql(
        "select distinct unnest(array[{names}]) from {table} where {holds}",
        names=joined(sql("case when {test} then {name} end", test=test, name=name) for name, test in tests.items()),
        table=table.relation,
        holds=joined(tests.values(), " or "),
    )
    return sorted(filter(None, scalars(db, query)))


def _reports(site: Site, person: Person) -> Iterator[str]:
    if person.own:
        pattern = byte_pattern(person.own)
        yield from (path for path in site.reports.etags("") if pattern.search(site.reports.read(path)))
