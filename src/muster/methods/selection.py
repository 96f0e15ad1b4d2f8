"""Chooses the method for one scenario. For a schedule's planner, it loads no simulator, network or config."""

from collections.abc import Mapping
from typing import Any

from muster.methods.method import Method, MethodFactories, notice_unused
from muster.methods.options import AllOptions, SchedulingOptions
from muster.problems.scenario import Scenario


def method_for(
    scenario: Scenario,
    name: Any,
    options: AllOptions,
    settings: Mapping[str, Any],
    allow_code: bool,
    dispatching: MethodFactories,
) -> Method:
    """Returns the method with this name, or the scenario's default method.

    `settings` are config fields, such as `reconfiguration`. `dispatching` is passed on to `Registry`.
    """
    if scenario.world == "schedule" and not settings and name in (None, "search", "exact"):
        from muster.methods.schedules import PLANNERS

        planner = PLANNERS[name or "search"](options.part(SchedulingOptions))
        notice_unused([planner], options.given())
        return planner
    return _from_the_registry(scenario, name, options, settings, allow_code, dispatching)


def _from_the_registry(
    scenario: Scenario,
    name: Any,
    options: AllOptions,
    settings: Mapping[str, Any],
    allow_code: bool,
    dispatching: MethodFactories,
) -> Method:
    from muster.methods.registry import Registry, are_days, default_method
    from muster.runs.config import given_settings, resolve, stated_in
    from muster.runs.guards import require_a_radio
    from muster.worlds.registry import require_world
    from muster.worlds.source import Source

    world, cadence, stated = scenario.world, None, {}
    if settings:
        given = given_settings(None, {"world": world, **settings})
        config = resolve(given)
        world, cadence, stated = config.world, config.cadence(), stated_in(config, given)
        require_world([scenario], world)
        require_a_radio(stated, Source([scenario]))
    registry = Registry(
        world,
        options,
        cadence,
        stated,
        allow_code=allow_code,
        supervised=True,
        plays_days=are_days([scenario]),
        has_a_lossy_radio=Source([scenario]).has_a_lossy_radio,
        dispatching=dispatching,
    )
    [method] = registry.methods([name or default_method(scenario)])
    notice_unused([method], [*options.given(), *(setting for setting in stated if setting != "world")])
    return method
