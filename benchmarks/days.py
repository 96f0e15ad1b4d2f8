"""The search on working days, with every plan passed by the checker. Run it with nothing else running.

MUSTER_DATA=... python benchmarks/days.py home-care   # against the best known costs
python benchmarks/days.py solo 1 10 60                # against PyVRP, on one core each, at these seconds
python benchmarks/days.py teams                       # against a long search, and CP-SAT from scratch
MUSTER_DATA=... python benchmarks/days.py windows 3 30   # the same, on its own ground
"""

import csv
import itertools
import multiprocessing
import os
import sys
from pathlib import Path

import numpy as np
from peer import Settings, solve_with_pyvrp

import muster
from muster.planning.budget import Budget, Watch
from muster.planning.schedule.cpsat.exact import Prover
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.search.loading import scored

DAYS = Path(__file__).parents[1] / "data" / "schedule" / "days"
HOME_CARE_SECONDS = {25: 5, 50: 5, 100: 20, 200: 60, 300: 60}
ROUNDING = 0.05  # of the published costs
SEEDS = {1: range(5), 3: range(3), 10: range(2)}  # by seconds; otherwise one
# By the number of tasks: the best that `tune_peer.py` found on other days.
PYVRP_SETTINGS = {
    100: Settings(max_penalty=10, history_length=100, max_perturbations=10, num_neighbours=25),
    400: Settings(max_penalty=10, history_length=30, max_perturbations=5),
    1000: Settings(max_penalty=100, history_length=30, max_perturbations=20, num_neighbours=25),
}


def pyvrp_settings(tasks, seconds):
    """With more time, 1,000 tasks do better with a longer memory."""
    settings = PYVRP_SETTINGS[tasks]
    return settings._replace(history_length=100) if tasks == 1000 and seconds > 10 else settings


def checked_cost(scenario, plan):
    verdict = muster.check(scenario, plan)
    if verdict.problems:
        raise ValueError(f"{scenario.name}: {verdict.problems[0]}")
    return verdict.metrics["cost"]


def search_cost(scenario, **options):
    return checked_cost(scenario, muster.plan(scenario, **options))


def home_care(*sizes):
    folder = Path(os.environ["MUSTER_DATA"]) / "schedule" / "home-care"
    with folder.with_name("home-care-reference.csv").open() as file:
        best = {row["scenario"]: float(row["best_known"]) for row in csv.DictReader(file)}
    for patients in map(int, sizes or HOME_CARE_SECONDS):
        names, seconds = [name for name in best if f"-{patients}-" in name], HOME_CARE_SECONDS[patients]
        costs = {name: search_cost(folder / f"{name}.json", seconds=seconds) for name in names}
        gaps = [cost / best[name] - 1 for name, cost in costs.items()]
        print(f"{patients} patients, {seconds} s: {np.mean(gaps):+.2%}  ({', '.join(f'{gap:+.2%}' for gap in gaps)})")
        for name in (name for name in names if costs[name] < best[name] - ROUNDING):
            print(f"  beaten on {name}: {costs[name]:.2f} against {best[name]:.2f}")


def solo_cost(solver, path, seconds, seed):
    day = muster.load_scenario(path)
    if solver == "pyvrp":
        return checked_cost(day, solve_with_pyvrp(day, seconds, seed, pyvrp_settings(len(day.tasks), seconds)))
    return search_cost(day, seconds=seconds, threads=1, seed=seed)


def beside_pyvrp(paths, budgets):
    """The two run side by side, with a core each."""
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        for seconds, path in itertools.product(map(int, budgets), sorted(paths)):
            runs = [(solver, path, seconds, seed) for seed in SEEDS.get(seconds, [0]) for solver in ("search", "pyvrp")]
            ours, theirs = np.reshape(pool.starmap(solo_cost, runs, chunksize=1), (-1, 2)).mean(0)
            print(f"{path.stem}, {seconds} s: {ours:.2f}, PyVRP {theirs:.2f}, {ours / theirs - 1:+.2%}", flush=True)


def solo(*budgets):
    beside_pyvrp(DAYS.glob("solo-*"), budgets or (1, 10))


def windows(*budgets):
    beside_pyvrp(Path(os.environ["MUSTER_DATA"], "schedule", "windows").glob("*.json"), budgets or (3, 30))


def cp_sat_alone(day, seconds):
    problem = Problem.of(day)
    nothing = scored(problem, Draft.idle(len(day.robots)))
    prover = Prover(problem, nothing, Watch(Budget(seconds, threads=os.cpu_count())), 0, seconds)
    prover.run()
    return problem.cost_of(prover.best.score.cost)


def teams():
    for path in sorted(DAYS.glob("teams-100-*")):
        day = muster.load_scenario(path)
        short, long = [search_cost(day, seconds=5, seed=seed) for seed in range(5)], search_cost(day, seconds=300)
        print(f"{day.name}: 5 s {np.mean(short):.2f} ({min(short):.2f} to {max(short):.2f}), 300 s {long:.2f}", end="")
        print(
            f", {np.mean(short) / long - 1:+.2%}; CP-SAT from scratch in 60 s {cp_sat_alone(day, 60):.2f}", flush=True
        )


if __name__ == "__main__":
    {"home-care": home_care, "solo": solo, "teams": teams, "windows": windows}[sys.argv[1]](*sys.argv[2:])
