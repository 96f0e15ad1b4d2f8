"""The critic's view of a grid episode as tables. It has no clock, since training bootstraps at the limit."""

from muster.arithmetic import Array
from muster.kernels.compiled import Record, cap, flag, kernel, put
from muster.worlds.contract import State
from muster.worlds.grid.tables import BERNOULLI, EMPTY, WALL, Tables

AGENT_COLUMNS, TASK_COLUMNS, GLOBAL_COLUMNS = 10, 8, 4
NEAR = 3


@kernel
def _surroundings(cells: Array, x: int, y: int, reach: int) -> tuple[int, int, int]:
    """Counts the robots and tasks within reach of a cell, itself included, and sums those tasks' levels."""
    robots = tasks = levels = 0
    for line in cells[x - reach : x + reach + 1]:
        for content in line[y - reach : y + reach + 1]:
            robots, tasks, levels = robots + (content < WALL), tasks + (content > EMPTY), levels + max(content, 0)
    return robots, tasks, levels


@kernel
def _beyond_sector(episode: Record, robot: Record) -> int:
    """Returns how many cells a robot is outside the sector. It is 0 or negative inside."""
    x, y, last = robot.x - episode.sector_x, robot.y - episode.sector_y, episode.sector_side - 1
    return max(-x, x - last, -y, y - last)


@kernel
def survey(tables: Tables, episodes: Array, out: State) -> None:
    for place, index in enumerate(episodes):
        episode, cells = tables.episodes[index], tables.cells[index]
        near, side, inside = min(NEAR, episode.radius), episode.sector_side, 0
        for slot, robot in enumerate(tables.robots[index, : episode.robots]):
            beyond, columns = _beyond_sector(episode, robot), out.agents[place, slot]
            inside += beyond <= 1
            out.agents_mask[place, slot] = True
            at = put(columns, 0, (beyond / episode.sight, flag(beyond < episode.sight), flag(beyond <= 1)))
            for reach in (1, near):
                robots, tasks, levels = _surroundings(cells, robot.x, robot.y, reach)
                at = put(columns, at, (cap((robots - 1) / 2), cap(tasks / reach / 3), cap(levels / reach / 6)))
            put(columns, at, (flag(robot.pushed and robot.path > 0),))
        row = 0
        for x in range(episode.sector_x, episode.sector_x + side):
            for y in range(episode.sector_y, episode.sector_y + side):
                level = cells[x, y]
                if level <= EMPTY:
                    continue
                (pushers, crowd, _), close = _surroundings(cells, x, y, 1), _surroundings(cells, x, y, min(2, near))[0]
                at = put(out.tasks[place, row], 0, (level / 2, pushers / 2, close / 2, crowd / 4))
                ready = level**2 / 4 * flag(pushers >= level), level**2 / 4 * flag(close >= level)
                put(out.tasks[place, row], put(out.tasks[place, row], at, ready), (flag(pushers > 0), flag(close > 0)))
                out.tasks_mask[place, row] = True
                row += 1
        spawning = flag(episode.law == BERNOULLI)
        figures = (
            2 * inside / episode.robots,
            2 * episode.tasks / side**2,
            spawning,
            cap(50 * episode.chance) * spawning,
        )
        put(out.global_[place], 0, figures)
