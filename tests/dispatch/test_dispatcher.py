import runpy
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, STANDARD, dispatched, train_briefly

import muster
from muster import DepotState, FleetState, RobotState, TaskState


def fleet(time=0, tasks=("far",), **changes):
    """A typical trip takes 100 + 4, so patience is about 73."""
    robot = RobotState(name="van", position=(0, 0), speed=1, capacity=4, load=4)
    return FleetState(
        time=time,
        robots=[replace(robot, **changes), replace(robot, name="other", target="far", position=(50, 0))],
        tasks=[TaskState(name=name, position=(100, 0), amount=9) for name in tasks],
        depots=[DepotState(name="depot", position=(0, 0))],
    )


def test_who_is_due_follows_the_event_schedule():
    dispatcher, there = muster.Dispatcher("nearest"), {"target": "far", "arrived": True}
    assert dispatcher.due(fleet()) == dispatcher.due(fleet()) == ["van", "other"]
    story = [
        (fleet(), {"van": "far", "other": "far"}),
        (fleet(100, **there), {}),
        (fleet(172, **there), {}),
        (fleet(173, **there), {"van": "far"}),
        (fleet(180, load=1, **there), {}),
        (fleet(250, load=0, **there), {"van": "depot"}),
        (fleet(350, load=3, target="depot"), {}),
        (fleet(351, target="depot"), {"van": "far"}),
        (fleet(352, target="far", out=True), {"other": "far"}),
        (fleet(353), {"van": "far", "other": "far"}),
        (fleet(354, ("far", "new"), target="far"), {"van": "far", "other": "far"}),
        (fleet(355, ("new",), target="far"), {"van": "new", "other": "new"}),
        (fleet(356, (), target="new"), {"van": None, "other": None}),
    ]
    for state, answer in story:
        if state.time > 355:
            state.robots[1].target = "new"
        assert dispatcher.decide(state) == answer, state.time


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"speed": 0}, "speed: found 0"),
        ({"position": (1, np.nan)}, "position"),
        ({"position": (1, 2, 3)}, "position"),
        ({"load": -1}, "load"),
        ({"target": "fat"}, "did you mean 'far'"),
        ({"skills": {"lift": -1}}, "lift"),
    ],
)
def test_a_faulty_robot_is_reported_and_the_rest_are_dispatched(changes, complaint):
    dispatcher = muster.Dispatcher("dispatch")
    assert dispatcher.decide(fleet(**changes))["other"] == "far"
    assert complaint in dispatcher.unservable["van"]
    dispatcher.decide(fleet(1))
    assert not dispatcher.unservable


def test_a_task_that_nobody_can_do_is_reported_and_the_rest_are_served():
    state, dispatcher = fleet(), muster.Dispatcher("dispatch")
    state.tasks = [TaskState(name="mast", position=(0, 1), amount=1, needs={"fly": 1}), *state.tasks]
    assert dispatcher.decide(state) == {"van": "far", "other": "far"}
    assert dispatcher.unservable == {"mast": "it needs 1 of 'fly', but the whole fleet has 0"}


def test_a_robot_that_is_out_may_name_a_task_that_has_gone():
    dispatcher = muster.Dispatcher("dispatch")
    assert dispatcher.decide(fleet(out=True, target="gone")) == {"other": "far"}
    assert dispatcher.decide(fleet(1, out=True, target="gone")) == dispatcher.unservable == {}


@pytest.mark.parametrize(
    ("state", "complaint"),
    [(fleet(name="other"), "duplicate name 'other'"), (replace(fleet(), depots=[]), "at least one depot")],
    ids=["duplicate", "no depot"],
)
def test_a_state_that_leaves_nothing_to_dispatch_is_refused(state, complaint):
    with pytest.raises(muster.InputError, match=complaint):
        muster.Dispatcher("dispatch").decide(state)


def test_live_dispatch_is_as_good_as_simulated():
    scenarios = [muster.load_scenario(path) for path in sorted(STANDARD.iterdir())[:12]]
    simulated = muster.evaluate("pretrained", scenarios=scenarios).results[0].mean("makespan")
    assert np.mean([dispatched(scenario, "pretrained") for scenario in scenarios]) < 1.03 * simulated


def test_the_example_finishes_through_a_breakdown_and_a_new_task(tmp_path):
    main = runpy.run_path(ROOT / "examples" / "live_dispatch.py")["main"]
    assert [task.amount for task in main().tasks] == [0, 0, 0]
    recurrent = muster.Dispatcher(train_briefly(tmp_path, network={"recurrent": True}))
    assert recurrent.decide(fleet(), ["van"]) == {"van": "far"}
