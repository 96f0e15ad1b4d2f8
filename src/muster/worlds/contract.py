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

# Row types. An idle row does nothing (hold, pass); a place is any other target that is not a task.
TASK, IDLE, PLACE = 0, 1, 2
RADIO = "radio"  # the group of columns that say how old beliefs are
ADDED = "added"  # the group of columns that a variant adds to its parent's


def select(whole: Any, index: Any) -> Any:
    """Indexes an array, or each field of a named tuple of them."""
    if isinstance(whole, tuple):
        return type(whole)(*(select(field, index) for field in whole))
    return whole[index]


class Observation(NamedTuple):
    """What each deciding robot sees. Its action is a row of `tasks`."""

    ego: Table  # [D, columns]
    others: Table  # [D, N, columns]
    others_mask: Table  # [D, N]
    others_row: Table  # [D, N] the row that each is committed to, or -1
    rival: Table  # [D, N]
    tasks: Table  # [D, T, columns]
    tasks_mask: Table  # [D, T]
    row_type: Table  # [D, T]
    legal: Table  # [D, T] never empty
    current: Table  # [D] the row that the robot aims at now, or -1
    free: Table  # [D] False when the robot is only asked by the gate
    kind: Table  # [D] an index into `Needs.kinds`
    reconfiguration: Table  # [D, columns]
    utility: Table  # [D, T] labels for the auxiliary loss
    image: Table  # [D, channels, side, side]
    cell: Table  # [D, T] where each row lies in the flattened image


class State(NamedTuple):
    """The critic's view of each episode, the future included."""

    agents: Table  # [B, N, columns]
    agents_mask: Table  # [B, N]
    tasks: Table  # [B, T, columns]
    tasks_mask: Table  # [B, T]
    global_: Table  # [B, columns]
    focal: Table  # [B, N] which robots are deciding
    image: Table  # [B, channels, side, side]


class Outcome(NamedTuple):
    """What happened in each episode since the last turn."""

    reward: Array  # [B, teams], or [B, N] with one for each robot
    elapsed: Array  # [B] 0 between turns of the same moment
    terminated: Array  # [B]
    truncated: Array  # [B]

    @staticmethod
    def blank(episodes: int, teams: int = 1) -> "Outcome":
        return Outcome(
            np.zeros((episodes, teams)), np.zeros(episodes), np.zeros(episodes, bool), np.zeros(episodes, bool)
        )


@dataclass(frozen=True)
class Turn:
    """Who has to decide now, ordered by episode, and the outcome of the last turn's actions."""

    episode: Array  # [D]
    robot: Array  # [D]
    team: Array  # [D]
    observation: Observation
    luck: Array  # [D] a number in [0, 1) from the episode's own stream, for methods that sample
    reward: Array  # [B, teams]
    elapsed: Array  # [B]
    terminated: Array  # [B]
    truncated: Array  # [B]
    active: Array  # [B, N]
    robot_reward: Array | None = None  # [B, N] where each robot has its own. A team's `reward` is then their mean.

    def rewards_of(self, teams: Array) -> Array:
        """[B, N] each robot's own reward or else its team's, given each robot's team [N] or [B, N]."""
        if self.robot_reward is not None:
            return self.robot_reward
        return np.take_along_axis(self.reward, np.broadcast_to(teams, self.active.shape), 1)

    def part(self, deciders: Array) -> "Turn":
        """The same turn for only some of the deciding robots."""
        own = ("episode", "robot", "team", "observation", "luck")
        return replace(self, **{name: select(getattr(self, name), deciders) for name in own})


class Cadence(Schema):
    """Who decides when. These are settings of a method, not of a scenario."""

    reconfiguration: Literal["event", "every_step", "learned"] = "event"
    order: Literal["in_turn", "simultaneous"] = "in_turn"
    patience: int | None = Field(default=None, ge=1, le=10**6, description="Steps of waiting before choosing again.")
    gate_interval: int | None = Field(default=None, ge=1, le=10**6, description="Steps between a gate's questions.")
    gate_trips: float | None = unstated(None, gt=0, le=1000, description="Or else the same in typical trips.")
    max_open_tasks: int | None = Field(default=None, ge=1, le=10**6, description="A cap on half-filled teams.")
    talk: Talk = unstated(Talk(), description="How robots use a radio, where the scenario has one.")


class Images(Schema):
    """How a world is drawn for a convolutional policy."""

    layout: Literal["compact", "full"] = "compact"
    share_intention: Literal["none", "path"] = "path"
    grid_size: int = Field(default=21, ge=4, le=128, description="Cells on each side of a continuous map.")
    frame: Literal["map", "robot"] = unstated("map", description="What a continuous map's image is centred on.")


class Needs(Schema):
    """What a method wants computed."""

    groups: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()  # the order of per-skill columns
    kinds: tuple[str, ...] = ()  # what `Observation.kind` indexes
    reconfiguration: bool = False
    utility: bool = False
    images: Images | None = None
    state_image: bool = False
    supervision: bool = unstated(False)  # in a world that has it, against waste and stalls
    notes: Literal["", "bids", "routes"] = unstated("")  # what the method adds to the messages on a radio
    idle_charge: float = unstated(0.0)  # on a day, a robot with a smaller share of its battery may not hold


class Columns(Schema):
    """The names of the columns of each table. One that ends in `:` stands once for each skill."""

    ego: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()

    @staticmethod
    def of(groups: Mapping[str, "Columns"], needs: Needs) -> "Columns":
        """The wanted groups side by side, in the world's own order."""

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
        """An observation with just these columns, out of one that has the `offered` ones."""
        tables = {
            name: getattr(observation, name)[..., [getattr(offered, name).index(column) for column in wanted]]
            for name, wanted in self
            if wanted != getattr(offered, name)
        }
        return observation._replace(**tables)


class Layout(Schema):
    """All that a network needs to know of a world in order to size its weights."""

    columns: Columns
    robots: int
    others: int  # the length of that table: all robots, or only some near ones
    rows: int
    reconfiguration: int = 0
    image: tuple[int, int, int] = (0, 0, 0)
    state_agents: int
    state_tasks: int
    state_global: int
    state_image: tuple[int, int, int] = (0, 0, 0)

    def blank_observation(self, deciders: int, needs: Needs) -> Observation:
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
    """A method without weights: `act(world, turn)` gives a row for each deciding robot."""

    name: str
    act: Callable[[Any, Turn], Array]
    groups: tuple[str, ...] = ()
    notes: Literal["", "bids"] = ""  # as in `Needs`
