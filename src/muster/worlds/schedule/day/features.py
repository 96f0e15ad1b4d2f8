"""What a robot sees when it decides on a day that is played. Its rows are only those that it may choose."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, cap, entry, flag, fmax, fmin, inner, put, routine
from muster.worlds.contract import IDLE, PLACE, Observation
from muster.worlds.schedule.day import columns
from muster.worlds.schedule.day.charging import charge_now
from muster.worlds.schedule.day.columns import Wanted
from muster.worlds.schedule.day.events import is_legal_errand
from muster.worlds.schedule.day.moving import distance, spot_of, way_to
from muster.worlds.schedule.day.options import charge_used_for, list_options, look_ahead, may_idle
from muster.worlds.schedule.day.tables import (
    DUE,
    FIRST_CHARGER,
    HOLD,
    HOME,
    NONE,
    OPEN,
    DayEpisode,
    episode_of,
    first_task_row,
    robot_at,
    shift_of,
    task_at,
    task_of,
)
from muster.worlds.schedule.day.teams import next_start
from muster.worlds.schedule.day.units import cost_of_starting, need_of, supply_of, weigh_pressures, worth_of
from muster.worlds.skills import overlap, weigh

SETTLING = 0.3  # the typical tasks that are added to the time in a rate's denominator


@entry
def observe(day: DayEpisode, episodes: Array, slots: Array, wanted: Wanted, out: Observation) -> None:
    """Fills in the observation of each deciding robot, given by its episode and its slot."""
    for decider in range(len(episodes)):
        day.index, me = episodes[decider], slots[decider]
        robot = robot_at(day, me)
        look_ahead(day)
        weigh_pressures(day)
        count = list_options(day, me)
        best_rate = best_team_rate = 0.0
        for number in range(count):
            appraise(day, me, day.options[number])
            best_rate = fmax(best_rate, _rate(day, day.options[number]))
            best_team_rate = fmax(best_team_rate, team_rate(day, day.options[number]))
        for number in range(count):
            row = first_task_row(day) + day.options[number].task
            out.tasks_mask[decider, row] = out.legal[decider, row] = True
            _describe_task(day, me, number, count, best_team_rate, wanted, out.tasks[decider, row])
            if out.utility.shape[1]:
                out.utility[decider, row] = _rate(day, day.options[number])
        for row in range(first_task_row(day)):
            out.row_type[decider, row] = IDLE if row == HOLD else PLACE
            if may_idle(day, me, count) and is_legal_errand(day, me, row):
                out.tasks_mask[decider, row] = out.legal[decider, row] = True
                _describe_errand(day, me, row, wanted, out.tasks[decider, row])
        for slot in range(episode_of(day).robots):
            table = out.ego[decider] if slot == me else out.others[decider, slot]
            _describe_robot(day, me, slot, count, best_rate, wanted, table)
            out.others_mask[decider, slot] = slot != me
            out.others_row[decider, slot] = robot_at(day, slot).target
        out.current[decider] = robot.target if out.legal[decider, robot.target] else NONE
        out.free[decider] = robot.asked == DUE
        out.kind[decider] = robot.kind
        if out.reconfiguration.shape[1]:
            _describe_commitment(day, me, out.reconfiguration[decider])


@routine
def appraise(day: DayEpisode, me: int, option: Record) -> None:
    """Fills in an option's `share`, and the fields on the other robots that could take it."""
    episode, task, site = episode_of(day), option.task, task_at(day, option.task)
    part = option.brings / need_of(day, task)
    option.share = (
        part * (worth_of(day, task) - cost_of_starting(day, task, option.start)) - episode.travel_weight * option.way
    )
    option.rivals = 0.0
    option.rival_arrival = option.rival_way = np.inf
    for slot in range(episode.robots):
        robot, prospect = robot_at(day, slot), day.prospects[slot]
        is_able = slot != me and robot.target != first_task_row(day) + task and prospect.free_at <= site.closes
        for skill in range(day.needs.shape[2]):
            own = fmin(day.skills[day.index, me, skill], day.needs[day.index, task, skill])
            is_able &= day.skills[day.index, slot, skill] >= own
        if is_able:
            way = distance(day, prospect.spot, site.site)
            option.rivals += flag(prospect.free_at + way * robot.pace <= site.closes)
            option.rival_arrival = fmin(option.rival_arrival, prospect.free_at + way * robot.pace)
            option.rival_way = option.rival_way if prospect.is_bound else fmin(option.rival_way, way)
    option.rivals = fmax(option.rivals - np.floor(option.helpers / 2), 0.0)


@inner
def _rate(day: DayEpisode, option: Record) -> float:
    """Returns the deciding robot's share of an option, per unit of its time until the task is done."""
    episode = episode_of(day)
    time = option.start + task_at(day, option.task).duration - episode.now
    return option.share / episode.value / (time / episode.time + SETTLING)


@inner
def team_rate(day: DayEpisode, option: Record) -> float:
    """Returns an option's whole gain, per unit of the time of all the robots that have yet to come."""
    episode, duration = episode_of(day), task_at(day, option.task).duration
    gain = worth_of(day, option.task) - cost_of_starting(day, option.task, option.start)
    gain -= episode.travel_weight * (option.way + option.helpers_way)
    time = option.start - episode.now + option.helpers_time + (1 + option.helpers) * duration
    return gain / episode.value / (time / episode.time + SETTLING)


@routine
def _remoteness(day: DayEpisode, number: int) -> float:
    """Returns a spot's distance from the middle of the tasks so far, in typical lengths. On a matrix it is 1."""
    episode, spot = episode_of(day), day.spots[day.index, number]
    seen = fmax(episode.seen, 1.0)
    squares = (
        (spot.x - episode.seen_x / seen) ** 2
        + (spot.y - episode.seen_y / seen) ** 2
        + (spot.z - episode.seen_z / seen) ** 2
    )
    return 1.0 if episode.has_matrix else cap(np.sqrt(squares) * (episode.radius or 1.0) / episode.length)


@inner
def _used_up(day: DayEpisode, slot: int, charge: float) -> float:
    robot = robot_at(day, slot)
    return cap((robot.full - charge) / fmax(robot.full - robot.reserve, 1e-9)) if robot.full < np.inf else 0.0


@inner
def _describe_task(
    day: DayEpisode, me: int, number: int, count: int, best_team_rate: float, wanted: Wanted, out: Array
) -> None:
    episode, robot, option = episode_of(day), robot_at(day, me), day.options[number]
    task, site, per_time = option.task, task_at(day, option.task), 1 / episode.time
    is_current, wanted_by = robot.target == first_task_row(day) + task, fmin(site.closes, site.due)
    at = 0
    if wanted.day:
        raw = columns.RowRaw(
            is_hold=0.0,
            is_home=0.0,
            is_charger=0.0,
            is_current=flag(is_current),
            worth=cap(worth_of(day, task) / episode.value / 2),
            duration=cap(site.duration * per_time),
            need=cap(need_of(day, task) / 2),
            closes_in=fmin(cap((wanted_by - episode.now) * per_time / 2), 3.0),
        )
        at = put(out, at, raw)
    if wanted.day_physics:
        last_finish = episode.now
        for slot in range(episode.robots if episode.makespan_weight else 0):
            last_finish = fmax(last_finish, day.prospects[slot].free_at if day.prospects[slot].is_bound else 0.0)
        charge = charge_now(day, me) - robot.per_distance * option.way - charge_used_for(day, me, task)
        physics = columns.RowPhysics(
            travel=cap(option.way * robot.pace * per_time),
            wait=cap((option.start - option.arrival) * per_time),
            slack=fmin(cap((wanted_by - option.start) * per_time), 3.0),
            members=cap((site.members - is_current) / 2),
            own_cost=cap(
                2 * (episode.travel_weight * option.way + cost_of_starting(day, task, option.start)) / episode.value
            ),
            remoteness=_remoteness(day, site.exit),
            charge_after=_used_up(day, me, charge),
            overrun=cap(fmax(option.start + site.duration - last_finish, 0.0) * per_time)
            * flag(episode.makespan_weight > 0),
        )
        at = put(out, at, physics)
    if wanted.day_resource:
        next_rate, next_share, forgone, forgone_best, forgone_alone = _look_beyond(day, me, number, count)
        resource = columns.RowResource(
            brings=cap(option.brings),
            remaining=cap((option.gap - option.brings) / 2),
            completes=flag(option.gap - option.brings <= TOLERANCE),
            spare=cap(weigh(day.skills[day.index, me, 1:], day.skill_weights[day.index, 1:]) - option.brings),
            diverted=cap(option.diverted),
            team_time=cap(option.helpers_time * per_time / 4),
            share=cap(option.share / episode.value),
            rate=cap(2 * _rate(day, option)),
            team_rate=cap(2 * team_rate(day, option)),
            behind_best=cap(2 * (best_team_rate - team_rate(day, option))),
            rivals=fmin(option.rivals / 2, 2.0),
            rival_lead=fmin(fmax((option.arrival - option.rival_arrival) * per_time, -3.0), 3.0),
            nearer_rival=cap(fmax(option.way - option.rival_way, 0.0) / episode.length),
            next_rate=cap(2 * next_rate),
            next_share=cap(next_share),
            forgone=cap(forgone / 2),
            forgone_best=cap(forgone_best),
            forgone_alone=cap(forgone_alone / 2),
        )
        put(out, at, resource)


@inner
def _look_beyond(day: DayEpisode, me: int, number: int, count: int) -> tuple[float, float, float, float, float]:
    """Returns what taking one option does to the others, as in the last five columns of `RowResource`."""
    episode, site = episode_of(day), task_at(day, day.options[number].task)
    finish, pace = day.options[number].start + site.duration, robot_at(day, me).pace
    next_rate = next_share = forgone = forgone_best = forgone_alone = 0.0
    for index in range(count):
        option = day.options[index]
        other = task_at(day, option.task)
        if index == number:
            continue
        way = distance(day, site.exit, other.site)
        start = next_start(day, option.task, finish + way * pace)
        if start < np.inf:
            share = fmax(option.share + episode.travel_weight * (option.way - way), 0.0) / episode.value
            next_rate = fmax(next_rate, share / ((start + other.duration - finish) / episode.time + SETTLING))
            next_share += share * fmax(1 - way / episode.length, 0.0)
        elif option.share > 0:
            forgone += option.share / episode.value
            forgone_best = fmax(forgone_best, option.share / episode.value)
            forgone_alone += worth_of(day, option.task) / episode.value / (1 + option.rivals**2)
    return next_rate, next_share, forgone, forgone_best, forgone_alone


@inner
def _describe_errand(day: DayEpisode, me: int, row: int, wanted: Wanted, out: Array) -> None:
    """Writes the row of hold, of the way home, or of a charger."""
    episode, robot, way = episode_of(day), robot_at(day, me), way_to(day, me, row)
    charge, duration, queue = charge_now(day, me) - robot.per_distance * way, 0.0, 0.0
    if row >= FIRST_CHARGER:
        charger = day.chargers[day.index, row - FIRST_CHARGER]
        duration = charger.duration + charger.pace * (robot.full - charge)
        for slot in range(episode.robots):
            queue += flag(slot != me and robot_at(day, slot).target == row) / charger.plugs
    at = 0
    if wanted.day:
        raw = columns.RowRaw(
            is_hold=flag(row == HOLD),
            is_home=flag(row == HOME),
            is_charger=flag(row >= FIRST_CHARGER),
            is_current=flag(row == robot.target),
            worth=0.0,
            duration=cap(duration / episode.time),
            need=0.0,
            closes_in=0.0,
        )
        at = put(out, at, raw)
    if wanted.day_physics:
        physics = columns.RowPhysics(
            travel=cap(way * robot.pace / episode.time),
            wait=0.0,
            slack=0.0,
            members=cap(queue / 2),
            own_cost=cap(2 * episode.travel_weight * way / episode.value),
            remoteness=_remoteness(day, spot_of(day, me, row)),
            charge_after=_used_up(day, me, charge),
            overrun=0.0,
        )
        put(out, at, physics)


@routine
def demand_for(day: DayEpisode, slot: int) -> tuple[float, float]:
    """Returns the demand for a robot's skills, as in the columns `pressure` and `flow` of `RobotResource`."""
    episode = episode_of(day)
    pressure = flow = 0.0
    for skill in range(day.skills.shape[2]):
        level = day.skills[day.index, slot, skill]
        if level > 0:
            pressure = fmax(pressure, day.pressures[skill])
            flow += day.flows[day.index, skill] * level / supply_of(day, skill)
    return pressure, flow / episode.value / ((episode.now - episode.began) / episode.time + 1)


@inner
def _describe_robot(
    day: DayEpisode, me: int, slot: int, count: int, best_rate: float, wanted: Wanted, out: Array
) -> None:
    """Writes `ego` if `slot` is the deciding robot, and otherwise that robot's row of `others`."""
    episode, robot, prospect = episode_of(day), robot_at(day, slot), day.prospects[slot]
    task, per_time = task_of(day, robot.target), 1 / episode.time
    levels, weights = day.skills[day.index, slot, 1:], day.skill_weights[day.index, 1:]
    at = 0
    if wanted.day:
        raw = columns.RobotRaw(
            skill=cap(weigh(levels, weights)),
            speed=cap(np.log(episode.pace / robot.pace)),
            holding=flag(robot.target == HOLD and prospect.free_at <= episode.now),
            forming=flag(task != NONE and not prospect.is_bound),
            bound=flag(prospect.is_bound),
            absent=flag(prospect.free_at == np.inf),
        )
        at = put(out, at, raw)
        if slot == me:
            at = put(out, at, _describe_day(day, me))
    if wanted.day_physics:
        physics = columns.RobotPhysics(
            free_in=fmin((prospect.free_at - episode.now) * per_time, 4.0),
            distance=cap(distance(day, robot_at(day, me).spot, prospect.spot) / episode.length),
            charge=_used_up(day, slot, charge_now(day, slot)),
            shift_over=fmin(fmax(1 - (shift_of(day, slot).ends - episode.now) * per_time / 4, 0.0), 1.0),
            remoteness=_remoteness(day, prospect.spot),
        )
        at = put(out, at, physics)
    if wanted.day_resource:
        pressure, flow = demand_for(day, slot)
        resource = columns.RobotResource(
            shared_skill=cap(overlap(levels, day.skills[day.index, me, 1:], weights)),
            pressure=cap(pressure / 4),
            flow=cap(flow),
            stake=cap(worth_of(day, task) / need_of(day, task) / episode.value / 2) if task != NONE else 0.0,
        )
        at = put(out, at, resource)
        if slot == me:
            holding = 0.0
            for other in range(episode.robots):
                holding += flag(robot_at(day, other).target == HOLD and day.prospects[other].free_at <= episode.now)
            own = columns.EgoResource(
                choices=cap(count / 8), best_rate=cap(2 * best_rate), idle_share=holding / episode.robots
            )
            put(out, at, own)


@inner
def _describe_day(day: DayEpisode, me: int) -> columns.EgoRaw:
    episode = episode_of(day)
    elapsed, backlog = (episode.now - episode.began) / episode.time, 0
    for task in range(episode.tasks):
        backlog += task_at(day, task).state == OPEN
    return columns.EgoRaw(
        elapsed=fmin(elapsed / 4, 5.0),
        quiet=fmin((episode.now - episode.last_arrival) / episode.time / 2, 2.0),
        arrivals=cap(2 * episode.seen_arrivals / episode.robots / (elapsed + 1)),
        backlog=cap(backlog / episode.robots / 2),
        travel_price=cap(4 * episode.travel_weight * episode.length / episode.value),
        time_price=cap(4 * episode.makespan_weight * episode.time / episode.value),
        fee=0.0 if robot_at(day, me).is_used else cap(episode.robots_weight / episode.value),
    )


@inner
def _describe_commitment(day: DayEpisode, me: int, out: Array) -> None:
    episode, robot, task = episode_of(day), robot_at(day, me), task_of(day, robot_at(day, me).target)
    commitment = columns.Reconfiguration(
        since_choice=cap((episode.now - robot.chosen_at) / episode.time),
        progress=1 - way_to(day, me, robot.target) / robot.chosen_way if robot.chosen_way else 1.0,
        team_gap=cap(weigh(day.gaps[day.index, task], day.skill_weights[day.index])) if task != NONE else 0.0,
        changes=cap((episode.changes - robot.chosen_changes) / episode.robots),
        asked_by_gate=flag(robot.asked != DUE),
    )
    put(out, 0, commitment)
