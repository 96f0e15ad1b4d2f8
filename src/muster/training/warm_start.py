"""Starts a run from another's weights."""

import numpy as np

from muster.files.errors import InputError
from muster.policies.policy import Policy
from muster.runs.checkpoint import section
from muster.runs.config import Config, flatten
from muster.runs.folder import find_checkpoint
from muster.runs.guards import cadence_for

INPUT_LAYERS = {table: f"actor.body.{table}.0.weight" for table in ("ego", "others", "tasks")}


def warm_start(policy: Policy, config: Config) -> None:
    """Loads `config.init_from`. A `compact` HATT is widened when the new policy is `full`."""
    checkpoint = find_checkpoint(str(config.init_from))
    trained = checkpoint.description.config
    widening = config.policy == "hatt" and (trained.network.task_input, config.network.task_input) == (
        "compact",
        "full",
    )
    guarded = flatten(config.model_dump())
    if widening:
        del guarded["network.task_input"]
    cadence_for(checkpoint, config, guarded, allow_mismatch=False)
    arrays, needs = section(checkpoint.arrays, "policy"), checkpoint.description.needs
    if widening:
        arrays = widen(checkpoint.policy(), policy)
    elif needs != policy.needs:
        raise InputError(f"{checkpoint.path} has weights for {needs}, but this run needs {policy.needs}")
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
