"""A grid robot's entity tables. They are computed from its image alone, so they can show nothing more."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import cap, flag, kernel, put
from muster.problems.grid.scenario import MAX_LEVEL
from muster.worlds.contract import IDLE, PLACE, TASK, Observation
from muster.worlds.grid.columns import (
    REGRET,
    YIELD,
    EgoPhysics,
    EgoRaw,
    EgoResource,
    OtherPhysics,
    OtherRaw,
    OtherResource,
    RowPhysics,
    RowRaw,
    RowResource,
    Wanted,
)
from muster.worlds.grid.images import ROBOTS, draw_view
from muster.worlds.grid.tables import Tables

NEIGHBOURS = 12  # the number of nearest robots in view that make up `others`


class Scratch(NamedTuple):
    """One robot's image, and what is read off it. Planes are centred on the robot, as the image is."""

    image: Array
    levels: Array  # [side, side] the level of the task on each cell
    robots: Array  # [cells in view, 2] the offsets of the other robots, nearest first
    ranges: Array  # [MAX_LEVEL] the distances from a task of the robots nearest to it
    pulls: Array  # [4, 2] the mean offsets of tasks, robots, intentions and walls

    @staticmethod
    def of(channels: int, radius: int) -> "Scratch":
        side = 2 * radius + 3  # with a blank rim, for the neighbours of the outermost cells
        planes = np.zeros((channels, side, side), np.float32), np.zeros((side, side), np.int64)
        return Scratch(*planes, np.zeros((side * side, 2), np.int64), np.zeros(MAX_LEVEL, np.int64), np.zeros((4, 2)))


TASK_PULL, ROBOT_PULL, INTENT_PULL, WALL_PULL = range(4)


@kernel
def mark_window(tables: Tables, episodes: Array, slots: Array, reach: int, out: Observation) -> None:
    """Makes every cell of a robot's window a legal row, for the methods that do not read the tables."""
    side = 2 * reach + 1
    for decider, (index, me) in enumerate(zip(episodes, slots)):
        episode, robot, row_type = tables.episodes[index], tables.robots[index, me], out.row_type[decider]
        radius, view = episode.radius, episode.sight
        row_type[:] = PLACE
        for dx in range(-radius, radius + 1):
            middle = (reach + dx) * side + reach
            out.legal[decider, middle - radius : middle + radius + 1] = True
            out.tasks_mask[decider, middle - radius : middle + radius + 1] = True
            if abs(dx) <= view:
                line = tables.cells[index, robot.x + dx, robot.y - view : robot.y + view + 1]
                types = row_type[middle - view : middle + view + 1]
                for place in range(len(line)):
                    types[place] = TASK if line[place] > 0 else PLACE
        row_type[reach * side + reach] = IDLE
        held_x, held_y = robot.held_x - robot.x, robot.held_y - robot.y
        if robot.holds and max(abs(held_x), abs(held_y)) <= radius:
            out.current[decider] = (reach + held_x) * side + reach + held_y


@kernel
def _read_image(levels: int, view: int, scratch: Scratch) -> tuple[int, int]:
    """Fills the scratch space ring by ring, and counts the tasks and the robots in view."""
    image, pulls, middle = scratch.image, scratch.pulls, len(scratch.levels) // 2
    tasks = robots = walls = 0
    intent = 0.0
    pulls[:] = 0.0
    scratch.levels[:] = 0
    for ring in range(1, middle):
        for dx in range(-ring, ring + 1):
            for dy in range(-ring, ring + 1, 1 if abs(dx) == ring else 2 * ring):
                x, y = middle + dx, middle + dy
                intent += image[-1, x, y]
                _pull(pulls[INTENT_PULL], dx, dy, image[-1, x, y])
                if ring > view:
                    continue
                for level in range(1, levels + 1):
                    scratch.levels[x, y] += level * (image[level, x, y] > 0)
                if scratch.levels[x, y]:
                    tasks += 1
                    _pull(pulls[TASK_PULL], dx, dy, 1.0)
                elif image[ROBOTS, x, y]:
                    scratch.robots[robots, 0], scratch.robots[robots, 1] = dx, dy
                    robots += 1
                    _pull(pulls[ROBOT_PULL], dx, dy, 1.0)
                elif image[levels + 1, x, y]:
                    walls += 1
                    _pull(pulls[WALL_PULL], dx, dy, 1.0)
    for kind, weight in enumerate((tasks + 0.5, robots + 0.5, intent + 0.5, walls + 10.0)):
        pulls[kind, 0] /= weight * view
        pulls[kind, 1] /= weight * view
    return tasks, robots


@kernel
def _pull(pull: Array, dx: int, dy: int, weight: float) -> None:
    pull[0] += weight * dx
    pull[1] += weight * dy


@kernel
def _describe_team(dx: int, dy: int, levels: int, view: int, robots: int, scratch: Scratch, out: Array) -> float:
    """Writes a task's `resource` columns, and returns its yield: its level per step that its team needs."""
    x, y, ranges = len(scratch.levels) // 2 + dx, len(scratch.levels) // 2 + dy, scratch.ranges
    level, mine = scratch.levels[x, y], max(abs(dx), abs(dy))
    pushers = closer = level_with = 0
    ranges[:level] = 2 * view  # robots out of sight are taken to be far
    ranges[0] = mine
    for robot in scratch.robots[:robots]:
        away = max(abs(robot[0] - dx), abs(robot[1] - dy))
        pushers, closer, level_with = pushers + (away == 1), closer + (away < mine), level_with + (away == mine)
        for place in range(level):
            away, ranges[place] = max(away, ranges[place]), min(away, ranges[place])
    room, worth, intended = 0, 0, 0.0
    for u in range(x - 1, x + 2):
        for v in range(y - 1, y + 2):
            room += not (scratch.levels[u, v] > 1 or scratch.image[levels + 1, u, v])
            worth += scratch.levels[u, v] ** 2
            intended += scratch.image[-1, u, v]
    team_time, travel = ranges[level - 1], ranges[:level].sum()
    gain = level / (max(team_time, mine) + 1) * (room >= level)
    resource = RowResource(
        pushers=pushers / 2,
        closer=cap(closer / 2),
        level_with=cap(level_with / 2),
        lacking=max(level - 1 - pushers, 0) / 2,
        completes=flag(mine == 1 and pushers >= level - 1),
        surplus=flag(closer >= level),
        team_time=team_time / view,
        team_travel=travel / view / 2,
        intended_near=cap(intended - scratch.image[-1, x, y]),
        room=room / 8,
        worth_near=cap((worth - level**2) / 16),
        yield_=gain,
        regret=0.0,
    )
    put(out, 0, resource)
    return gain


@kernel
def _describe_row(dx: int, dy: int, levels: int, view: int, wanted: Wanted, scratch: Scratch, out: Array) -> int:
    """Writes a row's `raw` and `physics` columns, and returns the index after them."""
    image, pulls, middle, at = scratch.image, scratch.pulls, len(scratch.levels) // 2, 0
    x, y, away, length = middle + dx, middle + dy, max(abs(dx), abs(dy)), np.hypot(dx, dy)
    level = scratch.levels[x, y]
    if wanted.raw:
        raw = RowRaw(
            dx=dx / view,
            dy=dy / view,
            is_task=flag(level > 0),
            is_wall=flag(image[levels + 1, x, y] > 0),
            level=level / 2,
            worth=level**2 / 6,
            intended=cap(2 * image[-1, x, y]),
        )
        at = put(out, at, raw)
    if wanted.physics:
        blocked = 0
        for n in range(1, away):
            u, v = middle + round(dx * n / away), middle + round(dy * n / away)
            blocked += scratch.levels[u, v] > 1 or image[ROBOTS, u, v] > 0
        physics = RowPhysics(
            travel=2 * away / view,
            beside=flag(away == 1),
            beeline=length / view,
            to_tasks=_along(pulls[TASK_PULL], dx, dy, length),
            to_robots=_along(pulls[ROBOT_PULL], dx, dy, length),
            to_intent=_along(pulls[INTENT_PULL], dx, dy, length),
            to_wall=_along(pulls[WALL_PULL], dx, dy, length),
            blocked=blocked / 2,
        )
        at = put(out, at, physics)
    return at


@kernel
def _along(pull: Array, dx: int, dy: int, length: float) -> float:
    return 2 * (pull[0] * dx + pull[1] * dy) / max(length, 1.0)


@kernel
def observe(
    tables: Tables, episodes: Array, slots: Array, reach: int, wanted: Wanted, scratch: Scratch, out: Observation
) -> None:
    """Fills in the observations. The rows are the tasks in view, eight cells on its edge, and the robot's own cell."""
    levels, middle = len(scratch.image) - 3, len(scratch.levels) // 2
    for decider, (index, me) in enumerate(zip(episodes, slots)):
        view, rows = tables.episodes[index].sight, out.tasks[decider]
        scratch.image[:] = 0
        draw_view(tables, index, me, levels, scratch.image)
        tasks, robots = _read_image(levels, view, scratch)
        best = 0.0
        for dx in range(-view, view + 1):
            for dy in range(-view, view + 1):
                level, row = scratch.levels[middle + dx, middle + dy], (reach + dx) * (2 * reach + 1) + reach + dy
                if not level and (dx % view or dy % view):
                    continue
                out.tasks_mask[decider, row] = out.legal[decider, row] = True
                out.row_type[decider, row] = TASK if level else PLACE if dx or dy else IDLE
                at = _describe_row(dx, dy, levels, view, wanted, scratch, rows[row])
                if level and wanted.resource:
                    best = max(best, _describe_team(dx, dy, levels, view, robots, scratch, rows[row, at:]))
        for row in range(len(rows) * wanted.resource):
            if out.tasks_mask[decider, row] and out.row_type[decider, row] == TASK:
                rows[row, REGRET] = best - rows[row, YIELD]
        _describe_robots(view, tasks, robots, best, wanted, scratch, decider, out)


@kernel
def _describe_robots(
    view: int, tasks: int, robots: int, best: float, wanted: Wanted, scratch: Scratch, decider: int, out: Observation
) -> None:
    """Writes one deciding robot's `ego` and `others`."""
    pulls, ego, middle, at = scratch.pulls, out.ego[decider], len(scratch.levels) // 2, 0
    if wanted.raw:
        raw = EgoRaw(
            tasks=np.log1p(tasks) / 2, robots=np.log1p(robots), wall_dx=pulls[WALL_PULL, 0], wall_dy=pulls[WALL_PULL, 1]
        )
        at = put(ego, at, raw)
    if wanted.physics:
        physics = EgoPhysics(
            task_dx=pulls[TASK_PULL, 0],
            task_dy=pulls[TASK_PULL, 1],
            robot_dx=pulls[ROBOT_PULL, 0],
            robot_dy=pulls[ROBOT_PULL, 1],
            intent_dx=pulls[INTENT_PULL, 0],
            intent_dy=pulls[INTENT_PULL, 1],
        )
        at = put(ego, at, physics)
    if wanted.resource:
        put(ego, at, EgoResource(best_yield=best))
    for slot in range(min(robots, out.others.shape[1])):
        dx, dy, columns, at = scratch.robots[slot, 0], scratch.robots[slot, 1], out.others[decider, slot], 0
        out.others_mask[decider, slot] = True
        if wanted.raw:
            at = put(columns, at, OtherRaw(dx=dx / view, dy=dy / view))
        if wanted.physics:
            at = put(columns, at, OtherPhysics(distance=2 * max(abs(dx), abs(dy)) / view))
        if wanted.resource:
            highest = 0
            for x in range(middle + dx - 1, middle + dx + 2):
                for y in range(middle + dy - 1, middle + dy + 2):
                    highest = max(highest, scratch.levels[x, y])
            put(columns, at, OtherResource(at_task=highest / 2))
