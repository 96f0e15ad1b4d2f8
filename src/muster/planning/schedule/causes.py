"""Finds the rule that keeps a task out of an otherwise empty day, by lifting one rule at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from muster.planning.budget import Budget
from muster.planning.schedule.problem import problem_for
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.stages import search
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.rules.loads import Cargo, by_kind
from muster.problems.schedule.states import StartState

TRIAL_ITERATIONS = 300
HUGE_PRIZE = 1e12  # a prize that outweighs every cost
HUGE_CAPACITY = 1e9  # a capacity that holds every load


def _with_robot(state: StartState, **fields: Any) -> StartState:
    return replace(state, robot=state.robot.model_copy(update=fields))


def _without_a_battery(state: StartState) -> StartState:
    if state.robot.battery is None:
        return state
    return replace(_with_robot(state, battery=None), charge=math.inf, lowest_charge=0.0, keeps_a_way_back=False)


def _with_room(state: StartState) -> StartState:
    return _with_robot(state, capacity=dict.fromkeys(by_kind(state.robot.capacity), HUGE_CAPACITY) or None)


def _without_longest_lags(task: ScheduleTask) -> dict[str, Any]:
    return {"after": tuple(lag if isinstance(lag, str) else lag.model_copy(update={"max": None}) for lag in task.after)}


class Cause(NamedTuple):
    """A rule that may keep a task out: the message for the user, and how to lift the rule from tasks and robots."""

    words: str
    of_a_task: Callable[[ScheduleTask], dict[str, Any]] = lambda _: {}  # the field values that lift the rule
    of_a_robot: Callable[[StartState], StartState] = lambda state: state


CAUSES = (
    Cause("the `max` of a lag leaves too little time; raise it", _without_longest_lags),
    Cause(
        "no robot has enough of its goods on board, and none can reload in time; say what it has by `stock`",
        of_a_robot=lambda state: replace(state, cargo=Cargo(state.cargo.picked)),
    ),
    Cause("no robot has room for its goods; raise a `capacity`, or have one unload", of_a_robot=_with_room),
    Cause(
        "no robot's battery lasts for it, even with the charging that there is time for", of_a_robot=_without_a_battery
    ),
    Cause(
        "it lies beyond the `range` that the robots have left", of_a_robot=lambda state: _with_robot(state, range=None)
    ),
    Cause("it does not fit into any robot's `max_duty`", of_a_robot=lambda state: _with_robot(state, max_duty=None)),
    Cause("the robots' breaks leave no time for it; move one", of_a_robot=lambda state: replace(state, breaks=[])),
    Cause(
        "it cannot be done in time; widen its window, or that of a task that it depends on",
        lambda _: {"latest_start": None, "deadline": None, "windows": (), "start": None},
    ),
    Cause(
        "it cannot be done before the robots' shifts end; lengthen one",
        of_a_robot=lambda state: _with_robot(state, available_until=None),
    ),
    Cause(
        "no one team may do both it and the task that it is tied to; see to their `robots`, `allowed` and `barred`",
        lambda _: {"robots": (), "allowed": (), "barred": (), "listed_only": False, "same_team_as": None},
    ),
)


def fits(alone: Roster) -> bool:
    """Whether a short search finds a plan with all the tasks of a roster."""
    result = search(problem_for(alone), Budget(0, iterations=TRIAL_ITERATIONS, chains=1), 0)
    return all(result.draft.teams(len(alone.tasks)))


def cause_for(alone: Roster) -> str | None:
    """Returns the reason why the tasks of a roster do not fit, or None if lifting all rules does not help.

    If no single rule is to blame, the rules are lifted cumulatively, and the last one that was needed is named.
    """
    for cause, lifted in _each_lifted(alone, together=False):
        if fits(lifted):
            return cause.words
    for cause, lifted in _each_lifted(alone, together=True):
        if fits(lifted):
            return f"{cause.words}. That is not the only obstacle"
    return None


def _each_lifted(roster: Roster, together: bool) -> Iterator[tuple[Cause, Roster]]:
    """Yields each cause that applies to the roster, with a roster in which it is lifted.

    With `together`, the earlier causes stay lifted.
    """
    for cause in CAUSES:
        tasks = [task.model_copy(update=cause.of_a_task(task)) for task in roster.tasks]
        shifts = [cause.of_a_robot(state) for state in roster.shifts]
        if tasks != roster.tasks or any(vars(new) != vars(old) for new, old in zip(shifts, roster.shifts)):
            lifted = roster.but(tasks, shifts)
            yield cause, lifted
            roster = lifted if together else roster
