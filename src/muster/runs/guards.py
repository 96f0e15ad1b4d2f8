"""Refuses to use a policy under settings, or on scenarios, that it was not trained for."""

from collections.abc import Iterable, Mapping
from typing import Any

from muster.files.errors import InputError
from muster.runs.checkpoint import Checkpoint
from muster.runs.config import settings_in
from muster.worlds.contract import Cadence, Columns, Needs
from muster.worlds.registry import parent_of
from muster.worlds.source import Source
from muster.worlds.world import World

INTERCHANGEABLE = {"event", "every_step"}
NOT_ARCHITECTURE = ("network.init_seed",)


def is_guarded(name: str) -> bool:
    """Returns whether a config field has to agree with the checkpoint's."""
    return (name in ("policy", *Cadence.model_fields) or name.startswith("network.")) and name not in NOT_ARCHITECTURE


def cadence_for(checkpoint: Checkpoint, asked: Mapping[str, Any], allow_mismatch: bool | None = None) -> Cadence:
    """Returns the checkpoint's cadence, after checking that no setting that was `asked` for contradicts it.

    With `allow_mismatch`, `event` and `every_step` may be swapped. It is None for a command that has no such flag.
    """
    trained = checkpoint.description.config
    saved, cadence = settings_in(trained), trained.cadence()
    saved |= dict(cadence)
    for name in asked:
        if not is_guarded(name) or name not in saved or asked[name] in (saved[name], str(saved[name])):
            continue
        measurable = name == "reconfiguration" and {saved[name], asked[name]} == INTERCHANGEABLE
        if not (measurable and allow_mismatch):
            hint = "; --allow-reconfiguration-mismatch measures the schedule's own effect" * (
                measurable and allow_mismatch is not None
            )
            raise InputError(f"{checkpoint.path} was trained with {name} {saved[name]!r}, not {asked[name]!r}{hint}")
        cadence = cadence.model_copy(update={name: asked[name]})
    return cadence


def require_same_world(checkpoint: Checkpoint, world: str) -> None:
    """Refuses a checkpoint of another world. A built-in world and its variants share their checkpoints."""
    trained = checkpoint.description
    if world != trained.config.world and parent_of(world) != (trained.parent or trained.config.world):
        raise InputError(f"{checkpoint.path} was trained with world {trained.config.world!r}, not {world!r}")


def require_columns(label: str, read: Columns, needs: Needs, world: type[World]) -> None:
    """Refuses a world that lacks a column that the policy reads."""
    offered = Columns.of(world.groups, needs)
    if lacking := [name for table, names in read for name in names if name not in getattr(offered, table)]:
        raise InputError(
            f"{label} reads the columns {', '.join(map(repr, lacking))}, which {world.__name__} lacks; "
            "name the variant that it was trained in with --world"
        )


def require_vocabulary(label: str, needs: Needs, source: Source) -> None:
    """Refuses scenarios with a skill or a kind of robot that the policy has no weights for."""
    for what, known, found in zip(("skill", "robot kind"), (needs.skills, needs.kinds), source.vocabulary()):
        if known and (missing := sorted(set(found) - set(known))):
            raise InputError(
                f"{label} has weights for each {what} ({', '.join(known)}), and cannot play scenarios "
                f"with {', '.join(map(repr, missing))}; a default hatt policy fits any"
            )


def require_a_radio(settings: Iterable[str], source: Source) -> None:
    """Refuses any `talk` setting if the scenarios have no radio."""
    for name in settings:
        if name.startswith("talk.") and not source.radios:
            raise InputError(f"`{name}` is for scenarios with a `radio`; add one, as in `--env.radio true`")
