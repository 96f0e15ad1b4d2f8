import json
import runpy
from argparse import Namespace

import numpy as np
import pytest
from helpers import ROOT, STANDARD

import muster
from muster.interop import DelivCoalEnv, DiscreteActionEnv


def runner(**own):
    return Namespace(num_agents=5, task_num=6, lr=1e-3, env_name="DelivCoal", **own)


@pytest.mark.parametrize("context", [False, True])
def test_the_sizes_and_spaces_describe_what_comes_out(context):
    env = DelivCoalEnv(runner(reconfiguration_mode="learned", reconfiguration_context_features=context))
    seen, _, available = env.reset(0)
    state = env.get_global_state()
    assert (env.num_agent, env.task_num, env.cap_dim, available.shape) == (5, 9, 3, (5, env.signal_action_dim))
    assert {name: table.shape[1:] for name, table in seen.items()} == {
        "ego": (env.ego_dim,),
        "others": (5, env.other_agent_feat_dim),
        "tasks": (9, env.per_task_feat),
    } | ({"reconfiguration": (5,)} if context else {})
    assert env.signal_obs_dim == sum(seen[name][0].size for name in ("ego", "others", "tasks"))
    assert (env.env.ego_feat_dim, env.env.other_agent_feat_dim, env.env.obs_dim) == (10, 10, env.signal_obs_dim)
    assert (env.env.reconfiguration_context_features, env.env.reconfiguration_context_dim) == (context, 5 * context)
    assert {name: table.shape[1:] for name, table in state.items()} == {
        "agents": (5, env.global_agent_feat_dim),
        "tasks": (9, env.global_task_feat_dim),
        "global": (env.global_feat_dim,),
        "focal": (5, 1),
    }
    assert env.share_observation_space[2].contains({name: table[2] for name, table in state.items()})
    assert env.observation_space[2].contains({name: table[2] for name, table in seen.items()})
    assert state["focal"][2, :, 0].tolist() == [0, 0, 1, 0, 0]
    before = env.render()
    for _ in range(9):
        available = env.step(available.cumsum(1).argmax(1))[-1]
    assert before.shape[2] == 3
    assert (env.render() != before).any()


@pytest.mark.parametrize(("mode", "least", "most"), [("event", 0.01, 0.1), ("learned", 0.1, 0.4), ("legacy", 0.8, 1)])
def test_only_the_actions_of_robots_with_a_choice_count(mode, least, most):
    envs, random = (
        [DelivCoalEnv(runner(reconfiguration_mode=mode, gate_interval=5)) for _ in "ab"],
        np.random.default_rng(0),
    )
    available, shares = envs[0].reset(0)[2], []
    envs[1].reset(0)
    for _ in range(150):
        actions, has_choice = (available * random.random(available.shape)).argmax(1), envs[0].has_choice[:, 0]
        careless = np.where(has_choice, actions, 0) if mode != "legacy" else actions
        (seen, *_, info, _, _, available), (other, *_) = envs[0].step(actions), envs[1].step(careless)
        np.testing.assert_array_equal(seen["tasks"], other["tasks"])
        np.testing.assert_array_equal(info["has_choice"][:, 0], available.sum(1) > 1)
        shares.append(has_choice.mean())
    assert least < np.mean(shares) <= most


def test_both_wrappers_read_the_runners_sizes_and_name_a_conflict():
    assert DiscreteActionEnv(runner()).reset()[0]["tasks"].shape[:2] == (5, 9)
    with pytest.raises(muster.InputError, match=r"num_agents is 5, but env\.robots is 8"):
        DelivCoalEnv(runner(env={"robots": 8}))


def test_the_columns_are_where_that_codes_policy_reads_them(tmp_path):
    scenario = {
        "world": "delivery",
        "depots": [{"name": "store", "position": (0, 50)}],
        "robots": [
            {"name": "a", "position": (10, 20), "speed": 1, "capacity": 4, "skills": {"arm": 2}},
            {"name": "b", "position": (30, 40), "speed": 3, "capacity": 6, "skills": {"eye": 1}},
        ],
        "tasks": [
            {"name": "now", "position": (100, 60), "amount": 15, "needs": {"eye": 1}},
            {"name": "later", "position": (5, 5), "amount": 1, "release": 99},
        ],
    }
    (path := tmp_path / "day.json").write_text(json.dumps(scenario))
    seen = DelivCoalEnv({"scenarios": str(path)}).reset()[0]
    np.testing.assert_allclose(seen["ego"], [[0.1, 0.2, 2, 0, 0.5, 0.8, 1, 0, 1], [0.3, 0.4, 0, 1, 1.5, 1.2, 1, 1, 1]])
    np.testing.assert_array_equal(seen["others"], seen["ego"] * (1 - np.eye(2))[..., None])
    rows = [[0.1, 0.2, 0, 0, 0, 1], [0, 0.5, 0, 0, 0, 2], [1, 0.6, 0, 1, 3, 0]]
    np.testing.assert_allclose(seen["tasks"][0, :3, :6], rows)
    assert not seen["tasks"][:, 3].any()


@pytest.mark.parametrize("source", [{"cap_dim": 5}, {"scenarios": str(STANDARD / "delivery-40003.json")}])
def test_it_honours_cap_dim_and_episode_length(source):
    env = DelivCoalEnv(Namespace(episode_length=7, **source))
    seen, _, available = env.reset()
    assert seen["ego"].shape == (8, source.get("cap_dim", 3) + 7)
    assert [env.step(available.argmax(1))[2].all() for _ in range(7)] == [False] * 6 + [True]
    with pytest.raises(muster.InputError, match="asked for 5 skills, but the scenarios have 3"):
        DelivCoalEnv(Namespace(cap_dim=5, scenarios=str(STANDARD / "delivery-40003.json")))


def test_plain_ppo_learns_through_it():
    before, after = runpy.run_path(ROOT / "examples" / "delivcoal_ppo.py")["main"](updates=16)
    assert after > before + 10
