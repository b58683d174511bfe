"""Plays one history of source changes, interleaved runs, crashes and decisions against the real stages."""

import io
import os
from contextlib import suppress
from itertools import count, groupby
from unittest.mock import patch

import psycopg
import pyarrow.parquet as pq
from dbt.cli.main import dbtRunner

from daybook.core.errors import Blocked, NotYet, Refused
from daybook.core.s3 import Store
from daybook.extract.reconcile import reconcile
from daybook.operations.erasure.erase import erase
from daybook.operations.restore import restore
from daybook.transform import dbt
from daybook.transform.build import Request, transform
from include.shop.generator import TABLES
from tests.support import oracle
from tests.support.finding import places_with
from tests.support.kinds import FOLDER, Kinds
from tests.support.stages import STAGES
from tests.support.world import days

LAST_DAY = 4


def email_of(customer_id):
    return f"person{customer_id}@example.com"


class Crash(BaseException):
    pass


class History:
    def __init__(self, world, with_every_kind):
        self.world, self.site = world, world.site
        self.erased = set()
        self.kinds = Kinds(world) if with_every_kind else None
        self.runs, self.landed, self.quarantined = [], set(), []
        self.checked_build = self.rebuilt_build = self.last("build_id")
        world.shop("create schema lake; " + "".join(f"create table lake.{name} (like {name});" for name in TABLES))

    def last(self, column):
        return self.world.warehouse(f"select (select {column} from daybook.builds order by build_id desc limit 1)")[0][
            0
        ]

    def start(self, first, last, how):
        covered = days(first, max(first, last))
        stages = list(STAGES.items())
        if how == "reextract":
            stages[0] = ("extract", lambda site, _: self.world.extract(first, max(first, last), reextract=True))
        elif how == "reconcile":
            stages[0] = ("extract", lambda site, _: reconcile(site, site.sources["shop"]))
        self.runs.append((covered, stages))

    def advance(self, position, steps, crash_after=None, gives_up=False):
        """Take a run some stages further. The last of them crashes after that many writes, if it makes that many."""
        covered, stages = run = self.runs[position % len(self.runs)]
        try:
            for step in range(min(steps, len(stages))):
                name, stage = stages[0]
                if name == "load":
                    self.rebuild_in_full()
                self.attempt(name, stage, covered, crash_after if step == steps - 1 else None)
                stages.pop(0)
        except (Crash, NotYet):
            if gives_up:
                stages.clear()
        except Blocked:
            stages.clear()
        if not stages:
            self.runs.remove(run)
        self.check()

    def attempt(self, name, stage, covered, crash_after):
        if crash_after is None:
            stage(self.site, covered)
        elif name == "transform":
            last_model = ["stg_shop__orders", "dim_customer", "fct_orders", "dm_sales"][crash_after % 4]

            def stops_early(flags, environment, manifest):
                dbt.build_in_process([*flags, f"--select=+{last_model}"], environment, manifest)
                raise Crash

            transform(self.site, Request(covered), builder=stops_early)
        else:
            # Extract writes five objects and load reads as many. Publish creates one, just before its commit.
            method, calls = "download" if name == "load" else "replace", count()
            original = getattr(Store, method)

            def failing(*arguments, **options):
                result = original(*arguments, **options)
                if next(calls) >= (0 if name == "publish" else crash_after):
                    raise Crash
                return result

            with patch.object(Store, method, failing):
                stage(self.site, covered)
        self.check()

    def decide(self, kind, order_id):
        self.rebuild_in_full()
        with suppress(Refused):
            decision = self.world.decide(kind, "orders", order_id)
            if kind == "quarantine":
                versions = [row for row in self.versions("orders", decision.decision_id) if row["order_id"] == order_id]
                self.quarantined.append((decision, content(versions[-1])))

    def erase(self, customer_id):
        self.rebuild_in_full()
        with suppress(Refused):
            table = self.site.find_table("customers")
            assert erase(self.site, table, str(customer_id), "asked to", "tester").unreached == []
            self.erased.add(customer_id)
            self.landed = set()
        self.check_erasures()

    def check_erasures(self):
        for customer_id in self.erased:
            assert places_with(self.world, email_of(customer_id)) == []

    def back_up(self):
        self.rebuild_in_full()
        self.world.copy_database("warehouse", "backup")

    def put_backup_back(self):
        """A run either goes on from there, or refuses until a restore. Readers end up with what they last saw."""
        world = self.world
        STAGES["load"](self.site, None)  # clears away the record of a publication that crashed
        published = oracle.dump(world.warehouse_url)
        has_published = world.warehouse("select from daybook.publications")
        world.copy_database("backup", "warehouse")
        try:
            STAGES["load"](self.site, None)
        except Blocked:
            restore(self.site)
        assert not has_published or oracle.dump(world.warehouse_url) == published
        self.check_erasures()
        self.checked_build = self.rebuilt_build = self.last("build_id")

    def rebuild_in_full(self):
        """While raw is as the latest build saw it, build every model from nothing, as the analyst."""
        build = self.last("build_id")
        if build != self.rebuilt_build and self.last("finished_at"):
            target = self.world.home / "analyst"
            with patch.dict(os.environ, dbt.login_environment(self.world.analyst_url) | {"DBT_LOG_LEVEL_FILE": "none"}):
                flags = [
                    "--select=+path:models/marts",
                    f"--exclude={FOLDER}",
                    f"--target-path={target}",
                    "--no-write-json",
                    "--quiet",
                ]
                assert dbtRunner().invoke(["run", *flags]).success
            self.rebuilt_build = build

    def rows_in_lake(self, table):
        lake = self.site.lake
        for path in lake.etags(f"shop/{table}/") | lake.etags(f"_repairs/shop/{table}/"):
            for row in pq.read_table(io.BytesIO(lake.read(path))).to_pylist():
                yield path, row

    def versions(self, table, mark):
        """The table's rows in the lake, read without Daybook, from the batches up to a mark, oldest first."""
        included = set(
            self.world.warehouse("select path, observed_at from daybook.batches where load_id <= %s", [mark])
        )
        rows = [row for path, row in self.rows_in_lake(table) if (path, row["_observed_at"]) in included]
        return sorted(rows, key=lambda row: row["_observed_at"])

    def check(self):
        if self.last("verdict") == "published" and self.last("build_id") != self.checked_build:
            self.checked_build = self.last("build_id")
            self.check_publication(self.last("mark"))

    def check_publication(self, mark):
        world = self.world
        self.rebuild_in_full()
        assert oracle.everything(world.reader_url) == oracle.everything(world.analyst_url, "analyst")

        hidden = [row for decision, row in self.quarantined if decision.decision_id <= mark]
        with psycopg.connect(world.shop_url) as db:
            for table in TABLES:
                latest = {row[f"{table[:-1]}_id"]: row for row in self.versions(table, mark)}
                db.execute(f"delete from lake.{table}")
                with db.cursor().copy(f"copy lake.{table} from stdin") as copy:
                    for row in latest.values():
                        if not row["_deleted"] and content(row) not in hidden:
                            copy.write_row(list(content(row).values()))
        read = {each for (each,) in world.warehouse("select day from daybook.batches where load_id <= %s", [mark])}
        incomplete = set(days(1, LAST_DAY)) - read
        assert oracle.published(world.reader_url) == oracle.expected(world.shop_url, "UTC", "lake", incomplete)
        self.check_customers(mark)
        if self.kinds:
            self.kinds.check()

        accepted = (
            "select (item ->> 'order_id')::int, (item ->> 'amount')::numeric from daybook.decided"
            " where check_name is not null"
        )
        bad = world.read("select order_id, amount from analytics.fct_orders where amount < 0 and status <> 'returned'")
        assert set(bad) <= set(world.warehouse(accepted))

        landed = {(path, *row.values()) for table in TABLES for path, row in self.rows_in_lake(table)}
        assert landed >= self.landed
        self.landed = landed

    def check_customers(self, mark):
        expected = []
        by_customer = sorted(self.versions("customers", mark), key=lambda row: row["customer_id"])
        for customer_id, rows in groupby(by_customer, lambda row: row["customer_id"]):
            seen = [(row["_observed_at"], row["updated_at"], row["segment"], row["_deleted"]) for row in rows]
            expected += [(customer_id, *version) for version in oracle.customer_versions(seen)]
        query = "select customer_id, segment, valid_from, valid_to from analytics.dim_customer order by 1, 3"
        assert self.world.read(query) == expected
        for customer_id, segment, placed_at in self.placed_orders():
            valid = [
                each[1]
                for each in expected
                if each[0] == customer_id and each[2] <= placed_at and not (each[3] and each[3] <= placed_at)
            ]
            assert [segment] == (valid or [None])

    def placed_orders(self):
        segments = self.world.orders("segment")
        rows = self.world.shop("select order_id, customer_id, created_at from lake.orders")
        return [(customer_id, segments[order_id], placed_at) for order_id, customer_id, placed_at in rows]

    def converge(self):
        """With the source mended, one run over every day and one reconciliation bring the warehouse level with it."""
        world = self.world
        self.rebuild_in_full()
        world.shop("update orders set amount = abs(amount)")
        for decision, _ in self.quarantined:
            world.revoke(decision)
        self.quarantined, self.runs = [], []
        for how in ("daily", "reconcile"):
            self.start(1, LAST_DAY, how)
        self.advance(0, 2)
        self.advance(1, 5)
        assert self.last("verdict") == "published"
        world.assert_matches_source()
        self.check_erasures()
        if self.kinds:
            self.kinds.check_days(LAST_DAY)
        published = oracle.dump(world.warehouse_url)
        world.lose_warehouse()
        assert "\n" not in restore(self.site)
        assert oracle.dump(world.warehouse_url) == published


def content(row):
    return {column: value for column, value in row.items() if not column.startswith("_")}
