"""A schedule scenario as the planners read it, and a plan in the form that the search changes."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from muster.worlds.compiled import records
from muster.worlds.contract import Array
from muster.worlds.schedule.scenario import ScheduleScenario
from muster.worlds.schedule.tables import pack

Routes = Mapping[str, Sequence[str]]

ROBOT = records(
    start="i8",
    end="i8",
    pace="f8",  # time for each unit of distance
    available="f8",
    skill_bits="i8",
    species="i8",  # equal for equal skills
    next_twin="i8",  # in a ring of robots that differ only in how they start
)
TASK = records(duration="f8", release="f8", need_bits="i8", first_link="i8", last_link="i8")


class Problem(NamedTuple):
    """A task with no needs is given a need for one more skill, which every robot has."""

    robots: Array  # [R]
    tasks: Array  # [T] a task's predecessors are `earlier[first_link:last_link]`
    earlier: Array
    levels: Array  # [species, skills]
    needs: Array  # [T, skills]
    distances: Array  # [places, places]; task j is place j
    distances_to: Array  # its transpose, so that both ways are read along a row
    unit: float  # the time of a typical task and the trip to it

    @staticmethod
    def of(scenario: ScheduleScenario) -> "Problem":
        packed = pack([scenario])
        fleet, jobs, skills, needs, distances = (
            table[0] for table in (packed.robots, packed.tasks, packed.skills, packed.needs, packed.distances)
        )
        if (needless := ~needs.any(1)).any():
            skills, needs = np.c_[skills, np.ones(len(skills))], np.c_[needs, needless]
        robots, tasks = np.zeros(len(fleet), ROBOT), np.zeros(len(jobs), TASK)
        robots["start"], robots["end"], robots["pace"] = fleet["start"], fleet["end"], 1 / fleet["speed"]
        robots["available"], robots["skill_bits"] = fleet["free_at"], _bits(skills)
        species: dict[bytes, int] = {}
        twins: dict[object, list[int]] = {}
        for index, robot in enumerate(robots):
            robot["species"] = species.setdefault(skills[index].tobytes(), len(species))
            twins.setdefault((robot["species"], robot["end"], robot["pace"]), []).append(index)
        for ring in twins.values():
            robots["next_twin"][ring] = ring[1:] + ring[:1]
        levels = np.zeros((len(species), skills.shape[1]))
        levels[robots["species"]] = skills

        links = packed.links[0][packed.links[0][:, 1].argsort(kind="stable")]
        bounds = links[:, 1].searchsorted(np.arange(len(tasks) + 1))
        tasks["duration"], tasks["release"], tasks["need_bits"] = (jobs["duration"], jobs["release"], _bits(needs))
        tasks["first_link"], tasks["last_link"] = bounds[:-1], bounds[1:]
        transposed = distances if scenario.distances is None else distances.T.copy()
        unit = (jobs["duration"].mean() + distances[:, : len(tasks)].mean() / fleet["speed"].mean()) / 2
        return Problem(robots, tasks, links[:, 0].copy(), levels, needs, distances, transposed, float(unit) or 1.0)

    def predecessors(self, task: int) -> list[int]:
        return self.earlier[self.tasks[task]["first_link"] : self.tasks[task]["last_link"]].tolist()

    def largest_team(self) -> int:
        """No team in which every member reduces some need can be larger."""
        weakest = np.where(self.levels > 0, self.levels, np.inf).min(0)
        return int(min(len(self.robots), max(1, np.ceil(self.needs / weakest).sum(1).max())))


def _bits(levels: Array) -> Array:
    return (levels > 0) @ (1 << np.arange(levels.shape[1]))


class Solution(NamedTuple):
    """One order of all tasks and a team for each, which cannot deadlock.

    A task with an empty team is waiting to be put back. It keeps its place in the order, so that
    precedence still holds through it.
    """

    order: Array  # [T]
    sizes: Array  # [T]
    teams: Array  # [T, largest team]
    starts: Array  # [T] the earliest
    tails: Array  # [T] the longest path from each task's start to the end

    @staticmethod
    def empty(order: Sequence[int], largest_team: int) -> "Solution":
        count = len(order)
        teams = np.zeros((count, largest_team), np.uint16)
        return Solution(np.array(order, np.uint32), np.zeros(count, np.int64), teams, np.zeros(count), np.zeros(count))

    @staticmethod
    def of(routes: Routes, scenario: ScheduleScenario, problem: Problem) -> "Solution":
        """Takes routes that have passed the checker."""
        index = {task.name: number for number, task in enumerate(scenario.tasks)}
        waits_for = {task: problem.predecessors(task) for task in index.values()}
        teams: list[list[int]] = [[] for _ in index]
        for robot, entry in enumerate(scenario.robots):
            route = [index[name] for name in routes.get(entry.name, ())]
            for task in route:
                teams[task].append(robot)
            for earlier, later in pairwise(route):
                waits_for[later].append(earlier)
        order = list(TopologicalSorter(waits_for).static_order())
        solution = Solution.empty(order, max(problem.largest_team(), *map(len, teams)))
        for task, team in enumerate(teams):
            solution.sizes[task], solution.teams[task, : len(team)] = len(team), team
        return solution

    def copy(self) -> "Solution":
        return Solution(*(array.copy() for array in self))

    def routes(self, scenario: ScheduleScenario) -> dict[str, list[str]]:
        routes: dict[str, list[str]] = {robot.name: [] for robot in scenario.robots}
        for task in self.order.tolist():
            for robot in self.teams[task, : self.sizes[task]].tolist():
                routes[scenario.robots[robot].name].append(scenario.tasks[task].name)
        return routes
