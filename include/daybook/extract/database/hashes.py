"""Checksums of rows that come out the same at the source and in the warehouse."""

from itertools import islice

from psycopg.sql import Composable, Identifier

from daybook.core import pgtypes
from daybook.core.postgres import Connection, cast, column_types, joined, sql
from daybook.core.sources import DatabaseTable
from daybook.extract.database.snapshot import Snapshot
from daybook.lake import arrow

# The hash of a float's 0 is the seed, and that of a null is 0.
SEED = 0x5EED_DA7B_00C5_EED1
# Each link nests the SQL deeper.
LONGEST_CHAIN = 40
POSTGRES_18 = 180_000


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


def of_many_rows(types: dict[str, str], *servers: Connection) -> Composable:
    """Another checksum than `of_row`, and three times as fast: each plain value's hash is the seed of the next."""
    possible = ((name, link) for name, type_ in types.items() if (link := _link(type_, servers)))
    links = dict(islice(possible, LONGEST_CHAIN))
    others = {name: type_ for name, type_ in types.items() if name not in links}
    checksum = of_row(others) if others else sql("{seed}", seed=SEED)
    for name, link in links.items():
        checksum = sql(link, name=Identifier(name), seed=checksum)
    return checksum


def _link(type_: str, servers: tuple[Connection, ...]) -> str | None:
    """These functions take no null, so a value that no row will have stands for it."""
    if type_ in pgtypes.INTEGER_DIGITS:
        return "hashint8extended(coalesce({name}, -7319057204583190417), {seed})"
    if pgtypes.precision_and_scale(type_):
        # The hash of a numeric ignores its sign. That of 0 or NaN hardly differs from its seed, and so is hashed again.
        return "hashint4extended(({name} < 0 is true)::int, hash_numeric_extended(coalesce({name}, 7e-2000), {seed}))"
    if type_ == "text" and all(db.info.parameter_status("server_encoding") == "UTF8" for db in servers):
        return """hashtextextended(coalesce({name}, chr(1) || '7319 null') collate "C", {seed})"""
    if type_ == pgtypes.TIMESTAMPTZ and all(db.info.server_version >= POSTGRES_18 for db in servers):
        return "timestamptz_hash_extended(coalesce({name}, '0731-09-05 07:20:45.831904Z'), {seed})"
    return None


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
