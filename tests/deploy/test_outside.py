"""A warehouse and a lake that the stack does not run: TLS only, a prefix, no superuser, and a secrets backend."""

import json
import subprocess
from contextlib import ExitStack
from dataclasses import replace

import psycopg
import pytest

from daybook.stack import demo, programs, services
from daybook.stack.state import State
from include.shop.extension import extension
from tests.support import oracle
from tests.support.live import Live
from tests.support.project import ROOT, copy_project, eventually
from tests.support.shop import query
from tests.support.storage import Storage

pytestmark = pytest.mark.deploy


@pytest.fixture
def outside():
    """Servers that ask for TLS, with the URL of each Connection."""
    with Storage() as storage:
        state, folder = storage.state, programs.services_dir(storage.state)
        binaries, data = folder / "programs" / "bin", folder / "postgres"
        certificate, key = data / "server.crt", data / "server.key"
        request = [binaries / "openssl", "req", "-quiet", "-x509", "-noenc", "-keyout", key, "-out", certificate]
        subject = ["-subj", "/CN=outside", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(request + subject, user=programs.POSTGRES_USER, cwd="/", check=True)

        (data / "pg_hba.conf").write_text("hostssl all all 127.0.0.1/32 scram-sha-256\n")
        with storage.superuser() as db:
            db.execute("alter system set ssl = on")
            db.execute("select pg_reload_conf()")
        spare = State()
        spare.pick_ports()
        s3 = services.s3(state, binaries, folder / "s3")
        tls = [f"-s3.cert.file={certificate}", f"-s3.key.file={key}", f"-s3.port.https={spare.ports['s3']}"]
        storage.supervisor.run([replace(s3, command=s3.command + tls)])
        eventually(storage.is_healthy)

        demo.create(state, extension.demo)
        create_warehouse(storage)
        verified = f"?sslmode=verify-full&sslrootcert={certificate}"
        storage.urls = {
            role: state.database_url(role, "warehouse") + verified for role in ("pipeline", "analyst", "reader")
        }
        storage.urls["shop"] = state.database_url("extractor", "shop") + verified
        storage.urls["lake"] = (
            f"aws://{state.s3_key}:{state.secret('s3')}@/?endpoint_url=https://{spare.address('s3')}&verify={certificate}"
        )
        yield storage


def create_warehouse(storage):
    """By hand, as docs/deployment.md says for a server that has the roles."""
    with storage.superuser() as db:
        db.execute("drop database if exists warehouse with (force)")
        db.execute("create database warehouse owner pipeline")
    with storage.superuser("warehouse") as db:
        db.execute((ROOT / "include/daybook/warehouse/grant_warehouse.sql").read_text())


def test_the_platform_runs_on_outside_services_by_settings_alone(outside):
    live, urls = Live(), outside.urls
    copy_project(live.home)
    vault = live.home / "vault.json"
    vault.write_text(json.dumps({"warehouse": urls["pipeline"]}))
    backend = {
        "secrets.backend": "airflow.secrets.local_filesystem.LocalFilesystemBackend",
        "secrets.backend_kwargs": json.dumps({"connections_file_path": str(vault)}),
    }
    live.configure(
        f"lake_url: s3://raw/team/lake\nreports_url: s3://raw/team/reports\nairflow: {json.dumps(backend)}\n"
    )
    with ExitStack() as cleanup:
        cleanup.push(live)
        live.up("--no-demo", **{f"DAYBOOK_CONN_{name.upper()}": urls[name] for name in urls.keys() - {"pipeline"}})
        live.shop_url = outside.state.database_url("shop", "shop")
        assert live.sh("daybook doctor").count("✓") == 6

        live.order(1, 1, 12)
        live.sh("daybook run 2026-03-01")
        assert oracle.published(live.reader_url) == oracle.expected(live.shop_url, "America/New_York")
        assert "Published  2026-03-01" in live.sh("daybook status")
        live.settle()
        assert {"lake/shop/orders/dt=2026-03-01/data.parquet", "reports/cfo_daily/dt=2026-03-01/report.html"} <= set(
            live.store("s3://raw/team").etags("")
        )
        live.sh("dbt run")
        assert query(urls["analyst"], "select revenue from analyst.dm_sales") == [(12,)]
        with pytest.raises(psycopg.errors.UndefinedTable):
            live.warehouse("select from daybook.loads")  # the stack's own warehouse is not in use

        create_warehouse(outside)
        live.sh("daybook restore")
        assert live.orders() == {1: 12}
        logs = [*live.home.glob(".daybook/logs/*"), *live.home.glob(".daybook/airflow/logs/**/*.log")]
        for secret in ("pipeline", "extractor", "s3"):
            assert [log for log in logs if outside.state.secret(secret) in log.read_text()] == []
