"""The family `live-day`: a utility's days with arrivals, overruns and outages, in minutes and kilometres."""

import math
from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, entry, inner, log_uniform, randint, uniform
from muster.worlds.schedule import field_day as field
from muster.worlds.schedule.day.battery_days import put_on_batteries
from muster.worlds.schedule.day.drawing import normal, put_near, rounded
from muster.worlds.schedule.day.packing import prepare
from muster.worlds.schedule.day.tables import (
    NONE,
    DayEpisode,
    Sizes,
    Tables,
    Timing,
    blank,
    episode_of,
    robot_at,
    task_at,
)

LIVE_DAY = "live-day"
SKILLS = tuple(sorted({skill for kind in field.KINDS.values() for skill in kind["skills"]}))
BEGINS, LAST_ARRIVAL, LAST_BOOKING = 420, 900, 750
LATE_SHARE, OUT_SHARE, OVERRUN = 0.7, 0.2, 0.25
FIRST_OUTAGE, LAST_OUTAGE = 480, 800
# In a varied day, the numbers of robots and of arrivals each differ by up to this factor.
VARIATION = 2.0
RULE_CHANCE = 0.25  # the chance of each further rule on a varied day


class DaySpec(NamedTuple):
    """What a day is drawn from."""

    speeds: Array  # [kinds]
    skills: Array  # [kinds, skills]
    solo_needs: Array
    team_needs: Array
    prizes: Array
    robots: int
    booked: int  # the number of tasks that are known from the start
    arrivals: int  # the number of tasks that come in during the day
    varied_share: float
    battery_share: float


def draw(
    keys: Array, robots: int | None, tasks: int | None, arrivals: float, varied_share: float, battery_share: float
) -> Tables:
    """Draws a day for each key. `arrivals` multiplies the number of tasks that come in."""

    def levels(rows: list[dict[str, int]]) -> Array:
        return np.array([[row.get(skill, 0) for skill in SKILLS] for row in rows], float)

    tasks = tasks or (field.TASKS if robots is None else field.TASKS_FOR_EACH_ROBOT * robots)
    kinds, late = field.KINDS.values(), round(LATE_SHARE * tasks)
    spec = DaySpec(
        speeds=np.array([kind["speed"] for kind in kinds]),
        skills=levels([kind["skills"] for kind in kinds]),
        solo_needs=levels(field.SOLO_NEEDS),
        team_needs=levels(field.TEAM_NEEDS),
        prizes=np.array(field.PRIZES, float),
        robots=robots or max(tasks // field.TASKS_FOR_EACH_ROBOT, len(kinds)),
        booked=tasks - late,
        arrivals=max(round(arrivals * late), 1),
        varied_share=float(varied_share),
        battery_share=float(battery_share),
    )
    room = VARIATION if varied_share else 1
    most_tasks = math.ceil(room * (spec.booked + spec.arrivals))
    chargers = field.DEPOTS if varied_share or battery_share else 0
    sizes = Sizes(math.ceil(room * spec.robots), most_tasks, 1 + len(SKILLS), chargers, outages=1)
    tables = blank(len(keys), sizes)
    day = DayEpisode.of(tables, Timing(False, False, 0, 0, 0, False))
    _draw(day, keys.reshape(-1, 1).copy(), spec, np.zeros((field.DEPOTS + field.TOWNS, 2)))
    prepare(tables)
    return tables


@entry
def _draw(day: DayEpisode, streams: Array, spec: DaySpec, places: Array) -> None:
    for index, stream in enumerate(streams):
        day.index = index
        episode, is_varied = episode_of(day), uniform(stream) < spec.varied_share
        size = log_uniform(stream, 1 / VARIATION, VARIATION) if is_varied else 1.0
        arrivals = min(size * log_uniform(stream, 1 / VARIATION**2, VARIATION), VARIATION) if is_varied else 1.0
        booked = int(size * spec.booked)
        episode.robots = max(int(size * spec.robots), min(spec.robots, len(spec.speeds)))
        episode.tasks = booked + max(int(arrivals * spec.arrivals), 1)
        episode.travel_weight = 1.0
        episode.limit = np.inf
        for number, place in enumerate(places):
            margin = field.SIDE / 4 if number < field.DEPOTS else 0.0
            place[0] = rounded(between(stream, margin, field.SIDE - margin))
            place[1] = rounded(between(stream, margin, field.SIDE - margin))
        _draw_fleet(day, stream, spec, places)
        for task in range(episode.tasks):
            _draw_task(day, task, stream, spec, places, task < booked)
        if is_varied:
            _vary(day, stream, places)
        elif spec.battery_share > 0 and uniform(stream) < spec.battery_share:
            put_on_batteries(day, stream, places)


@inner
def _draw_fleet(day: DayEpisode, stream: Array, spec: DaySpec, places: Array) -> None:
    count = episode_of(day).robots
    to_go_out = int(OUT_SHARE * count + 0.5)
    for slot in range(count):
        robot, depot = robot_at(day, slot), places[randint(stream, 0, field.DEPOTS - 1)]
        robot.kind = slot % len(spec.speeds)
        robot.pace = 1 / spec.speeds[robot.kind]
        robot.full = robot.charge = np.inf
        robot.end = NONE
        put_near(day, robot.spot, depot, 0.0, stream)
        put_near(day, robot.start, depot, 0.0, stream)
        day.shifts[day.index, slot, 0].begins = BEGINS
        day.skills[day.index, slot, 0] = 1.0
        for skill in range(spec.skills.shape[1]):
            day.skills[day.index, slot, 1 + skill] = spec.skills[robot.kind, skill]
        if uniform(stream) * (count - slot) < to_go_out:
            to_go_out -= 1
            outage = day.outages[day.index, slot, 0]
            outage.begins = randint(stream, FIRST_OUTAGE, LAST_OUTAGE)
            outage.ends = outage.begins + randint(stream, 60, 120)


@inner
def _draw_task(day: DayEpisode, task: int, stream: Array, spec: DaySpec, places: Array, is_booked: bool) -> None:
    site, is_for_a_team = task_at(day, task), uniform(stream) < field.TEAM_SHARE
    put_near(day, site.site, places[randint(stream, field.DEPOTS, len(places) - 1)], float(field.TOWN_SIZE), stream)
    choices = spec.team_needs if is_for_a_team else spec.solo_needs
    needs = choices[randint(stream, 0, len(choices) - 1)]
    for skill in range(len(needs)):
        day.needs[day.index, task, 1 + skill] = needs[skill]
    site.duration = 5 * randint(stream, 3, 15)
    site.takes = rounded(site.duration * np.exp(OVERRUN * normal(stream)))
    site.prize = spec.prizes[randint(stream, 0, len(spec.prizes) - 1)] * (field.TEAM_PREMIUM if is_for_a_team else 1)
    site.known_at = BEGINS if is_booked else randint(stream, BEGINS + 1, LAST_ARRIVAL - 1)
    site.release = site.opens = (
        BEGINS + 30 * randint(stream, 0, (LAST_BOOKING - BEGINS) // 30) if is_booked else site.known_at
    )
    site.closes = site.release + 60 * randint(stream, 1, 3)
    site.due = np.inf
    site.weight = 1.0


@inner
def _vary(day: DayEpisode, stream: Array, places: Array) -> None:
    """Draws other prices, and at times shifts with a way home, batteries, carries, or due times in place of windows."""
    episode = episode_of(day)
    episode.travel_weight = rounded(log_uniform(stream, 0.2, 2.0))
    has_shifts, has_batteries = uniform(stream) < 2 * RULE_CHANCE, uniform(stream) < RULE_CHANCE
    has_carries, has_dues = uniform(stream) < RULE_CHANCE, uniform(stream) < RULE_CHANCE
    is_relaxed = uniform(stream) < RULE_CHANCE
    episode.lateness_weight = rounded(log_uniform(stream, 0.1, 1.0)) if has_dues else 0.0
    episode.makespan_weight = rounded(uniform(stream)) if uniform(stream) < RULE_CHANCE else 0.0
    episode.chargers = field.DEPOTS if has_batteries else 0
    for number in range(episode.chargers):
        charger = day.chargers[day.index, number]
        put_near(day, charger.spot, places[number], 0.0, stream)
        charger.pace = 0.25
        charger.plugs = 1 + episode.robots // 8
    for slot in range(episode.robots):
        robot, shift = robot_at(day, slot), day.shifts[day.index, slot, 0]
        if has_shifts:
            robot.end = 2 * day.robots.shape[1] + slot
            day.spots[day.index, robot.end] = day.spots[day.index, robot.start]
            shift.begins += 60 * randint(stream, 0, min(slot, 1))
            shift.ends = shift.begins + field.SHIFT
        if has_batteries:
            robot.full = robot.charge = 160.0
            robot.reserve, robot.per_distance, robot.per_carrying, robot.per_work = 10.0, 1.0, 1.0, 0.25
            for number in range(episode.chargers):
                day.is_open_to[day.index, slot, number] = True
    for task in range(episode.tasks):
        site = task_at(day, task)
        if has_carries and uniform(stream) < 0.3:
            site.exit = site.site + 1
            put_near(day, site.exit, places[randint(stream, field.DEPOTS, len(places) - 1)], 0.0, stream)
        if has_dues:
            site.due = site.closes - 30
        if has_dues or (is_relaxed and uniform(stream) < 0.5):
            site.closes = np.inf
            site.prize = np.inf if not has_shifts and uniform(stream) < 0.5 else site.prize
