"""Who has to decide when. The simulator and the dispatcher both go by these rules."""

from typing import NamedTuple

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, kernel
from muster.worlds.contract import Cadence
from muster.worlds.delivery.tables import ASKED_BY_GATE, DUE, HOLD, NOT_ASKED, Tables

# These defaults are shares of a typical trip, which is about 36 steps in the standard family.
PATIENCE, GATE_INTERVAL = 0.7, 0.14


class Timing(NamedTuple):
    """A `Cadence` as the kernels read it. Where a number of steps is 0, a share of the typical trip applies."""

    every_step: bool
    gated: bool
    in_turn: bool
    patience: int
    gate_interval: int
    gate_trips: float

    @staticmethod
    def of(cadence: Cadence) -> "Timing":
        return Timing(
            every_step=cadence.reconfiguration == "every_step",
            gated=cadence.reconfiguration == "learned",
            in_turn=cadence.order == "in_turn",
            patience=cadence.patience or 0,
            gate_interval=cadence.gate_interval or 0,
            gate_trips=cadence.gate_trips or GATE_INTERVAL,
        )


@kernel
def after_news(robot: Record) -> None:
    """Updates a robot after a task has been released, or after any robot has gone out or come back."""
    if robot.out:
        robot.target, robot.present = HOLD, False
    robot.asked = NOT_ASKED if robot.out else DUE


@kernel
def after_arriving(robot: Record, step: int) -> None:
    robot.present, robot.idle_since = True, step


@kernel
def after_loading(robot: Record) -> None:
    if robot.load >= robot.capacity - TOLERANCE:
        robot.asked = DUE


@kernel
def is_empty(depot: Record) -> bool:
    return depot.can_run_out and depot.stock <= TOLERANCE


@kernel
def after_running_out(robot: Record) -> None:
    """Updates a robot whose target is a depot that has run out of stock."""
    robot.asked = DUE


@kernel
def after_unloading(robot: Record, step: int) -> None:
    robot.idle_since = step
    if robot.load <= TOLERANCE:
        robot.asked = DUE


@kernel
def after_losing_target(robot: Record) -> None:
    robot.target, robot.present, robot.asked = HOLD, False, DUE


@kernel
def steps_of_patience(timing: Timing, trip: float) -> int:
    return timing.patience or max(1, int(PATIENCE * trip + 0.5))


@kernel
def steps_between_questions(timing: Timing, trip: float) -> int:
    """Returns the number of steps between two questions to a robot's reconfiguration gate."""
    return timing.gate_interval or max(1, int(timing.gate_trips * trip + 0.5))


@kernel
def ask_robots(episode: Record, robots: Array, timing: Timing) -> bool:
    """Marks the robots whose time to decide has come, and returns whether any robot has to decide."""
    patience = steps_of_patience(timing, episode.trip)
    gate_interval = steps_between_questions(timing, episode.trip)
    anybody = False
    for robot in robots[: episode.robots]:
        if robot.out:
            continue
        stands = robot.target == HOLD or (robot.present and robot.target >= episode.first_task)
        if timing.every_step or (stands and episode.step - max(robot.idle_since, robot.chosen_at) >= patience):
            robot.asked = DUE
        elif timing.gated and robot.asked == NOT_ASKED and episode.step - robot.asked_at >= gate_interval:
            robot.asked = ASKED_BY_GATE
        anybody |= robot.asked != NOT_ASKED
    return anybody


@kernel
def apply_observed_changes(tables: Tables, before: Array, has_news: bool, timing: Timing) -> None:
    """Applies the event rules to what has changed since `before`, in one episode that is observed and not simulated.

    `before` holds the robots' earlier records. In it, a target that no longer exists has a negative row.
    """
    episode = tables.episodes[0]
    for robot, was in zip(tables.robots[0], before):
        if robot.target != was.target or robot.present != was.present:
            robot.idle_since = episode.step
        if robot.target == HOLD and was.target != HOLD:
            after_losing_target(robot)
        elif is_empty(tables.rows[0, robot.target]):
            after_running_out(robot)
        elif robot.present and robot.target < episode.first_task:
            after_loading(robot)
        elif robot.present:
            robot.last_task = robot.target
            if robot.load < was.load:
                after_unloading(robot, episode.step)
        if has_news or robot.out:
            after_news(robot)
    ask_robots(episode, tables.robots[0], timing)
