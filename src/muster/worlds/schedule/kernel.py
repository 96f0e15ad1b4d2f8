"""Builds schedules one choice at a time, compiled."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import kernel
from muster.worlds.contract import Outcome
from muster.worlds.schedule.tables import NOWHERE, PASS, Tables
from muster.worlds.skills import set_skill_weights


class Bank(NamedTuple):
    """The working space of the banker's test, which keeps half-filled teams from deadlocking."""

    pool: Array  # [skills] the skills of the robots that are free, or can be freed
    released: Array  # [N] whether each robot has been counted

    @staticmethod
    def of(tables: Tables) -> "Bank":
        _, robots, skills = tables.skills.shape
        return Bank(np.zeros(skills), np.zeros(robots, bool))


@kernel
def prepare(tables: Tables) -> None:
    """Derives the starting state of freshly drawn or packed episodes."""
    for index, episode in enumerate(tables.episodes):
        tasks, distances = tables.tasks[index], tables.distances[index]
        episode.incomplete, episode.chooser = episode.tasks, NOWHERE
        speed = duration = length = 0.0
        for robot in tables.robots[index, : episode.robots]:
            robot.place, robot.waits_at = robot.start, NOWHERE
            speed += robot.speed / episode.robots
            for task in range(episode.tasks):
                length += distances[robot.start, task] / episode.robots / episode.tasks / 2
        for task in range(episode.tasks):
            tasks[task].ready = tasks[task].release
            duration += tasks[task].duration / episode.tasks
            for skill in range(tables.needs.shape[2]):
                tables.gaps[index, task, skill] = tables.needs[index, task, skill]
            for other in range(episode.tasks):
                length += distances[task, other] / episode.tasks**2 / 2
        episode.length = length or 1.0
        episode.time = (duration + length / speed) / 2 or 1.0
        for link in tables.links[index, ::-1]:
            if link[0] != NOWHERE:
                earlier, later = tasks[link[0]], tasks[link[1]]
                later.blockers += 1
                earlier.chain = max(earlier.chain, later.duration + later.chain)
        set_skill_weights(tables.skills[index, : episode.robots], tables.skill_weights[index])
        for task in range(episode.tasks):
            _spread_crowd(tables, index, task, 1.0)


@kernel
def _spread_crowd(tables: Tables, index: int, task: int, sign: float) -> None:
    """Adds a task's needs to the `crowds` of the tasks near it or, with a `sign` of -1, takes them away."""
    episode = tables.episodes[index]
    for other in range(episode.tasks):
        nearness = 1 - tables.distances[index, other, task] / episode.length
        if nearness > 0 and other != task:
            for skill in range(tables.needs.shape[2]):
                tables.crowds[index, other, skill] += sign * nearness * (tables.needs[index, task, skill] > 0)


@kernel
def fill_pool(tables: Tables, index: int, without: int, bank: Bank) -> None:
    """Runs the banker's test: pools the skills that are free, or can be freed, if one robot stays away for good.

    A task that this pool and that robot can complete together releases the robot again. The state is then as safe as it
    was before, so one pool settles the question for every task.
    """
    robots, count = tables.robots[index], tables.episodes[index].robots
    bank.pool[:] = 0.0
    bank.released[:] = False
    bank.released[without] = growing = True
    while growing:
        growing = False
        for slot in range(count):
            task = robots[slot].waits_at
            if bank.released[slot] or (task != NOWHERE and not _covers(bank.pool, tables.gaps[index, task])):
                continue
            # A waiting robot's skills are already counted toward its task, but that task is affordable now.
            bank.released[slot] = growing = True
            for skill in range(len(bank.pool)):
                bank.pool[skill] += tables.skills[index, slot, skill]


@kernel
def _covers(pool: Array, gaps: Array) -> bool:
    covered = True
    for skill in range(len(pool)):
        covered &= gaps[skill] <= pool[skill] + TOLERANCE
    return covered


@kernel
def is_legal(tables: Tables, index: int, slot: int, task: int, max_open: int, pool: Array) -> bool:
    """Returns whether a robot may join a task: it has to add to the team, and the `pool` has to cover the rest."""
    site = tables.tasks[index, task]
    if site.complete or site.blockers:
        return False
    has_gap, helps, completes, safe = False, False, True, True
    for skill in range(len(pool)):
        gap, level = tables.gaps[index, task, skill], tables.skills[index, slot, skill]
        has_gap |= gap > TOLERANCE
        helps |= (gap > TOLERANCE) & (level > 0)
        completes &= gap - level <= TOLERANCE
        safe &= gap - level <= pool[skill] + TOLERANCE
    too_many = not site.members and not completes and tables.episodes[index].half_filled >= max_open
    return (helps or not has_gap) and safe and not too_many


@kernel
def _find_chooser(tables: Tables, index: int, max_open: int, bank: Bank) -> None:
    """Picks the next robot to decide: the one that is free earliest among those with a legal task.

    A robot that has passed is picked only if there is no other.
    """
    episode, robots = tables.episodes[index], tables.robots[index]
    for passed in (False, True):
        last_time, last_slot = -np.inf, NOWHERE
        while True:
            time, chooser = np.inf, NOWHERE
            for slot in range(episode.robots):
                robot = robots[slot]
                untried = robot.free_at > last_time or (robot.free_at == last_time and slot > last_slot)
                if robot.waits_at == NOWHERE and robot.passed == passed and untried and robot.free_at < time:
                    time, chooser = robot.free_at, slot
            if chooser == NOWHERE:
                break
            fill_pool(tables, index, chooser, bank)
            for task in range(episode.tasks):
                if is_legal(tables, index, chooser, task, max_open, bank.pool):
                    episode.chooser, episode.may_pass = chooser, not passed
                    return
            last_time, last_slot = time, chooser


@kernel
def _join(tables: Tables, index: int, slot: int, task: int) -> bool:
    """Adds a robot to a task's team, and returns whether the team then meets its needs."""
    episode, robot, site = tables.episodes[index], tables.robots[index, slot], tables.tasks[index, task]
    length = tables.distances[index, robot.place, task]
    episode.travelled += length
    robot.waits_at, robot.arrives_at = task, robot.free_at + length / robot.speed
    episode.half_filled += site.members == 0
    site.ready, site.members = max(site.ready, robot.arrives_at), site.members + 1
    complete = True
    for skill in range(tables.gaps.shape[2]):
        level = tables.skills[index, slot, skill]
        site.supplied += level
        gap = tables.gaps[index, task, skill] - level
        tables.gaps[index, task, skill] = gap if gap > TOLERANCE else 0.0
        complete &= gap <= TOLERANCE
    return complete


@kernel
def _complete(tables: Tables, index: int, task: int) -> None:
    """Schedules a task whose team is complete, which frees its members from its finish on."""
    episode, site = tables.episodes[index], tables.tasks[index, task]
    site.complete, finish = True, site.ready + site.duration
    episode.incomplete -= 1
    episode.half_filled -= 1
    episode.makespan = 0.0
    for robot in tables.robots[index, : episode.robots]:
        robot.passed = False
        if robot.waits_at == task:
            episode.waited += site.ready - robot.arrives_at
            robot.busy += robot.arrives_at - robot.free_at + site.duration
            if robot.place == robot.start:
                robot.left_at = site.ready - (robot.arrives_at - robot.free_at)
            robot.place, robot.started_at, robot.free_at, robot.waits_at = task, site.ready, finish, NOWHERE
        way_home = tables.distances[index, robot.place, robot.end]
        episode.makespan = max(episode.makespan, robot.free_at + way_home / robot.speed)
        if not episode.incomplete:
            episode.travelled += way_home
    for link in tables.links[index]:
        if link[0] == task:
            later = tables.tasks[index, link[1]]
            later.blockers -= 1
            later.ready = max(later.ready, finish)
    _spread_crowd(tables, index, task, -1.0)


@kernel
def makespan(tables: Tables, index: int) -> float:
    """Returns when the last robot that works or moves would be home, if no more teams were completed."""
    episode, latest = tables.episodes[index], 0.0
    if episode.incomplete == episode.tasks:
        return latest
    for robot in tables.robots[index, : episode.robots]:
        way_home = tables.distances[index, robot.place, robot.end]
        if robot.place != robot.start or way_home > 0:
            latest = max(latest, robot.free_at + way_home / robot.speed)
    return latest


@kernel
def put_makespans(tables: Tables, out: Array) -> None:
    for index in range(len(out)):
        out[index] = makespan(tables, index)


@kernel
def advance(
    tables: Tables, max_open: int, episodes: Array, slots: Array, actions: Array, bank: Bank, outcome: Outcome
) -> None:
    """Applies the actions, picks each episode's next robot to decide, and fills in the outcome."""
    for index, slot, action in zip(episodes, slots, actions):
        episode = tables.episodes[index]
        if action == PASS:
            tables.robots[index, slot].passed = True
        elif _join(tables, index, slot, action - 1):
            before = makespan(tables, index)
            _complete(tables, index, action - 1)
            outcome.reward[index, 0] = before - makespan(tables, index)
        episode.chooser, outcome.elapsed[index] = NOWHERE, 1.0
    for index, episode in enumerate(tables.episodes):
        outcome.terminated[index] = episode.incomplete == 0
        if episode.incomplete and episode.chooser == NOWHERE:
            _find_chooser(tables, index, max_open, bank)
