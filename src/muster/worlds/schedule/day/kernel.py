"""The compiled event loop, which plays each day until some robot has to decide."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import entry, fmax, fmin, inner, routine
from muster.worlds.contract import Outcome
from muster.worlds.schedule.day import charging, events
from muster.worlds.schedule.day.costs import cost_so_far
from muster.worlds.schedule.day.moving import arrival, distance, is_there, move, put_at, stop, way_home, way_to
from muster.worlds.schedule.day.tables import (
    ADDED,
    AT,
    BACK,
    DONE,
    FINISHED,
    FIRST_CHARGER,
    HIDDEN,
    HOLD,
    HOME,
    NONE,
    NOT_ASKED,
    ON_DUTY,
    OPEN,
    OUT,
    STARTED,
    UNDER_WAY,
    DayEpisode,
    episode_of,
    first_task_row,
    is_charger,
    note,
    robot_at,
    shift_of,
    task_at,
    task_of,
)
from muster.worlds.schedule.day.teams import LEEWAY, aim, awaits_predecessor, next_start, release, tally
from muster.worlds.schedule.day.units import renew_units

# The modes of `advance`. `PLAY` plays on to the next decision. `ASK` only asks the robots that are due, on a real day.
# `REPORT` plays on to the next news, for a dispatcher that gives the robots their orders.
PLAY, ASK, REPORT = range(3)


@entry
def advance(day: DayEpisode, mode: int, episodes: Array, slots: Array, actions: Array, outcome: Outcome) -> None:
    """Applies the actions, advances each episode in this `mode`, and fills in the outcome."""
    for choice in range(len(episodes)):
        day.index = episodes[choice]
        if mode == REPORT:
            aim(day, slots[choice], actions[choice])
        else:
            events.take_choice(day, slots[choice], actions[choice])
            episode_of(day).is_rewarded = True
    for index in range(len(day.episodes)):
        day.index = index
        episode, before = episode_of(day), episode_of(day).now
        if not episode.is_set_up:
            _set_up(day, mode)
        elif mode == ASK and episode.chooser == NONE and not len(episodes):
            _wait(day)
        if mode == ASK and episode.chooser == NONE and not episode.is_over:
            events.find_chooser(day)
        elif mode != ASK and episode.chooser == NONE and not episode.is_over:
            _play_on(day)
        episode.cost = cost_so_far(day)
        if episode.is_rewarded:
            outcome.reward[index, 0] = episode.charged - episode.cost
            episode.charged = episode.cost
        outcome.elapsed[index] = (episode.now - before) / episode.time
        outcome.terminated[index] = episode.is_over


@inner
def _set_up(day: DayEpisode, mode: int) -> None:
    """Derives the units and the teams of an episode whose tables have just been written."""
    renew_units(day)
    for task in range(episode_of(day).tasks):
        tally(day, task)
    if mode == ASK:
        events.lose_tasks(day)
        events.review(day)
    else:
        _process_events(day)
    episode_of(day).is_set_up = True


@inner
def _play_on(day: DayEpisode) -> None:
    """Plays events until a robot has to decide, there is news for a dispatcher, or the day is over."""
    episode = episode_of(day)
    while True:
        if not (day.timing.follows_orders or episode.is_winding_up):
            events.find_chooser(day)
        if episode.chooser != NONE or (day.timing.follows_orders and not episode.is_winding_up and _has_news(day)):
            return
        time = _next_event(day)
        if not episode.is_winding_up and (time == np.inf or not _has_work_left(day)):
            episode.is_winding_up = True
            _send_home(day)
            continue
        if time == np.inf:
            for slot in range(episode.robots):
                stop(day, slot)
            episode.is_over = True
            return
        _go_on_until(day, time)


@inner
def _wait(day: DayEpisode) -> None:
    """Takes a real day on to its next moment, as if no news came. If there is none, all robots go home."""
    episode, time = episode_of(day), _next_event(day)
    if time == np.inf:
        episode.is_over = True
        is_anyone_busy = False
        for slot in range(episode.robots):
            is_anyone_busy |= robot_at(day, slot).target > HOME
        if not is_anyone_busy:
            _send_home(day)
    else:
        _go_on_until(day, time)


@inner
def _go_on_until(day: DayEpisode, time: float) -> None:
    for slot in range(episode_of(day).robots):
        move(day, slot, time)
    episode_of(day).now = time
    _process_events(day)


@inner
def _has_news(day: DayEpisode) -> bool:
    is_found = False
    for number in range(day.logged):
        is_found |= day.log[number].event != AT
    return is_found


@inner
def _has_work_left(day: DayEpisode) -> bool:
    is_found = False
    for task in range(episode_of(day).tasks):
        is_found |= task_at(day, task).state <= UNDER_WAY
    return is_found


@routine
def _send_home(day: DayEpisode) -> None:
    """Sends the robots home when the day is over. A robot that has to charge for the way does so first."""
    for slot in range(episode_of(day).robots):
        robot, row = robot_at(day, slot), HOME
        if (
            robot.per_distance * way_home(day, slot, robot.spot)
            > charging.charge_now(day, slot) - robot.reserve + 1e-10
        ):
            for charger in range(episode_of(day).chargers):
                errand = FIRST_CHARGER + charger
                if charging.may_charge_at(day, slot, charger) and (
                    row == HOME or way_to(day, slot, errand) < way_to(day, slot, row)
                ):
                    row = errand
        if not robot.is_out and not (is_charger(day, robot.target) and row != HOME):
            aim(day, slot, row)


@routine
def _next_event(day: DayEpisode) -> float:
    """Returns the time of the next event, or infinity if there is none."""
    episode, soonest = episode_of(day), np.inf
    asks = not (day.timing.follows_orders or episode.is_winding_up)
    for task in range(episode.tasks if not episode.is_winding_up else 0):
        site = task_at(day, task)
        if site.state == HIDDEN:
            soonest = fmin(soonest, site.known_at)
        elif site.state == UNDER_WAY:
            soonest = fmin(soonest, site.start + site.takes)
        elif site.state == OPEN and site.members:
            soonest = fmin(soonest, site.closes + 2 * LEEWAY)
            if _is_gathered(day, task) and not awaits_predecessor(day, task):
                soonest = fmin(soonest, next_start(day, task, episode.now))
            if asks and events.urgent_at(day, task) > episode.now:
                soonest = fmin(soonest, events.urgent_at(day, task))
    for slot in range(episode.robots):
        robot = robot_at(day, slot)
        if robot.outage < day.outages.shape[2] and (
            robot.is_out or not episode.is_winding_up or way_to(day, slot, robot.target) > 0
        ):
            outage = day.outages[day.index, slot, robot.outage]
            soonest = fmin(soonest, outage.ends if robot.is_out else outage.begins)
        if not robot.is_busy or is_charger(day, robot.target):
            soonest = fmin(soonest, _next_shift_begins(day, slot))
        if charging.is_plugged_in(day, slot):
            soonest = fmin(soonest, charging.unplugs_at(day, slot))
        elif not (robot.is_busy or robot.is_out) and not is_there(day, slot):
            soonest = fmin(soonest, arrival(day, slot))
        if asks:
            leaves_at = events.has_to_leave_at(day, slot)
            soonest = fmin(
                soonest, fmin(events.next_question(day, slot), leaves_at if leaves_at > episode.now else np.inf)
            )
    for charger in range(episode.chargers):
        soonest = episode.now if charging.next_in_line(day, charger) != NONE else soonest
    return fmax(soonest, episode.now)


@inner
def _next_shift_begins(day: DayEpisode, slot: int) -> float:
    later = robot_at(day, slot).shift + 1
    return day.shifts[day.index, slot, later].begins if later < day.shifts.shape[2] else np.inf


@routine
def _process_events(day: DayEpisode) -> None:
    """Processes all the events that are due at this moment."""
    episode = episode_of(day)
    for task in range(episode.tasks):
        site = task_at(day, task)
        if site.state == UNDER_WAY and site.start + site.takes <= episode.now:
            _end_work(day, task, True)
        elif site.state == HIDDEN and site.known_at <= episode.now:
            site.state = OPEN
            site.is_new = True
            note(day, episode.now, ADDED, NONE, task)
    for slot in range(episode.robots):
        _process_robot_events(day, slot)
    for charger in range(episode.chargers):
        slot = charging.next_in_line(day, charger)
        if slot != NONE:
            _begin_visit(day, slot)
            charging.plug_in(day, slot)
    for task in range(episode.tasks):
        site = task_at(day, task)
        is_waited_for = site.state == OPEN and site.members > 0 and not awaits_predecessor(day, task)
        if is_waited_for and next_start(day, task, episode.now) <= episode.now and _is_gathered(day, task):
            _start(day, task)
    events.lose_tasks(day)
    if episode.is_winding_up:
        _send_home(day)
    elif not day.timing.follows_orders:
        events.review(day)


@inner
def _process_robot_events(day: DayEpisode, slot: int) -> None:
    """Processes one robot's events at this moment: the end of charging, outages, and the start of a shift."""
    episode, robot = episode_of(day), robot_at(day, slot)
    if charging.is_plugged_in(day, slot) and charging.unplugs_at(day, slot) <= episode.now:
        release(day, slot)
        robot.turns = 0
    if robot.outage < day.outages.shape[2]:
        outage, task = day.outages[day.index, slot, robot.outage], task_of(day, robot.target)
        if not robot.is_out and outage.begins <= episode.now:
            if robot.is_busy and task != NONE:
                _end_work(day, task, False)
            aim(day, slot, HOLD)
            robot.is_out = episode.has_news = True
            note(day, outage.begins, OUT, slot, NONE)
        if robot.is_out and outage.ends <= episode.now:
            robot.is_out = robot.is_homeward = False
            robot.outage += 1
            episode.has_news = True
            note(day, outage.ends, BACK, slot, NONE)
    if _next_shift_begins(day, slot) <= episode.now and not (robot.is_busy and task_of(day, robot.target) != NONE):
        _begin_next_shift(day, slot)
    if robot.asked_at < shift_of(day, slot).begins <= episode.now:
        robot.is_freed = True
        robot.asked_at = episode.now
        note(day, episode.now, ON_DUTY, slot, NONE)


@inner
def _begin_next_shift(day: DayEpisode, slot: int) -> None:
    """Starts a robot's next shift. If it is not home by then, it is taken to have gone there."""
    robot = robot_at(day, slot)
    aim(day, slot, HOLD)
    stop(day, slot)
    way = way_home(day, slot, robot.spot)
    robot.travelled += way
    robot.since += way * robot.pace
    robot.duty += robot.since - robot.left_at if robot.left_at < np.inf else 0.0
    robot.left_at = np.inf
    robot.shift += 1
    robot.leaves = fmax(robot.leaves, robot.since)
    robot.charge = robot.full
    robot.is_homeward = False
    robot.turns = 0
    robot.asked_at = -np.inf
    put_at(day, slot, robot.start)


@routine
def _is_gathered(day: DayEpisode, task: int) -> bool:
    """Returns whether the robots that have arrived at a task meet its needs."""
    for skill in range(len(day.lacks)):
        day.lacks[skill] = day.needs[day.index, task, skill]
    for slot in range(episode_of(day).robots if task_at(day, task).is_complete else 0):
        if robot_at(day, slot).target == first_task_row(day) + task and is_there(day, slot):
            for skill in range(len(day.lacks)):
                day.lacks[skill] -= day.skills[day.index, slot, skill]
    is_met = True
    for skill in range(len(day.lacks)):
        is_met &= day.lacks[skill] <= TOLERANCE
    return is_met


@routine
def _begin_visit(day: DayEpisode, slot: int) -> None:
    """Notes that a robot begins a task or a charge now, which makes it used and may start its duty."""
    robot, now = robot_at(day, slot), episode_of(day).now
    robot.has_moved = robot.is_moving = False
    robot.is_used = True
    if robot.left_at == np.inf:
        robot.left_at = fmax(now - distance(day, robot.start, robot.spot) * robot.pace, shift_of(day, slot).begins)


@inner
def _start(day: DayEpisode, task: int) -> None:
    site, episode = task_at(day, task), episode_of(day)
    site.supplied = site.waited = 0.0
    for slot in range(episode.robots):
        robot = robot_at(day, slot)
        if robot.target == first_task_row(day) + task and not is_there(day, slot):
            release(day, slot)
        elif robot.target == first_task_row(day) + task:
            _begin_visit(day, slot)
            robot.is_busy = True
            robot.asked = NOT_ASKED
            site.waited += episode.now - fmax(robot.since, shift_of(day, slot).begins)
            site.supplied += day.skills[day.index, slot, 1:].sum()
            note(day, episode.now, STARTED, slot, task)
    site.state = UNDER_WAY
    site.start = episode.now


@routine
def _end_work(day: DayEpisode, task: int, is_finished: bool) -> None:
    """Finishes or abandons a task. An abandoned task leaves its team where it began, and is open again."""
    site, episode = task_at(day, task), episode_of(day)
    carried = distance(day, site.site, site.exit) if is_finished else 0.0
    site.state = DONE if is_finished else OPEN
    site.is_new = not is_finished
    if is_finished:
        note(day, episode.now, FINISHED, NONE, task)
    for slot in range(episode.robots):
        robot = robot_at(day, slot)
        if robot.target == first_task_row(day) + task:
            took = episode.now - site.start
            robot.travelled += carried
            robot.worked += took - carried * robot.pace
            robot.charge = fmax(robot.charge - robot.per_work * took - robot.per_carrying * carried, 0.0)
            robot.since = episode.now
            robot.is_busy = False
            put_at(day, slot, site.exit if is_finished else site.site)
            release(day, slot)
            robot.turns = robot.asks = 0
    for link in day.links[day.index]:
        if link[0] == task and task_at(day, link[1]).state == OPEN:
            task_at(day, link[1]).is_new = True
