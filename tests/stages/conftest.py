import shutil
import signal
import subprocess

import pytest

from daybook.stack import programs, services
from daybook.stack.state import State
from tests.support.project import eventually


@pytest.fixture
def replica(world):
    """A real streaming replica of the test server, and its state with the replica's port."""
    state, folder = world.storage.state, programs.services_dir(world.storage.state)
    binaries, data = folder / "programs" / "bin", folder / "replica"
    copy = State(state.secrets)
    copy.pick_ports()
    backup = [binaries / "pg_basebackup", "-R", "-N", "--checkpoint=fast", "-D", data]
    subprocess.run([*backup, "-d", state.database_url("postgres", "postgres")], check=True)
    if programs.POSTGRES_USER:
        subprocess.run(["chown", "-R", programs.POSTGRES_USER, data], check=True)
    service = services.postgres(copy, binaries, data)
    with subprocess.Popen(service.command, user=service.user, cwd="/", stderr=subprocess.DEVNULL) as server:
        eventually(service.is_healthy)
        yield copy
        server.send_signal(signal.SIGINT)
    shutil.rmtree(data)
