"""Simulates a meeting, step for step as the world's rules would play it."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, distance, entry, fmax, fmin, inner, records
from muster.planning.delivery.agenda import ENOUGH, FULL, IF_EMPTY, KEYS, NOTHING, SIZE, TASK, Agenda, fill_of, member
from muster.planning.delivery.legs import DeliveryState, after, be_busy_until, fetch, move, note, steps_for, steps_to
from muster.planning.delivery.problem import Problem

# One member of the meeting that is being simulated: its way there, its times, and the goods that it has and gives.
ATTENDEE = records(length="f8", arrives="f8", begins="f8", ends="f8", load="f8", rate="f8", given="f8")
NOT_HELD = -1.0


@entry
def simulate_meetings(problem: Problem, day: DeliveryState, agenda: Agenda, first: int, guests: Array) -> None:
    for place in range(first, agenda.length[0]):
        hold(problem, day, agenda.meetings[place], guests)


@inner
def hold(problem: Problem, day: DeliveryState, meeting: Array, guests: Array) -> float:
    """Simulates a meeting and updates `day`. Returns when it opens, or `NOT_HELD` if it has nothing to deliver."""
    task, guests = meeting[TASK], guests[: meeting[SIZE]]
    site = day.sites[task]
    if site.left <= TOLERANCE:
        return NOT_HELD
    goods = _load(problem, day, meeting)
    if goods <= TOLERANCE:
        return NOT_HELD
    for seat, guest in enumerate(guests):
        robot = member(meeting, seat)
        unit, state = problem.robots[robot], day.robots[robot]
        guest.length, guest.load, guest.rate = (
            distance(problem.sites[state.place], problem.sites[task]),
            state.load,
            unit.rate,
        )
        # A robot may not even set off for a task before its release.
        leaves = fmax(state.time, problem.sites[task].release)
        guest.begins = guest.arrives = after(problem, unit, leaves, steps_to(problem, day, robot, task, guest.length))
    is_last = goods >= site.left - TOLERANCE
    opens, closes = _agree_on_times(problem, site, meeting, guests, is_last)
    _share_out(meeting, guests, site.left if is_last else np.inf, closes)
    _leave(problem, day, meeting, guests, closes)
    totals = day.totals[0]
    totals.left -= site.left if is_last else goods
    totals.unfinished -= 1 if is_last else 0
    totals.makespan = fmax(totals.makespan, closes)
    site.left, site.busy_until = 0.0 if is_last else site.left - goods, fmax(site.busy_until, closes)
    return opens


@inner
def _load(problem: Problem, day: DeliveryState, meeting: Array) -> float:
    """Sends members by a depot, and returns what they then have between them."""
    goods = 0.0
    for seat in range(meeting[SIZE]):
        goods += day.robots[member(meeting, seat)].load
    for seat in range(meeting[SIZE]):
        robot, fill = member(meeting, seat), fill_of(meeting, seat)
        capacity, load = problem.robots[robot].capacity, day.robots[robot].load
        if fill == NOTHING or (fill == IF_EMPTY and load > TOLERANCE):
            continue
        wanted = day.sites[meeting[TASK]].left - goods if fill == ENOUGH else capacity * fill / FULL - load
        if fmin(wanted, capacity - load) > TOLERANCE:
            goods += fetch(problem, day, robot, meeting[TASK], fmin(wanted, capacity - load))
    return goods


@inner
def _agree_on_times(
    problem: Problem, site: Record, meeting: Array, guests: Array, is_last: bool
) -> tuple[float, float]:
    """Sets when each member begins and ends, so that none has an outage meanwhile. Returns the first and last time."""
    while True:
        opens, first, closes = 0.0, np.inf, 0.0
        for seat in range(meeting[KEYS]):
            opens = fmax(opens, guests[seat].begins)
        for guest in guests:
            guest.begins = fmax(guest.begins, opens)
            guest.ends = guest.begins + steps_for(guest.load, guest.rate)
            if guest.load > TOLERANCE / 2:
                first, closes = fmin(first, guest.begins), fmax(closes, guest.ends)
        if is_last:
            closes = _last_step(guests, site.left, first, closes)
        if is_last and closes <= site.busy_until:  # it counts on what the earlier meetings deliver
            for guest in guests:
                guest.begins += site.busy_until + 1 - closes
            continue
        is_agreed = True
        for seat, guest in enumerate(guests):
            unit = problem.robots[member(meeting, seat)]
            guest.ends = closes if seat < meeting[KEYS] else fmin(guest.ends, closes)
            for number in range(unit.first_outage, unit.last_outage):
                outage = problem.outages[number]
                if guest.begins < fmin(guest.ends, outage.ends) and outage.begins < guest.ends:
                    guest.begins, is_agreed = outage.ends, False
        if is_agreed:
            return first, closes


@inner
def _unloaded(guest: Record, time: float) -> float:
    return fmin(guest.load, guest.rate * fmax(time - guest.begins, 0.0))


@inner
def _last_step(guests: Array, amount: float, too_soon: float, enough: float) -> float:
    """Returns the first step by which the members have unloaded `amount`, by bisection."""
    while enough - too_soon > 1:
        time, unloaded = np.floor((too_soon + enough) / 2), 0.0
        for guest in guests:
            unloaded += _unloaded(guest, time)
        too_soon, enough = (too_soon, time) if unloaded >= amount - TOLERANCE / 2 else (time, enough)
    return enough


@inner
def _share_out(meeting: Array, guests: Array, amount: float, closes: float) -> None:
    """Sets what each member gives. In the step that finishes a task, robots unload in the order of their numbers."""
    for guest in guests:
        guest.given = guest.load if amount == np.inf else _unloaded(guest, closes - 1)
        amount -= guest.given
    for seat in range(len(guests) if amount < np.inf else 0):
        rest = amount
        for other in range(len(guests)):
            if member(meeting, other) < member(meeting, seat):
                rest -= _unloaded(guests[other], closes) - _unloaded(guests[other], closes - 1)
        guests[seat].given = fmin(_unloaded(guests[seat], closes), guests[seat].given + fmax(rest, 0.0))


@inner
def _leave(problem: Problem, day: DeliveryState, meeting: Array, guests: Array, closes: float) -> None:
    """Updates the robots' states after a meeting. A member that is not needed and would give nothing does not come."""
    task = meeting[TASK]
    for seat, guest in enumerate(guests):
        robot = member(meeting, seat)
        if seat < meeting[KEYS] or guest.given > 0:
            note(day, robot, task, fmax(day.robots[robot].time, problem.sites[task].release), guest.arrives)
            note(day, robot, task, guest.begins, guest.ends)
            move(problem, day, robot, task, guest.length)
            be_busy_until(day, robot, guest.ends)
            day.robots[robot].load -= guest.given
            if closes > problem.limit:
                day.totals[0].late += fmax(guest.given - _unloaded(guest, problem.limit), 0.0)
