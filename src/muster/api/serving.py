"""`serve` runs a day as an HTTP service, and `close` writes the workbook at the end of the day."""

from __future__ import annotations

import os
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from muster.api.aliases import EventsLike, MethodLike, PathLike, PlanLike, ScenarioLike, Scenarios
    from muster.problems.schedule.plan import SchedulePlan
    from muster.problems.schedule.scenario import ScheduleScenario
    from muster.service.clock import RunningClock
    from muster.service.vda5050.site import Site

JOURNALS = "journals"
REPAIR_ITERATIONS = 100


def serve(
    scenario: ScenarioLike,
    *,
    start: PlanLike | None = None,
    log: PathLike | None = None,
    host: str = "127.0.0.1",
    port: int = 8700,
    names: str = "",
    simulate: bool = False,
    broker: str | None = None,
    speed: float = 1,
    now: str | float | None = None,
    method: MethodLike | None = None,
    seconds: float | None = None,
    iterations: int | None = None,
    past_days: Scenarios | None = None,
    spread: float = 0,
    breakdowns: float = 0,
    seed: int = 0,
    allow_code: bool = False,
) -> None:
    """Run a day as a service, with a live board, until it is interrupted.

    Args:
        scenario: The schedule scenario of the day.
        start: The plan that crews and customers have been given. By default the service makes one.
        log: The journal file, from which a restart continues. The default is in a folder `journals` beside the
            scenario.
        host: The address to listen on. Any address but loopback needs a secret in the environment variable
            `MUSTER_TOKEN`.
        port: The port to listen on. With 0, the service takes a free one.
        names: Other host names by which the service is reached, as through a proxy, with commas between them.
        simulate: Whether to attach a simulated fleet. Without `log`, each simulated day starts afresh.
        broker: The address of an MQTT broker, such as `mqtt://127.0.0.1:1883`, through which to drive real robots by
            VDA 5050.
        speed: How many times as fast as real time the clock runs.
        now: The time at which the clock begins, such as 7:00. The default is the time of day, or else the start of the
            first shift.
        method: The method that directs the robots: `replan`, a rule or a policy. The default is `replan`.
        seconds: The time to plan for each update. The default is 0.2.
        iterations: The budget of `replan` for each update in iterations, instead of seconds.
        past_days: A folder of earlier days with their logs. From these, `replan` knows from the start how much to allow
            for surprises.
        spread: The share by which the simulated fleet's durations vary, roughly, such as 0.25.
        breakdowns: The mean number of breakdowns of each simulated robot.
        seed: The seed of the simulated durations and breakdowns.
        allow_code: Whether a checkpoint of your own network may run the Python file that it names.
    """
    from muster.api import plans
    from muster.api.live_day import decider_for, read_day, read_start
    from muster.dispatch.method import REPLAN
    from muster.dispatch.served import ServedDispatcher
    from muster.dispatch.traffic.control import TrafficControl
    from muster.files.errors import InputError
    from muster.files.schema import checked
    from muster.progress import notice
    from muster.service import server
    from muster.service.calls import CallList
    from muster.service.desk import Desk
    from muster.service.exports import Exports
    from muster.service.guard import Access
    from muster.service.routes import application
    from muster.service.simulated import SimulatedFleet
    from muster.service.vda5050.broker import Broker
    from muster.service.vda5050.link import Link
    from muster.service.vda5050.site import Site
    from muster.simulation.misbehaviour import Misbehaviour

    if not simulate and (spread or breakdowns or seed):
        raise InputError("`spread`, `breakdowns` and `seed` are for a simulated fleet; add `simulate`")
    if simulate and broker is not None:
        raise InputError("give either `simulate` or a `broker`; a day has only one fleet")
    misbehaviour = checked(Misbehaviour, spread=spread, breakdowns=breakdowns, seed=seed)
    access = Access(host, os.environ.get("MUSTER_TOKEN") or None, names.replace(",", " ").split())
    day = read_day(scenario)
    site = None if broker is None else Site(day)
    connection = Broker(broker, site.settings.interface) if site and broker is not None else None
    first, clock = read_start(day, start), _clock(day, now, speed, simulate, site)

    def repair(known: ScheduleScenario, plan: SchedulePlan) -> SchedulePlan:
        return plans.plan(known, start=plan, iterations=REPAIR_ITERATIONS, chains=1)  # type: ignore[return-value]

    with ExitStack() as stack:
        listener = stack.enter_context(server.listening(host, port))
        is_a_trial = simulate and log is None
        path = Path(stack.enter_context(TemporaryDirectory()), "day.jsonl") if is_a_trial else _journal(day, log)
        decider = decider_for(day, method or REPLAN, seconds, iterations, past_days, allow_code)
        dispatcher = stack.enter_context(ServedDispatcher(day, decider, first, path))
        desk = Desk(dispatcher, clock, CallList(path, dispatcher.is_new))
        stack.callback(desk.close)
        link = None
        if site and connection:
            assert isinstance(decider, TrafficControl)
            link = Link(desk, decider, site, connection, path)
            stack.callback(connection.close)
            stack.callback(link.close)
            connection.connect()
        app = application(desk, Exports(desk, path, repair), access, link)
        desk.open(has_a_plan=bool(first) or not dispatcher.is_new)
        if link:
            link.start()
        if simulate:
            fleet = SimulatedFleet(desk, misbehaviour)
            stack.callback(fleet.close)
            fleet.start()
        journal = (
            ""
            if is_a_trial
            else f" Its journal is {path}" + ("." if dispatcher.is_new else ", and it goes on from that.")
        )
        notice(f"The clock is at {desk.units.at(desk.now())}.{journal}")
        print(f"The board is at {server.address_of(listener)}", flush=True)
        server.run(app, listener, desk.bulletin.close)


def _clock(
    day: ScheduleScenario, now: str | float | None, speed: float, is_simulated: bool, site: Site | None
) -> RunningClock:
    """Returns the service's clock. It begins at `now`, or else at the time of day, or else at the first shift."""
    from muster.problems.measured import units_of
    from muster.problems.reading.log_times import now_in
    from muster.service.clock import RunningClock, require_a_speed, time_of_day

    require_a_speed(speed)
    stated = now_in(day, now, 0.0)
    on_the_wall = time_of_day(day, datetime.now(UTC)) if stated is None and speed == 1 and not is_simulated else None
    begins = next(time for time in (stated, on_the_wall, day.first_available) if time is not None)
    is_fixed = is_simulated or site is not None or (on_the_wall is not None and bool(day.date))
    return RunningClock(begins, speed, is_fixed, unit=site.seconds if site else float(units_of(day).seconds))


def _journal(day: ScheduleScenario, log: PathLike | None) -> Path:
    """Returns the journal's path. By default each date has a journal of its own."""
    from muster.files.writing import file_name
    from muster.service.clock import first_day

    if log is not None:
        return Path(log)
    source = next(iter(day._origin.files), Path(file_name(day.name)))
    date = first_day(day, datetime.now(UTC))
    return source.parent / JOURNALS / (f"{source.stem}-{date}.jsonl" if date else f"{source.stem}.jsonl")


def close(
    scenario: ScenarioLike,
    plan: PlanLike,
    *,
    output: PathLike,
    events: EventsLike | None = None,
    columns: str | None = None,
    now: str | float | None = None,
    against: PlanLike | None = None,
    force: bool = False,
) -> dict[str, str]:
    """End a day: write what was planned against what was done, the overtime, and tomorrow's sheet of tasks.

    Args:
        scenario: The schedule scenario of the day.
        plan: The day's last replan, or the `plan.json` of the service. With `events`, any plan of the day will do.
        output: The .xlsx file to write.
        events: The day's log, or the journal of a dispatcher.
        columns: The headers that the log uses for its columns, as in "time=When, event=What".
        now: The time at which the day ended. The default is the last event's time.
        against: The plan to compare with. The default is the earliest plan that `plan` remembers.
        force: Whether to replace the output file if it exists.
    """
    from muster.api.live_day import read_day, read_start
    from muster.files.claims import claim_file
    from muster.files.errors import InputError
    from muster.problems.reading.loading import files_of
    from muster.problems.reading.log_times import now_in
    from muster.problems.reading.logs import last_time, read_log, with_columns
    from muster.problems.schedule.day.replanning import history_for_replan
    from muster.problems.schedule.history import History
    from muster.report.closing import Closing, closing_workbook

    day = read_day(scenario)
    last, first = read_start(day, plan), read_start(day, against)
    assert last
    file = claim_file(Path(output), force, (".xlsx",), files_of(day, plan, events, against))
    events = with_columns(events, columns)
    if events is None and now is not None:
        raise InputError("`now` is for a log; give it as `events`")
    if events is None:
        past = History(day, last)
    else:
        log = read_log(day, events, last.now or 0.0)
        past = history_for_replan(day, last, log, now_in(day, now, max(last.now or 0.0, last_time(log))))
        past = past.with_plan(past.plan.model_copy(update={"unassigned": last.unassigned}))
    closing = Closing.of(day, past, first or last)
    file.write(closing_workbook(closing))
    return closing.facts()
