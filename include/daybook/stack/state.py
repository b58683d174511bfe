"""What one installation remembers between starts: its secrets, its ports and the settings it was given."""

import json
import os
import random
import socket
from base64 import urlsafe_b64encode
from dataclasses import asdict, dataclass, field
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from typing import Self
from urllib.parse import quote

from daybook.core import disk
from daybook.core.days import day_of
from daybook.core.settings import VARIABLES, Settings, load_settings, state_dir

HISTORY_DAYS = 90
OUTSIDE = "DAYBOOK_CONN_"
LOOPBACK = "127.0.0.1"
ROLES = ("airflow", "pipeline", "analyst", "reader")
AIRFLOW_USERS = ("admin", "operator", "viewer")
KEYS = ("postgres", "api", "jwt", "fernet", "s3", "s3_key", "seaweed", "supervisor", "broker", "id")
PORTS = ("postgres", "airflow", "supervisor", "s3", "master", "volume", "filer", "broker")
GRPC_PORTS = ("s3.grpc", "master.grpc", "volume.grpc", "filer.grpc")


@dataclass
class State:
    """The contents of state.json."""

    secrets: dict[str, str] = field(default_factory=dict)
    ports: dict[str, int] = field(default_factory=dict)
    hosts: dict[str, str] = field(default_factory=dict)
    overrides: dict[str, str] = field(default_factory=dict)
    connections: dict[str, str] = field(default_factory=dict)
    first_day: str = ""
    # False after DEMO=0, which asks for a stack that does nothing by itself.
    demo: bool = True
    # The code that Airflow's database was last prepared for.
    prepared: str = ""

    @staticmethod
    def path() -> Path:
        return state_dir() / "state.json"

    @staticmethod
    def spare_path() -> Path:
        """A copy beside the data that its secrets open."""
        return state_dir() / "services" / "state.spare.json"

    @classmethod
    def load(cls) -> Self:
        path = cls.path() if cls.path().exists() else cls.spare_path()
        state = cls(**json.loads(path.read_text())) if path.exists() else cls()
        for name in (*ROLES, *AIRFLOW_USERS, *KEYS):
            state.secret(name)
        return state

    def save(self) -> None:
        text = json.dumps(asdict(self), indent=2)
        write_private(self.path(), text)
        if self.spare_path().parent.exists():
            write_private(self.spare_path(), text)

    def digest(self) -> str:
        """Changes with anything that it has been given."""
        return sha256(repr((self.overrides, self.connections, self.demo)).encode()).hexdigest()

    def secret(self, name: str) -> str:
        """Made on first use. It is hex, so that it needs no quoting in a URL or a shell."""
        return self.secrets.setdefault(name, token_hex(32))

    def password(self, user: str) -> str:
        """An Airflow user's."""
        return self.secret(user)[:24]

    @property
    def fernet_key(self) -> str:
        return urlsafe_b64encode(bytes.fromhex(self.secret("fernet"))).decode()

    @property
    def s3_key(self) -> str:
        return self.secret("s3_key")[:20]

    def address(self, service: str) -> str:
        return f"{self.hosts.get(service, LOOPBACK)}:{self.ports[service]}"

    def database_url(self, role: str, database: str) -> str:
        return f"postgresql://{role}:{self.secret(role)}@{self.address('postgres')}/{database}"

    def remember(self, demo: bool | None) -> Settings:
        """Keep this call's overrides: a plain `make up` tomorrow must not move the time zone back. Empty forgets."""
        if demo is not None:
            self.demo = demo
        overrides = {name: os.environ[variable] for name, variable in VARIABLES.items() if variable in os.environ}
        self.overrides = {name: value for name, value in (self.overrides | overrides).items() if value}
        outside = {name: url for name, url in os.environ.items() if name.startswith(OUTSIDE)}
        connections = {name.removeprefix(OUTSIDE).lower(): url for name, url in outside.items()}
        self.connections = {name: _encoded(url) for name, url in (self.connections | connections).items() if url}
        if not self.first_day:
            zone = load_settings(**self.overrides, defaults={"start_date": str(date.min)}).timezone
            self.first_day = str(day_of(datetime.now(UTC), zone) - timedelta(days=HISTORY_DAYS))
        return load_settings(**self.overrides, defaults=self.defaults)

    @property
    def defaults(self) -> dict[str, str]:
        """The settings that hold where neither daybook.yml nor a variable says otherwise."""
        return {"start_date": self.first_day, "schedules": str(self.demo)}

    def pick_ports(self) -> None:
        """Keep each port that is still free. New ones lie below the range that outgoing connections use."""
        for name in (*PORTS, *GRPC_PORTS):
            port = self.ports.pop(name, None)
            while port is None or port in self.ports.values() or not is_free(port):
                port = random.randrange(20_000, 32_000)
            self.ports[name] = port


def _encoded(url: str) -> str:
    """Airflow takes a second :// for the scheme's, also in a query such as endpoint_url=https://..."""
    start, mark, query = url.partition("?")
    return start + mark + quote(query, safe="=&%+")


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new")
    draft.touch(mode=0o600)
    draft.write_text(text)
    disk.flush(draft)
    draft.replace(path)
