"""Schedule episodes as the arrays that the kernel works on.

Distances are between places: first the tasks, then the robots' starts and ends. In an observation,
row 0 is pass and row 1 + j is task j.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from muster.arithmetic import ROUNDING, Array, need_less_rounding
from muster.kernels.compiled import records
from muster.problems.scenario import kind_of
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.geography import Geography
from muster.problems.schedule.scenario import ScheduleScenario

PASS = 0
NOWHERE = -1

EPISODE = records(
    robots="i8",
    tasks="i8",
    limit="f8",
    incomplete="i8",  # the number of tasks without a complete team
    half_filled="i8",  # the number of incomplete teams that have a member
    chooser="i8",  # the robot that decides next, or `NOWHERE`
    may_pass="?",
    makespan="f8",  # the makespan that the features use: when every robot, even an unused one, would be home
    travelled="f8",
    waited="f8",
    # The features' units are the mean of a typical duration and a typical trip's time, and that trip's length.
    time="f8",
    length="f8",
)
ROBOT = records(
    start="i8",
    end="i8",
    speed="f8",
    kind="i8",
    place="i8",  # the place where it was last free
    free_at="f8",  # the time from which it is free, which at first is its `available_from`
    waits_at="i8",  # the task in whose incomplete team it waits, or `NOWHERE`
    arrives_at="f8",
    started_at="f8",  # the start of its last task
    passed="?",
    left_at="f8",  # the latest departure that keeps the start of its first task
    busy="f8",  # the time that it has travelled and worked
)
TASK = records(
    duration="f8",
    release="f8",
    ready="f8",  # the latest of its release, its members' arrivals and its predecessors' finishes
    blockers="i8",  # the number of its predecessors whose teams are incomplete
    members="i8",
    complete="?",
    supplied="f8",  # the sum of all its team's skills
    chain="f8",  # the longest run of durations among the tasks that must follow
)


class Tables(NamedTuple):
    episodes: Array  # [B]
    robots: Array  # [B, N]
    tasks: Array  # [B, T]
    skills: Array  # [B, N, skills]
    needs: Array  # [B, T, skills]
    gaps: Array  # [B, T, skills] needs that are not met yet
    crowds: Array  # [B, T, skills] how much incomplete work for each skill lies near each task
    skill_weights: Array  # [B, skills] one over a typical robot's level
    points: Array  # [B, places, 2] on a plane, for features and pictures
    distances: Array  # [B, places, places]
    links: Array  # [B, links, 2] (earlier, later), with NOWHERE as padding


def blank(episodes: int, robots: int, tasks: int, skills: int, places: int, links: int) -> Tables:
    return Tables(
        np.zeros(episodes, EPISODE),
        np.zeros((episodes, robots), ROBOT),
        np.zeros((episodes, tasks), TASK),
        np.zeros((episodes, robots, skills)),
        np.zeros((episodes, tasks, skills)),
        np.zeros((episodes, tasks, skills)),
        np.zeros((episodes, tasks, skills)),
        np.zeros((episodes, skills)),
        np.zeros((episodes, places, 2)),
        np.zeros((episodes, places, places)),
        np.full((episodes, links, 2), NOWHERE),
    )


def pack(scenarios: Sequence[ScheduleScenario], skills: Sequence[str] = (), kinds: Sequence[str] = ()) -> Tables:
    """Returns the tables of these scenarios. Skills take the given order or, if there is none, each scenario's own."""
    maps = [_number_places(scenario) for scenario in scenarios]
    tables = blank(
        len(scenarios),
        max(len(scenario.robots) for scenario in scenarios),
        max(len(scenario.tasks) for scenario in scenarios),
        len(skills) or max(len(scenario.skills) for scenario in scenarios),
        max(len(places.places) for places, _ in maps),
        max(sum(len(set(task.predecessors)) for task in scenario.tasks) for scenario in scenarios),
    )
    for index, (scenario, (places, trips)) in enumerate(zip(scenarios, maps)):
        robots, tasks, names = scenario.robots, scenario.tasks, skills or scenario.skills
        limit = scenario.limit * (1 + ROUNDING) if scenario.limit else np.inf
        tables.episodes[["robots", "tasks", "limit"]][index] = (len(robots), len(tasks), limit)
        tables.robots[["start", "end", "speed", "free_at", "kind"]][index, : len(robots)] = [
            (start, end, robot.speed, robot.available_from, kinds.index(kind_of(robot)) if kinds else 0)
            for robot, (start, end) in zip(robots, trips)
        ]
        tables.tasks[["duration", "release"]][index, : len(tasks)] = [(task.duration, task.release) for task in tasks]
        tables.skills[index, : len(robots), : len(names)] = [[r.skills.get(name, 0) for name in names] for r in robots]
        tables.needs[index, : len(tasks), : len(names)] = [
            [need_less_rounding(t.needs.get(name, 0)) for name in names] for t in tasks
        ]
        size = len(places.places)
        tables.points[index, :size] = places.points()
        # A matrix may lack the legs that no plan can have.
        tables.distances[index, :size, :size] = np.nan_to_num(places.distances(), copy=False, posinf=0)
        links = scenario.precedences()
        tables.links[index, : len(links)] = np.reshape(links, (-1, 2))
    return tables


def _number_places(scenario: ScheduleScenario) -> tuple[Geography, list[tuple[int, int]]]:
    """Numbers the places so that task j is place j. Returns them, and each robot's start and end."""
    places = Geography(Atlas(scenario))
    for task in scenario.tasks:
        places.add(places.atlas.site(task), apart=True)
    trips = [places.atlas.trip(robot) for robot in scenario.robots]
    return places, [(places.add(start), places.add(end or start)) for start, end in trips]


def unpack(tables: Tables, index: int, name: str, skills: Sequence[str], kinds: Sequence[str]) -> ScheduleScenario:
    """Returns the scenario of a drawn episode that has not started."""
    episode, points = tables.episodes[index], tables.points[index].tolist()
    robots = [
        {
            "name": f"r{n}",
            "kind": kinds[robot["kind"]],
            "position": points[robot["start"]],
            "speed": robot["speed"],
            "skills": dict(zip(skills, tables.skills[index, n])),
        }
        for n, robot in enumerate(tables.robots[index, : episode["robots"]])
    ]
    tasks = [
        {
            "name": f"t{n}",
            "position": points[n],
            "duration": task["duration"],
            "release": task["release"],
            "needs": dict(zip(skills, tables.needs[index, n])),
            "after": [f"t{earlier}" for earlier, later in tables.links[index] if later == n],
        }
        for n, task in enumerate(tables.tasks[index, : episode["tasks"]])
    ]
    return ScheduleScenario.model_validate({"name": name, "robots": robots, "tasks": tasks})
