"""The last touches to a plan, so that nobody can spot a flaw at a glance."""

import numpy as np

from muster.arithmetic import TOLERANCE
from muster.planning.draft import Draft, Found, Score
from muster.planning.problem import Problem
from muster.planning.routing.annealing import recreate
from muster.planning.routing.costs import add_up
from muster.planning.routing.first import greedy_aim, routes_of
from muster.planning.routing.insertion import Market
from muster.planning.routing.routes import Routes
from muster.planning.routing.ruin import Wreck
from muster.planning.variants import with_seats_for

# Each try takes time in proportion to the number of tasks, so there are at most these, divided by it.
TRIES_AT_GUESTS, TRIES_AT_LEFT_OUT = 50_000, 4_000_000


def scored(problem: Problem, draft: Draft) -> Found | None:
    """None if the draft breaks a rule."""
    roomy = with_seats_for(problem, draft)
    routes = routes_of(roomy, draft)
    return routes and Found(routes.draft(roomy), _score(roomy, routes))


def _score(problem: Problem, routes: Routes) -> Score:
    totals = add_up(problem, routes)
    return Score(totals.missing, totals.cost, totals.travel)


def without_guests(problem: Problem, found: Found) -> Found:
    """Sends away the members that a task does not need, unless the plan gains by their being there."""
    levels, guests = problem.levels[problem.robots["species"]], []
    for task, team in enumerate(found.draft.teams(len(problem.tasks))):
        if len(team) > 1:
            spare = (problem.needs[task] - levels[team].sum(0) + levels[team] <= TOLERANCE).all(1)
            guests += [(team[seat], task) for seat in np.flatnonzero(spare)]
    for robot, task in guests[: TRIES_AT_GUESTS // len(problem.tasks)]:
        routes = list(found.draft.routes)
        routes[robot] = [stop for stop in routes[robot] if stop != task]
        if (other := scored(problem, Draft(routes))) and not found.score.beats(other.score, problem):
            found = other
    return found


def topped_up(problem: Problem, found: Found) -> tuple[Found, dict[int, float]]:
    """Adds each task that is left out, if that pays. For those that fit but do not pay, gives the loss."""
    left_out = [task for task, team in enumerate(found.draft.teams(len(problem.tasks))) if not team]
    problem, losses = with_seats_for(problem, found.draft), dict[int, float]()
    if not left_out or not (best := routes_of(problem, found.draft)):
        return found, losses
    trial, score, market = best.copy(problem), found.score, Market.of(problem, np.zeros(1, np.uint64))
    aim, wreck = greedy_aim(problem, best)._replace(insists=True, waiting=0.0), Wreck.of(problem, market.stream)
    for task in left_out[: TRIES_AT_LEFT_OUT // len(problem.tasks)]:
        trial.memory[:] = best.memory
        wreck.line_up(np.array([task]))
        if recreate(problem, trial, aim, len(left_out), market, wreck) and trial.sizes[task] > best.sizes[task]:
            reached = _score(problem, trial)
            if reached.beats(score, problem):
                best.memory[:], score = trial.memory, reached
            elif reached.missing == score.missing:
                losses[task] = reached.cost - score.cost
    return Found(best.draft(problem), score), losses
