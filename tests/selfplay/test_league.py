import csv
import importlib
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import (
    STANDARD,
    assert_same_arrays,
    brief,
    last_arrays,
    random_delivery,
    train_briefly,
)

import muster
from muster.evaluation.ratings import bradley_terry
from muster.problems.delivery.scenario import DeliveryPlan
from muster.runs.checkpoint import Checkpoint, section
from muster.selfplay import Pool
from muster.selfplay.samplers import SAMPLERS
from muster.worlds.rules import RANDOM

RECORDS = [(1, 0, 9), (4, 2, 4), (7, 1, 2), (0, 0, 0)]  # each opponent's wins, ties and losses
CONTESTED = {"world": "delivery", "family": "contested"}


def play(pool, opponent, *scores):
    for score in scores:
        pool.record(opponent, score)


@pytest.mark.parametrize(
    ("settings", "stage", "expected"),
    [
        ({"sampler": "latest"}, 1, [0, 0, 0, 1]),
        ({"sampler": "naive"}, 1, [0.0667, 0.0667, 0.0667, 0.8]),
        ({"sampler": "ratio"}, 1, [0.0421, 0.0632, 0.0947, 0.8]),
        ({"sampler": "win_rate"}, 1, [0.0732, 0.2683, 0.3902, 0.2683]),
        ({"sampler": "variance"}, 1, [0.1443, 0.3063, 0.2430, 0.3063]),
        ({"sampler": "variance", "max_snapshots": 2}, 1, [0, 0, 0.4424, 0.5576]),
        ({"sampler": "staged"}, 1, [0.0117, 0.1567, 0.3316, 0.5]),
        ({"sampler": "staged", "anchor": 0}, 2, [0.3, 0.1701, 0.3598, 0.1701]),
    ],
)
def test_samplers_give_the_values_of_the_original(settings, stage, expected):
    pool = Pool(snapshots=4, **settings)
    for opponent, (wins, ties, losses) in enumerate(RECORDS):
        play(pool, opponent, *[0] * wins, *[0.5] * ties, *[1] * losses)
    pool.stage = stage
    assert pool.probabilities() == pytest.approx(expected, abs=6e-5)


def test_quality_falls_when_an_older_opponent_loses():
    pool = Pool("quality", snapshots=5, episodes=8)
    play(pool, 0, 1, 1)
    assert pool.qualities == pytest.approx([0.7417, 1], abs=6e-5)
    assert pool.probabilities() == pytest.approx([0.0872, 0.1128, 0.2667, 0.2667, 0.2667], abs=6e-5)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("settings", [{}, {"fixed": 2, "max_snapshots": 1, "anchor": 0, "latest_weight": 0}])
def test_every_sampler_gives_a_distribution_at_every_size(sampler, settings):
    pool, random = Pool(sampler, **settings), np.random.default_rng(0)
    for size in [*range(12), 2000]:
        while len(pool) < size:
            pool.add_snapshot()
        for pool.stage in (1, 2):
            play(pool, random.integers(len(pool)), *[1] * 50)
            chances = pool.probabilities()
            assert (chances.sum(), chances.min() >= 0, len(chances)) == (pytest.approx(1), True, len(pool))


def test_fixed_opponents_keep_their_own_results_and_their_place():
    pool = Pool("win_rate", fixed=2, snapshots=3, max_snapshots=1)
    play(pool, 0, 1)
    assert pool.probabilities() == pytest.approx([0.2, 0.4, 0, 0, 0.4])


def test_promotion_goes_through_two_stages_and_survives_a_restore():
    settings = {"fixed": 1, "anchor": 0, "window": 14, "recent_window": 16}
    pool = Pool(**settings)
    play(pool, 1, 1, 1, 1)
    assert not pool.promote(1)  # too few games
    play(pool, 1, 0)
    assert pool.promote(2)  # 3 >= 0.6 * 5, with only one snapshot
    play(pool, 2, 1, 1, 1, 1)
    assert (pool.promote(3), pool.stage) == (False, 2)
    play(pool, 0, *[1] * 9)
    assert not pool.promote(4)  # games against the anchor do not count
    restored = Pool(**settings)
    restored.restore(json.loads(json.dumps(pool.state())))
    play(restored, 1, 1, 0)
    assert not restored.promote(5)  # nor do those of stage 1
    play(restored, 1, 1, 1, 1, 1)
    assert (restored.promote(5), restored.stage, len(restored), len(restored.recent)) == (True, 1, 4, 0)
    timed = Pool("ratio", interval=3)
    assert [timed.promote(update) for update in range(1, 7)] == [False, False, True] * 2


def test_samplers_need_neither_torch_nor_a_world():
    script = "import sys, muster.selfplay; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "muster.selfplay.samplers" in modules
    assert not {"torch", "numba", "muster.worlds"} & set(modules)


def rivals(scenario):
    data = scenario.model_dump()
    mirrored = [robot | {"name": f"{robot['name']}b", "fleet": "b", "rate": 1} for robot in data["robots"]]
    return muster.load_scenario(data | {"robots": [robot | {"fleet": "a"} for robot in data["robots"]] + mirrored})


def test_the_last_of_a_task_is_split_in_proportion_and_each_fleet_needs_its_own_skills():
    here = {"position": [0, 0], "speed": 1, "capacity": 9}
    robots = [
        {"name": "a", "rate": 3, "skills": {"s": 1}},
        {"name": "b"},
        {"name": "key", "skills": {"s": 1}, "capacity": 0},
    ]
    scenario = {
        "world": "delivery",
        "depots": [{"name": "d", "position": [0, 0]}],
        "robots": [here | robot | {"fleet": fleet} for robot, fleet in zip(robots, "abb")],
        "tasks": [{"name": "t", "position": [0, 0], "amount": 5, "needs": {"s": 1}}],
    }
    metrics = muster.check(scenario, DeliveryPlan(decisions=[(0, "a", "t"), (0, "b", "t"), (1, "key", "t")])).metrics
    assert (metrics["delivered_a"], metrics["delivered_b"]) == (3 + 1.5, 0.5)


def test_the_kernel_agrees_with_the_checker_on_two_fleets():
    for seed in range(40):
        assert muster.plan(rivals(random_delivery(seed)), "dispatch").metrics["delivered_a"] >= 0  # `plan` checks it


def test_a_rivals_target_is_hidden_and_rewards_are_opposed():
    views = []
    for choice in (3, 4):
        world = muster.make_world(**CONTESTED, network={"transition": True}, reconfiguration="learned")
        turn = world.reset()
        while not turn.team[0]:
            turn = world.step([choice])
        views.append(turn.observation._asdict())
    assert_same_arrays(*views)
    earned = 0
    while len(turn.episode):
        turn = world.step(RANDOM.act(world, turn))
        earned += turn.reward[0]
    lead = (world.metrics()["delivered_a"] - world.metrics()["delivered_b"]) / world.tables.episodes["total"]
    assert earned == pytest.approx([lead[0], -lead[0]])


def test_contested_maps_are_symmetric():
    for scenario in muster.generate(**CONTESTED, count=3, env={"tasks": 7}):
        sites = {(round(t.position[0], 9), round(t.position[1], 9), t.amount, t.release) for t in scenario.tasks}
        assert sites == {(round(100 - x, 9), round(100 - y, 9), *rest) for x, y, *rest in sites}


def test_a_round_robin(tmp_path):
    muster.evaluate(["dispatch", "dispatch", "nearest"], **CONTESTED, eval_episodes=64, output=tmp_path)
    rows, summary = (
        list(csv.DictReader((tmp_path / "episodes.csv").open())),
        json.loads((tmp_path / "summary.json").read_text()),
    )
    assert len(rows) == 3 * 2 * 2 * 64
    for side in "ab":
        own = [
            float(r["score"])
            for r in rows
            if (r["method"], r["opponent"], r["side"]) == ("dispatch", "dispatch#2", side)
        ]
        assert 0 < np.std(own) * 1.96 / 8 > abs(np.mean(own) - 0.5)
    strong, twin, weak = summary["ratings"]
    assert (strong["rating"], weak["ci"][1] < strong["ci"][0]) == (pytest.approx(twin["rating"]), True)
    record = summary["comparisons"][1]
    assert f"{record['losses']}/{record['ties']}/{record['wins']}" in (tmp_path / "report.html").read_text()


def test_bradley_terry_recovers_strengths():
    odds = np.array([1, 3, 18])
    strengths = bradley_terry(1e7 * odds[:, None] / (odds[:, None] + odds))
    assert strengths == pytest.approx(np.log(odds) - np.log(odds).mean(), abs=1e-5)
    assert np.isfinite(bradley_terry(np.array([[0, 500.0], [0, 0]]))).all()


def brief_league(output, **settings):
    small = {"mappo.turns": 60, "league.sampler": "naive", "league.interval": 2, "updates": 6, "validation.times": 2}
    return muster.league(brief(**small | settings), output=output)


def test_a_league_resumes_exactly_and_its_snapshots_never_change(delivery_run, tmp_path):
    rival = train_briefly(
        tmp_path / "rival", reconfiguration="event", network={"recurrent": True, "features": "physics"}
    )
    run = brief_league(tmp_path / "run", init_from=delivery_run, league={"opponents": ["dispatch", rival]})
    expected, notes = last_arrays(run), Checkpoint.load(run.checkpoint_path(6)).description.trainer
    assert notes["taken_at"] == [0, 2, 4, 6]
    assert sum(map(len, notes["pool"]["results"])) > 10
    early = Checkpoint.load(run.checkpoint_path(3)).arrays
    assert_same_arrays(section(early, "trainer/opponent3"), section(expected, "trainer/opponent3"))
    assert_same_arrays(
        muster.load_policy(run.path / "snapshots" / "000002.safetensors").arrays(), section(early, "trainer/opponent3")
    )
    run.checkpoint_path(6).unlink()
    shutil.rmtree(rival.path)
    assert_same_arrays(last_arrays(muster.league(resume=run)), expected)
    assert Checkpoint.load(run.checkpoint_path(6)).description.trainer == notes


def test_sides_are_swapped_evenly():
    world = muster.make_world(**CONTESTED, batch=6, env={"limit": 5})
    turn, sides = world.reset(restart=True), {}
    for _ in range(60):
        sides |= dict(zip(world.numbers.tolist(), world.sides().tolist()))
        turn = world.step(RANDOM.act(world, turn))
    assert [sides[number] for number in range(12)] == [0, 1] * 3 + [1, 0] * 3


def test_a_gated_policy_meets_rules_and_single_fleet_policies(delivery_run, tmp_path):
    run = brief_league(tmp_path, reconfiguration="learned", updates=1, **{"validation.times": 1})
    scenarios = muster.generate(**CONTESTED, count=2, env={"robots": 4, "limit": 100})
    played = muster.evaluate([run, delivery_run, "dispatch"], scenarios=scenarios, save_plans=True)
    assert not [plan for plan, each in zip(played.results[0].plans, scenarios * 2) if muster.check(each, plan).warnings]
    assert played.results[2].mean("score") > 0.5


def test_a_league_refuses_what_cannot_work_before_training(tmp_path):
    stranger = train_briefly(tmp_path / "schedule", world="schedule")
    refusals = {
        "world 'schedule', not 'delivery'": {"league.opponents": stranger},
        "no run folder, no checkpoint": {"league.opponents": tmp_path / "gone.safetensors"},
        "two fleets": {"scenarios": STANDARD},
    }
    for complaint, settings in refusals.items():
        with pytest.raises(muster.InputError, match=complaint):
            brief_league(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
    data = rivals(random_delivery(0)).model_dump()
    data["robots"] += (data["robots"][0] | {"name": "third", "fleet": "c"},)
    with pytest.raises(muster.InputError, match=r"3 fleets \(a, b, c\)"):
        muster.load_scenario(data)


def test_a_league_can_start_from_the_pretrained_policy_without_repeating_its_settings(tmp_path):
    small = {
        "mappo": {"episodes": 2, "turns": 20, "minibatches": 1, "learning_rate": 1e-12},
        "validation": {"episodes": 64},
    }
    run = muster.league(init_from="pretrained", updates=1, threads=1, output=tmp_path, **small)
    assert run.config.network.transition
    assert run.metrics[-1]["validation_score"] > 0.5


def test_a_learner_that_never_wins_leaves_the_title_where_it_was(tmp_path, monkeypatch):
    def losing(setup):
        return recipe(setup)[0], lambda policy: ({"score": 0.2}, 0.2)

    module = importlib.import_module("muster.selfplay.league")
    recipe = module._recipe
    monkeypatch.setattr(module, "_recipe", losing)
    run = brief_league(tmp_path / "run", updates=2)
    assert run.checkpoint_path() == run.path / "snapshots" / "000000.safetensors"
