"""Each local service: its command, and how to tell that it is healthy."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psycopg

from daybook.core.settings import state_dir
from daybook.stack.programs import POSTGRES_USER
from daybook.stack.state import GRPC_PORTS, LOOPBACK, State, is_free, write_private


@dataclass(frozen=True)
class Service:
    """One process that the supervisor keeps running."""

    name: str
    command: list[str]
    is_healthy: Callable[[], bool] = lambda: True
    environment: dict[str, str] = field(default_factory=dict)
    user: str | None = None
    stop_signal: str = "TERM"


def postgres(state: State, programs: Path, data: Path) -> Service:
    options = {
        "listen_addresses": LOOPBACK,
        "port": state.ports["postgres"],
        "unix_socket_directories": "",
        "max_connections": 200,
        "shared_buffers": "512MB",
        "max_wal_size": "4GB",
        # For a source on this server with `capture: log`.
        "wal_level": "logical",
        "max_slot_wal_keep_size": "20GB",
        # A file that is used again would keep erased values until they happen to be written over.
        "wal_recycle": "off",
        "wal_init_zero": "off",
        "timezone": "UTC",
        "log_error_verbosity": "terse",
        "log_min_error_statement": "panic",
    }

    def is_healthy() -> bool:
        try:
            psycopg.connect(state.database_url("postgres", "postgres"), connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True

    command = [str(programs / "postgres"), f"-D{data}", *(f"--{name}={value}" for name, value in options.items())]
    return Service("postgres", command, is_healthy, user=POSTGRES_USER, stop_signal="INT")


def s3(state: State, programs: Path, data: Path) -> Service:
    keys = state_dir() / "keys"
    options = {
        "dir": data,
        # The master's and the filer's own HTTP interfaces would bypass S3's login.
        "disableHttp": "true",
        "ip": LOOPBACK,
        "ip.bind": LOOPBACK,
        "s3": "true",
        "s3.ip.bind": LOOPBACK,
        "s3.config": keys / "s3.json",
        "s3.port.iceberg": 0,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 1024,
        "master.raftHashicorp": "true",
        # It waits ten seconds after each such group of volumes, and an erasure waits for all.
        "master.maxParallelVacuumPerServer": 1000,
        "volume.max": 1000,
        "volume.preStopSeconds": 0,
        **{f"{part}.port": state.ports[part] for part in ("s3", "master", "volume", "filer")},
        **{name.replace(".", ".port."): state.ports[name] for name in GRPC_PORTS},
    }
    flags = [f"-{name}={value}" for name, value in options.items()]
    command = [str(programs / "weed"), f"-config_dir={keys}", "server", *flags]
    return Service("s3", command, lambda: _get(f"http://{state.address('s3')}/healthz") is not None)


def airflow(state: State, environment: dict[str, str]) -> list[Service]:
    def service(name: str, component: str, *options: str) -> Service:
        def is_healthy() -> bool:
            response = _get(f"http://{state.address('airflow')}/api/v2/monitor/health")
            return response is not None and response.json()[component]["status"] == "healthy"

        return Service(name, [str(Path(sys.executable).with_name("airflow")), name, *options], is_healthy, environment)

    return [
        service("api-server", "metadatabase", f"--host={LOOPBACK}", f"--port={state.ports['airflow']}"),
        # The log servers would listen on every address, and logs on this disk need none.
        service("scheduler", "scheduler", "--skip-serve-logs"),
        service("dag-processor", "dag_processor"),
        service("triggerer", "triggerer", "--skip-serve-logs"),
    ]


def broker(state: State, programs: Path) -> Service:
    config = state_dir() / "valkey.conf"
    port = state.ports["broker"]
    write_private(config, f"bind {LOOPBACK}\nport {port}\nrequirepass {state.secret('broker')}\nsave ''\n")
    return Service("broker", [str(programs / "valkey-server"), str(config)], lambda: not is_free(port))


def worker(number: int, environment: dict[str, str]) -> Service:
    """With a home of its own, as on another machine. Only the logs go to one folder, for the UI to show."""
    name = f"worker-{number}"
    home = state_dir() / "workers" / str(number)
    home.mkdir(parents=True, exist_ok=True)
    folders = ("HOME", "TMPDIR", "AIRFLOW_HOME", "DAYBOOK_STATE_DIR", "AIRFLOW__COSMOS__CACHE_DIR")
    own = dict.fromkeys(folders, str(home))
    command = [sys.executable, "-m", "daybook.stack.worker", "--skip-serve-logs", f"--celery-hostname={name}@localhost"]
    return Service(name, command, environment=environment | own)


def demo(environment: dict[str, str]) -> Service:
    return Service("demo", [sys.executable, "-m", "daybook.stack.demo"], environment=environment)


def _get(url: str) -> httpx.Response | None:
    try:
        return httpx.get(url, timeout=5, trust_env=False).raise_for_status()
    except httpx.HTTPError:
        return None
