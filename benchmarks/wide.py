"""A day on 300 ordinary models over 50 tables, of which 5 have changed, against a plain `dbt build` of all of them."""

import shutil
from datetime import date, timedelta
from statistics import median

import yaml

from benchmarks.platform import FIRST_DAY, Platform
from daybook.core.days import Days
from tests.support.shop import query

TABLES = [f"t{number:02}" for number in range(50)]
CHANGED = TABLES[::10]
ROWS = 2000
ROWS_A_DAY = 200
ROUNDS = 2
COLUMNS = {
    "id": "bigint",
    "account_id": "bigint",
    "kind": "text",
    "amount": "numeric(18,4)",
    "created_at": "timestamptz",
    "updated_at": "timestamptz",
}
# For each table, by folder and name: the SQL, and the column that is tested to be unique and not null.
MODELS = {
    "staging/stg_$t": (
        "{{ config(materialized='view') }} select id, account_id, kind, amount, created_at::date as day"
        " from {{ source('shop', '$t') }}",
        "id",
    ),
    "intermediate/int_$t": (
        "select *, sum(amount) over (partition by account_id order by id) as balance from {{ ref('stg_$t') }}",
        None,
    ),
    "marts/fct_$t": ("select * from {{ ref('int_$t') }} where kind <> 'void'", "id"),
    "marts/daily_$t": (
        "select day, count(*) as entries, sum(amount) as amount from {{ ref('fct_$t') }} group by 1",
        None,
    ),
    "marts/accounts_$t": ("select account_id, sum(amount) as amount from {{ ref('fct_$t') }} group by 1", None),
    # So a change also reaches a model of the table before.
    "marts/paired_$t": (
        "select account_id, own.amount - other.amount as lead from {{ ref('accounts_$t') }} as own"
        " join {{ ref('accounts_$next') }} as other using (account_id)",
        None,
    ),
}


class Wide(Platform):
    """The demo's database and Connection, with other tables and models."""

    def configure(self, more: str = "") -> None:
        super().configure(more)
        for part in ("models", "seeds", "tests"):
            shutil.rmtree(self.home / "dbt_project" / part)
        shutil.rmtree(self.home / "include/expectations")
        (self.home / "dags/report_cfo_daily.py").unlink()
        (self.home / "include/contracts/report_cfo_daily.yml").unlink()
        table = {"key": ["id"], "cursors": ["created_at", "updated_at"], "columns": COLUMNS}
        source = {"connection": "shop", "dags": "orders", "tables": dict.fromkeys(TABLES, table)}
        self._write("include/sources/shop.yml", yaml.safe_dump(source, sort_keys=False))
        tested = []
        for name, following in zip(TABLES, [*TABLES[1:], TABLES[0]], strict=True):
            for path, (select, key) in MODELS.items():
                path = path.replace("$t", name)
                self._write(f"dbt_project/models/{path}.sql", select.replace("$t", name).replace("$next", following))
                if key:
                    column = {"name": key, "data_tests": ["unique", "not_null"]}
                    tested.append({"name": path.partition("/")[2], "columns": [column]})
        sources = [{"name": "shop", "schema": "raw_shop", "tables": [{"name": name} for name in TABLES]}]
        self._write("dbt_project/models/schema.yml", yaml.safe_dump({"sources": sources, "models": tested}))

    def _write(self, path: str, text: str) -> None:
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text)

    def add_rows(self, table: str, day: date, count: int) -> None:
        self.shop(
            f"insert into {table}"
            f" select n, n % 97, (array['sale', 'refund', 'void'])[1 + n % 3], n % 500 / 4.0, '{day} 12:00Z'"
            f" from (select count(*) from {table}) as so_far (id), generate_series(id + 1, id + {count}) as n"
        )

    def check(self) -> None:
        for table in TABLES:
            published = self.read(f"select sum(entries), sum(amount) from analytics.daily_{table}")
            assert published == self.shop(f"select count(*), sum(amount) from {table} where kind <> 'void'")

    def plain_dbt(self) -> float:
        """In the analyst's schema, on the raw tables that Daybook has loaded. It has nothing to extract or publish."""
        taken = self.command("dbt build --quiet --no-defer")
        for table in CHANGED:
            total = f"select sum(amount) from {{}}.daily_{table}"
            assert query(self.env["DAYBOOK_ANALYST_URL"], total.format("analyst")) == self.read(
                total.format("analytics")
            )
        print(f"  dbt build: {taken:.1f} s", flush=True)
        return taken


def against_dbt() -> dict[str, float]:
    with Wide() as wide:
        columns = ", ".join(f"{name} {type_}" for name, type_ in COLUMNS.items())
        for table in TABLES:
            wide.shop(f"create table {table} ({columns}, primary key (id))")
            wide.shop(f"create index on {table} (created_at); create index on {table} (updated_at)")
            wide.add_rows(table, FIRST_DAY, ROWS)
        wide.run(Days(FIRST_DAY, FIRST_DAY))
        wide.sh("dbt parse")
        rounds = []
        for day in (FIRST_DAY + timedelta(days=number + 1) for number in range(ROUNDS)):
            for table in CHANGED:
                wide.add_rows(table, day, ROWS_A_DAY)
            rounds.append((wide.run(Days(day, day)), wide.plain_dbt()))
    ours, theirs = map(median, zip(*rounds, strict=True))
    return {"wide_day_vs_dbt": theirs / ours, "wide_daybook_seconds": ours, "wide_dbt_seconds": theirs}
