"""A plan as linked routes, with the times of its stops. It notes what is touched, so that only that is copied."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, inner, records, routine, signed
from muster.kernels.sets import IndexSet, add, clear
from muster.kernels.structs import Struct
from muster.planning.schedule.draft import NEXT_PHASE, Draft, DraftCall
from muster.planning.schedule.instance import BACKWARD, FORWARD, Instance, end_stop, is_end, start_stop
from muster.planning.schedule.legs import leg_time
from muster.planning.schedule.roads import distance, passable
from muster.planning.schedule.rules.carries import carried

# A stop has three times, each of which is the longest path to it along legs and links:
EARLIEST = 0  # the earliest start
LATEST = 1  # minus the latest finish, which is the earliest start if time runs backward
TAIL = 2  # how long the plan goes on after the stop's finish

STATE = records(
    times=("f8", 3),
    duration="f8",  # the duration with the present team
    first_seat="u4",  # a copy of the instance's value, so that it is read along with the times
    causes=("u4", 3),  # for each time, the stop that determines it; the stop itself if its own limit does
    size="u4",  # the size of the team; 0 for a task that is left out
)
# One robot at one stop. A visit's number is that of its seat, and also stands for the gap after it.
VISIT = records(
    length="f8",  # the length of the leg to the next visit, without any calls
    travel="f8",  # the time of that leg, without any calls
    stop="u4",
    robot="u4",
    beside=("u4", 2),  # the next visit in each direction; at the end of a route, the visit itself
    phase="u4",
    calls="u4",  # one more than the row of the first call on the leg, or 0 if it has none
)
ROUTE = records(
    length="f8",  # the whole length, including `carried` and `detour`
    carried="f8",  # the distance moved during tasks
    detour="f8",  # the extra distance for calls
    work="f8",  # the sum of the tasks' durations
    leaves="f8",  # the latest possible departure, where duty counts
    duty="f8",
    tasks="i4",
    calls="i2",
    call_rows="i2",  # the rows of `Routes.calls` in use, including those of dropped calls
)
# A stop at a charger or a depot, on the leg that a visit begins.
CALL = records(
    length="f8",  # the length of the way to the station
    onward="f8",  # the length from the station to the end of the leg
    travel="f8",  # the time of the way to the station
    duration="f8",
    booked="f8",  # the booked start, or else the opening time of the station
    ends_by="f8",
    visit="u4",
    place="u4",
    station="i4",  # the station's number, or -1 once the call has been dropped
    is_last="?",  # whether it is the last call of its leg
)


class Arc(NamedTuple):
    """The way from one visit to the next."""

    robot: int
    travel: float
    first_phase: int
    last_phase: int
    leads_home: bool


class Touched(Struct):
    """The stops and routes that have changed since the last `forget`."""

    stops: IndexSet
    robots: IndexSet  # the robots whose visits have changed

    @staticmethod
    def none(instance: Instance) -> "Touched":
        return Touched(IndexSet.below(len(instance.stops)), IndexSet.below(len(instance.robots)))


class Routes(Struct):
    instance: Instance
    stops: Array
    visits: Array
    robots: Array
    calls: Array  # [R, most calls]
    touched: Touched
    is_summed: Array  # [R] a bit for each rule whose sums along the route are up to date; any change clears them
    postponed: Array  # each stop's latest start that delays no robot's end, where duty counts
    length: float = 0.0  # the length of all routes; rounding errors pile up in it, so only differences count

    @staticmethod
    def of(instance: Instance, draft: Draft) -> "Routes":
        """Builds the visits of a draft. Their legs and times are not worked out yet."""
        seats = instance.stops["first_seat"].tolist()
        sizes = [0] * len(seats)
        numbers, rows, before, after = [], [], [], []
        for robot, last_phase in enumerate(instance.robots["last_phase"].tolist()):
            start = instance.task_count + robot
            end = start + len(instance.robots)
            route, phase = [], 0
            for stop in (start, *draft.routes[robot], end):
                if stop == NEXT_PHASE:
                    phase = min(phase + 1, last_phase)
                    continue
                route.append(seats[stop] + sizes[stop])
                rows.append((stop, robot, last_phase if stop == end else phase))
                sizes[stop] += 1
            numbers += route
            before += [route[0], *route[:-1]]
            after += [*route[1:], route[-1]]
        stops = np.zeros(len(seats), STATE)
        stops["size"] = sizes
        stops[["duration", "first_seat"]] = instance.stops[["duration", "first_seat"]]
        visits = np.zeros(instance.stops["seats"].sum(), VISIT)
        visits[["stop", "robot", "phase"]][numbers] = rows
        visits["beside"][numbers, BACKWARD] = before
        visits["beside"][numbers, FORWARD] = after
        robots = np.zeros(len(instance.robots), ROUTE)
        return Routes.with_nothing_touched(
            instance, stops, visits, robots, np.zeros((len(robots), instance.most_calls), CALL)
        )

    @staticmethod
    def with_nothing_touched(instance: Instance, stops: Array, visits: Array, robots: Array, calls: Array) -> "Routes":
        is_summed, postponed = np.zeros(len(robots), np.uint8), np.zeros(len(stops))
        return Routes(instance, stops, visits, robots, calls, Touched.none(instance), is_summed, postponed)

    def copy(self, instance: Instance | None = None) -> "Routes":
        """Returns a copy. If another `instance` is given, it must have the same seats."""
        arrays = (each.copy() for each in (self.stops, self.visits, self.robots, self.calls))
        return Routes.with_nothing_touched(instance or self.instance, *arrays)

    @property
    def is_planned(self) -> Array:
        """For each task, whether it has a team."""
        return self.stops["size"][: self.instance.task_count] > 0

    def draft(self) -> Draft:
        following = self.visits["beside"][:, FORWARD].tolist()
        stops = self.visits["stop"].tolist()
        phases = self.visits["phase"].tolist()
        routes, tasks = [], self.instance.task_count
        for visit in self.instance.starts["first_seat"].tolist():
            route: list[int] = []
            while stops[ahead := following[visit]] < tasks:
                route += [NEXT_PHASE] * (phases[ahead] - phases[visit]) + [stops[ahead]]
                visit = ahead
            routes.append(route)
        calls = [
            DraftCall(robot, stops[call["visit"]], int(call["station"]), float(call["duration"]), float(call["booked"]))
            for robot in np.flatnonzero(self.robots["calls"]).tolist()
            for call in self.calls[robot, : self.robots["call_rows"][robot]]
            if call["station"] >= 0
        ]
        return Draft(routes, calls)


@routine
def copy_touched(target: Routes, source: Routes, touched: Touched) -> None:
    for index in range(touched.stops.size):
        stop = touched.stops.members[index]
        target.stops[stop] = source.stops[stop]
        for visit in visits_at(source, stop):
            target.visits[visit] = source.visits[visit]
    for index in range(touched.robots.size):
        robot = touched.robots.members[index]
        target.robots[robot] = source.robots[robot]
        target.is_summed[robot] = 0
        for row in range(source.robots[robot].call_rows):
            target.calls[robot, row] = source.calls[robot, row]


@inner
def forget(touched: Touched) -> None:
    clear(touched.stops)
    clear(touched.robots)


@inner
def visits_at(routes: Routes, stop: int) -> range:
    first = signed(routes.stops[stop].first_seat)
    return range(first, first + routes.stops[stop].size)


@inner
def is_planned(routes: Routes, stop: int) -> bool:
    return routes.stops[stop].size > 0


@inner
def following(routes: Routes, visit: int) -> int:
    return signed(routes.visits[visit].beside[FORWARD])


@inner
def preceding(routes: Routes, visit: int) -> int:
    return signed(routes.visits[visit].beside[BACKWARD])


@inner
def first_visit(routes: Routes, robot: int) -> int:
    """Returns the visit at a robot's start."""
    return signed(routes.instance.stops[start_stop(routes.instance, robot)].first_seat)


@inner
def last_visit(routes: Routes, robot: int) -> int:
    """Returns the visit at a robot's end."""
    return signed(routes.instance.stops[end_stop(routes.instance, robot)].first_seat)


@inner
def has_no_work(routes: Routes, robot: int) -> bool:
    return routes.robots[robot].tasks == 0 and not routes.instance.robots[robot].is_out


@inner
def is_unused(routes: Routes, robot: int) -> bool:
    return has_no_work(routes, robot) and routes.robots[robot].calls == 0


@inner
def gap_of(routes: Routes, link: Record) -> float:
    """Returns a link's least time between its stops, for the durations that the present teams give them."""
    gap = link.gap
    for index in range(link.overlaps):
        task = link.spanned[index]
        gap -= routes.stops[task].duration - routes.instance.stops[task].duration
    return gap


@inner
def start_time(routes: Routes, stop: int) -> float:
    return routes.stops[stop].times[EARLIEST]


@inner
def leaving(routes: Routes, side: int, stop: int) -> float:
    """Returns a stop's time on one side plus its duration. For `EARLIEST`, that is the earliest finish."""
    return routes.stops[stop].times[side] + routes.stops[stop].duration


@inner
def connect(routes: Routes, first: int, second: int) -> None:
    """Makes one visit follow another. The leg that `first` had no longer counts."""
    instance = routes.instance
    origin = routes.visits[first]
    goal = routes.visits[second]
    robot = instance.robots[origin.robot]
    length = distance(instance.roads, robot.profile, instance.stops[origin.stop].exit, instance.stops[goal.stop].place)
    length *= robot.odometer
    if origin.calls:
        drop_calls(routes, first)
    routes.is_summed[origin.robot] = 0
    _lengthen(routes, origin.robot, passable(instance.roads, length) - passable(instance.roads, origin.length))
    origin.length = length
    origin.travel = leg_time(instance, origin.robot, origin.stop, goal.stop, passable(instance.roads, length))
    origin.beside[FORWARD] = second
    goal.beside[BACKWARD] = first
    add(routes.touched.stops, origin.stop)
    add(routes.touched.stops, goal.stop)
    add(routes.touched.robots, origin.robot)


@routine
def drop_calls(routes: Routes, number: int) -> None:
    """Removes the calls on the leg that a visit begins."""
    visit = routes.visits[number]
    route = routes.robots[visit.robot]
    detour = -passable(routes.instance.roads, visit.length)
    for row in range(visit.calls - 1, route.call_rows):
        call = routes.calls[visit.robot, row]
        call.station = -1
        route.calls -= 1
        detour += call.length
        if call.is_last:
            detour += call.onward
            break
    add_detour(routes, visit.robot, -detour if route.calls else -route.detour)
    visit.calls = 0
    add(routes.touched.stops, visit.stop)
    add(routes.touched.robots, visit.robot)


@inner
def add_detour(routes: Routes, robot: int, length: float) -> None:
    routes.robots[robot].detour += length
    _lengthen(routes, robot, length)


@inner
def _lengthen(routes: Routes, robot: int, length: float) -> None:
    routes.robots[robot].length += length
    routes.length += length


@inner
def _count_task(routes: Routes, robot: int, task: int, sign: int) -> None:
    carry = sign * carried(routes.instance, robot, task)
    _lengthen(routes, robot, carry)
    routes.robots[robot].carried += carry
    routes.robots[robot].work += sign * routes.stops[task].duration
    routes.robots[robot].tasks += sign


@routine
def add_visit(routes: Routes, task: int, gap: int, phase: int) -> None:
    number = signed(routes.instance.stops[task].first_seat) + routes.stops[task].size
    ahead = following(routes, gap)
    visit = routes.visits[number]
    visit.stop = task
    visit.robot = routes.visits[gap].robot
    visit.phase = phase
    visit.length = 0.0
    visit.calls = 0
    routes.stops[task].size += 1
    _count_task(routes, visit.robot, task, 1)
    connect(routes, gap, number)
    connect(routes, number, ahead)


@routine
def remove_visits(routes: Routes, task: int) -> None:
    for number in visits_at(routes, task):
        visit = routes.visits[number]
        if visit.calls:
            drop_calls(routes, number)
        _count_task(routes, visit.robot, task, -1)
        _lengthen(routes, visit.robot, -passable(routes.instance.roads, visit.length))
        connect(routes, preceding(routes, number), following(routes, number))
    routes.stops[task].size = 0
    add(routes.touched.stops, task)


@routine
def measure_route(routes: Routes, robot: int) -> None:
    """Adds a route up anew, so that rounding does not pile up in its totals."""
    instance = routes.instance
    length = carries = work = 0.0
    tasks = -1
    visit = routes.visits[first_visit(routes, robot)]
    while not is_end(instance, visit.stop):
        length += passable(instance.roads, visit.length)
        carries += carried(instance, robot, visit.stop)
        work += routes.stops[visit.stop].duration
        tasks += 1
        visit = routes.visits[visit.beside[FORWARD]]
    route = routes.robots[robot]
    length += carries + route.detour
    routes.length += length - route.length
    route.carried = carries
    route.length = length
    route.work = work
    route.tasks = tasks
