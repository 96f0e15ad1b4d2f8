"""Job shops of varied shapes: the search in 10 s beside CP-SAT in 5 minutes, with a core each.

python benchmarks/shops.py [SECONDS] [FIRST COUNT]     # seeds from 100 on are for tuning
python benchmarks/shops.py cp-sat                      # makes shops-reference.csv anew

CP-SAT stops early once its bound is within a percent of its own plan or of the search's. That bound then stands in for
its plan, which can only make the search look worse.
"""

import csv
import multiprocessing
import sys
from pathlib import Path

import numpy as np
from days import checked_cost

import muster

REFERENCE = Path(__file__).with_name("shops-reference.csv")
SHOPS, CP_SAT_SECONDS, NEAR_ENOUGH = 20, 300, 0.01


def jobs_of(seed):
    """Each is a list of steps, and each step has its durations by machine."""
    random = np.random.default_rng([seed, 29])
    jobs, machines, steps = random.integers(10, 31), random.integers(4, 16), random.integers(4, 13)
    most_able, (shortest, longest) = random.integers(2, 6), random.choice([(1, 10), (5, 20), (10, 30), (1, 99)])
    are_related = random.random() < 0.4

    def step():
        able = random.choice(machines, random.integers(1, min(most_able, machines) + 1), replace=False)
        durations = random.integers(shortest, longest + 1, len(able))
        if are_related:
            durations = np.ceil(durations[0] * random.uniform(0.8, 1.2, len(able))).astype(int)
        return dict(zip(able.tolist(), durations.tolist()))

    return machines, [[step() for _ in range(random.integers(max(steps - 3, 3), steps + 1))] for _ in range(jobs)]


def shop(seed):
    machines, jobs = jobs_of(seed)
    robots = [{"name": f"m{number}", "position": [0, 0], "speed": 1} for number in range(machines)]
    tasks = [
        {"name": f"j{job}-{number}", "position": [0, 0], "after": [f"j{job}-{number - 1}"][:number]}
        | {"durations": {f"m{machine}": duration for machine, duration in step.items()}}
        for job, steps in enumerate(jobs)
        for number, step in enumerate(steps)
    ]
    return muster.load_scenario({"world": "schedule", "name": f"shop-{seed}", "robots": robots, "tasks": tasks})


def by_cp_sat(seed):
    """The usual model, with each machine's load as a further bound."""
    from ortools.sat.python import cp_model

    (machines, jobs), model = jobs_of(seed), cp_model.CpModel()
    horizon = sum(max(step.values()) for steps in jobs for step in steps)
    makespan, spans, loads = model.new_int_var(0, horizon, ""), [[] for _ in range(machines)], [0] * machines
    for steps in jobs:
        ready = 0
        for step in steps:
            start, finish = (model.new_int_var(0, horizon, "") for _ in range(2))
            duration = model.new_int_var_from_domain(cp_model.Domain.from_values([*step.values()]), "")
            model.new_interval_var(start, duration, finish, "")
            chosen = {machine: model.new_bool_var("") for machine in step}
            model.add_exactly_one(chosen.values())
            model.add(duration == sum(step[machine] * chosen[machine] for machine in step))
            model.add(start >= ready)
            for machine, takes in step.items():
                spans[machine].append(model.new_optional_fixed_size_interval_var(start, takes, chosen[machine], ""))
                loads[machine] += takes * chosen[machine]
            ready = finish
        model.add(makespan >= ready)
    for on_it, load in zip(spans, loads):
        model.add_no_overlap(on_it)
        model.add(makespan >= load)
    model.minimize(makespan)
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = CP_SAT_SECONDS, 8
    solver.parameters.relative_gap_limit = NEAR_ENOUGH
    enough = (1 - NEAR_ENOUGH) * by_search(seed, 2.0)
    solver.best_bound_callback = lambda bound: solver.stop_search() if bound >= enough else None
    solver.solve(model)
    print(f"shop-{seed}: {solver.objective_value:g}, bound {solver.best_objective_bound:g}", flush=True)
    return seed, round(solver.objective_value), round(solver.best_objective_bound), round(solver.wall_time)


def cp_sat():
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        rows = pool.map(by_cp_sat, range(SHOPS), chunksize=1)
    with REFERENCE.open("w") as file:
        csv.writer(file, lineterminator="\n").writerows([("seed", "makespan", "bound", "seconds"), *rows])


def by_search(seed, seconds):
    day = shop(seed)
    return checked_cost(day, muster.plan(day, seconds=seconds, threads=1))


def main(seconds=10, first=0, count=SHOPS):
    seeds, gaps = range(int(first), int(first) + int(count)), []
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        makespans = pool.starmap(by_search, [(seed, float(seconds)) for seed in seeds], chunksize=1)
    with REFERENCE.open() as file:
        references = {int(row["seed"]): row for row in csv.DictReader(file)}
    for seed, makespan in zip(seeds, makespans):
        row = references.get(seed)
        known = row and float(row["makespan" if int(row["seconds"]) >= CP_SAT_SECONDS else "bound"])
        gaps += [makespan / known - 1] if known else []
        print(f"shop-{seed}: {makespan:g}" + (f" for {known:g}, {gaps[-1]:+.2%}" if known else ""))
    print(f"mean {np.mean(gaps):+.2%}, at most {max(gaps):+.2%}" if gaps else f"mean {np.mean(makespans):.1f}")


if __name__ == "__main__":
    cp_sat() if sys.argv[1:] == ["cp-sat"] else main(*sys.argv[1:])
