"""`simulate`: plays a day in which a simulated, unreliable fleet follows the dispatcher."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from muster.api.aliases import MethodLike, PathLike, PlanLike, ScenarioLike, Scenarios
    from muster.simulation.rehearsal import Rehearsal

Answerer = Callable[[dict[str, Any]], dict[str, Any]]


def simulate(
    scenario: ScenarioLike,
    *,
    start: PlanLike | None = None,
    method: MethodLike | None = None,
    seconds: float | None = None,
    iterations: int | None = None,
    past_days: Scenarios | None = None,
    drain: float = 1,
    pace: float = 1,
    overrun: float = 1,
    spread: float = 0,
    lost: float = 0,
    late: float = 0,
    repeated: float = 0,
    shuffled: float = 0,
    breakdowns: float = 0,
    restarts: float = 0,
    every: str | float | None = None,
    gap: str | float = 0,
    seed: int = 0,
    log: PathLike | None = None,
    allow_code: bool = False,
    dispatcher: Answerer | None = None,
    watch: Callable[[dict[str, Any], dict[str, Any]], None] | None = None,
) -> Rehearsal:
    """Rehearse a day: a simulated fleet follows the dispatcher, misbehaves, and judges each answer.

    Args:
        scenario: The schedule scenario of the day. Its hidden future, such as tasks that come in later, is played too.
        start: The plan that the robots have been given.
        method: The method that directs the robots: `replan`, a rule or a policy. The default is `replan`.
        seconds: The time to plan for each line that the fleet sends. The default is 0.2.
        iterations: The budget of `replan` for each line in iterations, instead of seconds. It makes the day repeatable.
        past_days: A folder of earlier days with their logs. From these, `replan` knows from the start how much to allow
            for surprises.
        drain: The factor by which batteries drain faster than stated, roughly, such as 1.1.
        pace: The factor by which travel takes longer than stated, roughly.
        overrun: The median factor by which tasks take longer than stated.
        spread: The share by which durations vary, roughly, such as 0.25.
        lost: The share of the reports that are lost.
        late: The share of the reports that arrive late, and so out of order.
        repeated: The share of the reports that arrive twice.
        shuffled: The share of the lines whose reports are in random order.
        breakdowns: The mean number of breakdowns of each robot.
        restarts: The share of the lines before which the dispatcher is restarted from its log.
        every: The time between two readings of each robot, such as 10 s. The default is a quarter of a typical task.
        gap: The least time between two lines. By default each report is sent at once.
        seed: The seed of all random misbehaviour.
        log: A new file in which to keep the dispatcher's log.
        allow_code: Whether a checkpoint of your own network may run the Python file that it names.
        dispatcher: A function of your own that stands in for Muster's dispatcher. It takes a line, and returns the
            answer.
        watch: A function that is called with each line and its answer.
    """
    from muster.api.live_day import LiveDay, read_day
    from muster.dispatch.method import REPLAN
    from muster.files.errors import InputError
    from muster.files.schema import checked
    from muster.problems.reading.times import duration_in
    from muster.progress import progress_bar
    from muster.simulation.fleet import Fleet
    from muster.simulation.misbehaviour import Misbehaviour
    from muster.simulation.rehearsal import Rehearser

    day = read_day(scenario)
    settings = checked(
        Misbehaviour,
        **{"drain": drain, "pace": pace, "overrun": overrun, "spread": spread, "breakdowns": breakdowns},
        **{"lost": lost, "late": late, "repeated": repeated, "shuffled": shuffled, "restarts": restarts},
        every=duration_in(day, every, "every"),
        gap=duration_in(day, gap, "gap"),
        seed=seed,
    )
    options: dict[str, Any] = {"seconds": seconds, "iterations": iterations, "past_days": past_days, "log": log}
    if dispatcher and (restarts or any(each is not None for each in (start, method, *options.values()))):
        raise InputError("with a `dispatcher` of your own, leave out `restarts` and the options of Muster's")
    if log is not None and Path(log).exists():
        raise InputError(f"{log} exists, and the dispatcher would go on from it; name a new file")
    fleet = Fleet(day, settings)
    with ExitStack() as stack:
        if restarts and log is None:
            options["log"] = Path(stack.enter_context(TemporaryDirectory()), "log.jsonl")
        running: list[LiveDay] = []

        def restart() -> None:
            if running:
                running.pop().close()
            known = fleet.future.at_first
            running.append(LiveDay(known, start, method=method or REPLAN, allow_code=allow_code, **options))

        def ask(line: dict[str, Any]) -> dict[str, Any]:
            answer = dispatcher(line) if dispatcher else running[0].answer(line)
            if watch:
                watch(line, answer)
            return answer

        if dispatcher is None:
            restart()
            stack.callback(lambda: running[0].close() if running else None)
        report = stack.enter_context(progress_bar("simulating"))
        return Rehearser(fleet, settings, ask, restart).play(lambda share: report(share, ""))
