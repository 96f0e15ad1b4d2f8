import errno
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from helpers import MUSTER, assert_same_arrays, brief, flags, last_arrays, train_briefly

import muster
from muster.runs.config import given_settings
from muster.training import losses
from muster.training.learner import Diverged
from muster.training.log import Log
from muster.training.loop import Loop, validator
from muster.training.mappo import Mappo
from muster.training.presets import with_presets
from muster.training.ranks import Ranks
from muster.training.samples import Samples, join, without_gaps
from muster.training.train import new_policy
from muster.training.worlds import source_of

RECURRENT_GATED = {"network.recurrent": True, "reconfiguration": "learned", "network.gate": "hierarchical"}


def mappo(**settings):
    config = with_presets(given_settings(brief(**settings), {}))
    source = source_of(config, None, 0, "train")
    return Mappo(config, new_policy(config, source), source, Ranks(torch.device("cpu")))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        RECURRENT_GATED,
        RECURRENT_GATED | {"order": "simultaneous"},
        {"world": "schedule", "network.recurrent": True},
    ],
    ids=str,
)
def test_recomputed_log_probabilities_and_values_equal_the_stored_ones(settings):
    trainer, random = mappo(**settings), np.random.default_rng(0)
    policy = trainer.policy
    for weights in policy.parameters():
        weights.data += 0.2 * torch.cos(torch.arange(weights.numel())).view_as(weights)
    trainer.collector.collect(5, Log())
    decisions, turns = trainer.collector.collect(70, Log())
    assert turns.ended.any()
    made = Samples(
        policy, decisions.observation, decisions.memory, decisions.owner, decisions.outcomes, decisions.log_probs
    )
    for batch in made.minibatches(3, 5, random):
        torch.testing.assert_close(
            policy.evaluate_actions(batch.tables, batch.columns[0], batch.recall).log_probs,
            batch.columns[1],
            atol=1e-4,
            rtol=0,
        )
    for batch in Samples(policy, turns.state, turns.memory, turns.owner, turns.values).minibatches(3, 5, random):
        torch.testing.assert_close(policy.critic(batch.tables, batch.recall)[0], batch.columns[0], atol=1e-4, rtol=1e-4)


def test_a_memory_is_not_replayed_over_decisions_that_were_left_out():
    trainer, random = mappo(network={"recurrent": True}), np.random.default_rng(0)
    for weights in trainer.policy.parameters():
        weights.data += 0.2 * torch.cos(torch.arange(weights.numel())).view_as(weights)
    decisions, _ = trainer.collector.collect(40, Log())
    kept = without_gaps(decisions, random.random(len(decisions.owner)) < 0.6)
    made = Samples(trainer.policy, kept.observation, kept.memory, kept.owner, kept.outcomes, kept.log_probs)
    for batch in made.minibatches(2, 8, random):
        found = trainer.policy.evaluate_actions(batch.tables, batch.columns[0], batch.recall).log_probs
        torch.testing.assert_close(found, batch.columns[1], atol=1e-4, rtol=0)


def test_values_are_clipped_around_what_the_critic_said_however_the_normaliser_moves(monkeypatch):
    trainer, seen, clipped = mappo(), [], losses.clipped_value_loss
    monkeypatch.setattr(losses, "clipped_value_loss", lambda *given: seen.append(given[:2]) or clipped(*given))
    trainer.update(1, 0.0, Log())
    torch.testing.assert_close(*seen[0], atol=1e-4, rtol=0)


def test_files_that_are_validated_on_are_not_trained_on(tmp_path, monkeypatch):
    module, setups = sys.modules["muster.training.train"], []
    files = muster.generate("delivery", count=10, output=tmp_path / "own", env={"limit": 9})
    monkeypatch.setattr(module, "Loop", lambda *parts: setups.append(parts[0]) or Loop(*parts))
    monkeypatch.setattr(module, "validator", lambda *given: setups.append(given[0]) or validator(*given))
    train_briefly(tmp_path / "run", scenarios=tmp_path / "own")
    validated, trained = setups[0].names, [scenario.name for scenario in setups[1].source.scenarios]
    assert (len(validated), sorted(validated + trained)) == (2, [scenario.name for scenario in files])


def test_loading_a_policy_leaves_the_callers_generators_alone(delivery_run, monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: pytest.fail("CUDA was seeded"))
    before = torch.get_rng_state()
    muster.load_policy(delivery_run)
    assert torch.equal(torch.get_rng_state(), before)


def test_joining_reuses_spent_memory_that_has_room_and_leaves_nothing_stale():
    spent = None
    for rows, fits in [(4, False), (2, True), (4, True), (5, False)]:
        parts = [np.full((rows, 3), rows), np.full((1, 3), -rows)]
        joined = join(parts, spent)
        np.testing.assert_array_equal(joined, np.concatenate(parts), strict=True)
        assert np.shares_memory(joined, spent) == fits
        spent = joined


def test_memory_is_cleared_exactly_when_an_episode_restarts():
    decisions, _ = mappo(**RECURRENT_GATED).collector.collect(70, Log())
    first = np.zeros(len(decisions.owner), bool)
    first[np.unique(decisions.owner, return_index=True)[1]] = True
    np.testing.assert_array_equal(~decisions.memory.any(1), first)


@pytest.mark.parametrize("bootstrap", [False, True])
def test_only_a_truncated_episode_is_bootstrapped_and_only_when_asked(bootstrap):
    collector = mappo(
        **{"mappo.bootstrap": bootstrap, "mappo.episodes": 64, "env.tasks": 1, "env.limit": 120}
    ).collector
    log = Log()
    _, turns = collector.collect(40, log)
    succeeded = np.array(log.figures["train_success"], bool)
    assert 0 < succeeded.mean() < 1
    np.testing.assert_array_equal(turns.next_values[turns.ended] != 0, ~succeeded & bootstrap)


def test_a_perfect_critic_gives_zero_advantage_whatever_the_normalisation():
    """Each turn pays -1, and the number of turns left is known."""
    trainer = mappo(**{"world": "schedule", "family": "sa-bt-1-1-5", "network.idle": "fallback"})
    critic, world = trainer.policy.critic, trainer.collector.world
    critic.returns.update(-40, 1700)
    critic.forward = lambda state, recall: (critic.returns.normalise(-state.tasks_mask.sum(1).double()), recall.memory)
    advance = world.advance
    world.advance = lambda *choice: advance(*choice)._replace(reward=-np.ones((world.batch, 1)))
    _, turns = trainer.collector.collect(trainer.settings.turns, Log())
    np.testing.assert_allclose(trainer.returns(turns) - turns.values, 0, atol=1e-9)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        RECURRENT_GATED,
        RECURRENT_GATED | {"mappo.thinning": 0.9, "mappo.stagger": True},
        {"world": "schedule", "trainer": "reinforce", "reinforce.baseline": "greedy", "reinforce.challenge_every": 2},
    ],
    ids=str,
)
def test_resuming_is_exact(settings, tmp_path):
    run = train_briefly(tmp_path / "run", updates=6, validation={"times": 2}, **settings)
    expected, metrics = last_arrays(run), run.metrics
    run.checkpoint_path(6).unlink()
    muster.train(resume=run)
    assert_same_arrays(last_arrays(run), expected)
    assert [line | {"seconds": 0} for line in run.metrics] == [line | {"seconds": 0} for line in metrics]


def test_validation_does_not_disturb_training(tmp_path):
    runs = [train_briefly(tmp_path / str(times), updates=4, validation={"times": times}) for times in (1, 4)]
    assert [run.updates for run in runs] == [[4], [1, 2, 3, 4]]
    assert_same_arrays(*map(last_arrays, runs))


def test_the_best_checkpoint_is_the_best_on_validation(tmp_path):
    run = train_briefly(tmp_path / "run", world="schedule", updates=8, validation={"times": 8, "episodes": 16})
    best = min(reversed(run.metrics), key=lambda line: line["validation_makespan"])
    assert run.checkpoint_path() == run.checkpoint_path(best["update"])


def test_the_three_splits_share_no_scenario():
    drawn = [
        muster.generate("delivery", count=20, seed=seed, split=split)
        for split in ("train", "validation", "test")
        for seed in (0, 1)
    ]
    assert len({scenario.depots for scenarios in drawn for scenario in scenarios}) == 120


@pytest.mark.parametrize(("trainer", "updates"), [("mappo", 12), ("reinforce", 25)])
def test_training_learns(trainer, updates, tmp_path):
    settings = {
        "mappo.episodes": 64,
        "mappo.turns": 32,
        "mappo.minibatches": 8,
        "reinforce.scenarios": 6,
        "reinforce.group": 6,
        "reinforce.learning_rate": 0.01,
    }
    run = train_briefly(
        tmp_path / "run", world="schedule", family="sa-bt-6-3-8", trainer=trainer, updates=updates, **settings
    )
    against_nearest = muster.evaluate([run, "nearest"], config=run.config).comparisons[0]
    assert against_nearest.ci[1] < 0


def test_a_non_finite_update_stops_and_keeps_the_last_good_checkpoint(tmp_path, monkeypatch):
    returns, calls = Mappo.returns, iter(range(99))
    monkeypatch.setattr(Mappo, "returns", lambda *given: returns(*given) * (np.nan if next(calls) == 2 else 1))
    with pytest.raises(Diverged, match=r"update 3.*not finite"):
        train_briefly(tmp_path, updates=4, validation={"times": 4})
    assert muster.Run(tmp_path).updates == [1, 2]
    assert all(weights.isfinite().all() for weights in muster.load_policy(tmp_path).parameters())


@pytest.mark.parametrize("failing_write", range(1, 6))
def test_a_full_disk_at_any_write_leaves_a_run_that_resumes(failing_write, delivery_run, tmp_path, monkeypatch):
    writes = iter(range(99))

    def fsync(_):
        if next(writes) == failing_write:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fsync)
        train_briefly(tmp_path, updates=4, validation={"times": 2})
    with (tmp_path / "metrics.jsonl").open("a") as log:
        log.write('{"update": 9, "deci')
    run = muster.train(resume=tmp_path)
    assert_same_arrays(last_arrays(run), last_arrays(delivery_run))
    assert [line["update"] for line in run.metrics] == [1, 2, 3, 4]
    assert run.checkpoint_path().name == delivery_run.checkpoint_path().name


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda sent: sent.name)
def test_a_stopped_process_resumes_to_the_same_weights(sent, tmp_path):
    settings, run = (
        brief(updates=40, validation={"times": 8 if sent == signal.SIGKILL else 1}),
        muster.Run(tmp_path / "stopped"),
    )
    with subprocess.Popen(
        [*MUSTER, "train", "--output", run.path, *flags(settings)], stderr=subprocess.PIPE, text=True
    ) as process:
        while len(run.metrics) < 12 and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(sent)
        said = process.stderr.read()
    assert 0 < run.updates[-1] < 40
    if sent != signal.SIGKILL:
        assert (process.returncode, "--resume" in said, run.updates[-1]) == (130, True, len(run.metrics))
    assert_same_arrays(
        last_arrays(muster.train(resume=run)), last_arrays(muster.train(settings, output=tmp_path / "whole"))
    )


def test_a_run_is_neither_overwritten_nor_resumed_under_other_settings(delivery_run):
    with pytest.raises(muster.InputError, match="--force"):
        train_briefly(delivery_run.path)
    with pytest.raises(muster.InputError, match="seed 0, not 5"):
        muster.train(resume=delivery_run, seed=5)


def test_training_on_scenario_files_from_widened_weights(delivery_run, tmp_path):
    muster.generate("delivery", count=3, output=tmp_path / "own", env={"limit": 50})
    settings = {"scenarios": str(tmp_path / "own"), "init_from": str(delivery_run.path), "mappo.learning_rate": 1e-12}
    widened = train_briefly(tmp_path / "run", network={"task_input": "full"}, **settings)
    assert muster.evaluate([widened, delivery_run], world="delivery", eval_episodes=4).results[0].episodes[
        "travel_dist"
    ] == pytest.approx(
        muster.evaluate(delivery_run, world="delivery", eval_episodes=4).results[0].episodes["travel_dist"]
    )
    with pytest.raises(muster.InputError, match=r"network\.members False, not True"):
        train_briefly(tmp_path / "other", network={"members": True}, **settings)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("settings", [{}, RECURRENT_GATED, {"trainer": "reinforce", "policy": "cfm"}], ids=str)
def test_a_run_trained_on_cuda_resumes_there_and_plays_alike_on_the_cpu(settings, tmp_path):
    run = train_briefly(tmp_path, device="cuda", validation={"times": 2}, **settings)
    run.checkpoint_path(2).unlink()
    muster.train(resume=run)
    played = [muster.evaluate(run, config=run.config, device=device).results[0].episodes for device in ("cpu", "cuda")]
    assert_same_arrays(*played)
