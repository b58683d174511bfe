"""The services' data goes on a file system in an image. A copy of that holds only what has reached the disk."""

import os
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from daybook.operations.restore import restore
from tests.support.project import eventually
from tests.support.storage import Storage

pytestmark = [pytest.mark.deploy, pytest.mark.skipif(os.geteuid() != 0, reason="mounting an image needs root")]

SERVICES = ("s3", "postgres")


def run(*command):
    subprocess.run(command, check=True)


@contextmanager
def stopped(storage):
    for name in SERVICES:
        storage.supervisor.rpc.stopProcess(name)
    yield
    for name in SERVICES:
        storage.supervisor.rpc.startProcess(name)
    eventually(storage.is_healthy, 240)


@contextmanager
def frozen(storage):
    parents = [psutil.Process(storage.supervisor.rpc.getProcessInfo(name)["pid"]) for name in SERVICES]
    for parent in parents:
        parent.suspend()
    processes = [*parents, *(child for parent in parents for child in parent.children())]
    for process in processes:
        process.suspend()
    yield
    for process in processes:
        process.resume()


def test_the_lake_has_all_that_readers_saw_before_the_cut():
    with Storage() as storage:
        services = (storage.home / ".daybook/services").resolve()
        image, after_cut, disk = services / "disk.img", services / "cut.img", services / "disk"
        disk.mkdir()
        run("mkfs.ext4", "-q", image, "500M")
        run("mount", "-o", "loop", image, disk)
        try:
            with stopped(storage):
                for name in SERVICES:
                    run("mv", services / name, disk)
                    (services / name).symlink_to(disk / name)
                run("sync", "--file-system", disk)
            with storage.world() as world:
                world.order(1, 1, 10)
                world.run(1)
                landed = world.site.lake.etags("")
                with frozen(storage):
                    run("cp", "--sparse=always", image, after_cut)
                with stopped(storage):
                    run("umount", disk)
                    run("mount", "-o", "loop", after_cut, disk)
                assert world.site.lake.etags("") == landed
                world.lose_warehouse()
                restore(world.site)
                assert world.orders() == {1: 10}
        finally:
            run("umount", "--lazy", disk)
