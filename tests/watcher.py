"""Listens to a broker, and judges a master control by the wire alone. It imports nothing of Muster."""

import json
import time
from collections import Counter, defaultdict

import paho.mqtt.client as mqtt
from jsonschema import Draft202012Validator


class Watcher:
    def __init__(self, port, teams=None):
        """Takes the nodes on which the members of each team's job have to stand."""
        self.port, self.teams = port, teams or {}
        self.sent, self.faults = [], []  # the master control's messages with their topics, and what is wrong
        self.states, self.lowest_charge = {}, 100.0
        self.bases = defaultdict(dict)  # of each robot, the nodes that it holds, by their order and sequence
        self.actions, self.finished = {}, {}  # by their ids
        self.waits = defaultdict(list)  # seconds from a state to the order that it made possible
        self._orders, self._freed_at, self._moved_at = set(), {}, {}
        self._horizons, self._left_horizon_at = {}, {}
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self.client.on_connect = lambda client, *_: client.subscribe("#")
        self.client.on_message = self._hear
        self.client.reconnect_delay_set(0.05, 0.05)

    def __enter__(self):
        self.client.connect("127.0.0.1", self.port)
        self.client.loop_start()
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def _hear(self, client, _, message):
        *_, robot, topic = message.topic.split("/")
        try:
            body = json.loads(message.payload)
            if topic == "state":
                self._state(robot, body)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):  # some tests send nonsense
            return
        if topic in ("order", "instantActions"):
            self.sent.append((topic, body))
        if topic == "order":
            self._order(robot, body)

    def _state(self, robot, state):
        now, last, base = time.perf_counter(), self.states.get(robot), self.bases[robot]
        battery = state.get("batteryState") or state["powerSupply"]
        self.lowest_charge = min(self.lowest_charge, battery.get("batteryCharge", battery.get("stateOfCharge")))
        self.states[robot] = state
        ahead = [node["sequenceId"] for node in state["nodeStates"]]
        reached = (state["orderId"], state["lastNodeSequenceId"])
        if base.get(reached) == state["lastNodeId"] and min(ahead, default=1e9) > reached[1]:
            keys = [*base]
            for key in keys[: keys.index(reached)]:
                self._freed_at[base.pop(key)] = self._moved_at[robot] = now
        elif last is None or (last["orderId"] and not state["orderId"] and len(base) <= 1):
            self.bases[robot] = {("", 0): state["lastNodeId"]}
        for action in state["actionStates"]:
            if action["actionStatus"] == "FINISHED" and action["actionId"] in self.actions.keys() - self.finished:
                self.finished[action["actionId"]] = self.actions[action["actionId"]]
                self._moved_at[robot] = now

    def _order(self, robot, order):
        if (order["orderId"], order["orderUpdateId"]) in self._orders:
            return
        self._orders.add((order["orderId"], order["orderUpdateId"]))
        released = [node for node in order["nodes"] if node["released"]]
        for node in released:
            self.bases[robot][order["orderId"], node["sequenceId"]] = name = node["nodeId"]
            for other, base in self.bases.items():
                if other != robot and name in base.values():
                    self.faults.append(f"{name} is released to {robot}, and {other} holds it")
            for action in node["actions"]:
                self._action(robot, name, action)
        if len(released) > 1 and robot in self._moved_at:
            self._time(robot, order, [node["nodeId"] for node in released[1:]])
        self._left_horizon_at |= dict.fromkeys(self._horizons.get(robot, ()), time.perf_counter())
        self._horizons[robot] = [node["nodeId"] for node in order["nodes"] if not node["released"]]

    def _time(self, robot, order, nodes):
        """A robot may also have had to let another go first, or to wait for a new path. That is no slow answer."""
        possible = max(self._moved_at[robot], *(self._freed_at.get(node, 0) for node in nodes))
        others = {node for other, horizon in self._horizons.items() if other != robot for node in horizon}
        is_contested = any(node in others or self._left_horizon_at.get(node, 0) > possible for node in nodes)
        is_as_announced = self._horizons.get(robot, [])[: len(nodes)] == nodes
        kind = "update" if is_as_announced and not is_contested else "update after giving way or a change of path"
        self.waits[kind if order["orderUpdateId"] else "new order"].append(time.perf_counter() - possible)

    def _action(self, robot, node, action):
        parameters = {each["key"]: each["value"] for each in action.get("actionParameters", ())}
        job = parameters.get("job", action["actionType"])
        self.actions[action["actionId"]] = job, robot, node
        standing = {state["lastNodeId"] for state in self.states.values() if not state["driving"]}
        if not standing >= set(self.teams.get(job, ())):
            self.faults.append(f"{robot} is to begin {job} before its team is there")

    @property
    def done(self):
        """How many robots have finished the action of each job."""
        return Counter(job for job, _, _ in [*self.finished.values()])

    def kinds_sent(self, robot=None):
        """Of the instant actions."""
        own = (body for topic, body in [*self.sent] if topic != "order" and robot in (None, body["serialNumber"]))
        return [action["actionType"] for body in own for action in body["actions"]]

    def against_the_schemas(self, folder):
        """The faults. The standard has no schemas of its own for 2.0 in that folder, and 2.1 only adds to it."""
        validators = {
            (version[0], topic): Draft202012Validator(
                json.loads((folder / version / f"{topic}.schema").read_text()),
                format_checker=Draft202012Validator.FORMAT_CHECKER,
            )
            for version in ("2.1", "3.0")
            for topic in ("order", "instantActions")
        }
        return [
            error.message
            for topic, body in self.sent
            for error in validators[body["version"][0], topic].iter_errors(body)
        ]
