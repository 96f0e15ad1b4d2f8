"""What the search asks of the rules about what is allowed. Each question calls every rule that has a say in it."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner, routine, signed
from muster.planning.schedule.instance import has_links, is_end
from muster.planning.schedule.legs import leg_time, station_as_origin
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import EARLIEST, LATEST, TAIL, Arc, Routes, following, is_unused, start_time
from muster.planning.schedule.rules import (
    appointments,
    batteries,
    breaks,
    carries,
    durations,
    duty,
    eligibility,
    lags,
    loads,
    makespan,
    pairs,
    pins,
    prizes,
    ranges,
    skills,
    ties,
    ways,
)
from muster.planning.schedule.stations import bookings, calls, table


@inner
def sides(problem: Problem) -> int:
    """Returns how many of a stop's three times are kept up to date. The tail is only needed for a makespan."""
    return TAIL + 1 if makespan.counts(problem.makespan) else TAIL


@inner
def may_serve(problem: Problem, robot: int, task: int, as_a_guest: bool) -> bool:
    is_admitted = pins.admits(problem.pins, problem.instance, robot, task)
    is_admitted &= eligibility.admits(problem.eligibility, robot, task)
    return (as_a_guest | skills.is_useful(problem.skills, robot, task)) & is_admitted


@inner
def skills_of(problem: Problem, robot: int) -> int:
    """Returns a robot's skills as a bit mask."""
    return problem.skills.skill_bits[robot]


@inner
def needs_of(problem: Problem, task: int) -> int:
    """Returns the skills that a task needs as a bit mask."""
    return problem.skills.need_bits[task]


@inner
def suffices(problem: Problem, robot: int, task: int) -> bool:
    """Whether a robot has the skills to do a task alone."""
    return skills.suffices(problem.skills, robot, task)


@inner
def duration_for(problem: Problem, robot: int, task: int) -> float:
    return durations.for_member(problem.durations, problem.instance, robot, task)


@inner
def distance_during(problem: Problem, robot: int, task: int) -> float:
    return carries.carried(problem.instance, robot, task)


@inner
def prepare_for_offers(problem: Problem, routes: Routes, task: int) -> None:
    """Prepares a task for collecting offers, by giving it the longest duration that any team could."""
    durations.set_to_longest(problem.durations, routes, task)


@inner
def before_loading(problem: Problem, routes: Routes) -> None:
    """Prepares routes that have their visits, but no legs yet."""
    durations.set_from_teams(problem.durations, routes)


@inner
def after_loading(problem: Problem, routes: Routes, robot: int) -> None:
    """Completes a route that has its legs, but no times yet."""
    calls.attach(problem.stations, routes, robot)


@inner
def admits_start(problem: Problem, task: int, time: float) -> bool:
    return durations.admits_start(problem.durations, task, time)


@inner
def partner_before(problem: Problem, task: int) -> int:
    """Returns the task that precedes this one and is inserted and removed with it (its pickup), or -1."""
    return pairs.pickup_of(problem.pairs, task)


@inner
def partner_after(problem: Problem, task: int) -> int:
    """Returns the task that follows this one and is inserted and removed with it (its delivery), or -1."""
    return pairs.delivery_of(problem.pairs, task)


@inner
def next_mate(problem: Problem, task: int) -> int:
    """Returns the next task in the ring of those that must share a team. A task without mates gets itself."""
    return problem.ties.ring[task] if ties.exist(problem.ties) else task


@inner
def has_same_team_ties(problem: Problem) -> bool:
    """Whether some tasks must share a team without being a pickup and its delivery."""
    return problem.ties.has_leaders


@inner
def planned_mate(problem: Problem, routes: Routes, task: int) -> int:
    """Returns a planned task that must have the same team as this one, or -1."""
    return ties.planned_mate(problem.ties, routes, task)


@inner
def has_few_candidates(problem: Problem, task: int) -> bool:
    """Whether so few robots may serve a task that they are unlikely to be near it."""
    uses_a_unit = problem.skills.need_bits[task] >> problem.skills.first_resource != 0
    return pins.has_team(problem.pins, task) or uses_a_unit or eligibility.is_choosy(problem.eligibility, task)


@inner
def is_required(problem: Problem, task: int) -> bool:
    return prizes.is_required(problem.prizes, task)


@inner
def awaited(problem: Problem, routes: Routes, task: int) -> int:
    """Returns a task that has to be planned before this one can be, or -1."""
    if ties.exist(problem.ties):
        return _awaited_with_ties(problem, routes, task)
    return lags.missing_predecessor(routes, task) if has_links(routes.instance) else -1


@routine
def _awaited_with_ties(problem: Problem, routes: Routes, task: int) -> int:
    if pairs.is_missing(routes, pairs.pickup_of(problem.pairs, task)):
        return pairs.pickup_of(problem.pairs, task)
    if ties.lacks_its_leader(problem.ties, routes, task) and problem.ties.awaits_its_leader[task]:
        return problem.ties.leaders[task]
    return lags.missing_predecessor(routes, task)


@inner
def allowed_time(problem: Problem, routes: Routes, side: int, stop: int, time: float) -> float:
    """Moves a stop's time on the given side to the nearest one that does not fall between two of its windows."""
    if not appointments.exist(problem.appointments) or side == TAIL:
        return time
    if side == EARLIEST:
        return appointments.next_start(problem.appointments, stop, time)
    start = -time - routes.stops[stop].duration
    latest = appointments.last_start(problem.appointments, stop, start)
    return time if latest == start else -latest - routes.stops[stop].duration


@inner
def own_limit(problem: Problem, routes: Routes, side: int, stop: int) -> float:
    """Returns a stop's time on the given side by its own window alone, without legs and links."""
    if side == EARLIEST:
        return routes.instance.stops[stop].opens
    return -durations.latest_finish(problem.durations, routes, stop) if side == LATEST else 0.0


@inner
def admits_legs(problem: Problem, there: float, on: float) -> bool:
    return ways.admits(problem.instance.roads, fmax(there, on))


@inner
def admits_detour(problem: Problem, routes: Routes, robot: int, detour: float) -> bool:
    return ranges.admits(problem.ranges, routes, robot, detour)


@inner
def admits_departure(problem: Problem, arc: Arc, leaves: float) -> bool:
    return breaks.admits(problem.breaks, arc, leaves)


@inner
def cross(problem: Problem, side: int, arc: Arc, leaves: float) -> float:
    """Returns when a robot that leaves one end of an arc can start at the other."""
    if arc.first_phase == arc.last_phase:
        return leaves + arc.travel
    return breaks.cross(problem.breaks, side, arc, leaves)


@inner
def last_arc(routes: Routes, visit: int) -> Arc:
    """Returns the part of a visit's outgoing leg that comes after any calls. The leg's breaks are taken there."""
    before, after = routes.visits[visit], routes.visits[following(routes, visit)]
    robot, leads_home = signed(before.robot), is_end(routes.instance, after.stop)
    travel = before.travel
    if before.calls:
        last = routes.calls[robot, calls.rows_of(routes, visit).stop - 1]
        travel = leg_time(routes.instance, robot, station_as_origin(last.place), after.stop, last.onward)
    last_phase = before.phase if leads_home and is_unused(routes, robot) else after.phase
    return Arc(robot, travel, signed(before.phase), signed(last_phase), leads_home)


@routine
def cross_leg(problem: Problem, routes: Routes, side: int, visit: int, time: float) -> float:
    """Works like `cross`, for the whole leg that a visit begins, with its calls."""
    if side == EARLIEST:
        return cross(problem, side, last_arc(routes, visit), calls.cross(routes, side, visit, time))
    return calls.cross(routes, side, visit, cross(problem, side, last_arc(routes, visit), time))


@inner
def wanted_by(problem: Problem, task: int) -> float:
    """Returns the time by which a task should start."""
    return problem.wanted_by[task]


@inner
def shake_route(problem: Problem, routes: Routes, robot: int, stream: Array) -> int:
    """Randomly changes what a robot does between its tasks. Returns the visit whose times that affects, or -1."""
    return breaks.move_one(problem.breaks, routes, robot, stream)


@inner
def may_strand(problem: Problem) -> bool:
    """Whether `is_stranded` can ever hold."""
    return has_links(problem.instance) or ties.exist(problem.ties) or problem.instance.roads.no_way < np.inf


@inner
def is_stranded(problem: Problem, routes: Routes, task: int) -> bool:
    """Whether a planned task has lost something that it depends on."""
    is_alone = pairs.is_missing(routes, pairs.delivery_of(problem.pairs, task))
    is_alone |= ties.lacks_its_leader(problem.ties, routes, task)
    is_cut_off = problem.instance.roads.no_way < np.inf and ways.is_cut_off(routes, task)
    return awaited(problem, routes, task) >= 0 or is_alone or is_cut_off


@inner
def may_split_route(problem: Problem, routes: Routes, gap: int) -> bool:
    """Whether another robot could take over the rest of a route from a gap on."""
    return not (pairs.exist(problem.pairs) and pairs.is_under_way(problem.pairs, routes, gap))


@routine
def is_supplied(problem: Problem, routes: Routes, robot: int) -> bool:
    """Whether a route has the charge and the room that it needs, with the calls that it has."""
    has_charge = not problem.batteries.exist or batteries.admits(problem.batteries, problem.stations, routes, robot)
    return has_charge and loads.admits(problem.loads, problem.stations, routes, robot, False)


@inner
def can_be_supplied(problem: Problem, routes: Routes, robot: int) -> bool:
    """Returns False if no choice of calls could give a route the charge and the room that it needs."""
    if not table.exist(problem.stations):
        return is_supplied(problem, routes, robot)
    return loads.admits(problem.loads, problem.stations, routes, robot, problem.loads.reloads[robot])


@inner
def postpones(problem: Problem) -> bool:
    """Whether plans put work off as far as that delays no robot's end."""
    return problem.duty.counts


@inner
def may_postpone(problem: Problem, task: int) -> bool:
    """Whether a task may be put off.

    It may not if it shares a dock with calls, which are booked around its earliest start.
    """
    is_shared = False
    for pool in range(len(problem.stations.rooms) if len(problem.stations.users) else 0):
        is_shared |= problem.stations.task_needs[task, pool] > 0
    return not is_shared


@inner
def latest_departure(problem: Problem, routes: Routes, first: int, start: float) -> float:
    """Returns the latest time at which a robot can leave its `first` visit and begin the next at `start`."""
    if routes.visits[first].calls:
        leaves = -cross_leg(problem, routes, LATEST, first, -start)
    else:
        leaves = breaks.latest_departure(problem.breaks, last_arc(routes, first), start)
    return fmax(leaves, start_time(routes, routes.visits[first].stop))


@inner
def time_away(problem: Problem, routes: Routes, robot: int, leaves: float) -> float:
    return duty.of_route(problem.duty, routes, robot, leaves)


@inner
def admits_whole(problem: Problem, routes: Routes) -> bool:
    """Checks the rules that a change can break in routes that it has not touched."""
    is_admitted = True
    for robot in range(len(routes.robots) if len(problem.stations.users) else 0):
        is_admitted &= not bookings.has_lost_a_booking(problem.stations, routes, robot)
    return is_admitted


@inner
def admits_route(problem: Problem, routes: Routes, robot: int) -> bool:
    """Checks a route that has changed. Its totals must be up to date."""
    return ranges.admits(problem.ranges, routes, robot, 0.0) and duty.admits(problem.duty, routes, robot)
