"""A user's own network and trainer, with the settings that they declare."""

from typing import Any

from muster.files.references import load_reference
from muster.files.settings import settings_of
from muster.policies.config import POLICIES
from muster.runs.config import TRAINERS, Config


def with_own_settings(config: Config) -> Config:
    """Validates the settings of a user's own network and trainer, and fills in their defaults for the run to keep.

    This runs the code that the config names.
    """
    if config.policy not in POLICIES:
        from muster.policies.network import Network  # This imports torch, which is slow.

        own = _stated(load_reference(config.policy, Network), config.network.own, "network.own")
        config = config.model_copy(update={"network": config.network.model_copy(update={"own": own})})
    if config.trainer not in TRAINERS:
        from muster.training.trainer import Trainer

        config = config.model_copy(update={"own": _stated(load_reference(config.trainer, Trainer), config.own, "own")})
    return config


def _stated(owner: type, given: dict[str, Any], section: str) -> dict[str, Any]:
    return settings_of(owner, given, section).model_dump(mode="json")
