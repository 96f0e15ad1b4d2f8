"""From the name of a method to the one who decides on a live day. `replan` loads no simulator or network."""

from typing import Any

from muster.files.errors import InputError
from muster.methods.options import AllOptions
from muster.methods.rolling.outlook import Decider
from muster.methods.rolling.replanner import Replanner
from muster.planning.budget import Budget
from muster.planning.schedule.rehearsals import rehearse_routes
from muster.problems.schedule.scenario import ScheduleScenario

REPLAN, SECONDS = "replan", 0.2


def decider_for(scenario: ScheduleScenario, name: Any, seconds: float | None, allow_code: bool) -> Decider:
    """It has loaded its kernels, so that the first line is as quick as any."""
    if name in ("search", "exact"):
        raise InputError(f"the dispatcher's planner is `{REPLAN}`; {name} is for `muster plan`")
    if name != REPLAN:
        return _player(scenario, name, seconds, allow_code)
    rehearse_routes()
    return Replanner(Budget(seconds or SECONDS))


def _player(scenario: ScheduleScenario, name: Any, seconds: float | None, allow_code: bool) -> Decider:
    from muster.methods.lookahead import Lookahead
    from muster.methods.method import notice_unused
    from muster.methods.players import TurnByTurn
    from muster.methods.registry import Registry
    from muster.methods.rolling.turns import TurnTaker
    from muster.worlds.schedule.world import is_for_days

    options = AllOptions(threads=1, seconds=seconds or SECONDS)
    [method] = Registry("schedule", options, allow_code=allow_code, exact=False, plays_days=True).methods([name])
    assert isinstance(method, TurnByTurn)
    notice_unused([method], ["seconds"] if seconds else [])
    base = method.base if isinstance(method, Lookahead) else method
    method.prepare(scenario)
    if base.columns is None or is_for_days(base.needs):
        return TurnTaker(method, scenario)
    rehearse_routes()
    if scenario.tasks:
        first = scenario.tasks[0].model_copy(update={"after": (), "needs": {}})
        method.plan(scenario.with_tasks([first]), 0, lambda: False)
    return Replanner(Budget(0), method)
