"""Plans and live days on lanes. `muster.plan` has the checker pass each plan.

MUSTER_DATA=... python benchmarks/lanes.py warehouse [SECONDS]           # all 500 moves are known
MUSTER_DATA=... python benchmarks/lanes.py live [SECONDS] [ROBOTS...]    # one comes in at each step
MUSTER_DATA=... python benchmarks/lanes.py shifts FIRST COUNT            # with delays and breakdowns
python benchmarks/lanes.py large ROBOTS SECONDS                          # 50 nodes and 10 moves for each robot
"""

import csv
import os
import resource
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from plants import layout_of_building, random_plant

import muster

FLEETS = (10, 20, 30, 40, 50)
LIVE_LINES = 12


def published(*parts):
    return Path(os.environ["MUSTER_DATA"], *parts)


def beside_the_published(name, figure):
    with published("schedule", "warehouse-reference.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if row["name"] == name)
    print(f"{name}: {figure:.1f}, best published {row['best_published']}, Token Passing {row['token_passing']}")


def warehouse(seconds=60):
    for name in (f"all-{robots}" for robots in FLEETS):
        plan = muster.plan(published("schedule", "warehouse", f"{name}.json"), seconds=float(seconds))
        beside_the_published(name, plan.makespan)


def live(seconds=0.2, *fleets):
    for name in (f"live-{robots}" for robots in fleets or FLEETS):
        day = muster.load_scenario(published("schedule", "warehouse", f"{name}.json"))
        plan = muster.plan(day, "replan", seconds=float(seconds))
        beside_the_published(name, plan.cost / sum(task.delivers is not None for task in day.tasks))


def shifts(first, count):
    """Each has teams, pairs and batteries. The layouts take turns."""
    layouts = {
        "office": layout_of_building(published("layouts", "office.building.yaml"), "pantry"),
        "airport": layout_of_building(
            published("layouts", "airport_terminal.building.yaml"), "charger_tinyRobot_0", graph=2
        ),
        "random": None,
    }
    totals = defaultdict(Counter)
    for seed in range(int(first), int(first) + int(count)):
        name = [*layouts][seed % len(layouts)]
        day = random_plant(seed, ("teams", "pairs", "batteries"), building=layouts[name])
        shift = muster.simulate(day, iterations=10, spread=0.4, breakdowns=0.5, seed=seed)
        faults = [*shift.false, *shift.stuck, *(f"{task}: {why}" for task, why in shift.unassigned.items())]
        totals[name].update(shifts=1, tasks=len(day.tasks), done=len(shift.done), held_up=shift.metrics["held_up"])
        totals[name].update(false=bool(shift.false), stuck=bool(shift.stuck), unfinished=bool(shift.unassigned))
        if faults:
            print(f"seed {seed}, {name}: {faults[0]}", flush=True)
    for name, total in totals.items():
        counts = ", ".join(f"{total[key]} {key}" for key in ("shifts", "false", "stuck", "unfinished"))
        lost = total["held_up"] / total["shifts"]
        print(f"{name}: {counts}; {total['done']} of {total['tasks']} tasks done; {lost:.1%} of the time lost")


def large_plant(robots):
    """A square grid with a pillar at every ninth point. The robots start along its edge."""
    side, random = round((robots * 50 * 9 / 8) ** 0.5), np.random.default_rng(0)
    cells = {(x, y): f"{x}_{y}" for x in range(side) for y in range(side) if (x % 3, y % 3) != (1, 1)}
    lanes = [[name, cells[to]] for (x, y), name in cells.items() for to in ((x + 1, y), (x, y + 1)) if to in cells]
    edge = [name for cell, name in cells.items() if {0, side - 1} & {*cell}]
    starts = random.choice(edge, robots, replace=False).tolist()
    places = random.choice(sorted({*cells.values()} - {*edge}), (10 * robots, 2)).tolist()
    tasks = []
    for number, (source, goal) in enumerate(places):
        tasks.append({"name": f"get-{number}", "position": source, "duration": 2, "pickup": 1})
        tasks.append({"name": f"put-{number}", "position": goal, "duration": 2, "delivers": f"get-{number}"})
    fleet = [{"name": f"r{n}", "position": start, "speed": 1, "capacity": 1} for n, start in enumerate(starts)]
    layout = {"nodes": {name: cell for cell, name in cells.items()}, "lanes": lanes}
    return {"world": "schedule", "layout": layout, "robots": fleet, "tasks": tasks}


def large(robots, seconds):
    day, began = muster.load_scenario(large_plant(int(robots))), time.perf_counter()
    plan = muster.plan(day, seconds=float(seconds))
    took, memory = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    size = f"{robots} robots, {len(day.layout.nodes):,} nodes, {len(day.tasks) // 2:,} moves"
    print(f"{size}: makespan {plan.makespan:g}, {len(plan.unassigned)} left out, {took:.1f} s, {memory:.0f} MB")
    dispatcher, events, answers = muster.LiveDay(day), [], []
    for now in range(LIVE_LINES):
        began = time.perf_counter()
        stops = dispatcher.update(now, events)["next"]
        answers.append(time.perf_counter() - began)
        moving = {name: stop for name, stop in stops.items() if stop and stop["released"]}
        events = [{"event": "at", "robot": name, "position": stop["path"][0]} for name, stop in moving.items()]
    print(f"answers: {answers[0]:.2f} s at first, then {np.median(answers[1:]):.2f} s in the median")


if __name__ == "__main__":
    {"warehouse": warehouse, "live": live, "shifts": shifts, "large": large}[sys.argv[1]](*sys.argv[2:])
