"""Both planners against brute force, on days that mix the rules."""

import itertools
import json

import pytest
from helpers import planned_day

import muster
from muster.problems.schedule.checker import check
from muster.problems.schedule.history import History
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.visits import Rest, Visit

NO_PLAN = SchedulePlan(routes={})


def possible_routes(tasks, breaks):
    """Every order of some tasks, with the first so many breaks anywhere between them."""
    for chosen in (each for size in range(len(tasks) + 1) for each in itertools.permutations(tasks, size)):
        for taken in range(len(breaks) + 1):
            for gaps in itertools.combinations_with_replacement(range(len(chosen) + 1), taken):
                route = [Visit(task=name) for name in chosen]
                for gap, pause in reversed(list(zip(gaps, breaks))):
                    route.insert(gap, Rest(name=pause.name))
                yield tuple(route)


def rank(scenario, plan, cost):
    return sum(task.prize is None and task.name in plan.unassigned for task in scenario.tasks), cost


def brute_force(scenario, given=NO_PLAN):
    """The fewest required tasks that are left out, then the least cost. It keeps the history of a `given` plan."""
    history = {robot: tuple(route) for robot, route in History(scenario, given).history.items()}
    begun = SchedulePlan(routes=history).teams()
    tasks, options, ranks = [task.name for task in scenario.tasks if task.name not in begun], [], []
    for robot in scenario.robots:
        past = history.get(robot.name, ())
        breaks = [pause for pause in robot.breaks if pause.name not in {getattr(each, "name", "") for each in past}]
        options.append([past + route for route in possible_routes(tasks, breaks)])
    for choice in itertools.product(*options):
        plan = given.model_copy(update={"routes": history | dict(zip((each.name for each in scenario.robots), choice))})
        plan = plan.model_copy(update={"unassigned": dict.fromkeys(set(tasks) - plan.teams().keys(), "")})
        if (verdict := check(scenario, plan)).valid:
            ranks.append(rank(scenario, plan, verdict.metrics["cost"]))
    return min(ranks)


@pytest.mark.parametrize("seed", range(60))
def test_planners_match_brute_force(seed):
    day, found = planned_day(seed, *((2, 3) if seed % 4 else (1, 5)))
    best, exact = brute_force(day), muster.plan(day, "exact", iterations=0)
    assert rank(day, found, found.cost) == pytest.approx(best)
    assert rank(day, exact, exact.cost) == pytest.approx(best)
    assert exact.proved_optimal
    assert exact.lower_bound == pytest.approx(exact.cost, abs=1e-3)


@pytest.mark.parametrize("seed", range(30))
def test_replans_match_brute_force(seed):
    day, old = planned_day(seed, 2, 3)
    now, data = [1, 4, 7][seed // 3 % 3], day.model_dump(mode="json")
    data["tasks"][0]["duration"] += 0 if {"deadline", "start"} & data["tasks"][0].keys() else seed % 3
    if seed % 2:
        data["robots"][-1]["available_until"] = max(now, data["robots"][-1]["available_from"])
    for task in data["tasks"]:
        task["after"] = [each if isinstance(each, str) else each | {"max": None} for each in task["after"]]
        task.pop("start", None)
    day = muster.load_scenario(data | {"objective": day.objective.model_dump() | {"moves": 0}})
    found = muster.plan(day, start=old, now=now, iterations=1500)
    best, exact = brute_force(day, found), muster.plan(day, "exact", start=old, now=now, iterations=0)
    # A robot that cannot get home in time is given no more work, though by a matrix some task may be a short cut.
    if day.distances is not None and muster.check(day, found).warnings:
        assert rank(day, found, found.cost + 1e-9) >= best
        assert not exact.statistics.proved_optimal or rank(day, exact, exact.cost) == pytest.approx(best)
    else:
        assert rank(day, found, found.cost) == pytest.approx(best) == rank(day, exact, exact.cost)


@pytest.mark.parametrize("seed", range(60))
def test_larger_days_are_planned_replanned_and_saved(seed, tmp_path):
    """`plan` itself holds each plan against the checker, and its cost against the planner's own."""
    day, plan = planned_day(seed, 6, 16, share=0.2)
    for now in (None, 5, 11):
        new = muster.plan(day, start=plan, now=now, iterations=200, output=tmp_path / "plan.csv", force=True)
        assert len(new.unassigned) + len(new.teams()) == len(day.tasks)
        assert now or rank(day, new, new.cost) <= rank(day, plan, plan.cost + 1e-9)
        verdict = muster.check(day, tmp_path / "plan.csv")
        assert (verdict.problems, verdict.metrics["cost"]) == ((), pytest.approx(new.cost))
        muster.show(day, plan := new, output=tmp_path / "plan.html", force=True)


def test_the_checker_gives_the_published_costs_of_home_care(published):
    folder = published / "schedule"
    costs = dict(line.split(",") for line in (folder / "home-care-reference.csv").read_text().split())
    replays = [json.loads(line) for line in (folder / "home-care-replays.jsonl").read_text().splitlines()]
    assert len(replays) == 15
    for replay in replays:
        verdict = muster.check(
            folder / "home-care" / f"{replay['scenario']}.json", SchedulePlan(routes=replay["routes"])
        )
        assert verdict.metrics["cost"] == pytest.approx(float(costs[replay["scenario"]]), abs=0.05)


def test_field_days_are_drawn_and_compared_by_cost(tmp_path):
    [day] = muster.generate("schedule", family="field-day", count=1, env={"tasks": 30}, output=tmp_path)
    assert day == muster.load_scenario(tmp_path / f"{day.name}.json")
    evaluation = muster.evaluate(
        "search", world="schedule", family="field-day", env={"tasks": 30}, eval_episodes=2, iterations=50
    )
    assert (evaluation.metric, evaluation.example) == ("cost", day)
    with pytest.raises(muster.InputError, match=r"dispatch cannot honour .*`robots\.breaks`"):
        muster.evaluate("dispatch", world="schedule", family="field-day", eval_episodes=1)
    with pytest.raises(muster.InputError, match="field-day"):
        muster.make_world("schedule", family="field-day")
