"""A policy: an actor and a critic, behind methods that take and return NumPy arrays."""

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

# Probabilities closer than this count as a tie, so that rounding, which varies with the batch, decides nothing.
TIE = 1e-9
FINGERPRINT_ROWS = 8

Tables = TypeVar("Tables", Observation, State)


class Sampled(NamedTuple):
    """The decisions that `Policy.get_actions` has sampled."""

    actions: Array  # the chosen rows, for `World.step`
    outcomes: Array  # 1 + the chosen row, or 0 where a gate kept the target; for `evaluate_actions`
    log_probs: Array
    memory: Array


class Evaluated(NamedTuple):
    """What `Policy.evaluate_actions` computes for stored decisions."""

    log_probs: Tensor
    entropy: Tensor
    choice: Choice


def _like(weight: Tensor, array: Array) -> Tensor:
    return torch.as_tensor(array, dtype=weight.dtype if array.dtype.kind == "f" else None, device=weight.device)


class Policy(nn.Module):
    """An actor and a critic, as `load_policy` and `make_policy` return them.

    To play it, make a world with the policy's `needs`, and pass each turn to the function that `player` returns. Where
    a method takes `memory`, that is the recurrent state for each decision, and the default is a blank one.
    """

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
        """The settings that say which robots decide when, with the current weights of the send gate if there is one."""
        return self.send_gate.put_into(self._cadence) if self.send_gate else self._cadence

    @torch.no_grad()
    def get_actions(self, observation: Observation, luck: Array, memory: Array | None = None) -> Sampled:
        """Samples an action for each decision, and returns `actions`, `outcomes`, `log_probs` and the next `memory`.

        `luck` has a random number in [0, 1) for each decision, such as `turn.luck`.
        """
        choice = self.actor(self.tensors(observation), self.recall(memory, len(luck), self.actor.memory_width))
        outcomes = sample(choice.log_probs.exp().cpu().numpy(), luck)
        actions = np.where(outcomes == KEEP, observation.current, outcomes - 1)
        log_probs = choice.log_probs.cpu().numpy()[np.arange(len(luck)), outcomes]
        return Sampled(actions, outcomes, log_probs, choice.memory.cpu().numpy())

    @torch.no_grad()
    def get_values(self, state: Tables, memory: Array | None = None) -> tuple[Array, Array]:
        """Returns the critic's values in the units of the reward, and its next memory, without gradients."""
        recall = self.recall(memory, len(state[0]), self.critic.memory_width)
        values, after = self.critic(self.tensors(state), recall)
        return self.critic.returns.denormalise(values).cpu().numpy(), after.cpu().numpy()

    def evaluate_actions(self, observation: Observation, outcomes: Tensor, recall: Recall) -> Evaluated:
        """Returns the `log_probs` and the `entropy` of stored decisions, with gradients.

        The arguments are tensors, as `rollout.batches` gives them. The network's own loss is in `choice.loss`.
        """
        choice = self.actor(observation, recall)
        entropy = -(choice.log_probs.exp() * choice.log_probs).sum(1)
        return Evaluated(choice.log_probs.gather(1, outcomes[:, None])[:, 0], entropy, choice)

    def row_log_probs(self, observation: Observation) -> Tensor:
        """Returns the log-probabilities [decisions, rows] with gradients, for a network without memory.

        An illegal row has about -1e9.
        """
        tensors = self.tensors(observation)
        choice = self.actor(tensors, self.recall(None, len(tensors.ego), self.actor.memory_width))
        return row_log_probabilities(choice.log_probs, is_current(tensors))

    def state_values(self, state: State) -> Tensor:
        """Returns the critic's values in the units of the reward, with gradients, for a network without memory."""
        values, _ = self.critic(self.tensors(state), self.recall(None, len(state.agents), self.critic.memory_width))
        return self.critic.returns.denormalise(values)

    @torch.no_grad()
    def chances(self, observation: Observation, memory: Array | None = None) -> tuple[Array, Array]:
        """Returns the probabilities [decisions, rows], and the next memory."""
        tensors = self.tensors(observation)
        choice = self.actor(tensors, self.recall(memory, len(tensors.ego), self.actor.memory_width))
        return row_probabilities(choice.log_probs, is_current(tensors)).cpu().numpy(), choice.memory.cpu().numpy()

    def act(self, observation: Observation, memory: Array | None = None) -> tuple[Array, Array]:
        """Returns the likeliest row for each decision, and the next memory."""
        chances, after = self.chances(observation, memory)
        return (chances >= chances.max(1, keepdims=True) - TIE).argmax(1), after

    @torch.no_grad()
    def attention(self, observation: Observation, memory: Array | None = None) -> dict[str, Array]:
        """Returns the weights of each attention by name, for `hatt`, `gat` and `cfm`.

        The axes are the decision, the head, and then the rows or robots.
        """
        actor, tensors = copy.deepcopy(self.actor).train(), self.tensors(observation)
        actor(tensors, self.recall(memory, len(tensors.ego), actor.memory_width))
        if not (found := actor.body.attention(actor.seen(tensors))):
            raise InputError(f"a {self.name} policy has no attention; hatt, gat and cfm have")
        return {name: weights.cpu().numpy() for name, weights in found.items()}

    def fingerprint(self) -> tuple[float, ...]:
        """Returns the outputs of your own network on a fixed input, or an empty tuple for a built-in network.

        A checkpoint stores them, so that it can refuse a network whose code has changed.
        """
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
        """Returns the actions for a turn: the likeliest ones, or with `sampling` drawn ones.

        `memory` [episodes, robots, width] holds each robot's recurrent state, and is updated in place.
        """
        who = turn.episode, turn.robot
        if sampling:
            actions, _, _, memory[who] = self.get_actions(turn.observation, turn.luck, memory[who])
        else:
            actions, memory[who] = self.act(turn.observation, memory[who])
        return actions

    def player(self, *, sampling: bool = False) -> Player:
        """Returns a function from turns to actions, which keeps each robot's memory for one batch of episodes.

        It takes the likeliest actions, or with `sampling` draws them.
        """
        memory: Any = None

        def play(turn: Turn) -> Array:
            nonlocal memory
            if memory is None:
                memory = np.zeros((*turn.active.shape, self.actor.memory_width))
            memory[turn.terminated | turn.truncated] = 0
            return self.respond(turn, memory, sampling=sampling)

        return play

    def frozen(self, *, exact: bool = True) -> "Policy":
        """Returns a copy for playing, without gradients.

        An `exact` copy computes in float64, so that its decisions do not depend on the batch or the threads.
        """
        return copy.deepcopy(self).to(torch.float64 if exact else torch.float32).eval().requires_grad_(False)

    def count_parameters(self) -> int:
        """Returns the number of the actor's weights. The critic is left out, since only training needs it."""
        return sum(weights.numel() for weights in self.actor.parameters())

    def diagnostics(self) -> dict[str, float]:
        """Returns each attention's entropy and each gate's mean, from the last pass in training mode."""
        return {
            f"{name}.{figure}": value
            for name, module in self.actor.body.named_modules()
            if isinstance(module, Diagnosed)
            for figure, value in module.diagnostics().items()
        }

    def tensor(self, array: Array) -> Tensor:
        """Returns an array as a tensor on the policy's device. Floats take the policy's precision."""
        return _like(self.critic.out.weight, array)

    def tensors(self, tables: Tables) -> Tables:
        """Returns an observation or a state with each table converted as by `tensor`."""
        return type(tables)(*map(partial(_like, self.critic.out.weight), tables))

    def recall(self, memory: Array | None, count: int, width: int) -> Recall:
        """Returns the recurrent input for `count` separate decisions. Without `memory`, it is zeros of this `width`."""
        memory = np.zeros((count, width)) if memory is None else memory
        return Recall(self.tensor(memory), None)

    def arrays(self) -> dict[str, Array]:
        """Returns copies of all weights as NumPy arrays, by name."""
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def load_arrays(self, arrays: Mapping[str, Array]) -> None:
        """Replaces all weights with those that `arrays` has returned."""
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
