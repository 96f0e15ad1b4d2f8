"""A robot of our own that keeps strictly to the text of VDA 5050, for version 3 and for faults that tests switch on."""

import json
import math
import threading
import time
from datetime import UTC, datetime

import paho.mqtt.client as mqtt

TICK = 0.01
ENDED = ("FINISHED", "FAILED")


class FakeRobot:
    """It takes one step in each `pace` seconds: a lane, or half an action."""

    def __init__(self, broker, name, node, point, version="3.0.0", pace=0.05):
        self.port, self.name, self.version, self.pace = broker.port, name, version, pace
        self.is_new = version.startswith("3")
        self.topic = f"{'vda5050' if self.is_new else 'uagv'}/v{version[0]}/fake/{name}"
        self.node, self.point, self.sequence, self.headers = node, point, 0, 0
        self.order_id, self.update, self.ahead, self.decision_point = "", 0, [], None
        self.actions, self.instant_actions, self.errors, self.rejected = [], [], [], []
        self.mode, self.stop, self.percent, self.loads = "AUTOMATIC", "NONE", 100.0, []
        self.is_paused = self.is_charging = self.is_stalled = self.is_mute = self.rejects_orders = False
        self.reports_loads = True
        self.fails_at, self.lacks, self.hangs_at = set(), set(), set()  # types of action
        self.visited, self.lock, self._is_closed = [node], threading.RLock(), threading.Event()

    def __enter__(self):
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self.client.on_message = self._hear
        self.client.connect("127.0.0.1", self.port)
        self.client.subscribe([(f"{self.topic}/order", 0), (f"{self.topic}/instantActions", 0)])
        self.client.loop_start()
        self.announce("ONLINE")
        threading.Thread(target=self._run, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._is_closed.set()
        self.client.disconnect()
        self.client.loop_stop()

    def announce(self, connection):
        self.say("connection", json.dumps(self._header() | {"connectionState": connection}), retain=True)

    def say(self, topic, text, **options):
        self.client.publish(f"{self.topic}/{topic}", text, **options)

    def set(self, **fields):
        with self.lock:
            vars(self).update(fields)
            if self.mode != "AUTOMATIC":
                self._clear_its_order()
            self.report()

    def _header(self):
        self.headers += 1
        head = {"headerId": self.headers, "timestamp": datetime.now(UTC).isoformat(), "version": self.version}
        return head | {"manufacturer": "fake", "serialNumber": self.name}

    def state(self):
        position = {"x": self.point[0], "y": self.point[1], "theta": 0, "mapId": "floor"}
        state = self._header() | {
            "orderId": self.order_id,
            "orderUpdateId": self.update,
            "lastNodeId": self.node,
            "lastNodeSequenceId": self.sequence,
            "nodeStates": [{key: node[key] for key in ("nodeId", "sequenceId", "released")} for node in self.ahead],
            "edgeStates": [],
            "driving": bool(self.ahead and self.ahead[0]["released"]),
            "paused": self.is_paused,
            "operatingMode": self.mode,
            **({"loads": self.loads} if self.reports_loads else {}),
            "errors": self.errors,
        }
        if self.is_new:
            return state | {
                "mobileRobotPosition": position | {"localized": True},
                "actionStates": self.actions,
                "instantActionStates": self.instant_actions,
                "powerSupply": {"stateOfCharge": self.percent, "charging": self.is_charging},
                "safetyState": {"activeEmergencyStop": self.stop, "fieldViolation": False},
            }
        return state | {
            "agvPosition": position | {"positionInitialized": True},
            "actionStates": self.actions + self.instant_actions,
            "batteryState": {"batteryCharge": self.percent, "charging": self.is_charging},
            "safetyState": {"eStop": self.stop, "fieldViolation": False},
        }

    def report(self):
        if not self.is_mute:
            self.say("state", json.dumps(self.state()))

    @property
    def is_idle(self):
        return not self.ahead and all(each["actionStatus"] in ENDED for each in self.actions)

    def _hear(self, client, _, message):
        with self.lock:
            body = json.loads(message.payload)
            if message.topic.endswith("order"):
                self._take(body)
            for action in body.get("actions", ()):
                self._obey(action)
            self.report()

    def _take(self, order):
        first, *rest = order["nodes"]
        if (order["orderId"], order["orderUpdateId"]) == (self.order_id, self.update):
            return
        if fault := self._fault_of(order, first):
            references = [{"referenceKey": "orderId", "referenceValue": order["orderId"]}]
            self.errors = [{"errorType": fault, "errorLevel": "WARNING", "errorReferences": references}]
            self.rejected.append(fault)
            return
        if order["orderId"] != self.order_id:
            self.node, self.sequence = first["nodeId"], 0
            self.actions = [
                {"actionId": each["actionId"], "actionType": each["actionType"], "actionStatus": "WAITING"}
                for each in first["actions"]
            ]
        self.order_id, self.update, self.errors = order["orderId"], order["orderUpdateId"], []
        self.ahead = [node for node in self.ahead if node["released"]] + rest
        self.decision_point = [node for node in order["nodes"] if node["released"]][-1]

    def _fault_of(self, order, first):
        if self.mode != "AUTOMATIC":
            return "MOBILE_ROBOT_NOT_AVAILABLE"
        if self.rejects_orders:
            return "NO_ROUTE_TO_TARGET"
        if any(action["actionType"] in self.lacks for action in first["actions"]):
            return "INVALID_ORDER_ACTION"
        if order["orderId"] == self.order_id:
            is_stitched = first == self.decision_point and order["orderUpdateId"] > self.update
            return None if is_stitched else "OUTDATED_ORDER_UPDATE"
        if not self.is_idle:
            return "OTHER_ORDER_ACTIVE"
        start = first["nodePosition"]
        reach = start.get("allowedDeviationXY", 0.05)
        is_near = math.dist(self.point, (start["x"], start["y"])) <= (reach["a"] if isinstance(reach, dict) else reach)
        return None if is_near and first["sequenceId"] == 0 else "START_NODE_OUT_OF_RANGE"

    def _obey(self, action):
        kind = action["actionType"]
        self.is_paused = {"startPause": True, "stopPause": False}.get(kind, self.is_paused)
        self.is_charging &= kind != "stopCharging"
        if kind == "cancelOrder":
            self._clear_its_order()
        if kind == "clearInstantActions":
            self.instant_actions = []
        self.instant_actions.append({"actionId": action["actionId"], "actionStatus": "FINISHED"})

    def _clear_its_order(self):
        self.ahead, self.decision_point = [], None
        for action in (each for each in self.actions if each["actionStatus"] not in ENDED):
            action["actionStatus"] = "FAILED"

    def _run(self):
        reported_at = 0
        while not self._is_closed.wait(self.pace):
            with self.lock:
                if self._step() or time.monotonic() > reported_at + 0.5:
                    reported_at = time.monotonic()
                    self.report()

    def _step(self):
        if self.is_paused or self.is_stalled or self.stop != "NONE":
            return False
        if action := next((each for each in self.actions if each["actionStatus"] not in ENDED), None):
            return self._work(action)
        if self.is_charging:
            self.percent = min(self.percent + 2, 100)
            self.is_charging = self.percent < 100
            return True
        if not (self.ahead and self.ahead[0]["released"]):
            return False
        node = self.ahead.pop(0)
        self.node, self.sequence = node["nodeId"], node["sequenceId"]
        self.point = node["nodePosition"]["x"], node["nodePosition"]["y"]
        self.visited.append(self.node)
        return True

    def _work(self, action):
        kind = action["actionType"]
        if action["actionStatus"] == "WAITING":
            action["actionStatus"] = "RUNNING"
        elif kind in self.hangs_at:
            return False
        elif kind in self.fails_at:
            action |= {"actionStatus": "FAILED", "actionResult" if self.is_new else "resultDescription": "it is jammed"}
        else:
            action["actionStatus"], self.is_charging = "FINISHED", kind == "startCharging"
            self.loads = {"pick": [*self.loads, {}], "drop": self.loads[1:]}.get(kind, self.loads)
        return True
