"""Loads, batteries and shared places, with every plan passed by the checker. Run it with nothing else running.

MUSTER_DATA=... python benchmarks/fleets.py pickups [SECONDS] [PATTERN]   # against the best known
MUSTER_DATA=... python benchmarks/fleets.py peers [SECONDS] [PATTERN]     # PyVRP and VROOM on the same files
MUSTER_DATA=... python benchmarks/fleets.py charging [SECONDS] [PATTERN]
MUSTER_DATA=... python benchmarks/fleets.py job-shop [SECONDS] [PATTERN]
python benchmarks/fleets.py factory                                       # 10 s against 120 s, and 1,000 moves

Without SECONDS, 100 stops with pairs and the job shops get 10, and the others 60.
The search uses every core that it may, so `taskset -c 0` gives it one.
"""

import csv
import multiprocessing
import os
import resource
import sys
import time
from pathlib import Path

import numpy as np
from days import checked_cost
from pickup_peers import PEERS

import muster
from muster.methods.options import all_cores

FACTORY = Path(__file__).parents[1] / "data" / "schedule" / "factory"


def instances(name, pattern):
    folder = Path(os.environ["MUSTER_DATA"], "schedule", name)
    with folder.with_name(f"{name}-reference.csv").open() as file:
        for row in csv.DictReader(file):
            if Path(row["scenario"]).match(pattern):
                yield (
                    muster.load_scenario(folder / f"{row.pop('scenario')}.json"),
                    {k: float(v) for k, v in row.items()},
                )


def budget(day, seconds):
    return float(seconds) or (60 if day.chargers or len(day.tasks) > 300 else 10)


def report(label, results):
    """Takes each day with its best known values and a plan, as they come."""
    robots, known, gaps = 0, 0, []
    for day, best, plan in results:
        metrics = muster.check(day, plan).metrics
        checked_cost(day, plan)
        used, gap = metrics["robots_used"], metrics["travel_dist"] / best["travel"] - 1
        robots, known = robots + used, known + best["robots"]
        gaps += [gap] if used == best["robots"] else []
        left_out = f", {len(plan.unassigned)} left out" if plan.unassigned else ""
        print(f"{label}, {day.name}: {used} robots for {best['robots']:g}, travel {gap:+.2%}{left_out}", flush=True)
    travel = f"; where equal, travel {np.mean(gaps):+.2%} ({len(gaps)} files)" if gaps else ""
    print(f"{label}: {robots} robots for {known:g}{travel}")


def fewest_robots(name, seconds=0, pattern="*"):
    days = instances(name, pattern)
    report("search", ((day, best, muster.plan(day, seconds=budget(day, seconds))) for day, best in days))


def solve_by_peer(name, day, seconds):
    return PEERS[name](day, seconds)


def peers(seconds=0, pattern="*"):
    """Each has one core, and as much time on it as the search has on all together."""
    days, cores = list(instances("pickups", pattern)), all_cores()
    with multiprocessing.get_context("spawn").Pool(cores) as pool:
        for name in PEERS:
            runs = [(name, day, cores * budget(day, seconds)) for day, _ in days]
            plans = pool.starmap(solve_by_peer, runs, chunksize=1)
            report(name, ((day, best, plan) for (day, best), plan in zip(days, plans)))


def job_shop(seconds=10, pattern="*"):
    gaps = []
    for day, best in instances("job-shop", pattern):
        makespan = checked_cost(day, muster.plan(day, seconds=float(seconds)))
        gaps.append(makespan / best["makespan"] - 1)
        print(f"{day.name}: {makespan:g} for {best['makespan']:g}, {gaps[-1]:+.2%}", flush=True)
    print(f"mean {np.mean(gaps):+.2%}")


def factory():
    for day in map(muster.load_scenario, sorted(FACTORY.glob("factory-200-*"))):
        short = [checked_cost(day, muster.plan(day, seconds=10, seed=seed)) for seed in range(3)]
        long = checked_cost(day, muster.plan(day, seconds=120))
        print(f"{day.name}: 10 s {np.round(short)}, 120 s {long:.0f}, {np.mean(short) / long - 1:+.2%}", flush=True)
    day = muster.load_scenario(FACTORY / "factory-1000-1.json")
    for seconds in (10, 60):
        began, plan = time.perf_counter(), muster.plan(day, seconds=seconds)
        took, memory = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{day.name}, {seconds} s: {checked_cost(day, plan):.0f}, {len(plan.unassigned)} left out", end="")
        print(f", in {took:.1f} s and {memory:.0f} MB", flush=True)


if __name__ == "__main__":
    name, *arguments = sys.argv[1:]
    if name in ("pickups", "charging"):
        fewest_robots(name, *arguments)
    else:
        {"peers": peers, "job-shop": job_shop, "factory": factory}[name](*arguments)
