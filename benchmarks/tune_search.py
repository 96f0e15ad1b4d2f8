"""Tunes the search's settings by an evolution strategy, on training scenarios of a family. It prints them.

python benchmarks/tune_search.py makespan sa-bt-15-5-20 0.01   # then sa-bt-25-5-50 0.2, and ma-at-50-5-200 1
python benchmarks/tune_search.py routes field-day 0.5          # or windows 1
python benchmarks/tune_search.py tours pickups 10              # or: shops shops 2
python benchmarks/tune_search.py deliveries standard 0.25

The last number is the seconds for each scenario. Every generation meets new scenarios, so none can be learnt by heart.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial

import numpy as np
from fleet_lookalikes import pickups
from lookalikes import KINDS, lookalike
from shops import shop

import muster
from muster.methods.deliveries import compile_kernels
from muster.methods.options import all_cores
from muster.planning.budget import Budget, Watch
from muster.planning.delivery.annealing import Chain
from muster.planning.delivery.problem import Problem as DeliveryProblem
from muster.planning.delivery.search import DeliverySearch
from muster.planning.delivery.tuning import Tuning
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.stages import Search
from muster.planning.schedule.warm_ups import compile_for

PAIRS, SCENARIOS, SPREAD, LEARNING_RATE = 6, 4, 0.4, 0.5
PARTS = {"makespan": "of_makespan", "routes": "tuning", "tours": "of_tours", "shops": "of_shops"}


def mean_log_cost(part, seconds, problems, settings):
    costs = []
    for seed, problem in enumerate(problems):
        search = Search(problem, Watch(Budget(seconds)), seed)
        if hasattr(search, part):
            setattr(search, part, getattr(search, part).but(**settings))
        else:
            search.steering = replace(search.steering, **{part: getattr(search.steering, part).but(**settings)})
        costs.append(problem.cost_of(search.run(None).score.cost))
    return np.log(costs).mean()


def mean_log_makespan(seconds, problems, settings):
    makespans, tuning = [], Tuning(**settings)
    for seed, problem in enumerate(problems):
        agenda = DeliverySearch(problem, Watch(Budget(seconds)), seed, tuning).run([])
        makespans.append(Chain.of(problem, agenda, tuning, 0, np.zeros(1, np.uint64)).score().cost)
    return np.log(makespans).mean()


def tune(start, measure, draw, generations):
    """Steps along the gradient that pairs of opposite changes estimate. Settings change by factors, so 0 stays."""
    names = [name for name, value in start.items() if 0 < value < np.inf]
    centre, random = np.log([start[name] for name in names]), np.random.default_rng(0)
    with ThreadPoolExecutor(all_cores()) as pool:
        for generation in range(generations):
            changes = random.normal(0, SPREAD, (PAIRS, len(centre)))
            changes = np.concatenate([changes, -changes])
            tried = [dict(zip(names, np.exp(centre + change).tolist())) for change in changes]
            costs = np.array(list(pool.map(partial(measure, draw(generation)), tried)))
            merits = np.linspace(1, -1, len(costs))[costs.argsort().argsort()]
            centre += LEARNING_RATE * merits @ changes / PAIRS
            print(generation, {name: float(f"{value:.3g}") for name, value in zip(names, np.exp(centre))}, flush=True)


def softened(day):
    """All tasks are required, and late ones cost. So the settings suit days without prizes too."""
    data = day.model_dump() | {"objective": {"travel": 1, "lateness": 1, "max_lateness": 1}}
    for robot in data["robots"]:
        robot |= {"available_until": None, "range": None}
    for task in data["tasks"]:
        task |= {"prize": None, "due": task.pop("latest_start", None)}
    return muster.load_scenario(data)


def draw_schedules(family, generation):
    def drawn(count=1, **env):
        return muster.generate("schedule", family=family, count=count, seed=generation, split="train", env=env)

    if family == "windows":
        scenarios = [lookalike(kind, generation) for kind in KINDS]
    elif family in ("pickups", "shops"):
        scenarios = [(pickups if family == "pickups" else shop)(100 + 2 * generation + n) for n in range(2)]
    elif family == "field-day":
        scenarios = [*drawn(), *drawn(solo=True), *drawn(tasks=200), softened(*drawn(robots=15, solo=True))]
    else:
        scenarios = drawn(SCENARIOS)
    return [Problem.of(scenario) for scenario in scenarios]


def draw_deliveries(family, generation):
    scenarios = muster.generate("delivery", family=family, count=SCENARIOS, seed=generation, split="train")
    return [DeliveryProblem.of(scenario) for scenario in scenarios]


def main(what, family, seconds, generations=40):
    if what == "deliveries":
        compile_kernels()
        start, measure, draw = Tuning()._asdict(), partial(mean_log_makespan, float(seconds)), draw_deliveries
    else:
        compile_for(muster.generate("schedule", count=1)[0])
        search = Search(draw_schedules(family, 0)[0], Watch(Budget(0)), 0)
        start = asdict(getattr(search if hasattr(search, PARTS[what]) else search.steering, PARTS[what]))
        measure, draw = partial(mean_log_cost, PARTS[what], float(seconds)), draw_schedules
    tune(start, measure, partial(draw, family), int(generations))


if __name__ == "__main__":
    main(*sys.argv[1:])
