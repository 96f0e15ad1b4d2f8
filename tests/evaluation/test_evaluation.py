import csv
import json
import shutil

import numpy as np
import pytest
import scipy.stats
from helpers import STANDARD, assert_same_arrays, random_delivery, random_schedule, train_briefly

import muster
from muster.evaluation import statistics
from muster.worlds.rules import RANDOM


def test_intervals_and_tests_agree_with_scipy():
    values = np.random.default_rng(0).normal(0.3, 1, 20)
    reference = scipy.stats.ttest_1samp(values, 0)
    assert statistics.mean_interval(values) == pytest.approx(tuple(reference.confidence_interval()))
    assert statistics.paired_p_value(values) == pytest.approx(reference.pvalue)
    wilson = scipy.stats.binomtest(19, 20).proportion_ci(method="wilson")
    assert statistics.share_interval(np.arange(20) > 0) == pytest.approx(tuple(wilson))
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize("decode", ["greedy", "sample"])
@pytest.mark.parametrize("world", ["delivery", "schedule"])
def test_results_do_not_depend_on_the_batch_or_the_threads(world, decode, tmp_path):
    run = train_briefly(tmp_path / "run", world=world, network={"recurrent": True})
    scenarios = [(random_delivery if world == "delivery" else random_schedule)(seed) for seed in range(9)]
    written = set()
    for batch_size, threads in [(1, 1), (4, 2), (None, 1)]:
        options = {
            "batch_size": batch_size,
            "threads": threads,
            "decode": decode,
            "output": tmp_path / "out",
            "force": True,
        }
        muster.evaluate([run, "random", "dispatch"], scenarios=scenarios, **options)
        written.add((tmp_path / "out" / "episodes.csv").read_text())
    assert len(written) == 1


def test_generated_files_are_the_scenarios_that_evaluate_draws(tmp_path):
    muster.generate("delivery", count=5, output=tmp_path)
    drawn, saved = (
        muster.evaluate("random", world="delivery", eval_episodes=5),
        muster.evaluate("random", scenarios=tmp_path),
    )
    assert drawn.protocol["scenarios_sha256"] == saved.protocol["scenarios_sha256"]
    assert_same_arrays(drawn.results[0].episodes, saved.results[0].episodes)


def test_the_evaluation_folder(delivery_run, tmp_path):
    options = {"scenarios": STANDARD, "eval_episodes": 7, "episode_limit": 900, "checkpoints": [2, 4], "batch_size": 3}
    muster.evaluate([delivery_run, "dispatch", "dispatch"], save_plans=True, output=tmp_path, **options)
    summary = json.loads((tmp_path / "summary.json").read_text())
    rows = list(csv.DictReader((tmp_path / "episodes.csv").read_text().splitlines()))
    assert [(r["method"], r["loaded_step"], r["evaluated_episodes"]) for r in summary["results"]] == [
        ("brief@2", 2, 7),
        ("brief@4", 4, 7),
        ("dispatch", None, 7),
        ("dispatch#2", None, 7),
    ]
    makespans = np.array([float(row["makespan"]) for row in rows]).reshape(4, 7)
    sent = np.array([float(row["sent_percentage"]) for row in rows]).reshape(4, 7)
    assert makespans.max() == 900
    assert [result["test_makespan_mean"] for result in summary["results"]] == pytest.approx(makespans.mean(1))
    assert len(summary["comparisons"]) == 6
    against_rule, against_itself = summary["comparisons"][1], summary["comparisons"][-1]
    assert (against_rule["difference"], against_rule["losses"]) == (
        pytest.approx((makespans[0] - makespans[2]).mean()),
        sum((makespans[0] > makespans[2]) | (sent[0] < sent[2])),
    )
    assert (against_itself["ties"], against_itself["p_value"]) == (7, 1)
    assert muster.check(STANDARD / "delivery-40003.json", tmp_path / "plans" / "brief@4" / "delivery-40003.json").valid


def test_the_best_of_more_samples_is_never_worse(tmp_path):
    run = train_briefly(tmp_path, world="schedule")
    one, five = (
        muster.evaluate(run, config=run.config, decode="sample", samples=k).results[0].episodes["makespan"]
        for k in (1, 5)
    )
    assert (five <= one).all()
    assert five.mean() < one.mean()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"world": "schedule"}, "world 'delivery', not 'schedule'"),
        ({"reconfiguration": "every_step"}, "reconfiguration 'event', not 'every_step'; --allow"),
        ({"reconfiguration": "learned", "allow_reconfiguration_mismatch": True}, "'event', not 'learned'"),
        ({"policy": "cfm"}, "policy 'hatt', not 'cfm'"),
        ({"network": {"members": True}}, "members False, not True"),
        ({"samples": 3}, "look into the future"),
        ({"checkpoints": [3]}, r"it has \[2, 4\]"),
    ],
)
def test_a_checkpoint_is_guarded(delivery_run, options, complaint):
    with pytest.raises(muster.InputError, match=complaint):
        muster.evaluate(delivery_run, **{"world": "delivery"} | options)


def test_an_allowed_mismatch_plays_under_the_other_schedule(delivery_run):
    own, other = (
        muster.evaluate(delivery_run, world="delivery", eval_episodes=2, episode_limit=100, **options).results[0]
        for options in ({}, {"reconfiguration": "every_step", "allow_reconfiguration_mismatch": True})
    )
    assert (own.settings["reconfiguration"], other.settings["reconfiguration"]) == ("event", "every_step")
    assert own.mean("travel_dist") != other.mean("travel_dist")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [({"policy": "mlp"}, "tied to 4 robots"), ({"network": {"task_input": "full"}}, "weights for each skill")],
)
def test_a_policy_refuses_scenarios_that_its_weights_do_not_fit(settings, complaint, tmp_path):
    with pytest.raises(muster.InputError, match=complaint):
        muster.plan(random_delivery(2), train_briefly(tmp_path, **settings))


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda data: b"\x80\x04K\x01."],
    ids=["cut", "flipped", "pickle"],
)
def test_a_damaged_checkpoint_is_refused(delivery_run, damage, tmp_path):
    path = shutil.copy(delivery_run.checkpoint_path(), tmp_path / "policy.safetensors")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(muster.InputError, match=r"policy\.safetensors: damaged"):
        muster.load_policy(path)


def test_a_world_refuses_an_illegal_action():
    world = muster.make_world("delivery", batch=2)
    actions = RANDOM.act(world, world.reset())
    for wrong in ([actions[0], 1], [actions[0], -5], [actions[0], 99], actions[:1], actions + 0.0):
        with pytest.raises(muster.InputError):
            world.step(wrong)


def test_any_metric_can_be_compared(tmp_path):
    options = {"world": "delivery", "eval_episodes": 6}
    done = muster.evaluate(["dispatch", "random"], **options, metric="sent_percentage", output=tmp_path)
    [comparison], (first, second) = done.comparisons, (each.mean("sent_percentage") for each in done.results)
    assert (comparison.difference, comparison.wins, comparison.caveat) == (pytest.approx(first - second), 6, "")
    assert "Higher sent_percentage is better. dispatch has the best mean." in (tmp_path / "table.md").read_text()
    assert not muster.evaluate("dispatch", **options, metric="travel_dist").maximise
    with pytest.raises(muster.InputError, match=r"'travel'.*travel_dist"):
        muster.evaluate("dispatch", **options, metric="travel")
