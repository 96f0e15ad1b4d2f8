"""Tiny uses of each command, which between them call every kernel that default settings need."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from muster.api.experiments import evaluate, generate
from muster.api.live_deliveries import Dispatcher
from muster.api.plans import plan
from muster.api.runs import train
from muster.dispatch.deliveries.fleet import DepotState, FleetState, RobotState, TaskState
from muster.kernels.ahead import Rehearsal
from muster.methods.deliveries import compile_kernels
from muster.planning.schedule.rehearsals import rehearse_ordering, rehearse_routes
from muster.worlds.registry import world_type

SMALL: dict[str, dict[str, Any]] = {
    "delivery": {"env": {"robots": 4, "tasks": 4, "limit": 30}},
    "schedule": {"family": "ma-at-4-3-5"},
    "grid": {"env": {"size": 8, "robots": 4, "view_range": 2, "comm_range": 3, "limit": 5}},
}
SMALL_DAY: dict[str, Any] = {"family": "live-day", "env": {"robots": 5, "tasks": 20}}
BRIEFLY = {"updates": 1, "threads": 1, "mappo.episodes": 8, "validation.episodes": 2}


def _play(world: str, *others: str) -> None:
    methods = ["random", "pretrained", *(rule.name for rule in world_type(world).rules), *others]
    evaluate(methods, world=world, eval_episodes=2, threads=1, **SMALL[world])
    [scenario] = generate(world, count=1, **SMALL[world])
    for method in methods:
        plan(scenario, method, threads=1)


def rehearse_delivery_search() -> None:
    compile_kernels()


def rehearse_deliveries() -> None:
    _play("delivery", "lookahead")
    state = FleetState(
        time=0,
        robots=[RobotState(name="robot", position=(0, 0), speed=1, capacity=1, load=1)],
        tasks=[TaskState(name="task", position=(1, 0), amount=1)],
        depots=[DepotState(name="depot", position=(0, 0))],
    )
    for method in ("pretrained", "dispatch"):
        Dispatcher(method).decide(state)


def rehearse_schedules() -> None:
    _play("schedule", "lookahead")


def rehearse_days() -> None:
    evaluate(["pretrained", "auction", "lookahead:dispatch"], world="schedule", eval_episodes=1, threads=1, **SMALL_DAY)


def rehearse_grid() -> None:
    _play("grid")


def rehearse_training() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for world, small in SMALL.items():
            train({"world": world, **small, **BRIEFLY}, output=Path(folder, world))
        train({"world": "schedule", **SMALL_DAY, **BRIEFLY}, output=Path(folder, "days"))


# The longest first.
FOR_PLANNING: Sequence[Rehearsal] = (
    rehearse_deliveries,
    rehearse_routes,
    rehearse_days,
    rehearse_delivery_search,
    rehearse_schedules,
    rehearse_ordering,
)
FOR_RESEARCH: Sequence[Rehearsal] = (rehearse_grid, rehearse_training)
