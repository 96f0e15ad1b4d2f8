"""Tunes the search's settings by an evolution strategy, on training scenarios of a family. It prints them.

python benchmarks/tune_search.py ordering sa-bt-15-5-20 0.01   # then sa-bt-25-5-50 0.2, and ma-at-50-5-200 1
python benchmarks/tune_search.py routing field-day 0.5
python benchmarks/tune_search.py meetings standard 0.25

The last number is the seconds for each scenario. Every generation meets new scenarios, so none can be learnt by heart.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import muster
from muster.methods import hauling
from muster.methods.options import all_cores
from muster.methods.scheduling import compile_kernels
from muster.planning.budget import Budget, Watch
from muster.planning.compiling import compile_problem
from muster.planning.meetings import search as meetings
from muster.planning.meetings.annealing import Chain
from muster.planning.meetings.haulage import Haulage
from muster.planning.search import Search

PAIRS, SCENARIOS, SPREAD, LEARNING_RATE = 6, 4, 0.4, 0.5


def mean_log_cost(stage, seconds, problems, tuning):
    costs = []
    for seed, problem in enumerate(problems):
        search = Search(problem, Watch(Budget(seconds)), seed)
        setattr(search, f"{stage}_tuning", tuning)
        costs.append(problem.cost_of(search.run(None).score.cost))
    return np.log(costs).mean()


def mean_log_makespan(seconds, problems, tuning):
    makespans = []
    for seed, problem in enumerate(problems):
        agenda = meetings.Search(problem, Watch(Budget(seconds)), seed, tuning).run([])
        makespans.append(Chain.of(problem, agenda, tuning, 0, np.zeros(1, np.uint64)).score().cost)
    return np.log(makespans).mean()


def tune(start, measure, draw, generations):
    """Steps along the gradient that pairs of opposite changes estimate. Settings change by factors."""
    centre, random = np.log(start), np.random.default_rng(0)
    with ThreadPoolExecutor(all_cores()) as pool:
        for generation in range(generations):
            changes = random.normal(0, SPREAD, (PAIRS, len(centre)))
            changes = np.concatenate([changes, -changes])
            tunings = [start._make(np.exp(centre + change).tolist()) for change in changes]
            costs = np.array(list(pool.map(partial(measure, draw(generation)), tunings)))
            merits = np.linspace(1, -1, len(costs))[costs.argsort().argsort()]
            centre += LEARNING_RATE * merits @ changes / PAIRS
            print(
                generation,
                {name: float(f"{value:.3g}") for name, value in zip(start._fields, np.exp(centre))},
                flush=True,
            )


def softened(day):
    """All tasks are required, and late ones cost. So the settings suit days without prizes too."""
    data = day.model_dump() | {"objective": {"travel": 1, "lateness": 1, "max_lateness": 1}}
    for robot in data["robots"]:
        robot |= {"available_until": None, "range": None}
    for task in data["tasks"]:
        task |= {"prize": None, "due": task.pop("latest_start", None)}
    return muster.load_scenario(data)


def main(stage, family, seconds, generations=40):
    def drawn(generation, count=1, **env):
        return muster.generate("schedule", family=family, count=count, seed=generation, split="train", env=env)

    def draw(generation):
        if family != "field-day":
            return [compile_problem(scenario) for scenario in drawn(generation, SCENARIOS)]
        soft = softened(*drawn(generation, robots=15, solo=True))
        days = [*drawn(generation), *drawn(generation, solo=True), *drawn(generation, tasks=200), soft]
        return [compile_problem(day) for day in days]

    def draw_deliveries(generation):
        scenarios = muster.generate("delivery", family=family, count=SCENARIOS, seed=generation, split="train")
        return [Haulage.of(scenario) for scenario in scenarios]

    if stage == "meetings":
        hauling.compile_kernels()
        tune(meetings.Tuning(), partial(mean_log_makespan, float(seconds)), draw_deliveries, int(generations))
    else:
        compile_kernels()
        start = getattr(Search(draw(0)[0], Watch(Budget(0)), 0), f"{stage}_tuning")
        tune(start, partial(mean_log_cost, stage, float(seconds)), draw, int(generations))


if __name__ == "__main__":
    main(*sys.argv[1:])
