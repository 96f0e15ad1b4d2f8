"""What teammates have promised each row, and which of them could come to help."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, distance, fmax, fmin, kernel, records
from muster.worlds.delivery.tables import DUE, HOLD, Tables

# Only a robot's nearest teammates count as possible helpers, which keeps a decision linear in size.
NEIGHBOURS = 7


COMMITMENT = records(members="f8", load="f8", latest="f8", returning="f8")

HELPER = records(x="f8", y="f8", free_in="f8", pace="f8", target="i8", skills="i8")


class Scratch(NamedTuple):
    """Working space for one decision."""

    commitments: Array  # [T] what robots have promised each row
    gaps: Array  # [T, skills] needs less the skills promised, negative where there is a surplus
    arrivals: Array  # [N] when each robot reaches its target
    ranges: Array  # [N] how far each is from the one that decides
    nearest: Array  # [NEIGHBOURS + 1]
    helpers: Array  # [NEIGHBOURS]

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
    return task.left > 0 and task.release <= episode.step


@kernel
def is_in_range(tables: Tables, index: int, me: int, slot: int) -> bool:
    """Whether I know of a robot. The critic, whose `me` is -1, knows of all."""
    reach, robots = tables.episodes[index].communication_range, tables.robots[index]
    return not reach or me < 0 or distance(robots[me], robots[slot]) <= reach


@kernel
def tally_commitments(tables: Tables, index: int, team: int, without: int, scratch: Scratch) -> None:
    """Sums up the promises of a team as the robot `without` knows them, and leaves out its own."""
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
    """Whether the teammates that will be at a depot before me leave any. The commitments must have been tallied."""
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
    """Lists my nearest active teammates, with where and when each will next be free, and counts them."""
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
def call_for_help(helpers: Array, row: int, task: Record, travel: float, lacking: int) -> tuple[float, float]:
    """The share of my neighbours that could be there before me, and how soon one with a lacking skill could."""
    sooner, soonest = 0, np.inf
    for place in range(len(helpers)):
        helper = helpers[place]
        time = helper.free_in + distance(helper, task) * helper.pace
        sooner += time < travel
        soonest = fmin(soonest, time if (helper.skills & lacking != 0) & (helper.target != row) else np.inf)
    return sooner / max(len(helpers), 1), soonest if lacking else 0.0
