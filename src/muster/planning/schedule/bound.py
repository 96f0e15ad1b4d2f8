"""A lower bound on the makespan of every plan that does all tasks."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.problem import Problem

# Beyond this many robots times tasks times skills, the bound leaves travel out.
MOST_WORK = 5_000_000


class Travel(NamedTuple):
    """Lower bounds on travel times."""

    starts: Array  # [T] the earliest time at which a team can have gathered at the task
    tails: Array  # [T] the least time from the task until its team is home
    approaches: Array  # [T, skills] the least time for a robot with that skill to get to the task
    last_legs: Array  # [R] the least time from any task to the robot's end
    movers: float  # the earliest time at which all robots that must move can be at their ends


def lower_bound(problem: Problem) -> float:
    """Returns the longest chain of tasks, or the busiest skill's share of the work, whichever is more."""
    instance, skills, all_needs = problem.instance, problem.skills.held, problem.skills.needs
    robots, tasks = instance.robots, instance.tasks
    if len(instance.roads.table) and len(robots) * all_needs.size <= MOST_WORK:
        travel = _least_travel(instance, skills, all_needs)
    else:
        travel = Travel(np.zeros(len(tasks)), np.zeros(len(tasks)), np.zeros(all_needs.shape), np.zeros(len(robots)), 0)
    bound, starts, durations = travel.movers, np.maximum(tasks["opens"], travel.starts), tasks["duration"]
    for levels, needs, approaches in zip(skills.T, all_needs.T, travel.approaches.T):
        # The work is done soonest if it is spread over the robots that are ready for it first.
        work, holders = (needs - TOLERANCE).clip(0) @ (durations + approaches), levels > 0
        idle = (instance.starts["opens"] + travel.last_legs)[holders]
        order = idle.argsort()
        held = levels[holders][order]
        bound = max(bound, ((work + (held * idle[order]).cumsum()) / held.cumsum()).min())
    positions = instance.order.argsort()
    for earlier, later in sorted(instance.precedence(), key=lambda pair: positions[pair[1]]):
        starts[later] = max(starts[later], starts[earlier] + durations[earlier])
    return float(max(bound, (starts + durations + travel.tails).max()))


def _least_travel(instance: Instance, skills: Array, all_needs: Array) -> Travel:
    robots, places, distances = instance.robots, instance.tasks["place"], instance.roads.table.min(0)
    origins, goals, available = instance.starts["place"], instance.ends["place"], instance.starts["opens"]
    between, pace = distances[np.ix_(places, places)], robots["pace"][:, None]
    np.fill_diagonal(between, np.inf)
    out, back = distances[np.ix_(origins, places)], distances.T[np.ix_(goals, places)]
    home = distances[origins, goals]
    moves = home > 0
    if not instance.is_metric:  # the way by other tasks may be shorter
        out = np.minimum(out, out.min(1, keepdims=True) + between.min(0))
        back = np.minimum(back, back.min(1, keepdims=True) + between.min(1))
        home = np.minimum(home, (out + back).min(1))
    arrivals, ways_home = available[:, None] + out * pace, back * pace
    starts, tails, approaches = np.zeros(len(places)), np.zeros(len(places)), np.zeros(all_needs.shape)
    for skill, (levels, needs) in enumerate(zip(skills.T, all_needs.T)):
        holders, needy = levels > 0, needs > 0
        held, wanted, pairs = levels[holders], needs[needy] - TOLERANCE, np.ix_(holders, needy)
        starts[needy] = np.maximum(starts[needy], _time_to_gather(arrivals[pairs], held, wanted))
        tails[needy] = np.maximum(tails[needy], _time_to_gather(ways_home[pairs], held, wanted))
        # Whoever serves a task comes from its start or from another task.
        from_tasks = between.min(0, where=(needy | (not instance.is_metric))[:, None], initial=np.inf)[needy]
        approaches[needy, skill] = np.minimum(from_tasks, out[pairs].min(0)) * pace[holders].min()
    movers = (available + home * robots["pace"]).max(where=moves, initial=0)
    return Travel(starts, tails, approaches, ways_home.min(1), movers)


def _time_to_gather(times: Array, levels: Array, needs: Array) -> Array:
    """Returns, for each column of `times` [robots, tasks], the least time by which the robots' levels meet its need."""
    order = times.argsort(0)
    enough = levels[order].cumsum(0) >= needs
    return np.take_along_axis(times, order, 0)[enough.argmax(0), np.arange(len(needs))]
