"""Adam, as a thin wrapper of torch's fused step.

Making one of torch's own optimisers would import its compiler, which takes seconds.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    def __init__(self, betas: tuple[float, float], epsilon: float) -> None:
        self.betas, self.epsilon = betas, epsilon
        self.state: dict[Tensor, dict[str, Tensor]] = defaultdict(dict)

    def step(self, parameters: Iterable[Tensor], rate: float) -> None:
        """Updates the parameters that have a gradient."""
        gradients = {each: each.grad for each in parameters if each.grad is not None}
        for parameter in (each for each in gradients if not self.state[each]):
            self.state[parameter]["step"] = torch.zeros((), device=parameter.device)
            self.state[parameter] |= {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
        states = [self.state[each] for each in gradients]
        adam(
            params=[*gradients],
            grads=[*gradients.values()],
            exp_avgs=[each["exp_avg"] for each in states],
            exp_avg_sqs=[each["exp_avg_sq"] for each in states],
            max_exp_avg_sqs=[],
            state_steps=[each["step"] for each in states],
            fused=True,
            amsgrad=False,
            beta1=self.betas[0],
            beta2=self.betas[1],
            lr=rate,
            weight_decay=0.0,
            eps=self.epsilon,
            maximize=False,
        )
