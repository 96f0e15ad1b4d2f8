"""`muster serve` in a process of its own, on loopback."""

import json
import os
import subprocess
import sys
import time

import httpx

SECRET = "a-secret-of-some-length"
JOBS = """Order,Customer,Phone,Latitude,Longitude,Minutes,From,To,Priority,Skills
J1,Flat 1,0471 001,53.56,8.60,30,08:00,10:00,P1,meter
J2,Flat 2,0471 002,53.57,8.62,30,09:00,11:00,P1,meter
J3,<b>Flat 3</b>,0471 003,53.58,8.64,30,10:00,13:00,P2,meter
J4,Flat 4,0471 004,53.69,8.78,30,08:00,10:00,P1,meter
J5,=1+1,0471 005,53.70,8.80,30,11:00,14:00,P2,meter
J6,Flat 6,0471 006,53.71,8.82,30,13:00,15:00,P2,meter
"""
DAY = """world: schedule
name: meters
objective: {travel: 0.001}
chargers: [{name: yard, position: [53.55, 8.58], duration: 5 min}]
robots:
  - {name: west, position: [53.55, 8.58], speed: 50 km/h, capacity: 1, skills: {meter: 1}, shifts: 08:00-16:00}
  - {name: east/2, position: [53.69, 8.76], speed: 50 km/h, skills: {meter: 1}, shifts: 08:00-16:00}
tasks:
  file: jobs.csv
  columns:
    name: Order
    duration: Minutes
    release: From
    latest_start: To
    prize: {column: Priority, values: {P1: 1000, P2: 300}}
"""


def meters(folder):
    """West has J1 to J3, and east/2 the others. Each can start as its window opens, but J1 and J4."""
    (folder / "jobs.csv").write_text(JOBS)
    (folder / "day.yaml").write_text(DAY)
    return folder / "day.yaml"


class Served:
    def __init__(self, scenario, *flags, token=None):
        self.command = [sys.executable, "-m", "muster", "serve", str(scenario), *map(str, flags)]
        self.token, self.port = token, 0

    def __enter__(self):
        """After a kill, it takes the same port again."""
        environment = os.environ | {"MUSTER_TOKEN": self.token or ""}
        command = [*self.command, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        self.url = self.process.stdout.readline().split()[-1]
        self.port = int(self.url.rpartition(":")[2])
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)
        return self

    def __exit__(self, *_):
        """A gentle stop lets coverage.py save what it has seen."""
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=30)

    def restart(self):
        """Starts it again after a crash."""
        self.process.kill()
        self.__exit__()
        self.__enter__()

    def get(self, path):
        return self.http.get(f"/api/{path}").raise_for_status().json()

    def send(self, *events, path="events", **line):
        return self.http.post(f"/api/{path}", json={"events": events, **line}).raise_for_status().json()

    def messages(self, last=None):
        """Of the stream, each with its id."""
        with self.http.stream("GET", "/api/stream", headers={"Last-Event-ID": str(last)} if last else {}) as reply:
            for line in reply.iter_lines():
                if line.startswith("id: "):
                    number = int(line[4:])
                elif line.startswith("data: "):
                    yield number, json.loads(line[6:])

    def until(self, path, condition, seconds=60):
        ends = time.monotonic() + seconds
        while not condition(found := self.get(path)):
            assert time.monotonic() < ends, found
            time.sleep(0.05)
        return found
