"""The search by routes: what it keeps up to date, how it shares out a plan, and how good it is."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, assert_binds_nothing, day_case, random_day
from idle_rules import IDLE_RULES
from lookalikes import lookalike

import muster
from muster.methods.schedules import ExactPlanner
from muster.planning.budget import Budget, Watch
from muster.planning.chains import Stretch
from muster.planning.schedule.cpsat.rules import MODELLED
from muster.planning.schedule.problem import PLANNED, Problem
from muster.planning.schedule.routes import TAIL
from muster.planning.schedule.search.chain import Chain
from muster.planning.schedule.search.construction import first_routes
from muster.planning.schedule.search.loading import routes_of, score_of
from muster.planning.schedule.search.regions import Split
from muster.planning.schedule.stages import Search
from muster.problems.schedule.rules import RULES
from muster.problems.schedule.scenario import features_of


def chain_on(problem, seed, region=None, first=None, **tuning):
    steering = Search(problem, Watch(Budget(0)), 0).steering
    steering = replace(steering, tuning=steering.tuning.but(**tuning))
    first = first or first_routes(problem, None, steering, Watch(Budget(0, iterations=0)))
    return Chain(problem, first, steering, np.array([seed], np.uint64), steering.scale(problem, first), None, region)


def assert_up_to_date(problem, routes, score):
    fresh = routes_of(problem, routes.draft())
    is_timed, sides = fresh.stops["size"] > 0, TAIL + (problem.makespan.weight > 0)
    np.testing.assert_array_equal(routes.stops["size"], fresh.stops["size"])
    np.testing.assert_allclose(routes.stops["times"][is_timed, :sides], fresh.stops["times"][is_timed, :sides], 0, 1e-7)
    np.testing.assert_allclose(routes.robots["length"], fresh.robots["length"], 0, 1e-7)
    assert score == pytest.approx(score_of(problem, fresh))


@pytest.mark.parametrize("seed", range(60))
def test_times_and_costs_that_are_kept_up_equal_those_worked_out_anew(seed):
    data = muster.load_scenario(random_day(seed, 4, 24, share=0.2)).model_dump()
    data["robots"] += tuple(robot | {"name": f"twin-{robot['name']}"} for robot in data["robots"])
    problem = Problem.of(muster.load_scenario(data))
    chain = chain_on(problem, seed, few_tasks=seed % 2 * 100, swap_chance=0.5, split_chance=0.5)
    for _ in range(10):
        chain.advance(Stretch(15, 0, 0.0, 0.0))
        assert_up_to_date(problem, chain.trial.routes, chain.current_score())
        assert_up_to_date(problem, chain.run.best, chain.score())


@pytest.mark.parametrize("seed", range(3))
def test_what_two_regions_gain_adds_up_when_they_are_joined(seed):
    [day] = muster.generate("schedule", family="field-day", count=1, seed=seed, env={"tasks": 300})
    problem = Problem.of(day)
    first = chain_on(problem, seed).run.current
    split = Split(problem, first, 2, np.random.default_rng(seed))
    chains = [chain_on(split.problem, seed, split.region(number), split.first) for number in range(2)]
    for chain in chains:
        chain.advance(Stretch(1000, 0, 0.0, 1e-3))
    before, joined = score_of(problem, first).cost, split.joined([chain.run.best for chain in chains])
    gains = [before - chain.score().cost for chain in chains]
    assert min(gains) > 0
    assert_up_to_date(problem, joined, score_of(problem, joined))
    assert before - score_of(problem, joined).cost == pytest.approx(sum(gains))


def test_a_plan_that_is_split_by_region_does_not_depend_on_the_threads():
    day = lookalike("prizes", 0, customers=650)
    one, two = (muster.plan(day, iterations=9000, chains=2, threads=threads) for threads in (1, 2))
    assert one == two
    assert one.cost < muster.plan(day, iterations=0).cost


def test_routes_alone_come_near_the_search_by_order_at_fifty_tasks():
    ratios = []
    for scenario in muster.generate("schedule", family="ma-at-25-5-50", count=4):
        by_order, by_routes = (Search(Problem.of(scenario), Watch(Budget(0, 6000, chains=1)), 0) for _ in range(2))
        by_routes.relaxes = False
        ratios.append(by_routes.run(None).score.cost / by_order.run(None).score.cost)
    assert np.mean(ratios) < 1.05


def test_the_search_comes_near_the_best_known_at_fifty_tasks(published):
    lines = (published / "schedule" / "medium-reference.csv").read_text().split()[1::4]
    best = {name: float(value) for name, value, *_ in (line.split(",") for line in lines)}
    paths = {name: published / "schedule" / "medium" / f"{name}.json" for name in best}
    assert np.mean([muster.plan(paths[name], iterations=10_000, chains=1).cost / best[name] for name in best]) < 1.04


@pytest.mark.parametrize("name", ["medium/sa-bt-25-5-50-3", "large/ma-at-50-5-200-0"])
def test_no_rule_that_binds_nothing_changes_a_published_result(name, published):
    scenario = muster.load_scenario(published / "schedule" / f"{name}.json")
    for rule in IDLE_RULES:
        assert_binds_nothing(rule, scenario, iterations=300)


def test_the_planners_list_real_rules_and_refuse_the_others_by_name(monkeypatch):
    assert set(MODELLED) <= set(PLANNED) == {rule.name for rule in RULES}
    monkeypatch.setattr(ExactPlanner, "features", features_of(set(MODELLED) - {"ranges"}))
    with pytest.raises(muster.InputError, match=r"exact cannot honour `robots\.range`"):
        muster.plan(day_case("range"), "exact")


def test_a_schedule_is_planned_without_training_code_or_a_simulator():
    script = f"import muster, sys; muster.plan({str(day_case('lunch'))!r}, iterations=5); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    unwanted = ("muster.training", "muster.runs", "muster.policies", "muster.worlds.schedule", "torch")
    assert [name for name in loaded if name.startswith(unwanted)] == []


def test_the_search_names_no_rule():
    folder = ROOT / "src" / "muster" / "planning" / "schedule"
    rules = {path.stem for path in folder.glob("rules/*.py")} | {"stations", "hedge"}
    named = re.compile(rf"schedule\.rules|problem\.({'|'.join(rules)})\b")
    assert [path.name for path in folder.glob("search/*.py") if named.search(path.read_text())] == []
