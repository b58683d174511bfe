"""Real Postgres and S3 servers, started the way `make up` starts them."""

import gc
import os
import uuid
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import psycopg
from botocore.exceptions import BotoCoreError, ClientError

from daybook.postgres import connect
from daybook.settings import load_settings
from daybook.site import Site
from daybook.stack import bootstrap, local
from daybook.stack.state import State
from daybook.stack.supervisor import Supervisor
from tests.support.project import copy_project, remove, scratch_folder
from tests.support.world import World


class Storage:
    def __enter__(self):
        self.home = scratch_folder()
        copy_project(self.home)
        self.environment = patch.dict(os.environ, DAYBOOK_HOME=str(self.home))
        self.environment.start()
        self.state = State.load()
        try:
            self._prepare()
        except BaseException:
            self.__exit__()
            raise
        gc.freeze()
        return self

    def _prepare(self):
        settings = self.state.remember(demo=True)
        local.start_storage(self.state, settings, lambda name: nullcontext())
        self.supervisor, site = Supervisor(self.state), Site(settings)
        bootstrap.create_roles(self.state)
        bootstrap.create_shop(self.state)
        bootstrap.create_warehouse(self.state)
        bootstrap.prepare_warehouse(site)
        bootstrap.create_buckets(site)
        bootstrap.publish_empty_tables(site)
        with self.superuser() as db:
            for name in ("shop", "warehouse"):
                db.execute("select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = %s", [name])
                db.execute(f"alter database {name} rename to empty_{name}")

    def __exit__(self, *_):
        local.stop()
        remove(self.home)
        self.environment.stop()

    def is_healthy(self):
        try:
            self.superuser().close()
            Site().lake.write("health", b"ok")
        except (psycopg.OperationalError, BotoCoreError, ClientError):
            return False
        return True

    def superuser(self, database="postgres"):
        return connect(self.state.database_url("postgres", database))

    @contextmanager
    def world(self, **settings):
        copy_project(self.home)
        with self.superuser() as db:
            for name, owner in (("shop", "shop"), ("warehouse", "pipeline")):
                db.execute(f"drop database if exists {name} with (force)")
                db.execute(f"create database {name} template empty_{name} owner {owner}")
        prefix = uuid.uuid4().hex
        places = {"lake_url": f"s3://raw/{prefix}", "reports_url": f"s3://reports/{prefix}"}
        yield World(self, load_settings(places | {name: str(value) for name, value in settings.items()}))
