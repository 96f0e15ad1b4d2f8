"""A lower bound on the makespan of every plan."""

import numpy as np

from muster.planning.problem import Problem
from muster.worlds.contract import Array
from muster.worlds.scenario import TOLERANCE


def lower_bound(problem: Problem, order: list[int], metric: bool) -> float:
    """The longest chain of tasks, or the busiest skill's share of the work, whichever is more.

    `order` respects precedence. Unless distances are `metric`, a detour may be shorter than the direct way.
    """
    robots, tasks, distances = problem.robots, problem.tasks, problem.distances
    count, pace, skills = len(tasks), robots["pace"][:, None], problem.levels[robots["species"]]
    between = distances[:count, :count].copy()
    np.fill_diagonal(between, np.inf)
    out, back = distances[robots["start"], :count], problem.distances_to[robots["end"], :count]
    home = distances[robots["start"], robots["end"]]
    if not metric:
        out = np.minimum(out, out.min(1, keepdims=True) + between.min(0))
        back = np.minimum(back, back.min(1, keepdims=True) + between.min(1))
        home = np.minimum(home, (out + back).min(1))
    arrivals, ways_home = robots["available"][:, None] + out * pace, back * pace

    bound = float((robots["available"] + home * robots["pace"]).max())
    starts, tails = tasks["release"].copy(), np.zeros(count)
    for levels, needs in zip(skills.T, problem.needs.T):
        holders, needy = levels > 0, needs > TOLERANCE
        if not needy.any():
            continue
        held, wanted, pairs = levels[holders], needs[needy] - TOLERANCE, np.ix_(holders, needy)
        starts[needy] = np.maximum(starts[needy], _time_to_gather(arrivals[pairs], held, wanted))
        tails[needy] = np.maximum(tails[needy], _time_to_gather(ways_home[pairs], held, wanted))
        # Whoever serves a task comes from its start or from another task, and goes home at last.
        nearest = np.minimum(between[np.ix_(needy | (not metric), needy)].min(0), out[pairs].min(0))
        work = wanted @ (tasks["duration"][needy] + nearest * pace[holders].min())
        last_legs = np.minimum(ways_home[pairs].min(1), home[holders] * robots["pace"][holders])
        bound = max(bound, (work + held @ (robots["available"][holders] + last_legs)) / held.sum())
    for task in order if len(problem.earlier) else ():
        for earlier in problem.predecessors(task):
            starts[task] = max(starts[task], starts[earlier] + tasks["duration"][earlier])
    return float(max(bound, (starts + tasks["duration"] + tails).max()))


def _time_to_gather(times: Array, levels: Array, needs: Array) -> Array:
    """For each column of times [robots, tasks], the least time within which robots add up to its need."""
    order = times.argsort(0)
    enough = levels[order].cumsum(0) >= needs
    return np.take_along_axis(times, order, 0)[enough.argmax(0), np.arange(len(needs))]
