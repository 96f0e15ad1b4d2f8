"""Random schedule scenarios in the families of Dai et al. (2025), drawn straight into the kernel's tables."""

import re
from typing import NamedTuple, Self

import numpy as np
from pydantic import field_validator, model_validator

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.files.schema import Invalid, Share, unstated
from muster.kernels.compiled import between, kernel, scale_between, uniform, whole
from muster.problems.scenario import MAX_ROBOTS, MAX_TASKS, Scenario
from muster.worlds.schedule.field_day import FIELD_DAY, field_day
from muster.worlds.schedule.tables import Tables, blank
from muster.worlds.source import Family

SKILL_COUNT = 5
SKILLS = tuple(f"s{skill}" for skill in range(SKILL_COUNT))
SPEED = 0.2
LONGEST_DURATION = 5.0
TYPICAL_TRIP, TYPICAL_MAKESPAN = 0.4, 25.0
# A kind is a set of skills, and its index is that set's bits minus one.
KINDS = tuple(
    "+".join(name for bit, name in enumerate(SKILLS) if bits >> bit & 1) + " robot" for bits in range(1, 2**SKILL_COUNT)
)

_SIZE = r"(\d+)(?:(?:\.\.|:)(\d+))?"
_NAME = re.compile(rf"(sa|ma)-(bt|at)-{_SIZE}-{_SIZE}-{_SIZE}")


class Shape(NamedTuple):
    """What a family's name says. Each size is a range, both ends included."""

    multi_skill_share: float
    additive_share: float
    robots: tuple[int, int]
    species: tuple[int, int]
    tasks: tuple[int, int]
    varied_share: float = 0.0  # of scenarios with unequal speeds, other durations and perhaps precedence
    standard_share: float = 0.0  # of scenarios that are of the default family


MIXED = Shape(0.35, 0.35, robots=(5, 25), species=(3, 5), tasks=(10, 36), varied_share=0.4, standard_share=0.4)
DEFAULT_FAMILY = "sa-bt-15-5-20"


def shape_of(name: str) -> Shape:
    if name == "mixed":
        return MIXED
    match = _NAME.fullmatch(name.lower())
    if not match:
        raise Invalid(
            f"unknown family {name!r}; accepted: mixed, {FIELD_DAY}, or <sa|ma>-<bt|at>-<robots>-<species>-<tasks>, "
            "such as sa-bt-15-5-20, or with ranges, ma-at-10..20-3..5-20..50"
        )
    multi_skill, sizes = match[1] == "ma", match.groups()[2:]
    robots, species, tasks = ((int(low), int(high or low)) for low, high in zip(sizes[::2], sizes[1::2]))
    most_species = min(len(KINDS) if multi_skill else SKILL_COUNT, robots[0])
    for what, (low, high), most in (
        ("robots", robots, MAX_ROBOTS),
        ("species", species, most_species),
        ("tasks", tasks, MAX_TASKS),
    ):
        if not 1 <= low <= high <= most:
            raise Invalid(f"{name} has {low} to {high} {what}; accepted here: 1 to {most}")
    return Shape(float(multi_skill), float(match[2] == "at"), robots, species, tasks)


class ScheduleFamily(Family):
    family: str = DEFAULT_FAMILY
    # Of a field day. The other families have their sizes in their names.
    robots: int | None = unstated(None, ge=1, le=MAX_ROBOTS)
    tasks: int | None = unstated(None, ge=1, le=MAX_TASKS)
    solo: bool = unstated(False)
    standard_share: Share | None = unstated(None, description="For `mixed` alone, instead of its own.")

    @field_validator("family")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if name != FIELD_DAY:
            shape_of(name)
        return name

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        for name in (name for name in ("robots", "tasks", "solo") if getattr(self, name) and self.family != FIELD_DAY):
            raise Invalid(f"only the family {FIELD_DAY} has `{name}`; that of {self.family} is in its name", name)
        if self.standard_share is not None and self.family != "mixed":
            raise Invalid(f"only the mixed family has this setting, not {self.family}", "standard_share")
        return self

    def _written(self, key: int, name: str) -> Scenario | None:
        return field_day(key, name, self.robots, self.tasks, self.solo) if self.family == FIELD_DAY else None

    def vocabulary(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return SKILLS, KINDS


def draw(family: ScheduleFamily, keys: Array) -> Tables:
    if family.family == FIELD_DAY:
        raise InputError(f"the simulator cannot honour the shifts, windows and prizes of {FIELD_DAY}; use `search`")
    shape = shape_of(family.family)
    if family.standard_share is not None:
        shape = shape._replace(standard_share=float(family.standard_share))
    tables = blank(
        len(keys),
        shape.robots[1],
        shape.tasks[1],
        SKILL_COUNT,
        shape.tasks[1] + shape.species[1],
        links=shape.tasks[1] * bool(shape.varied_share),
    )
    _draw(tables, keys.reshape(-1, 1).copy(), shape, shape_of(DEFAULT_FAMILY), np.zeros(SKILL_COUNT, np.int64))
    return tables


@kernel
def _draw(tables: Tables, streams: Array, family: Shape, default: Shape, supply: Array) -> None:
    for index, stream in enumerate(streams):
        episode, points = tables.episodes[index], tables.points[index]
        shape = default if family.varied_share and uniform(stream) < family.standard_share else family
        episode.robots, episode.tasks = whole(stream, *shape.robots), whole(stream, *shape.tasks)
        episode.limit = np.inf
        species = min(whole(stream, *shape.species), episode.robots)
        _draw_fleet(tables, index, species, uniform(stream) < shape.multi_skill_share, supply, stream)
        most = 2 if uniform(stream) < shape.additive_share else 1
        for task in range(episode.tasks):
            tables.tasks[index, task].duration = between(stream, 0.0, LONGEST_DURATION)
            total = 0
            while not total:
                for skill in range(SKILL_COUNT):
                    need = tables.needs[index, task, skill] = whole(stream, 0, min(most, supply[skill]))
                    total += need
        if shape.varied_share and uniform(stream) < shape.varied_share:
            _vary(tables, index, stream)
        if shape.varied_share:
            _even_out(tables, index, supply)
        for a in range(episode.tasks + species):
            points[a, 0], points[a, 1] = uniform(stream), uniform(stream)
            for b in range(a):
                length = np.hypot(points[a, 0] - points[b, 0], points[a, 1] - points[b, 1])
                tables.distances[index, a, b] = tables.distances[index, b, a] = length


@kernel
def _vary(tables: Tables, index: int, stream: Array) -> None:
    episode, robots, speed = tables.episodes[index], tables.robots[index], SPEED
    for slot in range(episode.robots):
        if not slot or robots[slot].kind != robots[slot - 1].kind:
            speed = SPEED * scale_between(stream, 0.5, 2.0)
        robots[slot].speed = speed
    stretch, link_chance = scale_between(stream, 0.25, 4.0), between(stream, -0.5, 0.5)
    for task in range(episode.tasks):
        tables.tasks[index, task].duration *= stretch
        if task and uniform(stream) < link_chance:
            tables.links[index, task, 0], tables.links[index, task, 1] = whole(stream, 0, task - 1), task


@kernel
def _even_out(tables: Tables, index: int, supply: Array) -> None:
    """Changes the unit of time so that all scenarios take about as long, and so weigh alike in training."""
    episode, trip, busiest = tables.episodes[index], 0.0, 0.0
    for robot in tables.robots[index, : episode.robots]:
        trip += TYPICAL_TRIP / robot.speed / episode.robots
    for skill in range(SKILL_COUNT):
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
    episode, taken = tables.episodes[index], 0
    supply[:] = 0
    for number in range(species):
        bits = 0 if multi_skill else 1 << number
        while not bits or taken >> bits & 1:
            bits = whole(stream, 1, 2**SKILL_COUNT - 1)
        taken |= 1 << bits
        for slot in range(number * episode.robots // species, (number + 1) * episode.robots // species):
            robot = tables.robots[index, slot]
            robot.start = robot.end = episode.tasks + number
            robot.speed, robot.kind = SPEED, bits - 1
            for skill in range(SKILL_COUNT):
                tables.skills[index, slot, skill] = bits >> skill & 1
                supply[skill] += bits >> skill & 1
