"""Finds the cheapest place for a request in one route, and puts it there."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, fmin, inner, records, uniform, unsigned
from muster.kernels.structs import Struct
from muster.planning.schedule.roads import distance, distance_to
from muster.planning.schedule.tours.model import NONE, Model, Tours

# A drop prices a delivery in the gap after a node, as if its pickup were not in the route.
DROP = records(
    there="f8",  # the distance from the node to the delivery
    on="f8",  # the distance from the delivery to the next node
    detour="f8",  # the added distance, or infinity if the times do not fit
    least="f8",  # the lowest detour from this gap on
)


class Insertion(Struct):
    """The best place that has been found for the request in hand."""

    model: Model
    plan: Tours
    drops: Array
    stream: Array
    blink: float  # the chance that a place is overlooked
    cost: float = 0.0
    robot: int = NONE
    gap: int = 0
    second_gap: int = 0  # the gap of the delivery, in the route as it is without the pickup

    @staticmethod
    def of(model: Model, plan: Tours, stream: Array, blink: float) -> "Insertion":
        return Insertion(model, plan, np.zeros(len(model.stops) + 3, DROP), stream, blink)


@inner
def _offer(best: Insertion, cost: float, robot: int, gap: int, second_gap: int) -> None:
    if cost < best.cost and uniform(best.stream) >= best.blink:
        best.cost = cost
        best.robot = robot
        best.gap = gap
        best.second_gap = second_gap


@inner
def try_route(best: Insertion, robot: int, task: int, fee: float) -> None:
    """Tries a request in every gap of a route, and notes any place that beats the best so far."""
    model, nodes, gaps = best.model, best.plan.nodes[robot], best.plan.tours[robot].size - 1
    stop, vehicle = model.stops[task], model.vehicles[robot]
    finishes, knows_its_drops = stop.opens + stop.duration, False
    for gap in range(gaps):
        before, after = nodes[unsigned(gap)], nodes[unsigned(gap + 1)]
        if before.leaves > stop.latest:
            break
        if finishes > after.latest:
            continue
        there = distance_to(model.roads, vehicle.profile, stop.place, before.place)
        on = distance(model.roads, vehicle.profile, stop.place, after.place)
        cost = fee + there + on - before.length
        if cost >= best.cost:
            continue
        start = fmax(before.leaves + there * vehicle.pace, stop.opens)
        if start > stop.latest or start + stop.duration + on * vehicle.pace > after.latest:
            continue
        if stop.partner == NONE:
            if fmax(before.peak_before + stop.delivery, before.peak_after + stop.pickup) <= vehicle.capacity:
                _offer(best, cost, robot, gap, gap)
        elif before.load + stop.change <= vehicle.capacity:
            if not knows_its_drops:
                _list_drops(best, robot, stop.partner, gap)
                knows_its_drops = True
            _try_deliveries(best, robot, task, gap, start + stop.duration, cost, on)


@inner
def _list_drops(best: Insertion, robot: int, task: int, first: int) -> None:
    """Fills in the drops of the delivery `task`, for the gaps from `first` on."""
    model, nodes, gaps = best.model, best.plan.nodes[robot], best.plan.tours[robot].size - 1
    stop, vehicle = model.stops[task], model.vehicles[robot]
    best.drops[gaps].least = least = np.inf
    for gap in range(gaps - 1, first - 1, -1):
        before, after, drop = nodes[unsigned(gap)], nodes[unsigned(gap + 1)], best.drops[unsigned(gap)]
        drop.detour = np.inf
        if before.leaves <= stop.latest and stop.opens + stop.duration <= after.latest:
            drop.there = distance_to(model.roads, vehicle.profile, stop.place, before.place)
            drop.on = distance(model.roads, vehicle.profile, stop.place, after.place)
            start = fmax(before.leaves + drop.there * vehicle.pace, stop.opens)
            if start <= stop.latest and start + stop.duration + drop.on * vehicle.pace <= after.latest:
                drop.detour = drop.there + drop.on - before.length
        drop.least = least = fmin(least, drop.detour)


@inner
def _try_deliveries(best: Insertion, robot: int, task: int, gap: int, leaves: float, cost: float, on: float) -> None:
    """Tries every place for a delivery whose pickup, `task`, is in `gap`.

    The pickup adds `cost`, the robot `leaves` it at that time, and `on` is its distance from the next node.
    """
    model, nodes, gaps = best.model, best.plan.nodes[robot], best.plan.tours[robot].size - 1
    pickup, vehicle = model.stops[task], model.vehicles[robot]
    stop, drop = model.stops[pickup.partner], best.drops[gap]
    if drop.detour < np.inf:
        ride = distance(model.roads, vehicle.profile, pickup.place, stop.place)
        start = fmax(leaves + ride * vehicle.pace, stop.opens)
        if start <= stop.latest and start + stop.duration + drop.on * vehicle.pace <= nodes[gap + 1].latest:
            _offer(best, cost - on + ride + drop.on, robot, gap, gap)
    arrives = leaves + on * vehicle.pace
    for later in range(gap + 1, gaps):
        node, drop = nodes[unsigned(later)], best.drops[unsigned(later)]
        if cost + drop.least >= best.cost or node.load + pickup.change > vehicle.capacity:
            break
        leaves = fmax(arrives + model.stops[node.task].duration, node.leaves)
        if cost + drop.detour < best.cost:
            start = fmax(leaves + drop.there * vehicle.pace, stop.opens)
            if start <= stop.latest and start + stop.duration + drop.on * vehicle.pace <= nodes[later + 1].latest:
                _offer(best, cost + drop.detour, robot, gap, later)
        arrives = leaves + node.length * vehicle.pace


@inner
def put(best: Insertion, task: int) -> None:
    """Puts a request into the best place that was found. The route then has to be measured."""
    partner = best.model.stops[task].partner
    if partner != NONE:
        _put_after(best, partner, best.second_gap)
    _put_after(best, task, best.gap)


@inner
def _put_after(best: Insertion, task: int, gap: int) -> None:
    nodes, tour = best.plan.nodes[best.robot], best.plan.tours[best.robot]
    for position in range(tour.size, gap + 1, -1):
        nodes[position].task = nodes[position - 1].task
        nodes[position].place = nodes[position - 1].place
    nodes[gap + 1].task = task
    nodes[gap + 1].place = best.model.stops[task].place
    tour.size += 1
