"""Turns an actor into an ONNX graph that accepts any number of decisions, robots and rows."""

import logging
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from muster.methods.exported import graph_inputs
from muster.policies.actor import is_current
from muster.policies.gates import row_probabilities
from muster.policies.layers import Recall
from muster.policies.policy import Policy
from muster.worlds.contract import Observation

BY_ROBOT = ("others", "others_mask", "others_row", "rival")
BY_ROW = ("tasks", "tasks_mask", "row_type", "legal", "cell")
# Probabilities within this share of each other tie. It is wider than a policy's own margin, since the graph is float32.
TIE = 1e-6


class Graph(nn.Module):
    """The actor with plain tensors as its inputs and outputs, as the exporter needs it."""

    def __init__(self, policy: Policy, names: list[str]) -> None:
        super().__init__()
        self.actor, self.names = policy.actor, names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        given = dict(zip(self.names, inputs))
        for name in given.keys() & BY_ROBOT if not self.actor.body.fixed_size else ():
            given[name] = _with_a_blank_row(given[name], -1 if name == "others_row" else 0)
        nothing = given["legal"][:, :0].float()
        observation = Observation(*(given.get(name, nothing) for name in Observation._fields))
        choice = self.actor(observation, Recall(given.get("memory", nothing), None))
        chances = row_probabilities(choice.log_probs, is_current(observation))
        actions = (chances >= chances.amax(1, keepdim=True) * (1 - TIE)).int().argmax(1)
        return (actions, chances, choice.memory) if "memory" in given else (actions, chances)


def _with_a_blank_row(table: Tensor, blank: int) -> Tensor:
    """Appends a row of padding, since onnxruntime would divide by zero on a table without rows."""
    return torch.cat([table, table.new_full((table.shape[0], 1, *table.shape[2:]), blank)], 1)


def to_onnx(policy: Policy, world: str) -> bytes:
    """Returns the ONNX file. Its inputs are the fields of `Observation`, and its metadata names the columns."""
    policy, fixed = policy.frozen(exact=False), policy.actor.body.fixed_size
    # The example's sizes differ from each other and from 1, so that the exporter takes none of them for a constant.
    layout = policy.layout if fixed else policy.layout.model_copy(update={"others": 5, "rows": 7})
    example = graph_inputs(layout.blank_observation(3, policy.needs), np.zeros((3, policy.actor.memory_width)))
    inputs = {name: policy.tensor(table) for name, table in example.items()}
    for mask in ("others_mask", "tasks_mask", "legal"):
        inputs[mask][:] = True
    axes = dict.fromkeys(BY_ROBOT, "robots") | dict.fromkeys(BY_ROW, "rows")
    shapes = tuple({0: "decisions"} | ({1: axes[name]} if name in axes and not fixed else {}) for name in inputs)
    for library in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(library).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Graph(policy, list(inputs)).eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=["action", "probabilities", *["next_memory"] * ("memory" in inputs)],
            dynamic_shapes=(shapes,),
            verbose=False,
        )
    if program is None:
        raise RuntimeError("the exporter returned no graph")
    for node in program.model.graph:
        node.metadata_props.clear()  # These hold stack traces, which would reveal local paths.
    about = {"columns": layout.columns, "needs": policy.needs, "cadence": policy.cadence}
    program.model.metadata_props.update({name: each.model_dump_json() for name, each in about.items()}, world=world)
    return program.model_proto.SerializeToString()
