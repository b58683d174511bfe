"""Checksums of rows that come out the same at the source and in the warehouse."""

from psycopg.sql import Composable, Identifier

from daybook.core import pgtypes
from daybook.core.postgres import Connection, cast, column_types, joined, sql
from daybook.core.sources import DatabaseTable
from daybook.extract.database.snapshot import Snapshot
from daybook.lake import arrow

# The hash of a float's 0 is the seed, and that of a null is 0.
SEED = 0x5EED_DA7B_00C5_EED1


def common_types(warehouse: Connection, snapshot: Snapshot, table: DatabaseTable) -> dict[str, str]:
    """For each column, a type that holds the values of both sides."""
    in_raw = column_types(warehouse, table.raw)
    return {name: pgtypes.common(in_raw.get(name, type_), type_) for name, type_ in snapshot.types[table.name].items()}


def raw_columns_as(warehouse: Connection, table: DatabaseTable, types: dict[str, str]) -> Composable:
    """A column that raw still lacks is null."""
    present = column_types(warehouse, table.raw)
    values = {name: cast(Identifier(name) if name in present else None, type_) for name, type_ in types.items()}
    return joined(sql("{value} as {name}", value=value, name=Identifier(name)) for name, value in values.items())


def of_row(types: dict[str, str]) -> Composable:
    return sql("hash_record_extended(row({values}), {seed})", values=hashable(types), seed=SEED)


def hashable(types: dict[str, str]) -> Composable:
    def value(name: str) -> Composable:
        # The hash of a numeric ignores its sign, and some types have no hash at all.
        if pgtypes.is_numeric(types[name]):
            return sql("numeric_send({name})", name=Identifier(name))
        if arrow.native_type(types[name]) and types[name] != "text":
            return Identifier(name)
        # The hash of a text depends on the database's encoding and the column's collation.
        return sql("convert_to({name}::text, 'UTF8')", name=Identifier(name))

    return joined(map(value, types))


def pipe(source: Connection, query: Composable, warehouse: Connection, target: str) -> int:
    """Into a table of the warehouse. Returns the number of rows."""
    with source.cursor() as reading, warehouse.cursor() as writing:
        with (
            reading.copy(sql("copy ({query}) to stdout", query=query)) as reader,
            writing.copy(sql("copy {target} from stdin", target=Identifier(target))) as writer,
        ):
            for data in reader:
                writer.write(data)
        rows = writing.rowcount
    warehouse.execute(sql("analyze {target}", target=Identifier(target)))
    return rows
