"""Stored samples, and their minibatches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat, starmap
from typing import Any, Generic, NamedTuple

import numpy as np
from torch import Tensor

from muster.arithmetic import Array
from muster.policies.layers import Recall
from muster.policies.policy import Policy, Tables
from muster.worlds.contract import select


def join(parts: Sequence[Any], reusable: Any = None) -> Any:
    """Concatenates arrays, or named tuples of them field by field.

    It overwrites `reusable`, an earlier result, if there is room: fresh memory takes far longer to touch than to fill.
    """
    if isinstance(parts[0], tuple):
        return type(parts[0])(*map(join, zip(*parts), reusable or repeat(None)))
    length = sum(map(len, parts))
    if reusable is not None and len(reusable.base) >= length:
        room = reusable.base
    else:
        room = np.empty((length, *parts[0].shape[1:]), np.result_type(*{part.dtype for part in parts}))
    return np.concatenate(parts, out=room[:length])


class Decisions(NamedTuple):
    """What the actor saw and did, in the order of play."""

    observation: Any
    memory: Array
    outcomes: Array
    log_probs: Array
    owner: Array  # a label that the decisions of one robot in one episode share
    source: Array  # the index at which each decision's advantage is found


def owners(numbers: Array, episode: Array, robot: Array, robots: int) -> Array:
    """Returns a distinct label for each robot of each episode.

    Several plays of one scenario share its number, so the label also counts their slot in the batch.
    """
    return (numbers[episode] * len(numbers) + episode) * robots + robot


def without_gaps(decisions: Decisions, kept: Array) -> Decisions:
    """Selects the `kept` decisions. A memory is replayed through consecutive ones only, so a gap begins a new owner."""
    if not decisions.memory.shape[1]:
        return select(decisions, kept)
    by_owner, owner = decisions.owner.argsort(kind="stable"), np.empty_like(decisions.owner)
    owner[by_owner] = np.cumsum(~kept[by_owner] | (np.diff(decisions.owner[by_owner], prepend=-1) != 0))
    return select(decisions._replace(owner=owner), kept)


def chunked_minibatches(
    owner: Array, chunk: int, count: int, random: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Cuts each owner's samples into runs of at most `chunk`, and deals whole runs into `count` minibatches.

    Yields the indices of each minibatch, and their positions within their runs.
    """
    by_owner = owner.argsort(kind="stable")
    position = (np.arange(len(owner)) - owner[by_owner].searchsorted(owner[by_owner])) % chunk
    run = np.cumsum(position == 0) - 1
    runs = run[-1] + 1
    minibatch_of = random.permutation(runs)[run] % count
    for number in range(count):
        # With fewer runs than minibatches some repeat, since every rank must take as many steps.
        chosen = minibatch_of == number % min(count, runs)
        yield by_owner[chosen], position[chosen]


@dataclass(frozen=True)
class Minibatch(Generic[Tables]):
    tables: Tables
    recall: Recall
    columns: list[Tensor]


class Samples(Generic[Tables]):
    """Observations or states on the policy's device, with columns such as their advantages."""

    def __init__(self, policy: Policy, tables: Tables, memory: Array, owner: Array, *columns: Array) -> None:
        self.tensor, self.owner = policy.tensor, owner
        self.tables: Tables = policy.tensors(tables)
        self.memory, self.columns = policy.tensor(memory), [policy.tensor(column) for column in columns]

    def minibatches(self, count: int, chunk: int, random: np.random.Generator) -> Iterator[Minibatch[Tables]]:
        """Returns `count` random minibatches. Their indices are drawn at once, and their tensors gathered on demand."""
        drawn = list(chunked_minibatches(self.owner, chunk if self.memory.shape[1] else 1, count, random))
        return starmap(self._gather, drawn)

    def _gather(self, chosen: Array, position: Array) -> Minibatch[Tables]:
        index = self.tensor(chosen)
        return Minibatch(
            type(self.tables)(*(table.index_select(0, index) for table in self.tables)),
            Recall(self.memory[index], self.tensor(position)),
            [column[index] for column in self.columns],
        )
