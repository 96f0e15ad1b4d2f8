"""Budgets, optimisers, presets and warm starts."""

import csv

import numpy as np
import pytest
import torch
from helpers import assert_same_arrays, brief, last_arrays, train_briefly

import muster
from muster.runs.checkpoint import section
from muster.runs.config import given_settings
from muster.runs.trainer_configs import Optimisation
from muster.training.learner import Learner
from muster.training.presets import with_presets
from muster.training.ranks import Ranks
from muster.training.rollout import Collector
from muster.worlds.registry import world_type
from muster.worlds.source import Source


def test_a_lengthened_run_equals_one_that_was_always_that_long(tmp_path):
    steady = {"mappo.decay": False, "validation.times": 2}
    short, long = train_briefly(tmp_path / "short", **steady), train_briefly(tmp_path / "long", updates=6, **steady)
    muster.train(resume=short, updates=6)
    assert (short.config.updates, short.updates) == (6, [1, 2, 3, 6])
    assert_same_arrays(last_arrays(short), last_arrays(long))
    with pytest.raises(muster.InputError, match="already had 6 updates"):
        muster.train(resume=short, updates=4)
    assert short.config.updates == 6
    muster.train(resume=short, minutes=(short.metrics[-1]["seconds"] + 0.3) / 60)
    assert short.config.updates is None
    assert short.updates[-1] == short.metrics[-1]["update"] > 6


def test_a_budget_in_decisions_ends_with_the_update_that_reaches_it(tmp_path):
    run = muster.train(brief(), decisions=200, output=tmp_path)
    assert [line["decisions"] for line in run.metrics] == [72, 144, 216]


def test_staggered_episodes_are_spread_over_their_length_and_play_on(delivery_run):
    config = with_presets(given_settings(brief(), {"env.limit": 100, "mappo.episodes": 64}))
    policy = muster.load_policy(delivery_run)
    world = world_type("delivery")(Source(config.family_settings(), 0), 64, policy.needs)
    collector = Collector(world, policy, Ranks(torch.device("cpu")), bootstrap=False)
    collector.stagger(np.random.default_rng(0))
    times = world.tables.episodes["step"]
    assert np.histogram(times, 4, (0, 100))[0].min() > 0
    assert world.turn.observation.legal.any(1).all()


def test_the_critics_own_thread_changes_nothing(tmp_path):
    settings = {"network.recurrent": True, "mappo.bootstrap": True, "env.limit": 20, "updates": 3}
    assert_same_arrays(*(last_arrays(train_briefly(tmp_path / str(n), threads=n, **settings)) for n in (1, 2)))


@pytest.mark.parametrize(
    ("setting", "value", "moves_the_actor"),
    [("critic_learning_rate", 1e-4, False), ("weight_decay", 0.5, True), ("adam_epsilon", 0.1, True)],
)
def test_a_setting_of_the_optimisers_reaches_its_networks(setting, value, moves_the_actor, tmp_path):
    usual, changed = (
        last_arrays(train_briefly(tmp_path / str(len(own)), updates=1, mappo=own)) for own in ({}, {setting: value})
    )
    actor, critic = "policy/actor.body.ego.0.weight", "policy/critic.out.weight"
    assert not np.array_equal(usual[critic], changed[critic])
    assert np.array_equal(usual[actor], changed[actor]) != moves_the_actor


def test_soap_fits_correlated_inputs_far_sooner_than_adam():
    def error(optimiser):
        torch.manual_seed(0)
        inputs = torch.randn(256, 1) + 0.02 * torch.randn(256, 12)
        targets, layer = inputs @ torch.randn(12, 4), torch.nn.Linear(12, 4, bias=False)
        config = Optimisation(optimiser=optimiser, learning_rate=0.1, adam_epsilon=1e-9)
        learner = Learner("layer", layer, config, Ranks(torch.device("cpu")))
        for step in range(150):
            learner.step([lambda: (layer(inputs) - targets).square().mean()], 1 - step / 150)
        return (layer(inputs) - targets).square().mean().item()

    assert error("soap") < error("adam") / 30


@pytest.mark.parametrize("schedule", ["learned", "every_step"])
def test_an_event_policy_warms_another_schedule_but_not_the_reverse(schedule, tmp_path):
    first = train_briefly(tmp_path / "event")
    still = {"reconfiguration": schedule, "mappo.learning_rate": 1e-12, "mappo.critic_learning_rate": 1e-12}
    warmed, cold = train_briefly(tmp_path / "warm", init_from=first, **still), train_briefly(tmp_path / "cold", **still)
    assert warmed.config.model_copy(update={"init_from": None}) == cold.config
    before, after = (section(last_arrays(run), "policy") for run in (first, warmed))
    for name in (name for name in before if name.startswith("actor.")):
        np.testing.assert_allclose(after[name], before[name], atol=1e-9)
    with pytest.raises(muster.InputError, match=f"{schedule}', not 'event'$"):
        train_briefly(tmp_path / "back", init_from=warmed, reconfiguration="event")


def test_curves_hold_the_logged_values(cli, tmp_path):
    runs = [train_briefly(tmp_path / name, validation={"times": 2}) for name in ("_a $x$", "b")]
    assert cli("curves", *(run.path for run in runs), "--output", tmp_path / "curves.csv")[0] == 0
    rows = list(csv.DictReader((tmp_path / "curves.csv").open(encoding="utf-8-sig")))
    assert [(row["run"], int(row["decisions"])) for row in rows] == [
        ("_a $x$", 72),
        ("_a $x$", 144),
        ("b", 72),
        ("b", 144),
    ]
    assert [float(row["validation_makespan"]) for row in rows] == [value for run in runs for _, value in run.curve()]
    picture = muster.curves(runs, output=tmp_path / "curves.svg", against="seconds", metric="entropy").read_text()
    assert all(f">{text}<" in picture for text in ("_a $x$", "seconds of training", "entropy"))
    assert muster.curves(runs[0], output=tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(muster.InputError, match="did you mean 'entropy'"):
        muster.curves(runs, output=tmp_path / "other.svg", metric="entropi")


@pytest.mark.parametrize(
    ("settings", "rate"),
    [
        ({}, 0.005),
        ({"reconfiguration": "every_step"}, 0.005),
        ({"policy": "mlp"}, 0.003),
        ({"mappo.learning_rate": 0.1}, 0.1),
        ({"world": "schedule", "family": "live-day"}, 0.005),
    ],
)
def test_a_warm_start_takes_smaller_steps_unless_told_otherwise(settings, rate):
    config = with_presets(given_settings({"world": "delivery", "init_from": "pretrained"}, settings))
    assert config.mappo.learning_rate == rate
