import json
from contextlib import ExitStack

import pytest
from broker_rig import MOSQUITTO, Mosquitto, wait_for
from fake_robot import FakeRobot
from plants import corridor, day_of
from served import Served
from watcher import Watcher

# Two rows of five nodes, n0 to n4 and s0 to s4, 3 m apart.
LADDER = corridor(5, sidings=range(5))
LADDER["lanes"] += [[f"s{x}", f"s{x + 1}"] for x in range(4)]
LADDER["nodes"] = {name: [3 * x, 3 * y] for name, (x, y) in LADDER["nodes"].items()}
LADDER["stations"] = {"end": ["n4", "s4"]}


@pytest.fixture
def broker(tmp_path):
    if not MOSQUITTO:
        pytest.skip("needs mosquitto, which .ci/run installs")
    with Mosquitto(tmp_path) as broker:
        yield broker


class Plant:
    """Fake robots on the ladder, called r0, r1 and so on. The clock runs 20 times as fast."""

    def __init__(self, stack, broker, folder):
        self.stack, self.broker, self.file = stack, broker, folder / "plant.json"
        self.watcher = stack.enter_context(Watcher(broker.port))
        self.robots = []

    def add(self, node, name=None, **fields):
        options = {key: fields.pop(key) for key in ("version", "pace") if key in fields}
        robot = FakeRobot(self.broker, name or f"r{len(self.robots)}", node, LADDER["nodes"].get(node), **options)
        vars(robot).update(fields)
        self.robots.append(self.stack.enter_context(robot))
        return robot

    def serve(self, tasks, starts=None, robot=None, **fields):
        starts = starts or [each.node for each in self.robots]
        day = day_of(LADDER, starts, tasks, **{"capacity": 1, "speed": 3} | (robot or {})) | fields
        self.file.write_text(json.dumps(day))
        flags = "--broker", self.broker.url, "--speed", 20, "--iterations", 20
        self.served = self.stack.enter_context(Served(self.file, *flags))
        return self.served

    def until(self, condition):
        return wait_for(condition, 30, lambda: self.served.get("state"))

    def alert(self, words):
        state = self.served.until("state", lambda state: words in json.dumps(state["alerts"]), 30)
        return next(alert for alert in state["alerts"] if words in alert["message"])

    def status(self, robot, status):
        self.served.until("state", lambda state: state["robots"][robot]["status"] == status, 30)

    def finish(self):
        """Gives how often each action was done."""

        def is_over(state):
            return not state["open"] and not any("task" in robot for robot in state["robots"].values())

        self.served.until("state", is_over, 30)
        return self.watcher.done


@pytest.fixture
def plant(broker, tmp_path):
    with ExitStack() as stack:
        yield (plant := Plant(stack, broker, tmp_path))
    assert not plant.watcher.faults
    assert not any(robot.rejected for robot in plant.robots if not (robot.lacks or robot.rejects_orders))
