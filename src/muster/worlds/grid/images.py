"""What a grid robot sees, and the central state, as images."""

from muster.arithmetic import Array
from muster.kernels.compiled import PATH_DECAY, kernel
from muster.worlds.grid.tables import EMPTY, FIRST_ROBOT, WALL, Tables

# Channel 0 has the robots and channel k the tasks of level k. Wall and intentions follow the last level.
ROBOTS = 0


@kernel
def _add_intention(tables: Tables, index: int, slot: int, x: int, y: int, reach: int, plane: Array) -> None:
    """Adds a robot's path to a plane whose middle is cell (x, y), as far as `reach` from there."""
    radius, robot, weight, middle = tables.episodes[index].radius, tables.robots[index, slot], 1.0, len(plane) // 2
    for place in range(robot.path):
        dx, dy = tables.paths[index, slot, place, 0] - robot.x, tables.paths[index, slot, place, 1] - robot.y
        if max(dx, dy) > radius:
            return
        # As in the original, what lies beyond the low edge of the sender's window shows at the high edge.
        u = robot.x + dx + (2 * radius + 1) * (dx < -radius) - x
        v = robot.y + dy + (2 * radius + 1) * (dy < -radius) - y
        weight *= PATH_DECAY
        if max(abs(u), abs(v)) <= reach:
            plane[middle + u, middle + v] += weight


@kernel
def draw_view(tables: Tables, index: int, me: int, levels: int, image: Array) -> None:
    """Draws a robot's view on a blank image. It adds the others' paths if the image has a channel for them."""
    episode, robot, middle = tables.episodes[index], tables.robots[index, me], image.shape[1] // 2
    hearing = episode.comm if len(image) > levels + 2 else 0
    view, reach = episode.sight, max(episode.sight, hearing)
    for dx in range(-reach, reach + 1):
        line = tables.cells[index, robot.x + dx, robot.y - reach : robot.y + reach + 1]
        for place, content in enumerate(line):
            if content == EMPTY:
                continue
            away = max(abs(dx), abs(place - reach))
            if 0 < away <= view:
                image[levels + 1 if content == WALL else max(content, ROBOTS), middle + dx, middle + place - reach] = 1
            if content < WALL and 0 < away <= hearing:
                _add_intention(tables, index, FIRST_ROBOT - content, robot.x, robot.y, hearing, image[levels + 2])


@kernel
def draw_views(tables: Tables, episodes: Array, slots: Array, levels: int, images: Array) -> None:
    for index, me, image in zip(episodes, slots, images):
        draw_view(tables, index, me, levels, image)


@kernel
def draw_states(tables: Tables, episodes: Array, levels: int, images: Array) -> None:
    """Draws the whole map, with a border of a window's radius. The last channel marks what some robot sees."""
    for index, image in zip(episodes, images):
        episode, side = tables.episodes[index], image.shape[1]
        for x in range(side):
            for y in range(side):
                content = tables.cells[index, x + 1, y + 1]
                if content != EMPTY:
                    image[levels + 1 if content == WALL else max(content, ROBOTS), x, y] = 1
        for slot, robot in enumerate(tables.robots[index, : episode.robots]):
            x, y, view = robot.x - 1, robot.y - 1, episode.sight
            image[-1, x - view : x + view + 1, y - view : y + view + 1] = 1
            if len(image) > levels + 3:
                _add_intention(tables, index, slot, side // 2 + 1, side // 2 + 1, side, image[levels + 2])
