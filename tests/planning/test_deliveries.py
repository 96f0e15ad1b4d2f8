"""The search of the delivery world."""

import numpy as np
import pytest
from helpers import CASES, STANDARD, assert_checker_agrees, random_delivery

import muster
from muster.planning.chains import Stretch
from muster.planning.delivery.annealing import Chain
from muster.planning.delivery.first import first_agenda
from muster.planning.delivery.legs import DeliveryState
from muster.planning.delivery.orders import decisions
from muster.planning.delivery.problem import Problem
from muster.planning.delivery.simulating import simulate_meetings
from muster.planning.delivery.tuning import Tuning
from muster.problems.delivery.stops import played

DELIVERIES = CASES / "delivery"


def stocked(seed):
    """Half have depots that can run out. No limit gets in the way."""
    data, random = random_delivery(seed).model_dump(), np.random.default_rng(seed)
    for depot in data["depots"] if seed % 2 else ():
        depot["stock"] = random.choice([0, 0.7, 2.5])
    return muster.load_scenario(data | {"limit": 2000})


@pytest.mark.parametrize("seed", range(80))
def test_a_list_of_meetings_plays_out_as_the_checker_has_it(seed):
    scenario = stocked(seed)
    problem = Problem.of(scenario)
    hot = Tuning(first_temperature=50.0, last_temperature=50.0)
    chain = Chain.of(problem, first_agenda(problem, [], lambda: False), hot, 0, np.array([seed], np.uint64))
    for _ in range(3):
        chain.advance(Stretch(30, 0, 0.0, 0.0))
        day = DeliveryState.initial(problem)
        simulate_meetings(problem, day, chain.current, 0, chain.guests)
        plan, totals = played(scenario, decisions(scenario, problem, chain.current, patient=True)), day.totals[0]
        if day.robots["time"].max() <= plan.makespan:  # or else the day ends while one is on a needless errand
            assert plan.travel_dist == pytest.approx(totals["travel"])
        assert plan.sent_percentage == pytest.approx(100 * (1 - totals["left"] / problem.tasks["amount"].sum()))
        assert plan.makespan == (scenario.limit if totals["unfinished"] else totals["makespan"])


def test_search_is_never_worse_than_a_rule_or_the_policy():
    scenarios = [random_delivery(seed) for seed in range(24)]
    evaluation = muster.evaluate(
        ["search", "pretrained", "dispatch"], scenarios=scenarios, iterations=300, save_plans=True
    )
    assert_checker_agrees(scenarios, evaluation)
    assert [comparison.losses for comparison in evaluation.comparisons[:2]] == [0, 0]
    assert evaluation.comparisons[0].wins > 8


@pytest.mark.parametrize(
    ("name", "to_beat"),
    [("relief", 256), ("tiny", 15), ("one-robot", 317), ("long", 2216), ("slow-unload", 508), ("parcels", 240)],
)
def test_search_is_the_default_and_does_well_on_small_cases(name, to_beat):
    plan = muster.plan(DELIVERIES / f"{name}.yaml", iterations=3000)
    assert plan.method == "search"
    assert plan.makespan <= to_beat


def test_no_robot_travels_that_would_not_save_time():
    """Five robots unload the five units in one step. One alone takes five."""
    fastest, thrifty = (muster.plan(DELIVERIES / "whole-fleet.yaml", iterations=2000, slack=each) for each in (0, 0.1))
    assert (fastest.makespan, fastest.travel_dist) == (41, 200)
    assert (thrifty.makespan, thrifty.travel_dist) == (45, 40)
    data = muster.load_scenario(DELIVERIES / "whole-fleet.yaml").model_dump()
    quick = muster.plan(data | {"robots": [robot | {"rate": 5} for robot in data["robots"]]}, iterations=2000)
    assert (quick.makespan, quick.travel_dist) == (41, 40)


def test_a_seed_gives_one_plan_on_any_number_of_threads_and_a_start_is_kept():
    scenario = min(STANDARD.iterdir())
    plans = [muster.plan(scenario, iterations=1500, seed=seed, threads=n) for seed, n in [(1, 1), (1, 3), (2, 1)]]
    assert plans[0] == plans[1] != plans[2]
    assert muster.plan(scenario, start=plans[0], iterations=0).makespan <= plans[0].makespan


def test_every_table_marks_its_foresight(tmp_path):
    muster.evaluate(["search", "dispatch"], scenarios=STANDARD, eval_episodes=2, iterations=10, output=tmp_path)
    for name in ("table.md", "table.tex", "report.html"):
        assert (tmp_path / name).read_text().count("search (foresight)") == 2
    assert (tmp_path / "episodes.csv").read_text().splitlines()[0].endswith(",foresight")
    assert '"foresight": true' in (tmp_path / "summary.json").read_text()


def test_two_fleets_are_left_to_the_policy():
    [scenario] = muster.generate("delivery", family="contested", count=1, env={"limit": 20})
    assert muster.plan(scenario).method == "pretrained"
    with pytest.raises(muster.InputError, match="one fleet"):
        muster.plan(scenario, "search")
