"""Random delivery scenarios, drawn straight into the kernel's tables."""

from typing import Literal

from pydantic import Field

from muster.worlds.compiled import between, kernel, uniform, whole
from muster.worlds.contract import Array
from muster.worlds.delivery.scenario import DEFAULT_LIMIT
from muster.worlds.delivery.tables import Tables, blank
from muster.worlds.scenario import MAX_ROBOTS, MAX_STEPS, MAX_TASKS
from muster.worlds.world import Family

SKILLS = ("lift", "reach", "sense")
KINDS = ("van", "crane", "drone", "rover")
SPEEDS = (1.0, 0.7, 2.0, 1.4)
CAPACITIES = (12.0, 4.0, 2.0, 6.0)
KIND_SKILLS = ((1, 0, 0), (2, 1, 0), (0, 1, 1), (1, 0, 1))
NEEDS = ((1, 0, 0), (3, 0, 0), (0, 2, 1), (2, 1, 2))
SIDE = 100.0
DEPOTS = 2


class DeliveryFamily(Family):
    family: Literal["standard"] = "standard"
    robots: int = Field(8, ge=len(KINDS), le=MAX_ROBOTS, description="One of each kind covers every need.")
    tasks: int = Field(16, ge=1, le=MAX_TASKS)
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_STEPS)

    def vocabulary(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return SKILLS, KINDS


def draw(family: DeliveryFamily, keys: Array) -> Tables:
    tables = blank(len(keys), family.robots, 1 + DEPOTS + family.tasks, len(SKILLS), outages=1)
    _draw_standard(tables, keys.reshape(-1, 1).copy(), family.robots, family.tasks)
    tables.episodes["limit"] = family.limit
    return tables


@kernel
def _draw_standard(tables: Tables, streams: Array, robots: int, tasks: int) -> None:
    for index, stream in enumerate(streams):
        episode, rows = tables.episodes[index], tables.rows[index]
        episode.robots, episode.first_task, episode.rows = robots, 1 + DEPOTS, 1 + DEPOTS + tasks
        for depot in rows[1 : 1 + DEPOTS]:
            depot.x, depot.y = (between(stream, 0.1 * SIDE, 0.9 * SIDE), between(stream, 0.1 * SIDE, 0.9 * SIDE))
        for slot in range(robots):
            robot, kind = tables.robots[index, slot], slot % len(KINDS)
            home = rows[1 + slot // len(KINDS) % DEPOTS]
            robot.x, robot.y, robot.kind = home.x, home.y, kind
            robot.speed, robot.capacity, robot.rate = SPEEDS[kind], CAPACITIES[kind], 1.0
            for skill, level in enumerate(KIND_SKILLS[kind]):
                tables.skills[index, slot, skill] = level
        for row in range(episode.first_task, episode.rows):
            task = rows[row]
            task.x, task.y = between(stream, 0.0, SIDE), between(stream, 0.0, SIDE)
            task.amount = whole(stream, 6, 24)
            task.release = whole(stream, 50, 300) if row >= episode.rows - tasks // 4 else 0
            for skill, need in enumerate(NEEDS[whole(stream, 0, len(NEEDS) - 1)]):
                tables.needs[index, row, skill] = need
        _draw_outages(tables.outages[index, :robots], robots // 4, stream)


@kernel
def _draw_outages(outages: Array, count: int, stream: Array) -> None:
    """Puts exactly `count` robots out once, every such set being equally likely."""
    for slot in range(len(outages)):
        if uniform(stream) * (len(outages) - slot) < count:
            count -= 1
            outages[slot, 0, 0] = whole(stream, 50, 400)
            outages[slot, 0, 1] = outages[slot, 0, 0] + whole(stream, 50, 150)
