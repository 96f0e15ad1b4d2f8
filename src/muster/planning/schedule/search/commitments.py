"""What an offer commits its robot to beyond the gap itself: goods on board, a delivery, charge and duty."""

import numpy as np

from muster.kernels.compiled import Record, fmax, fmin, inner, routine
from muster.planning.schedule import calls, pricing
from muster.planning.schedule.instance import is_end, is_unit
from muster.planning.schedule.roads import distance, distance_to
from muster.planning.schedule.routes import LATEST, following, leaving, start_time
from muster.planning.schedule.rules import batteries, durations, duty, loads, pairs
from muster.planning.schedule.rules.carries import carried
from muster.planning.schedule.search.delays import cost_of_arriving
from muster.planning.schedule.search.trial import Trial


@routine
def commit(trial: Trial, task: int, offer: Record, there: float, on: float, ceiling: float) -> bool:
    """Takes the lengths of its two legs. Adds to its cost, and says whether it still stands, below `ceiling`."""
    problem, routes, robot = trial.problem, trial.routes, offer.robot
    if is_unit(routes.instance, robot):
        return True
    if loads.exist(problem.loads):
        offer.carriers = loads.count_carriers(problem.loads, trial.levels, routes, offer.gap, task)
        if offer.carriers > problem.loads.most_carriers[task]:
            return False
    if problem.batteries.exist and not calls.exist(problem.stations):
        detour, carry = there + on - routes.visits[offer.gap].length, carried(routes.instance, robot, task)
        if not batteries.admits_more(problem.batteries, routes, robot, detour, carry, offer.duration):
            return False
    extra = 0.0
    if problem.duty.counts:
        pace = routes.instance.robots[robot].pace
        starts = offer.head, -offer.latest - offer.duration
        onward = offer.duration + on * pace
        before, after = duty.estimate(problem.duty, trial.busy_times, routes, offer.gap, there * pace, onward, starts)
        if after > problem.duty.most[robot]:
            return False
        extra += problem.duty.weight * (after - before)
    if pairs.delivery_of(problem.pairs, task) >= 0:
        extra += _cheapest_delivery(trial, task, offer, on, ceiling - offer.cost - extra)
    offer.own += extra
    offer.cost += extra
    return offer.cost < ceiling


@inner
def _cheapest_delivery(trial: Trial, task: int, offer: Record, on: float, ceiling: float) -> float:
    """What it would add, in the best of the gaps after the pickup. Breaks and other members are not thought of."""
    problem, routes, prices = trial.problem, trial.routes, trial.prices
    instance, roads, robot = routes.instance, routes.instance.roads, routes.instance.robots[offer.robot]
    delivery = pairs.delivery_of(problem.pairs, task)
    job = instance.stops[delivery]
    duration = durations.for_member(problem.durations, instance, offer.robot, delivery)
    carry, carriers = carried(instance, offer.robot, delivery), float(problem.loads.most_carriers[task])
    delays_cost = pricing.delays_cost(prices)
    # The offer has paid for the delays that the pickup alone would cause, which are counted anew here.
    delays = pricing.cost_of_starting(prices, task, offer.head) - offer.delay if delays_cost else 0.0
    place, time, length = instance.stops[task].exit, offer.head + offer.duration, on
    ahead = following(routes, offer.gap)
    lowest = np.inf
    while time + duration <= job.closes:
        stop = routes.visits[ahead].stop
        to_it = distance_to(roads, robot.profile, job.place, place)
        from_it = distance(roads, robot.profile, job.exit, instance.stops[stop].place)
        start = fmax(time + to_it * robot.pace, job.opens)
        arrival = start + duration + from_it * robot.pace
        cost = prices.travel * (to_it + carry + from_it - length) + delays
        if start + duration <= job.closes and arrival + leaving(routes, LATEST, stop) <= 0:
            if delays_cost:
                cost += pricing.cost_of_starting(prices, delivery, start)
                cost += cost_of_arriving(trial, ahead, arrival, fmin(lowest, ceiling) - cost)
            lowest = fmin(lowest, cost)
        if is_end(instance, stop) or not loads.has_room_beside(
            problem.loads, trial.levels, offer.robot, ahead, task, carriers
        ):
            break
        time = fmax(time + length * robot.pace, start_time(routes, stop))
        if delays_cost:
            delays += pricing.cost_of_starting(prices, stop, time)
            delays -= pricing.cost_of_starting(prices, stop, start_time(routes, stop))
            if pricing.cost_of_starting(prices, delivery, time) + delays >= fmin(lowest, ceiling):
                break
        time += routes.stops[stop].duration
        place, length = instance.stops[stop].exit, routes.visits[ahead].length
        ahead = following(routes, ahead)
    return lowest
