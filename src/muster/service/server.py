"""Listens for requests until it is interrupted."""

import gc
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from muster.files.errors import InputError

# A reader needs Python's lock several times, and by default would wait 5 ms for the dispatcher each time.
SWITCH_INTERVAL = 0.0002
SECONDS_TO_END = 1  # the wait for open requests at shutdown


@contextmanager
def listening(host: str, port: int) -> Iterator[socket.socket]:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}; give another `host` or `port`") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}"


class _Server(uvicorn.Server):
    """Ends the streams first when it shuts down, since they never end by themselves."""

    end_streams: Callable[[], None]

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.end_streams()
        await super().shutdown(sockets)


def run(app: ASGIApp, listener: socket.socket, end_streams: Callable[[], None]) -> None:
    config = uvicorn.Config(
        app,
        log_level="warning",
        lifespan="off",
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=SECONDS_TO_END,
    )
    server = _Server(config)
    server.end_streams = end_streams
    interval = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL)
    gc.freeze()  # a collection would otherwise scan all that was imported, and hold every reader up
    try:
        server.run([listener])
    finally:
        sys.setswitchinterval(interval)
