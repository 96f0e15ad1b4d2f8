"""Prices the listed gaps. Each that a task fits into makes an offer, with the least that it would cost there."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, fmax, fmin, inner, records, routine, signed, uniform
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.commitments import commit
from muster.planning.schedule.delays import cost_of_arriving
from muster.planning.schedule.instance import FORWARD, is_end
from muster.planning.schedule.legs import leg_time
from muster.planning.schedule.roads import distance, distance_to, passable
from muster.planning.schedule.routes import EARLIEST, LATEST, TAIL, Arc, leaving
from muster.planning.schedule.search.timing import bound_by_links
from muster.planning.schedule.search.trial import Trial, rank, tail_after

OFFER = records(
    head="f8",  # the task's earliest start, with this robot
    latest="f8",  # minus its latest finish
    tail="f8",  # how long the plan goes on after its finish
    duration="f8",
    carriers="f8",  # the number of robots that must share its goods, for this robot to have room
    first="f8",  # the `rank` of the stop before the gap
    last="f8",  # the `rank` of the stop after the gap
    own="f8",  # the cost of the travel, and of the robot's joining
    shared="f8",  # the cost that a team pays only once
    delay="f8",  # the cost of the task's start, and of the delays along the robot's own route
    guess="f8",  # a guess at the cost of the calls that the robot would need
    cost="f8",  # the sum of the four costs above and that of the longest path through the task
    waiting="f8",  # the price of each unit of time that the robot waits for the rest of its team
    gap="u4",
    phase="u4",
    robot="u4",
    is_short_cut="?",
)


class Slot(NamedTuple):
    """The times and ranks at which a task can go. Each team member narrows them. The fields are as in OFFER."""

    head: float
    latest: float
    tail: float
    duration: float
    first: float
    last: float


@inner
def open_slot(trial: Trial, task: int) -> Slot:
    """Returns the slot that a task's own limits and its links allow, before it has a team."""
    problem, routes = trial.problem, trial.routes
    hooks.prepare_for_offers(problem, routes, task)
    head = bound_by_links(problem, routes, EARLIEST, task)[0]
    latest = bound_by_links(problem, routes, LATEST, task)[0]
    tail = bound_by_links(problem, routes, TAIL, task)[0] if hooks.sides(problem) > TAIL else 0.0
    return Slot(head, latest, tail, routes.instance.stops[task].duration, -np.inf, np.inf)


@inner
def narrowed(slot: Slot, offer: Record) -> Slot:
    return Slot(
        fmax(slot.head, offer.head),
        fmax(slot.latest, offer.latest),
        fmax(slot.tail, offer.tail),
        fmax(slot.duration, offer.duration),
        fmax(slot.first, offer.first),
        fmin(slot.last, offer.last),
    )


@inner
def is_possible(slot: Slot) -> bool:
    return (slot.head + slot.duration + slot.latest <= 0) & (slot.first <= slot.last)


@routine
def collect_offers(trial: Trial, task: int, slot: Slot, ceiling: float, max_detour_cost: float, offers: Array) -> int:
    """Writes into `offers` those of the listed gaps that cost less than `ceiling`, and returns their number."""
    problem, routes, strategy = trial.problem, trial.routes, trial.strategy
    instance, roads = routes.instance, routes.instance.roads
    stop = instance.stops[task]
    is_tied = hooks.planned_mate(problem, routes, task) >= 0
    is_alone = not (strategy.invites or is_tied)
    blink = 0.0 if is_tied else strategy.blink
    count = 0
    for index in range(trial.gaps.size):
        gap = trial.gaps.members[index]
        before = routes.visits[gap]
        after = routes.visits[before.beside[FORWARD]]
        robot = instance.robots[before.robot]
        there = robot.odometer * distance_to(roads, robot.profile, stop.place, instance.stops[before.stop].exit)
        on = robot.odometer * distance(roads, robot.profile, stop.exit, instance.stops[after.stop].place)
        carry = hooks.distance_during(problem, before.robot, task)
        own = trial.prices.travel * (there + carry + on - before.length)
        is_short_cut = there + carry + on < before.length
        if own >= fmin(ceiling, max_detour_cost) or not hooks.admits_legs(problem, carry, carry):
            continue
        if not (strategy.insists or hooks.admits_legs(problem, there, on)):
            continue
        there = passable(roads, there)
        on = passable(roads, on)
        detour = there + carry + on - passable(roads, before.length)
        may_shrink = strategy.insists and instance.has_short_cuts
        if not (may_shrink or hooks.admits_detour(problem, routes, before.robot, detour)):
            continue
        duration = hooks.duration_for(problem, before.robot, task)
        way_in = leg_time(instance, before.robot, before.stop, task, there)
        way_out = leg_time(instance, before.robot, task, after.stop, on)
        busy = fmax(way_in + way_out - before.travel, 0.0) + duration
        own += pricing.cost_of_joining(trial.prices, routes, before.robot, busy, trial.stream)
        for phase in range(before.phase, after.phase + 1):
            offer = offers[count]
            offer.gap = gap
            offer.phase = phase
            offer.own = own
            offer.duration = duration
            offer.carriers = offer.guess = 0.0
            offer.is_short_cut = is_short_cut
            fits = _time_and_price(trial, task, slot, offer, way_in, way_out, ceiling)
            fits = fits and (not problem.has_commitments or commit(trial.commitments, task, offer, there, on, ceiling))
            if fits and uniform(trial.stream) >= blink:
                count += 1
                if hooks.suffices(problem, before.robot, task) and is_alone and offer.carriers <= 1:
                    ceiling = fmin(ceiling, offer.cost + strategy.margin)
    return count


@inner
def _time_and_price(
    trial: Trial, task: int, slot: Slot, offer: Record, there: float, on: float, ceiling: float
) -> bool:
    """Fills in an offer's times and costs, and says whether the task fits at less than `ceiling`.

    `there` and `on` are the travel times to the task, and from it to the next stop.
    """
    problem, routes, prices = trial.problem, trial.routes, trial.prices
    duration = offer.duration
    before = routes.visits[offer.gap]
    after = routes.visits[before.beside[FORWARD]]
    robot, phase = signed(before.robot), signed(offer.phase)
    way_in = Arc(robot, there, signed(before.phase), phase, False)
    way_out = Arc(robot, on, phase, signed(after.phase), is_end(routes.instance, after.stop))
    leaves = leaving(routes, EARLIEST, before.stop)
    offer.head = fmax(slot.head, hooks.cross(problem, EARLIEST, way_in, leaves))
    offer.head = hooks.allowed_time(problem, routes, EARLIEST, task, offer.head)
    offer.latest = fmax(slot.latest, hooks.cross(problem, LATEST, way_out, leaving(routes, LATEST, after.stop)))
    if offer.head + duration + offer.latest > 0 or not hooks.admits_departure(problem, way_in, leaves):
        return False
    if not hooks.admits_start(problem, task, offer.head):
        return False

    offer.robot = robot
    offer.waiting = pricing.cost_of_waiting(prices, robot)
    offer.shared = pricing.cost_for_the_team(prices, robot, task, duration)
    offer.cost = offer.own + offer.shared
    offer.tail = offer.delay = 0.0
    offer.first = -np.inf
    offer.last = np.inf
    if hooks.sides(problem) > TAIL:
        offer.tail = fmax(slot.tail, hooks.cross(problem, TAIL, way_out, tail_after(trial, after.stop)))
        offer.first = rank(trial, before.stop)
        offer.last = rank(trial, after.stop)
        offer.cost += pricing.cost_of_path(prices, offer.head + duration + offer.tail)
    if pricing.delays_cost(prices):
        arrival = hooks.cross(problem, EARLIEST, way_out, offer.head + duration)
        offer.delay = pricing.cost_of_starting(prices, task, offer.head)
        offer.delay += cost_of_arriving(
            prices, routes, before.beside[FORWARD], arrival, ceiling - offer.cost - offer.delay
        )
        offer.cost += offer.delay
    return offer.cost < ceiling
