"""The gaps in the routes that a task fits into, each with the least that it would cost there."""

from typing import NamedTuple

from muster.arithmetic import Array
from muster.kernels.compiled import Record, inner, least, most, records, uniform, unsigned
from muster.planning.problem import BACKWARD, FORWARD, Problem
from muster.planning.roads import distance, distance_to
from muster.planning.routing.costs import Aim, cost_of_starting, former_size, is_timed, was_member
from muster.planning.routing.legs import Leg, cross
from muster.planning.routing.routes import Routes, carried, is_end, is_unused, passable, start_of
from muster.planning.routing.timing import bound_by_lags, finish

OFFER = records(
    head="f8",  # the task's earliest start, with this robot
    tail="f8",  # minus its latest finish
    detour="f8",  # the cost of the travel, and of using the robot at all
    cost="f8",  # with that of the delays on the robot's own route; no team with it costs less
    bits="i8",
    after="u4",  # the visit that the gap follows
    next_break="u4",
    robot="u4",
    species="u4",
)


class Request(NamedTuple):
    task: int
    head: float  # as in an offer, by the task's own limits and lags
    tail: float
    aim: Aim


@inner
def collect_offers(
    problem: Problem, routes: Routes, request: Request, ceiling: float, offers: Array, stream: Array
) -> int:
    """Notes the offers that cost less than `ceiling`, and counts them."""
    task, count = request.task, 0
    job, pinned = (
        problem.stops[task],
        problem.pinned.entries[problem.pinned.bounds[task] : problem.pinned.bounds[task + 1]],
    )
    for number in range(len(pinned) or len(problem.robots)):
        robot = unsigned(pinned[number] if len(pinned) else number)
        unit = problem.robots[robot]
        if not (unit.skill_bits & job.need_bits or request.aim.invites):
            continue
        carry = carried(problem, robot, task)
        spare, fixed = unit.range - routes.lengths[robot] - carry, _cost_of_joining(problem, routes, request, robot)
        if carry >= problem.no_way:
            continue
        visit = start_of(problem, robot)
        if request.aim.appends:
            visit = routes.beside[BACKWARD, visit + len(problem.robots)]
        while routes.beside[FORWARD, visit] != visit:
            gap, visit = visit, routes.beside[FORWARD, visit]
            before, after = routes.visits[gap], routes.visits[visit]
            if finish(problem, routes, FORWARD, before.stop) + job.duration + request.tail > 0:
                break
            if request.head + job.duration + finish(problem, routes, BACKWARD, after.stop) > 0:
                continue
            there = distance_to(problem.roads, unit.profile, job.place, problem.stops[before.stop].exit)
            on = distance(problem.roads, unit.profile, job.exit, problem.stops[after.stop].place)
            detour = fixed + request.aim.travel * (there + carry + on - before.length)
            if detour >= ceiling or (most(there, on) >= problem.no_way and not request.aim.insists):
                continue
            there, on = passable(problem, there), passable(problem, on)
            if there + on - passable(problem, before.length) > spare and (problem.is_metric or not request.aim.insists):
                continue
            # The gap's breaks can be taken before the task or after it.
            for next_break in range(before.next_break, after.next_break + unsigned(1)):
                offer = offers[count]
                offer.after, offer.next_break, offer.detour = gap, next_break, detour
                if (
                    _price(problem, routes, request, offer, (there * unit.pace, on * unit.pace), ceiling)
                    and uniform(stream) >= request.aim.blink
                ):
                    offer.robot, offer.species, offer.bits = robot, unit.species, unit.skill_bits
                    count += 1
                    if problem.suffices[task, unit.species] and not request.aim.invites:
                        ceiling = least(ceiling, offer.cost + request.aim.margin)
    return count


@inner
def request_for(problem: Problem, routes: Routes, task: int, aim: Aim) -> Request:
    return Request(
        task, bound_by_lags(problem, routes, FORWARD, task)[0], bound_by_lags(problem, routes, BACKWARD, task)[0], aim
    )


@inner
def cost_of_using(problem: Problem, routes: Routes, aim: Aim, robot: int) -> float:
    """What a robot costs that has had no task so far."""
    if not is_unused(problem, routes, robot):
        return 0.0
    end = len(problem.tasks) + len(problem.robots) + robot
    stays = routes.visits[start_of(problem, robot)].length == 0
    return problem.robots[robot].fee + (
        cost_of_starting(problem, aim, end, routes.times[FORWARD, end]) if stays else 0.0
    )


@inner
def cost_of_change(problem: Problem, task: int, robot: int) -> float:
    is_change = (
        problem.objective.changes > 0 and former_size(problem, task) > 0 and not was_member(problem, task, robot)
    )
    return problem.objective.changes if is_change else 0.0


@inner
def _cost_of_joining(problem: Problem, routes: Routes, request: Request, robot: int) -> float:
    return cost_of_using(problem, routes, request.aim, robot) + cost_of_change(problem, request.task, robot)


@inner
def _price(
    problem: Problem, routes: Routes, request: Request, offer: Record, travel: tuple[float, float], ceiling: float
) -> bool:
    """Completes an offer, and says whether the task fits at less than `ceiling`."""
    following, duration = routes.beside[FORWARD, offer.after], problem.stops[request.task].duration
    before, after = routes.visits[offer.after], routes.visits[following]
    there = Leg(travel[0], before.next_break, offer.next_break, False)
    on = Leg(travel[1], offer.next_break, after.next_break, is_end(problem, after.stop))
    leaves = finish(problem, routes, FORWARD, before.stop)
    offer.head = most(request.head, cross(problem, FORWARD, there, leaves))
    offer.tail = most(request.tail, cross(problem, BACKWARD, on, finish(problem, routes, BACKWARD, after.stop)))
    offer.cost = offer.detour
    if offer.head + duration + offer.tail > 0:
        return False
    if there.first_break != there.last_break and leaves > problem.breaks[there.first_break].latest_start:
        return False
    if is_timed(problem):
        offer.cost += cost_of_starting(problem, request.aim, request.task, offer.head)
        arrival = cross(problem, FORWARD, on, offer.head + duration)
        offer.cost += _cost_of_arriving(problem, routes, request.aim, following, arrival, ceiling - offer.cost)
    return offer.cost < ceiling


@inner
def _cost_of_arriving(problem: Problem, routes: Routes, aim: Aim, visit: int, time: float, enough: float) -> float:
    """Of the delays along one route, until waiting has absorbed them."""
    cost = 0.0
    while cost < enough:
        stop = routes.visits[visit].stop
        if time <= routes.times[FORWARD, stop]:
            break
        cost += cost_of_starting(problem, aim, stop, time) - cost_of_starting(
            problem, aim, stop, routes.times[FORWARD, stop]
        )
        if is_end(problem, stop):
            break
        time += problem.stops[stop].duration + routes.visits[visit].travel
        visit = routes.beside[FORWARD, visit]
    return cost
