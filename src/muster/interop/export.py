"""Exports a policy for use elsewhere, as ONNX or as a checkpoint without the trainer's state."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from muster.files.claims import claim_file
from muster.files.errors import InputError, optional_import
from muster.runs.checkpoint import SUFFIX, Checkpoint, LoadedPolicy, section, sections
from muster.runs.folder import NUMBERED, Run, find_checkpoint, is_run
from muster.runs.guards import require_same_world
from muster.runs.shipped import shipped_as


def export_policy(
    method: str | Path | Run | LoadedPolicy, path: Path, world: str | None, load: Callable[[Path], Any], force: bool
) -> Path:
    source = shipped_as(method, world) or method
    checkpoint = Checkpoint.of(source) if isinstance(source, LoadedPolicy) else find_checkpoint(source)
    run = Run(path.resolve().parent.parent)
    if is_run(run) and path.resolve().parent.name in ("checkpoints", "snapshots") and NUMBERED.fullmatch(path.stem):
        raise InputError(f"{path} is the name of a checkpoint of the run {run.path}; choose another output")
    file = claim_file(path, force, (".onnx", SUFFIX), [checkpoint.path])
    if world:
        require_same_world(checkpoint, world)
    if path.suffix.lower() == SUFFIX:
        config = checkpoint.description.config
        if config.init_from:  # The full path would reveal the user's folders, and is of no use elsewhere.
            config = config.model_copy(update={"init_from": Path(config.init_from).name})
        description = checkpoint.description.model_copy(update={"trainer": {}, "config": config})
        weights = sections({"policy": section(checkpoint.arrays, "policy")})
        return file.write(Checkpoint(path, description, weights).content())
    optional_import("onnxscript", "onnx")
    from muster.interop.onnx_graph import to_onnx

    policy: Any = source if isinstance(source, LoadedPolicy) else load(checkpoint.path)
    trained = checkpoint.description
    return file.write(to_onnx(policy, trained.parent or trained.config.world))
