"""Builds, from the state of a day, a problem that has a legal plan."""

from muster.files.errors import InputError
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.followers import infeasible_followers
from muster.planning.schedule.problem import Problem, problem_for
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.search.construction import routes_with_calls
from muster.problems.schedule.history import History
from muster.problems.schedule.states import StartState


def build_problem(past: History, hopeful: bool) -> tuple[Roster, Problem | None]:
    """Returns the roster and its problem, which is None if no task or no robot is left.

    A robot that cannot get home even by charging is left out, or is an error if the day has not begun. `hopeful` is
    passed on to `Roster`.
    """
    stranded: list[StartState] = []
    while True:
        roster = Roster(past, hopeful, stranded)
        problem = problem_for(roster) if roster.tasks and roster.states else None
        low = roster.low_on_charge
        if not low or (problem and _has_a_plan(problem)):
            hopeless = infeasible_followers(roster, problem) if problem else set()
            roster = roster.not_heeding(hopeless)
            return roster, problem_for(roster) if hopeless else problem
        stranded.append(next((state for state in low if _is_stranded(roster, state)), low[-1]))
        if past.plan.now is None:
            name = stranded[0].robot.name
            raise InputError(
                f"{past.scenario.name}: the battery of robot {name!r} cannot get it to its end, even with no task"
            )


def _has_a_plan(problem: Problem) -> bool:
    return routes_with_calls(problem, Draft.idle(len(problem.instance.robots))) is not None


def _is_stranded(roster: Roster, state: StartState) -> bool:
    """Whether a robot could not get home even if no other robot wanted a plug."""
    alone = Roster(roster.past, stranded=[other for other in roster.shifts if other is not state])
    return not (alone.tasks and alone.states and _has_a_plan(problem_for(alone)))
