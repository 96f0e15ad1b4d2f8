"""Converts a list of meetings to the decisions that carry it out."""

from itertools import pairwise

import numpy as np

from muster.arithmetic import merged_spans
from muster.planning.delivery.agenda import SIZE, Agenda
from muster.planning.delivery.legs import DeliveryState
from muster.planning.delivery.problem import Problem
from muster.planning.delivery.simulating import ATTENDEE, simulate_meetings
from muster.problems.delivery.scenario import DeliveryScenario

ACTS_FOR_A_SEAT = 4  # the actions of one member: going to a depot, loading, going to the task, unloading
NEVER = (np.inf, np.inf, -1)

Decision = tuple[int, str, str | None]


def decisions(scenario: DeliveryScenario, problem: Problem, agenda: Agenda, patient: bool) -> list[Decision]:
    """Returns the decisions as (step, robot, target), in the order of their steps.

    A `patient` robot that is early holds, and so cannot unload before its time. Only that is sure to work.
    """
    day = DeliveryState.initial(
        problem, acts=ACTS_FOR_A_SEAT * int(agenda.meetings[: agenda.length[0], SIZE].sum()) + 1
    )
    simulate_meetings(problem, day, agenda, 0, np.zeros(problem.seats, ATTENDEE))
    names, tasks = [entry.name for entry in (*scenario.tasks, *scenario.depots)], len(scenario.tasks)
    finished = np.where(day.sites["left"][:tasks] > 0, np.inf, day.sites["busy_until"][:tasks]).tolist()
    acts: list[list[tuple[float, float, int]]] = [[] for _ in scenario.robots]
    for robot, target, begins, ends in day.acts[: day.act_count[0]].tolist():
        acts[robot].append((begins, ends, target))

    found = []
    for robot, own in zip(scenario.robots, acts):
        orders: dict[int, str | None] = {}
        for (begins, ends, target), (next_begins, _, next_target) in pairwise([*own, NEVER]):
            if not orders or orders[next(reversed(orders))] != names[target]:
                orders[int(begins)] = names[target]
            may_stay = target < tasks and (ends == finished[target] or (next_target == target and not patient))
            if ends < next_begins and not may_stay:
                orders[int(ends)] = None
        for _, back in merged_spans(robot.outages):  # an outage makes it forget its target
            last = max((step for step in orders if step <= back), default=back)
            if orders.get(last) and back < own[-1][1]:
                orders[back] = orders[last]
        found += [(step, robot.name, target) for step, target in orders.items() if step < scenario.limit]
    return sorted(found, key=lambda decision: decision[0])
