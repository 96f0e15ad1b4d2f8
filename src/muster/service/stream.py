"""Server-sent events: a message for each line, and a note whenever the board has been drawn anew."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from muster.service.bulletin import Bulletin, encoded
from muster.service.orders import orders_of

HEARTBEAT = 3.0  # seconds. A client that hears nothing for much longer has lost the server.


class Turns:
    """After each line, hundreds of large answers are due at once. They go one by one, so that reads get in between."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def wait(self) -> None:
        async with self._lock:
            await asyncio.sleep(0)


async def messages(
    bulletin: Bulletin, turns: Turns, last: int | None, robot: str | None, with_board: bool
) -> AsyncIterator[bytes]:
    """From the one after the `last`. For a `robot`, they are its orders."""
    loop, news, board, fault = asyncio.get_running_loop(), asyncio.Event(), 0, ""

    def listen() -> None:
        with suppress(RuntimeError):  # the server has just ended
            loop.call_soon_threadsafe(news.set)

    bulletin.listeners.append(listen)
    try:
        while True:
            await turns.wait()
            news.clear()
            lacking = bulletin.after(last)
            for last, data in lacking[-1:] if robot else lacking:
                yield b"id: %d\ndata: %s\n\n" % (last, encoded(orders_of(bulletin, robot)) if robot else data)
            if with_board and (board, fault) != (bulletin.board_number, bulletin.fault):
                board, fault = bulletin.board_number, bulletin.fault
                yield b"event: board\ndata: %s\n\n" % encoded({"fault": fault})
            try:
                await asyncio.wait_for(news.wait(), HEARTBEAT)
            except TimeoutError:
                yield b": still here\n\n"
    finally:
        bulletin.listeners.remove(listen)
