"""Grid scenarios and plans, as users write them."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from muster.files.errors import InputError
from muster.files.schema import Invalid, Many, Name, Note, Schema, Seed, unstated
from muster.files.sheets import Row
from muster.problems.plan import Plan
from muster.problems.scenario import RobotEntry, Scenario, Step

MAX_SIZE = 512
MAX_RANGE = 32
MAX_LEVEL = 8  # a task has only so many neighbouring cells to be pushed from
MAX_ROBOT_STEPS = 5_000_000

Cell = tuple[int, int]
Range = Annotated[int, Field(ge=1, le=MAX_RANGE)]


class Settings(Schema):
    """The rules that a grid family and its scenarios share, with the defaults of the GyMRT2A paper."""

    size: int = Field(default=20, ge=1, le=MAX_SIZE, description="The number of cells on each side of the grid.")
    sectors_per_side: int = Field(
        default=2,
        ge=1,
        le=MAX_SIZE,
        description="The number of sectors along each side of the grid. Tasks spawn in one sector for the whole "
        "episode.",
    )
    view_range: Range = Field(
        default=5,
        description="How many cells far a robot sees, as a Chebyshev distance. The larger of this and `comm_range` is "
        "the radius of a robot's window.",
    )
    comm_range: Range = Field(
        default=8, description="Within this Chebyshev distance, a robot knows the paths that other robots plan."
    )
    spawn: Literal["instant", "bernoulli", "none"] = Field(
        default="instant",
        description="With `instant`, each collected task is replaced at once. With `bernoulli`, each free cell of the "
        "sector gains a task at `spawn_rate`. With `none`, rewards fade by 0.95 a step, and the episode ends with the "
        "last task.",
    )
    spawn_rate: float = Field(
        default=0.02,
        ge=0,
        le=100,
        description="With `spawn: bernoulli`, this is the rate at which each free cell of the sector gains a task in "
        "a step.",
    )
    reward_exponent: float = Field(default=2, ge=0, le=16, description="A task of level k earns k to this power.")
    limit: int = Field(
        default=100,
        ge=1,
        le=MAX_ROBOT_STEPS,
        description="The number of steps in an episode. Times the number of robots, it may be up to 5 million.",
    )

    @property
    def radius(self) -> int:
        """The radius of a robot's window, in cells: the larger of `view_range` and `comm_range`."""
        return max(self.view_range, self.comm_range)

    @property
    def sector_side(self) -> int:
        """The number of cells on each side of a sector."""
        return self.size // self.sectors_per_side

    def require_room(self, robots: int, tasks: int) -> None:
        """Raises a ValueError if so many robots and tasks do not fit the grid, or the episode is too long."""
        if not self.sector_side:
            raise Invalid(f"found {self.sectors_per_side}; it cannot exceed the size, {self.size}", "sectors_per_side")
        if robots + tasks > self.size**2:
            raise Invalid(f"{robots:,} robots and {tasks:,} tasks do not fit on {self.size**2:,} cells", "size")
        if tasks > self.sector_side**2:
            raise Invalid(f"a sector of {self.sector_side**2:,} cells cannot hold {tasks:,} tasks", "tasks")
        if robots * self.limit > MAX_ROBOT_STEPS:
            raise Invalid(f"robots times steps is {robots * self.limit:,}; the limit is {MAX_ROBOT_STEPS:,}", "limit")


class GridRobot(RobotEntry):
    """A robot on the grid, which is called `r0`, `r1` and so on if it has no name."""

    position: Cell = Field(
        description="The cell in which the robot starts, as `[x, y]`, counted from 0. A cell holds one robot or one "
        "task."
    )


class GridTask(Schema):
    """A task that is on the grid from the start."""

    name: Name | None = Field(default=None, description="An optional name for people. Plans do not refer to it.")
    note: Note = unstated("", description="Any text for people. It changes no plan.")
    position: Cell = Field(description="The task's cell, as `[x, y]`, counted from 0.")
    level: int = Field(
        ge=1,
        le=MAX_LEVEL,
        description="The number of robots that must push the task in the same step to collect it. It cannot exceed "
        "the scenario's `levels`.",
    )


class GridScenario(Settings, Scenario):
    """A problem in which robots that see only a few cells collect tasks, by pushing them together."""

    world: Literal["grid"] = Field(default="grid", description="The kind of problem, which is `grid`.")
    levels: int = Field(default=3, ge=1, le=MAX_LEVEL, description="The highest level that a task may have.")
    sector: Cell = Field(
        default=(0, 0), description="The sector in which tasks spawn, counted from 0 in sectors along x and y."
    )
    seed: Seed = Field(default=0, description="The seed of the random draws by which tasks spawn.")
    robots: Many[GridRobot] = Field(
        description="The robots. They move in this order, so earlier ones win contested cells."
    )
    tasks: Many[GridTask] = Field(
        default=(), description="The tasks that are on the grid at the start, the oldest first."
    )

    @field_validator("robots", mode="before")
    @classmethod
    def _name_robots(cls, entries: Any) -> Any:
        if not isinstance(entries, list | tuple):
            return entries
        return [{"name": f"r{n}"} | entry if isinstance(entry, dict) else entry for n, entry in enumerate(entries)]

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        self.require_room(len(self.robots), len(self.tasks))
        if not 0 <= min(self.sector) <= max(self.sector) < self.sectors_per_side:
            raise Invalid(f"found {list(self.sector)}; accepted: 0 to {self.sectors_per_side - 1} each way", "sector")
        taken: set[Cell] = set()
        for table in ("robots", "tasks"):
            for index, entry in enumerate(getattr(self, table)):
                cell = entry.position
                if not 0 <= min(cell) <= max(cell) < self.size:
                    raise Invalid(f"found {list(cell)}; accepted: 0 to {self.size - 1}", table, index, "position")
                if cell in taken:
                    raise Invalid(f"cell {list(cell)} is taken; each holds one robot or task", table, index, "position")
                taken.add(cell)
        for index, task in enumerate(self.tasks):
            if task.level > self.levels:
                raise Invalid(f"found {task.level}, but `levels` is {self.levels}", "tasks", index, "level")
        return self


class GridPlan(Plan):
    """The cells that the robots of a grid scenario aim at, step by step, and the tasks that spawn meanwhile."""

    decisions: tuple[tuple[Step, Name, Cell], ...] = Field(
        description="Each decision is `[step, robot, [dx, dy]]`, where the target is a cell of the robot's window, "
        "relative to the robot. A robot without a decision in a step stays where it is."
    )
    spawns: tuple[tuple[Step, int, int, int], ...] = Field(
        default=(), description="The tasks that spawn during the episode, each as `[step, x, y, level]`."
    )

    def sheet_rows(self) -> list[Sequence[object]]:
        """Returns the rows of the plan's CSV file, in the columns `step`, `robot` and `target`.

        A decision's target reads `dx dy`. A spawn is a row without a robot, whose target reads `x y level`.
        """
        rows = [*self.decisions, *((step, None, spawn) for step, *spawn in self.spawns)]
        return [(step, robot, " ".join(map(str, numbers))) for step, robot, numbers in rows]

    @classmethod
    def from_sheet(cls, rows: list[Row]) -> dict[str, Any]:
        """Returns the fields of the plan that the rows of a CSV file stand for."""
        decisions, spawns = [], []
        for row in rows:
            step, robot, numbers = row.cells.get("step"), row.cells.get("robot"), row.cells.get("target", "").split()
            if len(numbers) != (2 if robot else 3):
                raise InputError(f"{row.place}: expected a robot with the target `dx dy`, or none with `x y level`")
            if robot:
                decisions.append([step, robot, numbers])
            else:
                spawns.append([step, *numbers])
        return {"decisions": decisions, "spawns": spawns}
