"""Ends a stall by choosing one task, and ordering the nearest robots that can do it there until it is done."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, distance, inner, routine
from muster.worlds.delivery.events import is_empty
from muster.worlds.delivery.tables import HOLD, Tables
from muster.worlds.delivery.usefulness import NOBODY, Teams, can_be_opened, is_active

NO_ORDER = -1


@routine
def task_to_rescue(tables: Tables, index: int, team: int, teams: Teams, orders: Array) -> int:
    """Returns the task at which goods could be unloaded soonest, or `HOLD` if there is none."""
    episode, best, soonest = tables.episodes[index], HOLD, np.inf
    for row in range(episode.first_task, episode.rows):
        time = give_orders(tables, index, team, row, teams, orders)
        if time < soonest:
            best, soonest = row, time
    return best


@routine
def give_orders(tables: Tables, index: int, team: int, row: int, teams: Teams, orders: Array) -> float:
    """Writes the target of each robot that a task needs, and returns the time until they are there, or infinity."""
    orders[:] = NO_ORDER
    if not can_be_opened(tables, index, row, teams):
        return np.inf
    carrier, target, time = _quickest_carrier(tables, index, team, row)
    if carrier == NOBODY:
        return np.inf
    orders[carrier] = target
    for skill, need in enumerate(tables.needs[index, row]):
        time = max(time, _order_skill_holders(tables, index, team, row, skill, need, orders))
    return time


@routine
def _order_skill_holders(
    tables: Tables, index: int, team: int, row: int, skill: int, need: float, orders: Array
) -> float:
    """Orders the nearest robots with a skill to the task until its need is met, and returns their travel time."""
    episode, robots, levels = tables.episodes[index], tables.robots[index], tables.skills[index, :, skill]
    level = time = 0.0
    for slot in range(episode.robots):
        level += levels[slot] * (orders[slot] != NO_ORDER)
    while level < need - TOLERANCE:
        nearest, time = NOBODY, np.inf
        for slot in range(episode.robots):
            travel = distance(robots[slot], tables.rows[index, row]) / robots[slot].speed
            if is_active(robots[slot], team) and levels[slot] > 0 and orders[slot] == NO_ORDER and travel < time:
                nearest, time = slot, travel
        if nearest == NOBODY:
            break
        orders[nearest] = row
        level += levels[nearest]
    return time


@routine
def _quickest_carrier(tables: Tables, index: int, team: int, row: int) -> tuple[int, int, float]:
    """Returns the robot that can bring goods soonest, its next target, and the time that it takes."""
    episode, rows = tables.episodes[index], tables.rows[index]
    best, best_target, soonest = NOBODY, HOLD, np.inf
    for slot in range(episode.robots):
        robot = tables.robots[index, slot]
        target, length = _way_with_goods(episode, robot, rows, row)
        time = length / robot.speed
        if is_active(robot, team) and time < soonest:
            best, best_target, soonest = slot, target, time
    return best, best_target, soonest


@routine
def _way_with_goods(episode: Record, robot: Record, rows: Array, row: int) -> tuple[int, float]:
    """Returns a robot's next target on its way to bring goods to a task, and the length of that way.

    The length is infinite if the robot can get no goods.
    """
    if robot.load > TOLERANCE:
        return robot.target if _is_loading(episode, robot, rows, row) else row, distance(robot, rows[row])
    best, shortest = HOLD, np.inf
    for depot in range(1, episode.first_task):
        length = distance(robot, rows[depot]) + distance(rows[depot], rows[row])
        if robot.capacity > TOLERANCE and not is_empty(rows[depot]) and length < shortest:
            best, shortest = depot, length
    return best, shortest


@inner
def _is_loading(episode: Record, robot: Record, rows: Array, row: int) -> bool:
    """Returns whether a robot is at a depot, and has less than both its capacity and what the task needs."""
    is_at_a_depot = robot.present and robot.target < episode.first_task and not is_empty(rows[robot.target])
    return is_at_a_depot and robot.load < min(robot.capacity, rows[row].left) - TOLERANCE
