"""The columns of a grid robot's tables. `features` fills each block by name, and writes them in this order."""

from typing import Annotated, NamedTuple

from muster.worlds.blocks import Group, columns_of


class EgoRaw(NamedTuple):
    tasks: Annotated[float, "Half of log(1 + the tasks in view)."]
    robots: Annotated[float, "log(1 + the robots in view)."]
    wall_dx: Annotated[float, "The pull of the walls along x."]
    wall_dy: Annotated[float, "The pull of the walls along y."]


class EgoPhysics(NamedTuple):
    task_dx: Annotated[float, "The pull of the tasks along x."]
    task_dy: Annotated[float, "The pull of the tasks along y."]
    robot_dx: Annotated[float, "The pull of the robots along x."]
    robot_dy: Annotated[float, "The pull of the robots along y."]
    intent_dx: Annotated[float, "The pull of the shared intentions along x."]
    intent_dy: Annotated[float, "The pull of the shared intentions along y."]


class EgoResource(NamedTuple):
    best_yield: Annotated[float, "The highest `yield` in view."]


class OtherRaw(NamedTuple):
    dx: Annotated[float, "Its x less mine, in views."]
    dy: Annotated[float, "Its y less mine, in views."]


class OtherPhysics(NamedTuple):
    distance: Annotated[float, "Twice its steps from me, in views."]


class OtherResource(NamedTuple):
    at_task: Annotated[float, "Half the highest level of a task beside it."]


class RowRaw(NamedTuple):
    dx: Annotated[float, "Its x less mine, in views."]
    dy: Annotated[float, "Its y less mine, in views."]
    is_task: Annotated[float, "1 if the cell has a task."]
    is_wall: Annotated[float, "1 if it is a wall."]
    level: Annotated[float, "Half the task's level."]
    worth: Annotated[float, "A sixth of the level squared."]
    intended: Annotated[float, "Twice the intentions that others have drawn on the cell."]


class RowPhysics(NamedTuple):
    travel: Annotated[float, "Twice its steps from me, in views."]
    beside: Annotated[float, "1 if it is one step away."]
    beeline: Annotated[float, "The straight distance, in views."]
    to_tasks: Annotated[float, "Twice the pull of the tasks in its direction."]
    to_robots: Annotated[float, "Twice the pull of the robots in its direction."]
    to_intent: Annotated[float, "Twice the pull of the intentions in its direction."]
    to_wall: Annotated[float, "Twice the pull of the walls in its direction."]
    blocked: Annotated[float, "Half the cells on the straight way that hold a robot, or a task above level 1."]


class RowResource(NamedTuple):
    pushers: Annotated[float, "Half the number of others beside the task."]
    closer: Annotated[float, "Half the number of others nearer to it than I am."]
    level_with: Annotated[float, "Half the number of others as near as I am."]
    lacking: Annotated[float, "Half the robots that it needs beyond me and the pushers."]
    completes: Annotated[float, "1 if I am beside it, and none is lacking."]
    surplus: Annotated[float, "1 if enough others are nearer."]
    team_time: Annotated[float, "The steps of the last of the nearest robots that suffice, in views."]
    team_travel: Annotated[float, "Half the steps of all of those, in views."]
    intended_near: Annotated[float, "The intentions on the eight cells around it."]
    room: Annotated[float, "An eighth of the cells at and around it that are no wall, and no task above level 1."]
    worth_near: Annotated[float, "A sixteenth of the squared levels of the tasks around it."]
    yield_: Annotated[float, "Its level over 1 + the steps until that team and I are there; 0 without room."]
    regret: Annotated[float, "`best_yield` less its `yield`."]


BLOCKS = {
    "raw": Group(ego=(EgoRaw,), others=(OtherRaw,), tasks=(RowRaw,)),
    "physics": Group(ego=(EgoPhysics,), others=(OtherPhysics,), tasks=(RowPhysics,)),
    "resource": Group(ego=(EgoResource,), others=(OtherResource,), tasks=(RowResource,)),
}
GROUPS = columns_of(BLOCKS)
# These indices count from the end of a row. The regret is filled in afterwards, since it needs all rows' yields.
YIELD, REGRET = (RowResource._fields.index(name) - len(RowResource._fields) for name in ("yield_", "regret"))


class Wanted(NamedTuple):
    """Which of `GROUPS` to write."""

    raw: bool
    physics: bool
    resource: bool
