"""What the scenarios of all kinds have in common."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from muster.arithmetic import meets
from muster.files.cells import composed
from muster.files.errors import InputError
from muster.files.schema import Invalid, Many, Name, NonNegative, Note, Number, Schema, unstated
from muster.problems.units import BARE, Units

MAX_ROBOTS = 2_000
MAX_TASKS = 10_000
MAX_SKILLS = 60  # kernels keep sets of skills as the bits of one integer
MAX_STEPS = 1_000_000
# These fields change how a scenario reads, or where idle robots wait, and nothing that a method has to honour.
IGNORED_BY_METHODS = (
    "time_unit",
    "distance_unit",
    "clock",
    "date",
    "time_zone",
    "note",
    "parking",
    "vda5050",
    "action",
)

Step = Annotated[int, Field(ge=0, le=MAX_STEPS)]
Point = tuple[Number, Number]


@lru_cache(1024)
def skill_name(written: object) -> str:
    return composed(str(written)).strip().casefold()


def _fold_skills(skills: Any) -> Any:
    """Puts skill names in lower case, since a spreadsheet's header may differ in case from the YAML beside it."""
    if not isinstance(skills, dict):
        return skills
    for name in (name for name, level in skills.items() if level is None):
        raise Invalid(f"the skill {name!r} has no level; give it a number", name)
    folded = {skill_name(name): level for name, level in skills.items()}
    if len(folded) < len(skills):
        raise Invalid(f"two of the skills {', '.join(skills)} differ only in letter case")
    return folded


Skills = Annotated[
    dict[Name, NonNegative],
    BeforeValidator(_fold_skills),
    AfterValidator(lambda skills: {name: level for name, level in sorted(skills.items()) if level > 0}),
]


class ValidationContext(NamedTuple):
    """The context that pydantic passes to a scenario's validators."""

    units: Units = BARE
    is_under_way: bool = False  # whether the scenario is read for a day that has begun

    @staticmethod
    def of(info: Any) -> "ValidationContext":
        return info.context if isinstance(info.context, ValidationContext) else ValidationContext()


def overnight_advice(info: Any) -> str:
    """Returns the advice to add to a message about a time that is too early, if times are clock times."""
    return ". Write a time of the next day as in 06:00 +1d" if ValidationContext.of(info).units.has_clock else ""


class Named(Schema):
    """An entry of a scenario that has a name."""

    name: Name = Field(
        description="The name by which plans and other entries refer to it. A name is always text, so `007` and `no` "
        "stay as they are, and letter case matters."
    )
    note: Note = unstated(
        "", description="Any text for people. It changes no plan, and a task's note is shown in the itineraries."
    )


class RobotEntry(Named):
    """A robot entry, which may stand for several robots."""

    count: int | None = Field(
        default=None,
        ge=1,
        le=MAX_ROBOTS,
        exclude=True,
        description="The number of such robots. With `count: 3`, the robot `van` becomes `van-1` to `van-3`.",
    )
    kind: Name | None = Field(
        default=None,
        description="The name of the robot's type. It defaults to the entry's `name`, so robots that are counted from "
        "one entry share a kind.",
    )

    def robots(self) -> Iterator[Self]:
        """Yields the robots that this entry stands for, each with a name of its own."""
        names = [f"{self.name}-{n}" for n in range(1, self.count + 1)] if self.count else [self.name]
        for name in names:
            yield self.model_copy(update={"name": name, "count": None, "kind": self.kind or self.name})


def kind_of(robot: Any) -> str:
    """Returns a robot's kind without a serial number, so that `van0` and `van1` are both vans."""
    kind = getattr(robot, "kind", None) or "robot"
    return re.sub(r"(?<=[^\d\s_-])[\s_-]*\d+$", "", kind)


@dataclass(frozen=True)
class Origin:
    """Where and how a scenario was written. It makes no difference to equality."""

    files: tuple[Path, ...] = field(default=(), compare=False)  # its files, which no output may replace
    takes_bare_times: bool = field(default=True, compare=False)  # false among clock times without a `time_unit`
    task_sheet: Any = field(default=None, compare=False, repr=False)  # the `TaskSheet` that its tasks were read from


class Scenario(Schema):
    """A problem to plan: a world, its robots and its tasks."""

    world: str = Field(description="The kind of problem: `delivery`, `schedule` or `grid`.")
    name: Name = Field(
        default="scenario",
        description="The scenario's name in plans and reports. That of a scenario file defaults to the file's name.",
    )
    robots: Many[Any] = Field(description="The robots. There must be at least one, and at most 2,000.")
    tasks: Many[Any] = Field(description="The tasks. There may be at most 10,000.")
    _origin: Origin = Origin()
    _is_short_handed: bool = False  # whether it has too few robots, which only a day under way allows

    @field_validator("robots", "tasks", mode="before")
    @classmethod
    def _check_size(cls, entries: Any, info: Any) -> Any:
        most = MAX_ROBOTS if info.field_name == "robots" else MAX_TASKS
        if isinstance(entries, list | tuple) and len(entries) > most:
            raise Invalid(f"found {len(entries):,} {info.field_name}; the limit is {most:,}")
        return entries

    @field_validator("robots")
    @classmethod
    def _expand_counts(cls, entries: tuple[Any, ...]) -> tuple[Any, ...]:
        if not entries:
            raise Invalid("found no robots; at least one is needed")
        if not isinstance(entries[0], RobotEntry):
            return entries
        if (total := sum(entry.count or 1 for entry in entries)) > MAX_ROBOTS:
            raise Invalid(f"the counts add up to {total:,} robots; the limit is {MAX_ROBOTS:,}")
        robots = [(index, robot) for index, entry in enumerate(entries) for robot in entry.robots()]
        require_unique([((index,), robot.name) for index, robot in robots])
        return tuple(robot for _, robot in robots)

    @property
    def fleets(self) -> tuple[str, ...]:
        """The names of the fleets, if the robots belong to any. Two fleets are rivals."""
        return ()

    @property
    def skills(self) -> tuple[str, ...]:
        """The names of all skills that any robot has, sorted."""
        return tuple(sorted({skill for robot in self.robots for skill in getattr(robot, "skills", ())}))

    def _features(self) -> dict[str, str]:
        """Returns the fields that a method has to honour, such as `tasks.release`, each with an entry that sets it."""
        used = dict.fromkeys(_fields_in_use(self), "the scenario")
        for table, entries in self:
            for entry in entries if isinstance(entries, tuple) and table not in IGNORED_BY_METHODS else ():
                for name in _fields_in_use(entry) if isinstance(entry, Schema) else ():
                    used.setdefault(f"{table}.{name}", repr(getattr(entry, "name", table)))
        return used


def _fields_in_use(entry: Schema) -> list[str]:
    """Returns the names of the entry's fields that are not at their defaults, and that a method has to honour."""
    defaults = _defaults(type(entry))
    given = entry.model_fields_set.intersection(defaults).difference(IGNORED_BY_METHODS)
    return [name for name in sorted(given) if getattr(entry, name) != defaults[name]]


@cache
def _defaults(schema: type[Schema]) -> dict[str, Any]:
    return {name: field.get_default(call_default_factory=True) for name, field in schema.model_fields.items()}


def feature_set(**tables: str) -> frozenset[str]:
    """Builds feature names such as `tasks.release`.

    Each keyword lists the fields of one table, and `scenario` lists those at the top.
    """
    prefixes = {table: "" if table == "scenario" else f"{table}." for table in tables}
    return frozenset(prefixes[table] + name for table, names in tables.items() for name in names.split())


def require_features(scenario: Scenario, supported: Collection[str] | None, user: str, advice: str = "") -> None:
    """Refuses by name the fields that `user` does not support, so that none is ignored. None supports all."""
    used = {} if supported is None else scenario._features()
    if lacking := [f"`{name}` (of {owner})" for name, owner in used.items() if name not in (supported or ())]:
        raise InputError(f"{scenario.name}: {user} cannot honour {', '.join(lacking)}{advice}")


def require_unique(names: Sequence[tuple[tuple[str | int, ...], str]]) -> None:
    """Takes (location, name) pairs, and blames the second use of a name."""
    seen = set()
    for location, name in names:
        if name in seen:
            raise Invalid(f"duplicate name {name!r}; each needs a name of its own", *location, "name")
        seen.add(name)


def require_few_skills(skills: Collection[str]) -> None:
    if len(skills) > MAX_SKILLS:
        raise Invalid(f"found {len(skills)} skills; the limit is {MAX_SKILLS}", "robots")


def require_coverable(robots: Sequence[Any], tasks: Mapping[int, Any], fleet: str = "the whole fleet") -> None:
    """Raises `Invalid` if all robots together lack the skills for a task. `tasks` has the tasks by their index."""
    totals: dict[str, float] = {}
    for robot in robots:
        for skill, level in robot.skills.items():
            totals[skill] = totals.get(skill, 0) + level
    require_few_skills(totals)
    for index, task in tasks.items():
        for skill, need in task.needs.items():
            if not meets(totals.get(skill, 0), need):
                known = "" if skill in totals else f" (its skills: {', '.join(totals) or 'none'})"
                message = f"task {task.name!r} needs {need:.15g} of {skill!r}, but {fleet} has"
                raise Invalid(f"{message} {totals.get(skill, 0):.15g}{known}", "tasks", index, "needs", skill)
