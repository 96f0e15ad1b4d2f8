"""The last touches to a plan, so that nobody can spot a flaw at a glance."""

from muster.planning.budget import Watch
from muster.planning.schedule import traits
from muster.planning.schedule.draft import Draft, Found
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.search.construction import insertion_chain
from muster.planning.schedule.search.loading import routes_of, scored

# The most guests that are tried is this divided by the number of tasks, since each try times the whole plan.
TRIES_AT_GUESTS = 50_000


def without_guests(problem: Problem, found: Found) -> Found:
    """Removes the team members that a task does not need, unless the plan gains by their being there."""
    count = problem.instance.task_count
    teams = [(task, team) for task, team in enumerate(found.draft.teams(count)) if len(team) > 1]
    guests = [(robot, task) for task, team in teams for robot in traits.spare_members(problem, task, team)]
    for robot, task in guests[: TRIES_AT_GUESTS // count]:
        routes = list(found.draft.routes)
        routes[robot] = [stop for stop in routes[robot] if stop != task]
        other = scored(problem, Draft(routes, found.draft.calls))
        if other and not found.score.beats(other.score, problem.same_cost):
            found = other
    return found


def with_the_best_calls(problem: Problem, found: Found) -> Found:
    """Chooses all calls anew, since the search keeps feasible ones even if a charge has become longer than needed."""
    roomy = problem.with_seats_for(found.draft)
    routes = routes_of(roomy, found.draft) if found.draft.calls else None
    chain = routes and insertion_chain(roomy, routes)
    if chain and chain.supply() and not found.score.beats(chain.current_score(), problem.same_cost):
        return Found(chain.run.current.draft(), chain.current_score())
    return found


def topped_up(problem: Problem, found: Found, watch: Watch) -> tuple[Found, dict[int, float], set[int]]:
    """Adds each task that is left out, if that pays.

    Returns the plan, the loss from each task that fits but does not pay, and the tasks that there was no time to try.
    """
    count = problem.instance.task_count
    left_out = [task for task, team in enumerate(found.draft.teams(count)) if not team]
    losses: dict[int, float] = {}
    untried, problem = set(left_out), problem.with_seats_for(found.draft)
    if not left_out or watch.is_out_of_time() or not (routes := routes_of(problem, found.draft)):
        return found, losses, untried
    chain = insertion_chain(problem, routes)
    for task in left_out:
        if watch.is_out_of_time():
            break
        untried.remove(task)
        before = chain.score()
        reached = None if chain.run.current.stops[task]["size"] else chain.top_up(task)
        if reached and not reached.beats(before, problem.same_cost) and reached.missing == before.missing:
            losses[task] = reached.cost - before.cost
    return Found(chain.run.best.draft(), chain.score()), losses, untried
