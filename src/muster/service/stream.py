"""Server-sent events: a message for each line, and a note whenever the board has been drawn anew."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from muster.service.bulletin import Bulletin, encoded
from muster.service.orders import orders_of

HEARTBEAT = 3.0  # the seconds between signs of life, by which a client can tell that it has lost the server


class Throttle:
    """Lets large answers go out one by one, so that reads get in between. After a line, hundreds are due at once."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def wait(self) -> None:
        async with self._lock:
            await asyncio.sleep(0)


async def messages(
    bulletin: Bulletin, throttle: Throttle, last: int | None, robot: str | None, with_board: bool
) -> AsyncIterator[bytes]:
    """Yields the messages after the number `last`. For a `robot`, each has that robot's orders."""
    loop, news, board, fault = asyncio.get_running_loop(), asyncio.Event(), 0, ""

    def listen() -> None:
        with suppress(RuntimeError):  # the server has just ended
            loop.call_soon_threadsafe(news.set)

    bulletin.listeners.append(listen)
    try:
        while not bulletin.is_closed:
            await throttle.wait()
            news.clear()
            lacking = bulletin.after(last)
            for last, data in lacking[-1:] if robot else lacking:
                yield b"id: %d\ndata: %s\n\n" % (last, encoded(orders_of(bulletin, robot)) if robot else data)
            if with_board and (board, fault) != (bulletin.board_number, bulletin.fault):
                board, fault = bulletin.board_number, bulletin.fault
                yield b"event: board\ndata: %s\n\n" % encoded({"fault": fault})
            try:
                await asyncio.wait_for(news.wait(), 0 if bulletin.is_closed else HEARTBEAT)
            except TimeoutError:
                yield b": still here\n\n"
    finally:
        bulletin.listeners.remove(listen)
