"""Grid episodes as the arrays that the kernel works on.

Maps have a border of wall that is wider than any window, so no look-up needs a bounds check. Robots'
cells and paths count from the corner of that border.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import kernel, records
from muster.kernels.streams import mix
from muster.problems.grid.scenario import MAX_LEVEL, GridScenario, Settings

# A cell holds one of these, a task's level, or FIRST_ROBOT minus a robot's index.
EMPTY, WALL, FIRST_ROBOT = 0, -1, -2
SPAWN_LAWS = ("instant", "bernoulli", "none")
INSTANT, BERNOULLI, NO_SPAWNING = range(3)

EPISODE = records(
    width="i8",
    border="i8",
    sight="i8",  # the view range
    comm="i8",  # the communication range
    radius="i8",  # the radius of a robot's window, which is the larger of the two ranges
    levels="i8",
    sector_x="i8",  # the corner of the sector in which tasks spawn
    sector_y="i8",
    sector_side="i8",
    law="i8",  # the index of the spawn law in `SPAWN_LAWS`
    chance="f8",  # the chance that a free cell gains a task in a step
    exponent="f8",
    limit="i8",
    robots="i8",
    seed="i8",
    step="i8",
    tasks="i8",  # the number of tasks on the map
    born="i8",  # the number of tasks so far, including the initial ones
    spawned="i8",  # the number of tasks that have spawned since the start
    earned="f8",
)
ROBOT = records(
    x="i8",
    y="i8",
    aim_x="i8",  # the target of this step, as an offset
    aim_y="i8",
    aimed="?",
    move_x="i8",
    move_y="i8",
    holds="?",  # whether it has a target more than a step away, at the cell (`held_x`, `held_y`)
    held_x="i8",
    held_y="i8",
    path="i8",  # the length of the stored path
    pushed="?",
    pushed_x="i8",
    pushed_y="i8",
    took="i8",  # the level of the task that it collected in this step, or 0
)


class Tables(NamedTuple):
    episodes: Array  # [B]
    robots: Array  # [B, N]
    cells: Array  # [B, side, side]
    births: Array  # [B, side, side] a task's number, in order of creation
    pushes: Array  # [B, side, side] the pushes on each task in this step, or -1 once it is collected
    paths: Array  # [B, N, cells of a window, 2]
    streams: Array  # [B, 1]
    pickups: Array  # [B, levels]
    aims: Array  # [B, limit, N, 2] every target so far, for the plan
    spawns: Array  # [B, most, 4] (step, x, y, level), for the plan


def blank(settings: Sequence[Settings], robots: int, copies: int = 1) -> Tables:
    """Returns tables of empty maps, with `copies` episodes for each of the settings."""
    episodes, limit = len(settings) * copies, max(each.limit for each in settings)
    border = 1 + max(each.radius for each in settings)
    maps = episodes, *[max(each.size for each in settings) + 2 * border] * 2
    tables = Tables(
        np.zeros(episodes, EPISODE),
        np.zeros((episodes, robots), ROBOT),
        np.full(maps, WALL, np.int16),
        np.zeros(maps, np.int32),
        np.zeros(maps, np.int8),
        np.zeros((episodes, robots, (2 * border) ** 2, 2), np.int16),
        np.zeros((episodes, 1), np.uint64),
        np.zeros((episodes, MAX_LEVEL), np.int64),
        np.zeros((episodes, limit, robots, 2), np.int8),
        np.zeros((episodes, max(each.sector_side for each in settings) ** 2 + limit * robots, 4), np.int32),
    )
    for index, each in enumerate(settings):
        own = slice(index * copies, (index + 1) * copies)
        tables.cells[own, border : border + each.size, border : border + each.size] = EMPTY
        ranges = {"border": border, "sight": each.view_range, "comm": each.comm_range, "radius": each.radius}
        spawning = {"law": SPAWN_LAWS.index(each.spawn), "chance": -np.expm1(-each.spawn_rate)}
        rest = {"width": each.size, "sector_side": each.sector_side, "exponent": each.reward_exponent}
        for field, value in (ranges | spawning | rest | {"limit": each.limit}).items():
            tables.episodes[field][own] = value
    return tables


def start_streams(tables: Tables) -> None:
    tables.streams[:, 0] = mix(tables.episodes["seed"].astype(np.uint64), 0)


@kernel
def put_robot(tables: Tables, index: int, x: int, y: int) -> None:
    episode = tables.episodes[index]
    robot = tables.robots[index, episode.robots]
    robot.x, robot.y, tables.cells[index, x, y] = x, y, FIRST_ROBOT - episode.robots
    episode.robots += 1


@kernel
def put_task(tables: Tables, index: int, x: int, y: int, level: int) -> None:
    episode = tables.episodes[index]
    tables.cells[index, x, y], tables.births[index, x, y] = level, episode.born
    episode.born += 1
    episode.tasks += 1


@kernel
def _populate(tables: Tables, index: int, robots: Array, tasks: Array) -> None:
    border = tables.episodes[index].border
    for robot in robots:
        put_robot(tables, index, border + robot[0], border + robot[1])
    for task in tasks:
        put_task(tables, index, border + task[0], border + task[1], task[2])


def pack(scenarios: Sequence[GridScenario]) -> Tables:
    tables = blank(scenarios, max(len(scenario.robots) for scenario in scenarios))
    for index, scenario in enumerate(scenarios):
        corner = tables.episodes["border"][index] + scenario.sector_side * np.array(scenario.sector)
        tables.episodes[["sector_x", "sector_y", "levels", "seed"]][index] = (*corner, scenario.levels, scenario.seed)
        tasks = np.array([(*task.position, task.level) for task in scenario.tasks], np.int64).reshape(-1, 3)
        _populate(tables, index, np.array([robot.position for robot in scenario.robots]), tasks)
    start_streams(tables)
    return tables


def unpack(tables: Tables, index: int, name: str, settings: dict[str, Any]) -> GridScenario:
    """Returns the scenario of a drawn episode that has not started."""
    episode, cells = tables.episodes[index], tables.cells[index]
    border, places = int(episode["border"]), np.argwhere(cells > 0)
    places = places[tables.births[index][cells > 0].argsort()].tolist()
    own = {
        "name": name,
        "levels": episode["levels"].item(),
        "seed": episode["seed"].item(),
        "sector": [int(episode[axis] - border) // int(episode["sector_side"]) for axis in ("sector_x", "sector_y")],
        "robots": [{"position": (x - border, y - border)} for x, y in tables.robots[["x", "y"]][index].tolist()],
        "tasks": [{"position": (x - border, y - border), "level": cells[x, y].item()} for x, y in places],
    }
    return GridScenario.model_validate(settings | own)
