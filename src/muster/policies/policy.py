"""A policy: an actor and a critic, with NumPy at the door."""

import copy
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.files.references import load_reference
from muster.policies.actor import Actor, Choice, is_current
from muster.policies.cfm import Cfm
from muster.policies.config import NetworkConfig
from muster.policies.critic import Critic, ObservationEncoder, TableEncoder
from muster.policies.flat import Mlp
from muster.policies.gat import gat
from muster.policies.gates import KEEP, row_log_probabilities, row_probabilities
from muster.policies.hatt import Hatt
from muster.policies.layers import Diagnosed, Recall, initialise
from muster.policies.network import Network
from muster.policies.send_gate import SendGate
from muster.policies.unet import ActionMap, ImageEncoder
from muster.worlds.contract import Cadence, Layout, Needs, Observation, Player, State, Turn
from muster.worlds.rules import sample

BODIES: Mapping[str, Callable[[NetworkConfig, Layout, Needs], Network]] = {
    "hatt": Hatt,
    "gat": gat,
    "mlp": Mlp,
    "cfm": Cfm,
    "unet": ActionMap,
}
CRITICS = {"tables": TableEncoder, "image": ImageEncoder, "observation": ObservationEncoder}

# Closer probabilities than this tie, so that rounding, which varies with the batch, decides nothing.
TIE = 1e-9
FINGERPRINT_ROWS = 8

Tables = TypeVar("Tables", Observation, State)


class Sampled(NamedTuple):
    actions: Array  # rows, for the world
    outcomes: Array  # as in `gates`, for `evaluate_actions`
    log_probs: Array
    memory: Array


class Evaluated(NamedTuple):
    log_probs: Tensor
    entropy: Tensor
    choice: Choice


def _like(weight: Tensor, array: Array) -> Tensor:
    return torch.as_tensor(array, dtype=weight.dtype if array.dtype.kind == "f" else None, device=weight.device)


class Policy(nn.Module):
    """Build a world with `needs` and `cadence`, then ask `act` or `player` for its actions."""

    origin: Any = None  # the description that a checkpoint of it would have

    def __init__(self, name: str, config: NetworkConfig, layout: Layout, needs: Needs, cadence: Cadence) -> None:
        super().__init__()
        self.name, self.config, self.layout, self.needs, self._cadence = name, config, layout, needs, cadence
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.init_seed or 0)
            body = (BODIES.get(name) or load_reference(name, Network))(config, layout, needs)
            self.actor = Actor(body, config, layout, gated=cadence.reconfiguration == "learned")
            encoder = CRITICS[config.critic](layout, config)
            self.critic = Critic(encoder, config)
            initialise(self, config.init_seed or 0, sparing=() if name in BODIES else body.modules())
        self.send_gate = SendGate(cadence) if cadence.talk.learned else None

    @property
    def cadence(self) -> Cadence:
        """With the present weights of its send gate."""
        return self.send_gate.put_into(self._cadence) if self.send_gate else self._cadence

    @torch.no_grad()
    def get_actions(self, observation: Observation, luck: Array, memory: Array | None = None) -> Sampled:
        """Samples by `luck`, one number in [0, 1) for each decision."""
        choice = self.actor(self.tensors(observation), self.recall(memory, len(luck), self.actor.memory_width))
        outcomes = sample(choice.log_probs.exp().cpu().numpy(), luck)
        actions = np.where(outcomes == KEEP, observation.current, outcomes - 1)
        log_probs = choice.log_probs.cpu().numpy()[np.arange(len(luck)), outcomes]
        return Sampled(actions, outcomes, log_probs, choice.memory.cpu().numpy())

    @torch.no_grad()
    def get_values(self, state: Tables, memory: Array | None = None) -> tuple[Array, Array]:
        """Values in the units of the reward, and the critic's next memory."""
        recall = self.recall(memory, len(state[0]), self.critic.memory_width)
        values, after = self.critic(self.tensors(state), recall)
        return self.critic.returns.denormalise(values).cpu().numpy(), after.cpu().numpy()

    def evaluate_actions(self, observation: Observation, outcomes: Tensor, recall: Recall) -> Evaluated:
        """Log-probabilities and entropies of stored decisions, with gradients."""
        choice = self.actor(observation, recall)
        entropy = -(choice.log_probs.exp() * choice.log_probs).sum(1)
        return Evaluated(choice.log_probs.gather(1, outcomes[:, None])[:, 0], entropy, choice)

    def row_log_probs(self, observation: Observation) -> Tensor:
        """[decisions, rows] with gradients, for a network without memory. An illegal row has about -1e9."""
        tensors = self.tensors(observation)
        choice = self.actor(tensors, self.recall(None, len(tensors.ego), self.actor.memory_width))
        return row_log_probabilities(choice.log_probs, is_current(tensors))

    def state_values(self, state: State) -> Tensor:
        """In the units of the reward and with gradients, for a network without memory."""
        values, _ = self.critic(self.tensors(state), self.recall(None, len(state.agents), self.critic.memory_width))
        return self.critic.returns.denormalise(values)

    @torch.no_grad()
    def chances(self, observation: Observation, memory: Array | None = None) -> tuple[Array, Array]:
        """Of each row for each decision, and the next memory."""
        tensors = self.tensors(observation)
        choice = self.actor(tensors, self.recall(memory, len(tensors.ego), self.actor.memory_width))
        return row_probabilities(choice.log_probs, is_current(tensors)).cpu().numpy(), choice.memory.cpu().numpy()

    def act(self, observation: Observation, memory: Array | None = None) -> tuple[Array, Array]:
        """The likeliest row for each decision, and the next memory."""
        chances, after = self.chances(observation, memory)
        return (chances >= chances.max(1, keepdims=True) - TIE).argmax(1), after

    @torch.no_grad()
    def attention(self, observation: Observation, memory: Array | None = None) -> dict[str, Array]:
        """The weights of each attention for each decision, by name. The axes are decision, head, then the tables'."""
        actor, tensors = copy.deepcopy(self.actor).train(), self.tensors(observation)
        actor(tensors, self.recall(memory, len(tensors.ego), actor.memory_width))
        if not (found := actor.body.attention(actor.seen(tensors))):
            raise InputError(f"a {self.name} policy has no attention; hatt, gat and cfm have")
        return {name: weights.cpu().numpy() for name, weights in found.items()}

    def fingerprint(self) -> tuple[float, ...]:
        """Of a user's own network: its answers to a made-up observation, which tell it from any other."""
        if self.name in BODIES:
            return ()
        made_up, random = self.layout.blank_observation(2, self.needs), np.random.RandomState(0)
        for table in (made_up.ego, made_up.others, made_up.tasks):
            table[:] = random.random_sample(table.shape)
        for mask in (made_up.others_mask, made_up.tasks_mask, made_up.legal):
            mask[:] = True
        chances, _ = self.frozen().cpu().chances(made_up)
        return tuple(np.log(chances[:, :FINGERPRINT_ROWS].clip(TIE)).ravel().tolist())

    def respond(self, turn: Turn, memory: Array, *, sampling: bool = False) -> Array:
        """The actions for a turn. `memory` [B, N, width] holds each robot's state, and is brought up to date."""
        who = turn.episode, turn.robot
        if sampling:
            actions, _, _, memory[who] = self.get_actions(turn.observation, turn.luck, memory[who])
        else:
            actions, memory[who] = self.act(turn.observation, memory[who])
        return actions

    def player(self, *, sampling: bool = False) -> Player:
        """A function from turns to actions that keeps each robot's memory, for one batch of episodes."""
        memory: Any = None

        def play(turn: Turn) -> Array:
            nonlocal memory
            if memory is None:
                memory = np.zeros((*turn.active.shape, self.actor.memory_width))
            memory[turn.terminated | turn.truncated] = 0
            return self.respond(turn, memory, sampling=sampling)

        return play

    def frozen(self, *, exact: bool = True) -> "Policy":
        """A copy for playing. An exact one is float64, so its decisions do not depend on the batch or the threads."""
        return copy.deepcopy(self).to(torch.float64 if exact else torch.float32).eval().requires_grad_(False)

    def count_parameters(self) -> int:
        """Of the actor, which is all that plays."""
        return sum(weights.numel() for weights in self.actor.parameters())

    def diagnostics(self) -> dict[str, float]:
        """Attention entropies and gate means of the last pass in training."""
        return {
            f"{name}.{figure}": value
            for name, module in self.actor.body.named_modules()
            if isinstance(module, Diagnosed)
            for figure, value in module.diagnostics().items()
        }

    def tensor(self, array: Array) -> Tensor:
        return _like(self.critic.out.weight, array)

    def tensors(self, tables: Tables) -> Tables:
        return type(tables)(*map(partial(_like, self.critic.out.weight), tables))

    def recall(self, memory: Array | None, count: int, width: int) -> Recall:
        """For decisions that each stand alone."""
        memory = np.zeros((count, width)) if memory is None else memory
        return Recall(self.tensor(memory), None)

    def arrays(self) -> dict[str, Array]:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def load_arrays(self, arrays: Mapping[str, Array]) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
