"""Starts a run from another's weights."""

from typing import Any

import numpy as np

from muster.files.errors import InputError
from muster.policies.policy import Policy
from muster.runs.config import Config, flatten
from muster.runs.folder import find_checkpoint
from muster.runs.guards import cadence_for
from muster.worlds.contract import Cadence

INPUT_LAYERS = {table: f"actor.body.{table}.0.weight" for table in ("ego", "others", "tasks")}


def inherited_settings(path: object, world: str | None) -> dict[str, Any]:
    """The network and the cadence of a checkpoint, which a run that starts from it need not repeat."""
    trained = find_checkpoint(str(path)).description.config
    if world not in (None, trained.world):
        raise InputError(f"{path} was trained with world {trained.world!r}, not {world!r}")
    return flatten(trained.model_dump(include={"policy", "network", *Cadence.model_fields}, exclude_none=True))


def warm_start(policy: Policy, config: Config) -> None:
    """Loads `config.init_from`. A HATT is widened to inputs that it lacks: those of `full`, or of rivals."""
    checkpoint = find_checkpoint(str(config.init_from))
    guarded = flatten(config.model_dump())
    if config.policy == "hatt" and checkpoint.description.config.network.task_input == "compact":
        del guarded["network.task_input"]
    cadence_for(checkpoint, guarded, allow_mismatch=False)
    trained, needs = checkpoint.policy(), policy.needs
    widening = config.policy == "hatt" and set(trained.needs.groups) < set(needs.groups)
    if widening:
        needs = needs.model_copy(
            update={"groups": trained.needs.groups, "skills": trained.needs.skills and needs.skills}
        )
    if trained.needs != needs:
        raise InputError(f"{checkpoint.path} has weights for {trained.needs}, but this run needs {policy.needs}")
    arrays = widen(trained, policy) if widening else trained.arrays()
    if trained.layout.state_tasks != policy.layout.state_tasks:  # against a rival, the critic values another reward
        arrays |= {name: array for name, array in policy.arrays().items() if name.startswith("critic.")}
    try:
        policy.load_arrays(arrays)
    except RuntimeError:
        raise InputError(f"{checkpoint.path} is tied to another number of robots or tasks than this run's") from None


def widen(compact: Policy, full: Policy) -> dict[str, np.ndarray]:
    """Weights with which `full` gives the outputs of `compact`: zeros on each new input."""
    arrays = compact.arrays()
    for table, layer in INPUT_LAYERS.items():
        old, new = getattr(compact.layout.columns, table), getattr(full.layout.columns, table)
        weights = np.zeros((len(arrays[layer]), len(new)), np.float32)
        weights[:, [new.index(column) for column in old]] = arrays[layer]
        arrays[layer] = weights
    return arrays
