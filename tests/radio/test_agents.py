"""An agent has only its readings and bytes, and the field is plain Python. Together they are the kernel's oracle."""

import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from helpers import MUSTER, ROOT
from radios import TALKS, play_agents, with_a_radio

import muster
from muster.problems.delivery import wire

PAIR = {
    "world": "delivery",
    "radio": True,
    "depots": [{"name": "yard", "position": [0, 0]}],
    "robots": [{"name": "van", "count": 2, "position": [0, 0], "speed": 1, "capacity": 2, "skills": {"lift": 1}}],
    "tasks": [
        {"name": "east", "position": [30, 0], "amount": 2},
        {"name": "late", "position": [0, 30], "amount": 2, "release": 3, "needs": {"lift": 1}},
    ],
}
AT_HOME = {"step": 0, "position": (0, 0), "load": 2}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    return muster.export("pretrained-radio", output=tmp_path_factory.mktemp("graph") / "policy.onnx")


@pytest.mark.parametrize("seed", range(48))
def test_agents_decide_and_send_as_in_the_simulator(seed):
    scenario, method, talk = with_a_radio(seed), ("dispatch", "auction", "bundles")[seed % 3], TALKS[seed % 4]
    simulated = muster.evaluate(method, scenarios=[scenario], supervised=True, talk=talk).results[0]
    field, decisions = play_agents(scenario, method, talk=talk)
    assert decisions == simulated.plans[0].decisions
    assert (field.step, field.bytes) == (simulated.mean("makespan"), simulated.mean("bytes"))
    assert muster.check(scenario, field.plan()).metrics["makespan"] == field.step


@pytest.mark.parametrize("seed", range(3))
def test_an_exported_policy_does_too_even_on_a_robot_that_is_alone(graph, seed):
    scenario = (
        with_a_radio(seed) if seed else muster.load_scenario(PAIR | {"robots": [PAIR["robots"][0] | {"count": 1}]})
    )
    assert play_agents(scenario, graph)[1] == muster.plan(scenario, graph).decisions


def test_eight_processes_without_torch_play_over_udp(graph, tmp_path):
    radio = {"blackout_share": 0.5, "loss": 0.1}
    [scenario] = muster.generate("delivery", count=1, env={"radio": radio, "limit": 3000}, output=tmp_path / "one")
    [file] = (tmp_path / "one").glob("delivery*")
    command = [sys.executable, ROOT / "examples" / "radio_fleet.py", file, graph, tmp_path / "plan.json"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True, timeout=300).stdout
    simulated, driven = muster.plan(scenario, graph), json.loads((tmp_path / "plan.json").read_text())
    assert driven["stops"] == simulated.model_dump(mode="json")["stops"] and driven["success"] == 1
    assert f"{simulated.bytes:,} bytes" in printed and "8 processes, 0 of them with torch" in printed


def test_degrees_go_in_and_come_out():
    degrees = json.dumps(PAIR).replace("[0, 0]", "[53.5, 8.5]").replace("[30, 0]", "[53.5, 8.5004]")
    scenario = muster.load_scenario(
        json.loads(degrees.replace("[0, 30]", "[53.5003, 8.5]")) | {"coordinates": "latlon"}
    )
    move = muster.Agent(scenario, "van-1", "dispatch").step(AT_HOME | {"position": (53.5, 8.5)})
    assert move.target == "east" and move.position == pytest.approx((53.5, 8.5004), abs=1e-9)
    assert play_agents(scenario, "dispatch")[1] == muster.plan(scenario, "dispatch").decisions


def test_a_late_task_is_where_it_is_seen_and_not_where_the_scenario_has_it():
    first, second = (muster.Agent(PAIR, name, "nearest") for name in ("van-1", "van-2"))
    seen = {"name": "late", "left": 9, "position": (1, 1), "needs": {"Lift": 1}}
    move = first.step(AT_HOME | {"sightings": [seen]})
    assert (move.target, move.position) == ("late", (1, 1))
    assert second.step(AT_HOME, [move.message]).position in ((1, 1), (30, 0))
    assert second.step(AT_HOME | {"step": 1, "sightings": [{"name": "east", "left": 0}]}).position == (1, 1)


def test_scales_that_read_low_keep_no_robot_at_the_depot():
    scenario = muster.load_scenario(PAIR | {"tasks": [PAIR["tasks"][0] | {"amount": 9}]})
    field = muster.RadioField(scenario)
    agents = [muster.Agent(scenario, name, "dispatch") for name in field.robots]
    while not field.is_over:
        for agent in agents:
            reading = field.reading(agent.name)
            move = agent.step(reading.model_dump() | {"load": reading.load - 0.02}, field.heard(agent.name))
            field.play(agent.name, move.target, move.message)
    assert field.step < 1.1 * muster.plan(scenario, "dispatch").makespan


def test_the_base_cannot_revive_a_task_that_is_done():
    agent, done = muster.Agent(PAIR, "van-1", "nearest"), {"name": "late", "left": 0, "position": (1, 1)}
    agent.step(AT_HOME | {"sightings": [done, {"name": "east", "left": 0}]})
    announcement = wire.encode(wire.Message(wire.THE_BASE, [], [wire.SiteRecord(7, 99, 3, (1, 1))]))
    assert agent.step(AT_HOME | {"step": 99}, [announcement]).target is None


def test_a_graph_takes_a_table_without_robots_and_exports_in_silence(tmp_path):
    file = tmp_path / "policy.onnx"
    exported = subprocess.run([*MUSTER, "export", "pretrained", "--output", file], capture_output=True, text=True)
    assert (exported.returncode, exported.stderr) == (0, "")
    policy = muster.load_policy("pretrained")
    alone = muster.load_scenario(PAIR | {"radio": None, "robots": [PAIR["robots"][0] | {"count": 1}]})
    seen = muster.make_world("delivery", scenarios=[alone], needs=policy.needs).reset().observation
    graph = onnxruntime.InferenceSession(file)
    inputs = {each.name: getattr(seen, each.name) for each in graph.get_inputs()}
    empty = {name: table[:, :0] for name, table in inputs.items() if name.startswith(("others", "rival"))}
    np.testing.assert_allclose(graph.run(None, inputs | empty)[1], policy.chances(seen)[0], atol=1e-5)


def test_damaged_messages_are_named_and_stop_nothing():
    random, message = np.random.default_rng(0), muster.Agent(PAIR, "van-1", "dispatch").step(AT_HOME).message
    agent = muster.Agent(PAIR, "van-2", "dispatch")
    rejected = agent.step(AT_HOME, [b"", b"GET / HTTP/1.1", message[:-1], message + b"!", message]).rejected
    assert [words in why for words, why in zip(("too early", "version", "too early", "follow"), rejected)] == [True] * 4
    for step in range(1, 500):
        damaged = bytearray(message)
        damaged[random.integers(len(damaged))] = random.integers(256)
        assert agent.step(AT_HOME | {"step": step}, [damaged]).target in ("east", "yard", None)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"load": float("nan")}, "load"),
        ({"sightings": [{"name": "eest", "left": 1}]}, "unknown target 'eest'"),
        ({"sightings": [{"name": "late", "left": 1}]}, "give its `position`"),
        ({"sightings": [{"name": "east", "left": 1, "needs": {"fly": 1}}]}, "unknown skill 'fly'"),
    ],
)
def test_a_bad_reading_is_refused_and_the_step_can_be_given_again(changes, words):
    agent = muster.Agent(PAIR, "van-1", "dispatch")
    with pytest.raises(muster.InputError, match=words):
        agent.step(AT_HOME | changes)
    assert agent.step(AT_HOME).target == "east"
    with pytest.raises(muster.InputError, match="already had step 0"):
        agent.step(AT_HOME)


@pytest.mark.parametrize("method", ["central:dispatch", "search", "lookahead:dispatch"])
def test_an_agent_runs_no_planner(method):
    with pytest.raises(muster.InputError, match="whole fleet"):
        muster.Agent(PAIR, "van-1", method)


@pytest.mark.parametrize("step", [0, 9])
def test_an_agent_decides_at_its_first_step_by_what_it_sees(step):
    move = muster.Agent(PAIR, "van-1", "nearest").step(
        AT_HOME | {"step": step, "sightings": [{"name": "east", "left": 0}]}
    )
    assert move.has_decided and move.target is None
