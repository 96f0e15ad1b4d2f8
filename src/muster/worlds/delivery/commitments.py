"""What the teammates that aim at each row will bring to it, and which other teammates could come to help."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, distance, fmax, fmin, kernel, records
from muster.worlds.delivery.tables import DUE, HOLD, Tables

# Only a robot's nearest teammates count as possible helpers, which keeps a decision linear in size.
NEIGHBOURS = 7


# The robots that aim at a row: their number, their load and their latest arrival. `returning` is the capacity of those
# that have gone from it to a depot.
COMMITMENT = records(members="f8", load="f8", latest="f8", returning="f8")

# A nearby teammate, with where and when it will be free. `skills` has a bit for each skill that it has.
HELPER = records(x="f8", y="f8", free_in="f8", pace="f8", target="i8", skills="i8")


class Scratch(NamedTuple):
    """Working space for one decision."""

    commitments: Array  # [T] the `COMMITMENT` of each row
    gaps: Array  # [T, skills] needs less the skills promised, negative where there is a surplus
    arrivals: Array  # [N] the steps until each robot reaches its target
    ranges: Array  # [N] each robot's distance from the one that decides
    nearest: Array  # [NEIGHBOURS + 1] the slots of the nearest teammates
    helpers: Array  # [NEIGHBOURS] a `HELPER` for each of the nearest teammates

    @staticmethod
    def of(tables: Tables) -> "Scratch":
        (_, robots, skills), rows = tables.skills.shape, tables.rows.shape[1]
        return Scratch(
            np.zeros(rows, COMMITMENT),
            np.zeros((rows, skills)),
            np.zeros(robots),
            np.zeros(robots),
            np.zeros(NEIGHBOURS + 1, np.int64),
            np.zeros(NEIGHBOURS, HELPER),
        )


@kernel
def is_visible(episode: Record, task: Record) -> bool:
    """Returns whether a task is released and unfinished."""
    return task.left > 0 and task.release <= episode.step


@kernel
def is_in_range(tables: Tables, index: int, me: int, slot: int) -> bool:
    """Returns whether the robot `me` can see the robot in `slot`. The critic, whose `me` is -1, sees all."""
    reach, robots = tables.episodes[index].communication_range, tables.robots[index]
    return not reach or me < 0 or distance(robots[me], robots[slot]) <= reach


@kernel
def tally_commitments(tables: Tables, index: int, team: int, without: int, scratch: Scratch) -> None:
    """Sums up a fleet's commitments as the robot `without` knows them, and leaves out its own."""
    episode, rows = tables.episodes[index], tables.rows[index]
    for row in range(episode.rows):
        promised = scratch.commitments[row]
        promised.members = promised.load = promised.latest = promised.returning = 0.0
        for skill in range(scratch.gaps.shape[1]):
            scratch.gaps[row, skill] = tables.needs[index, row, skill]
    for slot in range(episode.robots):
        robot = tables.robots[index, slot]
        aims = robot.target != HOLD and robot.team == team and is_in_range(tables, index, without, slot)
        scratch.arrivals[slot] = distance(robot, rows[robot.target]) / robot.speed if aims else 0.0
        if slot == without or not aims:
            continue
        promised = scratch.commitments[robot.target]
        promised.members += 1
        promised.latest = fmax(promised.latest, scratch.arrivals[slot])
        if robot.target < episode.first_task:
            scratch.commitments[robot.last_task].returning += robot.capacity
            continue
        promised.load += robot.load
        for skill in range(scratch.gaps.shape[1]):
            scratch.gaps[robot.target, skill] -= tables.skills[index, slot, skill]


@kernel
def has_stock_for(tables: Tables, index: int, me: int, row: int, scratch: Scratch) -> bool:
    """Returns whether the teammates that reach a depot before `me` leave any stock.

    It needs `tally_commitments` to have been called.
    """
    robots, depot = tables.robots[index], tables.rows[index, row]
    if not depot.can_run_out or robots[me].target == row:
        return True
    stock, travel = depot.stock, distance(robots[me], depot) / robots[me].speed
    for slot in range(tables.episodes[index].robots):
        if robots[slot].target == row and robots[slot].team == robots[me].team and scratch.arrivals[slot] <= travel:
            stock -= (robots[slot].capacity - robots[slot].load) * is_in_range(tables, index, me, slot)
    return stock > TOLERANCE


@kernel
def find_helpers(tables: Tables, index: int, me: int, scratch: Scratch) -> int:
    """Lists the nearest active teammates, with where and when each will next be free, and returns their number."""
    robots, nearest, count = tables.robots[index], scratch.nearest, 0
    for slot in range(tables.episodes[index].robots):
        scratch.ranges[slot] = distance(robots[me], robots[slot])
        if (
            slot == me
            or robots[slot].out
            or robots[slot].team != robots[me].team
            or not is_in_range(tables, index, me, slot)
        ):
            continue
        place = count
        while place and scratch.ranges[nearest[place - 1]] > scratch.ranges[slot]:
            nearest[place] = nearest[place - 1]
            place -= 1
        nearest[place] = slot
        count = min(count + 1, NEIGHBOURS)
    for place in range(count):
        helper, robot = scratch.helpers[place], robots[nearest[place]]
        helper.target, helper.pace = robot.target, 1 / robot.speed
        helper.x, helper.y, helper.free_in = robot.x, robot.y, 0.0
        if robot.target != HOLD and robot.asked != DUE:
            goal = tables.rows[index, robot.target]
            helper.x, helper.y, helper.free_in = goal.x, goal.y, scratch.arrivals[nearest[place]]
        helper.skills = _skill_bits(tables.skills[index, nearest[place]])
    return count


@kernel
def _skill_bits(levels: Array) -> int:
    bits = 0
    for skill in range(len(levels)):
        bits |= (levels[skill] > 0) << skill
    return bits


@kernel
def estimate_help(helpers: Array, row: int, task: Record, travel: float, lacking: int) -> tuple[float, float]:
    """Returns the share of helpers that could reach a task within `travel`, and how soon a `lacking` skill could."""
    sooner, soonest = 0, np.inf
    for place in range(len(helpers)):
        helper = helpers[place]
        time = helper.free_in + distance(helper, task) * helper.pace
        sooner += time < travel
        soonest = fmin(soonest, time if (helper.skills & lacking != 0) & (helper.target != row) else np.inf)
    return sooner / max(len(helpers), 1), soonest if lacking else 0.0
