"""Takes a running stack back to an earlier state, in far less time than it takes to start one."""

from pathlib import Path

import psutil
import psycopg

from tests.support.project import eventually

PROJECT = ("daybook.yml", "dags", "dbt_project", "include")
# Holds the manifest, from which the report's DAG is rendered.
DBT_STATE = (".daybook/dbt",)
DATABASE_OWNERS = {"shop": "shop", "warehouse": "pipeline"}
BUCKETS = ("s3://raw", "s3://reports")
# In the order that their foreign keys allow. A run takes its tasks, XComs and notes with it.
AIRFLOW_HISTORY = ("dag_run", "backfill", "asset_dag_run_queue", "asset_event", "connection")

GRANTS = """
    select grantee::regrole::text, privilege_type
    from pg_database, aclexplode(datacl)
    where datname = %s
"""
DAG_HASHES = """
    select distinct on (dag_id) dag_id, dag_hash
    from serialized_dag
    order by dag_id, created_at desc
"""


class Snapshot:
    """The files, databases, buckets and DAGs of a stack on which nothing has run yet."""

    def __init__(self, live):
        self.live = live
        self.project = Files(live.home, PROJECT)
        self.dbt_state = Files(live.home, DBT_STATE)
        self.databases = Databases(live)
        self.buckets = [Bucket(live, url) for url in BUCKETS]
        self.dags = Dags(live)

    def restore(self):
        if not self.live.is_up():
            self.live.up("--no-demo")
        self.dags.halt()
        if self.project.has_changed():
            self.project.restore()
            self.dbt_state.restore()
            self.dags.parse_again()
        self.dags.forget_history()
        self.databases.restore()
        for bucket in self.buckets:
            bucket.restore()
        self.dags.resume()


class Files:
    """Some files and folders of the project. Only those that differ are written, since Airflow is watching them."""

    def __init__(self, home, parts):
        self.roots = [home / part for part in parts]
        self.saved = self._read()

    def has_changed(self):
        return self._read() != self.saved

    def restore(self):
        current = self._read()
        for path in current.keys() - self.saved.keys():
            path.unlink()
        for path, content in self.saved.items():
            if current.get(path) != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        for path in sorted(self._paths(), reverse=True):
            if path.is_dir() and not any(path.iterdir()):
                path.rmdir()

    def _paths(self):
        paths = [path for root in self.roots for path in (root, *root.rglob("*"))]
        return [path for path in paths if "__pycache__" not in path.parts]

    def _read(self):
        return {path: path.read_bytes() for path in self._paths() if path.is_file()}


class Databases:
    """The shop and the warehouse, each kept as a template."""

    def __init__(self, live):
        self.live = live
        with self._connect() as db:
            # Dropping a database waits for a checkpoint, and no test cuts the power.
            db.execute("alter system set fsync = off")
            db.execute("select pg_reload_conf()")
            for name in DATABASE_OWNERS:
                db.execute(f"alter database {name} rename to empty_{name}")
            self.kept = self._names(db)
        self.restore()

    def restore(self):
        with self._connect() as db:
            for name in self._names(db) - self.kept:
                db.execute(f"drop database {name} with (force)")
            for name, owner in DATABASE_OWNERS.items():
                db.execute(f"create database {name} template empty_{name} owner {owner}")
                # Who may connect is not copied from a template.
                db.execute(f"revoke all on database {name} from public")
                for role, privilege in db.execute(GRANTS, [f"empty_{name}"]).fetchall():
                    db.execute(f"grant {privilege} on database {name} to {role}")

    def _connect(self):
        return psycopg.connect(self.live.superuser_url, autocommit=True)

    def _names(self, db):
        return {name for (name,) in db.execute("select datname from pg_database")}


class Bucket:
    """The objects in one bucket."""

    def __init__(self, live, url):
        self.live = live
        self.url = url
        store = live.store(url)
        self.saved = {path: store.read(path) for path in store.etags("")}

    def restore(self):
        store = self.live.store(self.url)
        for path in store.etags(""):
            store.delete(path)
        for path, content in self.saved.items():
            store.write(path, content)


class Dags:
    """The DAGs as Airflow has parsed them."""

    def __init__(self, live):
        self.live = live
        self.files = set((live.home / "dags").glob("*.py"))
        eventually(lambda: self._parsed_files() == self.files)
        self.hashes = self._hashes()

    def halt(self):
        """Let no further task start, and wait for those that have."""
        for dag in self._hashes():
            self.live.set_paused(dag, True)
        eventually(lambda: not self._has_a_task_under_way())

    def parse_again(self):
        """Wait until each DAG is as it was, and remove those that a test has added."""
        [(since,)] = self.live.metadata("select now()")

        def is_done():
            outdated = self._outdated_files(since)
            # On every look, because Airflow overlooks a change to a file that it is parsing at that moment.
            for path in outdated:
                path.touch()
            return not outdated

        eventually(is_done)
        for dag in self._hashes().keys() - self.hashes.keys():
            self.live.airflow.call("DELETE", "dags", dag)

    def forget_history(self):
        for table in AIRFLOW_HISTORY:
            self.live.metadata(f"delete from {table}")
        # Airflow clears this when a run ends, but not when one is deleted.
        self.live.metadata("update dag set exceeds_max_non_backfill = false where exceeds_max_non_backfill")

    def resume(self):
        for dag in self.hashes:
            self.live.set_paused(dag, False)

    def _has_a_task_under_way(self):
        tasks = self.live.metadata("select state, pid from task_instance")
        if any(state in ("queued", "running") for state, _ in tasks):
            return True
        # A task's callbacks write to the warehouse after its state has been recorded.
        return any(psutil.pid_exists(pid) for _, pid in tasks if pid)

    def _hashes(self):
        return dict(self.live.metadata(DAG_HASHES))

    def _parsed_files(self):
        return {Path(file) for (file,) in self.live.metadata("select fileloc from dag")}

    def _outdated_files(self, since):
        parses = self.live.metadata(
            "select dag_id, fileloc, last_parsed_time from dag where dag_id = any(%s)", [list(self.hashes)]
        )
        hashes = self._hashes()
        return {Path(file) for dag, file, parsed_at in parses if parsed_at < since or hashes[dag] != self.hashes[dag]}
