"""A broker, virtual robots and a lossy radio, all on loopback, and plants for them."""

import json
import os
import random
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
NODE_MODULES = ROOT / ".venv" / "agvs" / "node_modules"
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
REACH, MINUTES_TO_CHARGE = 1000, 3
LOADS = {"stationType": "floor", "loadType": "EPAL"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60, what=lambda: ""):
    ends = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < ends, what()
        time.sleep(0.02)
    return found


class Process:
    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()


class Mosquitto(Process):
    def __init__(self, folder, *settings):
        self.port, self.file = free_port(), folder / "mosquitto.conf"
        self.url = f"mqtt://127.0.0.1:{self.port}"
        lines = ["user root", "set_tcp_nodelay true", f"listener {self.port} 127.0.0.1"]
        self.file.write_text("\n".join([*lines, *(settings or ["allow_anonymous true"])]))

    def __enter__(self):
        self.process = subprocess.Popen([MOSQUITTO, "-c", self.file], stderr=subprocess.DEVNULL)
        wait_for(self._listens)
        return self

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class VirtualRobots(Process):
    def __init__(self, folder, broker, fleet, speed):
        self.file, self.fleet = folder / f"fleet-{fleet[0]['serial']}.json", fleet
        self.command = ["node", ROOT / "examples/agvs/robots.js", broker.url, self.file, str(speed)]

    def __enter__(self):
        self.file.write_text(json.dumps(self.fleet))
        environment = os.environ | {"NODE_PATH": str(NODE_MODULES)}
        self.process = subprocess.Popen(self.command, stdout=subprocess.PIPE, env=environment)
        assert self.process.stdout.readline()
        return self


class LossyRadio:
    """Between the service and the broker. It drops a share of the messages that MQTT does not repeat by itself."""

    def __init__(self, broker, share, seed):
        self.broker, self.share, self.random, self.dropped = broker, share, random.Random(seed), 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self.listener.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with suppress(OSError):
            while near := self.listener.accept()[0]:
                try:
                    far = socket.create_connection(("127.0.0.1", self.broker.port))
                except OSError:
                    near.close()
                    continue
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError, IndexError), source.makefile("rb") as stream:
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while head := stream.read(2):
                while head[-1] & 0x80:
                    head += stream.read(1)[0].to_bytes()
                body = stream.read(sum((byte & 0x7F) << 7 * place for place, byte in enumerate(head[1:])))
                if head[0] & 0xF6 == 0x30 and self.random.random() < self.share:
                    self.dropped += 1
                else:
                    target.sendall(head + body)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


def hall(columns, rows):
    """A grid of aisles. Every other node of its long sides and of its inner rows has a dead end."""
    nodes = {f"a{x}_{y}": [5.0 * x, 10.0 * y] for x in range(columns) for y in range(rows)}
    lanes = [[f"a{x}_{y}", f"a{x + 1}_{y}"] for x in range(columns - 1) for y in range(rows)]
    ends = []
    for x in range(columns):
        for y in range(rows):
            if x % 3 == 0 and y + 1 < rows:
                nodes[f"c{x}_{y}"] = [5.0 * x, 10.0 * y + 5]
                lanes += [[f"a{x}_{y}", f"c{x}_{y}"], [f"c{x}_{y}", f"a{x}_{y + 1}"]]
            for side, offset in (("n", 3), ("s", -3)) if x % 3 else ():
                nodes[f"{side}{x}_{y}"] = [5.0 * x, 10.0 * y + offset]
                lanes.append([f"a{x}_{y}", f"{side}{x}_{y}"])
                ends.append(f"{side}{x}_{y}")
    return {"nodes": nodes, "lanes": lanes}, ends


def in_their_own_aisles(robots, moves):
    """No robot ever has to give way, so each extension of a base is due at once."""
    scenario, fleet, _ = shift(robots, moves)
    nodes = {f"{row}-{x}": [4.0 * x, 4.0 * row] for row in range(robots) for x in range(15)}
    lanes = [[f"{row}-{x}", f"{row}-{x + 1}"] for row in range(robots) for x in range(14)]
    for row, (robot, virtual) in enumerate(zip(scenario["robots"], fleet)):
        virtual |= {"node": f"{row}-7", "x": 28.0, "y": 4.0 * row, "charge": 100}
        robot |= {"position": virtual["node"], "battery": None}
    tasks = [task for task in scenario["tasks"] if "team_size" not in task]
    for number, task in enumerate(tasks):
        task["position"] = f"{number // 2 % robots}-{14 * (number % 2)}"
    return scenario | {"layout": {"nodes": nodes, "lanes": lanes}, "chargers": [], "tasks": tasks}, fleet, []


def shift(robots, moves, seed=0):
    """A scenario, and its virtual robots, whose true speeds are random. For 20 moves there is a job for two robots."""
    chance = np.random.default_rng([seed, 32])
    layout, ends = hall(10, 3) if robots <= 10 else hall(22, 6)
    ends = chance.permutation(ends).tolist()
    press = ["n1_1", "s1_1"]
    ends = [end for end in ends if end not in press]
    plugs = max(robots // 3, 1)
    starts, chargers, places = ends[:robots], ends[robots : robots + plugs], ends[robots + plugs :]
    fleet = [
        {"serial": f"r{number}", "node": node, "speed": chance.uniform(0.8, 1.6), "charge": chance.uniform(30, 90)}
        | dict(zip("xy", layout["nodes"][node]))
        for number, node in enumerate(starts)
    ]
    tasks = []
    for move in range(moves):
        origin, goal = chance.choice(places, 2, replace=False).tolist()
        tasks += [
            {"name": f"get-{move}", "position": origin, "pickup": 1, "action": {"type": "pick"}},
            {"name": f"put-{move}", "position": goal, "delivers": f"get-{move}", "action": {"type": "drop"}},
        ]
        if move % 20 == 0:
            tasks.append({"name": f"die-{move}", "position": "press", "team_size": 2, "action": {"type": "noop"}})
    for task in tasks:
        task["duration"], task["action"]["job"] = 6, task["name"]  # by that parameter the watcher knows it
    battery = {"capacity": 100, "reserve": 10, "per_distance": 100 / REACH}
    scenario = {
        "world": "schedule",
        "name": "shift",
        "time_unit": "seconds",
        "distance_unit": "m",
        "layout": layout | {"stations": {"press": press}, "parking": starts},
        "vda5050": {"version": "2.0.0", "map": "floor", "actions": {"pick": LOADS, "drop": LOADS}},
        "chargers": [
            {"name": f"plug-{number}", "position": node, "rate": 100 / 60 / MINUTES_TO_CHARGE, "plugs": 1}
            for number, node in enumerate(chargers)
        ],
        "robots": [
            {"name": each["serial"], "position": each["node"], "speed": 1.2, "capacity": 1, "returns": False}
            | {"battery": battery | {"charge": each["charge"]}}
            for each in fleet
        ],
        "tasks": tasks,
    }
    return scenario, fleet, places
