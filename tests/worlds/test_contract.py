import numpy as np
import pytest
from helpers import ROOT, SMALL

import muster
from muster.worlds.rules import RANDOM

WORLDS = [*SMALL, f"{ROOT}/examples/own_world.py:Rail"]


def under_way(name):
    world = muster.make_world(name, batch=3, **SMALL.get(name, {}))
    turn = world.reset()
    for _ in range(2):
        turn = world.step(RANDOM.act(world, turn))
    return world


def finish(world, act=lambda world, turn: turn.observation.legal[:, ::-1].cumsum(1)[:, ::-1].astype(bool).sum(1) - 1):
    """By default, everybody takes its last legal row."""
    turn, actions = world.turn, []
    while len(turn.episode):
        actions.append(act(world, turn))
        turn = world.step(actions[-1])
    return world.metrics()[world.metric], np.concatenate(actions).tolist()


@pytest.mark.parametrize("name", WORLDS, ids=lambda name: name[-8:])
def test_a_fork_and_a_given_state_play_on_as_the_world_does_and_leave_it_alone(name):
    world = under_way(name)
    forked, _ = finish(world.fork([2, 0, 2]))
    given, _ = finish(type(world).from_state(world.tables, world.needs, world.cadence))
    own, _ = finish(world)
    assert (forked.tolist(), given.tolist()) == (own[[2, 0, 2]].tolist(), own.tolist())


@pytest.mark.parametrize("name", WORLDS, ids=lambda name: name[-8:])
def test_each_fork_has_its_own_luck_which_a_seed_repeats(name):
    world = under_way(name)
    twins = world.fork([1, 1]).turn
    assert len({*twins.luck, *world.turn.luck}) == len(twins.luck) + len(world.turn.luck)
    plays = [finish(world.fork([1], seed=seed), RANDOM.act)[1] for seed in (0, 0, 1)]
    assert plays[0] == plays[1] != plays[2]
    with pytest.raises(muster.InputError, match="from 0 to 2"):
        world.fork([3])
