"""Each of MySQL's types: what raw keeps it in, and the SQL that gives a value as Postgres's text for it."""

from dataclasses import dataclass

from daybook.core import pgtypes
from daybook.extract.mysql.connecting import quoted

# Signed, and unsigned. A tinyint(1) is no boolean: it may hold 2.
INTEGERS = {
    "tinyint": ("smallint", "smallint"),
    "smallint": ("smallint", "integer"),
    "mediumint": ("integer", "integer"),
    "int": ("integer", "bigint"),
    "bigint": ("bigint", "numeric(20,0)"),
    "year": ("smallint", "smallint"),
}
OTHERS = {
    "float": "real",
    "double": "double precision",
    "date": "date",
    "datetime": pgtypes.TIMESTAMP,
    "timestamp": pgtypes.TIMESTAMPTZ,
    "time": "interval",
    "json": "jsonb",
}
BYTES = ("binary", "blob", "geometry", "point", "linestring", "polygon", "collection", "vector")
BIGINT_BITS = 63
UNKNOWN = "\N{REPLACEMENT CHARACTER}"


@dataclass(frozen=True)
class Column:
    """As `information_schema` describes it."""

    name: str
    kind: str
    declared: str
    precision: int | None
    scale: int | None

    @property
    def stored_type(self) -> str:
        if self.kind in INTEGERS:
            return INTEGERS[self.kind]["unsigned" in self.declared]
        if self.kind == "decimal":
            return f"numeric({self.precision},{self.scale})"
        if self.kind == "bit":
            return "bigint" if (self.precision or 1) <= BIGINT_BITS else "numeric(20,0)"
        return "bytea" if self.kind.endswith(BYTES) else OTHERS.get(self.kind, "text")

    @property
    def field(self) -> str:
        """One field of CSV, which is empty for a null. A date of zeros is a null."""
        name = quoted(self.name)
        if self.kind in INTEGERS or self.kind in ("decimal", "bit"):
            return f"ifnull({name} + 0, '')"
        # A float on its own is written with six digits.
        if self.kind in ("float", "double"):
            return f"ifnull({name} + 0e0, '')"
        if self.stored_type in pgtypes.TIMES:
            zone = "Z" if self.kind == "timestamp" else ""
            return f"if({name} is null or year({name}) + month({name}) = 0, '', concat({name}, '{zone}'))"
        if self.stored_type == "bytea":
            return rf"if({name} is null, '', concat('\\x', lower(hex({name}))))"
        # Postgres cannot store a NUL.
        text = rf"replace(convert(concat({name}) using utf8mb4) collate utf8mb4_bin, '\0', '{UNKNOWN}')"
        return f"""if({name} is null, '', concat('"', replace({text}, '"', '""'), '"'))"""
