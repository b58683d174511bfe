import socket
from contextlib import nullcontext

import pytest

from daybook.core.errors import DaybookError
from daybook.stack import local
from daybook.stack.services import Service
from daybook.stack.state import State


def test_a_service_that_fails_to_start_is_named_with_the_end_of_its_log(storage):
    broken = Service("broken", ["sh", "-c", "echo no room at the inn; exit 1"], is_healthy=lambda: False)
    storage.supervisor.run([broken])
    with pytest.raises(DaybookError, match=r"(?s)broken failed to start.*no room at the inn"):
        storage.supervisor.wait([broken])
    storage.supervisor.keep_only(local.STORAGE)


@pytest.mark.long
def test_the_lake_and_the_warehouse_outlive_a_lost_state_file_and_a_restart_on_other_ports(world):
    world.order(1, 1)
    world.run(1)
    state = world.storage.state
    State.path().unlink()
    assert State.load().secrets.items() >= {"postgres": state.secret("postgres")}.items()
    local.stop()
    with (
        socket.create_server(("127.0.0.1", state.ports["volume"])),
        socket.create_server(("127.0.0.1", state.ports["s3"])),
    ):
        local.start_storage(state, world.settings, lambda name: nullcontext())
    world.run(1, reextract=True)
    assert (world.orders(), len(world.lake_object("orders", 1))) == ({1: 10}, 2)
