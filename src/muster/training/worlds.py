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
    """Returns a world, which plays a batch of episodes that you reset and step yourself.

    Args:
        world: The world to make: `delivery`, `schedule`, `grid`, a class, or `file.py:Class`.
        batch: The number of episodes that are played side by side.
        scenarios: The scenarios to play. By default the world draws them from its family.
        seed: The seed of the drawn scenarios and of each episode's chance.
        split: The random stream to draw from: `train`, `validation` or `test`.
        needs: The columns and images to compute, such as `policy.needs`. The default is what the policy in the
            `settings` would need.
        settings: Config fields, such as `env={"robots": 8}` or `reconfiguration="every_step"`.
    """
    if batch < 1:
        raise InputError(f"batch: found {batch}; it must be at least 1")
    config = with_presets(given_settings(None, {"world": world, "seed": seed, **settings}))
    source = source_of(config, scenarios, config.seed, split)
    needs = needs or needs_for(config, source)
    require_vocabulary("the policy", needs, source)
    return world_type(config.world)(source, batch, needs, config.cadence())


def source_of(config: Config, scenarios: Scenarios | None, seed: int, split: Split) -> Source:
    """Returns the source of episodes: the given scenarios, or else the config's family."""
    if scenarios is None:
        return Source(config.family_settings(), seed, split)
    return Source(require_world(load_scenarios(scenarios), config.world), seed, split)


def needs_for(config: Config, source: Source) -> Needs:
    """Returns what the world must compute for the config's policy, and refuses what the world does not support."""
    world = world_type(config.world)
    needs = world.needs_on(
        source, needs_of(config.policy, config.network, config.cadence(), world, source), config.cadence()
    )
    world.require_support(needs, config.cadence())
    return needs
