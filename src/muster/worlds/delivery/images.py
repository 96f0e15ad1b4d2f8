"""A delivery episode drawn on a grid of cells, for convolutional networks."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import PATH_DECAY, Record, cap, kernel
from muster.worlds.contract import Images, Needs, Observation
from muster.worlds.delivery.commitments import Scratch, is_in_range, is_visible, tally_commitments
from muster.worlds.delivery.tables import HOLD, NOT_ASKED, Tables
from muster.worlds.skills import overlap, weigh

# Both a robot's image and the critic's begin with these channels.
ROBOTS, LOADS, DEPOTS, TASKS, AMOUNTS, GAPS = range(6)
# A robot's image continues with these. The `full` layout then has needs and skills, and the paths come last.
ME, CLOSES, MY_LOAD, MY_SPEED, MY_CAPACITY, PER_SKILL = range(6, 12)
# The critic's image continues with these.
DECIDING, CLOCK, STATE_PATHS, STATE_CHANNELS = range(6, 10)

Frame = tuple[float, float, float, int]  # the corner's x and y, the cells per unit of length, and the last cell's index


class Style(NamedTuple):
    """The `Images` settings as the kernels read them."""

    per_skill: bool
    paths: bool
    centred: bool

    @staticmethod
    def of(images: Images) -> "Style":
        return Style(images.layout == "full", images.share_intention == "path", images.frame == "robot")


def shape(needs: Needs) -> tuple[int, int, int]:
    """Returns the shape of a robot's image."""
    if not (images := needs.images):
        return 0, 0, 0
    channels = PER_SKILL + 2 * len(needs.skills) * (images.layout == "full") + (images.share_intention == "path")
    return channels, images.grid_size, images.grid_size


def state_shape(needs: Needs) -> tuple[int, int, int]:
    return (STATE_CHANNELS, *shape(needs)[1:]) if needs.state_image else (0, 0, 0)


@kernel
def _frame(tables: Tables, index: int, me: int, side: int) -> Frame:
    """Returns the square around the robots that `me` can see, the depots, and the tasks released so far."""
    episode = tables.episodes[index]
    left, bottom, right, top = np.inf, np.inf, -np.inf, -np.inf
    for site in tables.rows[index, 1 : episode.rows]:
        if site.release <= episode.step:
            left, bottom, right, top = min(left, site.x), min(bottom, site.y), max(right, site.x), max(top, site.y)
    for slot, robot in enumerate(tables.robots[index, : episode.robots]):
        if is_in_range(tables, index, me, slot):
            left, bottom, right, top = min(left, robot.x), min(bottom, robot.y), max(right, robot.x), max(top, robot.y)
    return left, bottom, side / (max(right - left, top - bottom) or 1.0), side - 1


@kernel
def _centred(frame: Frame, robot: Record) -> Frame:
    """Centres a frame on a robot, and doubles its width so that it holds the whole map wherever the robot is."""
    _, _, scale, last = frame
    reach = (last + 1) / scale
    return robot.x - reach, robot.y - reach, scale / 2, last


@kernel
def _cell(frame: Frame, place: Record) -> tuple[int, int]:
    left, bottom, scale, last = frame
    return min(int((place.x - left) * scale), last), min(int((place.y - bottom) * scale), last)


@kernel
def _draw_map(tables: Tables, index: int, without: int, frame: Frame, scratch: Scratch, image: Array) -> None:
    episode = tables.episodes[index]
    for slot, robot in enumerate(tables.robots[index, : episode.robots]):
        if slot != without and not robot.out and is_in_range(tables, index, without, slot):
            x, y = _cell(frame, robot)
            image[ROBOTS, x, y] += 1
            image[LOADS, x, y] += robot.load / episode.cargo
    for row in range(1, episode.rows):
        site = tables.rows[index, row]
        if row < episode.first_task or is_visible(episode, site):
            x, y = _cell(frame, site)
            image[DEPOTS if row < episode.first_task else TASKS, x, y] += 1
            image[AMOUNTS, x, y] += cap(site.left / episode.cargo / 2)
            image[GAPS, x, y] += cap(weigh(scratch.gaps[row], tables.skill_weights[index]))


@kernel
def _draw_paths(tables: Tables, index: int, team: int, without: int, frame: Frame, plane: Array) -> None:
    for slot, robot in enumerate(tables.robots[index, : tables.episodes[index].robots]):
        if (
            slot != without
            and robot.team == team
            and robot.target != HOLD
            and is_in_range(tables, index, without, slot)
        ):
            (x, y), (goal_x, goal_y) = _cell(frame, robot), _cell(frame, tables.rows[index, robot.target])
            cells = max(abs(goal_x - x), abs(goal_y - y), 1)
            for n in range(1, cells + 1):
                plane[x + round((goal_x - x) * n / cells), y + round((goal_y - y) * n / cells)] += PATH_DECAY**n


@kernel
def draw_views(tables: Tables, episodes: Array, slots: Array, style: Style, scratch: Scratch, out: Observation) -> None:
    side, per_skill = out.image.shape[2], style.per_skill
    for decider, (index, me) in enumerate(zip(episodes, slots)):
        episode, robot, image = tables.episodes[index], tables.robots[index, me], out.image[decider]
        frame, weights = _frame(tables, index, me, side), tables.skill_weights[index]
        if style.centred:
            frame = _centred(frame, robot)
        tally_commitments(tables, index, robot.team, me, scratch)
        _draw_map(tables, index, me, frame, scratch, image)
        my_x, my_y = _cell(frame, robot)
        # The robot is drawn as the peak of a slope, not as a dot, so that every cell shows how far away it is.
        for x in range(side):
            for y in range(side):
                image[ME, x, y] = 1 - 3 * np.sqrt((x - my_x) ** 2 + (y - my_y) ** 2) / side
        image[MY_LOAD], image[MY_SPEED] = cap(robot.load / episode.cargo), robot.speed / episode.speed
        image[MY_CAPACITY] = cap(robot.capacity / episode.cargo)
        for row in range(episode.rows):
            if not out.tasks_mask[decider, row]:
                continue
            x, y = (my_x, my_y) if row == HOLD else _cell(frame, tables.rows[index, row])
            out.cell[decider, row] = x * side + y
            image[CLOSES, x, y] += cap(overlap(tables.skills[index, me], scratch.gaps[row], weights))
            for skill in range(len(weights) * per_skill):
                image[PER_SKILL + skill, x, y] += tables.needs[index, row, skill] * weights[skill]
        for slot in range(episode.robots * per_skill):
            if not is_in_range(tables, index, me, slot):
                continue
            x, y = _cell(frame, tables.robots[index, slot])
            for skill, weight in enumerate(weights):
                image[PER_SKILL + len(weights) + skill, x, y] += tables.skills[index, slot, skill] * weight
        if style.paths:
            _draw_paths(tables, index, robot.team, me, frame, image[-1])


@kernel
def draw_states(tables: Tables, episodes: Array, sides: Array, scratch: Scratch, images: Array) -> None:
    for index, image in zip(episodes, images):
        episode, frame = tables.episodes[index], _frame(tables, index, -1, image.shape[1])
        tally_commitments(tables, index, sides[index], -1, scratch)
        _draw_map(tables, index, -1, frame, scratch, image)
        _draw_paths(tables, index, sides[index], -1, frame, image[STATE_PATHS])
        image[CLOCK] = episode.step / episode.limit
        for robot in tables.robots[index, : episode.robots]:
            x, y = _cell(frame, robot)
            image[DECIDING, x, y] += robot.asked != NOT_ASKED
