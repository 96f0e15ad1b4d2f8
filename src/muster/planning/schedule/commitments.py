"""What an offer commits its robot to beyond the gap itself: goods on board, a delivery, charge and duty."""

import numpy as np

from muster.kernels.apart import apart
from muster.kernels.compiled import Record, fmax, fmin, inner, signed
from muster.kernels.structs import Struct
from muster.planning.schedule import pricing
from muster.planning.schedule.delays import cost_of_arriving
from muster.planning.schedule.instance import is_end, is_unit
from muster.planning.schedule.legs import leg_time
from muster.planning.schedule.roads import distance, distance_to
from muster.planning.schedule.routes import LATEST, TAIL, Routes, following, leaving, start_time
from muster.planning.schedule.rules import batteries, durations, duty, loads, makespan, pairs
from muster.planning.schedule.rules.carries import carried
from muster.planning.schedule.stations import table

FIRST_CHARGE = 0.1  # the assumed cost of the time for a first charge, without its detour, in typical costs


class Commitments(Struct):
    """The working space of `commit`."""

    prices: pricing.Prices
    routes: Routes
    levels: loads.Levels
    busy_times: duty.BusyTimes
    foresees_charging: bool = True

    @staticmethod
    def of(prices: pricing.Prices, routes: Routes) -> "Commitments":
        problem, instance = prices.problem, routes.instance
        levels, busy_times = loads.Levels.of(problem.loads, instance), duty.BusyTimes.of(problem.duty, instance)
        return Commitments(prices, routes, levels, busy_times)


@apart
def commit(space: Commitments, task: int, offer: Record, there: float, on: float, ceiling: float) -> bool:
    """Adds the cost of its commitments to an offer, and returns whether it is still feasible and below `ceiling`.

    `there` and `on` are the lengths of the legs to the task and from it.
    """
    problem, routes, robot = space.prices.problem, space.routes, offer.robot
    if is_unit(routes.instance, robot):
        return True
    if loads.exist(problem.loads):
        offer.carriers = loads.count_carriers(problem.loads, space.levels, routes, offer.gap, task)
        if offer.carriers > problem.loads.most_carriers[task]:
            return False
    detour = there + on - routes.visits[offer.gap].length
    if problem.batteries.exist and not table.exist(problem.stations):
        carry = carried(routes.instance, robot, task)
        if not batteries.admits_more(problem.batteries, routes, robot, detour, carry, offer.duration):
            return False
    extra = 0.0
    if problem.duty.counts:
        origin, goal = routes.visits[offer.gap].stop, routes.visits[following(routes, offer.gap)].stop
        way_in = leg_time(routes.instance, robot, origin, task, there)
        onward = offer.duration + leg_time(routes.instance, robot, task, goal, on)
        starts = offer.head, -offer.latest - offer.duration
        before, after = duty.estimate(problem.duty, space.busy_times, routes, offer.gap, way_in, onward, starts)
        if after > problem.duty.most[robot]:
            return False
        extra += problem.duty.weight * (after - before)
    if pairs.delivery_of(problem.pairs, task) >= 0:
        extra += _cheapest_delivery(space, task, offer, on, ceiling - offer.cost - extra)
    offer.own += extra
    offer.cost += extra
    if offer.cost >= ceiling:
        return False
    if problem.batteries.exist and table.exist(problem.stations) and space.foresees_charging:
        # It is only a guess, so it ranks the offers but rules none out.
        offer.guess = _cost_of_a_first_charge(space, task, offer, detour)
        offer.cost += offer.guess
    return True


@inner
def _cost_of_a_first_charge(space: Commitments, task: int, offer: Record, detour: float) -> float:
    """Estimates the cost of charging, if the route has no calls yet and this task would make it need one.

    This tells a robot with a low battery from its fully charged twin.
    """
    problem, routes, robot = space.prices.problem, space.routes, offer.robot
    instance, delivery = routes.instance, pairs.delivery_of(problem.pairs, task)
    stop, work = instance.stops[task], offer.duration
    if delivery >= 0:
        detour += distance(instance.roads, instance.robots[robot].profile, stop.exit, instance.stops[delivery].place)
        work += instance.stops[delivery].duration
    if routes.robots[robot].calls or not batteries.admits_more(problem.batteries, routes, robot, 0.0, 0.0, 0.0):
        return 0.0
    if batteries.admits_more(problem.batteries, routes, robot, detour, carried(instance, robot, task), work):
        return 0.0
    origin = instance.stops[routes.visits[offer.gap].stop].exit
    way = batteries.detour_to_charge(problem.stations, instance, robot, origin, stop.place)
    return problem.typical_cost * (FIRST_CHARGE + way / instance.units.step)


@inner
def _cheapest_delivery(space: Commitments, task: int, offer: Record, on: float, ceiling: float) -> float:
    """Returns what a pickup's delivery would add in the best later gap. Breaks and other team members are ignored."""
    problem, routes, prices = space.prices.problem, space.routes, space.prices
    instance, roads, robot = routes.instance, routes.instance.roads, routes.instance.robots[offer.robot]
    delivery = pairs.delivery_of(problem.pairs, task)
    drop = instance.stops[delivery]
    duration = durations.for_member(problem.durations, instance, offer.robot, delivery)
    carry, carriers = carried(instance, offer.robot, delivery), float(problem.loads.most_carriers[task])
    delays_cost = pricing.delays_cost(prices)
    # The offer has paid for the delays that the pickup alone would cause, which are counted anew here.
    delays = pricing.cost_of_starting(prices, task, offer.head) - offer.delay if delays_cost else 0.0
    last, time, length = task, offer.head + offer.duration, on
    ahead = following(routes, offer.gap)
    lowest = np.inf
    while time + duration <= drop.closes:
        stop = routes.visits[ahead].stop
        to_it = distance_to(roads, robot.profile, drop.place, instance.stops[last].exit)
        from_it = distance(roads, robot.profile, drop.exit, instance.stops[stop].place)
        start = fmax(time + leg_time(instance, offer.robot, last, delivery, to_it), drop.opens)
        arrival = start + duration + leg_time(instance, offer.robot, delivery, stop, from_it)
        cost = prices.travel * (to_it + carry + from_it - length) + delays
        if start + duration <= drop.closes and arrival + leaving(routes, LATEST, stop) <= 0:
            if delays_cost:
                cost += pricing.cost_of_starting(prices, delivery, start)
                cost += cost_of_arriving(prices, routes, ahead, arrival, fmin(lowest, ceiling) - cost)
            if makespan.counts(problem.makespan):
                busy = arrival - time - leg_time(instance, offer.robot, last, stop, length)
                cost += _cost_for_the_makespan(prices, offer, arrival + leaving(routes, TAIL, stop), busy)
            lowest = fmin(lowest, cost)
        if is_end(instance, stop) or not loads.has_room_beside(
            problem.loads, space.levels, offer.robot, ahead, task, carriers
        ):
            break
        time = fmax(time + leg_time(instance, offer.robot, last, stop, length), start_time(routes, stop))
        if delays_cost:
            delays += pricing.cost_of_starting(prices, stop, time)
            delays -= pricing.cost_of_starting(prices, stop, start_time(routes, stop))
            if pricing.cost_of_starting(prices, delivery, time) + delays >= fmin(lowest, ceiling):
                break
        time += routes.stops[stop].duration
        last, length = signed(stop), routes.visits[ahead].length
        ahead = following(routes, ahead)
    return lowest


@inner
def _cost_for_the_makespan(prices: pricing.Prices, offer: Record, path: float, busy: float) -> float:
    """Returns a delivery's makespan price, beyond what its pickup has paid.

    Without this price, each pair would lengthen the longest route.
    """
    paid = pricing.cost_of_path(prices, offer.head + offer.duration + offer.tail)
    longer = fmax(pricing.cost_of_path(prices, path) - paid, 0.0)
    return longer + makespan.cost_of_time(prices.makespan, offer.robot, fmax(busy, 0.0))
