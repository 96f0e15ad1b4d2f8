import numpy as np
import pytest
import torch
from helpers import ROOT

import muster

UNET = {"policy": "unet", "network.images.frame": "robot"}


def chances(policy, scores):
    """Of each row, if the U-Net gave each cell these scores."""
    seen = muster.make_world("delivery", batch=4, needs=policy.needs).reset().observation
    body = policy.actor.body
    body.head.register_forward_hook(lambda _, __, out: scores.view(1, 1, 21, 21).expand_as(out))
    torch.nn.init.zeros_(body.within_cell[-1].weight)
    return seen, policy.chances(seen)[0]


def test_the_robot_is_in_the_middle_of_its_own_frame():
    seen, _ = chances(muster.make_policy("delivery", **UNET), torch.zeros(441))
    assert seen.cell[:, 0].tolist() == [220] * 4


def test_a_cell_stands_for_the_legal_target_nearest_to_it():
    scores = torch.randn(441, generator=torch.Generator().manual_seed(0))
    seen, found = chances(muster.make_policy("delivery", **UNET, **{"network.actions": "cells"}), scores)
    for cells, shares in zip(seen.cell.astype(int), found):
        offered = cells[shares > 0]
        away = [np.hypot(np.arange(441) // 21 - cell // 21, np.arange(441) % 21 - cell % 21) for cell in offered]
        expected = np.bincount(offered[np.argmin(away, 0)], scores.softmax(0), 441)
        assert np.bincount(cells, shares, 441) == pytest.approx(expected, abs=1e-5)


def test_the_factors_multiply_the_logits():
    plain, factored = (
        muster.make_policy("delivery", **UNET, **{"network.agent_distance_exp": factor}) for factor in (1, 0.5)
    )
    (seen, before), (_, after) = chances(plain, torch.ones(441)), chances(factored, torch.ones(441))
    offered = before[0] > 0
    distances = np.hypot(seen.cell[0] // 21 - 10, seen.cell[0] % 21 - 10)[offered]
    assert np.ptp(np.log(after[0, offered] / before[0, offered]) - 0.5**distances) < 1e-5


@pytest.mark.parametrize("name", ["delivery", "delivery-published"])
def test_a_recipe_trains_and_its_checkpoints_are_found_by_steps(name, tmp_path):
    short = {"env.limit": 6, "mappo.episodes": 2, "mappo.turns": 8, "mappo.pieces": 2, "mappo.minibatches": 1}
    validation = {"episodes": 1, "times": 2}
    config = ROOT / "configs" / f"marl-mrt2a-{name}.yaml"
    run = muster.train(config, **short, validation=validation, updates=2, threads=1, output=tmp_path)
    steps = [line["steps"] for line in run.metrics]
    assert name == "delivery" or steps == [12, 24]  # two whole episodes each
    options = {"eval_episodes": 1, "episode_limit": 5, "checkpoint_unit": "steps"}
    found = muster.evaluate(run, world="delivery", checkpoints=[steps[0] + 1, 10**6], **options)
    assert [result.loaded_step for result in found.results] == steps
