"""Random grid scenarios, drawn straight into the kernel's tables."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from muster.arithmetic import Array
from muster.kernels.compiled import kernel, randint
from muster.problems.grid.scenario import MAX_LEVEL, Settings
from muster.problems.scenario import MAX_ROBOTS, MAX_TASKS
from muster.worlds.grid.kernel import free_cell
from muster.worlds.grid.tables import Tables, blank, put_robot, put_task, start_streams
from muster.worlds.source import Family

# The `mixed` family has the `standard` one's settings, but draws the spawn law, with a rate up to this.
HIGHEST_MIXED_RATE = 0.04


class GridFamily(Settings, Family):
    """The settings for drawing random grid scenarios."""

    family: Literal["standard", "mixed"] = Field(
        default="standard",
        description="`standard` draws the robots' cells, the sector and the tasks' cells, and takes all else from "
        "these settings. `mixed` also draws the spawn law for each scenario: `instant`, or `bernoulli` at "
        "a rate from 0.01 to 0.04.",
    )
    robots: int = Field(default=10, ge=1, le=MAX_ROBOTS, description="The number of robots.")
    tasks: tuple[Annotated[int, Field(ge=0, le=MAX_TASKS // MAX_LEVEL)], ...] = Field(
        default=(4, 3, 3),
        min_length=1,
        max_length=MAX_LEVEL,
        description="The number of tasks of each level at the start, beginning with level 1. The length of the list "
        "is the highest level, up to 8.",
    )

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        self.require_room(self.robots, sum(self.tasks))
        return self


def draw(family: GridFamily, keys: Array) -> Tables:
    tables, streams = blank([family], family.robots, copies=len(keys)), keys.reshape(-1, 1).copy()
    _draw(tables, streams, family.sectors_per_side, np.array(family.tasks), family.family == "mixed")
    start_streams(tables)
    return tables


@kernel
def _draw(tables: Tables, streams: Array, sectors: int, counts: Array, mixed: bool) -> None:
    for index, stream in enumerate(streams):
        episode, cells = tables.episodes[index], tables.cells[index]
        episode.levels, episode.seed, side = len(counts), randint(stream, 0, 2**31), episode.sector_side
        left = episode.sector_x = episode.border + side * randint(stream, 0, sectors - 1)
        bottom = episode.sector_y = episode.border + side * randint(stream, 0, sectors - 1)
        if mixed:
            episode.law, episode.chance = (
                randint(stream, 0, 1),
                -np.expm1(-randint(stream, 1, 4) * HIGHEST_MIXED_RATE / 4),
            )
        # Robots may stand anywhere, as long as the sector keeps room for its tasks.
        room = side * side - counts.sum()
        while episode.robots < tables.robots.shape[1]:
            x, y = free_cell(cells, episode.border, episode.border, episode.width, stream)
            inside = left <= x < left + side and bottom <= y < bottom + side
            if room or not inside:
                room -= inside
                put_robot(tables, index, x, y)
        for level, count in enumerate(counts):
            for _ in range(count):
                x, y = free_cell(cells, left, bottom, side, stream)
                put_task(tables, index, x, y, level + 1)
