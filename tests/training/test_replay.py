"""The replay buffer against a plain list of turns, and the trainer that learns from it."""

import numpy as np
import pytest
from helpers import SMALL, last_arrays, train_briefly

import muster
from muster.evaluation.statistics import interquartile_estimate
from muster.worlds.contract import select
from muster.worlds.rules import RANDOM

QMIX = {"trainer": "qmix", "qmix": {"episodes": 4, "turns": 4, "n_steps": 3, "minibatch": 16, "capacity": 512}}


@pytest.mark.parametrize(("name", "order"), [("delivery", "in_turn"), ("delivery", "simultaneous"), ("grid", None)])
@pytest.mark.parametrize("n_steps", [1, 4])
def test_each_sample_is_a_stretch_of_the_latest_turns(name, order, n_steps):
    world = muster.make_world(name, batch=3, order=order, **SMALL[name])
    world.reset(restart=True)
    replay, played = muster.Replay(world, capacity=90), []
    for _ in range(60):
        before, state = world.turn, world.state()
        actions = RANDOM.act(world, before)
        played.append((before, state, actions, replay.step(actions)))

    def transition(first, episode):
        reward, worth = 0, 1
        for *_, after in played[first : first + n_steps]:
            reward += worth * after.reward[episode, 0]
            worth *= 0.9 ** after.elapsed[episode] * (not after.terminated[episode] and not after.truncated[episode])
        (turn, state, actions, _), (later, next_state, *_) = played[first], played[first + n_steps]
        now, then = turn.episode == episode, later.episode == episode
        seen = select(turn.observation, now), select(later.observation, then)
        return fingerprint(select(state, episode), select(next_state, episode), *seen, [actions[now]], reward, worth)

    held = range(60 - len(replay) // 3, 60 - n_steps)
    assert sum(len(turn.robot) for turn, *_ in played[held.start :]) <= 90
    assert sum(len(turn.robot) for turn, *_ in played[held.start - 1 :]) > 90
    batch = replay.sample(1500, np.random.default_rng(0), n_steps=n_steps, discount=0.9)
    sampled = {
        fingerprint(
            select(batch.state, number),
            select(batch.next_state, number),
            select(batch.observation, batch.turn == number),
            select(batch.next_observation, batch.next_turn == number),
            [batch.actions[batch.turn == number]],
            batch.reward[number],
            batch.discount[number],
        )
        for number in range(1500)
    }
    assert sampled == {transition(first, episode) for first in held for episode in range(3)}


def fingerprint(*parts):
    *tables, reward, discount = parts
    return b"".join(table.tobytes() for part in tables for table in part), round(reward, 9), round(discount, 9)


def test_a_replay_says_what_it_lacks():
    world = muster.make_world("delivery", batch=4)
    world.reset()
    with pytest.raises(muster.InputError, match="restart=True"):
        muster.Replay(world)
    world.reset(restart=True)
    with pytest.raises(muster.InputError, match="the limit is 8"):
        muster.Replay(world, 10**9)
    with pytest.raises(muster.InputError, match="below the 0 turns held"):
        muster.Replay(world).sample(1, np.random.default_rng(0))


@pytest.mark.parametrize(
    "settings",
    [
        {"world": "schedule"},
        {"world": "grid"},
        {"order": "simultaneous", "reconfiguration": "learned", "network.gate": "hierarchical"},
        {"env.radio": {"loss": 0.5}},
    ],
)
def test_qmix_trains_in_every_world_and_resumes(settings, tmp_path):
    run = train_briefly(tmp_path / "run", **QMIX, **settings)
    before = last_arrays(run)
    after = last_arrays(muster.train(resume=run.path, updates=4))
    assert all((before[name] != after[name]).any() for name in ("trainer/mixer/weight", "policy/critic.out.weight"))


def test_qmix_learns(tmp_path):
    small = {"world": "delivery", "env": {"robots": 4, "tasks": 6, "limit": 1500}}
    run = muster.train(trainer="qmix", decisions=150_000, validation={"times": 1}, threads=1, output=tmp_path, **small)
    learned, nearest = muster.evaluate([run, "nearest"], eval_episodes=64, **small).results
    assert learned.mean("makespan") < 0.8 * nearest.mean("makespan")


def test_the_interquartile_mean_ignores_the_tails():
    estimate, (low, high) = interquartile_estimate(np.array([[1, 2, 3, 4], [5, 6, 7, 10**6]]))
    assert estimate == 4.5 and 1 <= low < 4.5 < high
    assert interquartile_estimate(np.array([[7.0]])) == (7, None)
