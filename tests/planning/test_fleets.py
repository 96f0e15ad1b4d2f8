"""The rules of real fleets, mixed with each other and with teams."""

import csv
import json
from itertools import pairwise

import numpy as np
import pytest
from fleets import brute_force, planned_fleet, score
from news import Logbook

import muster
from muster.problems.kinds import SCHEDULE


def assert_passes_the_checker(day, plan, file=None):
    verdict = muster.check(day, file or plan)
    assert (verdict.problems, verdict.metrics) == ((), pytest.approx(plan.metrics))


@pytest.mark.parametrize("seed", range(30))
def test_the_search_does_as_well_as_brute_force(seed):
    day, plan = planned_fleet(seed, 2, 3)
    assert_passes_the_checker(day, plan)
    (missing, cost), (fewest, least) = score(day, plan), brute_force(day)
    assert (missing, cost - 1e-6) <= (fewest, least)


@pytest.mark.parametrize("seed", range(20))
def test_a_plan_comes_back_whole_from_each_kind_of_file(seed, tmp_path):
    day, _ = planned_fleet(seed, 4, 12, share=0.4)
    path = tmp_path / f"plan{('.json', '.csv', '.xlsx')[seed % 3]}"
    plan = muster.plan(day, iterations=100, output=path)
    assert_passes_the_checker(day, plan, path)
    items = (item for each in SCHEDULE.programme(day, plan).itineraries for item in each.items)
    assert sum(item.distance or 0 for item in items) == pytest.approx(plan.travel_dist)


def log_the_plans_work(log, plan, since, now):
    """Logs the plan's own starts and finishes. A finish comes a little late, or just before the team's next start."""
    teams = plan.teams()
    visits = {each.task: each for route in plan.routes.values() for each in route if isinstance(each, muster.Visit)}
    starts = [(visit.start, "started", task) for task, visit in visits.items()]
    finishes = [(visit.finish + 0.5, "finished", task) for task, visit in visits.items()]
    for time, event, task in sorted(news for news in starts + finishes if since < news[0] <= now):
        if event == "started" and task not in log.under_way and task not in log.over:
            for before in [other for other, team in log.under_way.items() if set(team) & set(teams[task])]:
                log.end(time, "finished", before)
            log.start(time, task, teams[task])
        elif event == "finished" and task in log.under_way:
            log.end(time, event, task)


def log_troubles(log, random, day, now):
    for robot in day.robots:
        if robot.battery and random.random() < 0.4:
            log.note(now, "at", robot=robot.name, charge="50%")
        if random.random() < 0.15:
            log.take_out(now, robot.name, until=now + 4)


@pytest.mark.parametrize("seed", range(30))
def test_a_chain_of_replans_goes_on_from_goods_on_board_and_used_batteries(seed, tmp_path):
    day, plan = planned_fleet(seed, 3, 10, share=0.35)
    random, log = np.random.default_rng(seed), Logbook()
    for since, now in pairwise([-1, 5, 12, 25, 40]):
        log_the_plans_work(log, plan, since, now)
        log_troubles(log, random, day, now)
        events = log.events if seed % 3 else None
        begun = {task: start for task, start in plan.starts().items() if start < since}
        path = tmp_path / f"{now}.json"
        plan = muster.plan(day, start=plan, events=events, now=now, iterations=100, output=path)
        assert_passes_the_checker(day, plan, path)
        assert all(start >= now - 1e-9 for task, start in plan.starts().items() if task not in _worked_on(plan))
        assert all(plan.starts()[task] == begun[task] for task in begun.keys() & _finished_by(plan, since))
    muster.show(day, path, output=tmp_path / "page.html")


def _worked_on(plan):
    return {event.task for event in plan.events if event.event in ("started", "finished")}


def _finished_by(plan, time):
    return {event.task for event in plan.events if event.event == "finished" and event.time <= time}


@pytest.mark.parametrize("seed", range(15))
def test_a_live_day_that_follows_its_orders_keeps_to_the_rules(seed):
    """Its facts are those of the plan that it was given, up to some moment."""
    day, plan = planned_fleet(seed, 3, 10, share=0.35)
    played = muster.plan(day, start=plan, now=10, iterations=50)
    assert_passes_the_checker(day, played)
    live = muster.LiveDay(day, played, seconds=0.02)
    answer = live.update(10)
    stops = {stop["task"] for stop in answer["next"].values() if stop and "task" in stop}
    assert "rejected" not in answer
    assert not stops & _worked_on(played)
    assert all(stop["leave"] >= 10 for stop in answer["next"].values() if stop)


@pytest.mark.parametrize(("name", "count"), [("pickups", 6), ("charging", 12)])
def test_the_checker_reproduces_the_published_plans(published, name, count):
    folder = published / "schedule"
    with (folder / f"{name}-reference.csv").open() as file:
        known = {row["scenario"]: row for row in csv.DictReader(file)}
    replays = [json.loads(line) for line in (folder / f"{name}-replays.jsonl").read_text().splitlines()]
    assert len(replays) == count
    for replay in replays:
        verdict = muster.check(
            folder / name / f"{replay['scenario']}.json", muster.SchedulePlan(routes=replay["routes"])
        )
        best = known[replay["scenario"]]
        assert verdict.problems == ()
        assert verdict.metrics["robots_used"] == int(best["robots"])
        assert verdict.metrics["travel_dist"] == pytest.approx(float(best["travel"]), abs=0.011)
