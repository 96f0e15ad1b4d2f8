"""A whole shift of virtual robots under `muster serve --broker`, calm or with all kinds of trouble."""

import json
import random
import time
from contextlib import ExitStack
from dataclasses import dataclass

from broker_rig import LossyRadio, Mosquitto, VirtualRobots, shift
from served import Served
from watcher import Watcher


@dataclass
class Outcome:
    watcher: Watcher
    faults: list
    seconds: float  # on the service's clock
    troubles: list
    plan: dict | None


class DrivenShift:
    def __init__(self, folder, robots, moves, speed, seed=0, flags=(), plant=None):
        self.folder, self.speed, self.flags, self.random = folder, speed, flags, random.Random(seed)
        self.scenario, self.fleet, self.places = plant or shift(robots, moves, seed)
        self.seed, self.file = seed, folder / "shift.json"
        self.file.write_text(json.dumps(self.scenario))
        self.wanted = {task["name"]: task for task in self.scenario["tasks"]}
        self.cancelled, self.troubles = {}, []

    def run(self, trouble_every=None, most_seconds=600, may_end_early=False):
        with ExitStack() as stack:
            self.broker = stack.enter_context(Mosquitto(self.folder))
            teams = {name: ["n1_1", "s1_1"] for name, task in self.wanted.items() if "team_size" in task}
            self.watcher = stack.enter_context(Watcher(self.broker.port, teams))
            self.victim = stack.enter_context(VirtualRobots(self.folder, self.broker, self.fleet[:1], self.speed))
            stack.enter_context(VirtualRobots(self.folder, self.broker, self.fleet[1:], self.speed))
            url = stack.enter_context(LossyRadio(self.broker, 0.1, self.seed)).url if trouble_every else self.broker.url
            self.served = stack.enter_context(Served(self.file, "--broker", url, "--speed", self.speed, *self.flags))
            began = self.served.get("state")["time"]
            state = self._until_all_is_done(trouble_every, most_seconds)
            is_over = self._is_over(state)
            faults = [*self.watcher.faults, *(self._faults(state) if is_over or not may_end_early else ())]
            plan = self.served.get("plan.json") if is_over else None
            return Outcome(self.watcher, faults, state["time"] - began, self.troubles, plan)

    def _until_all_is_done(self, trouble_every, most_seconds):
        kills = [self._kill_the_service, self._kill_the_broker, self._kill_a_robot]
        turns = [trouble for kill in kills for trouble in (self._cancel, kill, self._redirect)]
        began = last = time.monotonic()
        while not self._is_over(state := self.served.get("state")) and time.monotonic() < began + most_seconds:
            time.sleep(0.2)
            self._find_orphans_a_place(state)
            if trouble_every and time.monotonic() > last + trouble_every and turns[0](self.served.get("state")):
                self.troubles.append(turns[0].__name__.strip("_"))
                turns, last = [*turns[1:], turns[0]], time.monotonic()
        return state

    def _is_over(self, state):
        return not state["open"] and not any(robot.get("task") or robot["goods"] for robot in state["robots"].values())

    def _faults(self, state):
        done, places = self.watcher.done, {job: node for job, _, node in self.watcher.finished.values()}
        if not self._is_over(state):
            yield f"not done: {state['open'][:5]}, {state['alerts']}, {state['next']}, {state['unassigned']}"
            return
        for name, task in self.wanted.items():
            if done[name] != task.get("team_size", 1):
                yield f"{name} was done {done[name]} times"
            elif task["position"] not in (places[name], "press"):
                yield f"{name} was done at {places[name]}, not at {task['position']}"
        yield from (f"{name} was cancelled, and done" for name in self.cancelled if done[name])
        if self.watcher.lowest_charge <= 1:
            yield "a robot ran flat"

    def _kill_the_service(self, _):
        self.served.restart()
        return True

    def _kill_the_broker(self, _):
        self.broker.__exit__()
        time.sleep(1)
        self.broker.__enter__()
        return True

    def _kill_a_robot(self, _):
        """It wakes where it was last seen, with its load and without its order."""
        self.victim.__exit__()
        time.sleep(1)
        [robot] = self.victim.fleet
        state = self.watcher.states[robot["serial"]]
        robot |= {"x": state["agvPosition"]["x"], "y": state["agvPosition"]["y"], "node": state["lastNodeId"]}
        robot |= {"charge": state["batteryState"]["batteryCharge"], "isLoaded": bool(state.get("loads"))}
        self.victim.__enter__()
        return True

    def _under_way(self, state, prefix):
        """A task that a robot is driving to, and is not about to begin."""
        stops = (stop for stop in state["next"].values() if stop and len(stop["path"]) > 3)
        names = [stop["task"] for stop in stops if stop.get("task", "").startswith(prefix)]
        return self.random.choice(names) if names else None

    def _cancel(self, state):
        """A move before its pickup, or after it."""
        if name := self._under_way(state, self.random.choice(["get-", "put-"])):
            self.served.send({"event": "cancelled", "task": name})
            for each in {name, name.replace("get-", "put-")}:
                self.cancelled[each] = self.wanted.pop(each)
            pickup = name.replace("put-", "get-")
            state = self.served.get("state")
            is_begun = any(pickup in (*each["goods"], each.get("task")) for each in state["robots"].values())
            if pickup in self.wanted and not is_begun:
                self.cancelled[pickup] = self.wanted.pop(pickup)
        return name

    def _find_orphans_a_place(self, state):
        """As a person would, whom an alert tells that a load has nowhere to go."""
        for alert in (each for each in state["alerts"] if "delivery is cancelled" in each["message"]):
            pickup, name = alert["subject"], f"return-{alert['subject']}"
            if pickup in self.cancelled:  # the robot had begun before it heard
                self.wanted[pickup] = self.cancelled.pop(pickup)
            task = {"name": name, "position": self.random.choice(self.places), "duration": 6, "delivers": pickup}
            self.wanted[name] = task | {"action": {"type": "drop", "job": name}}
            self.served.send({"event": "added", "task": self.wanted[name]})

    def _redirect(self, state):
        if name := self._under_way(state, "put-"):
            position = self.random.choice(self.places)
            if "rejected" not in self.served.send({"event": "edited", "task": name, "position": position}):
                self.wanted[name] = self.wanted[name] | {"position": position}
        return name
