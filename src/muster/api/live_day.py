"""`LiveDay`: the dispatcher of a schedule, built from the files and method names that users give."""

from pathlib import Path
from typing import Any

from muster.dispatch.deciders.caution import Experience
from muster.dispatch.deciders.outlook import Decider
from muster.dispatch.deciders.replanner import Replanner, with_traffic_control
from muster.dispatch.dispatcher import DayDispatcher
from muster.dispatch.method import REPLAN, SECONDS
from muster.files.errors import InputError
from muster.files.schema import checked
from muster.methods.options import AllOptions, ReplanOptions
from muster.planning.budget import Budget
from muster.planning.schedule.warm_ups import compile_for
from muster.problems.kinds import SCHEDULE
from muster.problems.reading.loading import ScenarioLike, Scenarios, load_scenarios, read_scenario
from muster.problems.reading.plan_files import PlanLike, load_plan
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.roads.upkeep import renew_roads
from muster.problems.schedule.scenario import ScheduleScenario


class LiveDay(DayDispatcher):
    """Dispatches the robots of a schedule scenario through a real day.

    Call `update` whenever something has happened, and every so often in between. It says what each robot does next.

    Args:
        scenario: The schedule scenario of the day.
        start: The plan that the robots have been given, if there is one.
        method: The method that directs the robots: `replan`, a rule or a policy. The default is `replan`.
        seconds: The time to plan for each update. The default is 0.2.
        iterations: The budget of `replan` for each update in iterations, instead of seconds. It makes the answers
            repeatable.
        log: A file in which to keep the day's events. After a restart, the dispatcher continues from it.
        past_days: A folder of earlier days with their logs. From these, `replan` knows from the start how much to allow
            for surprises.
        allow_code: Whether a checkpoint of your own network may run the Python file that it names.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        start: PlanLike | None = None,
        *,
        method: Any = REPLAN,
        seconds: float | None = None,
        iterations: int | None = None,
        log: str | Path | None = None,
        past_days: Scenarios | None = None,
        allow_code: bool = False,
    ) -> None:
        loaded = read_day(scenario)
        plan = read_start(loaded, start)
        decider = decider_for(loaded, method, seconds, iterations, past_days, allow_code)
        super().__init__(loaded, decider, plan, None if log is None else Path(log))


def read_day(scenario: ScenarioLike) -> ScheduleScenario:
    """Loads a schedule scenario for a day that may be under way, and refuses any other kind."""
    loaded = read_scenario(scenario, under_way=True)
    if not isinstance(loaded, ScheduleScenario):
        raise InputError(f"{loaded.name}: a live day is a schedule; a delivery fleet sends its whole state instead")
    renew_roads(loaded)
    return loaded


def read_start(scenario: ScheduleScenario, start: PlanLike | None) -> SchedulePlan | None:
    plan = None if start is None else load_plan(start, SCHEDULE, scenario)
    assert plan is None or isinstance(plan, SchedulePlan)
    return plan


def decider_for(
    scenario: ScheduleScenario,
    name: Any,
    seconds: float | None = None,
    iterations: int | None = None,
    past_days: Scenarios | None = None,
    allow_code: bool = False,
) -> Decider:
    """Returns the decider for a method's name, with its kernels loaded so that the first line is as quick as any.

    For `replan`, it loads neither a simulator nor a network.
    """
    options = checked(ReplanOptions, seconds=seconds, iterations=iterations)
    if name in ("search", "exact"):
        raise InputError(f"the dispatcher's planner is `{REPLAN}`; {name} is for `muster plan`")
    if name != REPLAN and (iterations is not None or past_days is not None):
        raise InputError(f"`iterations` and `past_days` are for the method `{REPLAN}`")
    if name != REPLAN:
        return _player(scenario, name, options.seconds, allow_code)
    compile_for(scenario, is_live=True)
    days = [] if past_days is None else [read_day(each) for each in load_scenarios(past_days)]
    experience = Experience.of(days) if days else Experience()
    budget = Budget(options.seconds or SECONDS, options.iterations, chains=1)
    return with_traffic_control(scenario, Replanner(budget, experience=experience))


def _player(scenario: ScheduleScenario, name: Any, seconds: float | None, allow_code: bool) -> Decider:
    """Returns the decider for a rule or a policy. A policy that builds routes plans the rest of the day."""
    from muster.dispatch.deciders.turns import TurnByTurnDecider
    from muster.methods.lookahead import Lookahead
    from muster.methods.method import notice_unused
    from muster.methods.players import TurnByTurn
    from muster.methods.registry import Registry
    from muster.worlds.schedule.world import is_for_days

    options = AllOptions(threads=1, seconds=seconds or SECONDS)
    [method] = Registry("schedule", options, allow_code=allow_code, exact=False, plays_days=True).methods([name])
    assert isinstance(method, TurnByTurn)
    notice_unused([method], ["seconds"] if seconds else [])
    base = method.base if isinstance(method, Lookahead) else method
    method.prepare(scenario)
    if base.columns is None or is_for_days(base.needs):
        return TurnByTurnDecider(method, scenario)
    compile_for(scenario, is_live=True)
    if scenario.tasks:
        first = scenario.tasks[0].model_copy(update={"after": (), "needs": {}})
        method.plan(scenario.with_tasks([first]), 0, lambda: False)
    return Replanner(Budget(0), method)
