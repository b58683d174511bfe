"""Runs services under supervisord, which restarts one that dies."""

import contextlib
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any
from xmlrpc.client import ServerProxy

import psutil

from daybook.core.errors import DaybookError
from daybook.core.settings import state_dir
from daybook.stack.services import Service
from daybook.stack.state import State, write_private

START_SECONDS = 240
MARKER = "DAYBOOK_STACK_ID"


class Supervisor:
    """The supervisord of one installation, running or not."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.folder = state_dir() / "supervisor"
        self.logs = state_dir() / "logs"
        # Copies of a checkout share a state file but not a path.
        self.marker = sha256(f"{state.secret('id')}{state_dir()}".encode()).hexdigest()[:16]

    @property
    def rpc(self) -> Any:
        login = f"daybook:{self.state.secret('supervisor')}"
        return ServerProxy(f"http://{login}@{self.state.address('supervisor')}/RPC2").supervisor

    def processes(self) -> list[psutil.Process]:
        """Every process that this stack started, also those orphaned by a crash."""
        found = set()
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get(MARKER) == self.marker:
                    found |= {process, *process.children(recursive=True)}
        return list(found)

    def is_running(self) -> bool:
        try:
            return bool(self.processes()) and self.rpc.getState()["statename"] == "RUNNING"
        except OSError:
            return False

    def start(self) -> None:
        self.logs.mkdir(parents=True, exist_ok=True)
        config = self.folder / "supervisord.conf"
        write_private(
            config,
            f"[supervisord]\nlogfile={_escape(self.logs)}/supervisor.log\npidfile=%(here)s/pid\ndirectory=%(here)s\n"
            f"[inet_http_server]\nport={self.state.address('supervisor')}\n"
            f"username=daybook\npassword={self.state.secret('supervisor')}\n"
            "[rpcinterface:supervisor]\nsupervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface\n"
            "[include]\nfiles=*.ini\n",
        )
        for program in self.folder.glob("*.ini"):
            program.unlink()
        # Services get their settings from their own program file, so a forgotten one cannot linger here.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("DAYBOOK_")}
        # SPT_NOENV keeps Airflow's process titles from overwriting the marker.
        environment = inherited | {MARKER: self.marker, "SPT_NOENV": "1"}
        command = [str(Path(sys.executable).with_name("supervisord")), f"--configuration={config}"]
        subprocess.run(command, env=environment, check=True, stdin=subprocess.DEVNULL)

    def keep_only(self, names: list[str]) -> None:
        """Stop every other service, for good."""
        for program in self.folder.glob("*.ini"):
            if program.stem not in names:
                program.unlink()
        self.run([])

    def run(self, services: Sequence[Service]) -> None:
        """Start these services, restarting those that have changed."""
        for service in services:
            write_private(self.folder / f"{service.name}.ini", self._program(service))
        [[added, changed, removed]] = self.rpc.reloadConfig()
        for name in changed + removed:
            self.rpc.stopProcessGroup(name)
            self.rpc.removeProcessGroup(name)
        for name in added + changed:
            self.rpc.addProcessGroup(name)
        for service in services:
            self.rpc.startProcessGroup(service.name, False)

    def wait(self, services: Sequence[Service]) -> None:
        deadline = time.monotonic() + START_SECONDS
        first_pids: dict[str, int] = {}
        for service in services:
            while not service.is_healthy():
                for info in map(self.rpc.getProcessInfo, (each.name for each in services)):
                    has_restarted = info["pid"] and first_pids.setdefault(info["name"], info["pid"]) != info["pid"]
                    if has_restarted or info["statename"] in ("BACKOFF", "FATAL"):
                        raise self.failure(info["name"], "failed to start")
                if time.monotonic() > deadline:
                    raise self.failure(service.name, f"is not healthy after {START_SECONDS} s")
                time.sleep(0.25)

    def failure(self, name: str, what: str) -> DaybookError:
        log = self.logs / f"{name}.log"
        tail = "\n".join(log.read_text(errors="replace").splitlines()[-20:])
        return DaybookError(f"{name} {what}. Mend the cause and run `make up` again. The end of {log}:\n{tail}")

    def stop(self) -> None:
        processes = self.processes()
        if self.is_running():
            self.rpc.shutdown()
            _wait([psutil.Process(int((self.folder / "pid").read_text()))], 60)
        for signal in ("terminate", "kill"):
            processes = _wait(processes + self.processes(), 0)
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    getattr(process, signal)()
            _wait(processes, 5)

    def _program(self, service: Service) -> str:
        variables = ",".join(f"{name}={_quote(value)}" for name, value in service.environment.items())
        options = {
            "command": shlex.join(service.command),
            "directory": "/" if service.user else self.folder,
            "environment": variables,
            "user": service.user,
            "priority": 1 if service.name in ("postgres", "s3") else 2,
            "umask": "077",
            "autorestart": "true",
            "startretries": 100,  # after kill -9, Postgres cannot start until its old sessions have ended
            "stopsignal": service.stop_signal,
            "stopwaitsecs": 30 if service.name == "postgres" else 5,
            "killasgroup": "true",
            "redirect_stderr": "true",
            "stdout_logfile": self.logs / f"{service.name}.log",
        }
        lines = "".join(f"{name}={_escape(value)}\n" for name, value in options.items() if value)
        return f"[program:{service.name}]\n{lines}"


def _escape(value: object) -> str:
    return str(value).replace("%", "%%")


def _quote(value: str) -> str:
    return f"'{value}'" if '"' in value else f'"{value}"'


def _wait(processes: list[psutil.Process], seconds: float) -> list[psutil.Process]:
    """Wait for processes to end, and return those that have not. A zombie has ended."""
    deadline = time.monotonic() + seconds
    while (processes := list(filter(_is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.1)
    return processes


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
