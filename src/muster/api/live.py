"""`dispatch`: the dispatcher as a process that reads and writes JSON lines."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from muster.api.aliases import MethodLike, PathLike, PlanLike, ScenarioLike, Scenarios


def dispatch(
    *,
    scenario: ScenarioLike | None = None,
    start: PlanLike | None = None,
    method: MethodLike | None = None,
    seconds: float | None = None,
    iterations: int | None = None,
    log: PathLike | None = None,
    past_days: Scenarios | None = None,
    allow_code: bool = False,
    schema: bool = False,
) -> None:
    """Dispatch a fleet: read a line of JSON from stdin, and answer on a line of stdout.

    Args:
        scenario: The schedule scenario of the day, whose events the lines report. Without it, each line gives the whole
            state of a delivery fleet.
        start: The plan that the robots of the scenario have been given.
        method: The method that directs the robots. The default is `replan` for a scenario, and `pretrained` for
            deliveries.
        seconds: The time to plan for each line. The default is 0.2 for a scenario, and 1 for `lookahead` on deliveries.
        iterations: The budget of `replan` for each line in iterations, instead of seconds. It makes the answers
            repeatable.
        log: A file in which to keep the day's events. After a restart, the dispatcher continues from it.
        past_days: A folder of earlier days with their logs. From these, `replan` knows from the start how much to allow
            for surprises.
        allow_code: Whether a checkpoint of your own network may run the Python file that it names.
        schema: Whether to print the JSON Schema of the lines, instead of dispatching.
    """
    from muster.files.errors import InputError
    from muster.files.writing import json_text

    if scenario is None and any(each is not None for each in (start, log, iterations, past_days)):
        raise InputError("`start`, `log`, `iterations` and `past_days` are for a live day; give its `scenario`")
    if schema:
        from muster.dispatch import lines as day_lines
        from muster.dispatch.deliveries import lines

        print(json_text((lines if scenario is None else day_lines).json_schema()), end="")
        return
    if scenario is None:
        from muster.api.live_deliveries import Dispatcher
        from muster.dispatch.deliveries.lines import answers

        replies = answers(Dispatcher(method or "pretrained", seconds=seconds, allow_code=allow_code), sys.stdin.buffer)
    else:
        from muster.api.live_day import LiveDay
        from muster.dispatch.method import REPLAN
        from muster.dispatch.stream import answers_to

        day = LiveDay(
            scenario,
            start,
            method=method or REPLAN,
            seconds=seconds,
            iterations=iterations,
            log=log,
            past_days=past_days,
            allow_code=allow_code,
        )
        replies = answers_to(day.answer, sys.stdin.buffer, "time and events")
    for reply in replies:
        print(reply, flush=True)
