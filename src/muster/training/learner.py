"""A network with its optimiser."""

from collections.abc import Callable, Iterable, Mapping

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from muster.arithmetic import Array
from muster.runs.trainer_configs import Optimisation
from muster.training import soap
from muster.training.adam import Adam
from muster.training.ranks import Ranks

Loss = Callable[[], Tensor]


class Diverged(ArithmeticError):
    """Raised when a gradient or a weight is not finite."""


class _Objective(nn.Module):
    """Computes a loss inside a `forward`, since DistributedDataParallel shares the gradients of nothing else."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, loss: Loss) -> Tensor:
        return loss()


class Learner:
    """Optimises one network by Adam or SOAP, with clipping, weight decay, and gradients shared between processes."""

    def __init__(
        self, name: str, network: nn.Module, config: Optimisation, ranks: Ranks, rate: float | None = None
    ) -> None:
        self.name, self.config, self.rate = name, config, rate or config.learning_rate
        self.parameters = dict(network.named_parameters())
        is_soap, weights = config.optimiser == "soap", self.parameters.values()
        betas = soap.BETAS if is_soap else (0.9, 0.999)
        self.optimiser = Adam(betas, config.adam_epsilon)
        self.eigenbases: dict[Tensor, soap.Eigenbases] = {
            matrix: soap.Eigenbases.of(matrix) for matrix in weights if is_soap and matrix.dim() == 2 and matrix.numel()
        }
        self.objective: nn.Module = _Objective(network)
        if ranks.size > 1:
            self.objective = DistributedDataParallel(self.objective, find_unused_parameters=True)

    def step(self, losses: Iterable[Loss], strength: float) -> None:
        """Takes one step down the sum of the losses, at `strength` times the learning rate."""
        self.objective.zero_grad()
        for loss in losses:
            self.objective(loss).backward()
        norm = nn.utils.clip_grad_norm_(self.parameters.values(), self.config.max_gradient_norm, foreach=True)
        if not norm.isfinite():
            raise Diverged(f"the {self.name}'s gradient is not finite")
        with torch.no_grad():
            for weights in self.parameters.values() if self.config.weight_decay else ():
                weights.mul_(1 - self.rate * strength * self.config.weight_decay)
            with soap.in_eigenbases(self.eigenbases, self.optimiser.state):
                self.optimiser.step(self.parameters.values(), self.rate * strength)

    def _eigenbases_of(self, parameter: Tensor) -> dict[str, Tensor]:
        return self.eigenbases[parameter]._asdict() if parameter in self.eigenbases else {}

    def arrays(self) -> dict[str, Array]:
        return {
            f"{name}/{moment}": value.cpu().numpy().copy()
            for name, parameter in self.parameters.items()
            for moment, value in (self.optimiser.state.get(parameter, {}) | self._eigenbases_of(parameter)).items()
        }

    def load_arrays(self, arrays: Mapping[str, Array]) -> None:
        for key, array in arrays.items():
            name, moment = key.split("/")
            parameter = self.parameters[name]
            value = torch.tensor(array, device=parameter.device)
            if moment in soap.Eigenbases._fields:
                self._eigenbases_of(parameter)[moment].copy_(value)
            else:
                self.optimiser.state[parameter][moment] = value
