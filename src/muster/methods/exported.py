"""A policy that `muster export` has written, played by onnxruntime. It needs no torch."""

from pathlib import Path
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError, optional_import
from muster.methods.options import RuleOptions
from muster.methods.players import TurnByTurn
from muster.runs.guards import require_columns
from muster.worlds.benchmark import Benchmark
from muster.worlds.contract import Cadence, Columns, Needs, Observation, Turn
from muster.worlds.world import World

SUFFIX = ".onnx"


def graph_inputs(observation: Observation, memory: Array) -> dict[str, Array]:
    """Returns the inputs of an ONNX graph by name. The empty tables, which its policy never asks for, are left out."""
    tables = observation._replace(utility=np.zeros(0))._asdict() | {"memory": memory.astype(np.float32)}
    return {name: np.ascontiguousarray(table) for name, table in tables.items() if table.size}


class ExportedPolicy(TurnByTurn):
    """A policy in an ONNX file. It always takes the likeliest row."""

    columns: Columns

    def __init__(self, path: Path, world: str, options: RuleOptions) -> None:
        runtime = optional_import("onnxruntime", "onnx")
        settings = runtime.SessionOptions()
        settings.intra_op_num_threads = 1
        try:
            self.session = runtime.InferenceSession(path.read_bytes(), settings, ["CPUExecutionProvider"])
        except Exception as error:  # The errors of onnxruntime have no common base class.
            raise InputError(f"{path}: not a graph that onnxruntime can run: {error}") from None
        about = self.session.get_modelmeta().custom_metadata_map
        if lacking := {"world", "columns", "needs", "cadence"} - about.keys():
            raise InputError(f"{path} does not state its {min(lacking)}; write it anew with `muster export`")
        if about["world"] != world:
            raise InputError(f"{path} was trained with world {about['world']!r}, not {world!r}")
        self.label, self.options, self.files = path.name, options, (path,)
        self.columns, self.cadence = (
            Columns.model_validate_json(about["columns"]),
            Cadence.model_validate_json(about["cadence"]),
        )
        self.needs = Needs.model_validate_json(about["needs"]).model_copy(
            update={"utility": False, "state_image": False}
        )
        self.shapes: dict[str, list[Any]] = {each.name: each.shape for each in self.session.get_inputs()}
        self.memory_width = self.shapes.get("memory", [0, 0])[1]

    def require_fit(self, benchmark: Benchmark) -> None:
        require_columns(self.label, self.columns, self.needs, benchmark.world)
        super().require_fit(benchmark)

    def choose(self, world: World, turn: Turn, memory: Array) -> Array:
        who = turn.episode, turn.robot
        inputs = graph_inputs(self.columns.taken_from(world.columns, turn.observation), memory[who])
        for name, shape in self.shapes.items():
            if any(isinstance(size, int) and size != found for size, found in zip(shape, inputs[name].shape)):
                raise InputError(f"{self.label} is tied to `{name}` of {shape[1:]}, not {[*inputs[name].shape[1:]]}")
        actions, _, *after = self.session.run(None, {name: inputs[name] for name in self.shapes})
        if after:
            memory[who] = after[0]
        return actions
