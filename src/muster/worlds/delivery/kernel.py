"""The delivery world's dynamics, compiled."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, distance, kernel, scramble
from muster.problems.delivery.scenario import NOISE_SPELL
from muster.worlds.contract import Outcome
from muster.worlds.delivery.events import (
    Timing,
    after_arriving,
    after_loading,
    after_losing_target,
    after_news,
    after_running_out,
    after_unloading,
    ask_robots,
    is_empty,
)
from muster.worlds.delivery.tables import ASKED_BY_GATE, HOLD, NOT_ASKED, Tables
from muster.worlds.skills import set_skill_weights

NEVER = 2**62
GUESSED_OUTAGE = 2.0  # the time that a fork expects a present outage to go on, in typical trips
LONGEST_ROLLOUT = 20.0  # a fork's time limit in typical trips, added again for each load per robot that is left


@kernel
def prepare(tables: Tables) -> None:
    """Derives the starting state of freshly drawn or packed episodes."""
    for index, episode in enumerate(tables.episodes):
        robots, rows = tables.robots[index, : episode.robots], tables.rows[index]
        episode.par = episode.par or episode.limit
        for robot in robots:
            robot.load = robot.capacity
            episode.teams = max(episode.teams, robot.team + 1)
            tables.fleets[index, robot.team].robots += 1
        for task in rows[episode.first_task : episode.rows]:
            task.left, task.onward = task.amount, distance(task, rows[1])
            episode.total += task.amount
            episode.unfinished += 1
        measure_onward(episode, rows)
        set_skill_weights(tables.skills[index, : episode.robots], tables.skill_weights[index])
        _handle_events(tables, index)


@kernel
def measure_onward(episode: Record, rows: Array) -> None:
    """Updates each task's distance to the nearest depot with stock. If all are empty, the distances stay."""
    for task in rows[episode.first_task : episode.rows]:
        nearest = np.inf
        for depot in rows[1 : episode.first_task]:
            nearest = nearest if is_empty(depot) else min(nearest, distance(task, depot))
        task.onward = nearest if nearest < np.inf else task.onward


@kernel
def forget_future(tables: Tables) -> None:
    """Drops the noise, the unreleased tasks and the outages to come, and guesses when present outages end."""
    for index, episode in enumerate(tables.episodes):
        known = episode.travel_noise = 0.0
        for task in tables.rows[index, episode.first_task : episode.rows]:
            if task.release > episode.step:
                task.left, task.release = 0.0, NEVER
                episode.unfinished -= 1
            known += task.left
        loads = known / episode.cargo / episode.robots
        episode.limit = min(episode.limit, episode.step + int(episode.trip * LONGEST_ROLLOUT * (1 + loads)))
        episode.total, episode.next_event = max(episode.sent + known, TOLERANCE), episode.limit
        for slot in range(episode.robots):
            for outage in tables.outages[index, slot]:
                outage[0] = outage[1] = 0
            if tables.robots[index, slot].out:
                episode.next_event = tables.outages[index, slot, 0, 1] = episode.step + int(
                    GUESSED_OUTAGE * episode.trip
                )


@kernel
def update_units(episode: Record, robots: Array, rows: Array) -> None:
    """Sets the episode's units of time, length and load. Unreleased tasks are left out, so that they stay hidden."""
    speed = cargo = loading = onward = 0.0
    for robot in robots[: episode.robots]:
        speed += robot.speed / episode.robots
        cargo += robot.capacity / episode.robots
        loading += robot.capacity / robot.rate / episode.robots
    released = 0
    for task in rows[episode.first_task : episode.rows]:
        if task.release <= episode.step:
            onward += task.onward
            released += 1
    episode.trip = max(1.0, onward / max(released, 1) / speed + loading)
    episode.length, episode.cargo, episode.speed = episode.trip * speed, cargo, speed


@kernel
def _handle_events(tables: Tables, index: int) -> None:
    """Makes every active robot due. It is called at the start, at a release, and at either end of an outage."""
    episode = tables.episodes[index]
    note_outages(tables, index)
    for robot in tables.robots[index, : episode.robots]:
        after_news(robot)
    update_units(episode, tables.robots[index], tables.rows[index])


@kernel
def note_outages(tables: Tables, index: int) -> None:
    """Marks the robots that are out, and notes the step of the next release or start or end of an outage."""
    episode, rows = tables.episodes[index], tables.rows[index]
    now = episode.step
    episode.next_event = episode.limit
    for task in rows[episode.first_task : episode.rows]:
        if task.release > now:
            episode.next_event = min(episode.next_event, task.release)
    for slot in range(episode.robots):
        robot = tables.robots[index, slot]
        robot.out = False
        for outage in tables.outages[index, slot]:
            robot.out |= outage[0] <= now < outage[1]
            for moment in outage:
                if moment > now:
                    episode.next_event = min(episode.next_event, moment)


@kernel
def choose(episode: Record, fleet: Record, robot: Record, rows: Array, target: int) -> None:
    """Gives a robot the target that it has chosen. Keeping a target at the gate does not count as a choice."""
    only_kept = robot.asked == ASKED_BY_GATE and target == robot.target
    robot.asked, robot.asked_at = NOT_ASKED, episode.step
    if only_kept:
        return
    if target != robot.target:
        episode.switches += robot.target != HOLD and not robot.present
        fleet.changes += 1
        robot.idle_since = episode.step
    goal = rows[target]
    robot.target, robot.present = target, target != HOLD and robot.x == goal.x and robot.y == goal.y
    robot.chosen_at = episode.step
    robot.chosen_from, robot.changes_seen = distance(robot, goal), fleet.changes


@kernel
def offer(tables: Tables, index: int, row: int, present: Array, team: int) -> float:
    """Returns what one fleet's robots at a site could unload in a step, or 0 if they lack the skills for it."""
    robots = tables.robots[index]
    for skill, need in enumerate(tables.needs[index, row]):
        level = 0.0
        for slot in present:
            level += tables.skills[index, slot, skill] * (robots[slot].team == team)
        if level < need - TOLERANCE:
            return 0.0
    goods = 0.0
    for slot in present:
        goods += min(robots[slot].rate, robots[slot].load) * (robots[slot].team == team)
    return goods


@kernel
def _unload(tables: Tables, index: int, row: int, present: Array, tells_all: bool) -> None:
    """Plays one step at a task, for the robots whose slots are in `present`."""
    episode, robots, task = tables.episodes[index], tables.robots[index], tables.rows[index, row]
    first = offer(tables, index, row, present, 0)
    second = offer(tables, index, row, present, 1) if episode.teams == 2 else 0.0
    if first or second:
        # Each fleet's part of what is left is in proportion to its offer.
        first, second = task.left * (first / (first + second)), task.left * (second / (first + second))
    for slot in present:
        robot = robots[slot]
        given = min(robot.rate, robot.load, second if robot.team else first)
        first, second = (first, second - given) if robot.team else (first - given, second)
        robot.load -= given
        task.left -= given
        episode.sent += given
        tables.fleets[index, robot.team].sent += given
        robot.last_task = row
        if given <= TOLERANCE:
            episode.waiting += 1
        else:
            after_unloading(robot, episode.step + 1)
    if task.left <= TOLERANCE:
        task.left = 0.0
        episode.unfinished -= 1
        for fleet in tables.fleets[index]:
            fleet.changes += 1
        for robot in robots[: episode.robots]:
            if tells_all and robot.target == row:
                after_losing_target(robot)


@kernel
def play_step(tables: Tables, index: int, at_sites: Array, tells_all: bool) -> None:
    """Plays one step of an episode, in which each robot moves, loads or unloads. `at_sites` is working space.

    With `tells_all`, robots learn at once that their task is done or that their depot is empty.
    """
    episode, robots, rows = tables.episodes[index], tables.robots[index], tables.rows[index]
    waiting = 0
    for slot in range(episode.robots):
        robot = robots[slot]
        if robot.target == HOLD:
            continue
        if not robot.present:
            _move(episode, robot, rows[robot.target], robot.speed * _pace(episode, slot))
        elif robot.target < episode.first_task:
            _load(tables, index, robot, tells_all)
        else:
            # The list stays sorted by site, and by slot within a site.
            place = waiting
            while place and robots[at_sites[place - 1]].target > robot.target:
                at_sites[place] = at_sites[place - 1]
                place -= 1
            at_sites[place] = slot
            waiting += 1
    first = 0
    while first < waiting:
        row, last = robots[at_sites[first]].target, first + 1
        while last < waiting and robots[at_sites[last]].target == row:
            last += 1
        _unload(tables, index, row, at_sites[first:last], tells_all)
        first = last
    episode.step += 1


@kernel
def _load(tables: Tables, index: int, robot: Record, tells_all: bool) -> None:
    episode, depot = tables.episodes[index], tables.rows[index, robot.target]
    load = min(robot.capacity, robot.load + (min(robot.rate, depot.stock) if depot.can_run_out else robot.rate))
    depot.stock, robot.load = max(depot.stock - (load - robot.load), 0.0), load
    after_loading(robot)
    if is_empty(depot):
        measure_onward(episode, tables.rows[index])
        for other in tables.robots[index, : episode.robots]:
            if tells_all and other.target == robot.target:
                after_running_out(other)


@kernel
def _pace(episode: Record, slot: int) -> float:
    """Returns the factor by which travel noise changes a robot's speed in this step."""
    if not episode.travel_noise:
        return 1.0
    luck = scramble(scramble(np.uint64(episode.noise_seed << 32 | slot)) + np.uint64(episode.step // NOISE_SPELL))
    return 1 + episode.travel_noise * (2 * ((luck >> np.uint64(11)) * 2.0**-53) - 1)


@kernel
def _move(episode: Record, robot: Record, goal: Record, speed: float) -> None:
    dx, dy = goal.x - robot.x, goal.y - robot.y
    length = np.sqrt(dx * dx + dy * dy)
    if length <= speed:
        robot.x, robot.y = goal.x, goal.y
    else:
        robot.x += dx / length * speed
        robot.y += dy / length * speed
    episode.travelled += min(length, speed)
    if robot.x == goal.x and robot.y == goal.y:
        after_arriving(robot, episode.step + 1)


@kernel
def is_over(episode: Record) -> bool:
    return episode.unfinished == 0 or episode.step >= episode.limit


@kernel
def take_choices(tables: Tables, episodes: Array, slots: Array, actions: Array) -> None:
    for index, slot, action in zip(episodes, slots, actions):
        robot = tables.robots[index, slot]
        choose(tables.episodes[index], tables.fleets[index, robot.team], robot, tables.rows[index], action)


@kernel
def advance(
    tables: Tables, timing: Timing, episodes: Array, slots: Array, actions: Array, scratch: Array, outcome: Outcome
) -> None:
    """Applies the actions, plays each episode until some robot has to decide, and fills in the outcome."""
    take_choices(tables, episodes, slots, actions)
    for index, episode in enumerate(tables.episodes):
        robots = tables.robots[index]
        fleets = tables.fleets[index]
        step, lead = episode.step, fleets[0].sent - fleets[1].sent
        anybody = False
        for robot in robots[: episode.robots]:
            anybody |= robot.asked != NOT_ASKED
        while not anybody and not is_over(episode):
            play_step(tables, index, scratch, True)
            if episode.step == episode.next_event:
                _handle_events(tables, index)
            anybody = ask_robots(episode, robots, timing)
        outcome.elapsed[index] = episode.step - step
        gain = (fleets[0].sent - fleets[1].sent - lead) / episode.total
        if episode.teams == 2:
            outcome.reward[index, 0], outcome.reward[index, 1] = gain, -gain
        else:
            outcome.reward[index, 0] = gain - (episode.step - step) / episode.par
        outcome.terminated[index] = episode.unfinished == 0
        outcome.truncated[index] = episode.unfinished > 0 and episode.step >= episode.limit


@kernel
def find_deciders(tables: Tables, timing: Timing, deciding: Array) -> None:
    for index, episode in enumerate(tables.episodes):
        if is_over(episode):
            continue
        for slot in range(episode.robots):
            if tables.robots[index, slot].asked != NOT_ASKED:
                deciding[index, slot] = True
                if timing.in_turn:
                    break
