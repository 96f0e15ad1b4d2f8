"""Grid scenarios and plans, as users write them."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from muster.files.errors import InputError
from muster.files.schema import Invalid, Many, Name, Note, Schema, Seed, unstated
from muster.files.sheets import Row
from muster.problems.plan import Plan
from muster.problems.scenario import Counted, Scenario, Step

MAX_SIZE = 512
MAX_RANGE = 32
MAX_LEVEL = 8  # a task has no more neighbours than this
MAX_ROBOT_STEPS = 5_000_000

Cell = tuple[int, int]
Range = Annotated[int, Field(ge=1, le=MAX_RANGE)]


class Settings(Schema):
    """The rules that a family and its scenarios share. The defaults are the paper's."""

    size: int = Field(default=20, ge=1, le=MAX_SIZE)
    sectors_per_side: int = Field(default=2, ge=1, le=MAX_SIZE)
    view_range: Range = 5
    comm_range: Range = 8
    spawn: Literal["instant", "bernoulli", "none"] = "instant"
    spawn_rate: float = Field(default=0.02, ge=0, le=100, description="For each free cell and step, with `bernoulli`.")
    reward_exponent: float = Field(default=2, ge=0, le=16)
    limit: int = Field(default=100, ge=1, le=MAX_ROBOT_STEPS)

    @property
    def radius(self) -> int:
        """Of a robot's window."""
        return max(self.view_range, self.comm_range)

    @property
    def sector_side(self) -> int:
        return self.size // self.sectors_per_side

    def require_room(self, robots: int, tasks: int) -> None:
        if not self.sector_side:
            raise Invalid(f"found {self.sectors_per_side}; it cannot exceed the size, {self.size}", "sectors_per_side")
        if robots + tasks > self.size**2:
            raise Invalid(f"{robots:,} robots and {tasks:,} tasks do not fit on {self.size**2:,} cells", "size")
        if tasks > self.sector_side**2:
            raise Invalid(f"a sector of {self.sector_side**2:,} cells cannot hold {tasks:,} tasks", "tasks")
        if robots * self.limit > MAX_ROBOT_STEPS:
            raise Invalid(f"robots times steps is {robots * self.limit:,}; the limit is {MAX_ROBOT_STEPS:,}", "limit")


class GridRobot(Counted):
    position: Cell


class GridTask(Schema):
    name: Name | None = None
    note: Note = unstated("")
    position: Cell
    level: int = Field(ge=1, le=MAX_LEVEL)


class GridScenario(Settings, Scenario):
    world: Literal["grid"] = "grid"
    levels: int = Field(default=3, ge=1, le=MAX_LEVEL)
    sector: Cell = Field(default=(0, 0), description="Which one tasks spawn in, counted in sectors along x and y.")
    seed: Seed = 0
    robots: Many[GridRobot]
    tasks: Many[GridTask] = Field(default=(), description="Oldest first.")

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
    """In a sheet, a target reads `dx dy`, and a spawn is a row without a robot whose target reads `x y level`."""

    decisions: tuple[tuple[Step, Name, Cell], ...]
    spawns: tuple[tuple[Step, int, int, int], ...] = ()

    def sheet_rows(self) -> list[Sequence[object]]:
        rows = [*self.decisions, *((step, None, spawn) for step, *spawn in self.spawns)]
        return [(step, robot, " ".join(map(str, numbers))) for step, robot, numbers in rows]

    @classmethod
    def from_sheet(cls, rows: list[Row]) -> dict[str, Any]:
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
