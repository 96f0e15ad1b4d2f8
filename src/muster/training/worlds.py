"""`make_world`: a batch of episodes to step by hand."""

from typing import Any

from muster.files.errors import InputError
from muster.policies.config import needs_of
from muster.problems.reading.loading import Scenarios, load_scenarios
from muster.runs.config import Config, given_settings
from muster.runs.guards import require_vocabulary
from muster.training.presets import with_presets
from muster.worlds.contract import Needs
from muster.worlds.registry import require_world, world_type
from muster.worlds.source import Source
from muster.worlds.splits import Split
from muster.worlds.world import World


def make_world(
    world: str | type[World],
    *,
    batch: int = 1,
    scenarios: Scenarios | None = None,
    seed: int = 0,
    split: Split = "train",
    needs: Needs | None = None,
    **settings: Any,
) -> World:
    """A world that plays given scenarios or draws its own. `settings` are config fields.

    It computes `needs`, such as `policy.needs`, or by default what the configured policy would need.
    """
    if batch < 1:
        raise InputError(f"batch: found {batch}; it must be at least 1")
    config = with_presets(given_settings(None, {"world": world, "seed": seed, **settings}))
    source = source_of(config, scenarios, config.seed, split)
    needs = needs or needs_for(config, source)
    require_vocabulary("the policy", needs, source)
    return world_type(config.world)(source, batch, needs, config.cadence())


def source_of(config: Config, scenarios: Scenarios | None, seed: int, split: Split) -> Source:
    if scenarios is None:
        return Source(config.family_settings(), seed, split)
    return Source(require_world(load_scenarios(scenarios), config.world), seed, split)


def needs_for(config: Config, source: Source) -> Needs:
    world = world_type(config.world)
    needs = world.needs_on(
        source, needs_of(config.policy, config.network, config.cadence(), world, source), config.cadence()
    )
    world.require_support(needs, config.cadence())
    return needs
