"""Refuses to use a policy under settings, or on scenarios, that it was not trained for."""

from collections.abc import Mapping
from typing import Any

from muster.files.errors import InputError
from muster.runs.checkpoint import Checkpoint
from muster.runs.config import Config, flatten
from muster.worlds.contract import Cadence, Needs
from muster.worlds.world import Source

INTERCHANGEABLE = {"event", "every_step"}
NOT_ARCHITECTURE = ("network.init_seed",)


def cadence_for(checkpoint: Checkpoint, wanted: Config, given: Mapping[str, Any], allow_mismatch: bool) -> Cadence:
    """The checkpoint's own cadence, after making sure that no setting in `given` contradicts it."""
    trained = checkpoint.description.config
    saved, asked, cadence = flatten(trained.model_dump()), flatten(wanted.model_dump()), trained.cadence()
    for name in ("world", *given):
        guarded = name in ("world", "policy", *Cadence.model_fields) or name.startswith("network.")
        if not guarded or name in NOT_ARCHITECTURE or name not in saved or saved[name] == asked[name]:
            continue
        measurable = name == "reconfiguration" and {saved[name], asked[name]} == INTERCHANGEABLE
        if not (measurable and allow_mismatch):
            hint = "; --allow-reconfiguration-mismatch measures the schedule's own effect" if measurable else ""
            raise InputError(f"{checkpoint.path} was trained with {name} {saved[name]!r}, not {asked[name]!r}{hint}")
        cadence = cadence.model_copy(update={name: asked[name]})
    return cadence


def require_vocabulary(label: str, needs: Needs, source: Source) -> None:
    for what, known, found in zip(("skill", "robot kind"), (needs.skills, needs.kinds), source.vocabulary()):
        if known and (strangers := sorted(set(found) - set(known))):
            raise InputError(
                f"{label} has weights for each {what} ({', '.join(known)}), and cannot play scenarios "
                f"with {', '.join(map(repr, strangers))}; a default hatt policy fits any"
            )
