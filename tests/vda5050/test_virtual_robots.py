"""Against the robots of vda-5050-lib, which others have written. `benchmarks/vda5050.py` runs longer shifts."""

import json
import shutil

import pytest
from broker_rig import MOSQUITTO, NODE_MODULES, ROOT, VirtualRobots, wait_for
from driven_shift import DrivenShift
from served import Served
from watcher import Watcher

import muster

pytestmark = pytest.mark.skipif(
    not (MOSQUITTO and NODE_MODULES.exists()), reason="needs mosquitto and vda-5050-lib, which .ci/run installs"
)


def test_a_shift_with_lost_messages_kills_and_changes(tmp_path):
    shift = DrivenShift(tmp_path, robots=6, moves=24, speed=25, flags=("--iterations", 20))
    outcome = shift.run(trouble_every=1, most_seconds=240)
    assert not outcome.faults
    assert {"kill_the_service", "cancel"} <= set(outcome.troubles)
    assert not outcome.plan["unassigned"]


def test_the_example_runs_from_its_lif_file(broker, tmp_path):
    folder = shutil.copytree(
        ROOT / "examples/agvs", tmp_path / "agvs", ignore=shutil.ignore_patterns("node_modules", "journals")
    )
    fleet, scenario = json.loads((folder / "robots.json").read_text()), muster.load_scenario(folder / "scenario.yaml")
    with (
        Watcher(broker.port) as watcher,
        VirtualRobots(tmp_path, broker, fleet, 25),
        Served(folder / "scenario.yaml", "--broker", broker.url, "--speed", 25, "--iterations", 20) as served,
    ):
        wanted = sum(task.team_size for task in scenario.tasks)
        wait_for(
            lambda: watcher.done.total() - watcher.done["startCharging"] == wanted, 120, lambda: served.get("state")
        )
    edges = {edge["edgeId"] for topic, body in watcher.sent if topic == "order" for edge in body["edges"]}
    assert edges <= {lane.name for lane in scenario.layout.lanes} and not watcher.faults
