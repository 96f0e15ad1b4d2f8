"""Prints notices and progress bars on stderr."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

SECONDS_BETWEEN_LINES = 10
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # control characters other than tab and newline

Report = Callable[[float, str], None]


def printable(text: str) -> str:
    """Escapes control characters. Names come from files and robots, and must not send commands to the terminal."""
    return CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def notice(message: str) -> None:
    """Prints to stderr. A log on a full disk must not end the thread that runs the day."""
    with suppress(OSError):
        print(printable(message), file=sys.stderr, flush=True)


@cache
def notice_once(message: str) -> None:
    notice(message)


@contextmanager
def progress_bar(title: str, *, shown: bool = True) -> Iterator[Report]:
    """Yields the function `report(share_done, status)`. A terminal gets a bar, and a log an occasional line."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
    )
    last_line = time.monotonic()
    with Progress(*columns, console=console, disable=not (shown and console.is_terminal)) as bar:
        task = bar.add_task(printable(title), total=1, status="")

        def report(share: float, status: str) -> None:
            nonlocal last_line
            bar.update(task, completed=share, status=status)
            if shown and not console.is_terminal and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                notice(f"{title}: {min(share, 1):.0%} {status}")

        yield report
