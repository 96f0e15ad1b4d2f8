import json
import runpy
from argparse import Namespace

import numpy as np
import onnxruntime
import pytest
from helpers import ROOT, SMALL, train_briefly
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test, state_test

import muster
from muster.interop import DiscreteActionEnv, aec_env, parallel_env
from muster.worlds.delivery.rules import DISPATCH, DISPATCH_WEIGHTS
from muster.worlds.rules import RANDOM

RAIL, RULE = f"{ROOT}/examples/own_world.py:Rail", f"{ROOT}/examples/own_rule.py:best_yield"
Rail = runpy.run_path(f"{ROOT}/examples/own_world.py")["Rail"]
SETTINGS = [
    *({"world": world} | small for world, small in SMALL.items()),
    {"world": "grid", "policy": "unet"} | SMALL["grid"],
    {"world": "delivery", "family": "contested", "policy": "unet"} | SMALL["delivery"],
    {"world": "delivery", "family": "mixed", "env.most_robots": 6, "env.limit": 90},
    {"world": "schedule", "family": "mixed"},
    {"world": RAIL},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=range(len(SETTINGS)))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_world_keeps_the_contract_and_passes_pettingzoos_tests(settings):
    muster.check_world(**settings)
    parallel_api_test(parallel_env(**settings), 200)
    parallel_seed_test(lambda: parallel_env(**settings), 100)
    api_test(aec_env(**settings), 100)
    seed_test(lambda: aec_env(**settings), 20)
    state_test(aec_env(**settings), parallel_env(**settings), 5)


def test_environments_differ_unless_they_share_a_seed():
    def first_view(**settings):
        return parallel_env("delivery", **settings).reset()[0]["robot_0"]["observation"]["tasks"].tolist()

    assert first_view() != first_view()
    assert first_view(seed=3) == first_view(seed=3)


def test_every_possible_agent_has_the_same_info_keys_from_the_reset_on():
    env, absent = parallel_env("schedule", family="mixed"), 0
    for seed in range(4):
        observations, first = env.reset(seed=seed)
        later = env.step({agent: seen["action_mask"].argmax() for agent, seen in observations.items()})[-1]
        assert list(first) == list(later) == list(observations) == env.possible_agents
        assert len({tuple(info) for info in (*first.values(), *later.values())}) == 1
        absent += sum(not info["present"] for info in first.values())
    assert absent


def test_an_environment_plays_as_the_world_does():
    env, earned = aec_env("schedule", split="test"), 0
    env.reset(seed=40000)
    travel = env.episode.world.columns.tasks.index("travel")
    for agent in env.agent_iter():
        seen, reward, done, _, info = env.last()
        earned += reward * (agent == "robot_0")
        env.step(
            None
            if done
            else 1 + np.where(seen["action_mask"], seen["observation"]["tasks"][:, travel], 99)[1:].argmin()
        )
    expected = muster.evaluate("nearest", world="schedule", eval_episodes=1).results[0].mean("makespan")
    assert (info["makespan"], -earned) == pytest.approx((expected, expected))


def test_the_on_policy_environment_takes_one_step_a_call_and_plays_as_evaluate_does():
    env = DiscreteActionEnv(Namespace(seed=3, n_rollout_threads=8))
    names = muster.make_world("delivery").columns.tasks
    weights = np.array([DISPATCH_WEIGHTS.get(name, 0) for name in names])
    env.set_reset_mode("eval")
    expected = muster.evaluate(DISPATCH, world="delivery", order="simultaneous", eval_episodes=4).results[0].episodes
    for episode in range(4):
        (obs, active, available), calls, dones, bound = env.reset(episode), 0, [False], 0
        while not all(dones):
            scores = np.where(available, obs["tasks"] @ weights - 1e6 * (np.arange(available.shape[1]) == 0), -np.inf)
            obs, reward, dones, info, active, bad, available = env.step(scores.argmax(1))
            calls, bound = calls + 1, bound + (available.sum(1) == 1).sum()
        assert calls == info["makespan"] == expected["makespan"][episode]
        assert bound > 0.9 * calls * env.num_agents
        assert (bad == info["success"]).all()
    assert reward.shape == active.shape == (8, 1)
    assert env.observation_space[7].contains({name: table[7] for name, table in obs.items()})
    assert env.share_observation_space[0].contains(env.get_global_state()[0])


def test_the_on_policy_environment_counts_steps_in_which_every_robot_is_out(tmp_path):
    robot = {"name": "r", "position": [0, 0], "speed": 1, "capacity": 1, "outages": [[0, 2], [4, 7]]}
    places = {"depots": [{"name": "d", "position": [0, 0]}], "tasks": [{"name": "t", "position": [9, 0], "amount": 1}]}
    (tmp_path / "s.json").write_text(json.dumps({"world": "delivery", "limit": 9, "robots": [robot]} | places))
    env = DiscreteActionEnv({"scenarios": tmp_path})
    steps = [(env.reset()[1].item(), False)] + [
        (out[4].item(), out[2].item()) for out in (env.step([0]) for _ in range(9))
    ]
    assert steps == [(active, step == 9) for step, active in enumerate([0, 0, 1, 1, 0, 0, 0, 1, 1, 1])]


@pytest.mark.parametrize(
    ("settings", "other_size"),
    [
        ({}, {"env.robots": 9, "env.tasks": 20}),
        (
            {
                "reconfiguration": "learned",
                "network": {"recurrent": True, "members": True, "task_attention": True, "special": "split"},
            },
            {"env.robots": 5},
        ),
        ({"world": "schedule", "policy": "cfm"}, {"family": "ma-at-7-3-9"}),
        ({"policy": "unet"}, {"env.robots": 5}),
        ({"world": "grid", "policy": "unet"}, SMALL["grid"]),
        ({"policy": "gat"}, SMALL["delivery"]),
    ],
    ids=["hatt", "switches", "cfm", "unet", "unet on the grid", "gat"],
)
def test_onnx_takes_the_same_actions_at_other_sizes(settings, other_size, tmp_path):
    run = train_briefly(tmp_path / "run", **settings)
    session = onnxruntime.InferenceSession(muster.export(run, output=tmp_path / "policy.onnx"))
    policy = muster.load_policy(run).frozen()
    world = muster.make_world(
        run.config.world, batch=4, needs=policy.needs, **policy.cadence.model_dump(), **other_size
    )
    turn = world.reset(restart=True)
    for _ in range(25):
        memory = np.sin(np.arange(len(turn.luck) * policy.actor.memory_width, dtype=np.float32)).reshape(
            len(turn.luck), -1
        )
        inputs = turn.observation._asdict() | {"memory": memory}
        actions, _, *after = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})
        expected, remembered = policy.act(turn.observation, memory)
        np.testing.assert_array_equal(actions, expected)
        np.testing.assert_allclose(after[0] if after else memory, remembered, atol=1e-4)
        turn = world.step(RANDOM.act(world, turn))


def test_a_users_world_trains_and_is_evaluated(cli, tmp_path):
    assert cli("train", "--world", RAIL, "--updates", 15, "--threads", 1, "--output", tmp_path / "run")[0] == 0
    assert muster.evaluate([tmp_path / "run", "random"], world=RAIL, output=tmp_path / "out").comparisons[0].ci[1] < 0
    run = muster.train(world=Rail, updates=1, threads=1, output=tmp_path / "by class")
    assert len(muster.evaluate(run, world=Rail, env={"jobs": 3}).scenarios) == 128


def test_a_checkpoint_runs_no_code_that_it_names(tmp_path):
    source = tmp_path / "world.py"
    source.write_text((ROOT / "examples" / "own_world.py").read_text())
    run = muster.train(world=f"{source}:Rail", updates=1, threads=1, output=tmp_path / "run")
    muster.files.references._run_file.cache_clear()
    source.write_text("raise SystemExit")
    assert muster.load_policy(run).name == "hatt"


def test_a_users_rule_is_evaluated():
    evaluation = muster.evaluate([RULE, "random"], world="delivery", eval_episodes=8)
    assert evaluation.results[0].method == "best-yield"
    assert evaluation.results[0].mean("sent_percentage") > evaluation.results[1].mean("sent_percentage")


@pytest.mark.parametrize(
    ("method", "fault", "complaint"),
    [
        ("observe", lambda seen: seen._replace(legal=seen.legal | True), "outside `tasks_mask`"),
        ("observe", lambda seen: seen._replace(ego=seen.ego.astype(float)), "ego is float64"),
        ("survey", lambda state: state._replace(agents=state.agents * np.nan), "not finite"),
        (
            "draw",
            lambda tables: tables._replace(jobs=np.random.default_rng().random(tables.jobs.shape)),
            "played twice",
        ),
        ("draw", lambda tables: tables._replace(jobs=tables.jobs / tables.jobs.max()), "played alone"),
        ("advance", lambda outcome: outcome._replace(terminated=outcome.truncated), "exactly until"),
    ],
)
def test_check_world_finds_faults(method, fault, complaint):
    faulty = type("Faulty", (Rail,), {method: lambda *given: fault(getattr(Rail, method)(*given))})
    with pytest.raises(muster.InputError, match=complaint):
        muster.check_world(faulty)
