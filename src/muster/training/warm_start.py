"""Starts a run from another's weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from muster.files.documents import Document
from muster.files.errors import InputError
from muster.files.schema import validate
from muster.policies.config import POLICIES
from muster.policies.policy import Policy
from muster.runs.code_permission import CodePermission
from muster.runs.config import Config, flatten, settings_in
from muster.runs.folder import find_checkpoint
from muster.runs.guards import cadence_for, require_columns, require_same_world
from muster.worlds.contract import RADIO, Cadence
from muster.worlds.registry import world_type
from muster.worlds.talk import Talk

INPUT_LAYERS = {table: f"actor.body.{table}.0.weight" for table in ("ego", "others", "tasks")}
CRITIC_ROBOTS_LAYER = "critic.encoder.agents.0.weight"
# These settings may differ from the checkpoint's when a run leaves `event` for another `reconfiguration`.
RECONFIGURATION_SETTINGS = (*Cadence.model_fields, "network.gate", "network.gate_context", "network.persistence")


def inherited_settings(given: Mapping[str, Any], allow_code: bool) -> dict[str, Any]:
    """Returns the network and the cadence of the checkpoint `init_from`, so that a new run need not repeat them."""
    checkpoint = find_checkpoint(str(given["init_from"]))
    trained = checkpoint.description.config
    if "world" in given:
        require_same_world(checkpoint, given["world"])
    CodePermission(given.get("policy"), allow_code).network_for(trained.policy, checkpoint.path)
    inherited = flatten(trained.model_dump(include={"policy", "network", *Cadence.model_fields}, exclude_none=True))
    if stated := {name.removeprefix("talk."): value for name, value in given.items() if name.startswith("talk.")}:
        inherited = {name: value for name, value in inherited.items() if not name.startswith("talk.")}
        talk = trained.talk.changed(validate(Talk, Document(stated, "talk")))
        inherited |= flatten({"talk": talk.model_dump(exclude_defaults=True)})
    return _settings_that_must_match(inherited, trained, given.get("reconfiguration", trained.reconfiguration))


def _settings_that_must_match(settings: Mapping[str, Any], trained: Config, reconfiguration: str) -> dict[str, Any]:
    """Returns the settings in which a new run has to agree with the `trained` one."""
    leaves_event = trained.reconfiguration == "event" != reconfiguration
    return {name: value for name, value in settings.items() if not (leaves_event and name in RECONFIGURATION_SETTINGS)}


def warm_start(policy: Policy, config: Config) -> None:
    """Loads `config.init_from`. A HATT is widened to inputs that it lacks, such as those of rivals or of a radio."""
    checkpoint = find_checkpoint(str(config.init_from))
    before = checkpoint.description.config
    require_same_world(checkpoint, config.world)
    guarded = _settings_that_must_match(settings_in(config), before, config.reconfiguration)
    if config.policy == "hatt" and before.network.task_input == "compact":
        del guarded["network.task_input"]
    guarded.pop("network.idle_charge", None)  # It only narrows the choices, and no weight depends on it.
    if before.policy not in POLICIES:
        del guarded["policy"]  # The file of a user's own network may have moved.
    cadence_for(checkpoint, guarded)
    trained = checkpoint.policy(CodePermission(config.policy))
    may_differ = {"reconfiguration": trained.needs.reconfiguration, "idle_charge": trained.needs.idle_charge}
    needs = policy.needs.model_copy(update=may_differ)
    widening = config.policy == "hatt" and set(trained.needs.groups) < set(needs.groups)
    if widening:
        needs = needs.model_copy(
            update={"groups": trained.needs.groups, "skills": trained.needs.skills and needs.skills}
        )
    if (RADIO in trained.needs.groups) != (RADIO in needs.groups):
        words = (
            "a radio, and this run has none; add one"
            if RADIO in trained.needs.groups
            else "no radio, and only a hatt can be widened to one"
        )
        raise InputError(f"{checkpoint.path} was trained with {words}")
    if trained.needs != needs:
        raise InputError(f"{checkpoint.path} has weights for {trained.needs}, but this run needs {policy.needs}")
    require_columns(str(checkpoint.path), trained.layout.columns, policy.needs, world_type(config.world))
    arrays = policy.arrays() | (widen(trained, policy) if widening else trained.arrays())  # A new gate starts fresh.
    if (added := policy.layout.state_agents - trained.layout.state_agents) > 0 and CRITIC_ROBOTS_LAYER in arrays:
        arrays[CRITIC_ROBOTS_LAYER] = np.pad(arrays[CRITIC_ROBOTS_LAYER], [(0, 0), (0, added)])  # A radio adds columns.
    if config.talk.send_gate != before.talk.send_gate and policy.send_gate:  # The user has given the gate's weights.
        arrays["send_gate.weight"] = policy.arrays()["send_gate.weight"]
    if policy.send_gate is None:
        arrays.pop("send_gate.weight", None)
    if trained.layout.state_tasks != policy.layout.state_tasks:  # A rival changes the reward, so the critic is new.
        arrays |= {name: array for name, array in policy.arrays().items() if name.startswith("critic.")}
    try:
        policy.load_arrays(arrays)
    except RuntimeError:
        raise InputError(f"{checkpoint.path} is tied to another number of robots or tasks than this run's") from None


def widen(compact: Policy, full: Policy) -> dict[str, np.ndarray]:
    """Returns the weights with which `full` gives the outputs of `compact`. Each new input gets zeros."""
    arrays = compact.arrays()
    for table, layer in INPUT_LAYERS.items():
        old, new = getattr(compact.layout.columns, table), getattr(full.layout.columns, table)
        weights = np.zeros((len(arrays[layer]), len(new)), np.float32)
        weights[:, [new.index(column) for column in old]] = arrays[layer]
        arrays[layer] = weights
    return arrays
