"""Drives a simulated fleet through a whole day, over the stdin and stdout of `muster dispatch`.

python examples/live_day.py [DAY.json] [flags of muster dispatch]

The day's future is hidden from the dispatcher: when tasks come in (`known_at`), how long they really take (`takes`),
and when robots break down (`outages`). The robots do only what they are told.
"""

import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HIDDEN = ("known_at", "takes", "outages")
SMALL_DAY = {
    "world": "schedule",
    "objective": {"travel": 1},
    "robots": [
        {"name": "ann", "position": [0, 0], "speed": 1, "available_from": 480},
        {"name": "bob", "position": [0, 0], "speed": 1, "available_from": 480, "outages": [[520, 600]]},
    ],
    "tasks": [
        {"name": "pump", "position": [10, 0], "duration": 60, "takes": 95, "latest_start": 500, "prize": 200},
        {"name": "gate", "position": [0, 15], "duration": 45, "latest_start": 640, "prize": 200},
        {"name": "mast", "position": [20, 5], "duration": 30, "team_size": 2, "prize": 300},
        {"name": "leak", "position": [12, 4], "duration": 20, "known_at": 550, "latest_start": 620, "prize": 200},
    ],
}


def without_its_future(entry):
    return {name: value for name, value in entry.items() if name not in HIDDEN}


@dataclass
class Robot:
    name: str
    speed: float
    position: list
    stop: dict | None = None  # what it was last told
    task: str | None = None
    is_out: bool = False
    travelled: float = 0.0

    def arrives(self, now):
        """At its stop. Infinite if it is not on its way to one."""
        if self.stop is None or self.task or self.is_out:
            return math.inf
        return max(now, self.stop["leave"]) + math.dist(self.position, self.stop["position"]) / self.speed

    def move(self, now, until):
        if self.arrives(now) < math.inf and (left := math.dist(self.position, self.stop["position"])):
            way = min(max(until - max(now, self.stop["leave"]), 0) * self.speed, left)
            self.position = [a + way / left * (b - a) for a, b in zip(self.position, self.stop["position"])]
            self.travelled += way


class Fleet:
    def __init__(self, day):
        self.tasks = {task["name"]: task for task in day["tasks"]}
        self.robots = {each["name"]: Robot(each["name"], each["speed"], each["position"]) for each in day["robots"]}
        self.skills = {each["name"]: each.get("skills", {}) for each in day["robots"]}
        self.now, self.done, self.finishes = min(each.get("available_from", 0) for each in day["robots"]), set(), {}
        self.news = [
            {"time": task["known_at"], "event": "added", "task": without_its_future(task)}
            for task in day["tasks"]
            if task.get("known_at")
        ]
        for robot in day["robots"]:
            for span in robot.get("outages", ()):
                self.news += [
                    {"time": time, "event": kind, "robot": robot["name"]} for time, kind in zip(span, ("out", "back"))
                ]

    def teams(self):
        teams = {}
        for robot in self.robots.values():
            if robot.stop and "task" in robot.stop:
                teams.setdefault(robot.stop["task"], []).append(robot)
        return teams

    def starts(self):
        """When each task will start whose team is complete, and will be there in time."""
        starts = {}
        for name, team in self.teams().items():
            task = self.tasks[name]
            start = max(task.get("release", 0), *(robot.arrives(self.now) for robot in team))
            if self.is_complete(task, team) and start <= task.get("latest_start", sys.float_info.max) + 1e-6:
                starts[name] = start
        return starts

    def is_complete(self, task, team):
        has = (
            sum(self.skills[robot.name].get(skill, 0) for robot in team) >= need
            for skill, need in task.get("needs", {}).items()
        )
        return all(has) and len(team) >= task.get("team_size", 1)

    def advance(self):
        """To the next moment at which something happens. Gives its events, or None when the day is over."""
        starts = self.starts()
        homes = [robot.arrives(self.now) for robot in self.robots.values() if robot.stop and "home" in robot.stop]
        then = min(
            [*starts.values(), *self.finishes.values(), *(each["time"] for each in self.news), *homes], default=math.inf
        )
        if then == math.inf:
            return None
        for robot in self.robots.values():
            robot.move(self.now, then)
        self.now = max(then, self.now)
        events = [self.finish(name) for name, finish in list(self.finishes.items()) if finish <= then]
        events += [self.start(name) for name, start in starts.items() if start <= then]
        events += [self.happen(each) for each in self.news if each["time"] <= then]
        self.news = [each for each in self.news if each["time"] > then]
        return events

    def start(self, name):
        team, task = self.teams()[name], self.tasks[name]
        self.finishes[name] = self.now + task.get("takes", task["duration"])
        for robot in team:
            robot.task, robot.stop = name, None
        return {"event": "started", "task": name, "robots": [robot.name for robot in team]}

    def finish(self, name):
        self.release(name)
        self.done.add(name)
        return {"event": "finished", "task": name}

    def release(self, name):
        del self.finishes[name]
        for robot in self.robots.values():
            robot.task = None if robot.task == name else robot.task

    def happen(self, event):
        if event["event"] != "added":
            robot = self.robots[event["robot"]]
            robot.is_out = event["event"] == "out"
            if robot.is_out and robot.task:
                self.release(robot.task)
        return event

    def cost(self):
        lost = sum(task.get("prize", math.inf) for name, task in self.tasks.items() if name not in self.done)
        return lost + sum(robot.travelled for robot in self.robots.values())


def as_known_at_first(day):
    tasks = [without_its_future(task) for task in day["tasks"] if not task.get("known_at")]
    return day | {"robots": [*map(without_its_future, day["robots"])], "tasks": tasks}


def play(day, ask, report=lambda line, answer: None):
    """`ask` takes a line, and gives the dispatcher's answer."""
    fleet, events = Fleet(day), []
    while events is not None:
        line = {"time": fleet.now, "events": events}
        answer = ask(line)
        if "error" in answer or "rejected" in answer:
            raise RuntimeError(answer)
        report(line, answer)
        for name, stop in answer["next"].items():
            fleet.robots[name].stop = stop
        events = fleet.advance()
    return fleet


def play_through_a_process(day, flags=(), report=lambda line, answer: None):
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "day.json")
        scenario.write_text(json.dumps(as_known_at_first(day)))
        command = [sys.executable, "-m", "muster", "dispatch", "--scenario", scenario, *flags]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as dispatcher:

            def ask(line):
                print(json.dumps(line), file=dispatcher.stdin, flush=True)
                return json.loads(dispatcher.stdout.readline())

            return play(day, ask, report)


def narrate(line, answer):
    def subject(event):
        return event.get("robot") or (event["task"]["name"] if event["event"] == "added" else event["task"])

    news = ", ".join(f"{subject(event)} {event['event']}" for event in line["events"])
    orders = ", ".join(f"{name} to {stop.get('task', 'home')}" for name, stop in answer["next"].items() if stop)
    print(f"{int(line['time']) // 60:02}:{int(line['time']) % 60:02}  {news:32} {orders}")


if __name__ == "__main__":
    has_a_file = len(sys.argv) > 1 and not sys.argv[1].startswith("-")
    given = json.loads(Path(sys.argv[1]).read_text()) if has_a_file else SMALL_DAY
    played = play_through_a_process(given, sys.argv[1 + has_a_file :], narrate)
    print(f"{len(played.done)} of {len(played.tasks)} tasks done, at a cost of {played.cost():.1f}")
