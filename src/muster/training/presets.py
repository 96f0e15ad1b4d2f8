"""The training settings that suit each world and policy. A user's own settings come on top."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from muster.files.documents import Document
from muster.methods.registry import are_days
from muster.migration import presets_added_since
from muster.problems.reading.loading import load_scenarios
from muster.problems.scenario import Scenario
from muster.runs.config import Config, resolve, world_of
from muster.worlds.registry import built_in_ancestor
from muster.worlds.schedule.generator import LIVE_DAY
from muster.worlds.world import World

Presets = Mapping[str, Mapping[str, Any]]

WORLD_PRESETS: Presets = {
    "schedule": {
        "network.idle": "always",
        "mappo.discount": 1,
        "mappo.gae_lambda": 0.95,
        "mappo.entropy": 0.1,
        "mappo.learning_rate": 3e-3,
        "mappo.episodes": 128,
        "mappo.turns": 64,
    },
    "grid": {
        "mappo.episodes": 32,
        "mappo.turns": 25,
        "mappo.discount": 0.95,
        "mappo.gae_lambda": 0.7,
        "mappo.bootstrap": True,
        "mappo.entropy": 0.02,
        "validation.episodes": 64,
    },
}
POLICY_PRESETS: Presets = {
    "cfm": {"network.heads": 4, "mappo.learning_rate": 1e-3, "reinforce.scenarios": 3},
    "unet": {"network.width": 8, "validation.episodes": 32, "mappo.learning_rate": 3e-3},
}
WORLD_POLICY_PRESETS: Mapping[str, Presets] = {
    "delivery": {
        "unet": {"mappo.episodes": 64, "mappo.entropy": 0.02, "mappo.discount": 0.99, "mappo.gae_lambda": 0.97}
    },
    "schedule": {"hatt": {"network.width": 48}, "cfm": {"network.idle": "fallback"}},
    "grid": {"unet": {"network.tasks_first": True, "mappo.episodes": 16, "mappo.turns": 12, "mappo.minibatches": 12}},
}

# These are for one delivery fleet and any network but `unet`. All were tuned on validation scenarios.
DELIVERY_PRESETS = {
    "mappo.optimiser": "soap",
    "mappo.learning_rate": 0.01,
    "mappo.episodes": 512,
    "mappo.turns": 24,
    "mappo.minibatches": 8,
}
DELIVERY_POLICY_PRESETS: Presets = {
    "hatt": {"mappo.learning_rate": 0.025},
    "gat": {"mappo.learning_rate": 0.02},
    "mlp": {"mappo.learning_rate": 0.003},
}
# The rates that suit fresh weights undo much of what trained ones have learned.
HIGHEST_WARM_START_RATE = 0.005
# Where robots are asked on their way, most of their answers are sure, and an episode outlasts several updates.
ASKED_OFTEN = {"mappo.thinning": 0.2, "mappo.stagger": True}
DELIVERY_SCHEDULE_PRESETS: Presets = {
    "learned": {**ASKED_OFTEN, "gate_trips": 0.7, "mappo.gate_entropy": 0, "reinforce.gate_entropy": 0},
    "every_step": {
        **ASKED_OFTEN,
        "network.persistence": 7,
        "mappo.learning_rate": 0.015,
        "mappo.entropy": 0.004,
        "mappo.episodes": 128,
        "mappo.turns": 160,
        "mappo.critic_stride": 2,
    },
}


# These are for days that are played. Time is counted in typical tasks there. All were tuned on validation days.
DAY_PRESETS = {
    "mappo.optimiser": "soap",
    "mappo.learning_rate": 0.02,
    "mappo.entropy": 0.06,
    "mappo.discount": 0.85,
    "mappo.gae_lambda": 0.6,
    "mappo.episodes": 256,
    "mappo.turns": 32,
    "mappo.minibatches": 4,
    "mappo.critic_stride": 2,
    "mappo.stagger": True,
    "network.persistence": 2,
    "validation.episodes": 128,
}
DAY_SCHEDULE_PRESETS: Presets = {"learned": {"mappo.gate_entropy": 0}, "every_step": {"network.persistence": 4}}

# A robot's last decision in a rollout teaches nothing, since what it leads to is not known. Long rollouts have fewer.
IPPO_PRESETS = {"network.critic": "observation", "mappo.episodes": 128, "mappo.turns": 96}


def with_presets(given: Document, scenarios: Sequence[Scenario] | None = None) -> Config:
    """Returns the complete config for the `given` settings. Pass its `scenarios` if they have been read already."""
    world, policy = world_of(given), str(given.data.get("policy", Config.model_fields["policy"].default))
    schedule = str(given.data.get("reconfiguration"))
    presets = {
        **WORLD_PRESETS.get(built_in_ancestor(world), {}),
        **POLICY_PRESETS.get(policy, {}),
        **WORLD_POLICY_PRESETS.get(built_in_ancestor(world), {}).get(policy, {}),
    }
    if _takes_delivery_presets(given.data, world, policy):
        presets |= {
            **DELIVERY_PRESETS,
            **DELIVERY_POLICY_PRESETS.get(policy, {}),
            **DELIVERY_SCHEDULE_PRESETS.get(schedule, {}),
        }
    if built_in_ancestor(world) == "schedule" and trains_on_days(
        given.data, scenarios or scenarios_named_in(given.data)
    ):
        presets |= {**DAY_PRESETS, **DAY_SCHEDULE_PRESETS.get(schedule, {})}
    if "init_from" in given.data and presets.get("mappo.optimiser") == "soap":
        presets["mappo.learning_rate"] = min(presets["mappo.learning_rate"], HIGHEST_WARM_START_RATE)
    if given.data.get("trainer") == "ippo":
        presets |= IPPO_PRESETS
    return resolve(given, presets)


def scenarios_named_in(settings: Mapping[str, Any]) -> Sequence[Scenario] | None:
    """Loads the scenarios that the settings name. A missing path gives None, and the run refuses it later."""
    path = settings.get("scenarios")
    return load_scenarios(path) if isinstance(path, str) and Path(path).exists() else None


def trains_on_days(settings: Mapping[str, Any], scenarios: Sequence[Scenario] | None) -> bool:
    return are_days(scenarios) if scenarios else settings.get("family") == LIVE_DAY


def _takes_delivery_presets(settings: Mapping[str, Any], world: type[World], policy: str) -> bool:
    is_league = any(name.startswith("league.") for name in settings)
    fits = built_in_ancestor(world) == "delivery" and policy != "unet" and not is_league
    return fits and "delivery" not in presets_added_since(settings)
