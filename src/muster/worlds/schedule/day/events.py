"""Who has to decide when. The simulator and the dispatcher both go by these rules, which read only the past."""

import numpy as np

from muster.kernels.compiled import fmax, fmin, inner, routine
from muster.worlds.schedule.day.charging import charge_now, is_plugged_in, may_charge_at
from muster.worlds.schedule.day.moving import is_there, way_home, way_to
from muster.worlds.schedule.day.options import list_options, look_ahead, may_idle, may_join
from muster.worlds.schedule.day.tables import (
    ASKED_BY_GATE,
    CLOSED,
    DUE,
    FIRST_CHARGER,
    HOLD,
    HOME,
    LOST,
    NONE,
    NOT_ASKED,
    OPEN,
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
from muster.worlds.schedule.day.teams import LEEWAY, aim, release
from muster.worlds.schedule.day.units import take_in

# Both are in typical tasks: how long a robot stands before it is asked again, and the length of a step of `every_step`.
PATIENCE, STEP = 0.7, 0.25
URGENT_AFTER = 5  # the wait after which an incomplete team becomes urgent, as a multiple of the patience
MOST_ASKS = 3  # the most times that one robot is asked at one moment
MOST_TURNS = 8  # the changes of target after which a robot keeps its target, so that it cannot turn round for ever


@inner
def _patience(day: DayEpisode) -> float:
    return day.timing.patience or PATIENCE * episode_of(day).time


@inner
def _interval(day: DayEpisode) -> float:
    """Returns the time between two questions to a robot that is on its way."""
    timing, time = day.timing, episode_of(day).time
    if timing.every_step:
        return STEP * time
    return timing.gate_interval or timing.gate_trips * time if timing.is_gated else np.inf


@inner
def is_available(day: DayEpisode, slot: int) -> bool:
    """Returns whether a robot is on its shift, and could take another target."""
    robot = robot_at(day, slot)
    is_swapping = is_plugged_in(day, slot) and day.chargers[day.index, robot.target - FIRST_CHARGER].pace == 0
    is_working = is_swapping or (robot.is_busy and not is_charger(day, robot.target))
    return not (robot.is_out or robot.is_homeward or is_working) and shift_of(day, slot).begins <= episode_of(day).now


@inner
def _ask(day: DayEpisode, slot: int, how: int) -> None:
    robot = robot_at(day, slot)
    is_spared = robot.asked_at == episode_of(day).now and robot.asks >= MOST_ASKS
    if is_available(day, slot) and not is_spared and (robot.turns < MOST_TURNS or robot.target == HOLD):
        robot.asked = max(robot.asked, how)


@routine
def has_to_leave_at(day: DayEpisode, slot: int) -> float:
    """Returns when a robot has to head home, or stop where it is, for the rest of its shift.

    The time is infinite for a robot that works or is on its way, since it has time enough.
    """
    robot = robot_at(day, slot)
    is_working = robot.is_busy and not is_charger(day, robot.target)
    if robot.is_homeward or robot.is_out or is_working or way_to(day, slot, robot.target) > 0:
        return np.inf
    return shift_of(day, slot).ends - way_home(day, slot, robot.spot) * robot.pace


@routine
def next_question(day: DayEpisode, slot: int) -> float:
    """Returns when a robot will be asked again if nothing happens."""
    robot = robot_at(day, slot)
    if not is_available(day, slot) or robot.target == HOME or (robot.turns >= MOST_TURNS and robot.target != HOLD):
        return np.inf
    task = task_of(day, robot.target)
    if robot.target == HOLD:
        return robot.asked_at + fmin(_patience(day), _interval(day)) if _has_timed_tasks(day) else np.inf
    time = robot.asked_at + _interval(day)
    if task != NONE and not task_at(day, task).is_complete and is_there(day, slot):
        time = fmin(time, fmax(robot.asked_at, robot.since) + _patience(day))
    return time


@inner
def _has_timed_tasks(day: DayEpisode) -> bool:
    """Returns whether some open task has a release, a due time or a latest start ahead of it."""
    now = episode_of(day).now
    for task in range(episode_of(day).tasks):
        site = task_at(day, task)
        if site.state == OPEN and (site.opens > now or now < site.due < np.inf or site.closes < np.inf):
            return True
    return False


@inner
def urgent_at(day: DayEpisode, task: int) -> float:
    """Returns when a task's incomplete team will have waited too long, or infinity if it has no such team."""
    site = task_at(day, task)
    is_waiting = site.state == OPEN and site.members > 0 and not site.is_complete
    return fmax(site.formed_at, site.opens) + URGENT_AFTER * _patience(day) if is_waiting else np.inf


@routine
def lose_tasks(day: DayEpisode) -> None:
    """Marks as lost the tasks that can no longer start, and those that follow them.

    A task whose team may still arrive at this very moment stays open. New tasks are first counted in the units.
    """
    episode = episode_of(day)
    for task in range(episode.tasks):
        site = task_at(day, task)
        if site.is_new:
            take_in(day, task)
        if site.state == OPEN and site.closes + 2 * LEEWAY <= episode.now:
            _lose(day, task)
    for link in day.links[day.index]:
        if link[0] != NONE and task_at(day, link[0]).state == LOST and task_at(day, link[1]).state == OPEN:
            _lose(day, link[1])


@routine
def _lose(day: DayEpisode, task: int) -> None:
    site = task_at(day, task)
    if site.members:
        note(day, episode_of(day).now, CLOSED, NONE, task)
    site.state = LOST
    for slot in range(episode_of(day).robots if site.members else 0):
        if robot_at(day, slot).target == first_task_row(day) + task:
            release(day, slot)


@routine
def review(day: DayEpisode) -> None:
    """Marks the robots that have to decide, after whatever has happened at this moment."""
    episode, spare = episode_of(day), day.options[len(day.options) - 1]
    look_ahead(day)
    for slot in range(episode.robots):
        robot, task = robot_at(day, slot), task_of(day, robot_at(day, slot).target)
        if has_to_leave_at(day, slot) <= episode.now and not (task != NONE and task_at(day, task).is_complete):
            aim(day, slot, HOME)
            robot.is_homeward = True
        elif task != NONE and not robot.is_busy and not may_join(day, slot, task, spare):
            release(day, slot)
            look_ahead(day)
    for slot in range(episode.robots):
        robot = robot_at(day, slot)
        if robot.is_freed or episode.has_news:
            _ask(day, slot, DUE)
        elif next_question(day, slot) <= episode.now:
            is_gate = day.timing.is_gated and robot.target != HOLD and not is_there(day, slot)
            _ask(day, slot, ASKED_BY_GATE if is_gate else DUE)
            robot.asked_at = robot.asked_at if robot.asked else episode.now
        robot.is_freed = False
    episode.has_news = False
    for task in range(episode.tasks):
        if task_at(day, task).is_new:
            _ask_those_who_may_join(day, task, False)
            task_at(day, task).is_new = False


@routine
def _ask_those_who_may_join(day: DayEpisode, task: int, only_the_unbound: bool) -> None:
    spare = day.options[len(day.options) - 1]
    for slot in range(episode_of(day).robots if task_at(day, task).state == OPEN else 0):
        robot = robot_at(day, slot)
        is_passed_over = only_the_unbound and day.prospects[slot].is_bound
        if (
            robot.target != first_task_row(day) + task
            and not is_passed_over
            and is_available(day, slot)
            and may_join(day, slot, task, spare)
        ):
            if task == episode_of(day).urgent:
                robot.asked = DUE
            _ask(day, slot, DUE)


@routine
def take_choice(day: DayEpisode, slot: int, row: int) -> None:
    """Applies a robot's choice. If it begins a team or leaves one, the robots that this concerns are asked."""
    robot, episode = robot_at(day, slot), episode_of(day)
    before = robot.target
    aim(day, slot, row)
    robot.asks = robot.asks + 1 if robot.asked_at == episode.now else 1
    robot.asked_at = episode.now
    robot.asked = NOT_ASKED
    robot.must_work = False
    episode.chooser = NONE
    if row == before:
        return
    look_ahead(day)
    left, joined = task_of(day, before), task_of(day, row)
    if joined != NONE and not task_at(day, joined).is_complete and task_at(day, joined).members == 1:
        _ask_those_who_may_join(day, joined, False)
    for other in range(episode.robots if left != NONE else 0):
        task = task_of(day, robot_at(day, other).target)
        is_holding = robot_at(day, other).target == HOLD and other != slot
        if task == left or (is_holding and may_join(day, other, left, day.options[len(day.options) - 1])):
            _ask(day, other, DUE)


@routine
def find_chooser(day: DayEpisode) -> None:
    """Picks the first robot that is asked and has more than one row. If there is none, it resolves any stall."""
    episode = episode_of(day)
    for _ in range(4 * MOST_ASKS * episode.robots):
        for slot in range(episode.robots):
            if robot_at(day, slot).asked and _has_a_choice(day, slot):
                episode.chooser = slot
                return
        if not _unblock(day):
            return


@routine
def _has_a_choice(day: DayEpisode, slot: int) -> bool:
    """Returns whether a robot has more than one row to choose from. If not, the robot takes the one that it has."""
    robot = robot_at(day, slot)
    look_ahead(day)
    count = list_options(day, slot)
    rows, only = count, first_task_row(day) + day.options[0].task
    if may_idle(day, slot, count):
        for row in range(first_task_row(day)):
            if is_legal_errand(day, slot, row):
                rows += 1
                only = row
    if rows > 1:
        is_kept = task_of(day, robot.target) == NONE and is_legal_errand(day, slot, robot.target)
        for option in day.options[:count]:
            is_kept |= first_task_row(day) + option.task == robot.target
        robot.asked = robot.asked if is_kept and may_idle(day, slot, count) else DUE
        return True
    take_choice(day, slot, only if rows else HOLD)
    return False


@routine
def is_legal_errand(day: DayEpisode, slot: int, row: int) -> bool:
    """Returns whether a robot may choose an errand, which is a row that is no task: hold, home or a charger.

    A robot that could not get home otherwise has to charge.
    """
    robot = robot_at(day, slot)
    if row >= FIRST_CHARGER:
        return row - FIRST_CHARGER < episode_of(day).chargers and may_charge_at(day, slot, row - FIRST_CHARGER)
    way = way_home(day, slot, robot.spot)
    if robot.must_work or robot.per_distance * way > charge_now(day, slot) - robot.reserve + 1e-10:
        for charger in range(episode_of(day).chargers):
            if may_charge_at(day, slot, charger):
                return False
    return row == HOLD or way > 0


@routine
def _unblock(day: DayEpisode) -> bool:
    """Ensures that no team waits for ever and that required work is taken up. Returns whether a robot is asked."""
    episode, spare = episode_of(day), day.options[len(day.options) - 1]
    is_stuck = is_idle = True
    for slot in range(episode.robots):
        robot, task = robot_at(day, slot), task_of(day, robot_at(day, slot).target)
        if robot.asked:
            return True
        is_stuck &= not (is_charger(day, robot.target) or (task != NONE and task_at(day, task).is_complete))
        is_idle &= task == NONE
    if episode.urgent != NONE and urgent_at(day, episode.urgent) == np.inf:
        episode.urgent = NONE
    if episode.urgent == NONE and not is_idle:
        soonest = np.inf if is_stuck else np.nextafter(episode.now, np.inf)
        for task in range(episode.tasks):
            if urgent_at(day, task) < soonest:
                episode.urgent = task
                soonest = urgent_at(day, task)
    look_ahead(day)
    if episode.urgent != NONE:
        _ask_those_who_may_join(day, episode.urgent, True)
    elif is_idle and is_stuck:
        _take_up_required_work(day)
    for slot in range(episode.robots):
        task = task_of(day, robot_at(day, slot).target)
        if task != NONE and not robot_at(day, slot).is_busy and not may_join(day, slot, task, spare):
            aim(day, slot, HOLD)
            _ask(day, slot, DUE)
        if robot_at(day, slot).asked:
            return True
    return False


@inner
def _take_up_required_work(day: DayEpisode) -> None:
    """Makes the robot work that could start a required task soonest, or else makes one charge."""
    episode, spare = episode_of(day), day.options[len(day.options) - 1]
    chosen, soonest, is_wanted = NONE, np.inf, False
    for task in range(episode.tasks):
        if task_at(day, task).state == OPEN and task_at(day, task).prize == np.inf:
            is_wanted = True
            for slot in range(episode.robots):
                if is_available(day, slot) and may_join(day, slot, task, spare) and spare.start < soonest:
                    chosen, soonest = slot, spare.start
    for slot in range(episode.robots if is_wanted else 0):
        for charger in range(episode.chargers):
            if (
                chosen == NONE
                and is_available(day, slot)
                and robot_at(day, slot).target == HOLD
                and may_charge_at(day, slot, charger)
            ):
                chosen = slot
    if chosen != NONE:
        robot_at(day, chosen).must_work = True
        robot_at(day, chosen).asked = DUE
