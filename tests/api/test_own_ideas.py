"""A researcher's own network and variant, as the examples have them."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from helpers import MUSTER, ROOT, SMALL, STANDARD, brief, train_briefly

import muster

POINTER, SHAPED = f"{ROOT}/examples/own_policy.py:Pointer", f"{ROOT}/examples/own_variant.py:Shaped"
FEW = {"eval_episodes": 2, **SMALL["delivery"]}


@pytest.mark.parametrize(
    "settings",
    [
        {"trainer": "reinforce"},
        {"world": "schedule", "network.recurrent": True},
        {"world": "grid"},
        *({"reconfiguration": "learned", "network.gate": gate} for gate in ("mixture", "switch", "hierarchical")),
    ],
    ids=str,
)
def test_an_own_network_learns_with_every_trainer_and_gate(settings, tmp_path):
    run = train_briefly(tmp_path, policy=POINTER, validation={"times": 2}, **settings)
    early, late = (muster.load_policy(run.checkpoint_path(update), policy=POINTER) for update in (1, 2))
    assert type(late.actor.body).__name__ == "Pointer"
    assert early.fingerprint() != late.fingerprint()


def test_a_checkpoint_runs_no_code_unless_it_is_named_or_allowed(tmp_path):
    code, trace, run = tmp_path / "net.py", tmp_path / "ran", tmp_path / "run"
    code.write_text((ROOT / "examples" / "own_policy.py").read_text() + f"open({str(trace)!r}, 'w').close()\n")
    train_briefly(run, policy=f"{code}:Pointer")
    trace.unlink()
    # In a process of its own, since this one has run the file already.
    refused = subprocess.run([*MUSTER, "evaluate", run, "--world", "delivery"], capture_output=True, text=True)
    assert (refused.returncode, "--allow-code" in refused.stderr, trace.exists()) == (2, True, False)
    for load in (
        lambda **consent: muster.load_policy(run, **consent),
        lambda **consent: muster.evaluate([run, "pretrained"], world="delivery", **FEW, **consent),
        lambda **consent: muster.plan(STANDARD / sorted(STANDARD.iterdir())[0], run, **consent),
        lambda **consent: muster.train(resume=run, **consent),
        lambda **consent: muster.train(brief(init_from=run), output=tmp_path / "next", force=True, **consent),
    ):
        with pytest.raises(muster.InputError, match="would run"):
            load()
        assert load(allow_code=True)
        assert load(policy=f"{code}:Pointer")
    with pytest.raises(muster.InputError, match="would run"):
        muster.Dispatcher(run)
    with pytest.raises(muster.InputError, match="would run"):
        muster.export(run, output=tmp_path / "policy.onnx")


def test_a_checkpoint_never_loads_as_another_network(delivery_run, tmp_path):
    run, source = train_briefly(tmp_path / "run", policy=POINTER), (ROOT / "examples" / "own_policy.py").read_text()
    (tmp_path / "moved.py").write_text(source + "# a comment changes nothing\n")
    (tmp_path / "changed.py").write_text(source.replace("nn.ReLU()", "nn.Tanh()"))
    assert muster.load_policy(run, policy=f"{tmp_path}/moved.py:Pointer")
    with pytest.raises(muster.InputError, match="no longer the network that was trained"):
        muster.load_policy(run, policy=f"{tmp_path}/changed.py:Pointer")
    for trained, named in ((run, "hatt"), (run, f"{tmp_path}/moved.py:Other"), (delivery_run, POINTER)):
        with pytest.raises(muster.InputError, match="trained with policy"):
            muster.load_policy(trained, policy=named)
        with pytest.raises(muster.InputError, match="trained with policy"):
            muster.evaluate(trained, world="delivery", policy=named, **FEW)


def test_a_class_keeps_its_own_first_weights_and_is_told_of_a_wrong_shape(tmp_path):
    import torch

    class Wrong(muster.Network):
        def __init__(self, config, layout, needs):
            super().__init__(config, layout, needs)
            self.layer = torch.nn.Linear(len(layout.columns.tasks), 1)
            torch.nn.init.ones_(self.layer.weight)

        def encode(self, observation):
            return observation.ego, None

        def score(self, observation, context, encoded):
            assert (self.layer.weight == 1).all()
            return self.layer(observation.tasks)

    with pytest.raises(muster.InputError, match=r"Wrong.score gives the shape \[1, 7, 1\]; expected \[1, 7\]"):
        train_briefly(tmp_path, policy=Wrong)


def test_a_variant_is_its_parent_with_another_reward_and_one_more_column():
    parent, variant = (muster.make_world(world, batch=3, **SMALL["delivery"]) for world in ("delivery", SHAPED))
    turns, lost = [parent.reset(), variant.reset()], 0
    assert variant.columns.ego == (*parent.columns.ego, "clock")
    while len(turns[0].episode):
        np.testing.assert_array_equal(turns[1].observation.ego[:, :-1], turns[0].observation.ego)
        np.testing.assert_allclose(turns[1].observation.ego[:, -1], parent.clock()[turns[0].episode] / 750)
        actions = turns[0].observation.legal.cumsum(1).argmax(1)
        turns = [parent.step(actions), variant.step(actions)]
        lost += turns[0].reward[:, 0] - turns[1].reward[:, 0]
    np.testing.assert_allclose(lost, 1e-4 * parent.metrics()["travel_dist"])
    muster.check_world(type(variant))


def test_a_variant_shares_scenarios_and_checkpoints_where_the_columns_fit(tmp_path):
    class Generous(muster.DeliveryWorld):
        def advance(self, episode, robot, actions):
            outcome = super().advance(episode, robot, actions)
            return outcome._replace(reward=2 * outcome.reward)

    def makespans(method, world):
        played = muster.evaluate(method, world=world, scenarios=STANDARD, eval_episodes=2, episode_limit=200)
        return played.results[0].episodes["travel_dist"].tolist()

    assert makespans("pretrained", SHAPED) == makespans("pretrained", "delivery")
    rewarded = muster.train(brief(), world=Generous, output=tmp_path / "generous")
    assert makespans(rewarded, "delivery") == makespans(rewarded, SHAPED)
    still = {"mappo.learning_rate": 1e-12}
    widened = muster.train(brief(init_from=rewarded, **still), world=SHAPED, output=tmp_path / "shaped")
    assert makespans(widened, SHAPED) == makespans(rewarded, "delivery")
    assert muster.plan(sorted(STANDARD.iterdir())[0], widened, world=SHAPED).world == "delivery"
    with pytest.raises(muster.InputError, match="reads the columns 'clock'"):
        makespans(widened, "delivery")
    with pytest.raises(muster.InputError, match="trained with world"):
        muster.evaluate(widened, world="schedule")


def test_a_study_varies_the_world_and_the_network_and_tests_on_other_sizes(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    cells = {"own": {"world": "examples/own_variant.py:Shaped", "policy": "examples/own_policy.py:Pointer"}}
    design = {"base": brief(), "axes": {"idea": cells | {"flat": {"policy": "mlp"}}}, "seeds": [0]}
    design |= {"evaluate": {"eval_episodes": 2}, "tests": {"larger": {"eval_episodes": 3, "env": {"robots": 6}}}}
    (tmp_path / "study.json").write_text(json.dumps(design))
    done = muster.study(tmp_path / "study.json", output=tmp_path / "out")
    assert ([cell.label for cell in done.cells], done.failures) == (["own", "flat"], {})
    larger = done.tests["larger"]
    assert (larger.protocol["world_settings"]["robots"], larger.cells[0].episodes["makespan"].shape) == (6, (1, 3))
    assert "tied to 4 robots" in larger.failures["flat, seed 0"]
    assert (tmp_path / "out" / "tests" / "larger" / "episodes.csv").exists()

    # Nothing finishes within these 60 steps.
    table, summary = ((tmp_path / "out" / name).read_text() for name in ("table.md", "summary.json"))
    assert f"at the limit in 100%; {done.cells[0].mean('sent_percentage'):.0f}% of goods sent" in table
    assert json.loads(summary)["comparisons"][0]["p_value"] is None
    assert "own,0,2,144" in muster.curves(tmp_path / "out", output=tmp_path / "curves.csv").read_text()
