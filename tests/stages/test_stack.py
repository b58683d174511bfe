import socket
import ssl
import stat
from contextlib import nullcontext

import httpx
import pytest

from daybook.core.errors import DaybookError
from daybook.stack import local, programs
from daybook.stack.services import Service
from daybook.stack.state import GRPC_PORTS, State


def test_a_service_that_fails_to_start_is_named_with_the_end_of_its_log(storage):
    broken = Service("broken", ["sh", "-c", "echo no room at the inn; exit 1"], is_healthy=lambda: False)
    storage.supervisor.run([broken])
    with pytest.raises(DaybookError, match=r"(?s)broken failed to start.*no room at the inn"):
        storage.supervisor.wait([broken])
    storage.supervisor.keep_only(local.STORAGE)


def test_the_inner_ports_of_the_local_s3_give_nothing_to_whoever_lacks_its_keys(world):
    state = world.storage.state
    world.site.lake.write("secret", b"figures")
    bucket, key = world.site.lake.address("secret").values()
    asked = {
        "master": ["dir/assign", "dir/lookup?volumeId=1", f"col/delete?collection={bucket}"],
        "filer": [f"buckets/{bucket}/{key}", ".tus/"],
        "volume": ["1,01637037d6"],
    }
    for part, paths in asked.items():
        for path in paths:
            assert httpx.get(f"http://{state.address(part)}/{path}").status_code in (401, 404)

    # A gRPC client with no certificate is hung up on.
    anonymous = ssl.create_default_context()
    anonymous.check_hostname = False
    anonymous.verify_mode = ssl.CERT_NONE
    anonymous.set_alpn_protocols(["h2"])
    for part in GRPC_PORTS:
        connection = anonymous.wrap_socket(socket.create_connection(("127.0.0.1", state.ports[part])))
        with connection, pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"):
            connection.recv(1)
    assert stat.S_IMODE((programs.services_dir(state) / "s3").stat().st_mode) == 0o700
    assert world.site.lake.read("secret") == b"figures"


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
