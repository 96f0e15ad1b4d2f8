"""The path controller: A* from a robot to its target, over what it sees."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import kernel, records
from muster.worlds.grid.tables import EMPTY, Tables

# The eight directions, in the order in which a blocked move is deflected.
DX, DY = (0, 1, 1, 1, 0, -1, -1, -1), (1, 1, 0, -1, -1, -1, 0, 1)
# Costs are doubled, which makes them whole.
STRAIGHT, DIAGONAL = 2, 3
# A node is (dx + radius + 1) << BITS | (dy + radius + 1). Its key in the queue has the estimate above that.
BITS = 7
LOW, NODE = (1 << BITS) - 1, (1 << 2 * BITS) - 1

VISIT = records(search="i8", cost="i4", parent="i4", queued="i4")  # `queued` is its place in the queue, or -1


class PathSpace(NamedTuple):
    """The working space of A*. A visit counts only if it has the present search's number, so none is ever cleared."""

    visits: Array
    queue: Array
    number: Array  # [1] the number of the present search

    @staticmethod
    def blank() -> "PathSpace":
        return PathSpace(np.zeros(NODE + 1, VISIT), np.zeros(NODE + 1, np.int32), np.zeros(1, np.int64))


@kernel
def _pop(search: PathSpace, length: int) -> int:
    """Removes the least key from the queue, and returns its node. The queue is so short that a scan beats a heap."""
    queue, least = search.queue, search.queue[0]
    for place in range(length):
        least = min(least, queue[place])
    taken = search.visits[least & NODE]
    queue[taken.queued] = queue[length - 1]
    search.visits[queue[length - 1] & NODE].queued = taken.queued
    taken.queued = -1
    return least & NODE


@kernel
def _find_path(cells: Array, x: int, y: int, view: int, centre: int, goal: int, search: PathSpace) -> bool:
    """Runs A*, and returns whether it reached the goal. The path is left in the parents of `search.visits`.

    Node (centre, centre) is the robot's cell (x, y).
    """
    search.number[0] += 1
    number, start = search.number[0], centre << BITS | centre
    first = search.visits[start]
    first.search, first.cost, first.queued, search.queue[0], length = number, 0, 0, start, 1
    while length:
        node = _pop(search, length)
        length -= 1
        if node == goal:
            return True
        for direction in range(8):
            u, v = (node >> BITS) + DX[direction], (node & LOW) + DY[direction]
            if not (0 <= u < 2 * centre and 0 <= v < 2 * centre):
                continue
            seen = max(abs(u - centre), abs(v - centre)) <= view
            content, neighbour = cells[x + u - centre, y + v - centre] if seen else EMPTY, u << BITS | v
            if content != EMPTY and content != 1 and neighbour != goal:
                continue
            cost = search.visits[node].cost + (0 if content == 1 else DIAGONAL if direction & 1 else STRAIGHT)
            visit = search.visits[neighbour]
            if visit.search != number:
                visit.search, visit.queued = number, -1
            elif cost >= visit.cost:
                continue
            if visit.queued < 0:
                visit.queued = length
                length += 1
            a, b = abs(u - (goal >> BITS)), abs(v - (goal & LOW))
            visit.cost, visit.parent = cost, node
            search.queue[visit.queued] = (cost + a + b + max(a, b)) << 2 * BITS | neighbour
    return False


@kernel
def steer(tables: Tables, index: int, slot: int, search: PathSpace) -> None:
    """Turns a robot's aim into its move, its stored path and its held target."""
    episode, robot, path = tables.episodes[index], tables.robots[index, slot], tables.paths[index, slot]
    robot.move_x, robot.move_y, robot.path, robot.holds = np.sign(robot.aim_x), np.sign(robot.aim_y), 0, False
    centre = episode.radius + 1
    start, goal = centre << BITS | centre, (centre + robot.aim_x) << BITS | (centre + robot.aim_y)
    if goal == start or not _find_path(tables.cells[index], robot.x, robot.y, episode.sight, centre, goal, search):
        return
    steps, node = 1, goal
    while search.visits[node].parent != start:
        steps, node = steps + 1, search.visits[node].parent
    robot.move_x, robot.move_y = (node >> BITS) - centre, (node & LOW) - centre
    robot.path, robot.holds = max(steps - 1, 1), steps > 1
    robot.held_x, robot.held_y, node = robot.x + robot.aim_x, robot.y + robot.aim_y, goal
    for place in range(robot.path - 1, -1, -1):
        path[place, 0], path[place, 1] = robot.x + (node >> BITS) - centre, robot.y + (node & LOW) - centre
        node = search.visits[node].parent
