"""Images with the base images' tags, users, paths and ways, made of Debian and conda-forge's programs."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import rattler
import yaml

from daybook.stack import programs
from tests.support.project import ROOT

HERE = Path(__file__).parent
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
PYTHON = re.search(r"FROM (\S+)", DOCKERFILE)[1]
BASE = "daybook-stand-in"
PREFIX = "/usr/local"
# For each tag: its programs, and the rest of its Dockerfile.
IMAGES = {
    PYTHON: (
        ["python=3.11", "pip"],
        "COPY wheels /wheels\nENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels UV_OFFLINE=1 UV_FIND_LINKS=/wheels",
    ),
    SERVICES["postgres"]["image"]: (
        [programs.PACKAGES[0]],
        # Like the real one, it lacks the old names of time zones.
        f"RUN useradd --uid 999 postgres && install -d --owner postgres /var/lib/postgresql"
        f" && rm -r {PREFIX}/share/zoneinfo/US\n"
        'ENV PGDATA=/var/lib/postgresql/18/docker\nSTOPSIGNAL SIGINT\nENTRYPOINT ["sh", "/postgres.sh"]',
    ),
    SERVICES["s3"]["image"]: (
        [programs.PACKAGES[1], "wget"],
        'RUN useradd --uid 1000 seaweed && install -d --owner seaweed /data\nENTRYPOINT ["sh", "/seaweedfs.sh"]',
    ),
    SERVICES["broker"]["image"]: ([programs.BROKER], "USER 999"),
}


def provide(folder):
    """Each is built again when its recipe has changed."""
    if not label_of(BASE):
        root = folder / "debian"
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        subprocess.run(["debootstrap", "--variant=minbase", "bookworm", root], check=True, stdout=subprocess.DEVNULL)
        archive = subprocess.check_output(["tar", "--create", "--exclude=var/cache/apt", "--directory", root, "."])
        subprocess.run(["docker", "import", "--change=LABEL recipe=base", "-", BASE], input=archive, check=True)
        shutil.rmtree(root)
    for tag, (packages, lines) in IMAGES.items():
        inputs = [ROOT / "requirements.lock"] if tag == PYTHON else sorted(HERE.glob("*.sh"))
        recipe = sha256(repr((packages, lines, [path.read_text() for path in inputs])).encode()).hexdigest()
        if label_of(tag) != recipe:
            build(folder / "context", tag, packages, f"{lines}\nLABEL recipe={recipe}")


def label_of(tag):
    found = json.loads(subprocess.run(["docker", "image", "inspect", tag], capture_output=True).stdout)
    return found and found[0]["Config"]["Labels"]["recipe"]


def build(context, tag, packages, lines):
    print(f"Building a stand-in for {tag}", flush=True)
    shutil.rmtree(context, ignore_errors=True)
    shutil.copytree(HERE, context, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    asyncio.run(install(context / "prefix", packages))
    if tag == PYTHON:
        download_wheels(context / "wheels")
    (context / "Dockerfile").write_text(f"FROM {BASE}\nCOPY prefix {PREFIX}\nCOPY *.sh /\n{lines}\n")
    subprocess.run(["docker", "build", "--quiet", "--tag", tag, context], check=True)
    shutil.rmtree(context)


async def install(folder, packages):
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=folder, alternative_target_prefix=PREFIX, show_progress=False)


def download_wheels(folder):
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--python-version=3.11", "--only-binary=:all:"]
    download += ["--dest", folder]
    subprocess.run([*download, "--no-deps", "--requirement", ROOT / "requirements.lock"], check=True)
    subprocess.run([*download, "hatchling", re.search(r"uv==\S+", DOCKERFILE)[0]], check=True)
