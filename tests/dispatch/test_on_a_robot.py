import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from helpers import ROOT

import muster
from muster import DepotState, Dispatcher, FleetState, RobotState, TaskState

GATED = {"reconfiguration": "learned", "gate_interval": 10, "network": {"recurrent": True}}


def fleet():
    robots = [RobotState(name=name, position=(0, 0), speed=1, capacity=9, load=9) for name in "ab"]
    tasks = [TaskState(name=f"t{x}", position=(x, 200), amount=20) for x in (-90, 10, 70)]
    return FleetState(time=0, robots=robots, tasks=tasks, depots=[DepotState(name="store", position=(0, 0))])


@pytest.fixture(scope="module")
def gated(tmp_path_factory):
    policy = muster.make_policy("delivery", **GATED)
    return policy, muster.export(policy, output=tmp_path_factory.mktemp("graph") / "gated.onnx")


def test_a_gate_is_asked_at_its_interval(gated):
    dispatcher, state, asked_at = Dispatcher(gated[0]), fleet(), []
    for state.time in range(0, 36, 3):
        if answers := dispatcher.decide(state):
            asked_at.append(state.time)
        for robot in state.robots:
            robot.target = answers.get(robot.name, robot.target)
    assert asked_at == [0, 12, 24]


def test_the_inputs_give_the_dispatchers_own_choices_through_the_graph(gated):
    policy, path = gated
    own, other, graph, state, free = (
        Dispatcher(policy),
        Dispatcher(path),
        onnxruntime.InferenceSession(path),
        fleet(),
        [],
    )
    del state.robots[1]
    for state.time in (0, 11, 22):
        inputs = other.inputs(state, "a")
        assert inputs.keys() == {each.name for each in graph.get_inputs()}
        action, _, memory = graph.run(None, inputs)
        target = other.targets(state)[action[0]]
        assert own.decide(state) == {"a": target}
        other.record(state, "a", target, memory)
        state.robots[0].target = target
        assert other.due(state) == []
        np.testing.assert_allclose(own.inputs(state, "a")["memory"], memory, atol=1e-5)
        free.append(inputs["free"].item())
    assert free == [True, False, False]
    with pytest.raises(muster.InputError, match="not a policy"):
        Dispatcher("dispatch").inputs(state, "a")


def test_the_example_drives_a_fleet_without_torch(tmp_path):
    path = muster.export("pretrained", output=tmp_path / "policy.onnx")
    program = f"import sys, onnx_dispatch; onnx_dispatch.main({str(path)!r}); assert 'torch' not in sys.modules"
    ran = subprocess.run(
        [sys.executable, "-B", "-c", program], cwd=ROOT / "examples", capture_output=True, text=True, check=False
    )
    assert (ran.returncode, ran.stdout.splitlines()[-1][:9]) == (0, "0 kg left"), ran.stderr
    graph, weights = muster.evaluate([path, "pretrained"], world="delivery", eval_episodes=4).results
    assert graph.mean("makespan") == pytest.approx(weights.mean("makespan"), rel=0.05)


def test_a_file_that_is_no_graph_is_refused(tmp_path):
    (tmp_path / "x.onnx").write_text("hello")
    with pytest.raises(muster.InputError, match="not a graph"):
        Dispatcher(tmp_path / "x.onnx")


def test_the_manual_defines_every_column():
    page = (ROOT / "docs" / "reference" / "columns.md").read_text()
    for world in (muster.DeliveryWorld, muster.ScheduleWorld, muster.GridWorld):
        assert all(f"| `{name}` |" in page for group in world.groups.values() for _, names in group for name in names)
