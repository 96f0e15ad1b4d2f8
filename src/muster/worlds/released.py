"""Members of `World` that are no part of a simulation. Programs read them, and users' worlds set them.

Muster's own worlds set none. Reading one looks it up where it lives, and a subclass that sets it has the last word.
"""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, NoReturn

from muster.files.errors import InputError
from muster.problems.kinds import ProblemKind
from muster.problems.plan import Plan
from muster.problems.scenario import Scenario


class _LookedUp:
    def __init__(self, find: Callable[[Any], Any]) -> None:
        self.find = find

    def __get__(self, _: object, world: type) -> Any:
        return self.find(world)


def _table(module: str, name: str, default: Any) -> Any:
    """The entry for a world's kind of problem, in a table of a higher layer."""
    return _LookedUp(lambda world: getattr(importlib.import_module(module), name).get(world._problem.name, default))


def _lacking(what: str) -> Callable[[Any, Any], NoReturn]:
    def refuse(scenario: Any, _: Any) -> NoReturn:
        raise InputError(f"the {scenario.world} world {what}")

    return refuse


class ReleasedMembers:
    _problem: ClassVar[ProblemKind] = ProblemKind(
        "", Scenario, Plan, _lacking("has no checker"), _lacking("cannot be drawn"), ()
    )

    scenario_type: ClassVar[Any] = _LookedUp(lambda world: world._problem.scenario_type)
    plan_type: ClassVar[Any] = _LookedUp(lambda world: world._problem.plan_type)
    check: ClassVar[Any] = _LookedUp(lambda world: world._problem.check)
    timeline: ClassVar[Any] = _LookedUp(lambda world: world._problem.timeline)
    planners: ClassVar[Any] = _LookedUp(
        lambda world: tuple(_table("muster.methods.registry", "PLANNERS", ()).find(world))
    )
    default_method: ClassVar[Any] = _table("muster.methods.registry", "DEFAULT_METHODS", "random")
    config_defaults: ClassVar[Any] = _table("muster.training.presets", "WORLD_PRESETS", {})
    policy_defaults: ClassVar[Any] = _table("muster.training.presets", "WORLD_POLICY_PRESETS", {})


def own(world: Any, member: str, otherwise: Any) -> Any:
    """What a user's world sets a member to, if it does."""
    return otherwise if isinstance(inspect.getattr_static(world, member), _LookedUp) else getattr(world, member)


def problem_of(world: Any) -> ProblemKind:
    """A world's kind of problem, with whatever a user's subclass has changed."""
    parts = {name: getattr(world, name) for name in ("scenario_type", "plan_type", "check", "timeline")}
    return replace(world._problem, name=world.name, metrics=world._problem.metrics or (world.metric,), **parts)


def ancestry(world: Any) -> str:
    """The name of the built-in world that a world is, or derives from. Empty for any other."""
    return world._problem.name
