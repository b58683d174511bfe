"""Servers that stand for managed ones: a Postgres of any version with no superuser to hand, and an S3 with roles."""

import json
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import replace

from daybook.core.settings import state_dir
from daybook.stack import databases, programs, services
from daybook.stack.state import State
from tests.support.project import eventually, remove, scratch_folder

ROLE = "arn:aws:iam::role/lake"


@contextmanager
def managed_postgres(version):
    """Gives the URL of an administrator who has only CREATEROLE and CREATEDB, and the server's state."""
    folder = scratch_folder()
    state = State()
    state.pick_ports()
    binaries = programs.install(folder, [f"postgresql={version}"])
    programs.create_cluster(binaries, folder / "data", state.secret("postgres"))
    service = services.postgres(state, binaries, folder / "data")
    with subprocess.Popen(service.command, user=service.user, cwd="/", stderr=subprocess.DEVNULL) as server:
        try:
            eventually(service.is_healthy)
            with databases.superuser(state) as db:
                db.execute(f"create role boss login createrole createdb password '{state.secret('boss')}'")
            yield state.database_url("boss", "postgres"), state
        finally:
            server.send_signal(signal.SIGINT)
    remove(folder)


def policy(actions, **statement):
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": actions, **statement}]}


@contextmanager
def s3_with_a_role(storage, actions):
    """The test's own S3, where ROLE may do these actions. The key `caller` may only take that role."""
    role = {
        "roleName": "lake",
        "roleArn": ROLE,
        "trustPolicy": policy(["sts:AssumeRole"], Principal={"AWS": "*"}),
        "attachedPolicies": ["lake"],
    }
    config = {
        "sts": {"tokenDuration": "1h", "maxSessionLength": "12h", "issuer": "test", "signingKey": "YWFh" * 16},
        "policy": {"defaultEffect": "Deny"},
        "roles": [role],
        "policies": [
            {"name": "lake", "document": policy(actions, Resource=["arn:aws:s3:::raw", "arn:aws:s3:::raw/*"])}
        ],
    }
    file = state_dir() / "iam.json"
    identities = json.loads((state_dir() / "keys" / "s3.json").read_text())["identities"]
    keys = [{"accessKey": "caller", "secretKey": "secret"}]
    config["identities"] = [*identities, {"name": "caller", "credentials": keys, "actions": ["sts:AssumeRole"]}]
    file.write_text(json.dumps(config))
    folder = programs.services_dir(storage.state)
    usual = services.s3(storage.state, folder / "programs" / "bin", folder / "s3")
    try:
        storage.supervisor.run(
            [replace(usual, command=[*usual.command, f"-s3.config={file}", f"-s3.iam.config={file}"])]
        )
        eventually(storage.is_healthy)
        yield
    finally:
        storage.supervisor.run([usual])
        eventually(storage.is_healthy)
