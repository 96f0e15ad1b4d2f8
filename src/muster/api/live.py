"""`dispatch`: the dispatcher as a process."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from muster.api.aliases import MethodLike, PathLike, PlanLike, ScenarioLike


def dispatch(
    *,
    scenario: ScenarioLike | None = None,
    start: PlanLike | None = None,
    method: MethodLike | None = None,
    seconds: float | None = None,
    log: PathLike | None = None,
    allow_code: bool = False,
    schema: bool = False,
) -> None:
    """Dispatch a fleet: read a line of JSON from stdin, and answer on a line of stdout.

    Args:
        scenario: A schedule, whose lines tell events. Without one, each line is the whole state of a delivery fleet.
        start: The plan that the robots of the scenario have been given.
        method: A rule or a policy. The default is replan for a scenario, and pretrained for deliveries.
        seconds: How long to plan for each line. The default is 0.2 for replan, and 1 for lookahead.
        log: A file in which to keep the scenario's events. A restart goes on from it.
        allow_code: Let a checkpoint of your own network run the file that it names.
        schema: Print the JSON Schema of the lines instead.
    """
    from muster.files.errors import InputError
    from muster.files.writing import json_text

    if scenario is None and (start is not None or log is not None):
        raise InputError("`start` and `log` are for a live day; give its `scenario`")
    if schema:
        from muster.live import day_lines, lines

        print(json_text((lines if scenario is None else day_lines).json_schema()), end="")
        return
    if scenario is None:
        from muster.live.dispatcher import Dispatcher
        from muster.live.lines import answers

        replies = answers(Dispatcher(method or "pretrained", seconds=seconds, allow_code=allow_code), sys.stdin.buffer)
    else:
        from muster.live.day import LiveDay
        from muster.live.stream import answers_to
        from muster.methods.rolling.deciders import REPLAN

        day = LiveDay(scenario, start, method=method or REPLAN, seconds=seconds, log=log, allow_code=allow_code)
        replies = answers_to(day.answer, sys.stdin.buffer, "time and events")
    for reply in replies:
        print(reply, flush=True)
