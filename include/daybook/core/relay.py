"""Under Compose, makes 127.0.0.1 mean the host, as it does for whoever wrote the address.

A service that listens only on the host's loopback cannot be reached from a container. So one container shares the
host's network, and listens on a Unix socket in a volume. In the others, a listener for each port passes its
connections to that socket.
"""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import suppress
from functools import partial
from urllib.parse import parse_qs, unquote, urlsplit

SOCKET_VARIABLE = "STACK_RELAY"
LOOPBACK = "127.0.0.1"
# Docker Desktop's containers run in a virtual machine, for which the user's own has the second name.
HOST_NAMES = (LOOPBACK, "host.docker.internal")
PORTS = {"postgresql": 5432, "generic": 3306, "http": 80, "https": 443}
CHUNK_BYTES = 1 << 20


def reach(url: str) -> None:
    """Listen here for each loopback address in this URL. A Connection may hold one as its password or its endpoint."""
    if SOCKET_VARIABLE not in os.environ:
        return
    with suppress(ValueError):  # whoever uses a broken URL names the fault
        address = urlsplit(url)
        port = address.port or PORTS.get(address.scheme)
        if port and address.hostname in (LOOPBACK, "localhost"):
            _listen_on(port)
        for inner in [unquote(address.password or ""), *parse_qs(address.query).get("endpoint_url", [])]:
            if "://" in inner:
                reach(inner)


def _listen_on(port: int) -> None:
    """In a process of its own, which outlives the task and serves the container's other ones too."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError:
        return
    with listener:
        command = [sys.executable, "-m", __name__, str(listener.fileno())]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.Popen(command, pass_fds=[listener.fileno()], start_new_session=True, **quiet)  # type: ignore[call-overload]


async def _from_container(port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        answers, requests = await asyncio.open_unix_connection(os.environ[SOCKET_VARIABLE], limit=CHUNK_BYTES)
        requests.write(port.to_bytes(2, "big"))
        await asyncio.gather(_copy(reader, requests), _copy(answers, writer))
    writer.close()


async def _to_host(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    port = int.from_bytes(await reader.readexactly(2), "big")
    for host in HOST_NAMES:
        with suppress(OSError):
            answers, requests = await asyncio.open_connection(host, port, limit=CHUNK_BYTES)
            await asyncio.gather(_copy(reader, requests), _copy(answers, writer))
            break
    writer.close()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(CHUNK_BYTES):
            writer.write(data)
            await writer.drain()
    writer.close()


async def _serve(descriptor: str | None = None) -> None:
    """Given a listening socket, the container's end. Given none, the host's."""
    if descriptor:
        listener = socket.socket(fileno=int(descriptor))
        server = await asyncio.start_server(partial(_from_container, listener.getsockname()[1]), sock=listener)
    else:
        server = await asyncio.start_unix_server(_to_host, os.environ[SOCKET_VARIABLE])
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(*sys.argv[1:]))
