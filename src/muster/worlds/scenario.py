"""What the scenarios and plans of all worlds have in common."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, field_validator

from muster.files.schema import Invalid, Name, NonNegative, Number, Schema
from muster.files.sheets import Row

MAX_ROBOTS = 2_000
MAX_TASKS = 10_000
MAX_SKILLS = 60  # kernels keep sets of skills as the bits of one integer
MAX_STEPS = 1_000_000
TOLERANCE = 1e-9
ROUNDING = 1e-12  # as a share of a sum

Step = Annotated[int, Field(ge=0, le=MAX_STEPS)]
Point = tuple[Number, Number]


def reachable(need: float) -> float:
    """A need, less what adding up levels of its size can lose to rounding. The tolerance covers that of small ones."""
    return need if need * ROUNDING < TOLERANCE else need * (1 - ROUNDING)


def meets(level: float, need: float) -> bool:
    return level >= reachable(need) - TOLERANCE


def _fold_skills(skills: Any) -> Any:
    """Skill names ignore letter case, since a spreadsheet's header may differ from the YAML beside it."""
    if not isinstance(skills, dict):
        return skills
    for name in (name for name, level in skills.items() if level is None):
        raise Invalid(f"the skill {name!r} has no level; give it a number", name)
    folded = {str(name).strip().casefold(): level for name, level in skills.items()}
    if len(folded) < len(skills):
        raise Invalid(f"two of the skills {', '.join(skills)} differ only in letter case")
    return folded


Skills = Annotated[
    dict[Name, NonNegative],
    BeforeValidator(_fold_skills),
    AfterValidator(lambda skills: {name: level for name, level in sorted(skills.items()) if level > 0}),
]


class Named(Schema):
    name: Name


class Counted(Named):
    """A robot entry, which may stand for several robots."""

    count: int | None = Field(None, ge=1, le=MAX_ROBOTS, exclude=True)
    kind: Name | None = None

    def robots(self) -> Iterator[Self]:
        names = [f"{self.name}-{n}" for n in range(1, self.count + 1)] if self.count else [self.name]
        for name in names:
            yield self.model_copy(update={"name": name, "count": None, "kind": self.kind or self.name})


@dataclass(frozen=True)
class Origin:
    """The files that a scenario was read from, which no output may replace. They make no difference to equality."""

    files: tuple[Path, ...] = field(default=(), compare=False)


class Scenario(Schema):
    """A problem to plan: a world, its robots and its tasks."""

    world: str
    name: Name = "scenario"
    robots: tuple[Any, ...]
    tasks: tuple[Any, ...]
    _origin: Origin = Origin()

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
        if not isinstance(entries[0], Counted):
            return entries
        if (total := sum(entry.count or 1 for entry in entries)) > MAX_ROBOTS:
            raise Invalid(f"the counts add up to {total:,} robots; the limit is {MAX_ROBOTS:,}")
        robots = [(index, robot) for index, entry in enumerate(entries) for robot in entry.robots()]
        require_unique([((index,), robot.name) for index, robot in robots])
        return tuple(robot for _, robot in robots)

    @property
    def fleets(self) -> tuple[str, ...]:
        """The names of its fleets, where robots have any. Two fleets are rivals."""
        return ()

    @property
    def skills(self) -> tuple[str, ...]:
        """Every skill that a robot has, sorted."""
        return tuple(sorted({skill for robot in self.robots for skill in getattr(robot, "skills", ())}))


def require_unique(names: Sequence[tuple[tuple[str | int, ...], str]]) -> None:
    """Takes (location, name) pairs, and blames the second use of a name."""
    seen = set()
    for location, name in names:
        if name in seen:
            raise Invalid(f"duplicate name {name!r}; each needs a name of its own", *location, "name")
        seen.add(name)


def require_coverable(robots: Sequence[Any], tasks: Sequence[Any], fleet: str = "the whole fleet") -> None:
    totals: dict[str, float] = {}
    for robot in robots:
        for skill, level in robot.skills.items():
            totals[skill] = totals.get(skill, 0) + level
    if len(totals) > MAX_SKILLS:
        raise Invalid(f"found {len(totals)} skills; the limit is {MAX_SKILLS}", "robots")
    for index, task in enumerate(tasks):
        for skill, need in task.needs.items():
            if not meets(totals.get(skill, 0), need):
                known = "" if skill in totals else f" (its skills: {', '.join(totals) or 'none'})"
                message = f"task {task.name!r} needs {need:.15g} of {skill!r}, but {fleet} has"
                raise Invalid(f"{message} {totals.get(skill, 0):.15g}{known}", "tasks", index, "needs", skill)


class Plan(Schema):
    """What the robots do in one scenario. The world's metrics are extra fields."""

    model_config = ConfigDict(extra="allow")
    sheet_columns: ClassVar[tuple[str, ...]] = ("step", "robot", "target")
    sheet_keys: ClassVar[tuple[str, ...]] = sheet_columns  # those that cannot be left out

    format: Annotated[Literal[1], BeforeValidator(lambda number: 1 if number == "1" else number)] = 1
    world: str | None = None
    scenario: str | None = None
    method: str | None = None

    @property
    def metrics(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    def sheet_rows(self) -> list[Sequence[object]]:
        """The plan as CSV rows under `sheet_columns`."""
        raise NotImplementedError

    @classmethod
    def from_sheet(cls, rows: list[Row]) -> dict[str, Any]:
        """The fields that CSV rows stand for."""
        raise NotImplementedError


@dataclass(frozen=True)
class Verdict:
    """The checker's answer: the rules that a plan breaks or, if none, its recomputed metrics."""

    problems: tuple[str, ...]
    metrics: Mapping[str, float]
    warnings: tuple[str, ...] = ()

    @property
    def valid(self) -> bool:
        return not self.problems
