"""Random schedule scenarios in the families of Dai et al. (2025), drawn straight into the kernel's tables."""

import re
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.files.schema import Invalid, Positive, Share, unstated
from muster.kernels.compiled import between, kernel, log_uniform, randint, uniform
from muster.problems.scenario import MAX_ROBOTS, MAX_TASKS, Scenario
from muster.worlds.schedule.day import generator as live_day
from muster.worlds.schedule.day.generator import LIVE_DAY
from muster.worlds.schedule.field_day import FIELD_DAY, KINDS, field_day
from muster.worlds.schedule.tables import Tables, blank
from muster.worlds.workload import Workload, draw_coalition_needs, waiting_time

USUAL_SKILLS, MOST_SKILLS = 5, 10
USUAL_ARRIVAL_RATE = 0.5  # tasks per unit of time
SPEED = 0.2
LONGEST_DURATION = 5.0
TYPICAL_TRIP, TYPICAL_MAKESPAN = 0.4, 25.0

DAYS = (FIELD_DAY, LIVE_DAY)
# Each of these settings belongs only to the families listed for it. The other families have their sizes in their names.
FAMILIES_BY_SETTING = {"robots": DAYS, "tasks": DAYS, "solo": (FIELD_DAY,)}
FAMILIES_BY_SETTING |= dict.fromkeys(("arrivals", "varied_share", "battery_share"), (LIVE_DAY,))

_SIZE = r"(\d+)(?:(?:\.\.|:)(\d+))?"
_NAME = re.compile(rf"(sa|ma)-(bt|at)-{_SIZE}-{_SIZE}-{_SIZE}")


class Shape(NamedTuple):
    """What a family's name says. Each size is a range, both ends included."""

    multi_skill_share: float  # the share of scenarios in which a species may have several skills (`ma`)
    additive_share: float  # the share of scenarios in which a task may need a skill twice (`at`)
    robots: tuple[int, int]
    species: tuple[int, int]
    tasks: tuple[int, int]
    varied_share: float = 0.0  # the share of scenarios with unequal speeds, other durations and perhaps precedence
    standard_share: float = 0.0  # the share of scenarios that are drawn from the default family
    depots: int = 0  # the number of depots, or 0 if each species has its own


MIXED = Shape(0.35, 0.35, robots=(5, 25), species=(3, 5), tasks=(10, 36), varied_share=0.4, standard_share=0.4)
DEFAULT_FAMILY = "sa-bt-15-5-20"


def shape_of(name: str, skills: int = USUAL_SKILLS) -> Shape:
    if name == "mixed":
        return MIXED
    match = _NAME.fullmatch(name.lower())
    if not match:
        raise Invalid(
            f"unknown family {name!r}; accepted: mixed, {FIELD_DAY}, {LIVE_DAY}, "
            "or <sa|ma>-<bt|at>-<robots>-<species>-<tasks>, "
            "such as sa-bt-15-5-20, or with ranges, ma-at-10..20-3..5-20..50"
        )
    multi_skill, sizes = match[1] == "ma", match.groups()[2:]
    robots, species, tasks = ((int(low), int(high or low)) for low, high in zip(sizes[::2], sizes[1::2]))
    most_species = min(2**skills - 1 if multi_skill else skills, robots[0])
    for what, (low, high), most in (
        ("robots", robots, MAX_ROBOTS),
        ("species", species, most_species),
        ("tasks", tasks, MAX_TASKS),
    ):
        if not 1 <= low <= high <= most:
            raise Invalid(f"{name} has {low} to {high} {what}; accepted here: 1 to {most}")
    return Shape(float(multi_skill), float(match[2] == "at"), robots, species, tasks)


class ScheduleFamily(Workload):
    """The settings for drawing random schedule scenarios."""

    family: str = Field(
        default=DEFAULT_FAMILY,
        description="A name of the form `<sa|ma>-<bt|at>-<robots>-<species>-<tasks>` gives a family of Dai et al. "
        "(2025), with one skill (`sa`) or several (`ma`) for each species, needs of up to 1 (`bt`) or 2 "
        "(`at`), and sizes that may be ranges, as in `ma-at-10..20-3..5-20..50`. `mixed` takes 40% of its "
        "scenarios from the default family, and for the rest draws the type and the sizes (5 to 25 "
        "robots, 10 to 36 tasks), and often also speeds, durations and precedence. `field-day`, which is "
        "for planners only, draws a utility's working days with five kinds of unit at three depots and "
        "tasks in eight towns, of which a quarter need a team and half have an appointment; `live-day` "
        "draws such days without breaks, range or a way home, but seven tasks in ten come in during the "
        "day, durations are off by a quarter, and a fifth of the fleet goes out once.",
    )
    robots: int | None = unstated(
        None,
        ge=1,
        le=MAX_ROBOTS,
        description="The number of robots in `field-day` and `live-day`. The default is a tenth of the tasks, but at "
        "least 5. The other families have their sizes in their names.",
    )
    tasks: int | None = unstated(
        None,
        ge=1,
        le=MAX_TASKS,
        description="The number of tasks in `field-day` and `live-day`. The default is 100 or, in `live-day`, ten for "
        "each robot if `robots` is given.",
    )
    solo: bool = unstated(False, description="In `field-day`, this draws days without teams or lunch breaks.")
    arrivals: Positive | None = unstated(
        None, le=10, description="In `live-day`, this multiplies the number of tasks that come in during the day."
    )
    varied_share: Share | None = unstated(
        None,
        description="In `live-day`, this share of the days has half to twice the fleet, another number of arrivals, "
        "other prices, and at times shifts, batteries, carries or due times.",
    )
    battery_share: Share | None = unstated(
        None,
        description="In `live-day`, this share of the days that are not varied is short of charge. Such a day is "
        "either the usual one with small batteries, or a yard with a stream of short tasks and few plugs.",
    )
    skills: int | None = unstated(
        None,
        ge=1,
        le=MOST_SKILLS,
        description="The number of skills, which is 5 by default. An `sa` family needs as many species as skills. "
        "`field-day` and `live-day` do not take this setting, nor `depots`, `late_share`, `arrival_rate` "
        "or `coalition_size`.",
    )
    standard_share: Share | None = unstated(
        None,
        description="In `mixed`, the share of the scenarios that are drawn from the default family. If it is left "
        "out, it is 0.4.",
    )

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        if self.family in DAYS:
            own = [name for name in (*Workload.model_fields, "skills") if getattr(self, name) is not None]
            if refused := [name for name in own if name != "family"]:
                raise Invalid(f"the family {self.family} has no such setting", refused[0])
        else:
            self._check_shape()
        for name, owners in FAMILIES_BY_SETTING.items():
            if getattr(self, name) and self.family not in owners:
                raise Invalid(f"only the family {' and '.join(owners)} has `{name}`, not {self.family}", name)
        if self.standard_share is not None and self.family != "mixed":
            raise Invalid(f"only the mixed family has this setting, not {self.family}", "standard_share")
        return self

    def _check_shape(self) -> None:
        skills = self.skills or USUAL_SKILLS
        try:
            shape = shape_of(self.family, skills)
        except Invalid as error:
            raise Invalid(str(error), "family") from None
        if self.family == "mixed" and skills < shape.species[1]:
            raise Invalid(f"found {skills}; the mixed family needs at least {shape.species[1]}", "skills")
        if not shape.multi_skill_share and (self.skills or 0) > shape.species[1]:
            problem = f"found {skills}, but each of the {shape.species[1]} species of {self.family} has one skill"
            raise Invalid(f"{problem}; name more species, or an `ma` family", "skills")
        if (self.coalition_size or 0) > shape.robots[0]:
            problem = f"found {self.coalition_size}, but a fleet may have only {shape.robots[0]} robots"
            raise Invalid(problem, "coalition_size")

    def _written(self, key: int, name: str) -> Scenario | None:
        return field_day(key, name, self.robots, self.tasks, self.solo) if self.family == FIELD_DAY else None

    @property
    def has_own_cost(self) -> bool:
        return self.family in DAYS

    def draw_days(self, keys: Array) -> Any:
        """Returns the tables of a live day for each key."""
        shares = self.varied_share or 0, self.battery_share or 0
        return live_day.draw(keys, self.robots, self.tasks, self.arrivals or 1, *shares)

    def vocabulary(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Returns the names of the skills and of the robot kinds.

        Except on live days, a kind is a set of skills, and its index is that set's bit mask minus one.
        """
        if self.family == LIVE_DAY:
            return live_day.SKILLS, tuple(KINDS)
        skills = tuple(f"s{skill}" for skill in range(self.skills or USUAL_SKILLS))
        sets = ([name for bit, name in enumerate(skills) if bits >> bit & 1] for bits in range(1, 2 ** len(skills)))
        return skills, tuple("+".join(names) + " robot" for names in sets)


def draw(family: ScheduleFamily, keys: Array) -> Tables:
    if family.family == FIELD_DAY:
        raise InputError(
            f"the simulator cannot honour the breaks and ranges of {FIELD_DAY}; use `search`, or {LIVE_DAY}"
        )
    skills, streams = family.skills or USUAL_SKILLS, keys.reshape(-1, 1).copy()
    shape = shape_of(family.family, skills)._replace(depots=family.depots or 0)
    if family.standard_share is not None:
        shape = shape._replace(standard_share=float(family.standard_share))
    tables = blank(
        len(keys),
        shape.robots[1],
        shape.tasks[1],
        skills,
        shape.tasks[1] + (shape.depots or shape.species[1]),
        links=shape.tasks[1] * bool(shape.varied_share),
    )
    _draw(tables, streams, shape, shape_of(DEFAULT_FAMILY)._replace(depots=shape.depots), np.zeros(skills, np.int64))
    if family.coalition_size:
        _redraw_needs(tables, streams, family.coalition_size)
    if arrivals := family.late_work(USUAL_ARRIVAL_RATE):
        _draw_releases(tables, streams, *arrivals)
    return tables


@kernel
def _redraw_needs(tables: Tables, streams: Array, size: int) -> None:
    for index, (episode, stream) in enumerate(zip(tables.episodes, streams)):
        for task in range(episode.tasks):
            draw_coalition_needs(tables.skills[index, : episode.robots], size, tables.needs[index, task], stream)


@kernel
def _draw_releases(tables: Tables, streams: Array, late_share: float, rate: float) -> None:
    for index, (episode, stream) in enumerate(zip(tables.episodes, streams)):
        time = 0.0
        for task in range(episode.tasks - int(late_share * episode.tasks + 0.5), episode.tasks):
            time += waiting_time(stream, rate)
            tables.tasks[index, task].release = time


@kernel
def _draw(tables: Tables, streams: Array, family: Shape, default: Shape, supply: Array) -> None:
    """Draws an episode from each stream. `supply` is working space, for the number of robots with each skill."""
    for index, stream in enumerate(streams):
        episode, points = tables.episodes[index], tables.points[index]
        shape = default if family.varied_share and uniform(stream) < family.standard_share else family
        episode.robots, episode.tasks = randint(stream, *shape.robots), randint(stream, *shape.tasks)
        episode.limit = np.inf
        species = min(randint(stream, *shape.species), episode.robots)
        _draw_fleet(tables, index, species, uniform(stream) < shape.multi_skill_share, supply, stream)
        for slot in range(episode.robots if shape.depots else 0):
            tables.robots[index, slot].start = tables.robots[index, slot].end = episode.tasks + slot % shape.depots
        most = 2 if uniform(stream) < shape.additive_share else 1
        for task in range(episode.tasks):
            tables.tasks[index, task].duration = between(stream, 0.0, LONGEST_DURATION)
            total = 0
            while not total:
                for skill in range(len(supply)):
                    need = tables.needs[index, task, skill] = randint(stream, 0, min(most, supply[skill]))
                    total += need
        if shape.varied_share and uniform(stream) < shape.varied_share:
            _vary(tables, index, stream)
        if shape.varied_share:
            _rescale_time(tables, index, supply)
        for a in range(episode.tasks + (shape.depots or species)):
            points[a, 0], points[a, 1] = uniform(stream), uniform(stream)
            for b in range(a):
                length = np.hypot(points[a, 0] - points[b, 0], points[a, 1] - points[b, 1])
                tables.distances[index, a, b] = tables.distances[index, b, a] = length


@kernel
def _vary(tables: Tables, index: int, stream: Array) -> None:
    """Gives each species its own speed, scales the durations, and may add precedence."""
    episode, robots, speed = tables.episodes[index], tables.robots[index], SPEED
    for slot in range(episode.robots):
        if not slot or robots[slot].kind != robots[slot - 1].kind:
            speed = SPEED * log_uniform(stream, 0.5, 2.0)
        robots[slot].speed = speed
    stretch, link_chance = log_uniform(stream, 0.25, 4.0), between(stream, -0.5, 0.5)
    for task in range(episode.tasks):
        tables.tasks[index, task].duration *= stretch
        if task and uniform(stream) < link_chance:
            tables.links[index, task, 0], tables.links[index, task, 1] = randint(stream, 0, task - 1), task


@kernel
def _rescale_time(tables: Tables, index: int, supply: Array) -> None:
    """Changes the unit of time so that all scenarios take about as long, and so weigh alike in training."""
    episode, trip, busiest = tables.episodes[index], 0.0, 0.0
    for robot in tables.robots[index, : episode.robots]:
        trip += TYPICAL_TRIP / robot.speed / episode.robots
    for skill in range(len(supply)):
        work = 0.0
        for task in range(episode.tasks):
            work += tables.needs[index, task, skill] * (tables.tasks[index, task].duration + trip)
        busiest = max(busiest, work / max(supply[skill], 1))
    scale = TYPICAL_MAKESPAN / (busiest + 3 * trip)
    for robot in tables.robots[index, : episode.robots]:
        robot.speed /= scale
    for site in tables.tasks[index, : episode.tasks]:
        site.duration *= scale


@kernel
def _draw_fleet(tables: Tables, index: int, species: int, multi_skill: bool, supply: Array, stream: Array) -> None:
    episode = tables.episodes[index]
    supply[:] = 0
    for number in range(species):
        bits = 0 if multi_skill else 1 << number
        first_slot = number * episode.robots // species
        while not bits or _has_the_kind(tables.robots[index, :first_slot], bits - 1):
            bits = randint(stream, 1, 2 ** len(supply) - 1)
        for slot in range(first_slot, (number + 1) * episode.robots // species):
            robot = tables.robots[index, slot]
            robot.start = robot.end = episode.tasks + number
            robot.speed, robot.kind = SPEED, bits - 1
            for skill in range(len(supply)):
                tables.skills[index, slot, skill] = bits >> skill & 1
                supply[skill] += bits >> skill & 1


@kernel
def _has_the_kind(robots: Array, kind: int) -> bool:
    is_found = False
    for robot in robots:
        is_found |= robot.kind == kind
    return is_found
