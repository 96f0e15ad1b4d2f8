"""The cost of changing the plan to start from: a task gets another team, or its start moves far."""

import numpy as np

from muster.arithmetic import ROUNDING, Array, leeway
from muster.kernels.compiled import fmax, fmin, inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance, Lists, is_listed, is_unit, owner_of, size_of
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import EARLIEST, LATEST, Routes, is_planned, start_time, visits_at
from muster.planning.schedule.rules.ties import count_crew
from muster.problems.schedule.rules.changes import forced_size, max_move_cost

# By default a changed team costs this many short trips plus this many typical tasks on the makespan or, if that is
# more, this many typical prizes.
CHANGE_IN_TRIPS, CHANGE_IN_TASKS, CHANGE_IN_PRIZES = 4.0, 0.25, 1.5
MOVE_IN_CHANGES = 0.5  # the default cost of a moved start, relative to that of a changed team
SCALE_IN_TOLERANCES = 4  # the default `move_scale`, in tolerances; with a clock, that is an hour


class Changes(Struct):
    weight: float
    former: Lists  # the former team of each task
    settled: float  # the cost of the forced moves, and of the teams that have lost a member and so must change
    move_weight: float
    move_scale: float  # the size of a move that costs `move_weight`; if it is 0, every move costs that
    earliest: Array  # the earliest start of each stop that does not count as a move
    latest: Array  # the latest start of each stop that does not count as a move
    forced: Array  # the cost of each stop's unavoidable move, which is part of `settled`
    dearest: Array  # the most that a further move of each stop costs

    @staticmethod
    def of(roster: Roster, instance: Instance, default_weight: float) -> "Changes":
        objective, former = roster.scenario.objective, roster.past.plan.former
        default = default_weight if former.is_binding and objective.changes is None else 0.0
        weight = default if objective.changes is None else objective.changes
        move_weight = MOVE_IN_CHANGES * default if objective.moves is None else objective.moves
        teams = [former.teams.get(task.name, ()) for task in roster.tasks]
        starts = np.full(len(instance.stops), np.nan)
        starts[: len(teams)] = [former.starts.get(task.name, np.nan) for task in roster.tasks]
        room = former.tolerance + leeway(former.tolerance) + ROUNDING * np.abs(starts)
        scale = SCALE_IN_TOLERANCES * former.tolerance if objective.moves is None else 0.0
        former = former.model_copy(update={"move_scale": scale})
        forced, dearest = np.zeros(len(starts)), np.full(len(starts), np.inf)
        for number, task in enumerate(roster.tasks if move_weight else ()):
            forced[number] = move_weight * forced_size(former, task.name)
            dearest[number] = max_move_cost(former, task, weight)
            if forced[number]:
                room[number] = abs(former.delayed[task.name] - starts[number])
        return Changes(
            weight=weight,
            former=roster.robot_lists(teams),
            settled=weight * sum(roster.numbers_of(team) is None for team in teams) + forced.sum(),
            move_weight=move_weight if former.starts else 0.0,
            move_scale=scale if move_weight else 0.0,
            forced=forced,
            dearest=dearest,
            earliest=starts - room - roster.origin,
            latest=starts + room - roster.origin,
        )

    def floors(self, routes: Routes) -> dict[int, float]:
        """Returns later starts for the tasks that count as moved only because they could start sooner.

        Each of these starts is feasible when taken by itself.
        """
        count = routes.instance.task_count
        times, earliest = routes.stops["times"][:count], self.earliest[:count]
        floors = np.minimum((earliest + self.latest[:count]) / 2, -times[:, LATEST] - routes.stops["duration"][:count])
        held = np.flatnonzero(routes.is_planned & (times[:, EARLIEST] < earliest) & (floors > earliest))
        return dict(zip(held.tolist(), floors[held].tolist()))


def default_weight(trip: float, task: float, prize: float, typical_cost: float) -> float:
    """Returns a price for a changed team that keeps most teams as they were.

    The arguments are the typical costs of a trip, a task and a prize.
    """
    weight = max(CHANGE_IN_TRIPS * trip + CHANGE_IN_TASKS * task, CHANGE_IN_PRIZES * prize)
    # Where neither time nor a prize is at stake, it only has to break ties.
    return float(f"{weight or typical_cost / 100:.2g}")


@inner
def at_stake(rule: Changes, task: int) -> float:
    """Returns what changing a task's team would cost."""
    return rule.weight if rule.weight > 0 and size_of(rule.former, task) > 0 else 0.0


@inner
def cost_of_member(rule: Changes, instance: Instance, robot: int, task: int) -> float:
    """Returns the price of a robot that is new to a task's team. A team pays it once, however many are new."""
    if at_stake(rule, task) == 0 or is_unit(instance, robot):
        return 0.0
    return 0.0 if is_listed(rule.former, task, owner_of(instance, robot)) else rule.weight


@inner
def counts_moves(rule: Changes) -> bool:
    return rule.move_weight > 0


@inner
def cost_of_starting(rule: Changes, stop: int, time: float) -> float:
    if not (time < rule.earliest[stop] or time > rule.latest[stop]):
        return 0.0
    if rule.move_scale == 0:
        return rule.move_weight
    length = (time - (rule.earliest[stop] + rule.latest[stop]) / 2) / rule.move_scale
    return fmin(rule.move_weight * (1 + length * length) / 2 - rule.forced[stop], rule.dearest[stop])


@inner
def cost_of_task(rule: Changes, routes: Routes, task: int) -> float:
    is_timed = counts_moves(rule) and is_planned(routes, task)
    return _cost_of_team(rule, routes, task) + (
        cost_of_starting(rule, task, start_time(routes, task)) if is_timed else 0.0
    )


@inner
def _cost_of_team(rule: Changes, routes: Routes, task: int) -> float:
    if at_stake(rule, task) == 0:
        return 0.0
    cost = 0.0 if count_crew(routes, task) == size_of(rule.former, task) else rule.weight
    for visit in visits_at(routes, task):
        cost = fmax(cost, cost_of_member(rule, routes.instance, routes.visits[visit].robot, task))
    return cost
