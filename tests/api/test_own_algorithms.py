"""The examples of a trainer, a loss, rewards for each robot and a loop of one's own."""

import json
import runpy

import numpy as np
import pytest
import torch
from helpers import ROOT

import muster
from muster.runs.trainer_configs import MappoConfig
from muster.training.robot_rollout import Passage, Valued, chained_advantages

EXAMPLES = ROOT / "examples"
IMITATION, RANGING, FUEL = (
    f"{EXAMPLES / name}" for name in ("own_trainer.py:Imitation", "own_loss.py:Ranging", "own_rewards.py:Fuel")
)
SMALL = {"threads": 1, "env": {"robots": 4, "tasks": 4}, "validation": {"episodes": 4, "times": 2}}


def weights(run):
    return muster.load_policy(run.checkpoint_path(run.updates[-1]), allow_code=True).arrays()


def test_imitation_learns_and_resumes_to_the_same_weights(tmp_path):
    settings = SMALL | {"world": "delivery", "trainer": IMITATION, "own": {"teacher": "dispatch", "episodes": 16}}
    whole = muster.train(**settings, updates=6, output=tmp_path / "whole")
    assert whole.metrics[-1]["imitation_loss"] < 0.7 * whole.metrics[0]["imitation_loss"]
    expected = weights(whole)
    whole.checkpoint_path(6).unlink()
    with pytest.raises(muster.InputError, match="name it again with --trainer"):
        muster.train(resume=whole.path)
    for name, array in weights(muster.train(resume=whole.path, trainer=IMITATION)).items():
        np.testing.assert_array_equal(array, expected[name])


def test_settings_of_ones_own_are_checked_and_saved(tmp_path):
    with pytest.raises(muster.InputError, match=r"own of Imitation.*'techer'.*teacher"):
        muster.train(world="delivery", trainer=IMITATION, own={"techer": "x"}, updates=1, output=tmp_path)
    with pytest.raises(muster.InputError, match="search plans a whole scenario"):
        muster.train(
            **SMALL, world="delivery", trainer=IMITATION, own={"teacher": "search"}, updates=1, output=tmp_path
        )
    assert muster.make_policy("delivery", policy=RANGING).config.own == {"weight": 0.1}


def test_a_study_sweeps_a_networks_own_setting_beside_a_trainer_and_reports_what_differs(tmp_path):
    cells = {
        "light": {"policy": RANGING, "network.own.weight": 0.1},
        "heavy": {"policy": RANGING, "network.own.weight": 10},
        "pupil": {"trainer": IMITATION, "own.teacher": "dispatch"},
    }
    design = {
        "base": SMALL | {"world": "delivery", "updates": 1, "mappo": {"episodes": 8}},
        "axes": {"idea": cells},
        "seeds": [0],
        "metric": "sent_percentage",
        "evaluate": {"eval_episodes": 4},
        "tests": {"large": {"env": {"robots": 12}, "eval_episodes": 4}},
    }
    done = muster.study(design, output=tmp_path)
    light, heavy = (muster.Run(tmp_path / "cells" / name / "seed-0" / "run").metrics[0] for name in ("light", "heavy"))
    assert 0 < 10 * light["network_loss"] < heavy["network_loss"]
    assert (done.metric, done.maximise, done.comparisons[0].caveat) == ("sent_percentage", True, "")
    counts = [result["parameters"] for result in json.loads((tmp_path / "summary.json").read_text())["results"]]
    assert counts[0] == counts[2] + muster.make_policy("delivery").config.width + 1
    table = (tmp_path / "table.md").read_text()
    assert "| network.own.weight | 10.0 | heavy |" in table
    assert "| mappo.learning_rate | 0.025 | pupil |" in table
    assert "by the number of robots, on the main trial (4), large (12)" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("trainer", ["mappo", "ippo", "reinforce"])
def test_a_reward_for_each_robot_counts_beyond_its_first_column(trainer, tmp_path):
    def trained(fine):
        class Fined(muster.DeliveryWorld):
            def advance(self, episode, robot, actions):
                outcome = super().advance(episode, robot, actions)
                rewards = outcome.reward.repeat(4, 1)
                rewards[episode, robot] -= fine * actions * (robot == 3)
                return outcome._replace(reward=rewards)

        sizes = {"mappo": {"episodes": 8}, "reinforce": {"scenarios": 1, "group": 3}}
        run = muster.train(**SMALL, **sizes, world=Fined, trainer=trainer, updates=1, output=tmp_path / str(fine))
        return muster.load_policy(run.checkpoint_path(1)).actor.state_dict().values()

    assert not all(map(torch.equal, trained(0), trained(1)))


def test_a_reward_of_another_shape_is_refused_and_a_teams_is_the_mean():
    class Odd(muster.DeliveryWorld):
        def advance(self, episode, robot, actions):
            return super().advance(episode, robot, actions)._replace(reward=np.zeros((self.batch, 3)))

    with pytest.raises(muster.InputError, match=r"reward of the shape \[\d+, 3\]"):
        muster.check_world(Odd)
    world = muster.make_world(FUEL)
    turn = world.reset()
    while not turn.elapsed[0]:
        turn = world.step(turn.observation.legal.cumsum(1).argmax(1))
    assert len(set(turn.robot_reward[0])) > 1
    assert turn.reward[0, 0] == pytest.approx(turn.robot_reward.mean())


def test_advantages_follow_each_robots_own_decisions():
    """Robot 0 decides in turns 0 and 2, and robot 1 in turn 1. The episode then ends."""
    valued = [
        Valued(np.array([0]), np.array([robot]), None, None, np.array([v])) for robot, v in [(0, 1), (1, 2), (0, 3)]
    ]
    rewards = [[[1.0, 10]], [[2.0, 20]], [[4.0, 40]]]
    passages = [
        Passage(np.array(each), np.ones(1), np.array([turn == 2]), np.array([False]))
        for turn, each in enumerate(rewards)
    ]
    settings = MappoConfig(discount=0.5, gae_lambda=0.5)
    advantages, is_closed = chained_advantages(valued, passages, settings)
    assert advantages.tolist() == [1 + 2 / 2 + (3 + 1 / 4) / 4 - 1, 20 + 40 / 2 - 2, 4 - 3]
    assert is_closed.all()
    assert chained_advantages(valued[:2], passages[:2], settings)[1].tolist() == [False, False]


def test_ippos_critic_reads_one_robots_observation():
    policy = muster.make_policy("delivery", trainer="ippo")
    seen = muster.make_world("delivery", batch=3, needs=policy.needs).reset().observation
    values = policy.get_values(seen)[0]
    seen.tasks[0] *= 2
    assert (policy.get_values(seen)[0] != values).tolist() == [True, False, False]


def test_a_policy_from_ones_own_loop_is_saved_evaluated_and_exported(tmp_path):
    path = tmp_path / "mine.safetensors"
    in_memory, saved, random = runpy.run_path(EXAMPLES / "own_loop.py")["main"](path, turns=60).results
    assert in_memory.mean("sent_percentage") == saved.mean("sent_percentage") > 1.5 * random.mean("sent_percentage")
    policy = muster.load_policy(path)
    with pytest.raises(muster.InputError, match="force"):
        muster.save_policy(policy, path)
    again = muster.load_policy(muster.export(policy, output=tmp_path / "again.safetensors"))
    assert all(map(np.array_equal, policy.arrays().values(), again.arrays().values()))
