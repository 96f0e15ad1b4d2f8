"""A plan as linked routes, with the times of its stops."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, records
from muster.planning.draft import NEXT_BREAK, Draft
from muster.planning.problem import BACKWARD, FORWARD, Problem
from muster.planning.roads import distance

# One robot at one stop. A visit's number is that of its seat.
VISIT = records(
    length="f8",  # of the leg to the next visit
    travel="f8",  # the time that this takes
    stop="u4",
    robot="u4",
    next_break="u4",  # the first of the problem's breaks that the robot has yet to take
)


class Routes(NamedTuple):
    memory: Array  # holds all the others, so that a plan is copied in one go
    visits: Array
    beside: Array  # [2, visits] the next visit on each side; at the end of a route, the visit itself
    times: Array  # [2, stops] the earliest start, and minus the latest finish
    causes: Array  # [2, stops] the stop that holds each time where it is; itself, if its own limit does
    sizes: Array  # [stops] of the teams; 0 for a task that is left out
    lengths: Array  # [R] of the routes

    @staticmethod
    def blank(problem: Problem) -> "Routes":
        seats, stops = int(problem.stops["seats"].sum()), len(problem.stops)
        shapes = [(VISIT, (seats,)), ("u4", (2, seats)), ("f8", (2, stops)), ("u4", (2, stops)), ("u4", (stops,))]
        shapes.append(("f8", (len(problem.robots),)))
        layout = np.dtype([("", kind, shape) for kind, shape in shapes], align=True)
        whole = np.zeros(1, layout)
        return Routes(whole.view(np.uint64), *(whole[name][0] for name in layout.names or ()))

    @staticmethod
    def of(problem: Problem, draft: Draft) -> "Routes":
        """The visits of a draft. Their legs and times are not worked out yet."""
        routes, tasks, robots = Routes.blank(problem), len(problem.tasks), len(problem.robots)
        seats, sizes = problem.stops["first_seat"].tolist(), [0] * len(problem.stops)
        numbers, rows, before, after = [], [], [], []
        for robot, (pause, last_break) in enumerate(problem.robots[["first_break", "last_break"]].tolist()):
            route = []
            for stop in (tasks + robot, *draft.routes[robot], tasks + robots + robot):
                if stop == NEXT_BREAK:
                    pause = min(pause + 1, last_break)
                    continue
                route.append(seats[stop] + sizes[stop])
                rows.append((stop, robot, last_break if stop >= tasks + robots else pause))
                sizes[stop] += 1
            numbers += route
            before += [route[0], *route[:-1]]
            after += [*route[1:], route[-1]]
        routes.visits[["stop", "robot", "next_break"]][numbers] = rows
        routes.beside[BACKWARD, numbers], routes.beside[FORWARD, numbers], routes.sizes[:] = before, after, sizes
        return routes

    def copy(self, problem: Problem) -> "Routes":
        routes = Routes.blank(problem)
        routes.memory[:] = self.memory
        return routes

    def draft(self, problem: Problem) -> Draft:
        following, tasks = self.beside[FORWARD].tolist(), len(problem.tasks)
        stops, breaks = self.visits["stop"].tolist(), self.visits["next_break"].tolist()
        routes = []
        for visit in problem.stops["first_seat"][tasks : tasks + len(problem.robots)].tolist():
            route: list[int] = []
            while stops[ahead := following[visit]] < tasks:
                route += [NEXT_BREAK] * (breaks[ahead] - breaks[visit]) + [stops[ahead]]
                visit = ahead
            routes.append(route)
        return Draft(routes)


@inner
def copy_into(target: Routes, source: Routes) -> None:
    for index in range(len(source.memory)):
        target.memory[index] = source.memory[index]


@inner
def start_of(problem: Problem, robot: int) -> int:
    """The visit that a robot's route begins with."""
    return problem.stops[len(problem.tasks) + robot].first_seat


@inner
def is_end(problem: Problem, stop: int) -> bool:
    return stop >= len(problem.tasks) + len(problem.robots)


@inner
def is_unused(problem: Problem, routes: Routes, robot: int) -> bool:
    first_stop = routes.visits[routes.beside[FORWARD, start_of(problem, robot)]].stop
    return is_end(problem, first_stop) and not problem.robots[robot].is_out


@inner
def passable(problem: Problem, length: float) -> float:
    """A leg with no way may stand in a half-built plan. Until it is gone it takes no time and no range."""
    return length if length < problem.no_way else 0.0


@inner
def carried(problem: Problem, robot: int, task: int) -> float:
    """How far a robot moves during a task."""
    job = problem.stops[task]
    return 0.0 if job.place == job.exit else distance(problem.roads, problem.robots[robot].profile, job.place, job.exit)


@inner
def connect(problem: Problem, routes: Routes, first: int, second: int) -> None:
    """Makes one visit follow another. The leg that `first` had no longer counts."""
    visit, goal = routes.visits[first], problem.stops[routes.visits[second].stop].place
    robot = problem.robots[visit.robot]
    length = distance(problem.roads, robot.profile, problem.stops[visit.stop].exit, goal)
    routes.lengths[visit.robot] += passable(problem, length) - passable(problem, visit.length)
    visit.length, visit.travel = length, passable(problem, length) * robot.pace
    routes.beside[FORWARD, first], routes.beside[BACKWARD, second] = second, first


@inner
def add_visit(problem: Problem, routes: Routes, task: int, after: int, next_break: int) -> None:
    number, following = problem.stops[task].first_seat + routes.sizes[task], routes.beside[FORWARD, after]
    visit, robot = routes.visits[number], routes.visits[after].robot
    visit.stop, visit.robot, visit.next_break, visit.length = task, robot, next_break, 0.0
    routes.sizes[task] += 1
    routes.lengths[robot] += carried(problem, robot, task)
    connect(problem, routes, after, number)
    connect(problem, routes, number, following)


@inner
def remove_visits(problem: Problem, routes: Routes, task: int) -> None:
    first = problem.stops[task].first_seat
    for number in range(first, first + routes.sizes[task]):
        visit = routes.visits[number]
        routes.lengths[visit.robot] -= passable(problem, visit.length) + carried(problem, visit.robot, task)
        connect(problem, routes, routes.beside[BACKWARD, number], routes.beside[FORWARD, number])
    routes.sizes[task] = 0
