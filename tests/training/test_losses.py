import numpy as np
import pytest
import torch

from muster.policies.critic import RunningMoments
from muster.training import losses
from muster.training.samples import chunked_minibatches


def gae(*columns):
    return losses.gae(*(np.array(column, float)[:, None] for column in columns))[:, 0].tolist()


def test_gae_worked_out_on_paper():
    """Turn 1 is cut off by the limit and valued at 8. Turn 2 starts another episode, and terminates it.

    The errors are 1 + 2/2 - 1 = 1, 2 + 8/4 - 2 = 2 and 100 - 3 = 97. Turn 0 carries a quarter of turn 1.
    """
    assert gae([1, 2, 100], [1, 2, 3], [2, 8, 0], [0.5, 0.25, 0.5], [0.5, 0.25, 0.5], [0, 1, 1]) == [1.5, 2, 97]


def test_turns_of_the_same_moment_pass_on_all_of_the_advantage():
    assert gae([0, 5], [1, 1], [1, 0], [1, 0.5], [1, 0.5], [0, 1]) == [4, 4]


def test_clipping_stops_the_gradient_only_where_the_policy_has_moved_far_enough():
    log_probs = torch.tensor([1.5, 1.5, 0.5, 0.5]).log().requires_grad_()
    loss = losses.clipped_policy_loss(log_probs, torch.zeros(4), torch.tensor([1.0, -1, 1, -1]), 0.2)
    loss.backward()
    assert loss.item() == pytest.approx(-(1.2 - 1.5 + 0.5 - 0.8) / 4)
    assert (log_probs.grad != 0).tolist() == [False, True, True, False]


def test_a_value_gains_nothing_beyond_its_clip():
    values, old, targets = torch.tensor([1.0]), torch.zeros(1), torch.tensor([1.0])
    assert (
        losses.clipped_value_loss(values, old, targets, 0.25),
        losses.clipped_value_loss(values, old, targets, 0),
    ) == (0.75**2, 0)


def test_masked_entries_reach_no_loss():
    mask = torch.tensor([True, False])
    assert losses.utility_loss(torch.tensor([1.0, 7]), torch.tensor([3.0, torch.nan]), mask) == 4
    assert losses.gate_rate_loss(torch.tensor([0.5, 0.9]), mask, 0.25) == 0.25**2
    assert losses.gate_rate_loss(torch.tensor([0.5, 0.9]), torch.zeros_like(mask), 0.25) == 0


def test_group_advantages():
    assert losses.group_advantages(np.array([1.0, 3, 10, 10]), 2).tolist() == [-1, 1, 0, 0]


def test_running_moments():
    moments = RunningMoments(decay=1)
    moments.update(1, 1)
    moments.update(5, 25)
    assert moments.moments == (3, 2)
    assert moments.denormalise(moments.normalise(torch.tensor(9.0))) == 9


def test_minibatches_hold_each_sample_once_in_runs_of_one_owner():
    random = np.random.default_rng(0)
    owner = random.integers(0, 5, 60)
    batches = list(chunked_minibatches(owner, 4, 3, random))
    assert sorted(np.concatenate([index for index, _ in batches])) == list(range(60))
    for index, position in batches:
        for run in np.split(index, np.flatnonzero(position == 0)[1:]):
            own = np.flatnonzero(owner == owner[run[0]]).tolist()
            assert run.tolist() == own[own.index(run[0]) :][:4]


def test_n_step_returns_worked_out_on_paper():
    """Turn 2 ends an episode, valued at 16. Turn 3 is the last of the rollout."""
    rewards, next_values, ended = (np.array(each)[:, None] for each in ([1, 2, 4, 8], [10, 20, 16, 2], [0, 0, 1, 0]))
    returns = [losses.n_step_returns(rewards, next_values, 0.5, ended, steps)[:, 0].tolist() for steps in (1, 2, 5)]
    assert returns == [[6, 12, 12, 9], [1 + 1 + 5, 2 + 2 + 4, 12, 9], [1 + 1 + 1 + 2, 8, 12, 9]]


def test_thinning_keeps_every_doubtful_choice_and_weighs_one_on_average():
    luck = (np.arange(1000) + 0.5) / 1000
    for chance, kept in ((0.5, 1000), (0.95, 250), (1.0, 20)):
        weights = losses.thinned(np.full(1000, np.log(chance)), 0.2, luck)
        assert (np.count_nonzero(weights), weights.mean()) == (kept, pytest.approx(1))
