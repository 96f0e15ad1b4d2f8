"""The `standard` family, and `contested`, which is made of the same robots and tasks."""

from typing import NamedTuple

from muster.arithmetic import Array
from muster.kernels.compiled import Record, between, kernel, randint, uniform
from muster.worlds.delivery.tables import Tables

SKILLS = ("lift", "reach", "sense")
KINDS = ("van", "crane", "drone", "rover")
SPEEDS = (1.0, 0.7, 2.0, 1.4)
CAPACITIES = (12.0, 4.0, 2.0, 6.0)
KIND_SKILLS = ((1, 0, 0), (2, 1, 0), (0, 1, 1), (1, 0, 1))
NEEDS = ((1, 0, 0), (3, 0, 0), (0, 2, 1), (2, 1, 2))
SIDE = 100.0
ROBOTS, TASKS, DEPOTS = 8, 16, 2


class Sizes(NamedTuple):
    robots: int
    tasks: int
    depots: int
    skills: int  # the number of skills; each further three repeat the first three, but are held by other kinds


@kernel
def draw(tables: Tables, streams: Array, sizes: Sizes) -> None:
    for index, stream in enumerate(streams):
        draw_one(tables, index, sizes, stream)


@kernel
def draw_one(tables: Tables, index: int, sizes: Sizes, stream: Array) -> None:
    episode, rows, (robots, tasks, depots, skills) = tables.episodes[index], tables.rows[index], sizes
    episode.robots, episode.first_task, episode.rows = robots, 1 + depots, 1 + depots + tasks
    for depot in rows[1 : episode.first_task]:
        _scatter(depot, 0.1, stream)
    for slot in range(robots):
        _put_robot(tables, index, slot, slot % len(KINDS), skills, rows[1 + slot // len(KINDS) % depots])
    for row in range(episode.first_task, episode.rows):
        _draw_task(tables, index, row, row >= episode.rows - tasks // 4, skills, stream)
    draw_outages(tables.outages[index, :robots], robots // 4, 1.0, stream)


@kernel
def draw_contested(tables: Tables, streams: Array, sizes: Sizes) -> None:
    """Draws episodes of two fleets, each at its own depot. Every place has a twin mirrored through the centre."""
    robots, tasks, depots, skills = sizes
    for index, stream in enumerate(streams):
        episode, rows = tables.episodes[index], tables.rows[index]
        episode.robots, episode.first_task, episode.rows = 2 * robots, 1 + depots, 1 + depots + tasks
        for row in range(1, episode.first_task, 2):
            _scatter(rows[row], 0.1, stream)
            _mirror(tables, index, row)
        for row in range(episode.first_task, episode.rows, 2):
            _draw_task(tables, index, row, row >= episode.rows - tasks // 4, skills, stream)
            if row + 1 < episode.rows:
                _mirror(tables, index, row)
            else:
                rows[row].x = rows[row].y = SIDE / 2
        for team in range(2):
            for slot in range(robots):
                _put_robot(tables, index, team * robots + slot, slot % len(KINDS), skills, rows[1 + team])
                tables.robots[index, team * robots + slot].team = team
            draw_outages(tables.outages[index, team * robots : (team + 1) * robots], robots // 4, 0.5, stream)


@kernel
def _scatter(site: Record, margin: float, stream: Array) -> None:
    site.x = between(stream, margin * SIDE, (1 - margin) * SIDE)
    site.y = between(stream, margin * SIDE, (1 - margin) * SIDE)


@kernel
def _mirror(tables: Tables, index: int, row: int) -> None:
    site, twin = tables.rows[index, row], tables.rows[index, row + 1]
    twin.x, twin.y, twin.amount, twin.release = SIDE - site.x, SIDE - site.y, site.amount, site.release
    for skill in range(tables.needs.shape[2]):
        tables.needs[index, row + 1, skill] = tables.needs[index, row, skill]


@kernel
def _put_robot(tables: Tables, index: int, slot: int, kind: int, skills: int, home: Record) -> None:
    robot = tables.robots[index, slot]
    robot.x, robot.y, robot.kind = home.x, home.y, kind
    robot.speed, robot.capacity, robot.rate = SPEEDS[kind], CAPACITIES[kind], 1.0
    for skill in range(skills):
        group, within = divmod(skill, len(SKILLS))
        tables.skills[index, slot, skill] = KIND_SKILLS[(kind + group) % len(KINDS)][within]


@kernel
def _draw_task(tables: Tables, index: int, row: int, late: bool, skills: int, stream: Array) -> None:
    task = tables.rows[index, row]
    _scatter(task, 0.0, stream)
    task.amount = randint(stream, 6, 24)
    task.release = randint(stream, 50, 300) if late else 0
    needs = NEEDS[randint(stream, 0, len(NEEDS) - 1)]
    first = len(SKILLS) * randint(stream, 0, (skills - 1) // len(SKILLS)) if skills > len(SKILLS) else 0
    for skill in range(first, min(first + len(SKILLS), skills)):
        tables.needs[index, row, skill] = needs[skill - first]


@kernel
def draw_outages(outages: Array, count: int, stretch: float, stream: Array) -> None:
    """Puts exactly `count` robots out once, every such set being equally likely. `stretch` scales the times."""
    for slot in range(len(outages)):
        if uniform(stream) * (len(outages) - slot) < count:
            count -= 1
            outages[slot, 0, 0] = int(stretch * randint(stream, 50, 400))
            outages[slot, 0, 1] = outages[slot, 0, 0] + max(int(stretch * randint(stream, 50, 150)), 1)
