"""The two special searches, each against the scores that the search by routes gives their plans."""

import numpy as np
import pytest
from fleet_lookalikes import job_shop
from helpers import job, van

import muster
from muster.planning.budget import Budget
from muster.planning.chains import Stretch
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.search.loading import scored
from muster.planning.schedule.shop import tabu
from muster.planning.schedule.shop.graph import Shop
from muster.planning.schedule.stages import search
from muster.planning.schedule.tours import annealing, ruin_recreate, touring
from muster.planning.schedule.tours.model import Model


def routing_day(seed):
    """Pairs among single tasks with goods of their own, for robots that differ in all that tours allow."""
    random = np.random.default_rng(seed)

    def entry(name, **fields):
        release = int(random.integers(100))
        kept = {"latest_start": release + int(random.integers(20, 200))} if random.random() < 0.5 else {}
        return (
            {"name": name, "position": random.integers(0, 40, 2).tolist(), "duration": 2, "release": release}
            | kept
            | fields
        )

    robots = [
        van(f"r{n}", speed=1 + n % 2, capacity=3 + n, returns=n != 2, available_until=250, skills={"a": 1} if n else {})
        for n in range(4)
    ]
    tasks = [
        entry(
            f"s{n}",
            **[{"pickup": 1}, {"delivery": 2}, {"needs": {"a": 1}}, {"robots": ["r1"], "latest_start": 200}][n % 4],
        )
        for n in range(8)
    ]
    for n in range(6):
        tasks += [entry(f"get{n}", pickup=2), entry(f"put{n}", delivers=f"get{n}", barred=["r3"] if n == 0 else [])]
    return {"world": "schedule", "objective": {"travel": 2, "robots": seed % 3 * 40}, "robots": robots, "tasks": tasks}


@pytest.mark.parametrize("seed", range(12))
def test_tours_stay_legal_and_know_their_cost(seed):
    problem = Problem.of(muster.load_scenario(routing_day(seed)))
    assert touring.suits(problem)
    stream = np.array([seed], np.uint64)
    chain = annealing.Chain(Model.of(problem), Draft.idle(4), ruin_recreate.Settings(), stream, 2.0, reduces=seed > 8)
    for _ in range(10):
        chain.advance(Stretch(30, 0, 0.0, 0.0))
        for tours, score in ((chain.run.change.plan, chain.current_score()), (chain.run.best, chain.score())):
            assert scored(problem, tours.draft()).score[:2] == pytest.approx(score[:2])


def test_tours_do_as_well_as_the_search_by_routes(monkeypatch):
    days = [muster.load_scenario(routing_day(seed)) for seed in range(4)]
    by_tours = [muster.plan(day, iterations=3000) for day in days]
    monkeypatch.setattr(touring, "suits", lambda _: False)
    assert sum(plan.cost for plan in by_tours) <= 1.01 * sum(muster.plan(day, iterations=3000).cost for day in days)


def test_pairs_that_pay_only_together_are_done():
    pairs = [(job(f"p{n}", 50, pickup=1, prize=10), job(f"d{n}", 50, delivers=f"p{n}", prize=10)) for n in range(20)]
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": [van(capacity=1)], "tasks": [*sum(pairs, ())]}
    assert muster.plan(day, iterations=300).cost == 100


def odd_shop(seed):
    """With releases, late robots, lags, and tasks that follow several."""
    random = np.random.default_rng(seed)
    robots = [van(f"m{n}", available_from=int(random.integers(2)) * 9) for n in range(4)]
    tasks = []
    for number in range(25):
        able = random.choice(4, random.integers(1, 4), replace=False)
        earlier = random.choice(number, min(number, random.integers(3)), replace=False) if number else ()
        after = [{"task": f"t{each}", "min": int(random.integers(3))} for each in earlier]
        durations = {f"m{each}": float(random.choice([0.1, 1.1, 3, 7.3])) for each in able}
        tasks.append(job(f"t{number}", 0, None, durations=durations, after=after, release=int(random.integers(10))))
    return {"world": "schedule", "robots": robots, "tasks": tasks}


@pytest.mark.parametrize("seed", range(12))
def test_a_walk_closes_no_circle_and_knows_its_makespan(seed):
    problem = Problem.of(muster.load_scenario(odd_shop(seed)))
    assert tabu.suits(problem)
    first = search(problem, Budget(0, iterations=0), 0).draft
    chain = tabu.Chain(Shop.of(problem), first, 1.0, np.array([seed], np.uint64), tabu.Settings())
    for _ in range(30):
        chain.advance(Stretch(10, 0, 0.0, 0.0))
        draft = chain.walk.shop.draft_of(chain.walk.nodes)
        assert scored(problem, draft).score.cost == pytest.approx(chain.walk.makespan)


@pytest.mark.parametrize("seed", range(3))
def test_small_shops_get_their_best_plans(seed):
    best = muster.plan(odd_shop(seed), "exact", iterations=2000)
    assert best.statistics.proved_optimal
    assert muster.plan(odd_shop(seed), iterations=5000).cost == pytest.approx(best.cost)


def test_a_shop_does_not_depend_on_the_threads():
    one, two = (muster.plan(job_shop(0), iterations=2000, threads=threads) for threads in (1, 2))
    assert one == two
