"""Keeps any method from wasting a robot, and from stalling while work can be done.

It offers a robot only the targets at which it adds something, asks again whoever has become redundant, and rescues
a fleet that stands still or delivers nothing for long.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import entry, inner, routine
from muster.worlds.delivery.kernel import offer
from muster.worlds.delivery.rescue import NO_ORDER, give_orders, task_to_rescue
from muster.worlds.delivery.tables import DUE, HOLD, Tables
from muster.worlds.delivery.usefulness import (
    NOBODY,
    Teams,
    adds_to_task,
    are_goods_on_the_move,
    can_be_opened,
    is_active,
    is_worth_fetching,
    list_teams,
)

LONGEST_LULL = 3.0  # the time without a delivery after which a rescue starts, in typical trips


class Workspace(NamedTuple):
    teams: Teams
    orders: Array  # [N] the targets that a rescue needs
    present: Array  # [N] the slots of the robots at one task

    @staticmethod
    def of(tables: Tables) -> "Workspace":
        robots = tables.robots.shape[1]
        return Workspace(Teams.of(tables), np.zeros(robots, np.int64), np.zeros(robots, np.int64))


@entry
def narrow(tables: Tables, episodes: Array, slots: Array, workspace: Workspace, legal: Array) -> None:
    """Narrows each deciding robot's legal rows to those where it is of use, or to the one that it is ordered to."""
    teams, orders = workspace.teams, workspace.orders
    for allowed, index, me in zip(legal, episodes, slots):
        episode, robot = tables.episodes[index], tables.robots[index, me]
        _renew_orders(tables, index, robot.team, workspace)
        if orders[me] != NO_ORDER:
            allowed[:] = False
            allowed[orders[me]] = True
            continue
        list_teams(tables, index, robot.team, me, teams)
        may_fetch = is_worth_fetching(tables, index, me, teams)
        may_serve = robot.load > TOLERANCE or are_goods_on_the_move(tables, index, me)
        for row in range(1, episode.rows):
            if row < episode.first_task:
                allowed[row] &= may_fetch
            elif allowed[row]:
                allowed[row] = may_serve and _is_of_use(tables, index, me, row, teams)
        allowed[robot.target] |= robot.asked != DUE  # a robot that only its gate asks may keep its target


@inner
def _is_of_use(tables: Tables, index: int, me: int, row: int, teams: Teams) -> bool:
    """Returns whether a robot is of use at a task. One that is there with goods is, since it speeds the unloading."""
    robot = tables.robots[index, me]
    is_unloading = robot.target == row and robot.present and robot.load > TOLERANCE
    return can_be_opened(tables, index, row, teams) and (is_unloading or adds_to_task(tables, index, me, row, teams))


@entry
def review(tables: Tables, workspace: Workspace) -> None:
    """Once all robots of a fleet have chosen, checks for a stall and marks the robots that have to choose again."""
    for index, episode in enumerate(tables.episodes):
        for team in range(episode.teams):
            is_choosing = False
            for robot in tables.robots[index, : episode.robots]:
                is_choosing |= robot.team == team and robot.asked == DUE
            if episode.unfinished and not is_choosing:
                _watch_progress(tables, index, team, workspace)
                _ask_again(tables, index, team, workspace)


@routine
def _watch_progress(tables: Tables, index: int, team: int, workspace: Workspace) -> None:
    """Starts a rescue if the fleet has stalled, and ends a rescue whose task is done or has become impossible."""
    episode, fleet = tables.episodes[index], tables.fleets[index, team]
    if fleet.sent > fleet.sent_before:
        fleet.sent_before, fleet.lull_since = fleet.sent, episode.step
    if fleet.rescue != HOLD and _renew_orders(tables, index, team, workspace):
        return
    fleet.rescue = HOLD
    if episode.step - fleet.lull_since > LONGEST_LULL * episode.trip or _stands_still(tables, index, team, workspace):
        list_teams(tables, index, team, NOBODY, workspace.teams)
        fleet.rescue = task_to_rescue(tables, index, team, workspace.teams, workspace.orders)
        fleet.lull_since = episode.step


@routine
def _renew_orders(tables: Tables, index: int, team: int, workspace: Workspace) -> bool:
    """Recomputes the orders of the present rescue, and returns whether there is one that can go on."""
    workspace.orders[:] = NO_ORDER
    row = tables.fleets[index, team].rescue
    if row == HOLD:
        return False
    list_teams(tables, index, team, NOBODY, workspace.teams)
    return give_orders(tables, index, team, row, workspace.teams, workspace.orders) < np.inf


@routine
def _stands_still(tables: Tables, index: int, team: int, workspace: Workspace) -> bool:
    """Returns whether no robot of the fleet travels, loads or unloads."""
    episode, robots = tables.episodes[index], tables.robots[index, : tables.episodes[index].robots]
    for robot in robots:
        if is_active(robot, team) and robot.target != HOLD and (not robot.present or robot.target < episode.first_task):
            return False
    for robot in robots:
        if not is_active(robot, team) or robot.target == HOLD:
            continue
        count = 0
        for slot, other in enumerate(robots):
            workspace.present[count] = slot
            count += other.target == robot.target
        if offer(tables, index, robot.target, workspace.present[:count], team) > TOLERANCE:
            return False
    return True


@routine
def _ask_again(tables: Tables, index: int, team: int, workspace: Workspace) -> None:
    """Marks as due the robots that ignore a rescue's orders, or else each task's last redundant robot to arrive."""
    episode, robots, teams = tables.episodes[index], tables.robots[index], workspace.teams
    _renew_orders(tables, index, team, workspace)
    anybody = False
    for slot, order in enumerate(workspace.orders):
        if order != NO_ORDER and robots[slot].target != order:
            robots[slot].asked, anybody = DUE, True
    # Robots that each know only a part of their team could send each other away for ever.
    if anybody or episode.communication_range:
        return
    list_teams(tables, index, team, NOBODY, teams)
    for row in range(episode.first_task, episode.rows):
        last, member = NOBODY, teams.first[row]
        while member != NOBODY:
            is_later = last == NOBODY or teams.arrivals[member] > teams.arrivals[last]
            if is_later and workspace.orders[member] == NO_ORDER and not _is_of_use(tables, index, member, row, teams):
                last = member
            member = teams.following[member]
        if last != NOBODY:
            robots[last].asked = DUE
