"""Drives the real stages, without Airflow."""

import io
from contextlib import suppress

import pyarrow.parquet as pq

from daybook.core.days import Days
from daybook.core.errors import KeptBack
from daybook.extract.daily import extract
from daybook.extract.reconcile import reconcile
from daybook.load.loading import load
from daybook.operations import decisions
from daybook.operations.gate import publish
from daybook.orchestration.connections import open_site
from daybook.stack import bootstrap, databases
from daybook.transform.build import Request, transform
from tests.support import oracle
from tests.support.shop import Shop, day


def days(first, last=None):
    return Days(*(day(each) if isinstance(each, int) else each for each in (first, last or first)))


class World(Shop):
    def __init__(self, storage, settings):
        self.storage, self.settings, self.home = storage, settings, settings.home
        self.shop_url = storage.state.database_url("shop", "shop")
        self.reader_url = storage.state.database_url("reader", "warehouse")
        self.analyst_url = storage.state.database_url("analyst", "warehouse")
        self.warehouse_url = storage.state.database_url("pipeline", "warehouse")

    @property
    def site(self):
        return open_site(self.settings)

    def write(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text)

    def edit(self, path, old, new):
        text = (self.home / path).read_text()
        assert old in text
        self.write(path, text.replace(old, new))

    def extract(self, first, last=None, source="shop", **options):
        site = self.site
        return extract(site, site.sources[source], days(first, last), **options)

    def finish(self, covered=None, **options):
        """As the DAGs do, it publishes the rest after a model has failed."""
        site = self.site
        load(site)
        with suppress(KeptBack):
            self.built = transform(site, Request(covered, **options))
        return publish(site, options.get("source"))

    def run(self, first, last=None, full_refresh=False, **options):
        self.extract(first, last, **options)
        return self.finish(days(first, last), full_refresh=full_refresh)

    def run_source(self, source, first, last=None, **options):
        self.extract(first, last, source, **options)
        return self.finish(days(first, last), source=source)

    def reconcile(self, source="shop"):
        site = self.site
        self.compared = reconcile(site, site.sources[source])
        return self.finish()

    def decide(self, kind, table, *keys):
        site = self.site

        def propose(db):
            return getattr(decisions, kind)(db, decisions.find_target(site, db, table), list(map(str, keys)))

        return decisions.decide(site, propose, "a test", "tester")

    def holds(self):
        return [
            row[0] for row in self.warehouse("select hold_id from daybook.holds where closed_at is null order by 1")
        ]

    def approve(self, hold):
        return decisions.decide(self.site, lambda db: decisions.approve(db, hold), "a test", "tester")

    def revoke(self, decision):
        return decisions.decide(self.site, lambda db: decisions.revoke(db, decision.decision_id), "a test", "tester")

    def lose_warehouse(self):
        with self.storage.superuser() as db:
            db.execute("drop database warehouse with (force)")
        databases.create_warehouse(self.storage.state)
        bootstrap.prepare_warehouse(self.site)

    def copy_database(self, original, copy):
        with self.storage.superuser() as db:
            db.execute("select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = %s", [original])
            db.execute(f"drop database if exists {copy} with (force)")
            db.execute(f"create database {copy} template {original} owner pipeline")

    def lake_object(self, table, number):
        return pq.read_table(io.BytesIO(self.site.lake.read(f"shop/{table}/dt={day(number)}/data.parquet")))

    def assert_matches_source(self, incomplete=()):
        expected = oracle.expected(self.shop_url, self.settings.timezone.key, incomplete=incomplete)
        assert oracle.published(self.reader_url) == expected
