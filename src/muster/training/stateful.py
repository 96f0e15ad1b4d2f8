"""Converts the parts of a trainer to and from the arrays that a checkpoint holds."""

from collections.abc import Mapping

import torch
from torch import nn

from muster.arithmetic import Array
from muster.training.learner import Learner

Stateful = Learner | nn.Module | torch.optim.Optimizer


def arrays_of(part: Stateful) -> dict[str, Array]:
    if isinstance(part, Learner):
        return part.arrays()
    if isinstance(part, nn.Module):
        tensors = part.state_dict()
    else:
        states = part.state_dict()["state"].items()
        tensors = {f"{index}/{name}": value for index, state in states for name, value in state.items()}
    return {name: value.cpu().numpy().copy() for name, value in tensors.items() if value is not None}


def load_arrays(part: Stateful, arrays: Mapping[str, Array]) -> None:
    if isinstance(part, Learner):
        part.load_arrays(arrays)
    elif isinstance(part, nn.Module):
        part.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    else:
        states: dict[int, dict[str, torch.Tensor]] = {}
        for key, array in arrays.items():
            index, name = key.split("/")
            states.setdefault(int(index), {})[name] = torch.tensor(array)
        part.load_state_dict(part.state_dict() | {"state": states})
