"""What passes between worlds and methods.

Shapes use B episodes, D deciding robots, N robots and T rows. Tables are padded with zeros, and a
part that no method asked for has a zero-length axis.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from muster.arithmetic import Array
from muster.files.schema import Schema, unstated
from muster.worlds.talk import Talk

Table = Any  # an Array inside a world, a tensor inside a network

# The types of rows. An idle row does nothing (hold, pass), and a place is any other target that is not a task.
TASK, IDLE, PLACE = 0, 1, 2
RADIO = "radio"  # the group of columns that say how old beliefs are
ADDED = "added"  # the group of columns that a variant adds to its parent's


def select(whole: Any, index: Any) -> Any:
    """Indexes an array, or each field of a named tuple of them."""
    if isinstance(whole, tuple):
        return type(whole)(*(select(field, index) for field in whole))
    return whole[index]


class Observation(NamedTuple):
    """What each deciding robot sees, as padded tables. The robot's action is the index of a row of `tasks`.

    In the shapes, D counts the deciding robots, N the robots in `others`, and T the rows. A part that the method has
    not asked for has an axis of length 0.
    """

    ego: Table  # [D, columns] the features of the deciding robot itself
    others: Table  # [D, N, columns] the features of the other robots
    others_mask: Table  # [D, N] True for the entries of `others` that hold a robot
    others_row: Table  # [D, N] the row that each other robot has as its target, or -1
    rival: Table  # [D, N] True for the robots of the opposing fleet
    tasks: Table  # [D, T, columns] the features of each row: a task, hold, pass, or a place such as a depot
    tasks_mask: Table  # [D, T] True for the rows that the robot sees
    row_type: Table  # [D, T] 0 for a task, 1 for an idle row (hold or pass), and 2 for any other place
    legal: Table  # [D, T] True for the rows that the robot may choose, of which there is at least one
    current: Table  # [D] the row of the robot's current target, or -1
    free: Table  # [D] False if the robot is asked only by its reconfiguration gate, and not because of an event
    kind: Table  # [D] the robot's kind, as an index into `Needs.kinds`
    reconfiguration: Table  # [D, columns] the inputs of the reconfiguration gate
    utility: Table  # [D, T] what each row would yield per unit of time, as labels for the auxiliary loss
    image: Table  # [D, channels, side, side] the robot's view as an image, for a convolutional policy
    cell: Table  # [D, T] the index of each row's cell in the flattened image


class State(NamedTuple):
    """The critic's view of each episode. Unlike an observation, it may include the future.

    In the shapes, B counts the episodes, N the robots, and T the tasks.
    """

    agents: Table  # [B, N, columns] the features of each robot
    agents_mask: Table  # [B, N] True for the entries of `agents` that hold a robot
    tasks: Table  # [B, T, columns] the features of each task
    tasks_mask: Table  # [B, T] True for the entries of `tasks` that hold a task
    global_: Table  # [B, columns] the features of the episode as a whole
    focal: Table  # [B, N] True for the robots that decide in this turn
    image: Table  # [B, channels, side, side] the whole map as an image, for a convolutional critic


class Outcome(NamedTuple):
    """What has happened in each of B episodes since the last turn. `World.advance` returns it."""

    reward: Array  # [B, teams] the reward of each team, or [B, N] the reward of each robot
    elapsed: Array  # [B] the time that has passed, which is 0 between two turns of the same moment
    terminated: Array  # [B] True if the episode has come to its natural end
    truncated: Array  # [B] True if the time limit has cut the episode off

    @staticmethod
    def blank(episodes: int, teams: int = 1) -> "Outcome":
        """Returns an outcome of zeros, for `World.advance` to fill in."""
        return Outcome(
            np.zeros((episodes, teams)), np.zeros(episodes), np.zeros(episodes, bool), np.zeros(episodes, bool)
        )


@dataclass(frozen=True)
class Turn:
    """The robots that have to decide now, ordered by episode, and the outcome of the last turn's actions.

    In the shapes, D counts the deciding robots, B the episodes, and N the robots of an episode.
    """

    episode: Array  # [D] the episode of each deciding robot, as an index into the batch
    robot: Array  # [D] the index of each deciding robot in its episode
    team: Array  # [D] the team of each deciding robot, which is 0 unless fleets compete
    observation: Observation  # what each deciding robot sees
    luck: Array  # [D] a random number in [0, 1) from the episode's own stream, for methods that sample
    reward: Array  # [B, teams] each team's reward since the last turn; with `robot_reward`, the mean of its robots'
    elapsed: Array  # [B] the time that has passed since the last turn
    terminated: Array  # [B] True if the episode has come to its natural end
    truncated: Array  # [B] True if the time limit has cut the episode off
    active: Array  # [B, N] True for the robots that exist and are in service
    robot_reward: Array | None = None  # [B, N] each robot's own reward, if the world gives such rewards

    def rewards_of(self, teams: Array) -> Array:
        """Returns each robot's reward [B, N]: its own if it has one, and otherwise its team's.

        `teams` gives the team of each robot, in the shape [N] or [B, N].
        """
        if self.robot_reward is not None:
            return self.robot_reward
        return np.take_along_axis(self.reward, np.broadcast_to(teams, self.active.shape), 1)

    def part(self, deciders: Array) -> "Turn":
        """Returns the same turn for only some of the deciding robots, which `deciders` selects by index or mask."""
        own = ("episode", "robot", "team", "observation", "luck")
        return replace(self, **{name: select(getattr(self, name), deciders) for name in own})


class Cadence(Schema):
    """The settings that say which robots decide, and when. They belong to a method, not to a scenario."""

    reconfiguration: Literal["event", "every_step", "learned"] = Field(
        default="event",
        description="When a robot chooses its target again. With `event` it does so when something has happened, such "
        "as a finished task, a new task or an outage; with `every_step`, at every step; and with "
        "`learned`, at events and whenever its policy's reconfiguration gate opens in between. The grid "
        "world has no `learned` and defaults to `every_step`, and on a played day a step is a quarter of "
        "a typical task.",
    )
    order: Literal["in_turn", "simultaneous"] = Field(
        default="in_turn",
        description="With `in_turn`, the robots that are due at the same moment decide one after another, and each "
        "sees the choices before its own. With `simultaneous`, none sees the others' choices. The "
        "delivery world has both, the schedule world only `in_turn`, and the grid world only "
        "`simultaneous`.",
    )
    patience: int | None = Field(
        default=None,
        ge=1,
        le=10**6,
        description="How long a robot holds or waits before it chooses again: in steps on deliveries, and in the "
        "scenario's unit of time on a played day. The default is 0.7 typical trips on deliveries, which "
        "is about 25 steps in the standard family, and 0.7 typical tasks on a day.",
    )
    gate_interval: int | None = Field(
        default=None,
        ge=1,
        le=10**6,
        description="With `reconfiguration: learned`, the time between two questions to a robot's gate: in steps on "
        "deliveries, and in the scenario's unit of time on a played day. If it is left out, `gate_trips` "
        "applies.",
    )
    gate_trips: float | None = unstated(
        None,
        gt=0,
        le=1000,
        description="The time between two questions to a robot's gate, in typical trips on deliveries and in typical "
        "tasks on a played day. It applies if `gate_interval` is left out. The default is 0.14 on "
        "deliveries, where the training presets make it 0.7, and 0.25 on a day.",
    )
    max_open_tasks: int | None = Field(
        default=None,
        ge=1,
        le=10**6,
        description="The most tasks that may have a half-filled team at once. It applies only where the schedule "
        "world builds routes. By default there is no limit.",
    )
    talk: Talk = unstated(
        Talk(),
        description="When robots send messages and reconsider their targets, in a delivery scenario that has a radio.",
    )


class Images(Schema):
    """The settings that say how a world is drawn as an image, for the convolutional policy `unet`."""

    layout: Literal["compact", "full"] = Field(
        default="compact",
        description="The channels of a delivery image. `compact` shows the other robots and their loads, the depots, "
        "the tasks, the amounts left, the skill gaps, the robot itself, what it would close of the gaps, "
        "and its load, speed and capacity. `full` adds two channels for each skill: one for the tasks' "
        "needs, and one for the robots' levels.",
    )
    share_intention: Literal["none", "path"] = Field(
        default="path",
        description="With `path`, a further channel shows the paths of the robot's teammates, fading by a factor of "
        "0.67 with each cell. With `none`, the image has no such channel.",
    )
    grid_size: int = Field(
        default=21,
        ge=4,
        le=128,
        description="The number of cells on each side of a delivery image. The grid world has cells of its own, and "
        "ignores this.",
    )
    frame: Literal["map", "robot"] = unstated(
        "map",
        description="With `map`, a delivery image shows the map. With `robot`, it is centred on the deciding robot "
        "and covers twice the width, so that the whole map still fits.",
    )


class Needs(Schema):
    """What a method wants the world to compute. The world leaves out everything else."""

    groups: tuple[str, ...] = ()  # the names of the groups of columns
    skills: tuple[str, ...] = ()  # the order of per-skill columns
    kinds: tuple[str, ...] = ()  # the names of the robot kinds, which `Observation.kind` indexes
    reconfiguration: bool = False  # whether to fill `Observation.reconfiguration`
    utility: bool = False  # whether to fill `Observation.utility`
    images: Images | None = None
    state_image: bool = False  # whether to fill `State.image`
    supervision: bool = unstated(False)  # whether to guard against waste and stalls, in a world that can
    notes: Literal["", "bids", "routes"] = unstated("")  # what the method adds to the messages on a radio
    idle_charge: float = unstated(0.0)  # the share of its battery below which a robot may not hold, on a played day


class Columns(Schema):
    """The names of the feature columns in each table of an observation.

    A name that ends in `:` stands for one column for each skill.
    """

    ego: tuple[str, ...] = Field(default=(), description="The columns that describe the deciding robot itself.")
    others: tuple[str, ...] = Field(default=(), description="The columns that describe each other robot.")
    tasks: tuple[str, ...] = Field(default=(), description="The columns that describe each row that could be chosen.")

    @staticmethod
    def of(groups: Mapping[str, "Columns"], needs: Needs) -> "Columns":
        """Returns the columns of the groups that `needs` asks for, side by side in the order of `groups`."""

        def table(name: str) -> tuple[str, ...]:
            return tuple(
                column + skill
                for group, columns in groups.items()
                if group in needs.groups
                for column in getattr(columns, name)
                for skill in (needs.skills if column.endswith(":") else [""])
            )

        return Columns(ego=table("ego"), others=table("others"), tasks=table("tasks"))

    def taken_from(self, offered: "Columns", observation: Observation) -> Observation:
        """Returns an observation with just these columns, taken from one that has the `offered` columns."""
        tables = {
            name: getattr(observation, name)[..., [getattr(offered, name).index(column) for column in wanted]]
            for name, wanted in self
            if wanted != getattr(offered, name)
        }
        return observation._replace(**tables)


class Layout(Schema):
    """The sizes of a world's observations and states, from which a network sizes its weights."""

    columns: Columns = Field(description="The names of the columns in each table of an observation.")
    robots: int = Field(description="The number of robots in an episode, including padding.")
    others: int = Field(description="The length of the `others` table, which may hold all robots or only the nearest.")
    rows: int = Field(description="The length of the `tasks` table, which is also the number of actions.")
    reconfiguration: int = Field(default=0, description="The number of inputs of the reconfiguration gate.")
    image: tuple[int, int, int] = Field(
        default=(0, 0, 0), description="The channels and the two sides of a robot's image."
    )
    state_agents: int = Field(description="The number of columns for each robot in the critic's state.")
    state_tasks: int = Field(description="The number of columns for each task in the critic's state.")
    state_global: int = Field(description="The number of columns for the whole episode in the critic's state.")
    state_image: tuple[int, int, int] = Field(
        default=(0, 0, 0), description="The channels and the two sides of the critic's image."
    )

    def blank_observation(self, deciders: int, needs: Needs) -> Observation:
        """Returns an empty observation for this many deciding robots, for `World.observe` to fill in."""
        robots, rows = (deciders, self.others), (deciders, self.rows)
        return Observation(
            ego=np.zeros((deciders, len(self.columns.ego)), np.float32),
            others=np.zeros((*robots, len(self.columns.others)), np.float32),
            others_mask=np.zeros(robots, bool),
            others_row=np.full(robots, -1, np.int64),
            rival=np.zeros(robots, bool),
            tasks=np.zeros((*rows, len(self.columns.tasks)), np.float32),
            tasks_mask=np.zeros(rows, bool),
            row_type=np.zeros(rows, np.int8),
            legal=np.zeros(rows, bool),
            current=np.full(deciders, -1, np.int64),
            free=np.ones(deciders, bool),
            kind=np.zeros(deciders, np.int64),
            reconfiguration=np.zeros((deciders, self.reconfiguration), np.float32),
            utility=np.zeros((deciders, self.rows if needs.utility else 0), np.float32),
            image=np.zeros((deciders, *self.image), np.float32),
            cell=np.zeros((deciders, self.rows if needs.images else 0), np.int16),
        )

    def blank_state(self, episodes: int, tasks: int) -> State:
        """Returns an empty state with room for this many episodes and tasks, for `World.survey` to fill in."""
        return State(
            agents=np.zeros((episodes, self.robots, self.state_agents), np.float32),
            agents_mask=np.zeros((episodes, self.robots), bool),
            tasks=np.zeros((episodes, tasks, self.state_tasks), np.float32),
            tasks_mask=np.zeros((episodes, tasks), bool),
            global_=np.zeros((episodes, self.state_global), np.float32),
            focal=np.zeros((episodes, self.robots), bool),
            image=np.zeros((episodes, *self.state_image), np.float32),
        )


Player = Callable[[Turn], Array]


@dataclass(frozen=True)
class Rule:
    """A method that needs no training. Its function `act(world, turn)` returns a row for each deciding robot."""

    name: str  # the name that results show
    act: Callable[[Any, Turn], Array]  # the function that chooses the rows
    groups: tuple[str, ...] = ()  # the groups of columns that `act` reads
    notes: Literal["", "bids"] = ""  # what the rule adds to the messages on a radio
