"""Tiny uses of each world and planner, which together call, and so compile, every kernel. None of them needs torch."""

from collections.abc import Sequence
from typing import Any, cast

from muster.api.agents import Agent
from muster.api.experiments import evaluate, generate
from muster.api.live_day import LiveDay
from muster.api.live_deliveries import Dispatcher
from muster.api.plans import plan
from muster.dispatch.deliveries.fleet import DepotState, FleetState, RobotState, TaskState
from muster.kernels.precompiling import WarmUp
from muster.methods.deliveries import compile_kernels
from muster.planning.schedule import warm_ups as schedules
from muster.problems.delivery.field import RadioField
from muster.problems.delivery.readings import Sighting
from muster.problems.delivery.scenario import DeliveryScenario
from muster.training.worlds import make_world
from muster.worlds.registry import world_type
from muster.worlds.world import World

SMALL: dict[str, dict[str, Any]] = {
    "delivery": {"env": {"robots": 4, "tasks": 4, "limit": 30}},
    "schedule": {"family": "ma-at-4-3-5"},
    "grid": {"env": {"size": 8, "robots": 4, "view_range": 2, "comm_range": 3, "limit": 5}},
}
SMALL_DAY: dict[str, Any] = {"family": "live-day", "env": {"robots": 5, "tasks": 20}}


def _play(world: str, small: dict[str, Any], *others: str) -> None:
    rules = ["random", *(rule.name for rule in world_type(world).rules if not rule.notes), *others]
    evaluate(rules, world=world, eval_episodes=2, threads=1, **small)
    [scenario] = generate(world, count=1, **small)
    for method in rules:
        plan(scenario, method, threads=1)
    _step(make_world(world, batch=2, **small))
    _step(make_world(world, scenarios=[scenario]))


def _step(world: World) -> None:
    """Calls the kernels that a trainer needs: a reset with restarts, the critic's state, and a step."""
    turn = world.reset(restart=True)
    world.state()
    world.step(turn.observation.legal.argmax(1))


def warm_up_delivery_search() -> None:
    compile_kernels()


def warm_up_deliveries() -> None:
    _play("delivery", SMALL["delivery"], "lookahead:dispatch")
    _step(make_world("delivery", policy="unet", **SMALL["delivery"]))
    state = FleetState(
        time=0,
        robots=[RobotState(name="robot", position=(0, 0), speed=1, capacity=1, load=1)],
        tasks=[TaskState(name="task", position=(1, 0), amount=1)],
        depots=[DepotState(name="depot", position=(0, 0))],
    )
    Dispatcher("dispatch").decide(state)


def warm_up_radios() -> None:
    small = {"env": SMALL["delivery"]["env"] | {"radio": {"loss": 0.5}}}
    _play("delivery", small, "bundles", "central:dispatch")
    [scenario] = cast(list[DeliveryScenario], generate("delivery", count=1, **small))
    robot, task = scenario.robots[0].name, scenario.tasks[0].name
    field = RadioField(scenario)
    sightings = [Sighting(name=task, left=1), Sighting(name=task, left=1, posted=0)]
    Agent(scenario, robot, "dispatch").step(
        field.reading(robot).model_copy(update={"sightings": sightings}), field.heard(robot)
    )


def warm_up_schedules() -> None:
    _play("schedule", SMALL["schedule"], "lookahead:dispatch")


def warm_up_days() -> None:
    evaluate(["auction", "lookahead:dispatch"], world="schedule", eval_episodes=1, threads=1, **SMALL_DAY)
    _step(make_world("schedule", **SMALL_DAY))
    [day] = generate("schedule", count=1, **SMALL_DAY)
    LiveDay(day, method="auction").update()


def warm_up_grid() -> None:
    _play("grid", SMALL["grid"])
    _step(make_world("grid", policy="unet", **SMALL["grid"]))


# The warm-ups that take longest to compile come first.
FOR_PLANNING: Sequence[WarmUp] = (
    warm_up_deliveries,
    warm_up_days,
    schedules.warm_up_annealing,
    schedules.warm_up_calls,
    warm_up_delivery_search,
    warm_up_schedules,
    schedules.warm_up_insertion,
    schedules.warm_up_commitments,
    schedules.warm_up_ordering,
    schedules.warm_up_tours,
    schedules.warm_up_shop,
    schedules.warm_up_paths,
)
FOR_RESEARCH: Sequence[WarmUp] = (warm_up_radios, warm_up_grid)
