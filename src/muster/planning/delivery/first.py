"""Builds the first list of meetings: those of a known plan, if any, followed by greedy ones for the rest."""

from collections.abc import Callable, Iterator

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import distance, entry, fmax, inner
from muster.planning.delivery.agenda import (
    FIRST_SEAT,
    FULL,
    IF_EMPTY,
    NOTHING,
    SIZE,
    TASK,
    Agenda,
    cancel,
    member,
    put_member,
)
from muster.planning.delivery.legs import DeliveryState
from muster.planning.delivery.problem import Problem
from muster.planning.delivery.simulating import ATTENDEE, NOT_HELD, hold, simulate_meetings
from muster.planning.delivery.teams import Workspace, repair_team
from muster.problems.delivery.scenario import DeliveryPlan, DeliveryScenario, Stop

MOST_CELLS = 5_000_000  # the most entries in the array of a list
WORK_BETWEEN_LOOKS = 1_000_000  # the meetings added between two looks at the clock, times the number of sites
HORIZON = 2.0  # the multiple of the time limit beyond which no meeting is added


def first_agenda(problem: Problem, known: list[list[int]], in_a_hurry: Callable[[], bool]) -> Agenda:
    """Returns a first list that begins with the `known` meetings, which are rows as `meetings_of` returns them."""
    agenda, gaps = Agenda.blank(problem, len(known) + 1), np.zeros(problem.needs.shape[1])
    workspace = Workspace(problem, DeliveryState.initial(problem), np.zeros(1, np.uint64), gaps, len(problem.robots))
    for meeting, row in zip(agenda.meetings, known):
        meeting[: len(row)] = row
    agenda.length[0], guests = len(known), np.zeros(problem.seats, ATTENDEE)
    _mend_all(workspace, agenda)
    simulate_meetings(problem, workspace.day, agenda, 0, guests)
    batch, is_done = 1 + WORK_BETWEEN_LOOKS // len(problem.sites), False
    is_spent = problem.robots["capacity"] == 0
    while not (is_done or in_a_hurry() or agenda.length[0] * agenda.meetings.shape[1] > MOST_CELLS):
        agenda = agenda.copy(agenda.length[0] + batch)
        is_done = _extend(workspace, agenda, guests, is_spent)
    return agenda


@entry
def _mend_all(workspace: Workspace, agenda: Agenda) -> None:
    for place in range(agenda.length[0] - 1, -1, -1):
        if not repair_team(workspace, agenda.meetings[place]):
            cancel(agenda, place)


@entry
def _extend(workspace: Workspace, agenda: Agenda, guests: Array, is_spent: Array) -> bool:
    """Adds meetings greedily until the array is full, and returns True when nothing more can be done.

    The carrier that is free first goes to the task that it can reach first.
    """
    problem, day = workspace.problem, workspace.day
    while agenda.length[0] < len(agenda.meetings):
        robot, soonest = -1, HORIZON * problem.limit
        for other, state in enumerate(day.robots):
            if state.time < soonest and not is_spent[other]:
                robot, soonest = other, state.time
        if robot < 0 or not day.totals[0].unfinished:
            return True
        meeting = agenda.meetings[agenda.length[0]]
        meeting[TASK], meeting[SIZE] = _nearest_task(workspace, robot), 1
        put_member(meeting, 0, robot, IF_EMPTY)
        is_whole = repair_team(workspace, meeting)
        for seat in range(meeting[SIZE]):
            put_member(meeting, seat, member(meeting, seat), IF_EMPTY)
        if is_whole and hold(problem, day, meeting, guests) != NOT_HELD:
            agenda.length[0] += 1
        else:
            is_spent[robot] = True
    return False


@inner
def _nearest_task(workspace: Workspace, robot: int) -> int:
    problem, state, best, soonest = workspace.problem, workspace.day.robots[robot], 0, np.inf
    for task, site in enumerate(problem.tasks):
        time = fmax(state.time, site.release) + distance(problem.sites[state.place], site) * problem.robots[robot].pace
        if workspace.day.sites[task].left > TOLERANCE and time < soonest:
            best, soonest = task, time
    return best


def meetings_of(scenario: DeliveryScenario, plan: DeliveryPlan, seats: int) -> list[list[int]]:
    """Converts a plan to meetings: one for each step at which some robots begin to unload, with all that are there."""
    tasks = {task.name: number for number, task in enumerate(scenario.tasks)}
    stays: dict[str, list[tuple[int, Stop]]] = {}
    loadings: list[list[int]] = []
    for robot, unit in enumerate(scenario.robots):
        stops = plan.stops.get(unit.name, ())
        loadings.append([stop.arrive for stop in stops if stop.loaded])
        for stop in stops:
            stays.setdefault(stop.place, []).append((robot, stop))

    def moments() -> Iterator[tuple[int, str]]:
        for name in tasks.keys() & stays.keys():
            yield from ((start, name) for start in {stop.start for _, stop in stays[name] if stop.start is not None})

    rows, last_met = [], [0] * len(scenario.robots)
    for start, name in sorted(moments()):
        there = [(stop.start != start, robot) for robot, stop in stays[name] if stop.arrive <= start < stop.depart]
        row = [tasks[name], 0, 0]
        for _, robot in sorted(there)[:seats]:
            has_loaded = any(last_met[robot] <= time <= start for time in loadings[robot])
            row += [robot, FULL if has_loaded else NOTHING]
            last_met[robot] = start + 1
        row[SIZE] = (len(row) - FIRST_SEAT) // 2
        rows.append(row)
    return rows
