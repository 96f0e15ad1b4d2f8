"""Checkpoint files: safetensors with JSON metadata. Loading one never unpickles."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from muster.arithmetic import Array
from muster.files.documents import Document
from muster.files.errors import InputError
from muster.files.schema import Schema, unstated, validate
from muster.files.writing import write_atomic
from muster.runs.code_permission import CodePermission
from muster.runs.config import Config
from muster.worlds.contract import Layout, Needs
from muster.worlds.registry import parent_of

if TYPE_CHECKING:
    from muster.policies.policy import Policy

FORMAT = 1
SUFFIX = ".safetensors"
FINGERPRINT_SLACK = 1e-7


class DamagedCheckpoint(InputError):
    """Raised for a file that is not an intact checkpoint, so that a run can fall back to another."""


class Progress(Schema):
    """How far a run has got, and which of its updates is the best so far."""

    update: int = 0
    decisions: int = 0
    steps: int = unstated(0)  # the time steps of the environment, summed over all episodes played
    seconds: float = 0
    validations: int = 0
    best_update: int | None = None
    best_score: float | None = None


class Description(Schema):
    """A checkpoint's metadata, which is enough to rebuild the policy and to say where it came from."""

    format: int = FORMAT
    config: Config
    layout: Layout
    needs: Needs
    progress: Progress
    trainer: dict[str, Any]  # the part of the trainer's state that is not arrays
    parent: str = unstated("")  # the world's `parent_of`, stored so that loading need not run a variant's file
    fingerprint: tuple[float, ...] = unstated(())  # the outputs of a user's own network; see `Policy.fingerprint`

    @staticmethod
    def of(policy: "Policy", config: Config, progress: Progress | None = None, **trainer: Any) -> "Description":
        return Description(
            config=config,
            layout=policy.layout,
            needs=policy.needs,
            progress=progress or Progress(),
            trainer=trainer,
            parent=parent_of(config.world),
            fingerprint=policy.fingerprint(),
        )


@runtime_checkable
class LoadedPolicy(Protocol):
    """Recognises a `Policy` without importing torch."""

    origin: Any

    def arrays(self) -> dict[str, Array]: ...


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint in memory. `arrays` has the weights under `policy/`, and the trainer's state beside them."""

    path: Path
    description: Description
    arrays: Mapping[str, Array]

    @staticmethod
    def of(policy: Any) -> "Checkpoint":
        """Returns a checkpoint of a policy's current weights. It has no file."""
        described = Description.of(policy, policy.origin.config, policy.origin.progress)
        return Checkpoint(Path("policy"), described, sections({"policy": policy.arrays()}))

    def save(self) -> None:
        write_atomic(self.path, self.content())

    def content(self) -> bytes:
        arrays = {name: np.asarray(array, order="C") for name, array in self.arrays.items()}
        text = self.description.model_dump_json()
        metadata = {"format": str(FORMAT), "description": text, "sha256": _digest(text, arrays)}
        return save(arrays, metadata)

    @staticmethod
    def load(path: Path) -> "Checkpoint":
        try:
            with safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, OSError, TypeError) as error:
            raise DamagedCheckpoint(f"{path}: damaged, or not a checkpoint: {error}") from None
        if not metadata.keys() >= {"format", "description", "sha256"}:
            raise DamagedCheckpoint(
                f"{path}: a safetensors file, but not a Muster checkpoint: its description is missing"
            )
        if metadata["format"] != str(FORMAT):
            raise InputError(f"{path}: checkpoint format {metadata['format']}; this version reads format {FORMAT}")
        if metadata["sha256"] != _digest(metadata["description"], arrays):
            raise DamagedCheckpoint(f"{path}: damaged checkpoint: its contents do not match their checksum")
        return Checkpoint(path, validate(Description, Document(json.loads(metadata["description"]), str(path))), arrays)

    def policy(self, permission: CodePermission) -> "Policy":
        """Rebuilds the policy. For a user's own network, this runs its file if that is permitted."""
        from muster.policies.policy import Policy

        described, config = self.description, self.description.config
        network = permission.network_for(config.policy, self.path)
        policy = Policy(network, config.network, described.layout, described.needs, config.cadence())
        try:
            policy.load_arrays(section(self.arrays, "policy"))
        except RuntimeError as error:
            raise InputError(f"{self.path}: its weights do not fit {network}: {error}") from None
        if described.fingerprint and not np.allclose(policy.fingerprint(), described.fingerprint, 0, FINGERPRINT_SLACK):
            raise InputError(f"{self.path}: {network} is no longer the network that was trained: its outputs differ")
        policy.origin = described.model_copy(update={"config": config.model_copy(update={"policy": network})})
        return policy


def section(arrays: Mapping[str, Array], name: str) -> dict[str, Array]:
    """Returns the arrays whose keys begin with `name/`, without that prefix."""
    return {key.removeprefix(f"{name}/"): array for key, array in arrays.items() if key.startswith(f"{name}/")}


def sections(parts: Mapping[str, Mapping[str, Array]]) -> dict[str, Array]:
    """Merges groups of arrays, with each group's name as a prefix of its keys. It is the inverse of `section`."""
    return {f"{name}/{key}": array for name, arrays in parts.items() for key, array in arrays.items()}


def _digest(description: str, arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(description.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
