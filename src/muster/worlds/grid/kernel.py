"""The grid world's dynamics, compiled."""

from muster.arithmetic import Array
from muster.kernels.compiled import Record, kernel, randint, uniform
from muster.worlds.contract import Outcome
from muster.worlds.grid.controller import DX, DY, PathSpace, steer
from muster.worlds.grid.tables import BERNOULLI, EMPTY, FIRST_ROBOT, INSTANT, NO_SPAWNING, Tables, put_task

GUESSES = 16  # the number of random tries at finding a free cell, before all cells are scanned
DECAY_WITHOUT_SPAWNING = 0.95


@kernel
def free_cell(cells: Array, left: int, bottom: int, side: int, stream: Array) -> tuple[int, int]:
    """Draws a free cell of a square uniformly, or returns (-1, -1) if the square is full."""
    for _ in range(GUESSES):
        x, y = left + randint(stream, 0, side - 1), bottom + randint(stream, 0, side - 1)
        if cells[x, y] == EMPTY:
            return x, y
    chosen, seen = (-1, -1), 0
    for x in range(left, left + side):
        for y in range(bottom, bottom + side):
            seen += cells[x, y] == EMPTY
            if cells[x, y] == EMPTY and uniform(stream) * seen < 1:
                chosen = x, y
    return chosen


@kernel
def _move(tables: Tables, index: int, slot: int) -> None:
    """Moves a robot or lets it push a task. A move that a robot or a wall blocks is deflected clockwise."""
    robot, cells = tables.robots[index, slot], tables.cells[index]
    direction = 0
    while DX[direction] != robot.move_x or DY[direction] != robot.move_y:
        direction += 1
    for turn in range(direction, direction + 8):
        x, y = robot.x + DX[turn & 7], robot.y + DY[turn & 7]
        if cells[x, y] < EMPTY:
            continue
        if cells[x, y] > EMPTY:
            robot.pushed, robot.pushed_x, robot.pushed_y = True, x, y
            tables.pushes[index, x, y] += 1
            if tables.pushes[index, x, y] < cells[x, y]:
                return
            robot.took, tables.pushes[index, x, y] = cells[x, y], -1
        cells[robot.x, robot.y], cells[x, y] = EMPTY, FIRST_ROBOT - slot
        robot.x, robot.y = x, y
        return


@kernel
def move_robots(tables: Tables, index: int) -> float:
    """Carries out the moves in order, and returns the team's reward."""
    episode, reward = tables.episodes[index], 0.0
    robots = tables.robots[index, : episode.robots]
    for slot, robot in enumerate(robots):
        robot.pushed, robot.took = False, 0
        if robot.move_x or robot.move_y:
            _move(tables, index, slot)
        if robot.took:
            reward += robot.took**episode.exponent
            tables.pickups[index, robot.took - 1] += 1
            episode.tasks -= 1
    for robot in robots:
        if robot.pushed and tables.pushes[index, robot.pushed_x, robot.pushed_y] < 0:
            robot.path = 0
    for robot in robots:
        tables.pushes[index, robot.pushed_x, robot.pushed_y] = 0
    return reward * DECAY_WITHOUT_SPAWNING**episode.step if episode.law == NO_SPAWNING else reward


@kernel
def _spawn(tables: Tables, index: int, x: int, y: int, level: int) -> None:
    episode = tables.episodes[index]
    put_task(tables, index, x, y, level)
    entry = tables.spawns[index, episode.spawned]
    entry[0], entry[1], entry[2], entry[3] = episode.step, x - episode.border, y - episode.border, level
    episode.spawned += 1


@kernel
def _spawn_tasks(tables: Tables, index: int) -> None:
    episode, cells, stream = tables.episodes[index], tables.cells[index], tables.streams[index]
    left, bottom, side = episode.sector_x, episode.sector_y, episode.sector_side
    if episode.law == INSTANT:
        for robot in tables.robots[index, : episode.robots]:
            x, y = free_cell(cells, left, bottom, side, stream) if robot.took else (-1, -1)
            if x >= 0:
                _spawn(tables, index, x, y, robot.took)
    elif episode.law == BERNOULLI:
        for x in range(left, left + side):
            for y in range(bottom, bottom + side):
                # Taken cells draw too, so that every method meets the same luck on the same cell.
                draw = uniform(stream)
                if draw < episode.chance and cells[x, y] == EMPTY:
                    _spawn(tables, index, x, y, 1 + int(draw / episode.chance * episode.levels))


@kernel
def is_over(episode: Record) -> bool:
    return episode.step >= episode.limit or (episode.law == NO_SPAWNING and not episode.tasks)


@kernel
def _keep_targets(episode: Record, robots: Array, revising: bool) -> None:
    """Without target revision, lets each robot keep a held target that is inside its window, without being asked."""
    for robot in robots:
        robot.aim_x, robot.aim_y = robot.held_x - robot.x, robot.held_y - robot.y
        robot.aimed = not revising and robot.holds and max(abs(robot.aim_x), abs(robot.aim_y)) <= episode.radius


@kernel
def advance(
    tables: Tables,
    revising: bool,
    reach: int,
    episodes: Array,
    slots: Array,
    actions: Array,
    search: PathSpace,
    outcome: Outcome,
) -> None:
    """Applies the actions, plays each episode until some robot has to decide, and fills in the outcome.

    An action is a cell of the square that extends `reach` cells to each side of the robot.
    """
    for index, slot, action in zip(episodes, slots, actions):
        robot = tables.robots[index, slot]
        robot.aim_x, robot.aim_y, robot.aimed = (
            action // (2 * reach + 1) - reach,
            action % (2 * reach + 1) - reach,
            True,
        )
    for index, episode in enumerate(tables.episodes):
        robots = tables.robots[index, : episode.robots]
        while not is_over(episode) and _all_aimed(robots):
            for slot, robot in enumerate(robots):
                steer(tables, index, slot, search)
                aim = tables.aims[index, episode.step, slot]
                aim[0], aim[1] = robot.aim_x, robot.aim_y
            reward = move_robots(tables, index)
            _spawn_tasks(tables, index)
            _keep_targets(episode, robots, revising)
            episode.step += 1
            episode.earned += reward
            outcome.reward[index, 0] += reward
            outcome.elapsed[index] += 1
        outcome.terminated[index] = episode.law == NO_SPAWNING and not episode.tasks
        outcome.truncated[index] = is_over(episode) and not outcome.terminated[index]


@kernel
def _all_aimed(robots: Array) -> bool:
    aimed = True
    for robot in robots:
        aimed &= robot.aimed
    return aimed


@kernel
def find_deciders(tables: Tables, deciding: Array) -> None:
    for index, episode in enumerate(tables.episodes):
        for slot in range(episode.robots * (not is_over(episode))):
            deciding[index, slot] = not tables.robots[index, slot].aimed
