"""What `daybook doctor` finds before the first run."""

import shutil
import subprocess

import pytest

from daybook.core.problems import POOLER, Problem
from daybook.core.site import Site
from daybook.operations.doctor import examine
from daybook.orchestration.connections import url_of
from daybook.stack import programs
from daybook.stack.state import State, is_free
from tests.support.project import eventually, remove, scratch_folder


def test_the_doctor_passes_a_sound_site_and_names_what_is_not(world):
    assert [problems for _, problems in examine(world.site)] == [[]] * 6
    world.shop("drop index orders_updated_at; revoke select on payments from extractor")
    found = [(each.severity, each.message.partition("Run:  ")[2]) for each in dict(examine(world.site))["source shop"]]
    assert found == [
        ("warning", "create index concurrently on public.orders (updated_at)"),
        ("error", "grant select on public.payments to extractor"),
    ]


@pytest.mark.skipif(not shutil.which("pgbouncer"), reason="pgbouncer is not on PATH")
@pytest.mark.parametrize("ignored", ["", "options"])
def test_the_doctor_names_a_pooler(world, ignored):
    state, folder = world.storage.state, scratch_folder()
    pooler = State(state.secrets)
    pooler.pick_ports()
    (folder / "users").write_text(f'"pipeline" "{state.secret("pipeline")}"\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={state.ports['postgres']}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {pooler.ports['postgres']}\nunix_socket_dir =\n"
        f"auth_file = users\npool_mode = transaction\nignore_startup_parameters = {ignored}\n"
    )
    pooled = pooler.database_url("pipeline", "warehouse")
    site = Site(world.settings, lambda name: pooled if name == "warehouse" else url_of(name))
    with subprocess.Popen(["pgbouncer", "pgbouncer.ini"], cwd=folder, user=programs.POSTGRES_USER) as server:
        try:
            eventually(lambda: not is_free(pooler.ports["postgres"]))
            assert Problem("error", POOLER) in dict(examine(site))["warehouse"]
        finally:
            server.kill()
            remove(folder)


def test_a_lake_without_keys_takes_those_that_boto3_finds_and_not_its_address(world):
    keyless = f"aws://?endpoint_url=http://{world.storage.state.address('s3')}"
    site = Site(world.settings, lambda name: keyless if name == "lake" else url_of(name))
    assert dict(examine(site))["lake"] == []
    regional = Site(world.settings, lambda _: "aws://?region_name=eu-west-1").lake
    assert "eu-west-1" in regional.client.meta.endpoint_url
