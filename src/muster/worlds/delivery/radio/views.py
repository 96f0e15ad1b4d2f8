"""Turns a robot's beliefs into an ordinary episode, with each teammate where it should be by now."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, distance, entry, inner, routine
from muster.worlds.delivery.events import is_empty
from muster.worlds.delivery.kernel import NEVER, measure_onward, update_units
from muster.worlds.delivery.radio.tables import Radios
from muster.worlds.delivery.tables import DUE, HOLD, NOT_ASKED, Tables, blank
from muster.worlds.skills import overlap


def views_of(tables: Tables, radios: Radios, episodes: Array, minds: Array) -> Tables:
    """Returns tables with one episode for each of these minds. The last mind of an episode is the base's."""
    (_, robots, skills), rows = tables.skills.shape, tables.rows.shape[1]
    views = blank(len(episodes), robots, rows, skills, 1)
    _fill_views(tables, radios, episodes, minds, views)
    return views


@entry
def _fill_views(tables: Tables, radios: Radios, episodes: Array, minds: Array, views: Tables) -> None:
    """Fills in the views from the beliefs.

    From the `tables` it copies only the robot's own record, the fixed facts of the fleet, and the tasks that it knows.
    """
    for view, (index, me) in enumerate(zip(episodes, minds)):
        truth, episode, fleet = tables.episodes[index], views.episodes[view], views.fleets[view, 0]
        episode.robots, episode.teams, episode.step = truth.robots, 1, truth.step
        episode.first_task, episode.rows = truth.first_task, truth.rows
        fleet.robots, fleet.changes = truth.robots, radios.minds[index, me].changes
        for skill, weight in enumerate(tables.skill_weights[index]):
            views.skill_weights[view, skill] = weight
        _fill_rows(tables, radios.sites[index, me], index, views, view)
        for slot in range(truth.robots):
            for skill, level in enumerate(tables.skills[index, slot]):
                views.skills[view, slot, skill] = level
            if slot == me:
                views.robots[view, slot] = tables.robots[index, slot]
            else:
                peer, rows = radios.peers[index, me, slot], views.rows[view]
                _extrapolate_teammate(episode, tables.robots[index, slot], peer, rows, views.robots[view, slot])
                # A teammate in contact has had the same news, and will decide in its own slot.
                has_the_news = radios.minds[index, me].news_at == truth.step and truth.step - peer.time <= 1
                views.robots[view, slot].asked = DUE if has_the_news and slot > me else NOT_ASKED
        measure_onward(episode, views.rows[view])
        update_units(episode, views.robots[view], views.rows[view])


@inner
def _fill_rows(tables: Tables, sites: Array, index: int, views: Tables, view: int) -> None:
    episode = views.episodes[view]
    for number in range(1, episode.rows):
        site, truth, row = sites[number], tables.rows[index, number], views.rows[view, number]
        if not site.is_described:
            row.release = NEVER
            continue
        row.x, row.y, row.can_run_out = truth.x, truth.y, truth.can_run_out
        if number < episode.first_task:
            row.stock = site.left
            continue
        row.left, row.onward = site.left, distance(row, views.rows[view, 1])
        episode.unfinished += site.left > 0
        episode.total += site.left
        for skill, need in enumerate(tables.needs[index, number]):
            views.needs[view, number, skill] = need


@routine
def _extrapolate_teammate(episode: Record, fixed: Record, peer: Record, rows: Array, robot: Record) -> None:
    """Moves a teammate toward its last known target by dead reckoning. What it does after that is not guessed."""
    robot.speed, robot.capacity, robot.rate, robot.kind = fixed.speed, fixed.capacity, fixed.rate, fixed.kind
    robot.x, robot.y, robot.load = peer.x, peer.y, min(peer.load, fixed.capacity)
    robot.out, robot.last_task, robot.idle_since = peer.is_missing, peer.last_task, peer.time - peer.waited
    goal, age = rows[peer.target], episode.step - peer.time
    if robot.out or peer.target == HOLD or goal.release == NEVER:
        return
    length = 0.0 if peer.present else distance(robot, goal)
    travel = np.ceil(length / robot.speed)
    if age < travel:
        robot.x += (goal.x - robot.x) * age * robot.speed / length
        robot.y += (goal.y - robot.y) * age * robot.speed / length
    else:
        robot.x, robot.y, robot.present = goal.x, goal.y, True
        robot.idle_since = robot.idle_since if peer.present else peer.time + int(travel)
    has_moved_on = goal.left == 0
    if peer.target < episode.first_task:
        loaded = robot.load + max(age - travel, 0) * robot.rate
        robot.load, has_moved_on = min(loaded, robot.capacity), loaded > robot.capacity + robot.rate
    robot.target = HOLD if has_moved_on else peer.target
    robot.present &= not has_moved_on


@entry
def keep_to_the_rendezvous(views: Tables, slots: Array, rendezvous: Array, legal: Array) -> None:
    """Leaves a robot that has a rendezvous only one legal row: that, or first a depot if it needs goods."""
    for view, (me, row) in enumerate(zip(slots, rendezvous)):
        episode, robot, rows = views.episodes[view], views.robots[view, me], views.rows[view]
        if row == HOLD:
            continue
        target, shortest = row, np.inf
        is_loading = robot.present and robot.target < episode.first_task and robot.load < robot.capacity - TOLERANCE
        is_needed = overlap(views.skills[view, me], views.needs[view, row], views.skill_weights[view]) > 0
        can_be_spared = not is_needed or _is_short_of_goods(episode, views.robots[view], me, row)
        if (
            row >= episode.first_task
            and robot.capacity > TOLERANCE
            and (is_loading or (robot.load <= TOLERANCE and can_be_spared))
        ):
            for depot in range(1, episode.first_task):
                length = distance(robot, rows[depot]) + distance(rows[depot], rows[row])
                if not is_empty(rows[depot]) and length < shortest:
                    target, shortest = depot, length
        legal[view, :] = False
        legal[view, target] = True


@inner
def _is_short_of_goods(episode: Record, robots: Array, me: int, row: int) -> bool:
    """Returns whether none of the teammates that stand at the task has goods."""
    for slot in range(episode.robots):
        if slot != me and robots[slot].target == row and robots[slot].present and robots[slot].load > TOLERANCE:
            return False
    return True
