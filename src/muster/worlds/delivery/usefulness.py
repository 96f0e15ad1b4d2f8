"""Whether a robot would add anything at a task or a depot, given what its teammates have set out to do."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, distance, inner, routine
from muster.worlds.delivery.commitments import is_in_range, is_visible
from muster.worlds.delivery.tables import DUE, HOLD, Tables

NOBODY = -1
LOAD = -1  # a skill index that stands for goods, since a task needs goods as it needs skills


class Teams(NamedTuple):
    """The members of each row, as linked lists."""

    first: Array  # [T] each row's first member, or `NOBODY`
    following: Array  # [N] the next member of the same row, or `NOBODY`
    arrivals: Array  # [N] the steps until each member reaches its row
    supply: Array  # [skills] the summed skills of all teammates that are not out

    @staticmethod
    def of(tables: Tables) -> "Teams":
        (_, robots, skills), rows = tables.skills.shape, tables.rows.shape[1]
        return Teams(np.zeros(rows, np.int64), np.zeros(robots, np.int64), np.zeros(robots), np.zeros(skills))


@inner
def is_active(robot: Record, team: int) -> bool:
    return robot.team == team and not robot.out


@routine
def list_teams(tables: Tables, index: int, team: int, viewer: int, teams: Teams) -> None:
    """Lists the members of each row as the `viewer` knows them. A robot that is about to choose is in no team."""
    episode, rows = tables.episodes[index], tables.rows[index]
    teams.first[:] = NOBODY
    teams.supply[:] = 0.0
    for slot in range(episode.robots):
        robot = tables.robots[index, slot]
        is_known = is_in_range(tables, index, viewer, slot)
        if robot.team != team or (robot.out and is_known):
            continue
        for skill in range(len(teams.supply)):
            teams.supply[skill] += tables.skills[index, slot, skill]
        if is_known and robot.target != HOLD and robot.asked != DUE:
            teams.following[slot] = teams.first[robot.target]
            teams.first[robot.target] = slot
            teams.arrivals[slot] = distance(robot, rows[robot.target]) / robot.speed


@inner
def can_be_opened(tables: Tables, index: int, row: int, teams: Teams) -> bool:
    """Returns whether a task is visible, and the fleet in service has the skills for it."""
    is_covered = is_visible(tables.episodes[index], tables.rows[index, row])
    for skill, need in enumerate(tables.needs[index, row]):
        is_covered &= teams.supply[skill] >= need - TOLERANCE
    return is_covered


@inner
def _level(tables: Tables, index: int, slot: int, skill: int) -> float:
    return tables.robots[index, slot].load if skill == LOAD else tables.skills[index, slot, skill]


@routine
def _time_to_gather(tables: Tables, index: int, row: int, skill: int, need: float, me: int, teams: Teams) -> float:
    """Returns when the members other than `me` add up to the need, or infinity if they never do."""
    soonest, last = 0.0 if need <= TOLERANCE else np.inf, teams.first[row]
    while last != NOBODY:
        level, member = 0.0, teams.first[row]
        while member != NOBODY:
            if member != me and teams.arrivals[member] <= teams.arrivals[last]:
                level += _level(tables, index, member, skill)
            member = teams.following[member]
        if level >= need - TOLERANCE:
            soonest = min(soonest, teams.arrivals[last])
        last = teams.following[last]
    return soonest


@routine
def adds_to_task(tables: Tables, index: int, me: int, row: int, teams: Teams) -> bool:
    """Returns whether `me` brings goods or a skill that a task's team lacks, or completes it at least a step sooner."""
    robot, task = tables.robots[index, me], tables.rows[index, row]
    travel, without_me, with_me = distance(robot, task) / robot.speed, 0.0, 0.0
    for skill in range(LOAD, tables.needs.shape[2]):
        need = task.left if skill == LOAD else tables.needs[index, row, skill]
        level, gathered = _level(tables, index, me, skill), _time_to_gather(tables, index, row, skill, need, me, teams)
        if gathered == np.inf and level > TOLERANCE:
            return True
        if gathered < np.inf:
            helped = max(travel, _time_to_gather(tables, index, row, skill, need - level, me, teams))
            without_me, with_me = max(without_me, gathered), max(with_me, min(gathered, helped))
    return with_me + 1 <= without_me


@routine
def is_worth_fetching(tables: Tables, index: int, me: int, teams: Teams) -> bool:
    """Returns whether `me` should fetch goods from a depot.

    It should if the tasks lack more goods or more carriers than are covered by its own load and by the robots that will
    reach a depot before it.
    """
    episode, robots = tables.episodes[index], tables.robots[index]
    goods, trips = -robots[me].load, -1 if robots[me].load > TOLERANCE else 0
    for row in range(1, episode.rows):
        task, member = tables.rows[index, row], teams.first[row]
        lacking = task.left if is_visible(episode, task) else 0.0
        while member != NOBODY:
            if row < episode.first_task and teams.arrivals[member] <= distance(robots[me], task) / robots[me].speed:
                goods -= robots[member].capacity
                trips -= 1
            lacking -= robots[member].load
            member = teams.following[member]
        if lacking > TOLERANCE:
            goods += lacking
            trips += 1
    return goods > TOLERANCE or trips > 0


@routine
def are_goods_on_the_move(tables: Tables, index: int, me: int) -> bool:
    """Returns whether a teammate carries or fetches goods. One that is out of range is assumed to."""
    episode, robots = tables.episodes[index], tables.robots[index]
    for slot in range(episode.robots):
        robot = robots[slot]
        is_fetching = HOLD < robot.target < episode.first_task and robot.asked != DUE
        has_goods = not robot.out and (robot.load > TOLERANCE or is_fetching)
        if slot != me and robot.team == robots[me].team and (has_goods or not is_in_range(tables, index, me, slot)):
            return True
    return False
