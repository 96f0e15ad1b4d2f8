"""The dispatcher on a factory's shifts, with a fleet that misbehaves, beside a plain rule.

python benchmarks/factory_shifts.py [--seeds 0 1 ...] [--hours 1.5] [--seconds 0.2 | --iterations N]

Seeds from 100 on are for tuning. The cost is the metres driven, plus twice the seconds late.
"""

import argparse
import math

import numpy as np
from scipy import stats

import muster

ROBOTS, ORDERS_AN_HOUR, DUE_IN = 20, 200, 400
HALL, STATIONS = (280, 150), 30  # metres
MISBEHAVIOUR = {"drain": 1.1, "pace": 1.05, "overrun": 1.1, "spread": 0.2, "late": 0.02, "repeated": 0.01}
MISBEHAVIOUR |= {"every": 15, "gap": 4}
WORKS_ABOVE, CHARGES_BELOW, CHARGES_TO = 22, 30, 50  # of the rule, in percent


def shift(seed, hours):
    random = np.random.default_rng([seed, 28])
    stations = (random.random((STATIONS, 2)) * HALL).round(1).tolist()
    battery = {"capacity": 100, "reserve": 10, "per_distance": 0.03, "per_work": 0.01}
    robots = [
        {"name": f"amr-{number}", "position": stations[number], "speed": 1, "returns": False, "capacity": 2}
        | {"battery": battery | {"charge": round(random.uniform(40, 100))}}
        for number in range(ROBOTS)
    ]
    tasks = []
    for number, time in enumerate(np.sort(random.uniform(1, 3600 * hours, round(ORDERS_AN_HOUR * hours))).round()):
        origin, goal = (stations[each] for each in random.choice(STATIONS, 2, replace=False))
        order = {"duration": 15, "known_at": time, "release": time}
        tasks.append({"name": f"get-{number}", "position": origin, "pickup": 1} | order)
        tasks.append(
            {"name": f"put-{number}", "position": goal, "delivers": f"get-{number}", "due": time + DUE_IN} | order
        )
    chargers = [
        {"name": name, "position": [x, HALL[1] / 2], "rate": 0.2, "plugs": 2}
        for name, x in (("west", 70), ("east", 210))
    ]
    settings = {
        "world": "schedule",
        "name": f"shift-{seed}",
        "time_unit": "seconds",
        "objective": {"travel": 1, "lateness": 2},
    }
    return settings | {"chargers": chargers, "robots": robots, "tasks": tasks}


class NearestFree:
    """The nearest free robot with enough charge takes the oldest order. A free one that is low charges."""

    def __init__(self, day):
        self.chargers, self.tasks, self.orders = day["chargers"], {}, []
        self.positions = {robot["name"]: robot["position"] for robot in day["robots"]}
        self.charges = {robot["name"]: robot["battery"]["charge"] for robot in day["robots"]}
        self.errands = {name: [] for name in self.positions}
        self.seen = set()

    def __call__(self, line):
        now = line["time"]
        for event in line["events"]:
            if event["id"] not in self.seen:
                self.seen.add(event["id"])
                self.hear(event)
        for name in [
            name for name, errands in self.errands.items() if not errands and self.charges[name] < CHARGES_BELOW
        ]:
            self.send_to_charge(name, now)
        while self.orders and (
            free := [name for name, each in self.errands.items() if not each and self.charges[name] > WORKS_ABOVE]
        ):
            put = self.tasks[self.orders[0]]
            if (get := self.tasks.get(put["delivers"])) is None:
                break
            nearest = min(free, key=lambda name: math.dist(self.positions[name], get["position"]))
            self.errands[nearest] = [
                {"task": each["name"], "position": each["position"], "leave": now, "start": now} for each in (get, put)
            ]
            self.orders.pop(0)
        return {
            "time": now,
            "next": {name: next(iter(each), None) for name, each in self.errands.items()},
            "unassigned": {},
        }

    def hear(self, event):
        if event["event"] == "added":
            self.tasks[event["task"]["name"]] = event["task"]
            self.orders += [event["task"]["name"]] if "delivers" in event["task"] else []
        elif event["event"] == "at":
            self.positions[event["robot"]], self.charges[event["robot"]] = event["position"], event["charge"]
        elif "task" in event:  # it is told its drop as it picks up, and is free when that is finished
            name, is_the_end = event["robots"][0], event["event"] == "finished"
            if is_the_end or event["task"].startswith("get"):
                self.errands[name] = [each for each in self.errands[name] if each.get("task") != event["task"]]
                self.positions[name] = self.tasks[event["task"]]["position"]
        elif event["event"] == "finished":
            self.errands[event["robot"]], self.charges[event["robot"]] = [], CHARGES_TO

    def send_to_charge(self, name, now):
        """To the nearest charger with a plug that nobody is bound for."""
        bound = [errand.get("charge") for errands in self.errands.values() for errand in errands]
        if free := [each for each in self.chargers if bound.count(each["name"]) < each["plugs"]]:
            charger = min(free, key=lambda each: math.dist(self.positions[name], each["position"]))
            start = now + math.dist(self.positions[name], charger["position"])
            finish = start + (CHARGES_TO - self.charges[name] + 0.03 * (start - now)) / charger["rate"]
            self.errands[name] = [
                {
                    "charge": charger["name"],
                    "position": charger["position"],
                    "leave": now,
                    "start": start,
                    "finish": finish,
                }
            ]


def describe(day):
    undone = len(day.unassigned) + len(day.stuck)
    return (
        f"cost {day.metrics['cost']:,.0f}, {day.metrics['travel_dist']:,.0f} m, {len(day.late)} late, {undone} undone, "
        f"{len(day.in_reserve)} in reserve, {len(day.gains)} charges of {np.median(day.gains or [0]):.0%}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(8))
    parser.add_argument("--hours", type=float, default=1.5)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--iterations", type=int)
    options, ratios = parser.parse_args(), []
    for seed in options.seeds:
        day = shift(seed, options.hours)
        by_the_rule = muster.simulate(day, dispatcher=NearestFree(day), seed=seed, **MISBEHAVIOUR)
        own = muster.simulate(day, seconds=options.seconds, iterations=options.iterations, seed=seed, **MISBEHAVIOUR)
        ratios.append(own.metrics["cost"] / by_the_rule.metrics["cost"])
        print(f"{seed}: rule: {describe(by_the_rule)}")
        print(f"   replan: {describe(own)}, {len(own.false)} false; {ratios[-1]:.3f}", flush=True)
    half = stats.sem(ratios) * stats.t.ppf(0.975, len(ratios) - 1) if len(ratios) > 1 else math.nan
    print(f"replan costs {np.mean(ratios):.3f} ± {half:.3f} of the rule")


if __name__ == "__main__":
    main()
