"""Finds a built-in world by its name, or a user's own by a reference. Its kernels are imported only then."""

from dataclasses import replace

from muster.files.errors import InputError, unknown
from muster.files.references import is_given, is_reference, load_reference, reference_to
from muster.problems.kinds import ProblemKind
from muster.problems.scenario import Scenario
from muster.worlds.world import World

BUILT_IN = {
    "delivery": "muster.worlds.delivery.world:DeliveryWorld",
    "schedule": "muster.worlds.schedule.world:ScheduleWorld",
    "grid": "muster.worlds.grid.world:GridWorld",
}


def name_of(world: type[World]) -> str:
    """Returns the name by which a config refers to a world's class."""
    reference = reference_to(world)
    return world.name if reference in BUILT_IN.values() else reference


def world_type(name: str) -> type[World]:
    if name not in BUILT_IN and not is_given(name) and not is_reference(name):
        raise InputError(f"{unknown('world', name, BUILT_IN)} (your own is given as file.py:Class)")
    return load_reference(BUILT_IN.get(name, name), World)


def built_in_ancestor(world: type[World] | World) -> str:
    """Returns the name of the built-in world that a world is or derives from, or else an empty string."""
    return world._problem.name


def problem_of(world: type[World]) -> ProblemKind:
    """Returns a world's kind of problem. A user's own world has no files, and declares only its main metric."""
    return (
        world._problem
        if built_in_ancestor(world)
        else replace(world._problem, name=world.name, metrics=(world.metric,))
    )


def parent_of(name: str) -> str:
    """Returns the built-in world whose scenarios and checkpoints a variant shares, or else the name itself."""
    return name if name in BUILT_IN else built_in_ancestor(world_type(name)) or name


def require_world(scenarios: list[Scenario], world: str) -> list[Scenario]:
    if scenarios[0].world not in (world, parent_of(world)):
        raise InputError(f"the scenarios are of the {scenarios[0].world} world, not {world}")
    return scenarios
