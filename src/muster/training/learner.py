"""A network with its optimiser."""

from collections.abc import Callable, Iterable, Mapping

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from muster.arithmetic import Array
from muster.runs.config import Optimisation
from muster.training.ranks import Ranks

Loss = Callable[[], Tensor]


class Diverged(ArithmeticError):
    """An update was not finite."""


class _Objective(nn.Module):
    """DistributedDataParallel shares gradients only of what was computed inside a `forward`."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, loss: Loss) -> Tensor:
        return loss()


class Learner:
    def __init__(self, name: str, network: nn.Module, config: Optimisation, ranks: Ranks) -> None:
        self.name, self.config = name, config
        self.parameters = dict(network.named_parameters())
        self.optimiser = torch.optim.Adam(self.parameters.values(), config.learning_rate, eps=1e-5, fused=True)
        self.objective: nn.Module = _Objective(network)
        if ranks.size > 1:
            self.objective = DistributedDataParallel(self.objective, find_unused_parameters=True)

    def step(self, losses: Iterable[Loss], strength: float) -> None:
        """One step down the sum of the losses, at `strength` times the learning rate."""
        self.optimiser.zero_grad()
        for loss in losses:
            self.objective(loss).backward()
        norm = nn.utils.clip_grad_norm_(self.parameters.values(), self.config.max_gradient_norm, foreach=True)
        if not norm.isfinite():
            raise Diverged(f"the {self.name}'s gradient is not finite")
        self.optimiser.param_groups[0]["lr"] = self.config.learning_rate * strength
        self.optimiser.step()

    def arrays(self) -> dict[str, Array]:
        return {
            f"{name}/{moment}": value.cpu().numpy().copy()
            for name, parameter in self.parameters.items()
            for moment, value in self.optimiser.state.get(parameter, {}).items()
        }

    def load_arrays(self, arrays: Mapping[str, Array]) -> None:
        for key, array in arrays.items():
            name, moment = key.split("/")
            parameter = self.parameters[name]
            self.optimiser.state[parameter][moment] = torch.tensor(array, device=parameter.device)
