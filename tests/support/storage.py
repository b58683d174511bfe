"""Real Postgres and S3 servers, started the way `make up` starts them."""

import gc
import os
import uuid
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import psycopg
from botocore.exceptions import BotoCoreError, ClientError

from daybook.core.settings import load_settings
from daybook.orchestration.connections import open_site
from daybook.stack import bootstrap, databases, demo, local
from daybook.stack.state import State
from daybook.stack.supervisor import Supervisor
from include.shop.extension import extension
from tests.support.project import copy_project, remove, scratch_folder
from tests.support.world import World

WRITES_TO_TRUST = 10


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
        self.supervisor = Supervisor(self.state)
        site = open_site(settings)
        databases.create_roles(self.state)
        demo.create(self.state, extension.demo)
        databases.create_warehouse(self.state)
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
        """Just after a start, SeaweedFS takes some writes and fails others, so one write shows nothing."""
        try:
            self.superuser().close()
            lake = open_site().lake
            for number in range(WRITES_TO_TRUST):
                lake.write(f"health/{number}", b"ok")
        except (psycopg.OperationalError, BotoCoreError, ClientError):
            return False
        return True

    def superuser(self, database="postgres"):
        return databases.superuser(self.state, database)

    @contextmanager
    def world(self, **settings):
        copy_project(self.home)
        with self.superuser() as db:
            for name, owner in (("shop", "shop"), ("warehouse", "pipeline")):
                db.execute(f"drop database if exists {name} with (force)")
                db.execute(f"create database {name} template empty_{name} owner {owner}")
        prefix = uuid.uuid4().hex
        places = {"lake_url": f"s3://raw/{prefix}", "reports_url": f"s3://reports/{prefix}"}
        yield World(self, load_settings(**places | {name: str(value) for name, value in settings.items()}))
